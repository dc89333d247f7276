package dev.longview.source.soap.fake;

import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The asynchronous upserts of {@link FakeDataExtensionApi}. Time does not advance a request:
 * polling it does, and so does {@link #executeAll}.
 */
public final class FakeUpsertQueue {
  private static final class Request {
    private final FakeDataExtension target;
    private final List<Map<String, String>> rows;
    private int pollCount;
    private @Nullable List<Map<String, Object>> results;
    private boolean hasFailedEntirely;

    Request(FakeDataExtension target, List<Map<String, String>> rows) {
      this.target = target;
      this.rows = rows;
    }
  }

  private final Map<String, Request> requestsById = new LinkedHashMap<>();
  private List<String> interimStatuses = List.of();
  private Predicate<Map<String, String>> rowFailure = _ -> false;
  private boolean isAtomic;
  private boolean isPaused;
  private long submittedRowCount;

  /** Answers each request's first polls with {@code statuses}. NotFound is an error in HTTP 200. */
  public synchronized void setInterimStatuses(String... statuses) {
    interimStatuses = List.of(statuses);
  }

  /**
   * Fails the rows that match {@code condition}, with a message that quotes them.
   *
   * @param failsWholeRequest whether the other rows of such a request fail too
   */
  public synchronized void failRows(
      Predicate<Map<String, String>> condition, boolean failsWholeRequest) {
    rowFailure = condition;
    isAtomic = failsWholeRequest;
  }

  /** While the queue is paused, every unfinished request stays pending. */
  public synchronized void setPaused(boolean paused) {
    isPaused = paused;
  }

  public synchronized void executeAll() {
    requestsById.values().forEach(this::executeRequest);
  }

  public synchronized long getSubmittedRowCount() {
    return submittedRowCount;
  }

  synchronized String addRequest(FakeDataExtension target, List<Map<String, String>> rows) {
    String id = UUID.randomUUID().toString();
    requestsById.put(id, new Request(target, new ArrayList<>(rows)));
    submittedRowCount += rows.size();
    return id;
  }

  synchronized Object pollStatus(String id) {
    Request request = requestsById.get(id);
    int pollIndex = request == null ? 0 : request.pollCount++;
    String status =
        pollIndex < interimStatuses.size()
            ? interimStatuses.get(pollIndex)
            : isPaused ? "Pending" : "Complete";
    if (request == null || status.equals("NotFound")) {
      return FakeDataExtensionApi.createRestError("AsyncRequestStatusNotFound");
    }
    if (!status.equals("Complete") && request.results == null) {
      return Map.of("status", Map.of("requestStatus", status, "hasErrors", false));
    }
    boolean hasErrors =
        executeRequest(request).stream().anyMatch(result -> result.containsValue("Error"));
    return Map.of(
        "status",
        Map.of(
            "requestStatus", request.hasFailedEntirely ? "Error" : "Complete",
            "hasErrors", hasErrors,
            "resultStatus", hasErrors ? "Has Errors" : "OK"));
  }

  /** The results are not in the order of the rows, and a request that failed entirely has none. */
  synchronized Object getResults(String id) {
    Request request = requestsById.get(id);
    if (request == null || request.results == null) {
      return FakeDataExtensionApi.createRestError("AsyncRequestStatusNotFound");
    }
    List<Map<String, Object>> items =
        request.hasFailedEntirely ? List.of() : request.results.reversed();
    return Map.of("page", 1, "pageSize", 50, "count", items.size(), "items", items);
  }

  private List<Map<String, Object>> executeRequest(Request request) {
    if (request.results == null) {
      request.hasFailedEntirely = isAtomic && request.rows.stream().anyMatch(rowFailure);
      request.results = request.rows.stream().map(row -> upsertRow(request, row)).toList();
      request.rows.clear();
    }
    return request.results;
  }

  private Map<String, Object> upsertRow(Request request, Map<String, String> row) {
    try {
      if (request.hasFailedEntirely || rowFailure.test(row)) {
        throw new IllegalArgumentException("The statement has been terminated.");
      }
      request.target.upsertRow(row);
      return Map.of("status", "OK", "message", "Upserted");
    } catch (IllegalArgumentException | DateTimeException e) {
      return Map.of(
          "status",
          "Error",
          "errorCode",
          2,
          "message",
          "Can't store " + row,
          "errors",
          List.of(Map.of("errorMessage", e.getMessage() + " " + row)));
    }
  }
}
