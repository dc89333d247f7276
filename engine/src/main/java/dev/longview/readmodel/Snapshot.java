package dev.longview.readmodel;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.duckdb.DuckDbInstance;
import dev.longview.readmodel.duckdb.IncomingRows;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.CachingMetadataStore;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.record.Provenance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A read-only, point-in-time view of the read model, for Longview's internal queries.
 *
 * <p>Each table is a SQL view with the table's name, as users see it. {@link Revisions} selects
 * from the underlying tables. Rejected rows are in {@link #DEAD_LETTERS_TABLE}. SQL dates use the
 * read model's time zone.
 */
public final class Snapshot extends Transaction {
  /**
   * A table with the columns {@code key, rejected_at, load, table_name, source, line, reason}, and
   * {@code value}, which is the complete dead letter as JSON.
   */
  public static final String DEAD_LETTERS_TABLE = KeyValueTable.DEAD_LETTERS.getTableName();

  private final DuckDbInstance database;

  /** The snapshot never changes, so each type is read and parsed once. */
  private final MetadataStore metadataStore =
      new CachingMetadataStore(MetadataStore.memoize(this::readMetadataType));

  private final LongSupplier ownLoadId;
  private final Supplier<SnapshotCache> cacheResolver;
  private @Nullable SnapshotCache cache;

  private @Nullable Boolean hasCountTables;

  Snapshot(DuckDbInstance database, LongSupplier ownLoadId, SnapshotCache.Holder caches) {
    super(database.acquireLease(), "BEGIN TRANSACTION READ ONLY");
    this.database = database;
    this.ownLoadId = ownLoadId;
    cacheResolver = caches.createResolver();
  }

  /**
   * Returns the result of {@code loader}, which an earlier snapshot of the same committed state may
   * have computed. The result must depend only on that state and on {@code arguments}, and must be
   * safe for concurrent use.
   *
   * @param name identifies {@code loader}; only the result of its latest {@code arguments} is
   *     cached
   */
  public <T> T getCached(String name, List<?> arguments, Supplier<T> loader) {
    if (cache == null) {
      // DuckDB fixes a transaction's state when it first reads a table, not at BEGIN.
      var _ = queryLong("SELECT count(*) FROM " + KeyValueTable.TABLES.getTableName());
      cache = cacheResolver.get();
    }
    return cache.get(name, arguments, loader);
  }

  /**
   * Returns the id of the latest load that this process began, unless it failed. Any other load
   * that is recorded as running may have been interrupted.
   */
  public long getOwnLoadId() {
    return ownLoadId.getAsLong();
  }

  public ZoneId getZone() {
    return database.getZone();
  }

  public MetadataStore getMetadataStore() {
    return metadataStore;
  }

  /** Returns every entry of the metadata store, of all types, sorted by key. */
  public List<MetadataRecord> listMetadataRecords() {
    return new TreeMap<>(MetadataTables.readAll(this))
        .entrySet().stream()
            .map(entry -> MetadataRecord.of(entry.getKey(), entry.getValue()))
            .toList();
  }

  /** Returns the read model's tables, sorted by name. */
  public List<TableDefinition> listTables() {
    return getCached(
        "tables",
        List.of(),
        () -> TableStore.readAll(this).stream().map(TableStore::table).toList());
  }

  /**
   * False for a configured table that no command has stored yet, and for an on-demand table whose
   * name a user's table has.
   */
  public boolean hasTable(TableDefinition table) {
    return listTables().stream()
        .anyMatch(
            stored -> stored.name().equals(table.name()) && stored.onDemand() == table.onDemand());
  }

  /**
   * Returns the table named {@code name}, ignoring case, even if the configuration no longer lists
   * it.
   *
   * @throws InvalidInputException if there is no such table
   */
  public TableDefinition getTable(String name) {
    return listTables().stream()
        .filter(table -> table.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(() ->
            new InvalidInputException(
                UnusedTables.findByName(this, name).isPresent()
                    ? "Nothing has been written to table " + name + " yet."
                    : "There is no table %s. The tables are %s."
                        .formatted(
                            name,
                            listTables().stream()
                                .map(TableDefinition::name)
                                .collect(Collectors.joining(", ")))));
  }

  /**
   * Returns the row count of each day on which {@code table}, which has an event time, has rows.
   */
  public Map<LocalDate, Long> countEventsByDay(TableDefinition table) {
    return new EventCountReader(this, table).countByDay(null);
  }

  /**
   * Returns the row count of each job and unit in {@code table}, one of {@link
   * BuiltInTables#EVENTS}.
   */
  public List<EventCounts.JobCount> countEventsByJob(TableDefinition table) {
    return new EventCountReader(this, table).countByJob();
  }

  /**
   * Returns the latest event time of the live rows, in any revision, of each table that has some.
   */
  public Map<String, Instant> getLatestLiveEvents() {
    return getCached("latest live events", List.of(), this::queryLatestLiveEvents);
  }

  private Map<String, Instant> queryLatestLiveEvents() {
    Map<String, Instant> latestEvents = new HashMap<>();
    String query =
        listTables().stream()
            .filter(table -> table.eventTime() != null)
            .map(table ->
                "SELECT %s AS name, max(%s)::TIMESTAMPTZ AS latest FROM %s WHERE _load = %d HAVING latest IS NOT NULL"
                    .formatted(
                        Sql.quoteLiteral(table.name()),
                        Sql.quoteIdentifier(requireNonNull(table.eventTime())),
                        Revisions.ALL.buildSubquery(table),
                        Provenance.NO_LOAD))
            .collect(Collectors.joining(" UNION ALL "));
    if (!query.isEmpty()) {
      forEach(
          query,
          row -> latestEvents.put(row.getString(1), requireNonNull(Sql.readInstant(row, 2))));
    }
    return Map.copyOf(latestEvents);
  }

  /** The digests of erasures can be too large to stay on the heap after the snapshot is closed. */
  private Map<String, String> readMetadataType(String typeName) {
    Supplier<Map<String, String>> reader =
        () -> Map.copyOf(MetadataTables.readType(this, typeName));
    return typeName.equals(MetadataTypes.ERASURE_DIGESTS.name())
        ? reader.get()
        : getCached("metadata/" + typeName, List.of(), reader);
  }

  /** A read model of format version 1 has no count tables until it is opened for writing. */
  boolean hasCountTables() {
    if (hasCountTables == null) {
      hasCountTables = ReadModelProperty.COUNTED.get(this).isPresent();
    }
    return hasCountTables;
  }

  /** Scans {@code table}, and returns the days for which its {@link EventCounts} are wrong. */
  public Set<LocalDate> findMiscountedDays(TableDefinition table) {
    return new EventCountReader(this, table).findMiscountedDays();
  }

  /**
   * Streams the selected revisions of {@code table} in unspecified order, and returns their count.
   *
   * @param condition a SQL condition on any column that {@link Revisions} describes, in the
   *     relation named "revision"
   */
  public long forEachRevision(
      TableDefinition table,
      Revisions revisions,
      String condition,
      Consumer<StoredRow> action,
      Object... parameters) {
    String columns = RowMapping.buildSelectList(this, table);
    Row row = new Row(table);
    int columnCount = row.size();
    return forEach(
        "SELECT %s, _version, _load, epoch_ms(_loaded_at), _offset, _until, _until_load FROM %s AS revision WHERE %s"
            .formatted(columns, revisions.buildSubquery(table), condition),
        result ->
            action.accept(
                new StoredRow(
                    RowMapping.readRow(row, result),
                    result.getLong(columnCount + 1),
                    result.getLong(columnCount + 2),
                    Instant.ofEpochMilli(result.getLong(columnCount + 3)),
                    result.getLong(columnCount + 4),
                    result.getLong(columnCount + 5),
                    result.getLong(columnCount + 6))),
        parameters);
  }

  /**
   * Streams the keys that were erased in retained versions. {@code action} receives a row with only
   * its primary key set, and the version of the erasure.
   */
  public void forEachErasedKey(TableDefinition table, ObjLongConsumer<Row> action) {
    String columns =
        RowMapping.buildSelectList(table, column -> !table.primaryKey().contains(column.name()));
    Row row = new Row(table);
    forEach(
        "SELECT %s, _version FROM %s".formatted(columns, Revisions.getErasedTableName(table)),
        result -> action.accept(RowMapping.readRow(row, result), result.getLong(row.size() + 1)));
  }

  /** Writes the result of a query as a Parquet file, and returns its number of rows. */
  public long writeParquet(String sql, Path file, Object... parameters) {
    return copyToParquet(sql, "", file, parameters);
  }

  /**
   * Like {@link #writeParquet}, but writes a new directory with {@code column=value}
   * subdirectories.
   */
  public long writePartitionedParquet(String sql, String partitionColumn, Path directory) {
    String partitionOptions = ", PARTITION_BY (%s), WRITE_PARTITION_COLUMNS";
    return copyToParquet(
        sql, partitionOptions.formatted(Sql.quoteIdentifier(partitionColumn)), directory);
  }

  IncomingRows getIncomingRows() {
    return database.getIncomingRows();
  }

  /**
   * DuckDB may write only under the read model's directory, so the result is written there and
   * moved to {@code target}.
   */
  private long copyToParquet(String sql, String options, Path target, Object... parameters) {
    Path scratchPath = database.createScratchPath();
    try {
      long rowCount =
          execute(
              "COPY (%s%n) TO %s (FORMAT parquet, COMPRESSION zstd%s)"
                  .formatted(sql, Sql.quoteLiteral(scratchPath), options),
              parameters);
      try (Stream<Path> paths = Files.walk(scratchPath)) {
        for (Path path : paths.toList()) {
          Path destination = target.resolve(scratchPath.relativize(path));
          if (Files.isDirectory(path)) {
            Files.createDirectories(destination);
          } else {
            Files.move(path, destination, StandardCopyOption.REPLACE_EXISTING);
          }
        }
      }
      return rowCount;
    } catch (IOException e) {
      throw new LongviewException("Can't write " + target + ": " + e, e);
    } finally {
      DuckDbInstance.deleteRecursively(scratchPath);
    }
  }
}
