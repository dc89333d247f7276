package dev.longview.faults;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The expected contents of the history, derived from the specification alone: it shares no code
 * with Longview. An operation that was attempted but not acknowledged may or may not have taken
 * effect. Thread-safe.
 */
final class ReferenceModel {
  /** One event of {@code sent} or {@code opens}. Its date is in epoch seconds. */
  record Event(String table, long job, long subscriber, long date) {}

  /**
   * A row's primary key. Rows of {@code last_opens} have job 0, and only {@code open_events} has a
   * date.
   */
  record RowKey(String table, long job, long subscriber, long date) {
    RowKey(String table, long job, long subscriber) {
      this(table, job, subscriber, 0);
    }
  }

  private final Set<Map.Entry<RowKey, Long>> attemptedRows = new HashSet<>();
  private final Set<Event> acknowledged = new HashSet<>();

  /** Live events that Kafka has acknowledged and that no check has yet found in the read model. */
  private final Set<Event> pendingLiveEvents = new HashSet<>();

  private final Set<Long> erasureStarted = new HashSet<>();
  private final Set<Long> erasureCompleted = new HashSet<>();
  private long mayExpireBefore;
  private long purgedBefore;

  synchronized void recordAttempted(Collection<Event> events) {
    events.forEach(event ->
        listRowKeys(event).forEach(key -> attemptedRows.add(Map.entry(key, event.date()))));
  }

  synchronized void recordAcknowledged(Collection<Event> events) {
    acknowledged.addAll(events);
  }

  synchronized void addPendingLiveEvents(Collection<Event> events) {
    pendingLiveEvents.addAll(events);
  }

  /** Records a reported loss, which may include only live events that no check has found. */
  synchronized void discardPendingLiveEvents() {
    pendingLiveEvents.clear();
  }

  /** Requires every acknowledged live event from now on, whatever a repair reports. */
  synchronized void requirePendingLiveEvents() {
    acknowledged.addAll(pendingLiveEvents);
    pendingLiveEvents.clear();
  }

  synchronized List<String> findMissingLiveEvents(Map<RowKey, Long> rows) {
    return findMissingEvents(pendingLiveEvents, rows);
  }

  synchronized void recordErasureStarted(long subscriber) {
    erasureStarted.add(subscriber);
  }

  synchronized void recordErasureCompleted(long subscriber) {
    erasureCompleted.add(subscriber);
  }

  synchronized void recordCutoff(long cutoff) {
    mayExpireBefore = Math.max(mayExpireBefore, cutoff);
  }

  /**
   * Records that the clock has moved back to a date that no event contradicts, which Longview
   * treats as a correction. Rows dated at or after {@code cutoff} may be inserted again until the
   * next purge at the correct date.
   */
  synchronized void allowReadmission(long cutoff) {
    purgedBefore = Math.min(purgedBefore, cutoff);
  }

  synchronized void recordPurge(long cutoff) {
    purgedBefore = Math.max(purgedBefore, cutoff);
    acknowledged.removeIf(event -> event.date() < cutoff);
  }

  /**
   * Returns the invariant violations in {@code rows}, taken as the history's current rows. Ignores
   * pending live events.
   */
  synchronized List<String> findViolations(Map<RowKey, Long> rows) {
    List<String> violations = new ArrayList<>(findMissingEvents(acknowledged, rows));
    rows.forEach((key, date) -> {
      if (!attemptedRows.contains(Map.entry(key, date))) {
        violations.add("never submitted: " + key);
      } else if (erasureCompleted.contains(key.subscriber())) {
        violations.add("present after erasure: " + key);
      } else if (date < purgedBefore) {
        violations.add("present after purge: " + key);
      }
    });
    return violations;
  }

  /**
   * Returns a message for each of {@code events} that {@code rows} doesn't reflect, although it
   * can't have expired or been erased.
   */
  synchronized List<String> findMissingEvents(Collection<Event> events, Map<RowKey, Long> rows) {
    List<String> lost = new ArrayList<>();
    for (Event event : events) {
      if (event.date() >= mayExpireBefore && !erasureStarted.contains(event.subscriber())) {
        for (RowKey key : listRowKeys(event)) {
          Long storedDate = rows.get(key);
          if (storedDate == null
              || (key.job() == 0 ? storedDate < event.date() : storedDate > event.date())) {
            lost.add("lost: " + event + " from " + key.table());
          }
        }
      }
    }
    return lost;
  }

  /** Returns the expected current contents of a version that contained {@code rows}. */
  synchronized Map<RowKey, Long> excludeErasedRows(Map<RowKey, Long> rows) {
    Map<RowKey, Long> remaining = new HashMap<>(rows);
    remaining.keySet().removeIf(key -> erasureCompleted.contains(key.subscriber()));
    return remaining;
  }

  private static List<RowKey> listRowKeys(Event event) {
    RowKey primaryTableKey = new RowKey(event.table(), event.job(), event.subscriber());
    return event.table().equals("opens")
        ? List.of(
            primaryTableKey,
            new RowKey("last_opens", 0, event.subscriber()),
            new RowKey("open_events", event.job(), event.subscriber(), event.date()))
        : List.of(primaryTableKey);
  }
}
