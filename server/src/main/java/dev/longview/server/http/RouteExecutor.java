package dev.longview.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectWriter;
import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.json.Json;
import dev.longview.engine.Longview;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OperationContext;
import dev.longview.runtime.config.ServiceSettings;
import dev.longview.server.http.route.ApiCall;
import dev.longview.server.http.route.Arguments;
import dev.longview.server.http.route.Caller;
import dev.longview.server.http.route.Route;
import dev.longview.server.presenter.ExitStatus;
import dev.longview.server.presenter.FailurePresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * Runs one request's {@link Route}. The result is written to a file first, so that an operation
 * that fails midway is never sent as a success.
 */
final class RouteExecutor {
  static final Map<Format, String> CONTENT_TYPES_BY_FORMAT =
      Map.of(
          Format.JSON,
          "application/json",
          Format.CSV,
          "text/csv; charset=utf-8",
          Format.PARQUET,
          "application/vnd.apache.parquet");

  private static final int MAX_MESSAGES_HEADER_LENGTH = 4000;
  private static final String EXIT_STATUS_HEADER = "Longview-Exit-Status";

  private final HistoryRuntime runtime;
  private final ServiceSettings settings;
  private final Context request;
  private final Path scratchDirectory;
  private final Path resultFile;
  private final List<String> messages = new CopyOnWriteArrayList<>();

  RouteExecutor(HistoryRuntime runtime, Context request, Path scratchDirectory) {
    this.runtime = runtime;
    this.request = request;
    this.scratchDirectory = scratchDirectory;
    settings = runtime.getRuntimeSettings().service();
    resultFile = scratchDirectory.resolve("result");
  }

  void execute(Route route, Caller caller) throws IOException {
    try {
      Arguments arguments = new Arguments(route, request);
      Output output;
      OperationResult<?> result;
      try (ResultFileStream stream = new ResultFileStream(resultFile, settings.maxResultBytes())) {
        output = createOutput(arguments, stream);
        ApiCall call =
            new ApiCall(
                request,
                arguments,
                caller,
                new Longview(runtime),
                output,
                scratchDirectory,
                settings.maxUploadBytes());
        result = runHandler(route, call);
      }
      ResultFileStream.checkSize(Files.size(resultFile), settings.maxResultBytes());
      sendResult(result, output, arguments.isSet(ApiCall.ENVELOPE));
    } catch (HttpResponseException e) {
      throw e;
    } catch (RuntimeException e) {
      sendError(e);
    }
  }

  private Output createOutput(Arguments arguments, OutputStream stream) {
    Format format = arguments.find(ApiCall.FORMAT).orElse(Format.JSON);
    if (arguments.isSet(ApiCall.ENVELOPE) && format != Format.JSON) {
      throw new InvalidInputException("envelope requires format=json.");
    }
    boolean exact = arguments.isSet(ApiCall.EXACT);
    Output.FormulaEscaping formulaEscaping =
        exact ? Output.FormulaEscaping.EXACT : Output.FormulaEscaping.ESCAPED;
    ZoneId zone = runtime.getSettings().zone();
    Output output =
        format == Format.PARQUET
            ? Output.to(resultFile, format, zone, formulaEscaping)
            : Output.to(stream, format, zone, formulaEscaping, !exact);
    arguments
        .find(ApiCall.LIMIT)
        .ifPresent(limit -> {
          if (limit < 1 || format != Format.JSON) {
            throw new InvalidInputException(
                "limit must be a positive number, and requires format=json.");
          }
          output.setRowLimit(limit);
        });
    return output;
  }

  private OperationResult<?> runHandler(Route route, ApiCall call) {
    return new OperationContext(route.method() + " /api/" + route.path(), messages::add)
        .call(() -> {
          try {
            return route.handler().handle(call);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private void sendResult(OperationResult<?> result, Output output, boolean inEnvelope)
      throws IOException {
    byte[] prefix = (inEnvelope ? formatEnvelopePrefix(result, output) : "").getBytes(UTF_8);
    byte[] suffix = (inEnvelope ? "}" : "").getBytes(UTF_8);
    result.notices().forEach(notice -> messages.add(notice.formatMessage()));
    request.header(EXIT_STATUS_HEADER, Integer.toString(ExitStatus.of(result)));
    request.header("Longview-Messages", encodeHeader(redactPaths(String.join("\n", messages))));
    request.header("Longview-Cut", Boolean.toString(output.isTruncated()));
    request.header("Longview-Escaped", Long.toString(output.getEscapedValueCount()));
    request.contentType(
        output.isZipArchive()
            ? "application/zip"
            : requireNonNull(CONTENT_TYPES_BY_FORMAT.get(output.getFormat())));
    request.res().setContentLengthLong(prefix.length + Files.size(resultFile) + suffix.length);
    OutputStream body = request.res().getOutputStream();
    body.write(prefix);
    Files.copy(resultFile, body);
    body.write(suffix);
  }

  /** Returns the JSON that precedes the result, which is too large to parse and write again. */
  private String formatEnvelopePrefix(OperationResult<?> result, Output output) {
    List<Notice> notices =
        Stream.concat(messages.stream().map(Notice::note), result.notices().stream())
            .map(notice ->
                new Notice(
                    notice.level(),
                    redactPaths(notice.text()),
                    notice.remedy() == null ? null : redactPaths(notice.remedy())))
            .toList();
    return "{\"notices\":%s,\"truncated\":%b,\"data\":"
        .formatted(Json.write(notices), output.isTruncated());
  }

  /** Sends the response for {@code failure}, or rethrows it if it is a bug in Longview. */
  private void sendError(RuntimeException failure) {
    Optional<String> message = FailurePresenter.formatMessage(failure, runtime.getDataDirectory());
    int exitStatus = ExitStatus.of(failure);
    request.header(EXIT_STATUS_HEADER, Integer.toString(exitStatus));
    HttpStatus status =
        switch (exitStatus) {
          case ExitStatus.INVALID_INPUT -> HttpStatus.BAD_REQUEST;
          case ExitStatus.DATA_UNAVAILABLE -> HttpStatus.CONFLICT;
          default -> HttpStatus.INTERNAL_SERVER_ERROR;
        };
    ErrorBody.of(message.orElseThrow(() -> failure), failure, this::redactPaths)
        .send(request, status.getCode());
  }

  private String redactPaths(String message) {
    return message.isEmpty()
        ? message
        : new Longview(runtime).getAdminService().createPathRedactor().redactPaths(message);
  }

  /** Encodes {@code text} as a JSON string in ASCII, which cannot break out of a header. */
  static String encodeHeader(String text) throws JsonProcessingException {
    ObjectWriter writer = Json.MAPPER.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII);
    String header = writer.writeValueAsString(text);
    for (int length = text.length() / 2;
        header.length() > MAX_MESSAGES_HEADER_LENGTH;
        length /= 2) {
      header =
          writer.writeValueAsString(text.substring(0, length) + "\nFurther messages were omitted.");
    }
    return header;
  }
}
