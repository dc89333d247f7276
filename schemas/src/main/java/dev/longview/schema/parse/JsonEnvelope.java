package dev.longview.schema.parse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.schema.table.InvalidRowException;
import java.util.stream.Stream;

/**
 * The row inside Connect's envelope, Debezium's envelope, or the second inside the first. An object
 * is an envelope only if it has no other fields, so a row with a column such as {@code payload} or
 * {@code op} is still a row.
 *
 * @param row an object, unless this is a tombstone
 */
record JsonEnvelope(JsonNode row, JsonTypes types, RecordKind kind) {
  private static final String SCHEMA = "schema";
  private static final String PAYLOAD = "payload";

  /** Whether an object with a field called {@code name} can be an envelope. */
  static boolean isEnvelopeField(String name) {
    return name.equals(SCHEMA) || name.equals(PAYLOAD) || Debezium.isEnvelopeField(name);
  }

  /**
   * Removes any envelopes from {@code object}.
   *
   * @throws InvalidRowException if an envelope holds no row
   */
  static JsonEnvelope unwrap(JsonNode object, JsonTypes types) {
    if (isConnectEnvelope(object)) {
      JsonNode schema = object.get(SCHEMA);
      if (object.get(PAYLOAD).isNull()) {
        return new JsonEnvelope(object.get(PAYLOAD), types, RecordKind.TOMBSTONE);
      }
      if (!object.get(PAYLOAD).isObject()) {
        throw new InvalidRowException("the payload of the Connect envelope is not an object");
      }
      return unwrap(
          object.get(PAYLOAD), schema.isNull() ? types : JsonTypes.fromConnectSchema(schema));
    }
    if (!isChangeEvent(object)) {
      return new JsonEnvelope(object, types, RecordKind.ROW);
    }
    boolean isDelete = Debezium.isDeleteOperation(object.get(Debezium.OPERATION).textValue());
    String rowField = isDelete ? Debezium.BEFORE : Debezium.AFTER;
    JsonNode row = object.path(rowField);
    if (!row.isObject()) {
      throw Debezium.createMissingRowException(isDelete);
    }
    // Avro's JSON encoding wraps the row in the name of its union branch.
    if (row.size() == 1
        && row.fieldNames().next().matches("(.*\\.)?Value")
        && row.elements().next().isObject()) {
      row = row.elements().next();
    }
    // Debezium writes a zoneless time as a number, which only the schema distinguishes from an
    // instant.
    return new JsonEnvelope(
        row,
        types.isPlain() ? JsonTypes.UNKNOWN : types.getField(rowField),
        RecordKind.of(isDelete));
  }

  private static boolean isConnectEnvelope(JsonNode object) {
    JsonNode schema = object.path(SCHEMA);
    return object.size() == 2
        && object.has(PAYLOAD)
        && (schema.isObject() || (schema.isNull() && object.get(PAYLOAD).isObject()));
  }

  private static boolean isChangeEvent(JsonNode object) {
    return object.path(Debezium.OPERATION).isTextual()
        && object.propertyStream().allMatch(field -> Debezium.isEnvelopeField(field.getKey()))
        && Stream.of(Debezium.BEFORE, Debezium.AFTER, "source")
            .anyMatch(name -> object.path(name).isObject());
  }
}
