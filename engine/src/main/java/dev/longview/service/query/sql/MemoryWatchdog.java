package dev.longview.service.query.sql;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Polls {@code isOverLimit} on a dedicated thread, and runs {@code action} whenever it is true. */
final class MemoryWatchdog implements AutoCloseable {
  private static final long INTERVAL_MILLIS = 25;

  private final CountDownLatch closed = new CountDownLatch(1);
  private final BooleanSupplier isOverLimit;
  private final Runnable action;
  private volatile boolean exceeded;

  MemoryWatchdog(BooleanSupplier isOverLimit, Runnable action) {
    this.isOverLimit = isOverLimit;
    this.action = action;
    Thread.ofPlatform().daemon().name("longview-query-memory").start(this::sampleUntilClosed);
  }

  boolean isExceeded() {
    return exceeded;
  }

  private void sampleUntilClosed() {
    try {
      while (!closed.await(INTERVAL_MILLIS, TimeUnit.MILLISECONDS)) {
        takeSample();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized void takeSample() {
    if (closed.getCount() > 0 && isOverLimit.getAsBoolean()) {
      exceeded = true;
      action.run();
    }
  }

  /** Neither the condition nor the action runs after this returns. */
  @Override
  public synchronized void close() {
    closed.countDown();
  }
}
