package dev.longview.source.soap;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.source.soap.RetriableRequestException.Kind;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.Map;

/**
 * Sends the requests of {@link DataExtensionClient}, and retries them after transient failures.
 * Every request must be safe to repeat. A server's message can quote a row, so no exception
 * contains one.
 */
final class DataExtensionCall {
  /** Creates a request for one attempt, whose token may differ from that of the previous one. */
  private interface Request {
    HttpPost send(Token token) throws IOException;
  }

  private interface ResponseReader<T> {
    T read(HttpPost response, Token token) throws IOException, RetriableRequestException;
  }

  /**
   * @param body a missing node if the status is an error and the body is not JSON
   */
  record RestResponse(int status, JsonNode body) {}

  private static final String SCOPE_REMEDY =
      "Give the installed package the scopes data_extensions_read and data_extensions_write in the"
          + " data extension's business unit, and check that this machine's address is allowed.";

  private final SoapSettings settings;
  private final Backoff backoff;
  private final TokenProvider tokenProvider;

  DataExtensionCall(SoapSettings settings) {
    this.settings = settings;
    backoff = new Backoff(settings);
    tokenProvider = new TokenProvider(settings);
  }

  /** Returns a response with the status 2xx, 400 or 404. */
  RestResponse get(String path) {
    return sendRest("GET", path, new byte[0], () -> {});
  }

  /**
   * Like {@link #get}.
   *
   * @param onUnknownOutcome called for each attempt that failed, but may have reached the service
   */
  RestResponse put(String path, byte[] json, Runnable onUnknownOutcome) {
    return sendRest("PUT", path, json, onUnknownOutcome);
  }

  /** Returns a response that is not a SOAP fault. Its results may still be errors. */
  SoapResults sendSoap(String action, SoapWriter.Body body) {
    Map<String, String> headers =
        Map.of("Content-Type", "text/xml; charset=utf-8", "SOAPAction", action);
    return sendWithRetries(
        token ->
            new HttpPost(
                token.service(),
                headers,
                SoapWriter.writeEnvelope(token.value(), body),
                settings.timeout()),
        this::readSoapResponse,
        () -> {});
  }

  private RestResponse sendRest(
      String method, String path, byte[] body, Runnable onUnknownOutcome) {
    return sendWithRetries(
        token ->
            new HttpPost(
                method,
                token.resolveRestUrl(path),
                Map.of(
                    "Authorization", "Bearer " + token.value(),
                    "Content-Type", "application/json",
                    "Accept", "application/json"),
                body,
                settings.timeout()),
        this::readRestResponse,
        onUnknownOutcome);
  }

  private <T> T sendWithRetries(
      Request request, ResponseReader<T> reader, Runnable onUnknownOutcome) {
    try {
      for (int failureCount = 1; ; failureCount++) {
        try {
          backoff.awaitEndOfThrottling();
          return sendOnce(request, reader);
        } catch (RetriableRequestException failure) {
          if (failure.mayHaveLostPage()) {
            onUnknownOutcome.run();
          }
          backoff.backOffAfterFailure(failure, failureCount);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LongviewException("The request to Marketing Cloud was interrupted.", e);
    }
  }

  private <T> T sendOnce(Request request, ResponseReader<T> reader)
      throws RetriableRequestException {
    Token token = tokenProvider.getToken();
    try (HttpPost response = request.send(token)) {
      String description = "it answered HTTP " + response.getStatus();
      return switch (response.getStatus()) {
        case 200, 201, 202, 400, 404, 500 -> reader.read(response, token);
        case 401 -> throw handleExpiredToken(token);
        case 403 -> throw createAccessException();
        case 429 -> throw createThrottledException(response);
        case 408, 502, 503, 504 ->
            throw new RetriableRequestException(
                Kind.REQUEST_FAILED, description, response.parseRetryAfter());
        default ->
            throw new LongviewException(
                "Marketing Cloud answered HTTP %d for a data extension. Check sources.soap.auth_url and any proxy."
                    .formatted(response.getStatus()));
      };
    } catch (ConnectException | UnknownHostException e) {
      // As without a token, the request was not sent, so its outcome is known.
      throw new RetriableRequestException(
          Kind.TOKEN_UNAVAILABLE, "it can't be reached (" + e + ")");
    } catch (SocketTimeoutException e) {
      throw new RetriableRequestException(
          Kind.TIMED_OUT, "no response arrived within " + settings.timeout().toSeconds() + " s");
    } catch (IOException e) {
      // A parser's message quotes the response.
      throw new RetriableRequestException(
          Kind.REQUEST_FAILED,
          "no complete response arrived (" + e.getClass().getSimpleName() + ")");
    }
  }

  private RestResponse readRestResponse(HttpPost response, Token token)
      throws IOException, RetriableRequestException {
    int status = response.getStatus();
    if (status == 500) {
      throw new RetriableRequestException(Kind.REQUEST_FAILED, "it answered HTTP 500");
    }
    try {
      return new RestResponse(status, Json.MAPPER.readTree(response.openBody().readAllBytes()));
    } catch (JsonProcessingException e) {
      if (status < 400) {
        throw e;
      }
      return new RestResponse(status, MissingNode.getInstance());
    }
  }

  private SoapResults readSoapResponse(HttpPost response, Token token)
      throws IOException, RetriableRequestException {
    SoapResults results = SoapResults.parse(response.openBody());
    if (RetrieveCall.TOKEN_EXPIRED_PATTERN.matcher(results.status()).find()) {
      throw handleExpiredToken(token);
    }
    if (RetrieveCall.THROTTLED_PATTERN.matcher(results.status()).find()) {
      throw createThrottledException(response);
    }
    if (RetrieveCall.ACCESS_DENIED_PATTERN.matcher(results.status()).find()) {
      throw createAccessException();
    }
    if (response.getStatus() != 200 || (!results.isOk() && results.results().isEmpty())) {
      throw new RetriableRequestException(
          Kind.REQUEST_FAILED,
          "it answered HTTP " + response.getStatus() + " with a SOAP error and no results");
    }
    return results;
  }

  private RetriableRequestException handleExpiredToken(Token token) {
    tokenProvider.invalidateToken(token);
    return new RetriableRequestException(Kind.TOKEN_EXPIRED, "it rejected the access token");
  }

  private static RetriableRequestException createThrottledException(HttpPost response) {
    return new RetriableRequestException(
        Kind.THROTTLED, "it limited the request rate", response.parseRetryAfter());
  }

  static LongviewException createAccessException() {
    return new LongviewException(
        "Marketing Cloud denied access to a data extension. " + SCOPE_REMEDY);
  }
}
