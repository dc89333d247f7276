package dev.longview.service.query.sql;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.InvalidQueryException;
import dev.longview.common.json.Json;
import dev.longview.common.text.TerminalEscaper;
import java.io.Serializable;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A statement that DuckDB's parser has confirmed to be a single query that reads only tables and
 * views by name. As a second defence, it runs in a read-only transaction, with DuckDB's external
 * access disabled.
 *
 * @param sql the text to run
 * @param names the tables and views that it reads, in lower case
 * @param fitsInProcess the result of {@link QueryCost#fitsInProcess}
 */
record ParsedQuery(String sql, Set<String> names, boolean fitsInProcess) implements Serializable {
  static final String SERIALIZE_SQL = "SELECT json_serialize_sql(?::VARCHAR)::VARCHAR";

  private static final String SINGLE_QUERY_MESSAGE =
      "Only one query can be run, and it can only read: SELECT, FROM, WITH, DESCRIBE, SUMMARIZE or"
          + " SHOW TABLES. PIVOT needs its values listed with IN.";

  private static final Set<String> QUERY_NODES =
      Set.of("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE");
  private static final Set<String> TABLE_FUNCTIONS =
      Set.of("range", "generate_series", "unnest", "json_each", "json_tree", "pg_timezone_names");

  /**
   * Functions that read settings or the catalog, write, sleep, or bind SQL that is passed as a
   * string.
   */
  private static final Pattern FORBIDDEN_FUNCTION =
      Pattern.compile(
          "current_setting|getvariable|get_block_size|pg_get_.*|pg_sleep|sleep_ms|write_log"
              + "|(next|curr|set)val|json_serialize_plan");

  /**
   * Matches string literals, quoted identifiers and comments, which are skipped; or, in group
   * {@code name}, {@code offset} used as an identifier.
   */
  private static final Pattern BARE_OFFSET =
      Pattern.compile(
          "'[^']*+'|\"[^\"]*+\"|--.*+|/\\*(?s:.*?)\\*/|(?<name>\\boffset\\b(?!\\s*+[\\d(]))",
          Pattern.CASE_INSENSITIVE);

  /**
   * @param serializer runs {@link #SERIALIZE_SQL}; if its result is empty, so is this method's
   */
  static Optional<ParsedQuery> parse(String text, Function<String, Optional<String>> serializer) {
    Optional<JsonNode> tree = serializer.apply(text).map(ParsedQuery::readTree);
    if (tree.filter(ParsedQuery::isSyntaxError).isEmpty()) {
      return tree.map(root -> checkTree(text, root));
    }
    // The column table_versions.offset is a reserved word, so retry with it quoted.
    String quoted = quoteOffsets(text);
    return serializer.apply(quoted).map(json -> checkTree(quoted, readTree(json)));
  }

  private static ParsedQuery checkTree(String sql, JsonNode tree) {
    if (isSyntaxError(tree)) {
      String message =
          "The query has an error: "
              + TerminalEscaper.escapeLine(tree.path("error_message").asText());
      throw tree.has("position")
          ? new InvalidQueryException(
              message, ErrorPositions.convertOffset(sql, tree.path("position").asInt()))
          : new InvalidInputException(message);
    }
    if (tree.path("statements").size() != 1) {
      throw new InvalidInputException(SINGLE_QUERY_MESSAGE);
    }
    Set<String> names = new TreeSet<>();
    checkNode(tree.path("statements").path(0), Set.of(), names);
    return new ParsedQuery(sql, names, QueryCost.fitsInProcess(tree.path("statements").path(0)));
  }

  private static JsonNode readTree(String tree) {
    try {
      return Json.MAPPER.readTree(tree);
    } catch (JsonProcessingException e) {
      throw new InvalidInputException("The query is too long, or nested too deeply.", e);
    }
  }

  private static boolean isSyntaxError(JsonNode tree) {
    return tree.path("error_type").asText().equals("parser");
  }

  private static String quoteOffsets(String sql) {
    return BARE_OFFSET
        .matcher(sql)
        .replaceAll((MatchResult match) -> match.group(1) == null ? "$0" : "\"$0\"");
  }

  /**
   * Checks {@code node} and its descendants, and adds the tables that they read to {@code names}.
   * {@code outerCteNames} lists the WITH queries in scope.
   */
  private static void checkNode(JsonNode node, Set<String> outerCteNames, Set<String> names) {
    Set<String> cteNames = outerCteNames;
    for (JsonNode definition : node.path("cte_map").path("map")) {
      checkNode(definition.path("value"), cteNames, names);
      cteNames = withName(cteNames, definition.path("key"));
    }
    String type = node.path("type").asText();
    rejectIfForbidden(node, type);
    if (type.equals("BASE_TABLE")) {
      JsonNode path = node.path("qualified_name").path("path");
      String name =
          path.valueStream().map(ParsedQuery::toAsciiLowerCase).collect(Collectors.joining("."));
      if (path.size() > 1 || !cteNames.contains(name)) {
        names.add(name);
      }
    }
    if (node.isArray()) {
      node.forEach(element -> checkNode(element, outerCteNames, names));
    }
    for (Map.Entry<String, JsonNode> child : node.properties()) {
      if (!child.getKey().equals("cte_map")) {
        boolean isRecursiveTerm =
            type.equals("RECURSIVE_CTE_NODE") && child.getKey().equals("right");
        checkNode(
            child.getValue(),
            isRecursiveTerm ? withName(cteNames, node.path("cte_name")) : cteNames,
            names);
      }
    }
  }

  private static void rejectIfForbidden(JsonNode node, String type) {
    if ((type.endsWith("_NODE") && !QUERY_NODES.contains(type))
        || (type.equals("SHOW_REF") && !node.hasNonNull("query"))) {
      throw new InvalidInputException(SINGLE_QUERY_MESSAGE);
    }
    if (type.equals("VALUE_PARAMETER")) {
      throw new InvalidInputException("A query can't have parameters. Write the values in it.");
    }
    boolean isTableFunction = type.equals("TABLE_FUNCTION");
    String function =
        toAsciiLowerCase((isTableFunction ? node.path("function") : node).path("function_name"));
    if (isTableFunction
        ? !TABLE_FUNCTIONS.contains(function)
        : FORBIDDEN_FUNCTION.matcher(function).matches()) {
      throw new InvalidInputException(
          "A query can't call %s. It reads the history, not files, the network or settings."
              .formatted(TerminalEscaper.escapeLine(function)));
    }
  }

  private static Set<String> withName(Set<String> names, JsonNode name) {
    Set<String> extendedNames = new HashSet<>(names);
    extendedNames.add(toAsciiLowerCase(name));
    return extendedNames;
  }

  /** Converts only ASCII letters to lower case, as DuckDB does for identifiers. */
  static String toAsciiLowerCase(JsonNode name) {
    char[] letters = name.asText().toCharArray();
    for (int index = 0; index < letters.length; index++) {
      letters[index] =
          letters[index] < 0x80 ? Character.toLowerCase(letters[index]) : letters[index];
    }
    return new String(letters);
  }
}
