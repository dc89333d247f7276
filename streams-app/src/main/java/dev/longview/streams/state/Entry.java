package dev.longview.streams.state;

import dev.longview.config.RetentionPolicy;

/**
 * The state store's entry for one row. For an event, it is a timestamp and a fingerprint, a few
 * bytes in total. In a table that is kept by a column, it is a row fingerprint. For any other row
 * it is the full value, since the next row with that key is merged with it.
 *
 * @param key the history key
 * @param eventSecond the row's event time in epoch seconds; 0 in a table that has none
 * @param loadBucket the load time, in {@link TimeBuckets}
 * @param columnMask for an event, one bit for each non-null column
 * @param checksum the checksum of an event's value
 * @param value the history value; empty if the state store holds only a fingerprint
 * @param rowFingerprint in a table that is kept by a column, the bytes that can be stored instead
 *     of {@code value}; otherwise empty. It is also empty if the state store holds the value.
 */
@SuppressWarnings("ArrayRecordComponent") // Entries are never compared with equals.
public record Entry(
    byte[] key,
    long eventSecond,
    long loadBucket,
    long columnMask,
    int checksum,
    byte[] value,
    byte[] rowFingerprint) {
  /** The first byte of {@code rowFingerprint}. A history value starts with 0. */
  public static final byte ROW_FINGERPRINT_TAG = 1;

  static final byte[] NO_VALUE = {};

  /** Creates an entry without a row fingerprint. */
  public Entry(
      byte[] key, long eventSecond, long loadBucket, long columnMask, int checksum, byte[] value) {
    this(key, eventSecond, loadBucket, columnMask, checksum, value, NO_VALUE);
  }

  /** Returns the {@link TimeBuckets time bucket} that retention compares with the cutoff. */
  public long getRetentionBucket(RetentionPolicy.Basis basis) {
    return switch (basis) {
      case EVENT -> TimeBuckets.ofSeconds(eventSecond);
      case LOAD -> loadBucket;
    };
  }

  public Entry withLoadBucket(long bucket) {
    return new Entry(key, eventSecond, bucket, columnMask, checksum, value, rowFingerprint);
  }
}
