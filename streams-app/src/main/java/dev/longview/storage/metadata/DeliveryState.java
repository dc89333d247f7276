package dev.longview.storage.metadata;

import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one destination is known to hold.
 *
 * @param targetDigest identifies the target for which {@code cursors} are valid
 * @param cursors by table name
 * @param lastFailure the last attempt that failed or was held, even if a later one succeeded
 * @param isBlocked whether {@code lastFailure} is the last attempt
 * @param sequence null until a delivery has moved a cursor
 */
public record DeliveryState(
    String targetDigest,
    Map<String, Cursor> cursors,
    @Nullable Success lastSuccess,
    @Nullable Failure lastFailure,
    boolean isBlocked,
    @Nullable Sequence sequence) {
  /**
   * The position of one table.
   *
   * @param version the last confirmed version
   * @param unconfirmedVersions the targets of the attempts since then
   * @param erasedThrough the version up to which erasures are confirmed, at least {@code version}
   * @param columnsDigest identifies the columns that were delivered
   */
  public record Cursor(
      long version, List<Long> unconfirmedVersions, long erasedThrough, String columnsDigest) {}

  /** The number of deliveries that have moved a cursor at {@code version}, the latest target. */
  public record Sequence(long version, int deliveryCount) {}

  /** A delivery that the destination confirmed. */
  public record Success(Instant at, long version, long inserted, long updated, long deleted) {}

  /** An attempt that did not deliver everything. {@code message} has no personal data. */
  public record Failure(Instant at, Kind kind, String message) {
    /** Why the attempt was incomplete. */
    public enum Kind {
      /** The destination was unreachable, or refused a request or a row. */
      FAILED,
      /** The change is implausibly large. */
      UNCONFIRMED,
      /** The last refresh of a derived table did not succeed. */
      HELD
    }
  }

  /** Returns the versions from which a destination's next delta starts. */
  static Set<Long> listBaseVersions(MetadataStore metadataStore) {
    Set<Long> versions = new HashSet<>();
    for (DeliveryState state : metadataStore.getAll(MetadataTypes.DELIVERY)) {
      for (Cursor cursor : state.cursors().values()) {
        versions.add(cursor.version());
        versions.addAll(cursor.unconfirmedVersions());
      }
    }
    return versions;
  }
}
