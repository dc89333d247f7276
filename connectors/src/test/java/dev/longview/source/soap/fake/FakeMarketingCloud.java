package dev.longview.source.soap.fake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.longview.common.json.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/**
 * A fake of Marketing Cloud's token endpoint and its Retrieve and Describe calls on loopback,
 * following its documentation. It keeps each query's cursor on the server side, and returns rows
 * unsorted.
 */
public final class FakeMarketingCloud implements AutoCloseable {
  public static final String CLIENT_ID = "made-up-id";
  public static final String CLIENT_SECRET = "made-up-secret";

  /** Supplies the events of one object type dated between two instants, both inclusive. */
  public interface EventSource {
    Stream<FakeEvent> findBetween(String objectType, Instant from, Instant to);
  }

  private record ScheduledFault(
      Fault fault, Predicate<FakeRequest> condition, AtomicInteger remainingCount) {}

  static {
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final HttpServer server;
  private final ExecutorService executor = Executors.newCachedThreadPool();
  private final Deque<FakeEvent> addedEvents = new ConcurrentLinkedDeque<>();
  private final Map<Long, FakeJob> jobsById = new ConcurrentHashMap<>();
  private final FakeAudience audience = new FakeAudience();
  private final FakeDefinitions definitions = new FakeDefinitions();
  private final Set<String> validTokens = ConcurrentHashMap.newKeySet();
  private final Map<String, Iterator<FakeObject>> cursors = new ConcurrentHashMap<>();
  private final List<ScheduledFault> faults = new CopyOnWriteArrayList<>();
  private final List<ScheduledFault> describeFaults = new CopyOnWriteArrayList<>();
  private final List<FakeRequest> describeRequests = new CopyOnWriteArrayList<>();
  private final List<FakeRequest> requests = new CopyOnWriteArrayList<>();
  private final List<JsonNode> tokenRequests = new CopyOnWriteArrayList<>();
  private final AtomicInteger remainingThrottledTokenRequests = new AtomicInteger();
  private final AtomicInteger inFlightCount = new AtomicInteger();
  private final AtomicInteger maxInFlight = new AtomicInteger();
  private volatile EventSource eventSource = this::findAddedEvents;
  private volatile Set<Long> inaccessibleUnits = Set.of();
  private volatile int pageSize = 2500;
  private volatile int retryAfterSeconds;
  private volatile Duration latency = Duration.ZERO;
  private volatile CountDownLatch concurrencyLatch = new CountDownLatch(0);
  private volatile boolean compressionEnabled = true;

  public FakeMarketingCloud() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/v2/token", this::handleTokenRequest);
    server.createContext("/Service.asmx", this::handleRetrieveRequest);
    server.setExecutor(executor);
    server.start();
  }

  public URI getUrl() {
    return URI.create("http://localhost:" + server.getAddress().getPort());
  }

  public void addEvents(FakeEvent... newEvents) {
    Stream.of(newEvents).forEach(addedEvents::addFirst);
  }

  /** Adds {@code job}, or replaces the job with its id. */
  public void putJob(FakeJob job) {
    jobsById.put(job.jobId(), job);
  }

  public FakeAudience getAudience() {
    return audience;
  }

  /** Describes {@code property} as not retrievable, and fails each request for it. */
  public void disableProperty(String objectType, String property) {
    definitions.disableProperty(objectType, property);
  }

  /** Omits the events of {@code units} from all responses, without an error. Their jobs remain. */
  public void setInaccessibleUnits(Set<Long> units) {
    inaccessibleUnits = units;
  }

  /** Serves events that {@code source} computes on demand, instead of the added events. */
  public void setEventSource(EventSource source) {
    eventSource = source;
  }

  public void setPageSize(int rowCount) {
    pageSize = rowCount;
  }

  public void setLatency(Duration responseLatency) {
    latency = responseLatency;
  }

  public void setCompressionEnabled(boolean enabled) {
    compressionEnabled = enabled;
  }

  /** Blocks all Retrieve responses until {@code requestCount} requests are in flight. */
  public void blockUntilConcurrentRequests(int requestCount) {
    concurrencyLatch = new CountDownLatch(requestCount);
  }

  /** Fails the next {@code failureCount} Retrieve calls that match {@code condition}. */
  public void injectFault(Fault fault, int failureCount, Predicate<FakeRequest> condition) {
    faults.add(new ScheduledFault(fault, condition, new AtomicInteger(failureCount)));
  }

  /** Like {@link #injectFault}, for Describe calls. */
  public void injectDescribeFault(Fault fault, int failureCount, Predicate<FakeRequest> condition) {
    describeFaults.add(new ScheduledFault(fault, condition, new AtomicInteger(failureCount)));
  }

  /**
   * Responds with 429 to the next {@code requestCount} token requests. Omits Retry-After if {@code
   * retryAfter} is zero.
   */
  public void throttleTokenRequests(int requestCount, int retryAfter) {
    retryAfterSeconds = retryAfter;
    remainingThrottledTokenRequests.set(requestCount);
  }

  /** Clears the scheduled faults, the disabled properties and the recorded requests. */
  public void resetFaultsAndRequests() {
    faults.clear();
    describeFaults.clear();
    definitions.enableAllProperties();
    requests.clear();
    describeRequests.clear();
  }

  public List<FakeRequest> getDescribeRequests() {
    return List.copyOf(describeRequests);
  }

  /** Returns the Retrieve requests. */
  public List<FakeRequest> getRequests() {
    return List.copyOf(requests);
  }

  public List<JsonNode> getTokenRequests() {
    return List.copyOf(tokenRequests);
  }

  public int getMaxInFlight() {
    return maxInFlight.get();
  }

  @Override
  public void close() {
    executor.shutdownNow();
    server.stop(0);
  }

  private Stream<FakeEvent> findAddedEvents(String objectType, Instant from, Instant to) {
    return List.copyOf(addedEvents).stream()
        .filter(event -> event.objectType().equals(objectType))
        .filter(event -> !event.date().isBefore(from) && !event.date().isAfter(to));
  }

  private void handleTokenRequest(HttpExchange exchange) throws IOException {
    JsonNode body = Json.MAPPER.readTree(exchange.getRequestBody());
    tokenRequests.add(body);
    if (remainingThrottledTokenRequests.getAndDecrement() > 0) {
      if (retryAfterSeconds > 0) {
        exchange.getResponseHeaders().add("Retry-After", Integer.toString(retryAfterSeconds));
      }
      sendResponse(exchange, 429, "{\"message\": \"Too Many Requests\"}");
    } else if (body.path("grant_type").asText().equals("client_credentials")
        && body.path("client_id").asText().equals(CLIENT_ID)
        && body.path("client_secret").asText().equals(CLIENT_SECRET)) {
      String token = UUID.randomUUID().toString();
      validTokens.add(token);
      Object response =
          Map.of("access_token", token, "expires_in", 1079, "soap_instance_url", getUrl() + "/");
      sendResponse(exchange, 200, Json.write(response));
    } else {
      sendResponse(exchange, 401, "{\"error\": \"invalid_client\"}");
    }
  }

  private void handleRetrieveRequest(HttpExchange exchange) throws IOException {
    FakeRequest request =
        FakeRequest.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
    boolean isDescribe = request.action().equals("Describe");
    (isDescribe ? describeRequests : requests).add(request);
    try {
      if (!isDescribe) {
        maxInFlight.accumulateAndGet(inFlightCount.incrementAndGet(), Math::max);
        concurrencyLatch.countDown();
        concurrencyLatch.await();
        Thread.sleep(latency);
        inFlightCount.decrementAndGet();
      }
      Optional<Fault> fault = findFault(isDescribe ? describeFaults : faults, request);
      if (!request.action().equals(exchange.getRequestHeaders().getFirst("SOAPAction"))) {
        sendResponse(exchange, 500, FakeReplies.formatFault("No such SOAPAction"));
      } else if (!validTokens.contains(request.token())) {
        sendResponse(exchange, 500, FakeReplies.formatFault("Token Expired"));
      } else if (fault.isPresent()) {
        respondWithFault(exchange, request, fault.get());
      } else {
        sendResponse(exchange, 200, renderNextPage(request));
      }
    } catch (InterruptedException closing) {
      exchange.close();
    }
  }

  private static Optional<Fault> findFault(
      List<ScheduledFault> scheduledFaults, FakeRequest request) {
    return scheduledFaults.stream()
        .filter(scheduled ->
            scheduled.condition().test(request) && scheduled.remainingCount().getAndDecrement() > 0)
        .map(ScheduledFault::fault)
        .findFirst();
  }

  private void respondWithFault(HttpExchange exchange, FakeRequest request, Fault fault)
      throws IOException, InterruptedException {
    switch (fault) {
      case TOKEN_EXPIRED -> {
        validTokens.clear();
        sendResponse(exchange, 500, FakeReplies.formatFault("Token Expired"));
      }
      case RATE_LIMITED -> sendResponse(exchange, 500, FakeReplies.formatFault("Rate Limited"));
      case ERROR_STATUS ->
          sendResponse(exchange, 200, renderError("Bad request from " + request.token()));
      case NO_PERMISSION -> sendResponse(exchange, 200, renderError("Insufficient privileges"));
      case UNAVAILABLE -> sendResponse(exchange, 503, "<html>Service Unavailable");
      case NO_REPLY, STALLED, TRUNCATED -> {
        byte[] page = renderNextPage(request).getBytes(UTF_8);
        if (fault != Fault.NO_REPLY) {
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(page, 0, page.length / 2);
          exchange.getResponseBody().flush();
        }
        if (fault != Fault.TRUNCATED) {
          Thread.sleep(Long.MAX_VALUE);
        }
        exchange.close();
      }
    }
  }

  private String renderNextPage(FakeRequest request) {
    if (request.action().equals("Describe")) {
      return FakeReplies.formatDefinition(
          request.objectType(), definitions.describeProperties(request.objectType()));
    }
    List<String> unretrievable = definitions.listUnretrievable(request);
    if (!unretrievable.isEmpty()) {
      return renderError(
          "The Request Property(s) %s do not match with the fields of %s retrieve"
              .formatted(String.join(",", unretrievable), request.objectType()));
    }
    String id =
        Objects.requireNonNullElse(request.continueRequestId(), UUID.randomUUID().toString());
    Iterator<FakeObject> cursor =
        request.continueRequestId() == null
            ? findObjects(request).iterator()
            : Objects.requireNonNullElse(cursors.remove(id), Collections.emptyIterator());
    List<FakeObject> page = new ArrayList<>();
    while (page.size() < pageSize && cursor.hasNext()) {
      page.add(cursor.next());
    }
    boolean hasMore = cursor.hasNext();
    if (hasMore) {
      cursors.put(id, cursor);
    }
    return FakeReplies.formatPage(
        hasMore ? "MoreDataAvailable" : "OK", id, request.objectType(), page, request.properties());
  }

  private Stream<FakeObject> findObjects(FakeRequest request) {
    Optional<Collection<? extends FakeObject>> storedObjects =
        request.objectType().equals("Send")
            ? Optional.of(jobsById.values())
            : audience.findObjects(request.objectType());
    Stream<? extends FakeObject> objects =
        storedObjects.isPresent()
            ? storedObjects.get().stream()
            : eventSource.findBetween(request.objectType(), request.from(), request.to());
    Set<Long> excludedUnits = inaccessibleUnits;
    return objects
        .map(FakeObject.class::cast)
        .filter(request.filter())
        .filter(object ->
            !(object instanceof FakeEvent) || !excludedUnits.contains(object.businessUnit()));
  }

  private static String renderError(String text) {
    return FakeReplies.formatPage("Error: " + text, "none", "", List.of(), List.of());
  }

  private void sendResponse(HttpExchange exchange, int status, String body) throws IOException {
    boolean gzip =
        compressionEnabled
            && "gzip".equals(exchange.getRequestHeaders().getFirst("Accept-Encoding"));
    if (gzip) {
      exchange.getResponseHeaders().add("Content-Encoding", "gzip");
    }
    exchange.sendResponseHeaders(status, 0);
    OutputStream raw = exchange.getResponseBody();
    try (OutputStream out = gzip ? new GZIPOutputStream(raw) : raw) {
      out.write(body.getBytes(UTF_8));
    }
  }
}
