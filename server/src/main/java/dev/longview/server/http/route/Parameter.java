package dev.longview.server.http.route;

import dev.longview.common.errors.InvalidInputException;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/**
 * A query or path parameter of a {@link Route}.
 *
 * @param schema its JSON Schema, for the OpenAPI description
 * @param parser converts the parameter's values, of which a request has at least one
 */
public record Parameter<T>(
    String name,
    String description,
    boolean required,
    Map<String, Object> schema,
    Function<List<String>, T> parser) {

  /** Returns this parameter as one that every request must give. */
  Parameter<T> asRequired() {
    return new Parameter<>(name, description, true, schema, parser);
  }

  static Parameter<String> ofText(String name, String description) {
    return ofValue(name, description, Map.of("type", "string"), "text", text -> text);
  }

  /** A parameter that {@code parser} converts. {@code expected} describes a valid value. */
  static <T> Parameter<T> ofText(
      String name, String description, String expected, Function<String, T> parser) {
    return ofValue(name, description, Map.of("type", "string"), expected, parser);
  }

  static Parameter<Long> ofLong(String name, String description) {
    return ofValue(name, description, Map.of("type", "integer"), "an integer", Long::valueOf);
  }

  static Parameter<Integer> ofInt(String name, String description) {
    return ofValue(
        name,
        description,
        Map.of("type", "integer", "format", "int32"),
        "an integer",
        Integer::valueOf);
  }

  static Parameter<Boolean> ofFlag(String name, String description) {
    return ofValue(
        name, description, Map.of("type", "boolean"), "true or false", Parameter::parseBoolean);
  }

  static Parameter<LocalDate> ofDate(String name, String description) {
    return ofValue(
        name,
        description,
        Map.of("type", "string", "format", "date"),
        "a date such as 2026-12-31",
        LocalDate::parse);
  }

  /** One of {@code choices}, by its name in any case. */
  static <E extends Enum<E>> Parameter<E> ofChoice(
      String name, String description, List<E> choices) {
    List<String> labels =
        choices.stream().map(choice -> choice.name().toLowerCase(Locale.ROOT)).toList();
    return ofValue(
        name,
        description,
        Map.of("type", "string", "enum", labels),
        "one of " + String.join(", ", labels),
        text ->
            choices.stream()
                .filter(choice -> choice.name().equalsIgnoreCase(text))
                .findAny()
                .orElseThrow(IllegalArgumentException::new));
  }

  /** A parameter that a request may repeat. */
  static Parameter<List<String>> ofList(String name, String description) {
    return new Parameter<>(
        name,
        description,
        false,
        Map.of("type", "array", "items", Map.of("type", "string")),
        List::copyOf);
  }

  private static <T> Parameter<T> ofValue(
      String name,
      String description,
      Map<String, Object> schema,
      String expected,
      Function<String, T> parser) {
    return new Parameter<>(
        name,
        description,
        false,
        schema,
        values -> {
          if (values.size() > 1) {
            throw new InvalidInputException(
                "%s is given %d times. Give it once.".formatted(name, values.size()));
          }
          try {
            return parser.apply(values.getFirst());
          } catch (IllegalArgumentException | DateTimeException e) {
            throw new InvalidInputException(
                "%s must be %s, not \"%s\".".formatted(name, expected, values.getFirst()), e);
          }
        });
  }

  private static boolean parseBoolean(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException(text);
    };
  }
}
