package dev.longview.service.derived;

import dev.longview.readmodel.ParquetRevisions;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.storage.metadata.RefreshState.Lineage;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * The rows to write and to remove so that a derived table agrees with a result. DuckDB computes
 * them into scratch files, so unchanged rows reach neither the heap nor Kafka.
 */
final class TableChanges {
  /** How far a table follows the result. */
  enum Mode {
    /** The table becomes the result. */
    REFRESH,
    /** Rows are updated and deleted, but no new identity is added. */
    EXPIRE,
    /** Like {@code EXPIRE}, and every revision that is not a row of the result is erased. */
    ERASE
  }

  private final TableDefinition table;
  private final Mode mode;
  private final Path removalsFile;
  private final Path upsertsFile;
  private final long removalCount;
  private final long upsertCount;

  private TableChanges(
      Evaluation evaluation, TableDefinition table, Mode mode, String removals, String upserts) {
    this.table = table;
    this.mode = mode;
    removalsFile = evaluation.createScratchFile();
    upsertsFile = evaluation.createScratchFile();
    Snapshot snapshot = evaluation.getSnapshot();
    removalCount =
        snapshot.writeParquet(
            "SELECT *, now() AS _loaded_at FROM (SELECT DISTINCT %s FROM %s)"
                .formatted(Sql.quoteIdentifiers(table.primaryKey()), removals),
            removalsFile);
    upsertCount =
        snapshot.writeParquet("SELECT *, now() AS _loaded_at FROM " + upserts, upsertsFile);
  }

  /**
   * Compares {@code result} with the stored rows of {@code definition}.
   *
   * @param result SQL for rows with the table's visible columns
   * @param storedLineage if it has a column that the result lacks, every row is rewritten, so that
   *     the column's values leave Kafka
   */
  static TableChanges compute(
      Evaluation evaluation,
      TableDefinition definition,
      String result,
      Lineage storedLineage,
      Mode mode) {
    List<String> columnNames = definition.listVisibleColumns().stream().map(Column::name).toList();
    String stored = buildStoredRows(evaluation.getSnapshot(), definition);
    String sameIdentity =
        buildJoinCondition(
            columnNames.containsAll(definition.primaryKey())
                ? definition.primaryKey()
                : columnNames);
    String sameRow =
        columnNames.containsAll(storedLineage.columnNames())
            ? buildJoinCondition(columnNames)
            : "false";
    // Without member columns, a row with a changed value can't be told from a new row.
    List<String> memberColumns = RetainedMembers.listMemberColumns(definition);
    String candidates =
        mode == Mode.REFRESH || memberColumns.isEmpty()
            ? result
            : buildJoin(result, "SEMI", stored, buildJoinCondition(memberColumns));
    if (mode != Mode.ERASE) {
      return new TableChanges(
          evaluation,
          definition,
          mode,
          buildJoin(stored, "ANTI", result, sameIdentity),
          buildJoin(candidates, "ANTI", stored, sameRow));
    }
    // Erasing a key removes all of its revisions, so its current row must then be written again.
    String erased =
        "(FROM %s UNION ALL BY NAME FROM %s)"
            .formatted(
                buildJoin(stored, "ANTI", result, sameRow), Revisions.getPastTableName(definition));
    String kept = buildJoin(stored, "ANTI", erased, buildJoinCondition(definition.primaryKey()));
    return new TableChanges(
        evaluation, definition, mode, erased, buildJoin(candidates, "ANTI", kept, sameIdentity));
  }

  TableDefinition getTable() {
    return table;
  }

  boolean isEmpty() {
    return removalCount == 0 && upsertCount == 0;
  }

  /** Stages the removals, and then the rows. The evaluation must still be open. */
  void stage(LoadWriter loadWriter) {
    if (removalCount > 0) {
      Consumer<Row> remove = mode == Mode.ERASE ? loadWriter::erase : loadWriter::delete;
      ParquetRevisions.read(
          removalsFile,
          selectColumns(table.listKeyColumns()),
          table,
          (row, _) -> remove.accept(row));
    }
    if (upsertCount > 0) {
      ParquetRevisions.read(
          upsertsFile,
          selectColumns(table.listVisibleColumns()),
          table,
          (row, _) -> loadWriter.overwrite(row.complete(), null));
    }
  }

  private TableDefinition selectColumns(List<Column> columns) {
    return TableDefinition.of(table.name(), columns, List.of(), table.mergeRule());
  }

  /** Returns SQL for a result without rows of the stored {@code table}. */
  static String buildEmptyResult(TableDefinition table) {
    return "(SELECT %s FROM %s LIMIT 0)"
        .formatted(
            Sql.quoteIdentifiers(table.listVisibleColumns().stream().map(Column::name).toList()),
            Revisions.getCurrentTableName(table));
  }

  /** Returns the current rows with the columns of {@code table}, which may not be stored yet. */
  private static String buildStoredRows(Snapshot snapshot, TableDefinition table) {
    TableDefinition stored = snapshot.hasTable(table) ? snapshot.getTable(table.name()) : null;
    String columns =
        table.columns().stream()
            .map(column ->
                (stored == null || stored.indexOf(column.name()) < 0
                        ? "NULL::" + Sql.toSqlType(column) + " AS "
                        : "")
                    + Sql.quoteIdentifier(column.name()))
            .collect(Collectors.joining(", "));
    return "(SELECT %s %s)"
        .formatted(
            columns, stored == null ? "LIMIT 0" : "FROM " + Revisions.getCurrentTableName(stored));
  }

  static String buildJoin(String left, String joinType, String right, String condition) {
    return "(FROM %s AS _left %s JOIN %s AS _right ON %s)"
        .formatted(left, joinType, right, condition);
  }

  static String buildJoinCondition(List<String> columns) {
    return Sql.formatEach(columns, "_left.%1$s IS NOT DISTINCT FROM _right.%1$s", " AND ");
  }
}
