package dev.longview.schema.parse;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The logical types that a schema declares for a JSON value and for its fields. */
public final class JsonTypes {
  /** The types of plain JSON, in which a number for a timestamp is epoch milliseconds. */
  public static final JsonTypes PLAIN = new JsonTypes(null, 0, Map.of());

  /** The types of a record whose schema is unavailable, so that its numbers have no known unit. */
  public static final JsonTypes UNKNOWN = new JsonTypes(null, 0, Map.of());

  private static final int MAX_REFERENCE_DEPTH = 4;

  private final @Nullable LogicalType logicalType;
  private final int scale;
  private final Map<String, JsonTypes> typesByField;

  private JsonTypes(
      @Nullable LogicalType logicalType, int scale, Map<String, JsonTypes> typesByField) {
    this.logicalType = logicalType;
    this.scale = scale;
    this.typesByField = typesByField;
  }

  /** Reads the {@code schema} that Connect's {@code JsonConverter} writes beside a payload. */
  static JsonTypes fromConnectSchema(JsonNode schema) {
    Map<String, JsonTypes> typesByField = new HashMap<>();
    for (JsonNode field : schema.path("fields")) {
      if (field.has("name") || field.has("fields")) {
        typesByField.put(field.path("field").asText(), fromConnectSchema(field));
      }
    }
    return create(schema.path("name"), schema.path("parameters"), typesByField);
  }

  /**
   * Reads a JSON Schema, in whose titles {@code JsonSchemaConverter} writes Connect's type names.
   */
  public static JsonTypes fromJsonSchema(JsonNode schema) {
    return fromJsonSchema(schema, schema, 2);
  }

  /** {@code objectDepth} is the number of levels to read: an envelope and its rows are two. */
  private static JsonTypes fromJsonSchema(JsonNode root, JsonNode declaration, int objectDepth) {
    JsonNode schema = resolveSchema(root, declaration);
    Map<String, JsonTypes> typesByField = new HashMap<>();
    if (objectDepth > 0) {
      for (Map.Entry<String, JsonNode> property : schema.path("properties").properties()) {
        String name = property.getKey();
        boolean isRow = name.equals(Debezium.BEFORE) || name.equals(Debezium.AFTER);
        typesByField.put(
            name, fromJsonSchema(root, property.getValue(), isRow ? objectDepth - 1 : 0));
      }
    }
    return create(schema.path("title"), schema.path("connect.parameters"), typesByField);
  }

  /** Follows local references, and selects the first branch of a union that is not null. */
  private static JsonNode resolveSchema(JsonNode root, JsonNode declaration) {
    JsonNode schema = declaration;
    for (int depth = 0; depth < MAX_REFERENCE_DEPTH; depth++) {
      String reference = schema.path("$ref").asText();
      schema =
          reference.startsWith("#/")
              ? root.at(reference.substring(1))
              : schema
                  .path("oneOf")
                  .valueStream()
                  .filter(branch -> !branch.path("type").asText().equals("null"))
                  .findFirst()
                  .orElse(schema);
    }
    return schema;
  }

  private static JsonTypes create(
      JsonNode name, JsonNode parameters, Map<String, JsonTypes> typesByField) {
    // Avro's names, such as "date", have no dot. As a title, such a word declares no type.
    LogicalType type = name.asText().contains(".") ? LogicalType.findByName(name.asText()) : null;
    return new JsonTypes(type, parameters.path("scale").asInt(), typesByField);
  }

  JsonTypes getField(String name) {
    return typesByField.getOrDefault(name, isUnknown() ? UNKNOWN : PLAIN);
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isUnknown() {
    return this == UNKNOWN;
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isPlain() {
    return this == PLAIN;
  }

  boolean hasLogicalType() {
    return logicalType != null;
  }

  /** Whether a converted value is a number, not a date. */
  boolean isDecimal() {
    return logicalType == LogicalType.DECIMAL || logicalType == LogicalType.VARIABLE_SCALE_DECIMAL;
  }

  /** Converts {@code value} to text. Returns null if it is not in its logical type's encoding. */
  @Nullable String formatValue(JsonNode value) {
    if (logicalType == null) {
      return null;
    }
    return switch (logicalType) {
      case DECIMAL -> formatDecimal(value, scale);
      case VARIABLE_SCALE_DECIMAL ->
          value.path("scale").isInt()
              ? formatDecimal(value.path("value"), value.path("scale").intValue())
              : null;
      case LOCAL_TEXT -> value.isTextual() ? LogicalType.removeZoneSuffix(value.textValue()) : null;
      default ->
          value.isIntegralNumber() && value.canConvertToLong()
              ? logicalType.formatTime(value.longValue())
              : null;
    };
  }

  private static @Nullable String formatDecimal(JsonNode base64, int scale) {
    try {
      return base64.isTextual()
          ? LogicalType.formatDecimal(Base64.getDecoder().decode(base64.textValue()), scale)
          : null;
    } catch (IllegalArgumentException notBase64) {
      return null;
    }
  }
}
