package dev.longview.embedded.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.json.Json;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.RegistrySettings;
import dev.longview.schema.registry.RestSchemaRegistry;
import dev.longview.schema.registry.SchemaId;
import dev.longview.schema.registry.UnknownSchemaException;
import dev.longview.schema.registry.WriterSchema;
import java.io.IOException;
import java.net.Socket;
import java.util.Map;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RegistryEndpointTest {
  private static final Schema INITIAL_SCHEMA =
      SchemaBuilder.record("r").fields().requiredLong("a").endRecord();
  private static final Schema EXTENDED_SCHEMA =
      SchemaBuilder.record("r").fields().requiredLong("a").optionalString("b").endRecord();
  private static final Schema INCOMPATIBLE_SCHEMA =
      SchemaBuilder.record("r").fields().requiredString("a").endRecord();

  private final RegistryEndpoint endpoint = new RegistryEndpoint(new LocalSchemaRegistry(), 0);
  private final RestSchemaRegistry client =
      new RestSchemaRegistry(RegistrySettings.of(endpoint.getUrl()));

  private record Response(int status, JsonNode body) {
    int getErrorCode() {
      return body.path("error_code").asInt();
    }
  }

  @AfterEach
  void closeEndpoint() {
    endpoint.close();
  }

  @Test
  void servesRestSchemaRegistryClient() throws IOException {
    String subject = "a b+c/d-value";
    int initialSchemaId = client.register(subject, INITIAL_SCHEMA);
    int extendedSchemaId = client.register(subject, EXTENDED_SCHEMA);

    assertThat(client.getSchema(initialSchemaId)).isEqualTo(INITIAL_SCHEMA);
    assertThat(client.getSchema(extendedSchemaId)).isEqualTo(EXTENDED_SCHEMA);
    WriterSchema initialSchema = new WriterSchema.AvroSchema(INITIAL_SCHEMA);
    assertThat(
            client.getWriterSchema(
                new SchemaId.Guid(LocalSchemaRegistry.computeGuid(initialSchema)),
                subject,
                subject))
        .isEqualTo(initialSchema);
    assertThat(client.getLatestSchema(subject)).isEqualTo(EXTENDED_SCHEMA);
    assertThat(sendRequest("GET /subjects", "").body().get(0).asText()).isEqualTo(subject);
    assertThatThrownBy(() -> client.register(subject, INCOMPATIBLE_SCHEMA))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("TYPE_MISMATCH");
    assertThatThrownBy(() -> client.getSchema(99)).isInstanceOf(UnknownSchemaException.class);
    assertThatThrownBy(
            () -> client.getWriterSchema(new SchemaId.Guid(new UUID(1, 2)), "input", "history"))
        .isInstanceOf(UnknownSchemaException.class);
    assertThatThrownBy(() -> client.getLatestSchema("none"))
        .isInstanceOf(UnknownSchemaException.class);
  }

  @Test
  void listsVersionsAndChecksCompatibility() throws IOException {
    client.register("s", INITIAL_SCHEMA);
    client.register("s", EXTENDED_SCHEMA);

    assertThat(sendRequest("GET /subjects/s/versions", "").body()).hasToString("[1,2]");
    assertThat(sendRequest("GET /subjects/s/versions/1/schema", "").body())
        .hasToString(INITIAL_SCHEMA.toString());
    assertThat(sendRequest("GET /config/s", "").body().path("compatibilityLevel").asText())
        .isEqualTo("BACKWARD_TRANSITIVE");
    assertThat(isCompatible("/versions/latest", INITIAL_SCHEMA)).isTrue();
    assertThat(isCompatible("/versions", INCOMPATIBLE_SCHEMA)).isFalse();

    sendRequest("PUT /config/s", "{\"compatibility\": \"NONE\"}");
    assertThat(
            sendRequest("POST /subjects/s/versions", toRequestBody(INCOMPATIBLE_SCHEMA))
                .body()
                .path("version")
                .asInt())
        .isEqualTo(3);
  }

  @Test
  void acceptsAnySchemaUnderInputSubjectButNotUnderHistorySubject() throws IOException {
    String jsonSchema =
        Json.write(Map.of("schemaType", "JSON", "schema", "{\"type\": \"object\"}"));
    String request = "POST /subjects/longview.input.opens-value/versions";
    client.register("longview.history.opens-value", INITIAL_SCHEMA);

    assertThat(sendRequest(request, toRequestBody(INITIAL_SCHEMA)).status()).isEqualTo(200);
    assertThat(sendRequest(request, toRequestBody(INCOMPATIBLE_SCHEMA)).status()).isEqualTo(200);
    SchemaId id = new SchemaId.Numeric(sendRequest(request, jsonSchema).body().path("id").asInt());

    assertThat(client.getWriterSchema(id, "input", "history"))
        .isEqualTo(WriterSchema.parse("JSON", "{\"type\": \"object\"}"));
    assertThat(sendRequest(request.replace("input", "history"), jsonSchema).status())
        .isEqualTo(409);
  }

  @Test
  void returnsConfluentErrorCodes() throws IOException {
    client.register("s", INITIAL_SCHEMA);

    assertThat(sendRequest("GET /subjects/none/versions", "").getErrorCode()).isEqualTo(40401);
    assertThat(sendRequest("GET /subjects/s/versions/2", "").getErrorCode()).isEqualTo(40402);
    assertThat(sendRequest("GET /subjects/s/versions/x", "").getErrorCode()).isEqualTo(42202);
    assertThat(sendRequest("GET /schemas/ids/x", "").getErrorCode()).isEqualTo(40403);
    assertThat(sendRequest("POST /subjects/s", toRequestBody(EXTENDED_SCHEMA)).getErrorCode())
        .isEqualTo(40403);
    assertThat(sendRequest("POST /subjects/s/versions", "{\"schema\": \"{\"}").getErrorCode())
        .isEqualTo(42201);
    assertThat(sendRequest("POST /subjects/s/versions", "{").getErrorCode()).isEqualTo(400);
    assertThat(sendRequest("PUT /config", "{\"compatibility\": \"x\"}").getErrorCode())
        .isEqualTo(42203);
    assertThat(sendRequest("DELETE /subjects/s", "").status()).isEqualTo(405);
    assertThat(sendRequest("GET /associations/resources/x", "").status()).isEqualTo(404);
  }

  @Test
  void rejectsForeignHostWrongContentTypeAndOversizedBody() throws IOException {
    String registerRequest = "POST /subjects/s/versions";

    assertThat(sendRequest("GET /subjects", "page.example", "", "").status()).isEqualTo(403);
    assertThat(
            sendRequest(registerRequest, "localhost", "text/plain", toRequestBody(INITIAL_SCHEMA))
                .status())
        .isEqualTo(415);
    assertThat(sendRequest(registerRequest, " ".repeat((1 << 19) + 1)).status()).isEqualTo(413);
    assertThat(sendRequest("GET /subjects", "").body()).isEmpty();
  }

  private boolean isCompatible(String versionsPath, Schema schema) throws IOException {
    Response response =
        sendRequest("POST /compatibility/subjects/s" + versionsPath, toRequestBody(schema));
    return response.body().get("is_compatible").booleanValue();
  }

  private static String toRequestBody(Schema schema) {
    return Json.write(Map.of("schema", schema.toString()));
  }

  private Response sendRequest(String request, String body) throws IOException {
    return sendRequest(request, "localhost", "application/json", body);
  }

  // Uses a raw socket, because the JDK's HttpClient doesn't let a caller set the Host header.
  private Response sendRequest(String request, String host, String contentType, String body)
      throws IOException {
    try (Socket socket = new Socket(endpoint.getUrl().getHost(), endpoint.getUrl().getPort())) {
      String rawRequest =
          "%s HTTP/1.0\r\nHost: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s"
              .formatted(request, host, contentType, body.length(), body);
      socket.getOutputStream().write(rawRequest.getBytes(UTF_8));
      String response = new String(socket.getInputStream().readAllBytes(), UTF_8);
      return new Response(
          Integer.parseInt(response.substring(9, 12)),
          Json.MAPPER.readTree(response.substring(response.indexOf("\r\n\r\n"))));
    }
  }
}
