package dev.longview.schema.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.json.Json;
import dev.longview.schema.registry.RegistrySettings.Basic;
import dev.longview.schema.registry.RegistrySettings.Bearer;
import dev.longview.schema.registry.RegistrySettings.Store;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import javax.net.ssl.SSLParameters;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests failure cases against a stub server that returns scripted responses. */
class RestSchemaRegistryTest {
  private static final Schema LONG_SCHEMA = Schema.create(Schema.Type.LONG);
  private static final StubResponse FOUND =
      new StubResponse(200, "{\"id\": 7, \"schema\": \"\\\"long\\\"\"}");
  private static final StubResponse NOT_FOUND = new StubResponse(404, "{\"error_code\": 40401}");

  private record StubResponse(int status, String body) {}

  private final Queue<StubResponse> stubResponses = new ConcurrentLinkedQueue<>();
  private final Queue<String> requests = new ConcurrentLinkedQueue<>();
  private final Queue<String> authorizations = new ConcurrentLinkedQueue<>();
  private HttpServer server;

  @AfterEach
  void stopServer() {
    server.stop(0);
  }

  @Test
  void registersWithTransitiveCompatibilityAndCachesResults() throws IOException {
    SchemaRegistry client = createClient(NOT_FOUND, new StubResponse(200, "{}"), FOUND, FOUND);

    assertThat(List.of(client.register("s", LONG_SCHEMA), client.register("s", LONG_SCHEMA)))
        .containsOnly(7);
    assertThat(List.of(client.getSchema(7), client.getSchema(7))).containsOnly(LONG_SCHEMA);
    assertThat(requests)
        .containsExactly(
            "POST /api/subjects/s",
            "PUT /api/config/s",
            "POST /api/subjects/s/versions",
            "GET /api/schemas/ids/7");
  }

  @Test
  void retriesTransientHttpErrors() throws IOException {
    SchemaRegistry client =
        createClient(
            new StubResponse(503, "<html>"),
            new StubResponse(429, "{}"),
            new StubResponse(408, "{}"),
            FOUND);

    assertThat(client.getSchema(7)).isEqualTo(LONG_SCHEMA);
  }

  @Test
  void throwsRegistryExceptionForOutageWrongUrlOrAuthFailure() throws IOException {
    SchemaRegistry client =
        createClient(
            new StubResponse(404, "<html>"),
            new StubResponse(200, "{}"),
            new StubResponse(401, "{}"));

    for (String remedy : List.of("its URL", "its URL", "the credentials", "that it is up")) {
      assertThatThrownBy(() -> client.getSchema(7))
          .isInstanceOf(RegistryException.class)
          .hasMessageContaining("Check " + remedy);
    }
  }

  @Test
  void reportsUnknownGuidWhenOnlyGuidEndpointIsMissing() throws IOException {
    StubResponse endpointNotFound = new StubResponse(404, "");
    SchemaRegistry client =
        createClient(endpointNotFound, NOT_FOUND, endpointNotFound, endpointNotFound);
    SchemaId guid = new SchemaId.Guid(new UUID(1, 2));

    assertThatThrownBy(() -> client.getWriterSchema(guid, "input", "history"))
        .isInstanceOf(UnknownSchemaException.class);
    assertThatThrownBy(() -> client.getWriterSchema(guid, "input", "history"))
        .hasMessageContaining("Check its URL");
  }

  @Test
  void reportsMissingOrNonAvroSchemaAsUnknown() throws IOException {
    SchemaRegistry client =
        createClient(
            NOT_FOUND,
            new StubResponse(200, "{\"schemaType\": \"PROTOBUF\", \"schema\": \"message M {}\"}"),
            new StubResponse(200, "{\"schema\": \"\\\"undefined\\\"\"}"));

    for (int id : List.of(1, 2, 3)) {
      assertThatThrownBy(() -> client.getSchema(id)).isInstanceOf(UnknownSchemaException.class);
    }
  }

  @Test
  void resolvesSchemaReferences() throws IOException {
    String outer = "{'type': 'record', 'name': 'o', 'fields': [{'name': 'f', 'type': 'inner'}]}";
    String inner = "{'type': 'enum', 'name': 'inner', 'symbols': ['A']}";
    Object references = List.of(Map.of("name", "inner", "subject", "parts", "version", 2));
    SchemaRegistry client =
        createClient(
            new StubResponse(
                200,
                Json.write(Map.of("schema", outer.replace('\'', '"'), "references", references))),
            new StubResponse(200, Json.write(Map.of("schema", inner.replace('\'', '"')))));

    assertThat(client.getSchema(1).getField("f").schema().getEnumSymbols()).containsExactly("A");
    assertThat(requests).endsWith("GET /api/subjects/parts/versions/2?deleted=true");
  }

  @Test
  void fetchesWriterSchemaAndReferencesInContextOfItsSubject() throws IOException {
    String outer =
        "{'type': 'record', 'name': 'o', 'namespace': 'my-server', 'fields': [{'name': 'f', 'type': 'a.inner', 'default': 1}]}";
    String inner = "{'type': 'enum', 'name': 'a.inner', 'symbols': ['A']}";
    Object references = List.of(Map.of("name", "a.inner", "subject", "parts", "version", 2));
    SchemaRegistry client =
        createClient(
            new StubResponse(
                200,
                Json.write(
                    Map.of(
                        "subject",
                        ":.shop:input",
                        "schema",
                        outer.replace('\'', '"'),
                        "references",
                        references))),
            new StubResponse(200, Json.write(Map.of("schema", inner.replace('\'', '"')))));

    assertThat(getWriterSchema(client).getText()).contains("my-server", "\"symbols\":[\"A\"]");
    assertThat(requests)
        .containsExactly(
            "GET /api/schemas/ids/7?subject=input",
            "GET /api/subjects/%3A.shop%3Aparts/versions/2?deleted=true");
  }

  @Test
  void fetchesJsonSchemaOnce() throws IOException {
    SchemaRegistry client =
        createClient(new StubResponse(200, "{\"schemaType\": \"JSON\", \"schema\": \"{}\"}"));

    assertThat(List.of(getWriterSchema(client), getWriterSchema(client)))
        .hasOnlyElementsOfType(WriterSchema.JsonSchema.class);
    assertThat(requests).hasSize(1);
  }

  @Test
  void reportsDeniedSchemaAsUnknownOnlyIfProbeSubjectIsReadable() throws IOException {
    StubResponse denied = new StubResponse(403, "{\"error_code\": 40301}");
    SchemaRegistry client = createClient(denied, denied, denied, FOUND, denied, FOUND);

    assertThatThrownBy(() -> getWriterSchema(client)).isInstanceOf(RegistryException.class);
    assertThatThrownBy(() -> getWriterSchema(client))
        .isInstanceOf(UnknownSchemaException.class)
        .hasMessageContaining("denies access to schema 7");
    assertThat(requests).contains("GET /api/subjects/history/versions/latest");
    assertThat(getWriterSchema(client)).isEqualTo(new WriterSchema.AvroSchema(LONG_SCHEMA));
  }

  @Test
  void reusesFailedLookupUntilItExpires() throws IOException {
    URI url =
        startServer(
            HttpServer.create(),
            "http",
            new StubResponse(200, "{\"schemaType\": \"PROTOBUF\", \"schema\": \"\"}"));
    SchemaRegistry client =
        new RestSchemaRegistry(RegistrySettings.of(url), Duration.ofMillis(1), Duration.ofDays(1));

    for (int attempt = 0; attempt < 3; attempt++) {
      assertThatThrownBy(() -> getWriterSchema(client))
          .hasMessageContaining("has the type PROTOBUF");
    }
    assertThat(requests).hasSize(1);
  }

  private static WriterSchema getWriterSchema(SchemaRegistry client) {
    return client.getWriterSchema(new SchemaId.Numeric(7), "input", "history");
  }

  @Test
  void sendsBasicAndBearerCredentials() throws IOException {
    URI url = startServer(HttpServer.create(), "http", FOUND, FOUND);

    createClient(new RegistrySettings(url, new Basic("me", "pw"), null, null)).getSchema(7);
    createClient(new RegistrySettings(url, new Bearer("token\n"), null, null)).getSchema(7);

    assertThat(authorizations).containsExactly("Basic bWU6cHc=", "Bearer token");
  }

  @Test
  void supportsMutualTlsAndRejectsUntrustedPeers(@TempDir Path directory) throws Exception {
    Store store = createSelfSignedStore(directory.resolve("both.p12"));
    HttpsServer https = HttpsServer.create();
    var anyUrl = URI.create("https://localhost");
    https.setHttpsConfigurator(
        new HttpsConfigurator(
            RegistryTls.createSslContext(new RegistrySettings(anyUrl, null, store, store))) {
          @Override
          public void configure(HttpsParameters connection) {
            SSLParameters parameters = getSSLContext().getDefaultSSLParameters();
            parameters.setNeedClientAuth(true);
            connection.setSSLParameters(parameters);
          }
        });
    URI url = startServer(https, "https", FOUND, FOUND);

    assertThat(createClient(new RegistrySettings(url, null, store, store)).getSchema(7))
        .isEqualTo(LONG_SCHEMA);
    assertThatThrownBy(() -> createClient(RegistrySettings.of(url)).getSchema(7))
        .hasMessageContaining("isn't trusted");
    assertThatThrownBy(
            () -> createClient(new RegistrySettings(url, null, store, null)).getSchema(7))
        .isInstanceOf(RegistryException.class);
    Store wrongPasswordStore = new Store(store.file(), "wrong");
    assertThatThrownBy(
            () -> createClient(new RegistrySettings(url, null, wrongPasswordStore, null)))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("both.p12");
  }

  private static Store createSelfSignedStore(Path file) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost"));
    command.addAll(List.of("-keystore", file.toString(), "-storepass", "test-only"));
    assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    return new Store(file, "test-only");
  }

  private SchemaRegistry createClient(StubResponse... responses) throws IOException {
    return createClient(RegistrySettings.of(startServer(HttpServer.create(), "http", responses)));
  }

  private static SchemaRegistry createClient(RegistrySettings settings) {
    return new RestSchemaRegistry(settings, Duration.ofMillis(1), Duration.ZERO);
  }

  /** Starts the stub server. After {@code responses} are exhausted, it returns HTTP 500. */
  private URI startServer(HttpServer unboundServer, String scheme, StubResponse... responses)
      throws IOException {
    stubResponses.addAll(List.of(responses));
    server = unboundServer;
    server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          requests.add(exchange.getRequestMethod() + " " + exchange.getRequestURI());
          authorizations.addAll(
              exchange.getRequestHeaders().getOrDefault("Authorization", List.of()));
          StubResponse response =
              stubResponses.isEmpty() ? new StubResponse(500, "{}") : stubResponses.remove();
          exchange.sendResponseHeaders(response.status(), 0);
          exchange.getResponseBody().write(response.body().getBytes(UTF_8));
          exchange.close();
        });
    server.start();
    return URI.create(scheme + "://localhost:" + server.getAddress().getPort() + "/api/");
  }
}
