package dev.longview.server.http;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.longview.common.json.Json;
import dev.longview.server.http.route.Parameter;
import dev.longview.server.http.route.Route;
import dev.longview.server.presenter.BuildInfo;
import dev.longview.service.output.Format;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Generates the OpenAPI 3.1 description of the API from its routes. */
final class OpenApiGenerator {
  private static final String JSON = "application/json";

  private static final Map<String, String> ERRORS_BY_STATUS =
      new TreeMap<>(
          Map.of(
              "400", "Invalid input (exit status 2), or a result that is too large.",
              "401", "The request has no valid token.",
              "403", "The token lacks a role, or the host name is not allowed.",
              "409", "The history lacks the data that the operation needs (exit status 3).",
              "413", "The request body is too large.",
              "429", "Too many requests are in progress.",
              "500", "The operation failed (exit status 1)."));

  private static final Map<String, String> HEADER_DESCRIPTIONS =
      new TreeMap<>(
          Map.of(
              "Longview-Exit-Status",
              "0; 3 if the result reports a gap or damage; 4 if a load rejected rows.",
              "Longview-Messages",
              "The warnings and notes of the result, as a JSON string.",
              "Longview-Escaped",
              "The number of CSV values that got an apostrophe.",
              "Longview-Cut",
              "Whether `limit` left out rows."));

  private OpenApiGenerator() {}

  static ObjectNode generate(List<Route> routes) {
    ObjectNode document = Json.MAPPER.createObjectNode().put("openapi", "3.1.0");
    document.putObject("info").put("title", "Longview").put("version", BuildInfo.read().version());
    document.putArray("servers").addObject().put("url", "/");
    document.putArray("security").addObject().putArray("token");
    ObjectNode paths = document.putObject("paths");
    addPlainOperation(
        paths,
        "me",
        "Describes the token, the zone, the time and what can be uploaded.",
        JsonSchemas.generate(RestApi.CallerInfo.class));
    addPlainOperation(
        paths, "openapi.json", "Returns this description.", JsonSchemas.ofType("object"));
    routes.forEach(route -> addRoute(paths, route));

    ObjectNode components = document.putObject("components");
    components
        .putObject("securitySchemes")
        .putObject("token")
        .put("type", "http")
        .put("scheme", "bearer");
    ObjectNode errors = components.putObject("responses");
    ERRORS_BY_STATUS.forEach((status, description) -> {
      ObjectNode response = errors.putObject("Error" + status).put("description", description);
      addContent(response, JSON, JsonSchemas.generate(ErrorBody.class));
    });
    return document;
  }

  /** Adds a GET operation that has no parameters, and calls no service. */
  private static void addPlainOperation(
      ObjectNode paths, String path, String summary, ObjectNode schema) {
    ObjectNode operation = addOperation(paths, "get", path, summary);
    addContent(addResponses(operation, List.of("401", "403")), JSON, schema);
  }

  private static void addRoute(ObjectNode paths, Route route) {
    ObjectNode operation =
        addOperation(
            paths, route.method().name().toLowerCase(Locale.ROOT), route.path(), route.summary());
    operation.put("description", "Requires the role `%s`.".formatted(route.role().getLabel()));
    ArrayNode parameters = operation.putArray("parameters");
    for (Parameter<?> parameter : route.parameters()) {
      boolean inPath = route.isPathParameter(parameter);
      parameters
          .addObject()
          .put("name", parameter.name())
          .put("in", inPath ? "path" : "query")
          .put("required", inPath || parameter.required())
          .put("description", parameter.description())
          .set("schema", Json.MAPPER.valueToTree(new TreeMap<>(parameter.schema())));
    }
    Route.Body body = route.body();
    if (body != null) {
      ObjectNode requestBody =
          operation
              .putObject("requestBody")
              .put("required", true)
              .put("description", body.description());
      addContent(requestBody, body.contentType(), JsonSchemas.ofType("string"));
    }

    ObjectNode success = addResponses(operation, ERRORS_BY_STATUS.keySet());
    ObjectNode headers = success.putObject("headers");
    HEADER_DESCRIPTIONS.forEach((name, description) ->
        headers
            .putObject(name)
            .put("description", description)
            .set("schema", JsonSchemas.ofType("string")));
    new TreeMap<>(RouteExecutor.CONTENT_TYPES_BY_FORMAT)
        .forEach((format, contentType) ->
            addContent(
                success,
                contentType,
                format == Format.JSON
                    ? createResponseSchema(route)
                    : JsonSchemas.ofType("string")));
  }

  private static ObjectNode createResponseSchema(Route route) {
    Class<?> responseType = route.responseType();
    return responseType == null
        ? JsonSchemas.ofType("array").set("items", JsonSchemas.ofType("object"))
        : JsonSchemas.generate(responseType);
  }

  private static ObjectNode addOperation(
      ObjectNode paths, String method, String path, String summary) {
    return paths
        .withObjectProperty("/api/" + path)
        .putObject(method)
        .put("operationId", method + "_" + path.replaceAll("[{}]", "").replaceAll("\\W", "_"))
        .put("summary", summary);
  }

  /** Adds the responses of {@code operation}, and returns the one for status 200. */
  private static ObjectNode addResponses(ObjectNode operation, Collection<String> errorStatuses) {
    ObjectNode responses = operation.putObject("responses");
    ObjectNode success = responses.putObject("200").put("description", "The result.");
    errorStatuses.forEach(
        status -> responses.putObject(status).put("$ref", "#/components/responses/Error" + status));
    return success;
  }

  private static void addContent(ObjectNode parent, String contentType, ObjectNode schema) {
    parent.withObjectProperty("content").putObject(contentType).set("schema", schema);
  }
}
