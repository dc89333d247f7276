package dev.longview.common.retry;

import java.time.Duration;

/**
 * Delays that start at {@code initialDelay}, and double with each failure up to {@code maxDelay}.
 */
public record ExponentialBackoff(Duration initialDelay, Duration maxDelay) {
  /** Returns the delay after consecutive failure number {@code failureCount}, which starts at 1. */
  public Duration computeDelay(int failureCount) {
    // A double saturates where a shifted long would overflow.
    double nanos = Math.scalb((double) initialDelay.toNanos(), failureCount - 1);
    return Duration.ofNanos(Math.min((long) nanos, maxDelay.toNanos()));
  }
}
