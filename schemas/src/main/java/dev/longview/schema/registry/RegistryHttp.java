package dev.longview.schema.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.failsafe.RetryPolicy;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.http.JsonHttpClient;
import dev.longview.common.http.JsonHttpClient.Response;
import dev.longview.common.json.Json;
import dev.longview.common.retry.ExponentialBackoff;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sends HTTP requests to a registry, and retries with exponential backoff while it is unavailable
 * or overloaded.
 */
final class RegistryHttp {
  private static final String CONTENT_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final Duration TIMEOUT = Duration.ofSeconds(20);
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);
  private static final int MAX_ATTEMPTS = 6;

  private final RegistrySettings settings;
  private final ExponentialBackoff backoff;
  private final JsonHttpClient client;

  RegistryHttp(RegistrySettings settings, Duration initialBackoff) {
    this.settings = settings;
    backoff = new ExponentialBackoff(initialBackoff, MAX_BACKOFF);
    client = new JsonHttpClient(settings.url(), TIMEOUT, RegistryTls.createSslContext(settings));
  }

  /** Returns whether this is the registry's own 404, not one from a proxy or a wrong path. */
  static boolean isNotFound(Response response) {
    return response.status() == 404 && response.body().has("error_code");
  }

  static String getMessage(Response response) {
    return response.body().path("message").asText("HTTP " + response.status());
  }

  Response get(String path) {
    return sendWithRetries("GET", path, null);
  }

  Response send(String method, String path, Map<String, String> body) {
    return sendWithRetries(method, path, Json.write(body));
  }

  /** Returns the body of {@code response}, or throws if it is not a successful JSON response. */
  JsonNode expectOk(Response response) {
    if (response.status() == 401 || response.status() == 403) {
      throw createException(
          "refused access (" + getMessage(response) + "). Check the credentials and permissions.");
    }
    if (!response.isSuccess() || response.body().isMissingNode()) {
      throw createException(
          "returned an unexpected response (" + getMessage(response) + "). Check its URL.");
    }
    return response.body();
  }

  LongviewException createException(String detail) {
    return new RegistryException("The schema registry at " + settings.url() + " " + detail);
  }

  /** Returns a response whose status is not retriable. */
  private Response sendWithRetries(String method, String path, @Nullable String body) {
    Map<String, String> headers = new HashMap<>(Map.of("Accept", CONTENT_TYPE));
    if (body != null) {
      headers.put("Content-Type", CONTENT_TYPE);
    }
    if (settings.credentials() != null) {
      headers.put("Authorization", settings.credentials().toAuthorizationHeader());
    }
    String lastError;
    try {
      Response response = client.send(method, path, headers, body, createRetryPolicy());
      if (!isRetriable(response)) {
        return response;
      }
      lastError = "HTTP " + response.status();
    } catch (IOException e) {
      CertificateException untrusted = findCertificateFailure(e);
      if (untrusted != null) {
        throw createException(
            "has a certificate that isn't trusted (%s). Give a trust store that holds its issuer."
                .formatted(untrusted.getMessage()));
      }
      lastError = e.toString();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw createException("had not responded when the request was interrupted.");
    }
    throw createException(
        "failed %d times (%s). Check that it is up.".formatted(MAX_ATTEMPTS, lastError));
  }

  /** Called for each request, so that a command that sends none does not load Failsafe. */
  private RetryPolicy<Response> createRetryPolicy() {
    return RetryPolicy.<Response>builder()
        .handleResultIf(RegistryHttp::isRetriable)
        .handleIf(
            failure -> failure instanceof IOException && findCertificateFailure(failure) == null)
        .withMaxAttempts(MAX_ATTEMPTS)
        .withDelayFn(execution -> backoff.computeDelay(execution.getAttemptCount()))
        .build();
  }

  private static @Nullable CertificateException findCertificateFailure(
      @Nullable Throwable failure) {
    return switch (failure) {
      case null -> null;
      case CertificateException certificateFailure -> certificateFailure;
      default -> findCertificateFailure(failure.getCause());
    };
  }

  private static boolean isRetriable(Response response) {
    return response.status() == 408 || response.status() == 429 || response.status() >= 500;
  }
}
