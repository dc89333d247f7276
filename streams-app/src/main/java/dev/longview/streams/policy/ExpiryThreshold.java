package dev.longview.streams.policy;

import dev.longview.config.RetentionPolicy.Basis;
import dev.longview.schema.table.Row;
import dev.longview.streams.state.Entry;
import dev.longview.streams.state.TimeBuckets;
import java.time.Instant;

/**
 * Decides whether a row is before a retention cutoff. {@link Cutoffs#createThreshold} converts a
 * cutoff day to a threshold.
 *
 * @param basis which of a row's times is compared
 * @param bucket the first {@link TimeBuckets time bucket} that is retained; {@link
 *     TimeBuckets#NEVER} if nothing expires
 */
public record ExpiryThreshold(Basis basis, long bucket) {

  public boolean hasExpired(Entry entry) {
    return isBefore(entry.getRetentionBucket(basis));
  }

  /** Like {@link #hasExpired(Entry)}, for a row that is not in the state store. */
  public boolean hasExpired(Row row, Instant loadTime) {
    long epochMillis =
        switch (basis) {
          case EVENT -> row.getEpochMillis(row.getTable().indexOf(row.getTable().eventTime()));
          case LOAD -> loadTime.toEpochMilli();
        };
    return isBefore(TimeBuckets.ofMillis(epochMillis));
  }

  /**
   * Returns the earliest time that is retained, for a comparison in SQL. The bucket must not be
   * {@code NEVER}.
   */
  public Instant getFirstRetainedTime() {
    return Instant.ofEpochMilli(TimeBuckets.toMillis(bucket));
  }

  private boolean isBefore(long rowBucket) {
    return rowBucket < bucket;
  }
}
