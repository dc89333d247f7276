package dev.longview.streams.dedup;

import dev.longview.config.RetentionPolicy;
import dev.longview.streams.policy.ExpiryThreshold;
import dev.longview.streams.state.Entry;

/** The lower bounds on the event time of a table's incoming rows. */
public final class RetentionBounds {
  private final ExpiryThreshold cutoff;
  private final ExpiryThreshold purgedBelow;

  /**
   * Creates the bounds from two {@link dev.longview.streams.state.TimeBuckets time buckets}.
   *
   * @param cutoffBucket rows dated before it have expired, whether stored or not
   * @param purgedBelowBucket rows dated before it are not inserted. Retention by load time sets it:
   *     an old event may then be new to the history, but a replay must not reinsert purged rows.
   */
  public RetentionBounds(long cutoffBucket, long purgedBelowBucket) {
    cutoff = new ExpiryThreshold(RetentionPolicy.Basis.EVENT, cutoffBucket);
    purgedBelow = new ExpiryThreshold(RetentionPolicy.Basis.EVENT, purgedBelowBucket);
  }

  boolean hasExpired(Entry entry) {
    return cutoff.hasExpired(entry);
  }

  boolean wasPurged(Entry entry) {
    return purgedBelow.hasExpired(entry);
  }
}
