package dev.longview.service.ingest.nearmatch;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.SubscriberKeys;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ingest.nearmatch.Comparison.Recipient;
import dev.longview.service.ingest.nearmatch.Comparison.Send;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A sample of a load's events in one table: all events of a subset of subscribers, chosen by hash.
 * The sampling rate halves whenever the sample is full, so the sample is bounded and uniform for
 * any load.
 */
final class EventSample {
  private static final int MAX_EVENT_COUNT = 8_192;

  /**
   * Time zone offsets differ by less than this, and a daily send repeats at exactly this interval.
   */
  private static final long DAY_MILLIS = Duration.ofDays(1).toMillis();

  /** Some time zones, such as India's, have half-hour offsets. */
  private static final long HALF_HOUR_MILLIS = Duration.ofMinutes(30).toMillis();

  private static final int NO_FILE = -1;

  private record Event(
      Send send,
      int fileIndex,
      long timeMillis,
      @Nullable String subscriberKey,
      @Nullable Object link,
      @Nullable Object unique) {

    /** A provisional id is negative, and format 1 stored a filler ListID as 0. */
    boolean hasAllIds() {
      return send.recipient().listId() > 0
          && send.recipient().subscriberId() >= 0
          && send.batchId() >= 0;
    }

    /** Returns the keys of the groups of events that this one is compared with. */
    List<Object> listGroupKeys() {
      return subscriberKey == null
          ? List.of(send.recipient())
          : List.of(send.recipient(), new Person(send.recipient().jobId(), subscriberKey));
    }
  }

  /** Matches an event that lacks an id with the other copies of it. */
  private record Person(long jobId, String subscriberKey) {}

  private record SendInFile(Send send, int fileIndex) {}

  private final TableDefinition table;
  private final int[] idColumnIndexes;
  private final int timeColumnIndex;
  private final int keyColumnIndex;
  private final int linkColumnIndex;
  private final int uniqueColumnIndex;
  private final List<Event> events = new ArrayList<>();
  private long hashLimit = Long.MAX_VALUE;

  EventSample(TableDefinition table) {
    this.table = table;
    idColumnIndexes =
        List.of("JobID", "ListID", BuiltInTables.SUBSCRIBER_ID, "BatchID").stream()
            .mapToInt(table::indexOf)
            .toArray();
    timeColumnIndex = table.indexOf(BuiltInTables.EVENT_DATE);
    keyColumnIndex = table.indexOf(BuiltInTables.SUBSCRIBER_KEY);
    linkColumnIndex = table.indexOf("URLDigest");
    uniqueColumnIndex = table.indexOf("IsUnique");
  }

  /** Adds {@code row} if its subscriber is sampled. */
  void offer(Row row, int fileIndex) {
    if (!isSampled(row.getLong(idColumnIndexes[2]))) {
      return;
    }
    events.add(toEvent(row, fileIndex));
    while (events.size() > MAX_EVENT_COUNT) {
      hashLimit /= 2;
      events.removeIf(event -> !isSampled(event.send().recipient().subscriberId()));
    }
  }

  // The multiplier differs from the partitioner's, and the second round mixes the low bits again.
  private boolean isSampled(long subscriberId) {
    long hash = subscriberId * 0xBF58476D1CE4E5B9L;
    return (((hash ^ (hash >>> 31)) * 0x94D049BB133111EBL) >>> 1) < hashLimit;
  }

  private Event toEvent(Row row, int fileIndex) {
    Recipient recipient =
        new Recipient(
            row.getLong(idColumnIndexes[0]),
            row.getLong(idColumnIndexes[1]),
            row.getLong(idColumnIndexes[2]));
    return new Event(
        new Send(recipient, row.isNull(idColumnIndexes[3]) ? -1 : row.getLong(idColumnIndexes[3])),
        fileIndex,
        row.getLong(timeColumnIndex),
        row.isNull(keyColumnIndex) ? null : SubscriberKeys.fold(row.getString(keyColumnIndex)),
        linkColumnIndex < 0 ? null : row.get(linkColumnIndex),
        uniqueColumnIndex < 0 ? null : row.get(uniqueColumnIndex));
  }

  /**
   * Compares the sample with the stored events of its jobs and subscribers, within one day of its
   * time range.
   */
  List<Comparison> compareWithStored(Snapshot snapshot) {
    if (events.isEmpty()) {
      return List.of();
    }
    Map<Object, List<Event>> groups = groupEvents();
    LongSummaryStatistics times = events.stream().mapToLong(Event::timeMillis).summaryStatistics();
    Map<SendInFile, Comparison> closestMatches = new LinkedHashMap<>();
    snapshot.forEachRevision(
        table,
        Revisions.CURRENT,
        """
        EventDate BETWEEN to_timestamp(%d) AND to_timestamp(%d)
        AND JobID IN (SELECT unnest(string_split(?, ','))::BIGINT)
        AND (SubscriberID IN (SELECT unnest(string_split(?, ','))::BIGINT)
          OR %s IN (SELECT unnest(?)))
        """
            .formatted(
                (times.getMin() - DAY_MILLIS) / 1000,
                (times.getMax() + DAY_MILLIS) / 1000,
                SubscriberKeys.buildFoldExpression("SubscriberKey")),
        row -> {
          Event stored = toEvent(row.row(), NO_FILE);
          for (Object groupKey : stored.listGroupKeys()) {
            groups
                .getOrDefault(groupKey, List.of())
                .forEach(event -> recordMatch(event, stored, closestMatches));
          }
        },
        joinDistinctIds(Recipient::jobId),
        joinDistinctIds(Recipient::subscriberId),
        events.stream()
            .flatMap(event -> Stream.ofNullable(event.subscriberKey()))
            .distinct()
            .toList());
    return List.copyOf(closestMatches.values());
  }

  /**
   * Compares each file's events with those of the files before it. It omits the sends that {@code
   * storedComparisons} found in the history unchanged, since loading them adds no row.
   */
  List<Comparison> compareFiles(List<Comparison> storedComparisons) {
    Map<SendInFile, Comparison> closestMatches = new LinkedHashMap<>();
    for (List<Event> recipientEvents : groupEvents().values()) {
      for (Event event : recipientEvents) {
        recipientEvents.stream()
            .takeWhile(earlier -> earlier.fileIndex() < event.fileIndex())
            .forEach(earlier -> recordMatch(event, earlier, closestMatches));
      }
    }
    storedComparisons.stream()
        .filter(comparison -> comparison.match().equals(Overlap.Match.SAME))
        .forEach(comparison ->
            closestMatches.remove(new SendInFile(comparison.send(), comparison.fileIndex())));
    return List.copyOf(closestMatches.values());
  }

  private Map<Object, List<Event>> groupEvents() {
    Map<Object, List<Event>> groups = new LinkedHashMap<>();
    for (Event event : events) {
      event
          .listGroupKeys()
          .forEach(key -> groups.computeIfAbsent(key, _ -> new ArrayList<>()).add(event));
    }
    return groups;
  }

  /**
   * A file has one row per repeated open of a send, so each send counts once, by its closest match.
   */
  private void recordMatch(Event event, Event other, Map<SendInFile, Comparison> closestMatches) {
    Overlap.Match match = classifyMatch(event, other);
    if (match != null) {
      closestMatches.merge(
          new SendInFile(event.send(), event.fileIndex()),
          new Comparison(table.name(), event.send(), event.fileIndex(), other.fileIndex(), match),
          Comparison::selectCloser);
    }
  }

  /** Classifies {@code event} against {@code other}. Returns null if they are unrelated. */
  private static Overlap.@Nullable Match classifyMatch(Event event, Event other) {
    if (!isEqualOrNull(event.subscriberKey(), other.subscriberKey())) {
      // The SubscriberID is a constant filler, or was assigned again.
      return null;
    }
    boolean hasAllIds = event.hasAllIds() && other.hasAllIds();
    if (hasAllIds && !event.send().recipient().equals(other.send().recipient())) {
      return null;
    }
    long shiftMillis = event.timeMillis() - other.timeMillis();
    boolean sameBatch =
        event.send().batchId() == other.send().batchId()
            || event.send().batchId() < 0
            || other.send().batchId() < 0;
    if (shiftMillis == 0) {
      return sameBatch ? Overlap.Match.SAME : hasAllIds ? Overlap.Match.OTHER_BATCH : null;
    }
    if (!sameBatch) {
      // The email was sent again.
      return null;
    }
    boolean isPossibleZoneOffset =
        shiftMillis % HALF_HOUR_MILLIS == 0 && Math.abs(shiftMillis) < DAY_MILLIS;
    return isPossibleZoneOffset
            && isEqualOrNull(event.link(), other.link())
            && isEqualOrNull(event.unique(), other.unique())
        ? Overlap.Match.ofShift(Duration.ofMillis(shiftMillis))
        : Overlap.Match.OTHER_EVENT;
  }

  private static boolean isEqualOrNull(@Nullable Object one, @Nullable Object other) {
    return one == null || other == null || one.equals(other);
  }

  private String joinDistinctIds(ToLongFunction<Recipient> id) {
    return events.stream()
        .map(event -> event.send().recipient())
        .mapToLong(id)
        .distinct()
        .mapToObj(Long::toString)
        .collect(Collectors.joining(","));
  }
}
