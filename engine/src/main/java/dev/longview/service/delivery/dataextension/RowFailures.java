package dev.longview.service.delivery.dataextension;

import java.util.Set;
import java.util.TreeSet;

/** Counts the rows that the service did not confirm. It keeps error codes, and never messages. */
final class RowFailures {
  private static final int MAX_CODE_COUNT = 5;

  private final Set<String> errorCodes = new TreeSet<>();
  private long rowCount;

  void addRows(long count, String errorCode) {
    rowCount += count;
    if (errorCodes.size() < MAX_CODE_COUNT) {
      errorCodes.add(errorCode);
    }
  }

  long getRowCount() {
    return rowCount;
  }

  String formatErrorCodes() {
    return String.join(", ", errorCodes);
  }
}
