package dev.longview.embedded.registry;

import static dev.longview.schema.registry.LocalSchemaRegistry.GLOBAL_CONFIG_SUBJECT;
import static dev.longview.schema.registry.LocalSchemaRegistry.computeGuid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.schema.registry.Compatibility;
import dev.longview.schema.registry.IncompatibleSchemaException;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.LocalSchemaRegistry.Version;
import dev.longview.schema.registry.SchemaId;
import dev.longview.schema.registry.UnknownSchemaException;
import dev.longview.schema.registry.WriterSchema;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * The part of Confluent's Schema Registry API that Avro and JSON Schema producers and consumers
 * use.
 */
final class RegistryApi {
  private final LocalSchemaRegistry registry;

  /** An error in Confluent's format: the first three digits of {@code code} are the HTTP status. */
  static final class ApiException extends RuntimeException {
    private final int code;

    ApiException(int code, String message) {
      super(message);
      this.code = code;
    }

    int getHttpStatus() {
      return code < 1000 ? code : code / 100;
    }

    Object createResponseBody() {
      return Map.of("error_code", code, "message", String.valueOf(getMessage()));
    }
  }

  RegistryApi(LocalSchemaRegistry registry) {
    this.registry = registry;
  }

  /** Handles a request, and returns the response body, to be serialized as JSON. */
  Object handleRequest(String method, String rawPath, byte[] body) {
    List<String> path =
        Arrays.stream(rawPath.split("/"))
            .filter(segment -> !segment.isEmpty())
            .map(segment -> URLDecoder.decode(segment.replace("+", "%2B"), UTF_8))
            .toList();
    return switch (method + " " + toRoutePattern(path)) {
      case "GET " -> Map.of();
      case "GET /schemas/types" -> List.of(WriterSchema.AVRO_TYPE, WriterSchema.JSON_TYPE);
      case "GET /schemas/ids/*" ->
          lookUpSchema(() -> new SchemaId.Numeric(Integer.parseInt(path.get(2))));
      case "GET /schemas/guids/*" ->
          lookUpSchema(() -> new SchemaId.Guid(UUID.fromString(path.get(2))));
      case "GET /subjects" -> registry.listSubjects();
      case "GET /subjects/*/versions" ->
          listVersions(path.get(1)).stream().map(Version::number).toList();
      case "GET /subjects/*/versions/*" -> toResponseBody(getVersion(path.get(1), path.get(3)));
      case "GET /subjects/*/versions/*/schema" ->
          Json.read(getVersion(path.get(1), path.get(3)).schema().getText(), JsonNode.class);
      case "POST /subjects/*" -> toResponseBody(lookUpVersion(path.get(1), parseSchema(body)));
      case "POST /subjects/*/versions" ->
          toResponseBody(registerSchema(path.get(1), parseSchema(body)));
      case "POST /compatibility/subjects/*/versions" ->
          checkCompatibility(path.get(2), parseSchema(body), registry.listVersions(path.get(2)));
      case "POST /compatibility/subjects/*/versions/*" ->
          checkCompatibility(
              path.get(2), parseSchema(body), List.of(getVersion(path.get(2), path.get(4))));
      case "GET /config" ->
          Map.of("compatibilityLevel", registry.getCompatibility(GLOBAL_CONFIG_SUBJECT));
      case "GET /config/*" -> Map.of("compatibilityLevel", registry.getCompatibility(path.get(1)));
      case "PUT /config" -> updateCompatibility(GLOBAL_CONFIG_SUBJECT, body);
      case "PUT /config/*" -> updateCompatibility(path.get(1), body);
      default ->
          throw method.equals("DELETE")
              ? new ApiException(405, "This registry deletes nothing: records may still need it.")
              : new ApiException(404, "This registry has no such endpoint.");
    };
  }

  /**
   * Returns the path with {@code *} for each path parameter, which is every second segment after
   * the API's prefix.
   */
  private static String toRoutePattern(List<String> path) {
    boolean hasPrefix =
        !path.isEmpty() && List.of("schemas", "compatibility").contains(path.getFirst());
    int firstParameterIndex = hasPrefix ? 2 : 1;
    StringBuilder pattern = new StringBuilder();
    for (int index = 0; index < path.size(); index++) {
      boolean isParameter = index >= firstParameterIndex && (index - firstParameterIndex) % 2 == 0;
      pattern.append('/').append(isParameter ? "*" : path.get(index).replace('/', ' '));
    }
    return pattern.toString();
  }

  private List<Version> listVersions(String subject) {
    List<Version> versions = registry.listVersions(subject);
    if (versions.isEmpty()) {
      throw new ApiException(40401, "There is no subject " + subject + ".");
    }
    return versions;
  }

  private Version getVersion(String subject, String number) {
    List<Version> versions = listVersions(subject);
    if (number.equals("latest") || number.equals("-1")) {
      return versions.getLast();
    }
    if (!number.matches("[1-9]\\d{0,8}")) {
      throw new ApiException(42202, "A version is a positive number, or latest.");
    }
    if (Integer.parseInt(number) > versions.size()) {
      throw new ApiException(40402, subject + " has no version " + number + ".");
    }
    return versions.get(Integer.parseInt(number) - 1);
  }

  private Version lookUpVersion(String subject, WriterSchema schema) {
    int code = registry.listVersions(subject).isEmpty() ? 40401 : 40403;
    return registry
        .findVersion(subject, schema)
        .orElseThrow(() -> new ApiException(code, subject + " has no such schema."));
  }

  private Version registerSchema(String subject, WriterSchema schema) {
    try {
      return registry.addVersion(subject, schema);
    } catch (IncompatibleSchemaException e) {
      throw new ApiException(
          409,
          String.join(
              "; ", registry.findIncompatibilities(subject, schema, listVersions(subject))));
    }
  }

  private Object checkCompatibility(
      String subject, WriterSchema schema, List<Version> earlierVersions) {
    List<String> problems = registry.findIncompatibilities(subject, schema, earlierVersions);
    return Map.of("is_compatible", problems.isEmpty(), "messages", problems);
  }

  private Object updateCompatibility(String subject, byte[] body) {
    String name = parseJson(body).path("compatibility").asText();
    List<Compatibility> levels = List.of(Compatibility.values());
    Compatibility level =
        levels.stream()
            .filter(candidate -> candidate.name().equalsIgnoreCase(name))
            .findFirst()
            .orElseThrow(() -> new ApiException(42203, "Compatibility is one of " + levels + "."));
    registry.setCompatibility(subject, level);
    return Map.of("compatibility", level);
  }

  private Object lookUpSchema(Supplier<SchemaId> idParser) {
    try {
      WriterSchema schema = registry.getWriterSchema(idParser.get());
      return Map.of(
          "schema", schema.getText(), "schemaType", schema.getType(), "guid", computeGuid(schema));
    } catch (UnknownSchemaException | IllegalArgumentException e) {
      throw new ApiException(40403, "There is no such schema.");
    }
  }

  private static Object toResponseBody(Version version) {
    return Map.of(
        "subject",
        version.subject(),
        "version",
        version.number(),
        "id",
        version.id(),
        "guid",
        computeGuid(version.schema()),
        "schemaType",
        version.schema().getType(),
        "schema",
        version.schema().getText());
  }

  private static WriterSchema parseSchema(byte[] body) {
    JsonNode request = parseJson(body);
    if (!request.path("references").isEmpty()) {
      throw new ApiException(42201, "This registry takes only schemas without references.");
    }
    try {
      return WriterSchema.parse(
          request.path("schemaType").asText(WriterSchema.AVRO_TYPE),
          request.path("schema").asText());
    } catch (IllegalArgumentException e) {
      throw new ApiException(42201, "The schema " + e.getMessage() + ".");
    }
  }

  private static JsonNode parseJson(byte[] body) {
    try {
      return Json.MAPPER.readTree(body);
    } catch (IOException e) {
      throw new ApiException(400, "The body is not JSON.");
    }
  }
}
