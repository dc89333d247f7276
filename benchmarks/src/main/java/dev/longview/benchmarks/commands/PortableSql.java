package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.workload.Tables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The SQL that PostgreSQL and DuckDB have in common. */
final class PortableSql {
  /** Sets Marketing Cloud's time zone, UTC-6, by the name that both databases accept. */
  static final String SET_ZONE = "SET TimeZone = 'Etc/GMT+6'";

  private PortableSql() {}

  static String formatColumnDefinitions(List<Column> columns) {
    return joinWithCommas(columns, column -> column.name() + " " + toSqlType(column));
  }

  /**
   * Returns the select list that computes the columns of {@code table} from the staged rows of a
   * file.
   */
  static String formatStagedColumns(TableDefinition table) {
    return joinWithCommas(
        table.listExternalColumns(),
        column ->
            (column.isVisible() ? "" : "md5(left(coalesce(URL, ''), 900))::uuid AS ")
                + column.name());
  }

  static String formatPrimaryKey(TableDefinition table) {
    return String.join(", ", table.primaryKey());
  }

  /**
   * Returns a query that selects one staged row per primary key: by the merge rule, then by the
   * fewest null columns.
   */
  static String formatDeduplicationQuery(TableDefinition table) {
    String nullCountExpression =
        streamOptionalColumnNames(table)
            .map(name -> "(" + name + " IS NULL)::int")
            .collect(Collectors.joining(" + "));
    return "SELECT DISTINCT ON (%1$s) %2$s FROM staged ORDER BY %1$s, %3$s %4$s, %5$s"
        .formatted(
            formatPrimaryKey(table),
            formatStagedColumns(table),
            table.mergeRule().by(),
            table.mergeRule().descending() ? "DESC" : "ASC",
            nullCountExpression);
  }

  static Stream<String> streamOptionalColumnNames(TableDefinition table) {
    return table.listExternalColumns().stream()
        .filter(column -> !column.required())
        .map(Column::name);
  }

  /** Returns an expression that formats a row as the same text in every database. */
  static String formatRowText(TableDefinition table) {
    return "concat_ws('|', '%s', %s)"
        .formatted(
            table.name(),
            joinWithCommas(Tables.listComparedColumns(table), PortableSql::formatColumnText));
  }

  static <T> String joinWithCommas(List<T> items, Function<T, String> formatter) {
    return items.stream().map(formatter).collect(Collectors.joining(", "));
  }

  private static String formatColumnText(Column column) {
    String value =
        switch (column.type()) {
          case TIMESTAMP -> "extract(epoch FROM " + column.name() + ")::bigint";
          case BOOLEAN -> column.name() + "::int";
          case STRING, LONG, DOUBLE, DECIMAL, DATE -> column.name();
        };
    return "coalesce(" + value + "::text, '')";
  }

  static String toSqlType(Column column) {
    return switch (column.type()) {
      case STRING -> column.isVisible() ? "text" : "uuid";
      case LONG -> "bigint";
      case TIMESTAMP -> "timestamptz";
      case DOUBLE -> "double precision";
      case BOOLEAN, DATE, DECIMAL -> column.type().getLabel();
    };
  }
}
