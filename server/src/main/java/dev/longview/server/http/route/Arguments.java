package dev.longview.server.http.route;

import dev.longview.common.errors.InvalidInputException;
import io.javalin.http.Context;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jetty.util.UrlEncoded;

/** The values that one request gives to the parameters of its {@link Route}. */
public final class Arguments {
  private final Map<String, List<String>> valuesByName = new HashMap<>();

  /**
   * Validates every value before the operation starts.
   *
   * @throws InvalidInputException if a parameter is unknown, empty or invalid
   */
  public Arguments(Route route, Context request) {
    this(
        route.parameters().stream().filter(parameter -> !route.isPathParameter(parameter)).toList(),
        request.queryParamMap());
    request.pathParamMap().forEach((name, value) -> valuesByName.put(name, List.of(value)));
    validateValues(route.parameters());
  }

  private Arguments(List<Parameter<?>> parameters, Map<String, List<String>> query) {
    List<String> names = parameters.stream().map(Parameter::name).sorted().toList();
    query.forEach((name, values) -> {
      if (!names.contains(name)) {
        throw new InvalidInputException(
            "Unknown parameter %s. Valid parameters are %s."
                .formatted(name, String.join(", ", names)));
      }
      if (values.isEmpty() || values.contains("")) {
        throw new InvalidInputException(name + " needs a value. For a switch, give true.");
      }
      valuesByName.put(name, values);
    });
  }

  /** Parses and validates a query string that may have any of {@code parameters}. */
  static Arguments parse(List<Parameter<?>> parameters, String queryString) {
    Map<String, List<String>> query = new HashMap<>();
    try {
      UrlEncoded.decodeUtf8To(
          queryString,
          0,
          queryString.length(),
          (name, value) -> query.computeIfAbsent(name, _ -> new ArrayList<>()).add(value),
          false,
          false,
          false);
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException("The options are not a valid URL query string.", e);
    }
    Arguments arguments = new Arguments(parameters, query);
    arguments.validateValues(parameters);
    return arguments;
  }

  private void validateValues(List<Parameter<?>> parameters) {
    for (Parameter<?> parameter : parameters) {
      var _ = find(parameter);
    }
  }

  public <T> Optional<T> find(Parameter<T> parameter) {
    return Optional.ofNullable(valuesByName.get(parameter.name())).map(parameter.parser());
  }

  /** Returns the value of a required parameter. */
  public <T> T get(Parameter<T> parameter) {
    return find(parameter)
        .orElseThrow(
            () -> new InvalidInputException("The parameter " + parameter.name() + " is required."));
  }

  public boolean isSet(Parameter<Boolean> flag) {
    return find(flag).orElse(false);
  }
}
