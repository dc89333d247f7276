package dev.longview.server.http.route;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.engine.Longview;
import dev.longview.service.OperationResult;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;

/** One HTTP request, as the handler of its {@link Route} sees it. */
public final class ApiCall {
  public static final Parameter<Format> FORMAT =
      Parameter.ofChoice(
          "format",
          "The format of the response. Default: json.",
          List.of(Format.JSON, Format.CSV, Format.PARQUET));
  public static final Parameter<Boolean> EXACT =
      Parameter.ofFlag(
          "exact", "In CSV, leave text that looks like a spreadsheet formula unchanged.");
  public static final Parameter<Integer> LIMIT =
      Parameter.ofInt("limit", "The maximum number of rows in a JSON response.");

  public static final Parameter<Boolean> ENVELOPE =
      Parameter.ofFlag(
          "envelope",
          "Return the JSON result as the field data of an object that also has notices and truncated.");
  static final Parameter<Boolean> REQUIRED_CONFIRMATION =
      Parameter.ofFlag("confirm", "Must be true, because the operation cannot be undone.")
          .asRequired();

  private static final int MAX_TEXT_BODY_BYTES = 1 << 20;

  private final Context request;
  private final Arguments arguments;
  private final Caller caller;
  private final Longview longview;
  private final Output output;
  private final Path scratchDirectory;
  private final long maxUploadBytes;

  /** {@code scratchDirectory} is private to the request, and is deleted after it. */
  public ApiCall(
      Context request,
      Arguments arguments,
      Caller caller,
      Longview longview,
      Output output,
      Path scratchDirectory,
      long maxUploadBytes) {
    this.request = request;
    this.arguments = arguments;
    this.caller = caller;
    this.longview = longview;
    this.output = output;
    this.scratchDirectory = scratchDirectory;
    this.maxUploadBytes = maxUploadBytes;
  }

  Arguments getArguments() {
    return arguments;
  }

  Caller getCaller() {
    return caller;
  }

  Longview getLongview() {
    return longview;
  }

  Output getOutput() {
    return output;
  }

  /** Refuses the request unless it sets {@link #REQUIRED_CONFIRMATION}. */
  void requireConfirmation(String consequence) {
    if (!arguments.isSet(REQUIRED_CONFIRMATION)) {
      throw new InvalidInputException(consequence + " To proceed, add confirm=true.");
    }
  }

  String readTextBody() throws IOException {
    return new String(BoundedInput.of(request, MAX_TEXT_BODY_BYTES).readAllBytes(), UTF_8);
  }

  /** Saves the complete body to a file, so that no operation acts on part of an upload. */
  Path saveBody() throws IOException {
    if (request.isMultipart()) {
      throw new BadRequestResponse("Send the file itself as the body, as curl -T FILE does.");
    }
    Path file = scratchDirectory.resolve("body");
    Files.copy(BoundedInput.of(request, maxUploadBytes), file);
    return file;
  }

  /** Saves the files of a multipart body, whose total size has the limit of one upload. */
  List<MultipartUpload.SavedFile> saveFiles() throws IOException {
    return MultipartUpload.saveFiles(request, scratchDirectory, maxUploadBytes);
  }

  /** Has {@code presenter} write the value of {@code result} to the response. */
  <T> OperationResult<T> present(OperationResult<T> result, BiConsumer<T, Output> presenter) {
    presenter.accept(result.value(), output);
    return result;
  }
}
