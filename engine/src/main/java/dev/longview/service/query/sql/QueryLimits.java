package dev.longview.service.query.sql;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.text.TerminalEscaper;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** One query's deadline, its waits for the resources that all queries share, and its errors. */
final class QueryLimits {
  private static final int MAX_ERROR_CHARACTERS = 2000;
  private static final Pattern ENGINE_FAULT =
      Pattern.compile("(IO|FATAL|INTERNAL|Data Corruption) Error");

  /**
   * Matches DuckDB's quotation of the failed statement, which is Longview's wrapper and not the
   * user's text.
   */
  private static final Pattern QUOTED_LINE = Pattern.compile("\\s+LINE \\d+:.*", Pattern.DOTALL);

  private final Duration timeout;
  private final long deadlineNanos;

  /** The {@code timeout} starts now. */
  QueryLimits(Duration timeout) {
    this.timeout = timeout;
    deadlineNanos = System.nanoTime() + timeout.toNanos();
  }

  boolean isExpired() {
    return System.nanoTime() - deadlineNanos >= 0;
  }

  /** Returns the remaining time, rounded up and at least 1, since DuckDB treats 0 as no limit. */
  long getRemainingMillis() {
    return Math.max(0, TimeUnit.NANOSECONDS.toMillis(deadlineNanos - System.nanoTime())) + 1;
  }

  /**
   * Acquires {@code permitCount} permits of {@code semaphore}, waiting until the deadline, and runs
   * {@code action}.
   */
  <T> T runWithPermits(Semaphore semaphore, int permitCount, Supplier<T> action) {
    try {
      if (!semaphore.tryAcquire(permitCount, getRemainingMillis(), TimeUnit.MILLISECONDS)) {
        throw new LongviewException(
            "The query reached sql.timeout (%d s) while it waited for other queries. Run it again."
                .formatted(timeout.toSeconds()));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LongviewException("Interrupted while waiting for other queries.", e);
    }
    try {
      return action.get();
    } finally {
      semaphore.release(permitCount);
    }
  }

  LongviewException createTimeoutError() {
    return new LongviewException(
        "The query was stopped at its limit of %d s. Narrow it, or raise sql.timeout."
            .formatted(timeout.toSeconds()));
  }

  static LongviewException createMemoryError() {
    return new LongviewException(
        "The query needs more memory or scratch space than it may use. Narrow it.");
  }

  /** Returns whether {@code reason} reports an internal or storage error of DuckDB. */
  static boolean isEngineFault(String reason) {
    return ENGINE_FAULT.matcher(reason).lookingAt();
  }

  /** Converts DuckDB's {@code reason} for failing a query into the error that the user sees. */
  static LongviewException explainFailure(String reason) {
    if (reason.contains("Out of Memory Error")) {
      return createMemoryError();
    }
    String message =
        TerminalEscaper.escapeLines(QUOTED_LINE.matcher(truncateMessage(reason)).replaceFirst(""));
    return isEngineFault(reason)
        ? new LongviewException(message)
        : new InvalidInputException(message);
  }

  /**
   * Truncates {@code message} to {@code MAX_ERROR_CHARACTERS}, since an error can quote a value of
   * any length.
   */
  static String truncateMessage(String message) {
    return message.length() <= MAX_ERROR_CHARACTERS
        ? message
        : message.substring(0, MAX_ERROR_CHARACTERS) + "…";
  }
}
