package dev.longview.embedded.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.embedded.Credentials;
import dev.longview.embedded.registry.RegistryApi.ApiException;
import dev.longview.schema.registry.LocalSchemaRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.MessageDigest;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Serves the embedded registry on loopback, to producers and sinks that use Confluent's API.
 *
 * <p>A browser on this machine can reach loopback too. So the Host header must name a loopback
 * host, which prevents DNS rebinding, and a POST or PUT must have a content type that requires a
 * CORS preflight.
 */
public final class RegistryEndpoint implements AutoCloseable {
  private static final String HOST = "127.0.0.1";
  private static final int MAX_BODY_BYTES = 1 << 19;
  private static final Pattern LOOPBACK_HOST_PATTERN =
      Pattern.compile("(?i)(localhost|127\\.0\\.0\\.1|\\[::1])(:\\d+)?");
  private static final Pattern JSON_CONTENT_TYPE_PATTERN =
      Pattern.compile("(?i)application/(vnd\\.schemaregistry(\\.v1)?\\+)?json\\s*(;.*)?");

  private final RegistryApi api;
  private final HttpServer server;
  private final @Nullable String expectedAuthorization;
  // A client that stalls in its handshake occupies a thread, so the thread count is unbounded.
  private final ExecutorService workers = Executors.newVirtualThreadPerTaskExecutor();

  /**
   * Starts serving over HTTP without authentication, as a substitute for a user's registry in tests
   * and benchmarks.
   *
   * @param port 0 for any free port
   */
  public RegistryEndpoint(LocalSchemaRegistry registry, int port) {
    this(registry, port, null);
  }

  private RegistryEndpoint(
      LocalSchemaRegistry registry, int port, @Nullable Credentials credentials) {
    api = new RegistryApi(registry);
    expectedAuthorization =
        credentials == null ? null : credentials.getRegistryLogin().toAuthorizationHeader();
    try {
      server = credentials == null ? HttpServer.create() : createHttpsServer(credentials);
      server.bind(new InetSocketAddress(InetAddress.ofLiteral(HOST), port), 0);
    } catch (IOException e) {
      throw new LongviewException(
          "The schema registry can't listen on port %d: %s. Free it, or choose another."
              .formatted(port, e.getMessage()),
          e);
    }
    server.createContext("/", this::handleExchange);
    server.setExecutor(workers);
    server.start();
  }

  /** Starts serving over HTTPS, to clients that send the password in {@code credentials}. */
  public static RegistryEndpoint startAuthenticated(
      LocalSchemaRegistry registry, int port, Credentials credentials) {
    return new RegistryEndpoint(registry, port, credentials);
  }

  private static HttpsServer createHttpsServer(Credentials credentials) throws IOException {
    HttpsServer server = HttpsServer.create();
    server.setHttpsConfigurator(new HttpsConfigurator(credentials.createSslContext()));
    return server;
  }

  public URI getUrl() {
    String scheme = server instanceof HttpsServer ? "https" : "http";
    return URI.create(scheme + "://" + HOST + ":" + server.getAddress().getPort());
  }

  @Override
  public void close() {
    server.stop(0);
    workers.shutdownNow();
  }

  private void handleExchange(HttpExchange exchange) throws IOException {
    try (exchange) {
      try {
        sendResponse(exchange, 200, handleRequest(exchange));
      } catch (ApiException error) {
        sendResponse(exchange, error.getHttpStatus(), error.createResponseBody());
      } catch (RuntimeException e) {
        LoggerFactory.getLogger(RegistryEndpoint.class).warn("A registry request failed", e);
        sendResponse(exchange, 500, Map.of("error_code", 50001, "message", "See Longview's log."));
      }
    }
  }

  private Object handleRequest(HttpExchange exchange) throws IOException {
    if (!matchesHeader(LOOPBACK_HOST_PATTERN, exchange.getRequestHeaders().getFirst("Host"))) {
      throw new ApiException(403, "This registry answers only as localhost or " + HOST + ".");
    }
    if (!isAuthorized(exchange.getRequestHeaders().getFirst("Authorization"))) {
      exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"Longview\"");
      throw new ApiException(401, "Send the credentials that `longview client-config` prints.");
    }
    String method = exchange.getRequestMethod();
    if ((method.equals("POST") || method.equals("PUT"))
        && !matchesHeader(
            JSON_CONTENT_TYPE_PATTERN, exchange.getRequestHeaders().getFirst("Content-Type"))) {
      throw new ApiException(
          415, "Send application/vnd.schemaregistry.v1+json or application/json.");
    }
    byte[] body = exchange.getRequestBody().readNBytes(MAX_BODY_BYTES + 1);
    if (body.length > MAX_BODY_BYTES) {
      throw new ApiException(413, "A request may hold up to " + MAX_BODY_BYTES + " bytes.");
    }
    return api.handleRequest(method, exchange.getRequestURI().getRawPath(), body);
  }

  private boolean isAuthorized(@Nullable String header) {
    return expectedAuthorization == null
        || (header != null
            && MessageDigest.isEqual(
                header.getBytes(UTF_8), expectedAuthorization.getBytes(UTF_8)));
  }

  private static boolean matchesHeader(Pattern pattern, @Nullable String header) {
    return header != null && pattern.matcher(header).matches();
  }

  private static void sendResponse(HttpExchange exchange, int status, Object body)
      throws IOException {
    byte[] json = Json.write(body).getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/vnd.schemaregistry.v1+json");
    exchange.sendResponseHeaders(status, json.length);
    exchange.getResponseBody().write(json);
  }
}
