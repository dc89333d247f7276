package dev.longview.service.subject;

import dev.longview.common.json.Json;
import dev.longview.readmodel.duckdb.Sql;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds SQL conditions, and omits the operands that are constantly false. */
final class Conditions {
  static final String FALSE = "false";

  /** DuckDB applies a short list of literals during the scan, and parses a long one slowly. */
  static final int MAX_LITERAL_COUNT = 32;

  /** {@code VALUES} keeps the planner from evaluating the list, which takes twice as long. */
  private static final String LIST_TEMPLATE =
      "SELECT unnest(_list::JSON::VARCHAR[])::%s FROM (VALUES (%s)) AS lists(_list)";

  private Conditions() {}

  /** Tests whether {@code expression}, of the SQL type {@code type}, is one of {@code values}. */
  static String buildIn(String expression, String type, Collection<String> values) {
    if (values.isEmpty()) {
      return FALSE;
    }
    // A NUL would end the statement. JSON escapes it.
    String list =
        values.size() > MAX_LITERAL_COUNT
                || values.stream().anyMatch(value -> value.indexOf(0) >= 0)
            ? LIST_TEMPLATE.formatted(type, Sql.quoteLiteral(Json.write(values)))
            : values.stream()
                .map(value -> Sql.quoteLiteral(value) + "::" + type)
                .collect(Collectors.joining(", "));
    return "%s IN (%s)".formatted(expression, list);
  }

  static String buildOr(Stream<String> conditions) {
    List<String> operands = conditions.filter(condition -> !condition.equals(FALSE)).toList();
    return operands.isEmpty() ? FALSE : "(" + String.join(" OR ", operands) + ")";
  }

  static String buildOr(String... conditions) {
    return buildOr(Stream.of(conditions));
  }

  static String buildAnd(String... conditions) {
    return List.of(conditions).contains(FALSE)
        ? FALSE
        : "(" + String.join(" AND ", conditions) + ")";
  }

  /** Negates {@code condition}, and treats its null result as false. */
  static String buildNot(String condition) {
    return "((" + condition + ") IS NOT TRUE)";
  }
}
