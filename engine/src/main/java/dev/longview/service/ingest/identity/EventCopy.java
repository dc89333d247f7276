package dev.longview.service.ingest.identity;

import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;

/**
 * One copy of an event: a row of the running load, or a stored row.
 *
 * @param loadedAt in epoch millis; {@link Long#MAX_VALUE} for a row of the running load
 * @param copyCount the number of identical rows that it represents
 * @param supplied the ids that a source has supplied
 */
record EventCopy(
    EventTable table,
    Row row,
    Origin origin,
    long loadedAt,
    int copyCount,
    Ids supplied,
    String digest) {

  /** Where a copy comes from. */
  enum Origin {
    /** The running load, which has not sent it yet. */
    STAGED,
    /** The read model, together with all rows of its person and job. */
    STORED,
    /** The read model, without the other rows of its job. Its ids are left unchanged. */
    FIXED
  }

  static EventCopy of(EventTable table, Row row, Origin origin, long loadedAt, int copyCount) {
    Ids supplied = origin == Origin.FIXED ? Ids.readStored(row) : Ids.readSupplied(row);
    return new EventCopy(table, row, origin, loadedAt, copyCount, supplied, table.getDigest(row));
  }

  long getTime() {
    return row.getLong(ProvisionalKey.EVENT_DATE_INDEX);
  }
}
