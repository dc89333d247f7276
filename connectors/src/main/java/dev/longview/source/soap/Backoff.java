package dev.longview.source.soap;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.retry.ExponentialBackoff;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Exponential backoff between retries. Throttling applies per account, so it delays every thread.
 */
final class Backoff {
  private static final Duration MAX_DELAY = Duration.ofMinutes(1);
  private static final Duration MAX_RETRY_AFTER = Duration.ofMinutes(15);

  private final SoapSettings settings;
  private final ExponentialBackoff delays;
  private final AtomicLong throttledUntilNanos = new AtomicLong(System.nanoTime());

  Backoff(SoapSettings settings) {
    this.settings = settings;
    delays = new ExponentialBackoff(settings.retryDelay(), MAX_DELAY);
  }

  /**
   * Backs off after a request's consecutive failure number {@code failureCount}, which starts at 1.
   *
   * @throws LongviewException if the retries are exhausted, or Retry-After exceeds {@link
   *     #MAX_RETRY_AFTER}
   */
  void backOffAfterFailure(RetriableRequestException failure, int failureCount)
      throws InterruptedException {
    if (failureCount > settings.maxRetries()
        || failure.getRetryAfter().compareTo(MAX_RETRY_AFTER) > 0) {
      throw new LongviewException(
          "Gave up on Marketing Cloud at try %d: %s. %s"
              .formatted(failureCount, failure.getMessage(), getRemedy(failure.getKind())));
    }
    long nanos = Math.max(computeDelayNanos(failureCount), failure.getRetryAfter().toNanos());
    if (failure.getKind() == RetriableRequestException.Kind.THROTTLED) {
      throttledUntilNanos.accumulateAndGet(System.nanoTime() + nanos, Math::max);
    } else if (failure.getKind() != RetriableRequestException.Kind.TOKEN_EXPIRED
        || failureCount > 1) {
      TimeUnit.NANOSECONDS.sleep(nanos);
    }
  }

  void awaitEndOfThrottling() throws InterruptedException {
    for (long remainingNanos;
        (remainingNanos = throttledUntilNanos.get() - System.nanoTime()) > 0; ) {
      TimeUnit.NANOSECONDS.sleep(remainingNanos);
    }
  }

  /** Subtracts up to 25% of random jitter, so that threads don't retry simultaneously. */
  private long computeDelayNanos(int failureCount) {

    double jitterFactor = ThreadLocalRandom.current().nextDouble(0.75, 1);
    return (long) (jitterFactor * (double) delays.computeDelay(failureCount).toNanos());
  }

  private static String getRemedy(RetriableRequestException.Kind kind) {
    return switch (kind) {
      case THROTTLED -> "Try again later, or lower sources.soap.requests.";
      case TIMED_OUT -> "Try again later, or raise sources.soap.timeout.";
      case TOKEN_UNAVAILABLE -> "Check sources.soap.auth_url and the network, then try again.";
      case TOKEN_EXPIRED, REQUEST_FAILED -> "Try again later.";
    };
  }
}
