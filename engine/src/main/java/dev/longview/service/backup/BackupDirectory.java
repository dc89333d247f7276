package dev.longview.service.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.json.Json;
import dev.longview.runtime.DataDirectory;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataType;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The files of a backup. The checksum file is written last, so a directory without it is an
 * incomplete backup.
 */
final class BackupDirectory {
  private static final String MANIFEST_FILE = "manifest.json";
  private static final String CHECKSUM_FILE = "manifest.sha256";
  private static final String METADATA_FILE = "ledger.jsonl";
  private static final String TABLES_DIRECTORY = "tables";

  private final Path root;

  BackupDirectory(Path root) {
    this.root = root.toAbsolutePath().normalize();
  }

  Path getRoot() {
    return root;
  }

  Path getTablePath(String name) {
    return root.resolve(getRelativeTablePath(name));
  }

  /** Creates the directory, with owner-only permissions. */
  void create() throws IOException {
    if (Files.exists(root) && (!Files.isDirectory(root) || !isEmpty())) {
      throw new InvalidInputException(
          root + " is not an empty directory. Give `backup` a new or empty directory.");
    }
    Files.createDirectories(root.resolve(TABLES_DIRECTORY));
    Files.setPosixFilePermissions(root, PosixFilePermissions.fromString("rwx------"));
  }

  /** Deletes the files of a failed backup. */
  void clear() throws IOException {
    for (String name : List.of(CHECKSUM_FILE, MANIFEST_FILE, METADATA_FILE, TABLES_DIRECTORY)) {
      DataDirectory.deleteTree(root.resolve(name));
    }
  }

  void writeMetadata(Collection<MetadataRecord> records) throws IOException {
    try (BufferedWriter out = Files.newBufferedWriter(root.resolve(METADATA_FILE))) {
      for (MetadataRecord record : records) {
        out.append(Json.write(record)).append('\n');
      }
    }
  }

  List<MetadataRecord> readMetadata() throws IOException {
    try (Stream<String> lines = Files.lines(root.resolve(METADATA_FILE))) {
      return lines.map(line -> Json.read(line, MetadataRecord.class)).toList();
    }
  }

  /** Reads only the entries of {@code types}, and doesn't parse the others, which can be large. */
  MetadataStore readMetadata(List<MetadataType<?>> types) throws IOException {
    List<String> prefixes =
        types.stream().map(type -> "{\"kind\":\"" + type.name() + "\",").toList();
    try (Stream<String> lines = Files.lines(root.resolve(METADATA_FILE))) {
      return MetadataStore.of(
          lines
              .filter(line -> prefixes.stream().anyMatch(line::startsWith))
              .map(line -> Json.read(line, MetadataRecord.class))
              .toList());
    }
  }

  boolean isFinished() {
    return Files.isRegularFile(root.resolve(MANIFEST_FILE))
        && Files.isRegularFile(root.resolve(CHECKSUM_FILE));
  }

  /** Reads the manifest without verifying it. */
  Manifest readManifest() throws IOException {
    return Json.MAPPER.readValue(root.resolve(MANIFEST_FILE).toFile(), Manifest.class);
  }

  /** Syncs the metadata file and the table files to disk, and returns their checksums by path. */
  Map<String, String> syncFiles(Collection<String> tables) throws IOException {
    Map<String, String> checksums = new TreeMap<>();
    for (String path : listRelativePaths(tables)) {
      syncPath(root.resolve(path));
      checksums.put(path, computeSha256(path));
    }
    syncPath(root.resolve(TABLES_DIRECTORY));
    return checksums;
  }

  void writeManifest(Manifest manifest) throws IOException {
    String json = Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(manifest);
    syncPath(Files.writeString(root.resolve(MANIFEST_FILE), json + "\n"));
    syncPath(Files.writeString(root.resolve(CHECKSUM_FILE), formatChecksumLine()));
    syncPath(root);
  }

  /** Returns the backup's unique id: the SHA-256 of its manifest. */
  String computeId() throws IOException {
    return computeSha256(MANIFEST_FILE);
  }

  /**
   * Whether this directory contains the backup {@code expectedId} with all its files. Reads only
   * the manifest.
   */
  boolean isPresent(String expectedId) {
    try {
      return computeId().equals(expectedId)
          && Files.isRegularFile(root.resolve(CHECKSUM_FILE))
          && readManifest().sha256().keySet().stream()
              .allMatch(path -> Files.isRegularFile(root.resolve(path)));
    } catch (IOException missingOrUnreadable) {
      return false;
    }
  }

  /**
   * Reads the manifest, and verifies every file's checksum against it.
   *
   * @throws InvalidInputException if a file is missing or modified, or the backup has a newer
   *     format
   */
  Manifest verify() throws IOException {
    Manifest manifest = verifyMetadata();
    for (String table : manifest.rows().keySet()) {
      verifyFile(getRelativeTablePath(table), manifest);
    }
    return manifest;
  }

  /** As {@link #verify}, without the files of the tables. */
  Manifest verifyMetadata() throws IOException {
    if (!isFinished()) {
      throw new InvalidInputException(
          "%s is not a finished backup: it lacks %s or %s."
              .formatted(root, MANIFEST_FILE, CHECKSUM_FILE));
    }
    if (!Arrays.equals(
        Files.readAllBytes(root.resolve(CHECKSUM_FILE)), formatChecksumLine().getBytes(UTF_8))) {
      throw createDamagedException(MANIFEST_FILE + " doesn't match its checksum");
    }
    JsonNode tree = Json.read(Files.readString(root.resolve(MANIFEST_FILE)), JsonNode.class);
    int format = tree.path("format").asInt();
    if (format > Manifest.FORMAT) {
      throw new InvalidInputException(
          "This backup is in format %d, and this Longview reads up to %d. Upgrade Longview."
              .formatted(format, Manifest.FORMAT));
    }
    Manifest manifest = Json.MAPPER.treeToValue(tree, Manifest.class);
    verifyFile(METADATA_FILE, manifest);
    return manifest;
  }

  private void verifyFile(String path, Manifest manifest) throws IOException {
    if (!Files.isRegularFile(root.resolve(path))) {
      throw createDamagedException(path + " is missing");
    }
    if (!computeSha256(path).equals(manifest.sha256().get(path))) {
      throw createDamagedException(path + " doesn't match its checksum");
    }
  }

  InvalidInputException createDamagedException(String reason) {
    return new InvalidInputException(
        "The backup in %s is damaged: %s. Restore another copy.".formatted(root, reason));
  }

  private boolean isEmpty() throws IOException {
    try (Stream<Path> entries = Files.list(root)) {
      return entries.allMatch(entry -> entry.endsWith("lost+found"));
    }
  }

  private static String getRelativeTablePath(String table) {
    return TABLES_DIRECTORY + "/" + table + ".parquet";
  }

  private static List<String> listRelativePaths(Collection<String> tables) {
    return Stream.concat(
            Stream.of(METADATA_FILE), tables.stream().map(BackupDirectory::getRelativeTablePath))
        .toList();
  }

  /** Formats the manifest's checksum as {@code sha256sum} does. */
  private String formatChecksumLine() throws IOException {
    return computeId() + "  " + MANIFEST_FILE + "\n";
  }

  private String computeSha256(String path) throws IOException {
    try (DigestInputStream in =
        new DigestInputStream(
            Files.newInputStream(root.resolve(path)), MessageDigest.getInstance("SHA-256"))) {
      in.transferTo(OutputStream.nullOutputStream());
      return HexFormat.of().formatHex(in.getMessageDigest().digest());
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  static void syncPath(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }
}
