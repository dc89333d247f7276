package dev.longview.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.failsafe.RetryPolicy;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.http.JsonHttpClient;
import dev.longview.common.http.JsonHttpClient.Response;
import dev.longview.common.json.Json;
import dev.longview.common.retry.Polling;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A client of a Connect worker's REST API. */
public final class ConnectApi {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(2);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(250);
  private static final int NO_CONTENT = 204;
  private static final int NOT_FOUND = 404;
  private static final int REBALANCING = 409;
  private static final String CAUSE_PREFIX = "Caused by: ";

  private final URI url;
  private final Duration timeout;
  private final Map<String, String> headers =
      new HashMap<>(Map.of("Content-Type", "application/json"));
  private final JsonHttpClient client;

  /**
   * A connector's state. If {@code running} is false and {@code failure} is empty, the connector is
   * starting, paused or stopped.
   */
  public record Status(boolean running, Optional<String> failure) {}

  /**
   * Creates a client of the worker at {@code url}.
   *
   * @param userInfo {@code USER:PASSWORD}, if the worker requires authentication
   */
  public ConnectApi(URI url, @Nullable String userInfo) {
    this(url, userInfo, DEFAULT_TIMEOUT);
  }

  /** {@code timeout} limits each request, and each wait for a connector. */
  public ConnectApi(URI url, @Nullable String userInfo, Duration timeout) {
    if (url.getHost() == null
        || url.getRawUserInfo() != null
        || !String.valueOf(url.getScheme()).matches("https?")) {
      throw new InvalidInputException(
          "Give Connect's URL as http://HOST:PORT or https://HOST:PORT.");
    }
    this.url = url;
    this.timeout = timeout;
    client = new JsonHttpClient(url, timeout, null);
    if (userInfo != null) {
      headers.put(
          "Authorization", "Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(UTF_8)));
    }
  }

  /** Creates the connector, or replaces its configuration. */
  public void putConnector(Connector connector) {
    expectOk(sendRequest("PUT", connector.name() + "/config", Json.write(connector.config())));
  }

  void restartFailedTasks(String name) {
    expectOk(sendRequest("POST", name + "/restart?includeTasks=true&onlyFailed=true", ""));
  }

  public Status fetchStatus(String name) {
    Response response = sendRequest("GET", name + "/status", "");
    // A distributed cluster publishes a new connector's status shortly after it accepts the
    // connector.
    if (response.status() == NOT_FOUND) {
      return new Status(false, Optional.empty());
    }
    JsonNode status = expectOk(response);
    List<JsonNode> components =
        Stream.concat(Stream.of(status.path("connector")), status.path("tasks").valueStream())
            .toList();
    return new Status(
        components.size() > 1
            && components.stream().allMatch(component -> hasState("RUNNING", component)),
        components.stream()
            .filter(component -> hasState("FAILED", component))
            .map(component -> extractRootCause(component.path("trace").asText()))
            .findFirst());
  }

  /**
   * Waits for the connector's tasks to start.
   *
   * @throws LongviewException if a task fails; the message contains its root cause
   */
  public void awaitRunning(String name) {
    if (!Polling.waitUntil(() -> checkRunning(name), timeout, POLL_INTERVAL)) {
      throw createException("has not started " + name + ". See the worker's log.");
    }
  }

  /** Returns whether the connector is running, and throws if it has failed. */
  private boolean checkRunning(String name) {
    Status status = fetchStatus(name);
    if (status.failure().isPresent()) {
      throw new LongviewException("Sink " + name + " failed: " + status.failure().get());
    }
    return status.running();
  }

  private static boolean hasState(String state, JsonNode component) {
    return component.path("state").asText().equals(state);
  }

  private static String extractRootCause(String trace) {
    int lastCauseIndex = trace.lastIndexOf(CAUSE_PREFIX);
    return trace
        .substring(lastCauseIndex < 0 ? 0 : lastCauseIndex + CAUSE_PREFIX.length())
        .lines()
        .findFirst()
        .orElse("");
  }

  private Response sendRequest(String method, String path, String body) {
    RetryPolicy<Response> retryWhileRebalancing =
        RetryPolicy.<Response>builder()
            .handleIf((response, _) -> response != null && response.status() == REBALANCING)
            .withDelay(POLL_INTERVAL)
            .withMaxAttempts(-1)
            .withMaxDuration(timeout)
            .build();
    try {
      return client.send(method, "/connectors/" + path, headers, body, retryWhileRebalancing);
    } catch (IOException e) {
      throw createException("is unreachable (" + e + "). Check its URL, and that it is up.");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw createException("had not responded when the request was interrupted.");
    }
  }

  private JsonNode expectOk(Response response) {
    String statusText = "answered HTTP " + response.status();
    if (response.body().isMissingNode() && response.status() != NO_CONTENT) {
      throw createException(statusText + ", with a non-JSON body. Check its URL and credentials.");
    }
    if (!response.isSuccess()) {
      throw createException(
          statusText + ": " + response.body().path("message").asText("check URL and credentials."));
    }
    return response.body();
  }

  private LongviewException createException(String detail) {
    return new LongviewException("Kafka Connect at " + url + " " + detail);
  }
}
