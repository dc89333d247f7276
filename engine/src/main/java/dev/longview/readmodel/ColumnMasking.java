package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds the SQL that exposes a table to queries: its visible columns, and only the latest rows if
 * its definition has {@code latest}.
 */
public enum ColumnMasking {
  /** Every non-null value of a secure column is replaced by {@link #MASK}. */
  MASKED,
  /** Secure columns return their ciphertext. */
  STORED_TEXT;

  public static final String MASK = "****";

  /** Returns the SQL expression for {@code column} of {@code relation}. */
  public String buildColumnExpression(String relation, Column column) {
    String expression = relation + "." + Sql.quoteIdentifier(column.name());
    return column.secure() && this == MASKED
        ? "CASE WHEN %s IS NOT NULL THEN %s END".formatted(expression, Sql.quoteLiteral(MASK))
        : expression;
  }

  /**
   * Returns a query for the visible columns of {@code table}. {@code relation} must have all the
   * table's columns.
   */
  public String buildSelect(TableDefinition table, String relation, String... extraColumns) {
    Stream<String> visibleColumns =
        table.listVisibleColumns().stream()
            .map(column ->
                buildColumnExpression("shown", column)
                    + " AS "
                    + Sql.quoteIdentifier(column.name()));
    return Stream.concat(visibleColumns, Stream.of(extraColumns))
        .collect(Collectors.joining(", ", "SELECT ", " FROM " + relation + " AS shown"));
  }

  /**
   * Restricts {@code relation} to the latest row of each group, if {@code table} defines {@code
   * latest}. On a tie, the last loaded row wins.
   *
   * @param outerPartitionColumns columns that split {@code relation} into complete copies of the
   *     table
   */
  public static String buildLatestRowsRelation(
      TableDefinition table, String relation, String... outerPartitionColumns) {
    TableDefinition.Latest latest = table.latest();
    if (latest == null) {
      return relation;
    }
    List<String> partitionColumns =
        Stream.concat(Stream.of(outerPartitionColumns), latest.per().stream()).toList();
    return """
    (SELECT * FROM %s QUALIFY row_number() OVER (
      PARTITION BY %s ORDER BY %s DESC NULLS LAST, _version DESC, _loaded_at DESC, %s) = 1)\
    """
        .formatted(
            relation,
            Sql.quoteIdentifiers(partitionColumns),
            Sql.quoteIdentifier(latest.by()),
            Sql.quoteIdentifiers(table.primaryKey()));
  }
}
