package dev.longview.faults;

import dev.longview.testing.TestHistory.Result;

/** The service has exited because Kafka's files are damaged, so a restart would not help. */
final class DamageReportedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient Result result;

  DamageReportedException(Result result) {
    super(result.err());
    this.result = result;
  }

  Result getResult() {
    return result;
  }
}
