package dev.longview.schema.table;

/** Thrown when a row can't be stored. The message becomes the reason in the row's dead letter. */
public final class InvalidRowException extends RuntimeException {
  public InvalidRowException(String reason) {
    // No stack trace: an invalid file throws this once per row, and the trace has no diagnostic
    // value.
    super(reason, null, false, false);
  }
}
