package dev.longview.schema.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;

/** The registered schema with which a producer wrote a record. */
public sealed interface WriterSchema {
  /** The registry's {@code schemaType} for Avro, which is also its default. */
  String AVRO_TYPE = "AVRO";

  /** The registry's {@code schemaType} for JSON Schema. */
  String JSON_TYPE = "JSON";

  /** An Avro schema. */
  record AvroSchema(Schema schema) implements WriterSchema {
    @Override
    public String getType() {
      return AVRO_TYPE;
    }

    @Override
    public String getText() {
      return schema.toString();
    }
  }

  /** A JSON Schema. Longview reads its type annotations, and validates no record against it. */
  record JsonSchema(JsonNode schema) implements WriterSchema {
    @Override
    public String getType() {
      return JSON_TYPE;
    }

    @Override
    public String getText() {
      return schema.toString();
    }
  }

  /** Returns the registry's {@code schemaType}. */
  String getType();

  /** Returns the schema as compact JSON. */
  String getText();

  /**
   * Parses a schema that has no references.
   *
   * @throws IllegalArgumentException if {@code type} is unsupported or {@code text} is invalid
   */
  static WriterSchema parse(String type, String text) {
    return parse(type, text, createAvroParser());
  }

  /** As {@link #parse(String, String)}, with the names that {@code avroParser} has defined. */
  static WriterSchema parse(String type, String text, Schema.Parser avroParser) {
    if (!type.equals(AVRO_TYPE) && !type.equals(JSON_TYPE)) {
      throw new IllegalArgumentException("has the type " + type + "; expected AVRO or JSON");
    }
    try {
      if (type.equals(AVRO_TYPE)) {
        return new AvroSchema(avroParser.parse(text));
      }
      JsonNode schema = Json.read(text, JsonNode.class);
      if (schema != null && (schema.isObject() || schema.isBoolean())) {
        return new JsonSchema(schema);
      }
    } catch (RuntimeException e) {
      // Avro throws several exception types, including NullPointerException for an undefined name.
      throw new IllegalArgumentException("is not valid " + type + ": " + e.getMessage(), e);
    }
    throw new IllegalArgumentException("is not a JSON object");
  }

  /**
   * Creates a parser that validates neither names nor defaults. Decoding needs neither, and
   * registries hold schemas that violate both rules, such as those with a hyphen in a namespace.
   */
  static Schema.Parser createAvroParser() {
    return new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
  }
}
