package dev.longview.service.delivery.iceberg;

import dev.longview.common.json.Json;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.SeedRows;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.HistoryManifest;
import java.util.Arrays;
import java.util.Optional;

/**
 * The rows of one table at the delivered version, as queries show them, with secure columns
 * encrypted.
 *
 * <p>The rows of a table with {@code latest} are <em>computed</em> from its stored rows. Deleting
 * one can reveal an older row, which enters a {@link Region}, so these rows have checksums as well
 * as counts.
 */
final class SourceTable implements AutoCloseable {
  private static final String COMPUTED_TABLE = "temp.iceberg_rows";

  /** Receives the total of the rows that one version wrote to one cell. */
  interface GroupConsumer {
    void accept(long cell, long version, RowTotal total);
  }

  private final Snapshot snapshot;
  private final TableDefinition table;
  private final long version;
  private final CellScheme cells;
  private final String storedRows;
  private final boolean isComputed;
  private boolean isMaterialized;

  SourceTable(Snapshot snapshot, TableDefinition table, long version) {
    this.snapshot = snapshot;
    this.table = table;
    this.version = version;
    cells = CellScheme.of(table);
    Revisions revisions = Revisions.ofVersion(version);
    Optional<String> seededRows =
        table.equals(BuiltInTables.OPEN_EVENTS)
            ? SeedRows.findSeededSubquery(snapshot, revisions)
            : Optional.empty();
    storedRows = seededRows.orElseGet(() -> revisions.buildSubquery(table));
    isComputed = table.latest() != null || seededRows.isPresent();
  }

  TableDefinition getDefinition() {
    return table;
  }

  CellScheme getCells() {
    return cells;
  }

  boolean isComputed() {
    return isComputed;
  }

  /** Describes what, apart from the columns, decides which rows a region has. */
  String describeLayout() {
    return Json.write(
        Arrays.asList(table.eventTime(), table.primaryKey(), table.latest(), isComputed));
  }

  /** Counts the stored rows that versions up to {@code lastVersion} wrote. */
  long countStoredRows(long lastVersion) {
    return snapshot.queryLong(
        "SELECT count(*) FROM " + storedRows + " WHERE _version <= " + lastVersion);
  }

  /** Whether {@code column} has a value in a row that a version up to {@code lastVersion} wrote. */
  boolean hasValues(String column, long lastVersion) {
    return snapshot.queryLong(
            "SELECT count(*) FROM (SELECT 1 FROM %s WHERE _version <= %d AND %s IS NOT NULL LIMIT 1)"
                .formatted(storedRows, lastVersion, Sql.quoteIdentifier(column)))
        > 0;
  }

  /** Groups the rows that versions after {@code afterVersion} wrote. */
  void forEachGroup(long afterVersion, GroupConsumer consumer) {
    forEachGroup(getRows() + " WHERE _version > " + afterVersion, consumer);
  }

  void forEachGroup(Region region, GroupConsumer consumer) {
    forEachGroup(getRows() + " WHERE " + cells.buildCondition(region), consumer);
  }

  /**
   * Groups the rows of {@code earlierVersion} that have been updated or deleted since. Erased rows
   * are missing, and so are some others if that version has expired.
   */
  void forEachEndedGroup(long earlierVersion, GroupConsumer consumer) {
    String condition =
        "_version <= %1$d AND _until > %1$d AND _until <= %2$d".formatted(earlierVersion, version);
    forEachGroup(Revisions.getPastTableName(table) + " WHERE " + condition, consumer);
  }

  /** Returns the query for the visible columns of the rows of {@code region}. */
  String buildQuery(Region region) {
    return ColumnMasking.STORED_TEXT.buildSelect(
        table, "(FROM " + getRows() + " WHERE " + cells.buildCondition(region) + ")");
  }

  private void forEachGroup(String relation, GroupConsumer consumer) {
    snapshot.forEach(
        "SELECT %s, _version, count(*), %s FROM %s GROUP BY 1, 2"
            .formatted(cells.buildCellExpression(), isComputed ? "bit_xor(_hash)" : "0", relation),
        group ->
            consumer.accept(
                group.getLong(1),
                group.getLong(2),
                new RowTotal(group.getLong(3), group.getLong(4))));
  }

  /**
   * Returns the relation of the rows. Computed rows are copied to a temporary table on first use.
   */
  private String getRows() {
    if (!isComputed) {
      return storedRows;
    }
    if (!isMaterialized) {
      // The hash is keyed, because the checksum of a file with one row is that row's hash.
      String digestKey = HistoryManifest.of(snapshot.getMetadataStore()).orElseThrow().digestKey();
      snapshot.execute(
          """
          CREATE OR REPLACE TEMP TABLE %s AS
          SELECT *, (md5_number(? || row(_version, %s)::VARCHAR) >> 65)::BIGINT AS _hash
          FROM %s ORDER BY %s
          """
              .formatted(
                  COMPUTED_TABLE,
                  Sql.quoteIdentifiers(table.primaryKey()),
                  ColumnMasking.buildLatestRowsRelation(table, storedRows),
                  cells.buildCellExpression()),
          digestKey);
      isMaterialized = true;
    }
    return COMPUTED_TABLE;
  }

  @Override
  public void close() {
    if (isMaterialized) {
      snapshot.execute("DROP TABLE " + COMPUTED_TABLE);
    }
  }
}
