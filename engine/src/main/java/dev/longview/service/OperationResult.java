package dev.longview.service;

import dev.longview.common.Notice;
import java.util.List;

/**
 * The outcome of an operation that did not throw.
 *
 * @param notices the warnings and notes that must be shown with {@code value}
 */
public record OperationResult<T>(T value, List<Notice> notices, Status status) {
  /** Whether {@code value} can be used without reading {@code notices}. */
  public enum Status {
    OK,
    /** A load stored its valid rows, and rejected others. */
    ROWS_REJECTED,
    /** The value reports a gap, damage or lost rows. */
    HISTORY_INCOMPLETE,
    /** A verification found differences between the copies of the history. */
    VERIFICATION_FAILED,
    /** A derived table's query or result is invalid. Other tables may have been refreshed. */
    QUERY_INVALID,
    /** A refresh failed. The value describes each table. */
    REFRESH_FAILED,
    /** A delivery failed. The value describes each destination. */
    DELIVERY_FAILED,
    /** A destination has held back a change until it is confirmed. */
    CONFIRMATION_REQUIRED
  }

  public OperationResult {
    notices = List.copyOf(notices);
  }
}
