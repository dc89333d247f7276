package dev.longview.service.ingest.file;

import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.source.file.RejectsFile;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The query that lists dead letters as a {@link RejectsFile}. */
final class RejectsQuery {
  private RejectsQuery() {}

  /**
   * Builds the query, filtered by {@code loadId} and {@code table}. A null value disables that
   * filter.
   */
  static String buildSql(
      Snapshot snapshot, @Nullable Long loadId, @Nullable String table, boolean includeFixes) {
    String fromClause =
        " FROM %s WHERE %s AND %s"
            .formatted(
                Snapshot.DEAD_LETTERS_TABLE,
                loadId == null ? "true" : "load = " + loadId,
                table == null ? "true" : "table_name = " + Sql.quoteLiteral(table));
    List<String> columns = new ArrayList<>();
    columns.add("load AS " + RejectsFile.LOAD);
    columns.add("table_name AS " + RejectsFile.TABLE);
    columns.add("source AS " + RejectsFile.SOURCE);
    columns.add("line AS " + RejectsFile.LINE);
    columns.add("reason AS " + RejectsFile.REASON);
    for (List<String> nameVariants : queryColumnNames(snapshot, fromClause).values()) {
      columns.add(
          buildFieldExpression(nameVariants)
              + " AS "
              + Sql.quoteIdentifier(nameVariants.getFirst()));
    }
    columns.add(buildFieldExpression(List.of(RejectsFile.ZONE)) + " AS " + RejectsFile.ZONE);
    columns.add("value ->> '$.rejection.raw' AS " + RejectsFile.RAW);
    if (includeFixes) {
      columns.add(RejectFixes.buildColumnExpression(snapshot, fromClause) + " AS _fixed_by");
    }
    return "SELECT " + String.join(", ", columns) + fromClause + " ORDER BY load, source, line";
  }

  /**
   * Returns the columns that are required or present in the rejected rows, in table order, grouped
   * by lowercase name. Two tables may have names that differ only in case, which a file can contain
   * only once.
   */
  private static Map<String, List<String>> queryColumnNames(Snapshot snapshot, String fromClause) {
    Set<String> tables = new HashSet<>();
    Set<String> presentColumns = new HashSet<>();
    snapshot.forEach(
        "SELECT DISTINCT table_name, unnest(json_keys(value, '$.rejection.fields') || [''])"
            + fromClause,
        row -> {
          tables.add(row.getString(1));
          presentColumns.add(row.getString(2));
        });
    return snapshot.listTables().stream()
        .filter(table -> tables.contains(table.name()))
        .flatMap(table -> table.listVisibleColumns().stream())
        .filter(column -> column.required() || presentColumns.contains(column.name()))
        .map(Column::name)
        .distinct()
        .collect(
            Collectors.groupingBy(
                name -> name.toLowerCase(Locale.ROOT), LinkedHashMap::new, Collectors.toList()));
  }

  /**
   * Prefixes another apostrophe to text that already looks formula-escaped, because loading removes
   * one.
   */
  private static String buildFieldExpression(List<String> nameVariants) {
    String value =
        nameVariants.stream()
            .map(name -> "value ->> " + Sql.quoteLiteral("/rejection/fields/" + name))
            .collect(Collectors.joining(", ", "coalesce(", ")"));
    return "nullif(regexp_replace(%s, %s, '''\\0'), '')"
        .formatted(value, Sql.quoteLiteral(RejectsFile.ESCAPED_FORMULA.pattern()));
  }
}
