package dev.longview.service.delivery.dataextension;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.service.delivery.TableDelivery;
import dev.longview.service.version.Export;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Builds the SQL that compares a table with a data extension. In each relation, column {@code cN}
 * is the value of mapped column N, and {@code kN} is the value by which a row is deleted.
 */
final class PlanQueries {
  private final TableDelivery delivery;
  private final List<MappedColumn> columns;

  PlanQueries(TableDelivery delivery, FieldMapping mapping) {
    this.delivery = delivery;
    columns = mapping.columns();
  }

  /** Returns the query for the number of rows at {@code version}, and of their distinct keys. */
  String buildCountQuery(long version) {
    return "SELECT count(*), count(DISTINCT row(%s)) FROM (%s)"
        .formatted(formatFoldedKeys(), buildVersionQuery(version));
  }

  /** Compares the expected rows with those at the cursor, and reads only the changed keys. */
  String buildCursorComparison() {
    String changedKeys = castKeys(delivery.buildChangeQuery());
    UnaryOperator<String> changedRows =
        rows ->
            selectOneRowPerKey(
                "SELECT stored.* FROM (%s) AS stored SEMI JOIN (%s) AS changed ON %s"
                    .formatted(rows, changedKeys, buildJoinCondition("stored", "changed")));
    return buildComparison(
        changedRows.apply(castRows(delivery.buildRowQuery())),
        "SELECT *, %s, false AS is_unparsed FROM (%s)"
            .formatted(
                formatKeys((_, index) -> "c%1$d AS k%1$d".formatted(index), ", "),
                changedRows.apply(buildVersionQuery(delivery.cursorVersion()))));
  }

  /** Compares the expected rows with those that {@link RemoteRows} has written to {@code file}. */
  String buildRemoteComparison(Path file) {
    String actual =
        "SELECT %s, %s, %s AS is_unparsed FROM read_json(%s, format = 'newline_delimited', columns = {%s})"
            .formatted(
                formatColumns(
                    (mapped, index) -> mapped.buildCast("t" + index) + " AS c" + index, ", "),
                formatKeys((_, index) -> "k" + index, ", "),
                formatColumns(
                    (mapped, index) ->
                        "(t%d IS NOT NULL AND %s IS NULL)"
                            .formatted(index, mapped.buildCast("t" + index)),
                    " OR "),
                Sql.quoteLiteral(file),
                formatColumns(
                    (_, index) -> "t%1$d: 'VARCHAR', k%1$d: 'VARCHAR'".formatted(index), ", "));
    return buildComparison(selectOneRowPerKey(castRows(delivery.buildRowQuery())), actual);
  }

  /**
   * The result has a row for each key that differs: {@code is_expected}, {@code is_present}, {@code
   * is_respelled}, {@code is_erased_key}, {@code is_rewritten}, the values, and the {@code kN}. The
   * values are the expected ones, or else the actual ones.
   */
  private String buildComparison(String expected, String actual) {
    return """
    WITH expected AS (SELECT *, true AS found FROM (%s)), actual AS (SELECT *, true AS found FROM (%s))
    SELECT
      expected.found IS NOT NULL AS is_expected, actual.found IS NOT NULL AS is_present,
      %s AS is_respelled, %s AS is_erased_key, %s AS is_rewritten, %s, %s
    FROM expected FULL JOIN actual ON %s
    WHERE expected.found IS NULL OR actual.found IS NULL OR actual.is_unparsed OR %s
    """
        .formatted(
            expected,
            actual,
            formatKeys(PlanQueries::formatDifference, " OR "),
            buildErasedKeyCondition(),
            buildKeyMatch(delivery.buildRewriteQuery()),
            formatColumns(
                (_, index) -> "if(expected.found, expected.c%1$d, actual.c%1$d)".formatted(index),
                ", "),
            formatKeys((_, index) -> "actual.k" + index, ", "),
            buildJoinCondition("expected", "actual"),
            formatColumns(PlanQueries::formatDifference, " OR "));
  }

  /**
   * An erased key that includes a digest matches no row here. {@link PlanWriter} finds its subject.
   */
  private String buildErasedKeyCondition() {
    List<String> primaryKey = delivery.table().primaryKey();
    if (!columns.stream()
        .filter(MappedColumn::isKey)
        .allMatch(mapped -> primaryKey.contains(mapped.column().name()))) {
      return "false";
    }
    return buildKeyMatch(delivery.buildErasureQuery());
  }

  /** Returns the condition that the query {@code changes} has the key of the actual row. */
  private String buildKeyMatch(String changes) {
    return "EXISTS (FROM (%s) AS changed WHERE %s)"
        .formatted(castKeys(changes), buildJoinCondition("changed", "actual"));
  }

  private String castKeys(String rows) {
    return "SELECT %s FROM (%s)"
        .formatted(formatKeys((mapped, index) -> castColumn(mapped) + " AS c" + index, ", "), rows);
  }

  private String buildVersionQuery(long version) {
    return castRows(new Export(delivery.table(), Revisions.ofVersion(version)).buildQuery());
  }

  private String castRows(String rows) {
    return "SELECT %s FROM (%s)"
        .formatted(
            formatColumns((mapped, index) -> castColumn(mapped) + " AS c" + index, ", "), rows);
  }

  /** Of the rows that the service can't distinguish, selects the one whose key sorts first. */
  private String selectOneRowPerKey(String rows) {
    return "FROM (%s) QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %s) = 1"
        .formatted(
            rows,
            formatFoldedKeys(),
            formatKeys((_, index) -> "c" + index, ", ")
                + ", "
                + formatColumns((_, index) -> "c" + index, ", "));
  }

  private String buildJoinCondition(String left, String right) {
    return formatKeys(
        (mapped, index) ->
            mapped.buildFoldedKey(left + ".c" + index)
                + " = "
                + mapped.buildFoldedKey(right + ".c" + index),
        " AND ");
  }

  private String formatFoldedKeys() {
    return formatKeys((mapped, index) -> mapped.buildFoldedKey("c" + index), ", ");
  }

  private static String castColumn(MappedColumn mapped) {
    return mapped.buildCast(Sql.quoteIdentifier(mapped.column().name()));
  }

  private static String formatDifference(MappedColumn mapped, int index) {
    return "expected.c%1$d IS DISTINCT FROM actual.c%1$d".formatted(index);
  }

  private String formatKeys(BiFunction<MappedColumn, Integer, String> formatter, String separator) {
    return IntStream.range(0, columns.size())
        .filter(index -> columns.get(index).isKey())
        .mapToObj(index -> formatter.apply(columns.get(index), index))
        .collect(Collectors.joining(separator));
  }

  private String formatColumns(
      BiFunction<MappedColumn, Integer, String> formatter, String separator) {
    return IntStream.range(0, columns.size())
        .mapToObj(index -> formatter.apply(columns.get(index), index))
        .collect(Collectors.joining(separator));
  }
}
