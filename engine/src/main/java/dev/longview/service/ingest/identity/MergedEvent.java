package dev.longview.service.ingest.identity;

import dev.longview.schema.table.EventUnion;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All copies of one event, and the ids under which it belongs in the history. */
final class MergedEvent {
  /** Routes can round the time of a send differently. A shared BatchID then identifies it. */
  private static final long MAX_SEND_TIME_DIFFERENCE_MILLIS = Duration.ofMinutes(1).toMillis();

  private final List<EventCopy> copies = new ArrayList<>(1);
  private Ids supplied;
  private Ids resolved;
  private long time;
  private @Nullable Row row;

  MergedEvent(EventCopy first) {
    copies.add(first);
    supplied = first.supplied();
    resolved = supplied;
    time = first.getTime();
  }

  /** Adds {@code copy} if it is a copy of this event, and returns whether it is. */
  boolean tryAdd(EventCopy copy) {
    boolean hasSameTime =
        copy.getTime() == time
            || (isSend()
                && supplied.hasSameBatch(copy.supplied())
                && Math.abs(copy.getTime() - time) <= MAX_SEND_TIME_DIFFERENCE_MILLIS);
    if (!hasSameTime || !supplied.isCompatible(copy.supplied())) {
      return false;
    }
    copies.add(copy);
    supplied = supplied.withFallback(copy.supplied());
    resolved = supplied;
    time = Math.min(time, copy.getTime());
    return true;
  }

  List<EventCopy> getCopies() {
    return copies;
  }

  String getSourceTableName() {
    return copies.getFirst().table().getSourceTableName();
  }

  boolean isSend() {
    return copies.getFirst().table().holdsSends();
  }

  boolean isFixed() {
    return copies.getFirst().origin() == EventCopy.Origin.FIXED;
  }

  /**
   * Whether any copy lacks an id. Otherwise the topology has already stored the event correctly.
   */
  boolean hasIncompleteCopy() {
    return !isFixed() && copies.stream().anyMatch(copy -> !copy.supplied().isComplete());
  }

  long getTime() {
    return time;
  }

  Ids getSupplied() {
    return supplied;
  }

  Ids getResolved() {
    return resolved;
  }

  /** Takes each id that no source has supplied from {@code inferred}. */
  void resolve(Ids inferred) {
    resolved = supplied.withFallback(inferred);
  }

  /** Whether {@code copy} has other ids or another time than the event. */
  boolean isMoved(EventCopy copy) {
    return copy.getTime() != time || !Ids.readStored(copy.row()).equals(resolved);
  }

  /** Returns the latest load time of the copies, which must all be stored. */
  Instant getLoadedAt() {
    return Instant.ofEpochMilli(copies.stream().mapToLong(EventCopy::loadedAt).max().orElseThrow());
  }

  /** Returns the union of the copies, with the resolved ids. Call it after {@link #resolve}. */
  Row getRow() {
    if (row == null) {
      row = mergeColumns();
      row.setLong(ProvisionalKey.EVENT_DATE_INDEX, time);
      resolved.writeTo(row);
      ProvisionalKey.setMissingIds(row, supplied.getUnknownBits());
      // The row already has the right AccountID, so it may replace the stored one.
      row.setHasClientId(false);
    }
    return row;
  }

  private Row mergeColumns() {
    if (copies.size() == 1) {
      return toWritableRow(copies.getFirst());
    }
    List<EventCopy> inLoadOrder = new ArrayList<>(copies);
    inLoadOrder.sort(Comparator.comparingLong(EventCopy::loadedAt));
    Row union = toWritableRow(inLoadOrder.getFirst());
    for (EventCopy copy : inLoadOrder.subList(1, inLoadOrder.size())) {
      Row later = toWritableRow(copy);
      // A stored row with all its ids doesn't record whether its AccountID is a client id.
      if (copy.origin() == EventCopy.Origin.STORED
          && copy.supplied().isComplete()
          && !union.isNull(EventUnion.ACCOUNT_ID_INDEX)
          && !union.hasClientId()) {
        later.setHasClientId(true);
      }
      EventUnion.fillFrom(later, union);
      union = later;
    }
    return union;
  }

  /** A stored row is the precondition of its correction, so it must not change. */
  private static Row toWritableRow(EventCopy copy) {
    Row writable = copy.origin() == EventCopy.Origin.STAGED ? copy.row() : copy.row().duplicate();
    writable.setHasClientId(ProvisionalKey.hasClientId(writable));
    return writable;
  }
}
