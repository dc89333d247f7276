package dev.longview.service.delivery.iceberg;

import static java.util.Objects.requireNonNull;

import dev.longview.runtime.config.IcebergTarget;
import dev.longview.schema.table.TableDefinition;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalog;

/** The namespace of one destination in an Iceberg catalog. */
final class Warehouse implements Closeable {
  /** The table property with the id of the history that writes the table. */
  static final String HISTORY_PROPERTY = "longview.history";

  static final String DESTINATION_PROPERTY = "longview.destination";

  private static final Map<String, String> TABLE_PROPERTIES =
      Map.of(
          TableProperties.FORMAT_VERSION, "2",
          // The bounds in the manifests are not exact, so no engine may answer min() from them.
          TableProperties.DEFAULT_WRITE_METRICS_MODE, "none",
          TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true",
          TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "20",
          TableProperties.MANIFEST_MIN_MERGE_COUNT, "10");

  private final IcebergTarget target;
  private final Namespace namespace;
  private final Map<String, String> catalogProperties;
  private final Map<String, String> ownerProperties;
  private final Catalog catalog;
  private final Set<String> staleNames = new TreeSet<>();

  /**
   * Connects to the catalog, and creates the namespace if it is missing.
   *
   * @param ownerProperties the values of {@link #HISTORY_PROPERTY} and {@link
   *     #DESTINATION_PROPERTY}
   * @param scratchDirectory where uploads to S3 are staged
   */
  Warehouse(IcebergTarget target, Map<String, String> ownerProperties, Path scratchDirectory)
      throws IOException {
    this.target = target;
    this.ownerProperties = ownerProperties;
    namespace = Namespace.of(target.namespace());
    catalogProperties = createCatalogProperties(target, scratchDirectory);
    catalog = target.hasRestCatalog() ? new RESTCatalog() : new JdbcCatalog();
    catalog.initialize(target.catalogName(), catalogProperties);
    try {
      SupportsNamespaces namespaces = (SupportsNamespaces) catalog;
      if (!namespaces.namespaceExists(namespace)) {
        namespaces.createNamespace(namespace);
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private static Map<String, String> createCatalogProperties(
      IcebergTarget target, Path scratchDirectory) throws IOException {
    Map<String, String> properties = new HashMap<>();
    Optional<Path> directory = target.findDirectory();
    properties.put(CatalogProperties.WAREHOUSE_LOCATION, target.warehouse());
    properties.put(
        CatalogProperties.FILE_IO_IMPL,
        directory.isPresent() ? LocalFileIO.class.getName() : "org.apache.iceberg.aws.s3.S3FileIO");
    // The default factory also needs the SDKs of Glue, KMS and DynamoDB.
    properties.put(
        "s3.client-factory-impl", "org.apache.iceberg.aws.s3.DefaultS3FileIOAwsClientFactory");
    properties.put("s3.staging-dir", scratchDirectory.toString());
    properties.put("rest-metrics-reporting-enabled", "false");
    if (target.catalogUri() != null) {
      properties.put(CatalogProperties.URI, target.catalogUri());
    } else {
      Path catalogFile = Files.createDirectories(directory.orElseThrow()).resolve("catalog.db");
      properties.put(CatalogProperties.URI, "jdbc:sqlite:" + catalogFile.toUri());
    }
    properties.putAll(target.properties());
    return properties;
  }

  /**
   * Loads every table of the namespace, by name, except the {@linkplain #getStaleNames stale} ones.
   */
  SortedMap<String, Table> loadTables() {
    SortedMap<String, Table> tables = new TreeMap<>();
    for (TableIdentifier identifier : catalog.listTables(namespace)) {
      findTable(identifier)
          .ifPresentOrElse(
              table -> tables.put(identifier.name(), table),
              () -> staleNames.add(identifier.name()));
    }
    return tables;
  }

  private Optional<Table> findTable(TableIdentifier identifier) {
    if (target.catalogUri() != null) {
      return Optional.of(catalog.loadTable(identifier));
    }
    try {
      return Optional.of(catalog.loadTable(identifier))
          .filter(table -> table.location().equals(formatLocation(identifier.name())));
    } catch (NotFoundException _) {
      return Optional.empty();
    }
  }

  /**
   * Returns the entries of a local warehouse's own catalog whose directory was deleted, moved or
   * copied. Iceberg stores absolute paths, so those tables must be written again.
   */
  Set<String> getStaleNames() {
    return staleNames;
  }

  void dropStaleTables() {
    staleNames.forEach(
        name -> dropTable(name, new TableFiles(new LocalFileIO(), formatLocation(name))));
  }

  /**
   * Whether the location of a new table {@code name} already has data files, for example those of a
   * table in another catalog. A REST catalog chooses and checks its locations itself.
   */
  boolean isLocationInUse(String name) {
    if (target.hasRestCatalog()) {
      return false;
    }
    try (FileIO io =
        CatalogUtil.loadFileIO(
            requireNonNull(catalogProperties.get(CatalogProperties.FILE_IO_IMPL)),
            catalogProperties,
            null)) {
      return !new TableFiles(io, formatLocation(name)).listDataFiles().isEmpty();
    }
  }

  Table createTable(TableDefinition definition) {
    return buildTable(definition).create();
  }

  /** Begins a transaction that replaces the schema, the partitioning and all rows of a table. */
  Transaction beginReplacement(TableDefinition definition, Table table) {
    return buildTable(definition).withLocation(table.location()).replaceTransaction();
  }

  /** Drops a table and its files. The rows go first, so that a failure can't strand them. */
  void dropTable(String name, TableFiles files) {
    files.deleteFiles(files.listDataFiles());
    catalog.dropTable(TableIdentifier.of(namespace, name), false);
    files.deleteFiles(files.listMetadataFiles());
  }

  /** Records this destination as the writer of {@code table}, unless it is already. */
  void claimTable(Table table) {
    if (!table.properties().entrySet().containsAll(ownerProperties.entrySet())) {
      var update = table.updateProperties();
      ownerProperties.forEach(update::set);
      update.commit();
    }
  }

  private Catalog.TableBuilder buildTable(TableDefinition definition) {
    Schema schema = IcebergSchemas.toSchema(definition);
    return catalog
        .buildTable(TableIdentifier.of(namespace, definition.name()), schema)
        .withPartitionSpec(CellScheme.of(definition).createSpec(schema))
        .withProperties(TABLE_PROPERTIES)
        .withProperties(ownerProperties);
  }

  private String formatLocation(String tableName) {
    return target.warehouse() + "/" + target.namespace() + "/" + tableName;
  }

  @Override
  public void close() throws IOException {
    ((Closeable) catalog).close();
  }
}
