package dev.longview.service.query.sql;

import static dev.longview.service.query.sql.ParsedQuery.toAsciiLowerCase;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Decides from a syntax tree whether a query may run in the process that holds the read model. It
 * estimates the memory that DuckDB does not count: one vector for each expression, after aliases,
 * stars and WITH queries are expanded. An unknown function or type has infinite cost.
 *
 * <p>The unit is a vector of 2,048 values of 64 bytes, 128 kB. Names are matched without their
 * scope, which can only raise the estimate.
 */
final class QueryCost {
  private static final double MAX_COST = 4000;
  private static final double UNIT_BYTES = 64;
  private static final double TABLE_COST = 30;
  private static final double REGEX_COST = 64;

  /** For a constant in an IN list, which needs no vector. */
  private static final double LISTED_CONSTANT_COST = 0.03;

  /** The width of a whole row as a struct, or of a text split into a list, relative to a value. */
  private static final double NESTING_FACTOR = 16;

  private static final Pattern LIST_CONSTRUCTOR =
      Pattern.compile("(?i)list_value|string_split|array_constructor");
  private static final String UNNAMED_SUBQUERY = "unnamed_subquery";

  /**
   * @param cost the cost of a node and its descendants
   * @param width the size of the node's largest value, relative to a stored value
   */
  private record Size(double cost, double width) {
    static final Size ZERO = new Size(0, 0);
    static final Size UNBOUNDED = new Size(Double.POSITIVE_INFINITY, 1);

    Size plus(Size other) {
      return new Size(cost + other.cost, Math.max(width, other.width));
    }

    Size max(Size other) {
      return new Size(Math.max(cost, other.cost), Math.max(width, other.width));
    }
  }

  /** What a column reference may expand to: an aliased expression, or a table's whole row. */
  private final Map<String, Size> references = new HashMap<>();

  private final Map<String, Size> withQueries = new HashMap<>();

  /** The largest width that any relation visited so far produces. */
  private double inputWidth = 1;

  /** The cost of the FROM clause that a star would expand. */
  private double starCost;

  /** {@code +} concatenates lists, so its result grows only in a statement that builds one. */
  private final boolean buildsLists;

  private QueryCost(JsonNode statement) {
    buildsLists = LIST_CONSTRUCTOR.matcher(statement.toString()).find();
  }

  static boolean fitsInProcess(JsonNode statement) {
    return new QueryCost(statement).measureNode(statement, false).cost() <= MAX_COST;
  }

  private Size measureNode(JsonNode node, boolean inExpression) {
    String type = node.path("type").asText();
    if (node.has("class")) {
      Size size = measureExpression(node, inExpression);
      references.merge(toAsciiLowerCase(node.path("alias")), size, Size::max);
      return size;
    }
    if (type.endsWith("_NODE")) {
      return measureQuery(node, type);
    }
    return node.has("sample") || node.has("table_name")
        ? measureTable(node, type)
        : measureChildren(node, inExpression);
  }

  private Size measureChildren(JsonNode node, boolean inExpression, String... excludedFields) {
    Size size = Size.ZERO;
    if (node.isArray()) {
      for (JsonNode element : node) {
        size = size.plus(measureNode(element, inExpression));
      }
    }
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      if (field.getValue().isContainerNode() && !List.of(excludedFields).contains(field.getKey())) {
        size = size.plus(measureNode(field.getValue(), inExpression));
      }
    }
    return size;
  }

  private Size measureQuery(JsonNode node, String type) {
    Size size = Size.ZERO;
    for (JsonNode definition : node.path("cte_map").path("map")) {
      Size query = measureNode(definition.path("value"), false);
      withQueries.merge(toAsciiLowerCase(definition.path("key")), query, Size::max);
    }
    double outerStarCost = starCost;
    double initialWidth = inputWidth;
    starCost = measureNode(node.path("from_table"), false).cost();
    size = size.plus(measureChildren(node, false, "cte_map", "from_table", "modifiers"));
    size = size.plus(measureNode(node.path("modifiers"), false));
    // The first star passes the columns through. Each additional star copies them.
    long starCount = node.path("select_list").valueStream().filter(QueryCost::isStar).count();
    double cost =
        (size.cost() + starCost * Math.max(1, starCount))
            * Math.max(1, node.path("group_sets").size());
    starCost = outerStarCost;
    inputWidth = Math.max(inputWidth, size.width());
    boolean growsEachIteration = type.equals("RECURSIVE_CTE_NODE") && inputWidth > initialWidth;
    return growsEachIteration ? Size.UNBOUNDED : new Size(cost, inputWidth);
  }

  private Size measureTable(JsonNode node, String type) {
    String name = toAsciiLowerCase(node.path("table_name"));
    Size size =
        switch (type) {
          case "BASE_TABLE" ->
              withQueries.getOrDefault(name, Size.ZERO).max(new Size(TABLE_COST, 1));
          case "TABLE_FUNCTION" -> {
            name = toAsciiLowerCase(node.path("function").path("function_name"));
            yield InProcessFunctions.TABLE_FUNCTIONS.contains(name)
                ? measureChildren(node.path("function"), true).plus(new Size(1, 1))
                : Size.UNBOUNDED;
          }
          case "EMPTY", "EXPRESSION_LIST", "JOIN", "SHOW_REF", "SUBQUERY" ->
              measureChildren(node, false);
          default -> Size.UNBOUNDED;
        };
    inputWidth = Math.max(inputWidth, size.width());
    Size row = new Size(size.cost(), inputWidth * NESTING_FACTOR);
    String alias = toAsciiLowerCase(node.path("alias"));
    references.merge(
        alias.isEmpty() ? (name.isEmpty() ? UNNAMED_SUBQUERY : name) : alias, row, Size::max);
    return size;
  }

  private Size measureExpression(JsonNode node, boolean inExpression) {
    return switch (node.path("class").asText()) {
      case "CONSTANT" -> addVector(Size.ZERO, Math.max(0.25, measureText(node) / UNIT_BYTES));
      case "COLUMN_REF" -> measureReference(node.path("column_names"));
      case "POSITIONAL_REFERENCE" -> addVector(Size.ZERO, inputWidth);
      // Inside an expression, a star repeats that expression for each column.
      case "STAR" ->
          inExpression ? Size.UNBOUNDED : measureChildren(node, true).plus(new Size(1, inputWidth));
      case "TYPE" -> {
        String name = toAsciiLowerCase(node.path("type_name"));
        yield InProcessFunctions.TYPES.contains(name) || name.startsWith("timestamp with")
            ? Size.ZERO
            : Size.UNBOUNDED;
      }
      case "FUNCTION", "WINDOW" -> measureFunction(node);
      case "OPERATOR" -> measureOperator(node);
      case "BETWEEN" -> measureDuplicated(node);
      case "COMPARISON", "CONJUNCTION" -> addVector(measureChildren(node, true), 0);
      case "CASE", "CAST", "COLLATE", "SUBQUERY" -> {
        Size children = measureChildren(node, true);
        yield addVector(children, children.width());
      }
      default -> Size.UNBOUNDED;
    };
  }

  private Size measureReference(JsonNode path) {
    String name = toAsciiLowerCase(path.path(path.size() - 1));
    Size target =
        references.getOrDefault(
            name.startsWith(UNNAMED_SUBQUERY) ? UNNAMED_SUBQUERY : name, Size.ZERO);
    return addVector(target, Math.max(inputWidth, target.width()));
  }

  private Size measureOperator(JsonNode node) {
    String type = node.path("type").asText();
    boolean isInList = type.equals("COMPARE_IN") || type.equals("COMPARE_NOT_IN");
    Size size = measureChildren(node, true, "children");
    double totalWidth = 0;
    for (JsonNode child : node.path("children")) {
      Size operand = measureNode(child, true);
      totalWidth += operand.width();
      size =
          size.plus(
              isInList && child.has("literal")
                  ? new Size(LISTED_CONSTANT_COST * Math.max(1, operand.width()), 0)
                  : operand);
    }
    return addVector(size, type.equals("ARRAY_CONSTRUCTOR") ? 2 * totalWidth : size.width());
  }

  /** Measures an expression that the binder rewrites into two copies of its operand. */
  private Size measureDuplicated(JsonNode node) {
    Size children = measureChildren(node, true);
    return addVector(children.plus(children), children.width());
  }

  private Size measureFunction(JsonNode node) {
    String name = toAsciiLowerCase(node.path("function_name"));
    if (name.equals("nullif") || name.equals("count_if")) {
      return measureDuplicated(node);
    }
    Size size = measureChildren(node, true, "arguments");
    List<JsonNode> arguments = new ArrayList<>();
    double totalWidth = 0;
    for (JsonNode argument : node.path("arguments")) {
      arguments.add(argument.path("expression"));
      Size operand = measureNode(argument, true);
      size = size.plus(operand);
      totalWidth += operand.width();
      // A named argument could be in any position.
      if (!argument.path("name").asText().isEmpty()) {
        return Size.UNBOUNDED;
      }
    }
    if (buildsLists && name.equals("+")) {
      return addVector(size, totalWidth);
    }
    if (name.startsWith("regexp_")) {
      size = size.plus(new Size(REGEX_COST, 0));
    }
    return addVector(size, estimateResultWidth(name, arguments, size.width(), totalWidth));
  }

  private static double estimateResultWidth(
      String name, List<JsonNode> arguments, double maxWidth, double totalWidth) {
    int argumentCount = arguments.size();
    if (name.equals("sum") || name.equals("avg") || name.equals("count")) {
      return 0;
    }
    if (InProcessFunctions.NON_EXPANDING.contains(name)
        || (InProcessFunctions.EXTREMES.contains(name) && argumentCount == 1)
        || (InProcessFunctions.ARG_EXTREMES.contains(name) && argumentCount == 2)
        || (InProcessFunctions.REGEX_MATCHES.contains(name)
            && arguments.stream().skip(1).allMatch(argument -> argument.has("literal")))) {
      return maxWidth;
    }
    return switch (name) {
      case "||", "concat" -> totalWidth;
      case "concat_ws" -> argumentCount * maxWidth + totalWidth;
      case "list_value", "row" -> 2 * totalWidth;
      case "split_part", "string_split" -> NESTING_FACTOR * maxWidth;
      case "strftime" -> 4 * maxWidth;
      case "replace", "regexp_replace" ->
          argumentCount >= 3 && arguments.get(2).has("literal")
              ? maxWidth * (1 + measureText(arguments.get(2)))
              : Double.POSITIVE_INFINITY;
      case "lpad", "rpad" ->
          argumentCount == 3
                  && arguments.get(1).path("literal").path("text").asText().matches("\\d{1,2}")
              ? Math.max(maxWidth, 2)
              : Double.POSITIVE_INFINITY;
      default -> Double.POSITIVE_INFINITY;
    };
  }

  private static Size addVector(Size children, double width) {
    return new Size(children.cost() + Math.max(0.25, width), Math.max(0.25, width));
  }

  private static int measureText(JsonNode constant) {
    return constant.path("literal").path("text").asText().length();
  }

  private static boolean isStar(JsonNode node) {
    return node.path("class").asText().equals("STAR");
  }
}
