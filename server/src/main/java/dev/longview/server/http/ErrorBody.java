package dev.longview.server.http;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.longview.common.errors.InvalidQueryException;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.errors.OptionProblem;
import dev.longview.common.json.Json;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.Header;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The JSON of every error response. A field that is null is omitted.
 *
 * @param option the parameter that resolves the refusal; {@code reason} and {@code fileColumns} are
 *     those of its {@link OptionProblem}
 * @param position the position of the error in a query
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record ErrorBody(
    String error,
    @Nullable String option,
    @Nullable String reason,
    @Nullable List<String> fileColumns,
    InvalidQueryException.@Nullable Position position) {

  static ErrorBody of(String message) {
    return new ErrorBody(message, null, null, null, null);
  }

  /** Creates the body for {@code failure}, and applies {@code redactor} to its sentences. */
  static ErrorBody of(String message, RuntimeException failure, UnaryOperator<String> redactor) {
    Optional<OptionProblem> problem =
        failure instanceof LongviewException known ? known.findOptionProblem() : Optional.empty();
    return new ErrorBody(
        redactor.apply(message),
        problem.map(found -> found.option().name().toLowerCase(Locale.ROOT)).orElse(null),
        problem.map(OptionProblem::reason).map(redactor).orElse(null),
        problem.map(OptionProblem::fileColumns).orElse(null),
        failure instanceof InvalidQueryException invalid ? invalid.getPosition() : null);
  }

  void send(Context request, int status) {
    request.status(status);
    // Jetty closes a connection whose request body is unread, so the client must not reuse it.
    if (request.method().equals(HandlerType.POST)) {
      request.header(Header.CONNECTION, "close");
    }
    if ("text/plain".equals(request.header(Header.ACCEPT))) {
      request.contentType("text/plain; charset=utf-8").result(error);
    } else {
      request.contentType("application/json").result(Json.write(this));
    }
  }
}
