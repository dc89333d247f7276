package dev.longview.service.ingest.identity;

import static dev.longview.schema.table.ProvisionalKey.BATCH_ID_BIT;
import static dev.longview.schema.table.ProvisionalKey.BATCH_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.LIST_ID_BIT;
import static dev.longview.schema.table.ProvisionalKey.LIST_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_ID_BIT;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.UNKNOWN_ID;

import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;

/** The three ids that an event may lack. A negative id is unknown or provisional. */
record Ids(long listId, long batchId, long subscriberId) {

  /** Returns the ids in the key of {@code event}, including inferred and provisional ones. */
  static Ids readStored(Row event) {
    return new Ids(
        event.getLong(LIST_ID_INDEX),
        event.getLong(BATCH_ID_INDEX),
        event.getLong(SUBSCRIBER_ID_INDEX));
  }

  /** Returns the ids of {@code event} that a source has supplied. */
  static Ids readSupplied(Row event) {
    int missingIds = ProvisionalKey.getMissingIds(event);
    return new Ids(
        (missingIds & LIST_ID_BIT) == 0 ? event.getLong(LIST_ID_INDEX) : UNKNOWN_ID,
        (missingIds & BATCH_ID_BIT) == 0 ? event.getLong(BATCH_ID_INDEX) : UNKNOWN_ID,
        (missingIds & SUBSCRIBER_ID_BIT) == 0 ? event.getLong(SUBSCRIBER_ID_INDEX) : UNKNOWN_ID);
  }

  void writeTo(Row event) {
    event.setLong(LIST_ID_INDEX, listId);
    event.setLong(BATCH_ID_INDEX, batchId);
    event.setLong(SUBSCRIBER_ID_INDEX, subscriberId);
  }

  /** Returns the bit of each negative id, as in {@link ProvisionalKey#getMissingIds}. */
  int getUnknownBits() {
    return (listId < 0 ? LIST_ID_BIT : 0)
        | (batchId < 0 ? BATCH_ID_BIT : 0)
        | (subscriberId < 0 ? SUBSCRIBER_ID_BIT : 0);
  }

  boolean isComplete() {
    return getUnknownBits() == 0;
  }

  /** Whether every id that both know is equal. */
  boolean isCompatible(Ids other) {
    return isCompatible(listId, other.listId)
        && isCompatible(batchId, other.batchId)
        && isCompatible(subscriberId, other.subscriberId);
  }

  /** Whether both know their BatchID, and it is equal. */
  boolean hasSameBatch(Ids other) {
    return batchId >= 0 && batchId == other.batchId;
  }

  /** Replaces each negative id with that of {@code fallback}. */
  Ids withFallback(Ids fallback) {
    return new Ids(
        listId < 0 ? fallback.listId : listId,
        batchId < 0 ? fallback.batchId : batchId,
        subscriberId < 0 ? fallback.subscriberId : subscriberId);
  }

  private static boolean isCompatible(long first, long second) {
    return first < 0 || second < 0 || first == second;
  }
}
