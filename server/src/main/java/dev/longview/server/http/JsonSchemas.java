package dev.longview.server.http;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.longview.common.json.Json;
import java.util.Map;

/** Derives the JSON Schema of a result from the properties that Jackson writes for it. */
final class JsonSchemas {
  private static final Map<Class<?>, String> SCALAR_TYPES =
      Map.of(
          boolean.class,
          "boolean",
          Boolean.class,
          "boolean",
          int.class,
          "integer",
          Integer.class,
          "integer",
          long.class,
          "integer",
          Long.class,
          "integer",
          double.class,
          "number",
          Double.class,
          "number");

  private JsonSchemas() {}

  static ObjectNode ofType(String type) {
    return Json.MAPPER.createObjectNode().put("type", type);
  }

  static ObjectNode generate(Class<?> type) {
    return generate(Json.MAPPER.constructType(type));
  }

  private static ObjectNode generate(JavaType type) {
    if (type.isJavaLangObject() || type.isTypeOrSubTypeOf(JsonNode.class)) {
      return Json.MAPPER.createObjectNode();
    }
    if (type.isMapLikeType()) {
      return ofType("object").set("additionalProperties", generate(type.getContentType()));
    }
    if (type.isContainerType()) {
      return ofType("array").set("items", generate(type.getContentType()));
    }
    return type.isRecordType()
        ? generateRecord(type)
        : ofType(SCALAR_TYPES.getOrDefault(type.getRawClass(), "string"));
  }

  private static ObjectNode generateRecord(JavaType type) {
    ObjectNode schema = ofType("object");
    ObjectNode properties = schema.putObject("properties");
    for (BeanPropertyDefinition property :
        Json.MAPPER.getSerializationConfig().introspect(type).findProperties()) {
      ObjectNode propertySchema = generate(property.getPrimaryType());
      if (!property.getPrimaryType().isPrimitive() && propertySchema.has("type")) {
        String valueType = propertySchema.get("type").asText();
        propertySchema.putArray("type").add(valueType).add("null");
      }
      properties.set(property.getName(), propertySchema);
    }
    return schema;
  }
}
