package dev.longview.schema.parse;

/** Thrown when a value can't be parsed. The caller prefixes the message with the column name. */
final class BadValueException extends RuntimeException {
  BadValueException(String reason) {
    super(reason, null, false, false);
  }
}
