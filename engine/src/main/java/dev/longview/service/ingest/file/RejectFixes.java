package dev.longview.service.ingest.file;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Finds the rejected rows that have been fixed. A row is fixed if a later load has stored a row
 * that equals it in every valid value, and those values identify it. Nothing is recorded, so an
 * undo of that load also removes the mark.
 */
final class RejectFixes {
  /** Each combination of valid columns costs one join. Rows of rarer ones are not matched. */
  private static final int MAX_COLUMN_COMBINATIONS = 16;

  private RejectFixes() {}

  /**
   * Returns an expression for the id of the load that fixed a dead letter, or NULL.
   *
   * @param fromClause selects the dead letters, and ends with a WHERE condition
   */
  static String buildColumnExpression(Snapshot snapshot, String fromClause) {
    List<String> tableNames =
        snapshot.queryList("SELECT DISTINCT table_name" + fromClause, row -> row.getString(1));
    List<String> joins =
        snapshot.listTables().stream()
            .filter(table -> tableNames.contains(table.name()) && !table.hasSecureColumns())
            .flatMap(table -> listJoins(snapshot, table, fromClause).stream())
            .toList();
    return joins.isEmpty()
        ? "NULL::BIGINT"
        : "(SELECT min(fixing_load) FROM (%s) WHERE _rejected_key = key)"
            .formatted(String.join(" UNION ALL ", joins));
  }

  private static List<String> listJoins(
      Snapshot snapshot, TableDefinition table, String fromClause) {
    List<Column> columns = table.listVisibleColumns();
    String rejectedRows =
        """
        (SELECT *, concat(%s) AS _validity FROM (
          SELECT key AS _rejected_key, load AS _rejected_load, %s %s AND load > 0 AND table_name = %s))
        """
            .formatted(
                Sql.formatEach(
                    columns.stream().map(Column::name).toList(), "(%s IS NOT NULL)::INTEGER", ", "),
                columns.stream()
                    .map(RejectFixes::buildValidValue)
                    .collect(Collectors.joining(", ")),
                fromClause,
                Sql.quoteLiteral(table.name()));
    List<String> joins = new ArrayList<>();
    String validityQuery =
        "SELECT _validity FROM %s GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT %d"
            .formatted(rejectedRows, MAX_COLUMN_COMBINATIONS);
    for (String validity : snapshot.queryList(validityQuery, row -> row.getString(1))) {
      List<String> validColumns =
          IntStream.range(0, columns.size())
              .filter(index -> validity.charAt(index) == '1')
              .mapToObj(index -> columns.get(index).name())
              .toList();
      if (identifiesRow(table, validColumns)) {
        joins.add(
            """
            SELECT _rejected_key, _load AS fixing_load
            FROM %s JOIN %s USING (%s) WHERE _validity = '%s' AND _load > _rejected_load
            """
                .formatted(
                    rejectedRows,
                    Revisions.getCurrentTableName(table),
                    Sql.quoteIdentifiers(validColumns),
                    validity));
      }
    }
    return joins;
  }

  /**
   * Returns NULL for a value that is absent or invalid. A reason begins with the invalid column.
   */
  private static String buildValidValue(Column column) {
    return "CASE WHEN split_part(reason, ' ', 1) <> %s THEN try_cast(nullif(value ->> %s, '') AS %s) END AS %s"
        .formatted(
            Sql.quoteLiteral(column.name()),
            Sql.quoteLiteral("/rejection/fields/" + column.name()),
            Sql.toSqlType(column),
            Sql.quoteIdentifier(column.name()));
  }

  private static boolean identifiesRow(TableDefinition table, List<String> validColumns) {
    return table.isEventTable()
        ? !Collections.disjoint(
                validColumns, List.of(BuiltInTables.SUBSCRIBER_KEY, BuiltInTables.SUBSCRIBER_ID))
            && !Collections.disjoint(validColumns, List.of("JobID", BuiltInTables.EVENT_DATE))
        : validColumns.containsAll(table.primaryKey());
  }
}
