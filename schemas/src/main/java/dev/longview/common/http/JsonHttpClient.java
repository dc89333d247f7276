package dev.longview.common.http;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import dev.longview.common.json.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A client of a JSON API whose requests are idempotent. It follows no redirect, which could send
 * the credentials to another host. For other requests, use {@link StreamingPost}. Thread-safe.
 */
public final class JsonHttpClient {
  /**
   * A response of any status.
   *
   * @param body a missing node if the response is empty or not JSON
   */
  public record Response(int status, JsonNode body) {
    public boolean isSuccess() {
      return status / 100 == 2;
    }
  }

  private final String baseUrl;
  private final Duration timeout;
  private final HttpClient client;

  /**
   * Creates a client of the API at {@code baseUrl}.
   *
   * @param timeout applies to each attempt
   * @param sslContext null for the JVM's default
   */
  public JsonHttpClient(URI baseUrl, Duration timeout, @Nullable SSLContext sslContext) {
    this.baseUrl = baseUrl.toString().replaceFirst("/$", "");
    this.timeout = timeout;
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .connectTimeout(timeout);
    client = (sslContext == null ? builder : builder.sslContext(sslContext)).build();
  }

  /**
   * Sends a request, repeats it as {@code retryPolicy} directs, and returns the last response.
   *
   * @param body null for a request without one
   * @throws IOException if the last attempt received no response
   */
  public Response send(
      String method,
      String path,
      Map<String, String> headers,
      @Nullable String body,
      RetryPolicy<Response> retryPolicy)
      throws IOException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(baseUrl + path))
            .timeout(timeout)
            .method(method, body == null ? BodyPublishers.noBody() : BodyPublishers.ofString(body));
    headers.forEach(request::header);
    try {
      return Failsafe.with(retryPolicy).get(() -> sendOnce(request.build()));
    } catch (FailsafeException e) {
      switch (e.getCause()) {
        case IOException cause -> throw cause;
        case InterruptedException cause -> throw cause;
        case null, default -> throw e;
      }
    }
  }

  private Response sendOnce(HttpRequest request) throws IOException, InterruptedException {
    HttpResponse<String> response = client.send(request, BodyHandlers.ofString());
    try {
      return new Response(response.statusCode(), Json.MAPPER.readTree(response.body()));
    } catch (JsonProcessingException _) {
      return new Response(response.statusCode(), MissingNode.getInstance());
    }
  }
}
