package dev.longview.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.longview.common.json.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tests retries and failures against a stub server that returns scripted responses. */
class ConnectApiTest {
  private static final StubResponse REBALANCING = new StubResponse(409, "{}");

  private record StubResponse(int status, String body) {}

  private final Queue<StubResponse> stubResponses = new ConcurrentLinkedQueue<>();
  private HttpServer server;
  private ConnectApi api;

  @BeforeEach
  void startServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/connectors/sink",
        exchange -> {
          try (exchange) {
            StubResponse response = stubResponses.remove();
            byte[] body = response.body().getBytes(UTF_8);
            exchange.sendResponseHeaders(response.status(), body.length == 0 ? -1 : body.length);
            exchange.getResponseBody().write(body);
          }
        });
    server.start();
    api = new ConnectApi(URI.create("http://127.0.0.1:" + server.getAddress().getPort()), null);
  }

  @AfterEach
  void stopServer() {
    server.stop(0);
  }

  @Test
  void retriesWhileClusterRebalances() {
    stubResponses.addAll(List.of(REBALANCING, REBALANCING, REBALANCING, new StubResponse(204, "")));

    api.restartFailedTasks("sink");

    assertThat(stubResponses).isEmpty();
  }

  @Test
  void waitsForStatusAndReportsRootCauseOfFailedTask() {
    stubResponses.add(new StubResponse(404, "{}"));
    stubResponses.add(
        new StubResponse(
            200,
            Json.write(
                Map.of(
                    "tasks",
                    List.of(
                        Map.of("state", "FAILED", "trace", "Wrapper\nCaused by: disk full"))))));

    assertThatThrownBy(() -> api.awaitRunning("sink")).hasMessage("Sink sink failed: disk full");
  }

  @Test
  void reportsOtherErrorsWithoutRetrying() {
    stubResponses.add(new StubResponse(500, "{\"message\": \"no plugin\"}"));
    stubResponses.add(new StubResponse(200, "<html>"));

    assertThatThrownBy(() -> api.fetchStatus("sink")).hasMessageContaining("HTTP 500: no plugin");
    assertThatThrownBy(() -> api.fetchStatus("sink")).hasMessageContaining("non-JSON body");
  }
}
