package dev.longview.common.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.failsafe.RetryPolicy;
import dev.longview.common.http.JsonHttpClient.Response;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests that the clients send a request only once and only to its URL, against a stub server. */
class HttpClientsTest {
  private final Queue<String> requestedPaths = new ConcurrentLinkedQueue<>();
  private HttpServer server;
  private URI url;

  @BeforeEach
  void startServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    url = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    server.createContext(
        "/",
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          requestedPaths.add(path);
          exchange.getRequestBody().readAllBytes();
          if (path.equals("/redirect")) {
            exchange.getResponseHeaders().add("Location", url + "/target");
            exchange.sendResponseHeaders(307, -1);
          }
          // Without response headers, this closes the connection.
          exchange.close();
        });
    server.start();
  }

  @AfterEach
  void stopServer() {
    server.stop(0);
  }

  @Test
  void followsNoRedirectOfJsonRequest() throws IOException, InterruptedException {
    Response response =
        new JsonHttpClient(url, Duration.ofMinutes(1), null)
            .send("GET", "/redirect", Map.of(), null, RetryPolicy.ofDefaults());

    assertThat(response.status()).isEqualTo(307);
    assertThat(requestedPaths).containsExactly("/redirect");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void neitherRedirectsNorResendsStreamingPost(boolean chunked) throws IOException {
    assertThat(sendPost("/redirect", chunked)).isEqualTo(307);
    assertThatThrownBy(() -> sendPost("/disconnect", chunked)).isInstanceOf(IOException.class);

    assertThat(requestedPaths).containsExactly("/redirect", "/disconnect");
  }

  private int sendPost(String path, boolean chunked) throws IOException {
    HttpURLConnection connection =
        chunked
            ? StreamingPost.openChunkedWithoutProxy(url.resolve(path), Map.of())
            : StreamingPost.openFixedLength(url.resolve(path), Map.of(), 1);
    try (OutputStream body = connection.getOutputStream()) {
      body.write(0);
    }
    return connection.getResponseCode();
  }
}
