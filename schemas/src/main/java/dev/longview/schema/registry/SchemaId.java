package dev.longview.schema.registry;

import java.util.UUID;

/** The identifier of a schema that a record carries: a numeric id or a GUID. */
public sealed interface SchemaId {
  /** An id that is unique within one context of a registry. */
  record Numeric(int value) implements SchemaId {
    @Override
    public String toString() {
      return Integer.toString(value);
    }
  }

  /** An id that is unique across contexts. */
  record Guid(UUID value) implements SchemaId {
    @Override
    public String toString() {
      return value.toString();
    }
  }
}
