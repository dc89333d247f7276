package dev.longview.readmodel;

import dev.longview.common.json.Json;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * The DuckDB tables that store one history table, as described in {@link Revisions}. They have no
 * index: appends stay cheap, and the rows of one load are contiguous, so scans skip the other rows.
 *
 * @param schemaIds the ids of the schemas that its rows were written with
 */
public record TableStore(TableDefinition table, Set<Integer> schemaIds) {
  private static final String PROVENANCE_COLUMNS =
      "_version BIGINT, _load BIGINT, _loaded_at TIMESTAMPTZ, _offset BIGINT";

  static void createSchemas(Transaction transaction) {
    List.of("stored", "past", "erased").forEach(s -> transaction.execute("CREATE SCHEMA " + s));
  }

  public static List<TableStore> readAll(Transaction transaction) {
    return new TreeMap<>(KeyValueTable.TABLES.read(transaction))
        .values().stream().map(json -> Json.read(json, TableStore.class)).toList();
  }

  public static TableStore create(Transaction transaction, TableDefinition table) {
    String columns = buildColumnDefinitions(table, table.columns());
    transaction.execute(
        "CREATE TABLE %s (%s, %s)"
            .formatted(Revisions.getCurrentTableName(table), columns, PROVENANCE_COLUMNS));
    transaction.execute(
        "CREATE TABLE %s (%s, %s, _until BIGINT, _until_load BIGINT)"
            .formatted(Revisions.getPastTableName(table), columns, PROVENANCE_COLUMNS));
    transaction.execute(
        "CREATE TABLE %s (%s, _version BIGINT)"
            .formatted(
                Revisions.getErasedTableName(table),
                buildColumnDefinitions(table, table.listKeyColumns())));
    return new TableStore(table, Set.of()).createView(transaction).save(transaction);
  }

  /**
   * Whether adding and dropping columns gives the same result as reading the history again. It does
   * not if a dropped column is added again, because Kafka still has its values.
   */
  public boolean canAlterTo(TableDefinition newDefinition, SchemaRegistry registry) {
    for (Column column : newDefinition.columns()) {
      boolean isCompatible =
          table.indexOf(column.name()) >= 0
              ? Sql.toSqlType(table.getColumn(column.name())).equals(Sql.toSqlType(column))
              : schemaIds.stream()
                  .map(id -> AvroSchemas.toTableDefinition(registry.getSchema(id)))
                  .allMatch(writerTable -> writerTable.indexOf(column.name()) < 0);
      if (!isCompatible) {
        return false;
      }
    }
    return Sql.quoteIdentifiers(table.primaryKey())
        .equalsIgnoreCase(Sql.quoteIdentifiers(newDefinition.primaryKey()));
  }

  public TableStore alterTo(Transaction transaction, TableDefinition newDefinition) {
    for (String target :
        List.of(Revisions.getCurrentTableName(table), Revisions.getPastTableName(table))) {
      for (Column column : listMissingColumns(table, newDefinition)) {
        transaction.execute(
            "ALTER TABLE %s ADD %s"
                .formatted(target, buildColumnDefinitions(table, List.of(column))));
      }
      for (Column column : listMissingColumns(newDefinition, table)) {
        transaction.execute(
            "ALTER TABLE %s DROP %s".formatted(target, Sql.quoteIdentifier(column.name())));
      }
    }
    if (!Objects.equals(table.eventTime(), newDefinition.eventTime())
        || !BusinessUnits.buildExpression(table)
            .equals(BusinessUnits.buildExpression(newDefinition))) {
      EventCounts.recount(transaction, newDefinition);
    }
    return new TableStore(newDefinition, schemaIds).createView(transaction).save(transaction);
  }

  public TableStore withSchemas(Transaction transaction, Set<Integer> ids) {
    if (schemaIds.containsAll(ids)) {
      return this;
    }
    Set<Integer> mergedIds = new TreeSet<>(schemaIds);
    mergedIds.addAll(ids);
    return new TableStore(table, mergedIds).save(transaction);
  }

  /**
   * Deletes the past revisions that none of {@code retainedVersions} includes, and returns their
   * count. A revision that was replaced before any version included it is retained while the write
   * operation that replaced it can be undone.
   */
  public long deleteExpiredRevisions(Transaction transaction, List<Long> retainedVersions) {
    transaction.execute(
        "DELETE FROM " + Revisions.getErasedTableName(table) + " WHERE _version <= ?",
        Collections.min(retainedVersions));
    return transaction.execute(
        """
        DELETE FROM %s WHERE _until <= ? AND NOT EXISTS (
          FROM unnest(?) AS kept(number)
          WHERE kept.number >= least(_version, _until - 1) AND kept.number < _until)
        """
            .formatted(Revisions.getPastTableName(table)),
        Collections.max(retainedVersions),
        retainedVersions);
  }

  /**
   * Deletes each revision that a later revision of its key has replaced without an update or a
   * tombstone. This happens during a rebuild if a row has been read, and compaction then removes
   * the old tombstone between that row and a new insert.
   */
  public void deleteStaleRevisions(Transaction transaction) {
    String staleCondition =
        Sql.formatEach(table.primaryKey(), "later.%1$s = revision.%1$s", " AND ")
            + " AND later._offset > revision._offset";
    AggregateChanges aggregates = new AggregateChanges(table);
    aggregates.deleteMatchingRows(
        transaction, Revisions.getCurrentTableName(table) + " AS later", staleCondition);
    aggregates.save(transaction, Long.MAX_VALUE, false);
    transaction.execute(
        """
        DELETE FROM %1$s AS revision USING %1$s AS later
        WHERE %2$s AND later._version < revision._until AND later._until = revision._until
        """
            .formatted(Revisions.getPastTableName(table), staleCondition));
  }

  private TableStore createView(Transaction transaction) {
    String relation =
        ColumnMasking.buildLatestRowsRelation(table, Revisions.getCurrentTableName(table));
    transaction.execute(
        "CREATE OR REPLACE VIEW main.%s AS %s"
            .formatted(
                Sql.quoteIdentifier(table.name()),
                ColumnMasking.MASKED.buildSelect(table, relation)));
    return this;
  }

  private TableStore save(Transaction transaction) {
    KeyValueTable.TABLES.applyChanges(transaction, Map.of(table.name(), Json.write(this)));
    return this;
  }

  private static List<Column> listMissingColumns(TableDefinition table, TableDefinition other) {
    return other.columns().stream().filter(column -> table.indexOf(column.name()) < 0).toList();
  }

  private static String buildColumnDefinitions(TableDefinition table, List<Column> columns) {
    return columns.stream()
        .map(column ->
            Sql.quoteIdentifier(column.name())
                + " "
                + Sql.toSqlType(column)
                + getCompressionClause(table, column))
        .collect(Collectors.joining(", "));
  }

  /**
   * Disables compression for the subject column of an event table. Its values rarely repeat within
   * a send, and compressing them to half their size takes a third of the time to store a row.
   */
  private static String getCompressionClause(TableDefinition table, Column column) {
    return table.isEventTable() && column.name().equals(table.subject())
        ? " USING COMPRESSION uncompressed"
        : "";
  }
}
