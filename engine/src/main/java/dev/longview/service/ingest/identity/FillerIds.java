package dev.longview.service.ingest.identity;

import static dev.longview.schema.table.ProvisionalKey.BATCH_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.EVENT_DATE_INDEX;
import static dev.longview.schema.table.ProvisionalKey.JOB_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.LIST_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_KEY_INDEX;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.SubscriberKeys;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/**
 * Detects a positive SubscriberID that a load uses as a filler. A real id has two SubscriberKeys
 * after a key migration, or after it was assigned again, so two keys alone are no evidence. Examine
 * every row before using the result. Not thread-safe.
 */
final class FillerIds {
  private static final int MIN_FILLER_KEY_COUNT = 3;

  /** Bounds the heap for a file in which every id has an old and a new key. */
  private static final int MAX_CANDIDATE_COUNT = 10_000;

  private final LongSet fillers = new LongOpenHashSet();

  /** The folded keys of each id that consecutive rows have given to two keys. */
  private final Long2ObjectMap<Set<String>> keysByCandidate = new Long2ObjectOpenHashMap<>();

  private final ByteOutput lastKey = new ByteOutput();
  private long lastSubscriberId;
  private long lastJobId;
  private long lastBatchId;

  /** The time of the last row if it is a send, and otherwise 0. */
  private long lastSendTime;

  private boolean hasSeveralIds;

  /** Whether consecutive rows have given one email to two keys. */
  private boolean hasSharedEmail;

  /** Examines the next completed event of the load. */
  void observe(Row event) {
    long subscriberId = event.getLong(SUBSCRIBER_ID_INDEX);
    if (subscriberId < 0 || event.isNull(SUBSCRIBER_KEY_INDEX)) {
      return;
    }
    byte[] array = event.getArray(SUBSCRIBER_KEY_INDEX);
    int from = event.getOffset(SUBSCRIBER_KEY_INDEX);
    int length = event.getLength(SUBSCRIBER_KEY_INDEX);
    if (subscriberId != lastSubscriberId) {
      hasSeveralIds |= lastSubscriberId != 0;
      if (keysByCandidate.containsKey(subscriberId)) {
        addKey(subscriberId, SubscriberKeys.fold(event.getString(SUBSCRIBER_KEY_INDEX)));
      }
    } else if (!Arrays.equals(array, from, from + length, lastKey.getArray(), 0, lastKey.size())
        && !fillers.contains(subscriberId)) {
      compareWithLastRow(event);
    }
    lastSubscriberId = subscriberId;
    lastJobId = event.getLong(JOB_ID_INDEX);
    lastBatchId = event.getLong(BATCH_ID_INDEX);
    lastSendTime = getSendTime(event);
    lastKey.clear().write(array, from, length);
  }

  boolean isEmpty() {
    return fillers.isEmpty() && !isOnlyIdFiller();
  }

  boolean contains(long subscriberId) {
    return fillers.contains(subscriberId) || (subscriberId == lastSubscriberId && isOnlyIdFiller());
  }

  /** Whether {@code event} has a filler SubscriberID, and a SubscriberKey to use instead. */
  boolean matches(Row event) {
    return contains(event.getLong(SUBSCRIBER_ID_INDEX)) && !event.isNull(SUBSCRIBER_KEY_INDEX);
  }

  /** Makes a filler SubscriberID provisional, and also the ListID and BatchID if they repeat it. */
  void replaceIn(Row event) {
    if (!matches(event)) {
      return;
    }
    long filler = event.getLong(SUBSCRIBER_ID_INDEX);
    event.setNull(SUBSCRIBER_ID_INDEX);
    if (event.getLong(LIST_ID_INDEX) == filler) {
      event.setNull(LIST_ID_INDEX);
      if (event.getLong(BATCH_ID_INDEX) == filler) {
        event.setNull(BATCH_ID_INDEX);
      }
    }
    event.complete();
  }

  /** Whether the load has a single SubscriberID, which would merge the events of two keys. */
  private boolean isOnlyIdFiller() {
    return hasSharedEmail && !hasSeveralIds;
  }

  private void compareWithLastRow(Row event) {
    String key = SubscriberKeys.fold(event.getString(SUBSCRIBER_KEY_INDEX));
    String previousKey =
        SubscriberKeys.fold(new String(lastKey.getArray(), 0, lastKey.size(), UTF_8));
    if (key.equals(previousKey)) {
      return;
    }
    addKey(lastSubscriberId, previousKey);
    addKey(lastSubscriberId, key);
    long batchId = event.getLong(BATCH_ID_INDEX);
    if (event.getLong(JOB_ID_INDEX) != lastJobId
        || (batchId != lastBatchId && Math.min(batchId, lastBatchId) >= 0)) {
      return;
    }
    hasSharedEmail = true;
    long sendTime = getSendTime(event);
    boolean isSecondSendInBatch =
        batchId >= 0
            && lastBatchId >= 0
            && sendTime != 0
            && lastSendTime != 0
            && sendTime != lastSendTime;
    if (isSecondSendInBatch || event.getLong(LIST_ID_INDEX) == lastSubscriberId) {
      fillers.add(lastSubscriberId);
    }
  }

  private void addKey(long subscriberId, String key) {
    Set<String> keys = keysByCandidate.get(subscriberId);
    if (keys == null) {
      if (keysByCandidate.size() == MAX_CANDIDATE_COUNT) {
        keysByCandidate.clear();
      }
      keys = new HashSet<>();
      keysByCandidate.put(subscriberId, keys);
    }
    keys.add(key);
    if (keys.size() >= MIN_FILLER_KEY_COUNT) {
      fillers.add(subscriberId);
      keysByCandidate.remove(subscriberId);
    }
  }

  private static long getSendTime(Row event) {
    return event.getTable().name().equals(BuiltInTables.SENT.name())
        ? event.getLong(EVENT_DATE_INDEX)
        : 0;
  }
}
