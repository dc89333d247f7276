package dev.longview.source.soap.fake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.longview.common.json.Json;
import dev.longview.source.soap.fake.FakeDataExtension.Field;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.w3c.dom.Element;

/**
 * A fake of Marketing Cloud's token endpoint and data extension calls on loopback, following its
 * documentation. Pages are read from the current rows, so a write between two pages shifts them.
 */
public final class FakeDataExtensionApi implements AutoCloseable {
  public enum Call {
    RETRIEVE_FIELDS,
    CREATE,
    DELETE,
    UPSERT,
    STATUS,
    RESULTS,
    COUNT,
    READ_PAGE
  }

  public enum Failure {
    /** HTTP 429 for REST, and a fault in HTTP 500 for SOAP. */
    THROTTLED,
    /** Invalidates every token issued so far. */
    TOKEN_EXPIRED,
    /** HTTP 503 with an HTML body. */
    UNAVAILABLE,
    ERROR_IN_HTTP_200,
    ACCESS_DENIED,
    /** The call takes effect, and the connection closes without a response. */
    RESPONSE_LOST
  }

  private record Response(int status, String body) {}

  private static final long DEFAULT_UNIT = 0;
  private static final int MAX_UPSERT_BYTES = 5_500_000;
  private static final int MAX_UPSERT_ROWS = 2_500;

  static {
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final HttpServer server;
  private final ExecutorService executor = Executors.newCachedThreadPool();
  private final Map<Long, Map<String, FakeDataExtension>> dataExtensionsByUnit =
      new ConcurrentHashMap<>();
  private final Map<String, Long> unitsByToken = new ConcurrentHashMap<>();
  private final Map<String, FakeDataExtension> dataExtensionsByPageToken =
      new ConcurrentHashMap<>();
  private final Map<Call, Queue<Failure>> failuresByCall = new ConcurrentHashMap<>();
  private final Map<Call, Runnable> actionsByCall = new ConcurrentHashMap<>();
  private final Map<Call, Integer> countsByCall = new ConcurrentHashMap<>();
  private final Map<Call, String> lastSoapRequests = new ConcurrentHashMap<>();
  private final FakeUpsertQueue queue = new FakeUpsertQueue();
  private final AtomicLong requestedDeleteCount = new AtomicLong();
  private volatile int pageSize = 2_500;
  private volatile int countError;

  public FakeDataExtensionApi() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/v2/token", this::handleTokenRequest);
    server.createContext("/soap/Service.asmx", this::handleSoapRequest);
    server.createContext("/rest/data/v1/", this::handleRestRequest);
    server.setExecutor(executor);
    server.start();
  }

  public URI getUrl() {
    return URI.create("http://localhost:" + server.getAddress().getPort());
  }

  /** Returns the value of {@code sources.soap}, in YAML. */
  public String formatSettings() {
    return "{auth_url: '%s', client_id: %s, client_secret: %s}"
        .formatted(getUrl(), FakeMarketingCloud.CLIENT_ID, FakeMarketingCloud.CLIENT_SECRET);
  }

  /** Creates or replaces a data extension in the token's default business unit. */
  public FakeDataExtension createDataExtension(String key, Field... fields) {
    FakeDataExtension dataExtension = new FakeDataExtension(List.of(fields), null);
    getDataExtensions(DEFAULT_UNIT).put(key, dataExtension);
    return dataExtension;
  }

  public FakeDataExtension getDataExtension(String key) {
    return requireNonNull(getDataExtensions().get(key), key);
  }

  public Map<String, FakeDataExtension> getDataExtensions() {
    return getDataExtensions(DEFAULT_UNIT);
  }

  public Map<String, FakeDataExtension> getDataExtensions(long businessUnit) {
    return dataExtensionsByUnit.computeIfAbsent(
        businessUnit, _ -> new ConcurrentSkipListMap<>(String.CASE_INSENSITIVE_ORDER));
  }

  public FakeUpsertQueue getQueue() {
    return queue;
  }

  /** Fails the next calls of the kind {@code call}, one for each of {@code failures}. */
  public void injectFailures(Call call, Failure... failures) {
    getFailures(call).addAll(List.of(failures));
  }

  public int countRemainingFailures() {
    return failuresByCall.values().stream().mapToInt(Queue::size).sum();
  }

  /** Runs {@code action} once, after the next such call takes effect and before it is answered. */
  public void runDuringNextCall(Call call, Runnable action) {
    actionsByCall.put(call, action);
  }

  public void setPageSize(int rowCount) {
    pageSize = rowCount;
  }

  /** Adds {@code difference} to every reported row count. */
  public void setCountError(int difference) {
    countError = difference;
  }

  public int countCalls(Call call) {
    return countsByCall.getOrDefault(call, 0);
  }

  public long getRequestedDeleteCount() {
    return requestedDeleteCount.get();
  }

  public String getLastSoapRequest(Call call) {
    return requireNonNull(lastSoapRequests.get(call));
  }

  @Override
  public void close() {
    executor.shutdownNow();
    server.stop(0);
  }

  static Object createRestError(String code) {
    return Map.of(
        "requestId",
        UUID.randomUUID(),
        "resultMessages",
        List.of(
            Map.of(
                "resultType",
                "Operational",
                "resultClass",
                "Error",
                "resultCode",
                code,
                "message",
                "Failed")));
  }

  private Queue<Failure> getFailures(Call call) {
    return failuresByCall.computeIfAbsent(call, _ -> new ConcurrentLinkedQueue<>());
  }

  private void handleTokenRequest(HttpExchange exchange) throws IOException {
    JsonNode body = Json.MAPPER.readTree(exchange.getRequestBody());
    if (!body.path("client_secret").asText().equals(FakeMarketingCloud.CLIENT_SECRET)) {
      sendResponse(exchange, createJson(401, Map.of("error", "invalid_client")));
      return;
    }
    String token = UUID.randomUUID().toString();
    unitsByToken.put(token, body.path("account_id").asLong(DEFAULT_UNIT));
    sendResponse(
        exchange,
        createJson(
            200,
            Map.of(
                "access_token",
                token,
                "expires_in",
                1079,
                "soap_instance_url",
                getUrl() + "/soap/",
                "rest_instance_url",
                getUrl() + "/rest/")));
  }

  private void handleSoapRequest(HttpExchange exchange) throws IOException {
    String xml = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    Element root = FakeRequest.parseDocument(xml).getDocumentElement();
    String action = exchange.getRequestHeaders().getFirst("SOAPAction");
    Call call =
        action.equals("Retrieve")
            ? Call.RETRIEVE_FIELDS
            : Call.valueOf(action.toUpperCase(Locale.ROOT));
    lastSoapRequests.put(call, xml);
    String token =
        root.getElementsByTagNameNS("http://exacttarget.com", "fueloauth").item(0).getTextContent();
    handleCall(
        exchange,
        call,
        token,
        dataExtensions -> {
          FakeDataExtensionSoap soap = new FakeDataExtensionSoap(root, dataExtensions);
          return new Response(
              200,
              switch (call) {
                case CREATE -> soap.createDataExtension();
                case DELETE -> soap.deleteRows(requestedDeleteCount);
                default -> soap.retrieveFields();
              });
        });
  }

  private void handleRestRequest(HttpExchange exchange) throws IOException {
    byte[] body = exchange.getRequestBody().readAllBytes();
    List<String> path =
        Stream.of(exchange.getRequestURI().getRawPath().split("/"))
            .map(segment -> URI.create("/" + segment).getPath().substring(1))
            .toList();
    String name = path.get(path.size() - 2);
    String query = Objects.requireNonNullElse(exchange.getRequestURI().getQuery(), "");
    String token = exchange.getRequestHeaders().getFirst("Authorization").replace("Bearer ", "");
    switch (exchange.getRequestMethod() + " " + path.getLast()) {
      case "PUT rows" ->
          handleCall(
              exchange,
              Call.UPSERT,
              token,
              dataExtensions ->
                  submitUpsert(dataExtensions.get(name.substring("key:".length())), body));
      case "GET status" ->
          handleCall(exchange, Call.STATUS, token, _ -> createJson(200, queue.pollStatus(name)));
      case "GET results" ->
          handleCall(exchange, Call.RESULTS, token, _ -> createJson(200, queue.getResults(name)));
      case "GET rowset" ->
          handleCall(
              exchange,
              query.endsWith("$pageSize=1") ? Call.COUNT : Call.READ_PAGE,
              token,
              dataExtensions ->
                  readPage(
                      (path.get(path.size() - 3).equals("token")
                              ? dataExtensionsByPageToken
                              : dataExtensions)
                          .get(name),
                      query));
      default -> sendResponse(exchange, new Response(404, ""));
    }
  }

  private void handleCall(
      HttpExchange exchange,
      Call call,
      String token,
      Function<Map<String, FakeDataExtension>, Response> handler)
      throws IOException {
    countsByCall.merge(call, 1, Integer::sum);
    Long unit = unitsByToken.get(token);
    Failure failure = unit == null ? Failure.TOKEN_EXPIRED : getFailures(call).poll();
    if (failure != null && failure != Failure.RESPONSE_LOST) {
      sendResponse(
          exchange,
          createFailureResponse(failure, exchange.getRequestHeaders().containsKey("SOAPAction")));
      return;
    }
    Response response = handler.apply(getDataExtensions(requireNonNull(unit)));
    Optional.ofNullable(actionsByCall.remove(call)).ifPresent(Runnable::run);
    if (failure == null) {
      sendResponse(exchange, response);
    }
    exchange.close();
  }

  private Response createFailureResponse(Failure failure, boolean isSoap) {
    return switch (failure) {
      case THROTTLED ->
          isSoap
              ? new Response(500, FakeReplies.formatFault("Rate Limited"))
              : new Response(429, "{}");
      case TOKEN_EXPIRED -> {
        unitsByToken.clear();
        yield isSoap
            ? new Response(500, FakeReplies.formatFault("Token Expired"))
            : new Response(401, "{}");
      }
      case UNAVAILABLE, RESPONSE_LOST -> new Response(503, "<html>Service Unavailable");
      case ERROR_IN_HTTP_200 ->
          isSoap ? createSoapError("Error") : createJson(200, createRestError("UnexpectedError"));
      case ACCESS_DENIED ->
          isSoap ? createSoapError("Error: Insufficient privileges") : new Response(403, "{}");
    };
  }

  private Response submitUpsert(@Nullable FakeDataExtension target, byte[] body) {
    JsonNode items = Json.read(new String(body, UTF_8), JsonNode.class).path("items");
    if (target == null) {
      return createJson(200, createRestError("CustomObjectNotFound"));
    }
    if (body.length > MAX_UPSERT_BYTES || items.size() > MAX_UPSERT_ROWS || items.isEmpty()) {
      return createJson(400, createRestError("ValidationFailed"));
    }
    List<Map<String, String>> rows =
        items
            .valueStream()
            .map(item ->
                item.propertyStream()
                    .collect(
                        Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().asText(""))))
            .toList();
    return createJson(
        202, Map.of("requestId", queue.addRequest(target, rows), "resultMessages", List.of()));
  }

  private Response readPage(@Nullable FakeDataExtension source, String query) {
    if (source == null) {
      return createJson(404, Map.of("message", "Custom object data cannot be retrieved"));
    }
    int page = Integer.parseInt(query.replaceFirst("^\\$page=(\\d+).*", "$1"));
    int size = query.endsWith("$pageSize=1") ? 1 : pageSize;
    dataExtensionsByPageToken.put(source.getId(), source);
    Map<String, Object> body =
        new HashMap<>(
            Map.of(
                "count",
                source.countRows() + countError,
                "page",
                page,
                "pageSize",
                size,
                "requestToken",
                source.getId(),
                "links",
                page * size < source.countRows()
                    ? Map.of(
                        "next",
                        "/v1/customobjectdata/token/%s/rowset?$page=%d"
                            .formatted(source.getId(), page + 1))
                    : Map.of()));
    if (source.countRows() > 0) {
      body.put(
          "items",
          source.listRows((page - 1L) * size, size).stream()
              .map(row -> formatItem(source, row))
              .toList());
    }
    return createJson(200, body);
  }

  private static Object formatItem(FakeDataExtension source, Map<String, String> row) {
    Map<String, String> keys = new LinkedHashMap<>();
    Map<String, String> values = new LinkedHashMap<>();
    for (Field field : source.getFields()) {
      (field.isPrimaryKey() ? keys : values)
          .put(field.name().toLowerCase(Locale.ROOT), row.getOrDefault(field.name(), ""));
    }
    return Map.of("keys", keys, "values", values);
  }

  private static Response createSoapError(String status) {
    return new Response(200, FakeDataExtensionSoap.formatResponse("Response", status, ""));
  }

  private static Response createJson(int status, Object body) {
    return new Response(status, Json.write(body));
  }

  private static void sendResponse(HttpExchange exchange, Response response) throws IOException {
    exchange.sendResponseHeaders(response.status(), 0);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(response.body().getBytes(UTF_8));
    }
  }
}
