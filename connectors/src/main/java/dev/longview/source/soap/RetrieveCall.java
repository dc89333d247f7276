package dev.longview.source.soap;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.xml.stream.XMLStreamException;
import org.jspecify.annotations.Nullable;

/**
 * Requests one page or one object definition, within the limit on in-flight requests, and
 * classifies failures.
 */
final class RetrieveCall {
  private static final String RETRIEVE = "Retrieve";
  private static final String DESCRIBE = "Describe";

  static final Pattern TOKEN_EXPIRED_PATTERN = compileCaseInsensitive("token expired|login failed");
  static final Pattern THROTTLED_PATTERN = compileCaseInsensitive("rate limit|too many requests");
  private static final Pattern TIMED_OUT_PATTERN = compileCaseInsensitive("timeout|timed out");
  static final Pattern ACCESS_DENIED_PATTERN =
      compileCaseInsensitive("permission|privilege|access|authoriz");
  private static final int MAX_SERVER_MESSAGE_LENGTH = 300;

  private final SoapSettings settings;
  private final Backoff backoff;
  private final TokenProvider tokenProvider;
  private final Semaphore requestPermits;

  /**
   * One call.
   *
   * @param resultProperties the properties to read from each result
   * @param subscriberKeys the keys that the envelope contains
   * @param writeEnvelope serializes the envelope for a token
   */
  private record Request(
      String action,
      ObjectType type,
      List<String> resultProperties,
      List<String> subscriberKeys,
      Function<String, byte[]> writeEnvelope) {}

  RetrieveCall(SoapSettings settings, Backoff backoff) {
    this.settings = settings;
    this.backoff = backoff;
    tokenProvider = new TokenProvider(settings);
    requestPermits = new Semaphore(settings.maxConcurrentRequests(), true);
  }

  /**
   * Returns a response that either is the last page, or has more data and a request id to continue
   * from.
   *
   * @throws LongviewException if the failure is not retriable
   */
  RetrieveResponse retrieve(ObjectType type, Query query, @Nullable String continueRequestId)
      throws RetriableRequestException, InterruptedException {
    RetrieveResponse response =
        send(
            new Request(
                RETRIEVE,
                type,
                type.listPropertyNames(),
                query.subscriberKeys(),
                token ->
                    RetrieveRequest.writeRetrieve(
                        settings, token, type, query, continueRequestId)));
    if (response.hasMore() && (response.requestId() == null || response.requestId().isEmpty())) {
      throw new RetriableRequestException(
          RetriableRequestException.Kind.REQUEST_FAILED,
          "the response has status MoreDataAvailable but no RequestID");
    }
    return response;
  }

  /**
   * Returns the names of the retrievable properties of {@code type}, in a set that ignores case.
   * Empty if the API refuses the call, or names no such property.
   */
  Optional<Set<String>> describe(ObjectType type)
      throws RetriableRequestException, InterruptedException {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    try {
      Request request =
          new Request(
              DESCRIBE,
              type,
              List.of("Name", "IsRetrievable"),
              List.of(),
              token -> RetrieveRequest.writeDescribe(settings, token, type));
      for (String[] definition : send(request).results()) {
        if (definition[0] != null
            && definition[1] != null
            && ResultMapper.parseBoolean(definition[1])) {
          names.add(definition[0].strip());
        }
      }
    } catch (RetrieveException refusal) {
      return Optional.empty();
    }
    return names.isEmpty() ? Optional.empty() : Optional.of(names);
  }

  private RetrieveResponse send(Request request)
      throws RetriableRequestException, InterruptedException {
    requestPermits.acquire();
    try {
      backoff.awaitEndOfThrottling();
      return executeRequest(tokenProvider.getToken(), request);
    } finally {
      requestPermits.release();
    }
  }

  private RetrieveResponse executeRequest(Token token, Request request)
      throws RetriableRequestException {
    Map<String, String> headers =
        Map.of(
            "Content-Type",
            "text/xml; charset=utf-8",
            "SOAPAction",
            request.action(),
            "Accept",
            "text/xml");
    byte[] envelope = request.writeEnvelope().apply(token.value());
    try (HttpPost post = new HttpPost(token.service(), headers, envelope, settings.timeout())) {
      RetrieveResponse response = readResponse(post, token, request);
      if (post.getStatus() == 200 && (response.isLastPage() || response.hasMore())) {
        return response;
      }
      throw classifyError(post, token, request, sanitizeMessage(response.status(), token, request));
    } catch (SocketTimeoutException e) {
      throw createTimeoutException();
    } catch (IOException e) {
      throw new RetriableRequestException(
          RetriableRequestException.Kind.REQUEST_FAILED, token.service() + " failed (" + e + ")");
    }
  }

  private RetrieveResponse readResponse(HttpPost post, Token token, Request request)
      throws RetriableRequestException, IOException {
    int status = post.getStatus();
    String description = token.service() + " answered HTTP " + status;
    switch (status) {
      case 200, 500 -> {
        try {
          return RetrieveResponseParser.parse(post.openBody(), request.resultProperties());
        } catch (XMLStreamException e) {
          throw post.isDeadlineExceeded()
              ? createTimeoutException()
              : new RetriableRequestException(
                  RetriableRequestException.Kind.REQUEST_FAILED,
                  description + " without a complete SOAP response");
        }
      }
      case 401 -> throw handleExpiredToken(token, description);
      case 429 ->
          throw new RetriableRequestException(
              RetriableRequestException.Kind.THROTTLED, description, post.parseRetryAfter());
      case 408, 504 ->
          throw new RetriableRequestException(
              RetriableRequestException.Kind.TIMED_OUT, description);
      case 502, 503 ->
          throw new RetriableRequestException(
              RetriableRequestException.Kind.REQUEST_FAILED, description, post.parseRetryAfter());
      default ->
          throw new RetrieveException(
              "%s for %s. Check that the package has the scope %s, and that this machine's address is allowed."
                  .formatted(description, request.type().name(), request.type().scope()),
              status == 403 ? request.type().scope() : null);
    }
  }

  private RetriableRequestException classifyError(
      HttpPost post, Token token, Request request, String serverMessage) {
    String description = "it answered \"" + serverMessage + "\" for " + request.type().name();
    if (TOKEN_EXPIRED_PATTERN.matcher(serverMessage).find()) {
      return handleExpiredToken(token, description);
    }
    if (THROTTLED_PATTERN.matcher(serverMessage).find()) {
      return new RetriableRequestException(
          RetriableRequestException.Kind.THROTTLED, description, post.parseRetryAfter());
    }
    if (TIMED_OUT_PATTERN.matcher(serverMessage).find()) {
      return new RetriableRequestException(RetriableRequestException.Kind.TIMED_OUT, description);
    }
    boolean denied = ACCESS_DENIED_PATTERN.matcher(serverMessage).find();
    // A fault in a Describe response is not retried, because the pull can do without the
    // definition.
    if (post.getStatus() == 500 && !denied && request.action().equals(RETRIEVE)) {
      return new RetriableRequestException(
          RetriableRequestException.Kind.REQUEST_FAILED, description);
    }
    throw new RetrieveException(
        "Marketing Cloud rejected a request: %s. %s"
            .formatted(
                description,
                denied
                    ? "Give the package the scope "
                        + request.type().scope()
                        + ", in each business unit."
                    : "Pull again; if the error persists, report it to the account's administrator."),
        denied ? request.type().scope() : null);
  }

  private RetriableRequestException handleExpiredToken(Token token, String description) {
    tokenProvider.invalidateToken(token);
    return new RetriableRequestException(RetriableRequestException.Kind.TOKEN_EXPIRED, description);
  }

  private RetriableRequestException createTimeoutException() {
    return new RetriableRequestException(
        RetriableRequestException.Kind.TIMED_OUT,
        "no response arrived within " + settings.timeout().toSeconds() + " s");
  }

  /**
   * Redacts and truncates {@code serverMessage} for logging, because an error may echo the token or
   * subscriber keys of the request.
   */
  private static String sanitizeMessage(String serverMessage, Token token, Request request) {
    String text = serverMessage.replace(token.value(), "[token]");
    for (String key : request.subscriberKeys()) {
      text = text.replaceAll("(?<!\\w)" + Pattern.quote(key) + "(?!\\w)", "[key]");
    }
    return text.substring(0, Math.min(text.length(), MAX_SERVER_MESSAGE_LENGTH))
        .replaceAll("\\p{Cc}+", " ");
  }

  private static Pattern compileCaseInsensitive(String alternatives) {
    return Pattern.compile(alternatives, Pattern.CASE_INSENSITIVE);
  }
}
