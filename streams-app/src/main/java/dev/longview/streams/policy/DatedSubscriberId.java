package dev.longview.streams.policy;

/**
 * Identifies the rows without a key that have one SubscriberID and are dated in one minute. An
 * erasure records these as keys, instead of the id itself, if another person has had the same id.
 */
public final class DatedSubscriberId {
  private static final long MILLIS_PER_MINUTE = 60_000;

  private DatedSubscriberId() {}

  /** Returns the key to digest. It contains a NUL, unlike every stored key, and must not change. */
  public static String formatKey(String subscriberId, long epochMillis) {
    return SubjectNames.normalize(SubjectNames.Kind.SUBSCRIBER_ID, subscriberId)
        + '\0'
        + Math.floorDiv(epochMillis, MILLIS_PER_MINUTE);
  }
}
