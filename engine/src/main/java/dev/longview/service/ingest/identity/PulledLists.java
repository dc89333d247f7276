package dev.longview.service.ingest.identity;

import static dev.longview.schema.table.ProvisionalKey.BATCH_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.EVENT_DATE_INDEX;
import static dev.longview.schema.table.ProvisionalKey.JOB_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.LIST_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_KEY_INDEX;

import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.SubscriberKeys;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Gives pulled unsubscribes the ListIDs under which the history already has them, so that pulling
 * them again changes nothing. See {@link UnsubscribeMerger}.
 */
public final class PulledLists {
  private static final String STORED_LISTS_SQL =
      """
      SELECT JobID, BatchID, requested.key, requested.second, ListID FROM %s
      JOIN (SELECT unnest(?) AS job, unnest(?) AS batch, unnest(?) AS key, unnest(?) AS second) AS requested
        ON JobID = requested.job AND BatchID = requested.batch AND %s = requested.key
        AND epoch_ms(EventDate) // 1000 = requested.second
      WHERE ListID > 0 AND coalesce(_missing_ids, 0) & %d = 0
      """;

  /** Identifies the unsubscribes of one person from one email in one second. */
  private record GroupKey(long jobId, long batchId, String foldedKey, long epochSecond) {
    static GroupKey of(Row event) {
      return new GroupKey(
          event.getLong(JOB_ID_INDEX),
          event.getLong(BATCH_ID_INDEX),
          SubscriberKeys.fold(event.getString(SUBSCRIBER_KEY_INDEX)),
          Math.floorDiv(event.getLong(EVENT_DATE_INDEX), 1000L));
    }
  }

  private PulledLists() {}

  /** Changes the ListID of each unsubscribe among {@code events} that is stored with another. */
  public static void adoptStoredLists(ReadModel model, List<Row> events) {
    Map<GroupKey, List<Row>> groups =
        events.stream()
            .filter(event -> event.getTable().name().equals(BuiltInTables.UNSUBSCRIBES.name()))
            .filter(event -> !event.isNull(SUBSCRIBER_KEY_INDEX))
            .collect(Collectors.groupingBy(GroupKey::of));
    if (!groups.isEmpty()) {
      model
          .read(snapshot -> queryStoredLists(snapshot, List.copyOf(groups.keySet())))
          .forEach(
              (key, storedLists) -> pairLists(groups.getOrDefault(key, List.of()), storedLists));
    }
  }

  /**
   * Pairs each list that only the API has with one that only the history has, while any remains.
   */
  private static void pairLists(List<Row> events, SortedSet<Long> storedLists) {
    Map<Long, List<Row>> eventsByList =
        events.stream()
            .collect(
                Collectors.groupingBy(
                    event -> event.isNull(LIST_ID_INDEX) ? 0 : event.getLong(LIST_ID_INDEX),
                    TreeMap::new,
                    Collectors.toList()));
    SortedSet<Long> unpairedLists = new TreeSet<>(storedLists);
    unpairedLists.removeAll(eventsByList.keySet());
    eventsByList.forEach((listId, copies) -> {
      if (listId == 0) {
        copies.forEach(event -> event.setLong(LIST_ID_INDEX, storedLists.getFirst()));
      } else if (!storedLists.contains(listId) && !unpairedLists.isEmpty()) {
        long storedListId = unpairedLists.removeFirst();
        copies.forEach(event -> event.setLong(LIST_ID_INDEX, storedListId));
      }
    });
  }

  private static Map<GroupKey, SortedSet<Long>> queryStoredLists(
      Snapshot snapshot, List<GroupKey> keys) {
    Map<GroupKey, SortedSet<Long>> storedLists = new HashMap<>();
    snapshot.forEach(
        STORED_LISTS_SQL.formatted(
            Revisions.getCurrentTableName(BuiltInTables.UNSUBSCRIBES),
            SubscriberKeys.buildFoldExpression("SubscriberKey"),
            ProvisionalKey.LIST_ID_BIT),
        result ->
            storedLists
                .computeIfAbsent(
                    new GroupKey(
                        result.getLong(1),
                        result.getLong(2),
                        result.getString(3),
                        result.getLong(4)),
                    _ -> new TreeSet<>())
                .add(result.getLong(5)),
        keys.stream().map(GroupKey::jobId).toList(),
        keys.stream().map(GroupKey::batchId).toList(),
        keys.stream().map(GroupKey::foldedKey).toList(),
        keys.stream().map(GroupKey::epochSecond).toList());
    return storedLists;
  }
}
