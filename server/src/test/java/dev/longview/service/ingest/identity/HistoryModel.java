package dev.longview.service.ingest.identity;

import dev.longview.schema.table.ProvisionalKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Random events, their deliveries, and the history that those must produce. It shares no logic with
 * the resolver. Either some delivery supplies each id of a person's sends, or none has any id.
 */
final class HistoryModel {
  static final List<String> ID_COLUMNS = List.of("ListID", "BatchID", "SubscriberID");
  static final long CLIENT_ID = 7002;

  private static final Instant START = Instant.parse("2021-03-01T00:00:00Z");
  private static final List<String> OPTIONAL_COLUMNS =
      List.of("AccountID", "Domain", "TriggeredSendCustomerKey");

  enum Route {
    FILE,
    PULL,
    PRODUCER
  }

  /** One copy of an event. {@code values} omits the columns that the copy lacks. */
  record Delivery(String table, Route route, Map<String, Object> values) {}

  private final Random random;
  private final List<Delivery> deliveries = new ArrayList<>();
  private final Map<String, List<Map<String, Object>>> rowsByTable = new HashMap<>();
  private final Set<Instant> usedTimes = new HashSet<>();

  /**
   * Equal seeds give the same events and deliveries, for the people from {@code firstSubscriberId}.
   */
  HistoryModel(long seed, long firstSubscriberId, int personCount) {
    random = new Random(seed);
    for (long id = firstSubscriberId; id < firstSubscriberId + personCount; id++) {
      boolean isIdentified = random.nextInt(4) > 0;
      for (long jobId = 1; jobId <= 3; jobId++) {
        addJob(id, jobId, isIdentified);
      }
    }
  }

  List<Delivery> listDeliveries() {
    return deliveries;
  }

  List<Map<String, Object>> listRows(String table) {
    Comparator<Map<String, Object>> byTime =
        Comparator.comparing(row -> (Instant) getValue(row, "EventDate"));
    return switch (table) {
      case "opens" ->
          selectFirstOpens(List.of("JobID", "ListID", "BatchID", "SubscriberID"), byTime);
      case "last_opens" -> selectFirstOpens(List.of("SubscriberID"), byTime.reversed());
      default -> rowsByTable.getOrDefault(table.equals("open_events") ? "opens" : table, List.of());
    };
  }

  private List<Map<String, Object>> selectFirstOpens(
      List<String> key, Comparator<Map<String, Object>> order) {
    Map<List<Object>, Map<String, Object>> rows = new HashMap<>();
    listRows("open_events").stream()
        .sorted(order)
        .forEach(row ->
            rows.putIfAbsent(key.stream().map(column -> getValue(row, column)).toList(), row));
    return List.copyOf(rows.values());
  }

  /** Job 1 sends once. The others are journeys, and a response can belong to any earlier send. */
  private void addJob(long subscriberId, long jobId, boolean isIdentified) {
    List<Instant> sendTimes =
        Stream.generate(() -> createTimeAfter(START)).limit(jobId).sorted().toList();
    for (int batch = 0; batch < sendTimes.size(); batch++) {
      Map<String, Object> send = new HashMap<>();
      send.putAll(
          Map.of(
              "JobID",
              jobId,
              "ListID",
              10 + jobId,
              "BatchID",
              batch + 1L,
              "SubscriberID",
              subscriberId));
      send.putAll(
          Map.of("SubscriberKey", "person-" + subscriberId, "EventDate", sendTimes.get(batch)));
      send.putAll(
          Map.of("AccountID", 7000L, "Domain", "example.com", "TriggeredSendCustomerKey", "cart"));
      addEvent("sent", send, sendTimes, isIdentified);
      for (String table : List.of("opens", "opens", "opens", "clicks", "bounces")) {
        if (random.nextBoolean()) {
          Map<String, Object> response = new HashMap<>(send);
          response.put("EventDate", createTimeAfter(sendTimes.get(batch)));
          addEvent(table, response, sendTimes, isIdentified);
        }
      }
    }
  }

  private void addEvent(
      String table, Map<String, Object> event, List<Instant> sendTimes, boolean isIdentified) {
    Map<String, Object> row = new HashMap<>();
    boolean hasClientId = false;
    int remainingCount = 1 + random.nextInt(3);
    while (remainingCount-- > 0
        || (isIdentified && table.equals("sent") && !row.keySet().containsAll(ID_COLUMNS))) {
      Map<String, Object> values = new HashMap<>(event);
      boolean hasAllIds = random.nextInt(4) == 0;
      ID_COLUMNS.stream()
          .filter(_ -> !isIdentified || (!hasAllIds && random.nextBoolean()))
          .forEach(values::remove);
      OPTIONAL_COLUMNS.stream().filter(_ -> random.nextBoolean()).forEach(values::remove);
      Route route = Route.values()[random.nextInt(Route.values().length)];
      if (route == Route.PULL) {
        values.remove("AccountID");
        hasClientId = true;
      }
      row.putAll(values);
      deliveries.add(new Delivery(table, route, values));
    }
    if (hasClientId) {
      row.putIfAbsent("AccountID", CLIENT_ID);
    }
    addMissingIds(row, event, sendTimes, isIdentified);
    rowsByTable.computeIfAbsent(table, _ -> new ArrayList<>()).add(row);
  }

  private static void addMissingIds(
      Map<String, Object> row,
      Map<String, Object> event,
      List<Instant> sendTimes,
      boolean isIdentified) {
    Instant time = (Instant) getValue(event, "EventDate");
    List<Instant> earlierSends =
        sendTimes.stream().filter(sendTime -> !sendTime.isAfter(time)).toList();
    long provisionalId = -earlierSends.getLast().getEpochSecond();
    if (isIdentified) {
      row.putIfAbsent("ListID", getValue(event, "ListID"));
      row.putIfAbsent(
          "BatchID", earlierSends.size() == 1 ? getValue(event, "BatchID") : provisionalId);
      row.putIfAbsent("SubscriberID", getValue(event, "SubscriberID"));
    } else {
      row.putAll(Map.of("ListID", provisionalId, "BatchID", provisionalId));
      row.put(
          "SubscriberID",
          ProvisionalKey.computeSubscriberId((String) getValue(event, "SubscriberKey")));
    }
  }

  /** No two events have the same time, because a tie in {@code last_opens} has no fixed winner. */
  private Instant createTimeAfter(Instant earliest) {
    Instant time;
    do {
      time = earliest.plusSeconds(600L * random.nextInt(1, 50_000));
    } while (!usedTimes.add(time));
    return time;
  }

  private static Object getValue(Map<String, Object> row, String column) {
    return Objects.requireNonNull(row.get(column));
  }
}
