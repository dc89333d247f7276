package dev.longview.runtime;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.retry.ExponentialBackoff;
import dev.longview.common.retry.Polling;
import dev.longview.schema.registry.RegistryException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.errors.ApplicationRecoverableException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Exponential backoff before replacing a stream thread that failed because the schema registry or
 * Kafka is unavailable, or because the broker has ended its transaction.
 */
final class ThreadRestartBackoff {
  private static final Logger LOG = LoggerFactory.getLogger(ThreadRestartBackoff.class);

  /**
   * The maximum is well below the transaction timeout, because the failed thread's transaction is
   * still open.
   */
  private static final ExponentialBackoff BACKOFF =
      new ExponentialBackoff(Duration.ofSeconds(1), Duration.ofSeconds(15));

  /** The backoff is reset when a failure occurs at least this long after the previous one. */
  private static final Duration RESET_INTERVAL = Duration.ofMinutes(5);

  private static final Duration CLOSE_CHECK_INTERVAL = Duration.ofMillis(100);

  private final AtomicInteger waitingThreadCount = new AtomicInteger();
  private int failureCount;
  private long resetAtNanos = System.nanoTime();

  boolean isWaiting() {
    return waitingThreadCount.get() > 0;
  }

  /**
   * Sleeps for the backoff if {@code failure} is retriable, and returns whether to retry. Returns
   * false early when {@code closed} becomes true, or the thread is interrupted.
   */
  boolean backOffIfRetriable(Throwable failure, BooleanSupplier closed) {
    Throwable cause = failure;
    while (cause != null && !isRetriable(cause)) {
      cause = cause.getCause();
    }
    if (cause == null) {
      return false;
    }
    waitingThreadCount.incrementAndGet();
    try {
      return !Polling.waitUntil(
          closed::getAsBoolean, computeNextBackoff(cause), CLOSE_CHECK_INTERVAL);
    } catch (LongviewException interrupted) {
      return false;
    } finally {
      waitingThreadCount.decrementAndGet();
    }
  }

  /**
   * The broker aborts the transaction of an instance that was paused or cut off. Kafka Streams
   * recovers from only some of the errors that follow, although a new producer resolves them all.
   */
  private static boolean isRetriable(Throwable cause) {
    return cause instanceof RegistryException
        || cause instanceof RetriableException
        || cause instanceof ApplicationRecoverableException
        || cause instanceof InvalidTxnStateException
        || cause instanceof TransactionAbortableException;
  }

  private synchronized Duration computeNextBackoff(Throwable cause) {
    if (System.nanoTime() - resetAtNanos >= 0) {
      LOG.warn("The pipeline is blocked, and will keep trying: {}", cause.getMessage());
      failureCount = 0;
    }
    resetAtNanos = System.nanoTime() + RESET_INTERVAL.toNanos();
    return BACKOFF.computeDelay(++failureCount);
  }
}
