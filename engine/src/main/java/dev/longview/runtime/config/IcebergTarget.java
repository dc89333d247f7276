package dev.longview.runtime.config;

import dev.longview.config.Section;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The settings under {@code destinations.NAME.iceberg}. It uses no class of Iceberg, so that
 * reading the configuration loads none.
 *
 * @param warehouse an S3 location or a REST catalog's name for the warehouse; for a local one, its
 *     {@code file://} location
 * @param catalogUri null for the SQLite catalog in a local warehouse
 * @param properties further properties of Iceberg's catalog and file access, secrets included
 * @param keepReplaced how long a replaced snapshot stays, so that running queries can finish
 */
public record IcebergTarget(
    String warehouse,
    String namespace,
    String catalogName,
    @Nullable String catalogUri,
    Map<String, String> properties,
    Duration keepReplaced)
    implements DestinationTarget {
  static final String KIND = "iceberg";

  private static final String FILE_SCHEME = "file://";
  private static final Pattern S3_PATTERN = Pattern.compile("s3://[^/\\s]+(/.*)?");
  private static final Pattern SCHEME_PATTERN = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]*:/.*");
  private static final Pattern NAME_PATTERN = Pattern.compile("[a-z][a-z0-9_]{0,63}");
  private static final Pattern HTTP_PATTERN = Pattern.compile("https?://[^/@\\s]+(/\\S*)?");
  private static final Pattern JDBC_PATTERN = Pattern.compile("jdbc:(postgresql|sqlite):.+");
  private static final Pattern PASSWORD_PATTERN = Pattern.compile("(?i)password=|//[^/]*@");

  public boolean hasRestCatalog() {
    return isRestUri(catalogUri);
  }

  /** Returns the directory of a local warehouse. */
  public Optional<Path> findDirectory() {
    return warehouse.startsWith(FILE_SCHEME)
        ? Optional.of(Path.of(warehouse.substring(FILE_SCHEME.length())))
        : Optional.empty();
  }

  @Override
  public String formatIdentity() {
    return warehouse + " " + namespace + " " + catalogName + " " + catalogUri;
  }

  /** Omits {@code properties}, which has secrets. */
  @Override
  public String toString() {
    return formatIdentity();
  }

  static Optional<IcebergTarget> read(Section section) {
    Section catalog = section.getSection("catalog");
    String catalogUri = readCatalogUri(catalog);
    boolean isRest = isRestUri(catalogUri);
    Map<String, String> properties = new HashMap<>();
    Map<String, String> loginProperties =
        Map.of(
            "user",
            "jdbc.user",
            "password",
            "jdbc.password",
            "token",
            "token",
            "credential",
            "credential");
    copyProperties(catalog, loginProperties, properties);
    readS3(section.getSection("s3"), isRest, properties);
    Section extraProperties = section.getSection("properties");
    extraProperties
        .listKeys()
        .forEach(
            key -> extraProperties.readText(key).ifPresent(value -> properties.put(key, value)));
    String namespace = readName(section, "namespace");
    String catalogName = readName(catalog, "name");
    Duration keepReplaced = section.readDuration("keep_replaced").orElse(Duration.ofHours(1));
    return readWarehouse(section, isRest)
        .map(warehouse ->
            new IcebergTarget(
                warehouse,
                namespace,
                catalogName,
                catalogUri,
                Map.copyOf(properties),
                keepReplaced));
  }

  private static boolean isRestUri(@Nullable String uri) {
    return uri != null && HTTP_PATTERN.matcher(uri).matches();
  }

  private static @Nullable String readCatalogUri(Section catalog) {
    if (!catalog.isEmpty() && !catalog.has("uri")) {
      catalog.addError("uri", "is missing");
    }
    String uri = catalog.readText("uri").orElse(null);
    // Iceberg's error messages quote the URI.
    if (uri != null && PASSWORD_PATTERN.matcher(uri).find()) {
      catalog.addError("uri", "must not contain a login: use the settings user and password");
    } else if (uri != null && !isRestUri(uri) && !JDBC_PATTERN.matcher(uri).matches()) {
      catalog.addError(
          "uri", "must start with https://, http://, jdbc:postgresql: or jdbc:sqlite:");
    }
    return uri;
  }

  private static Optional<String> readWarehouse(Section section, boolean isRest) {
    if (!section.has("warehouse")) {
      section.addError("warehouse", "is missing: give a directory or s3://BUCKET/PATH");
    }
    Optional<String> text = section.readText("warehouse");
    if (text.isEmpty()) {
      return text;
    }
    String warehouse = text.get();
    if (S3_PATTERN.matcher(warehouse).matches()) {
      if (!section.isMapping("catalog")) {
        section.addError("catalog", "is missing: a warehouse in S3 needs a JDBC or REST catalog");
      }
      return Optional.of(warehouse.replaceFirst("/+$", ""));
    }
    if (SCHEME_PATTERN.matcher(warehouse).matches()) {
      section.addError("warehouse", "must be a directory or s3://BUCKET/PATH");
      return Optional.empty();
    }
    if (isRest && !warehouse.startsWith("/")) {
      return text;
    }
    return section
        .readPath("warehouse")
        .map(path -> FILE_SCHEME + path.toAbsolutePath().normalize());
  }

  private static void readS3(Section s3, boolean isRest, Map<String, String> properties) {
    if (s3.has("endpoint")) {
      // The defaults of the AWS SDK would look these up, and only suit Amazon's own service.
      properties.put("client.region", "us-east-1");
      properties.put("s3.path-style-access", "true");
    }
    s3.readValue("endpoint", "an http:// or https:// URL", text -> requireMatch(HTTP_PATTERN, text))
        .ifPresent(url -> properties.put("s3.endpoint", url));
    s3.readBoolean("path_style")
        .ifPresent(value -> properties.put("s3.path-style-access", value.toString()));
    copyProperties(
        s3,
        Map.of(
            "region",
            "client.region",
            "access_key_id",
            "s3.access-key-id",
            "secret_access_key",
            "s3.secret-access-key"),
        properties);
    List<String> keys = List.of("access_key_id", "secret_access_key");
    if (keys.stream().anyMatch(s3::has) || (s3.has("endpoint") && !isRest)) {
      keys.stream().filter(key -> !s3.has(key)).forEach(key -> s3.addError(key, "is missing"));
    }
  }

  private static void copyProperties(
      Section section, Map<String, String> propertyNamesByKey, Map<String, String> properties) {
    propertyNamesByKey.forEach(
        (key, name) -> section.readText(key).ifPresent(value -> properties.put(name, value)));
  }

  private static String readName(Section section, String key) {
    return section
        .readValue(
            key,
            "a lower-case letter, then up to 63 lower-case letters, digits or underscores",
            text -> requireMatch(NAME_PATTERN, text))
        .orElse("longview");
  }

  private static String requireMatch(Pattern pattern, String text) {
    if (!pattern.matcher(text).matches()) {
      throw new IllegalArgumentException();
    }
    return text;
  }
}
