package dev.longview.schema.table;

/** Combines the columns of two copies of one event that arrived by different routes. */
public final class EventUnion {
  // Every event table starts with the same columns.
  public static final int ACCOUNT_ID_INDEX = BuiltInTables.SENT.indexOf("AccountID");
  private static final int CHILD_ACCOUNT_ID_INDEX = BuiltInTables.SENT.indexOf("OYBAccountID");

  private EventUnion() {}

  /**
   * Whether two events have the same JobID, ListID, BatchID, SubscriberID and EventDate. Different
   * events can share a primary key that omits some of these.
   */
  public static boolean isSameEvent(Row first, Row second) {
    for (int column = ProvisionalKey.JOB_ID_INDEX;
        column <= ProvisionalKey.EVENT_DATE_INDEX;
        column++) {
      if (first.getLong(column) != second.getLong(column)) {
        return false;
      }
    }
    return true;
  }

  /**
   * Changes {@code later} to the union of both rows. Where both have a value, that of {@code later}
   * remains, except that a client id does not replace an AccountID. An id is missing only if both
   * rows lack it. {@code later} then references the text of {@code earlier}.
   */
  public static void fillFrom(Row later, Row earlier) {
    int missingIds = ProvisionalKey.getMissingIds(later) & ProvisionalKey.getMissingIds(earlier);
    boolean keepsEarlierAccountId =
        !earlier.isNull(ACCOUNT_ID_INDEX)
            && (later.isNull(ACCOUNT_ID_INDEX)
                || ProvisionalKey.hasClientId(later)
                || hasChildAccountOf(later, earlier));
    Row accountIdSource = keepsEarlierAccountId ? earlier : later;
    later.setHasClientId(ProvisionalKey.hasClientId(accountIdSource));
    later.copyColumn(ACCOUNT_ID_INDEX, accountIdSource, ACCOUNT_ID_INDEX);
    for (int column = 0; column < later.size(); column++) {
      if (later.isNull(column)) {
        later.copyColumn(column, earlier, column);
      }
    }
    ProvisionalKey.setMissingIds(later, missingIds);
  }

  /** Recognizes a client id by its value, for a source that renamed it to AccountID. */
  private static boolean hasChildAccountOf(Row later, Row earlier) {
    return later.isNull(CHILD_ACCOUNT_ID_INDEX)
        && !earlier.isNull(CHILD_ACCOUNT_ID_INDEX)
        && later.getLong(ACCOUNT_ID_INDEX) == earlier.getLong(CHILD_ACCOUNT_ID_INDEX);
  }
}
