package dev.longview.service.ingest.soap;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.source.soap.Query;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Gatherers;

/**
 * Reads status changes, list memberships and subscribers into a load. The API can't select
 * subscribers by modification date, so the changed ones are found through their status changes and
 * their rows in the All Subscribers list, and are then requested by key.
 */
final class SubscriberReader {
  private static final String ALL_SUBSCRIBERS = "All Subscribers";
  private static final int MAX_FILTER_VALUES = 100;

  /** A page has 25 times the rows of a request by key, so more keys cost more than a full read. */
  private static final int STORED_ROWS_PER_CHANGED_KEY = 25;

  /** The upper limit bounds the memory of {@link #changedKeys}. */
  private static final int MAX_CHANGED_KEYS = 200_000;

  private static final int LIST_ID_INDEX = BuiltInTables.LIST_SUBSCRIBERS.indexOf("ListID");
  private static final int LIST_NAME_INDEX = BuiltInTables.LIST_SUBSCRIBERS.indexOf("ListName");

  private final ObjectReader reader;
  private final SubscriberPlan plan;
  private final Instant now;
  private final Progress progress;
  private final int maxChangedKeyCount;
  private final Map<Long, Row> listsById = new TreeMap<>();
  private final Set<String> changedKeys = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private boolean needsFullRead;
  private long masterListId;

  SubscriberReader(ObjectReader reader, SubscriberPlan plan, Instant now, Progress progress) {
    this.reader = reader;
    this.plan = plan;
    this.now = now;
    this.progress = progress;
    maxChangedKeyCount =
        Math.clamp(
            plan.storedCount() / STORED_ROWS_PER_CHANGED_KEY, MAX_FILTER_VALUES, MAX_CHANGED_KEYS);
    needsFullRead = !plan.isIncremental();
  }

  void readAll() {
    boolean hasStatusChanges = plan.statusChangesFrom().map(this::readStatusChanges).orElse(false);
    boolean hasMemberChanges =
        plan.membersFrom().map(this::readListMembers).orElse(false) && masterListId != 0;
    progress.update("Pulling subscribers", 0, 0);
    boolean hasAllChanges = hasStatusChanges && hasMemberChanges;
    if (needsFullRead || (!hasAllChanges && plan.isFullReadAllowed())) {
      reader.readWindow(
          BuiltInTables.SUBSCRIBERS, SubscriberPlan.FULL_READ, now, this::readAllSubscribers);
    } else if (hasAllChanges) {
      reader.readWindow(
          BuiltInTables.SUBSCRIBERS,
          plan.subscribersFrom(),
          now,
          () -> reader.retrieveRows(createKeyQueries(), reader::stageRow));
    }
  }

  private boolean readStatusChanges(Instant start) {
    progress.update("Pulling status_changes", 0, 0);
    Instant from = plan.includeSubscriberChanges(start);
    List<Query.StatusChanges> queries =
        ObjectReader.splitPeriod(from, now).stream()
            .map(range -> new Query.StatusChanges(range.from(), range.to()))
            .toList();
    return reader.readWindow(
        BuiltInTables.STATUS_CHANGES,
        from,
        now,
        () -> reader.retrieveRows(queries, this::stageChange));
  }

  private boolean readListMembers(Instant start) {
    progress.update("Pulling list_subscribers", 0, 0);
    Instant from = plan.includeSubscriberChanges(start);
    return reader.readWindow(
        BuiltInTables.LIST_SUBSCRIBERS,
        from,
        now,
        () -> {
          readLists();
          reader.retrieveRows(createMemberQueries(from), this::stageMember);
        });
  }

  private void readLists() {
    reader.retrieveRows(List.of(new Query.Lists(false)), this::recordList);
    masterListId =
        listsById.entrySet().stream()
            .filter(list -> ALL_SUBSCRIBERS.equals(list.getValue().get(LIST_NAME_INDEX)))
            .mapToLong(Map.Entry::getKey)
            .findFirst()
            .orElse(0);
    reader.retrieveRows(List.of(new Query.Lists(true)), this::recordList);
  }

  private void recordList(Row list) {
    listsById.put(list.getLong(LIST_ID_INDEX), list);
  }

  /** Each business unit would repeat the All Subscribers list, with a status of its own. */
  private List<Query> createMemberQueries(Instant from) {
    List<List<Long>> listIdGroups = new ArrayList<>();
    if (masterListId != 0) {
      listIdGroups.add(List.of(masterListId));
    }
    listsById.keySet().stream()
        .filter(listId -> listId != masterListId)
        .gather(Gatherers.windowFixed(MAX_FILTER_VALUES))
        .forEach(listIdGroups::add);
    List<Query> queries = new ArrayList<>();
    for (List<Long> listIds : listIdGroups) {
      boolean spansUnits = !listIds.contains(masterListId);
      if (from.equals(SubscriberPlan.FULL_READ)) {
        queries.add(new Query.ListMembers(listIds, spansUnits, null));
      } else {
        for (Query.MemberDate date : Query.MemberDate.values()) {
          queries.add(
              new Query.ListMembers(listIds, spansUnits, new Query.MemberChange(date, from, now)));
        }
      }
    }
    return queries;
  }

  private void stageMember(Row member) {
    Object listId = member.get(LIST_ID_INDEX);
    Row list = listId == null ? null : listsById.get(listId);
    if (list != null && !list.isNull(LIST_NAME_INDEX)) {
      member.copyColumn(LIST_NAME_INDEX, list, LIST_NAME_INDEX);
    }
    if (Objects.equals(listId, masterListId)) {
      stageChange(member);
    } else {
      reader.stageRow(member);
    }
  }

  /** Stages a row that shows that its subscriber may have changed. */
  private void stageChange(Row row) {
    if (!needsFullRead
        && row.get(row.getTable().indexOf(BuiltInTables.SUBSCRIBER_KEY)) instanceof String key) {
      changedKeys.add(key);
      needsFullRead = changedKeys.size() > maxChangedKeyCount || !Query.isValidKey(key);
    }
    reader.stageRow(row);
  }

  private List<Query.SubscribersByKey> createKeyQueries() {
    return changedKeys.stream()
        .gather(Gatherers.windowFixed(MAX_FILTER_VALUES))
        .map(Query.SubscribersByKey::new)
        .toList();
  }

  private void readAllSubscribers() {
    if (plan.storedCount() == 0) {
      // Once the table has a row, it is the base of the inactive segment.
      reader.stageAllOrNone(BuiltInTables.SUBSCRIBERS, new Query.Subscribers());
    } else {
      reader.retrieveRows(List.of(new Query.Subscribers()), reader::stageRow);
    }
  }
}
