package dev.longview.source.soap;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.errors.LongviewException;
import java.net.URLEncoder;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Creates, reads and changes one data extension. Thread-safe. Every method retries transient
 * failures, and throws a {@link LongviewException}, which contains no row's values, for any other.
 */
public final class DataExtensionClient {
  public static final int MAX_DELETE_ROWS = 50;
  public static final int MAX_UPSERT_ROWS = 2_500;
  public static final int MAX_UPSERT_BYTES = 4_000_000;

  private static final int PAGE_SIZE = 2_500;
  private static final String ALREADY_EXISTS_CODE = "310003";
  private static final String NOT_FOUND_CODE = "CustomObjectNotFound";

  /** The result of submitting an asynchronous upsert. */
  public sealed interface Submission {}

  /** The service has queued the rows. */
  public record Accepted(String requestId) implements Submission {}

  /** The service has refused all the rows. */
  public record Refused(String errorCode) implements Submission {}

  /** The state of an asynchronous upsert. */
  public enum UpsertStatus {
    PENDING,
    /** The service has no record of the request, which is also so just after it accepts one. */
    UNKNOWN,
    SUCCEEDED,
    /** It has finished, and some or all of its rows were not stored. */
    FAILED
  }

  private final DataExtensionCall call;
  private final String key;
  private final DataExtensionRequests requests;

  /**
   * Creates a client for the data extension with the external key {@code key}.
   *
   * @param businessUnit the unit that owns it; null for the account of {@code settings}
   */
  public DataExtensionClient(SoapSettings settings, @Nullable Long businessUnit, String key) {
    call =
        new DataExtensionCall(
            businessUnit == null ? settings : settings.withAccountId(businessUnit));
    this.key = key;
    requests = new DataExtensionRequests(key);
  }

  /** Lists the fields. The list is empty if the data extension does not exist. */
  public List<DataExtensionField> listFields() {
    SoapResults response = call.sendSoap("Retrieve", requests::writeFieldRetrieval);
    if (!response.isOk()) {
      throw new LongviewException(
          "Marketing Cloud did not list all fields of the data extension %s. Try again later."
              .formatted(key));
    }
    return response.results().stream()
        .map(field ->
            new DataExtensionField(
                field.getOrDefault("Name", ""),
                field.getOrDefault("FieldType", DataExtensionField.TEXT),
                parseSize(field.get("MaxLength")),
                parseSize(field.get("Scale")),
                Boolean.parseBoolean(field.get("IsPrimaryKey")),
                field.getOrDefault("ObjectID", "")))
        .toList();
  }

  /**
   * Creates the data extension, unless it exists.
   *
   * @param sendableField the field that holds the Subscriber Key; null if it is not sendable
   */
  public void create(List<DataExtensionField> fields, @Nullable String sendableField) {
    SoapResults response =
        call.sendSoap("Create", xml -> requests.writeCreation(xml, fields, sendableField));
    List<String> errorCodes = listErrorCodes(response, 1);
    if (errorCodes.isEmpty() || errorCodes.contains(ALREADY_EXISTS_CODE)) {
      return;
    }
    if (RetrieveCall.ACCESS_DENIED_PATTERN.matcher(response.results().toString()).find()) {
      throw DataExtensionCall.createAccessException();
    }
    throw new LongviewException(
        ("Marketing Cloud refused to create the data extension %s (error %s). Check that no other data"
                + " extension has that name, or create it in Contact Builder with that external key.")
            .formatted(key, errorCodes.getFirst()));
  }

  public long countRows() {
    return RowsetReader.getCount(fetchPage(formatRowsetPath(1)));
  }

  /**
   * Reads the rows lazily, a page at a time. A row maps lower-case field names to text, and a null
   * is the empty string. The iterator throws if the rows read differ from the reported count.
   */
  public Iterator<List<Map<String, String>>> readPages() {
    return new RowsetReader(key, formatRowsetPath(PAGE_SIZE), this::fetchPage);
  }

  /**
   * Deletes up to {@link #MAX_DELETE_ROWS} rows, and returns an error code for each row whose
   * delete was not confirmed. That may include rows that did not exist.
   *
   * @param primaryKeys for each row, the values of its primary key by field name
   */
  public List<String> deleteRows(List<Map<String, String>> primaryKeys) {
    return listErrorCodes(
        call.sendSoap("Delete", xml -> requests.writeDeletion(xml, primaryKeys)),
        primaryKeys.size());
  }

  /**
   * Submits rows to be inserted or updated later.
   *
   * @param jsonRows JSON objects, within {@link #MAX_UPSERT_ROWS} and {@link #MAX_UPSERT_BYTES}
   * @param onUnknownOutcome called if the service may have queued a copy whose id was not received
   */
  public Submission submitUpsert(List<String> jsonRows, Runnable onUnknownOutcome) {
    DataExtensionCall.RestResponse response =
        call.put(
            "/data/v1/async/dataextensions/key:" + encodeSegment(key) + "/rows",
            ("{\"items\":[" + String.join(",", jsonRows) + "]}").getBytes(UTF_8),
            onUnknownOutcome);
    Optional<String> errorCode = findErrorCode(response);
    if (errorCode.isPresent()) {
      return new Refused(errorCode.get());
    }
    String requestId = response.body().path("requestId").asText("");
    if (requestId.isEmpty()) {
      onUnknownOutcome.run();
      return new Refused("NoRequestId");
    }
    return new Accepted(requestId);
  }

  public UpsertStatus fetchUpsertStatus(String requestId) {
    JsonNode status =
        call.get("/data/v1/async/" + encodeSegment(requestId) + "/status").body().path("status");
    if (!status.isObject()) {
      return UpsertStatus.UNKNOWN;
    }
    return switch (status.path("requestStatus").asText()) {
      case "Complete" ->
          !status.path("hasErrors").asBoolean(false)
                  && status.path("resultStatus").asText().equals("OK")
              ? UpsertStatus.SUCCEEDED
              : UpsertStatus.FAILED;
      case "Error" -> UpsertStatus.FAILED;
      default -> UpsertStatus.PENDING;
    };
  }

  /** Returns an error code for each failed row that the service lists, which may be none. */
  public List<String> fetchUpsertErrorCodes(String requestId) {
    return call.get("/data/v1/async/" + encodeSegment(requestId) + "/results")
        .body()
        .path("items")
        .valueStream()
        .filter(item -> !item.path("status").asText().equals("OK"))
        .map(item -> sanitizeCode(item.path("errorCode").asText()))
        .toList();
  }

  private JsonNode fetchPage(String path) {
    DataExtensionCall.RestResponse response = call.get(path);
    findErrorCode(response)
        .ifPresent(errorCode -> {
          throw new LongviewException(
              "Marketing Cloud refused to read the data extension %s (error %s). Check its external key and business unit, and try again."
                  .formatted(key, errorCode));
        });
    return response.body();
  }

  /** An error may have any HTTP status. It throws if the data extension does not exist. */
  private Optional<String> findErrorCode(DataExtensionCall.RestResponse response) {
    JsonNode messages = response.body().path("resultMessages");
    List<String> codes = messages.findValuesAsText("resultCode");
    if (response.status() == 404 || codes.contains(NOT_FOUND_CODE)) {
      throw new LongviewException(
          "Marketing Cloud has no data extension with the external key %s. Check the key, which may differ from the name, and the business unit."
              .formatted(key));
    }
    if (response.status() < 400 && !messages.findValuesAsText("resultClass").contains("Error")) {
      return Optional.empty();
    }
    return Optional.of(
        codes.isEmpty() ? "HTTP " + response.status() : sanitizeCode(codes.getFirst()));
  }

  private String formatRowsetPath(int pageSize) {
    return "/data/v1/customobjectdata/key/"
        + encodeSegment(key)
        + "/rowset?$page=1&$pageSize="
        + pageSize;
  }

  /** An object that has no result counts as failed. */
  private static List<String> listErrorCodes(SoapResults response, int objectCount) {
    return Stream.concat(
            response.results().stream()
                .filter(result -> !"OK".equals(result.get("StatusCode")))
                .map(result -> sanitizeCode(result.getOrDefault("ErrorCode", ""))),
            Stream.generate(() -> "NoResult")
                .limit(Math.max(0, objectCount - response.results().size())))
        .toList();
  }

  private static String sanitizeCode(String code) {
    return code.matches("\\d{1,6}|[A-Za-z]{1,60}") ? code : "Unspecified";
  }

  private static int parseSize(@Nullable String text) {
    return text != null && text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
  }

  private static String encodeSegment(String segment) {
    return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
  }
}
