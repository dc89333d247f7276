package dev.longview.schema.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;

/**
 * The values that replace an event's missing ListID, BatchID and SubscriberID. They are negative,
 * unlike every id of Marketing Cloud. Stored keys contain them, so they must not change.
 *
 * <p>A source leaves a missing id unset, and {@link Row#complete} fills it in.
 */
public final class ProvisionalKey {
  // Every event table starts with the same columns.
  public static final int JOB_ID_INDEX = BuiltInTables.SENT.indexOf("JobID");
  public static final int LIST_ID_INDEX = BuiltInTables.SENT.indexOf("ListID");
  public static final int BATCH_ID_INDEX = BuiltInTables.SENT.indexOf("BatchID");
  public static final int SUBSCRIBER_ID_INDEX =
      BuiltInTables.SENT.indexOf(BuiltInTables.SUBSCRIBER_ID);
  public static final int EVENT_DATE_INDEX = BuiltInTables.SENT.indexOf(BuiltInTables.EVENT_DATE);
  public static final int SUBSCRIBER_KEY_INDEX =
      BuiltInTables.SENT.indexOf(BuiltInTables.SUBSCRIBER_KEY);

  /** The provisional ListID and BatchID of an event that is not a send. */
  public static final long UNKNOWN_ID = -1;

  private static final List<Integer> ID_INDEXES =
      List.of(LIST_ID_INDEX, BATCH_ID_INDEX, SUBSCRIBER_ID_INDEX);

  // The bits of getMissingIds.
  public static final int LIST_ID_BIT = 1;
  public static final int BATCH_ID_BIT = 2;
  public static final int SUBSCRIBER_ID_BIT = 4;

  /** Stored with the bits above, because such a row may be merged with another copy much later. */
  private static final int CLIENT_ID_BIT = 8;

  private static final ThreadLocal<MessageDigest> SHA_256 =
      ThreadLocal.withInitial(ProvisionalKey::createSha256);

  private ProvisionalKey() {}

  /**
   * Whether a row of {@code table} that has a SubscriberKey may omit the required column {@code
   * columnName}.
   */
  public static boolean canSupply(TableDefinition table, String columnName) {
    return table.isEventTable() && ID_INDEXES.contains(table.indexOf(columnName));
  }

  /** Whether {@code row} is a completed event with at least one provisional id. */
  public static boolean isProvisional(Row row) {
    return row.isEvent()
        && (row.getLong(LIST_ID_INDEX)
                | row.getLong(BATCH_ID_INDEX)
                | row.getLong(SUBSCRIBER_ID_INDEX))
            < 0;
  }

  /**
   * Returns the provisional SubscriberID of {@code subscriberKey}: the first 8 bytes of the SHA-256
   * hash of its {@linkplain SubscriberKeys#fold folded form}, with the sign bit set.
   */
  public static long computeSubscriberId(String subscriberKey) {
    byte[] hash = SHA_256.get().digest(SubscriberKeys.fold(subscriberKey).getBytes(UTF_8));
    return ByteBuffer.wrap(hash).getLong() | Long.MIN_VALUE;
  }

  /**
   * Returns the provisional ListID and BatchID of a send: its negated epoch second, so that a
   * journey's repeat sends to one person have different keys.
   */
  public static long computeSendId(long sendMillis) {
    return Math.min(UNKNOWN_ID, -Math.floorDiv(sendMillis, 1000L));
  }

  /**
   * Returns a bit for each id of a completed or stored {@code event} that no source has supplied.
   * Such an id is provisional, or inferred from other rows, and may change when more rows arrive.
   */
  public static int getMissingIds(Row event) {
    int column = event.getMissingIdsColumn();
    return (event.isNull(column) ? 0 : (int) event.getLong(column) & ~CLIENT_ID_BIT)
        | findUnusableIds(event);
  }

  /** Whether the AccountID of {@code event} is known to be a client id. */
  public static boolean hasClientId(Row event) {
    int column = event.getMissingIdsColumn();
    return event.hasClientId()
        || (!event.isNull(column) && (event.getLong(column) & CLIENT_ID_BIT) != 0);
  }

  /** Stores {@code missingIds} in {@code event}, and with them {@link Row#hasClientId}. */
  public static void setMissingIds(Row event, int missingIds) {
    if (missingIds == 0) {
      event.setNull(event.getMissingIdsColumn());
    } else {
      boolean isClientId = event.hasClientId() && !event.isNull(EventUnion.ACCOUNT_ID_INDEX);
      event.setLong(event.getMissingIdsColumn(), missingIds | (isClientId ? CLIENT_ID_BIT : 0));
    }
  }

  /**
   * Replaces each unusable id of {@code event} with its provisional value.
   *
   * @throws InvalidRowException if the event has a filler SubscriberID and no SubscriberKey
   */
  static void fillMissingIds(Row event) {
    checkSubscriberIdentified(event);
    int missingIds = findUnusableIds(event);
    if (event.getMissingIdsColumn() >= 0) {
      setMissingIds(event, missingIds);
    }
    if (missingIds == 0) {
      return;
    }
    long provisionalId =
        event.getTable().name().equals(BuiltInTables.SENT.name())
            ? computeSendId(event.getLong(EVENT_DATE_INDEX))
            : UNKNOWN_ID;
    if ((missingIds & LIST_ID_BIT) != 0) {
      event.setLong(LIST_ID_INDEX, provisionalId);
    }
    if ((missingIds & BATCH_ID_BIT) != 0) {
      event.setLong(BATCH_ID_INDEX, provisionalId);
    }
    if ((missingIds & SUBSCRIBER_ID_BIT) != 0) {
      event.setLong(
          SUBSCRIBER_ID_INDEX, computeSubscriberId(event.getString(SUBSCRIBER_KEY_INDEX)));
    }
  }

  /**
   * Like {@link #fillMissingIds}, for only the SubscriberID of a row that starts with an event's
   * columns.
   */
  static void fillMissingSubscriberId(Row row) {
    checkSubscriberIdentified(row);
    if ((findUnusableIds(row) & SUBSCRIBER_ID_BIT) != 0) {
      row.setLong(SUBSCRIBER_ID_INDEX, computeSubscriberId(row.getString(SUBSCRIBER_KEY_INDEX)));
    }
  }

  private static void checkSubscriberIdentified(Row event) {
    if (event.isNull(SUBSCRIBER_KEY_INDEX)
        && !event.isNull(SUBSCRIBER_ID_INDEX)
        && event.getLong(SUBSCRIBER_ID_INDEX) <= 0) {
      throw new InvalidRowException(
          "SubscriberID %d is a filler, and SubscriberKey is missing"
              .formatted(event.getLong(SUBSCRIBER_ID_INDEX)));
    }
  }

  /**
   * Returns a bit for each id that is null, negative or a filler of 0. Marketing Cloud does use
   * BatchID 0, so that value is a filler only if another id is 0 too. Without a SubscriberKey no id
   * can be replaced, so the result is 0.
   */
  private static int findUnusableIds(Row event) {
    if (event.isNull(SUBSCRIBER_KEY_INDEX)) {
      return 0;
    }
    long listId = getIdOrUnknown(event, LIST_ID_INDEX);
    long batchId = getIdOrUnknown(event, BATCH_ID_INDEX);
    long subscriberId = getIdOrUnknown(event, SUBSCRIBER_ID_INDEX);
    boolean lacksBatchId = batchId < 0 || (batchId == 0 && (listId == 0 || subscriberId == 0));
    return (listId <= 0 ? LIST_ID_BIT : 0)
        | (lacksBatchId ? BATCH_ID_BIT : 0)
        | (subscriberId <= 0 ? SUBSCRIBER_ID_BIT : 0);
  }

  private static long getIdOrUnknown(Row event, int column) {
    return event.isNull(column) ? UNKNOWN_ID : event.getLong(column);
  }

  private static MessageDigest createSha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
