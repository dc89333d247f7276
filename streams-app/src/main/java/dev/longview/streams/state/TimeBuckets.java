package dev.longview.streams.state;

import java.time.Duration;

/**
 * Time in 15-minute buckets since the epoch: coarse enough to store compactly, and every day starts
 * on a bucket boundary.
 */
public final class TimeBuckets {
  /** The cutoff of a table where nothing expires. */
  public static final long NEVER = Long.MIN_VALUE;

  private static final long BUCKET_MILLIS = Duration.ofMinutes(15).toMillis();

  private TimeBuckets() {}

  public static long ofMillis(long epochMillis) {
    return Math.floorDiv(epochMillis, BUCKET_MILLIS);
  }

  /** Returns the start of {@code bucket} in epoch milliseconds. */
  public static long toMillis(long bucket) {
    return bucket * BUCKET_MILLIS;
  }

  public static long ofSeconds(long epochSeconds) {
    return ofMillis(epochSeconds * 1000);
  }
}
