package dev.longview.schema.registry;

import dev.longview.common.errors.LongviewException;

/** The registry responded, but supplied no usable schema. */
public final class UnknownSchemaException extends LongviewException {
  public UnknownSchemaException(String message) {
    super(message);
  }
}
