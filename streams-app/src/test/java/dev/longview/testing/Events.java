package dev.longview.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.json.Json;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Synthetic events, and a reference model of the history that they must produce. */
public final class Events {
  public static final Instant START = Instant.parse("2026-06-01T00:00:00Z");

  /**
   * An event whose other columns are derived from these components, so two rows with the same key
   * and time are identical.
   */
  public record Event(
      String table, long jobId, long batchId, long subscriberId, long offsetSeconds, int linkId) {
    public Map<String, Object> toColumnMap() {
      Map<String, Object> columns = new LinkedHashMap<>();
      columns.put("JobID", jobId);
      columns.put("ListID", 12L);
      columns.put("BatchID", batchId);
      columns.put("SubscriberID", subscriberId);
      columns.put("EventDate", START.plusSeconds(offsetSeconds));
      columns.put("SubscriberKey", "m-" + subscriberId);
      if (table.equals("clicks")) {
        columns.put("URL", "https://example.com/" + linkId);
      }
      return columns;
    }

    public Row toRow() {
      Row row = new Row(BuiltInTables.findByName(table).orElseThrow());
      toColumnMap().forEach(row::with);
      return row;
    }

    public String toJson() {
      return Json.write(toColumnMap());
    }

    private List<Long> getPrimaryKey() {
      return switch (table) {
        case "sent", "opens" -> List.of(jobId, batchId, subscriberId);
        case "clicks" -> List.of(jobId, batchId, subscriberId, offsetSeconds, (long) linkId);
        default -> List.of(jobId, batchId, subscriberId, offsetSeconds);
      };
    }
  }

  private Events() {}

  public static Event createOpen(long jobId, long subscriberId, long offsetSeconds) {
    return new Event("opens", jobId, 1, subscriberId, offsetSeconds, 0);
  }

  /** Generates events with sparse subscriber ids and frequent primary key collisions. */
  public static List<Event> generateRandom(Random random, int eventCount) {
    List<String> tables = List.of("sent", "opens", "opens", "clicks", "bounces");
    long[] subscriberIds = random.longs(1 + eventCount / 30, 1, 1L << 40).toArray();
    return Stream.generate(
            () -> {
              String table = tables.get(random.nextInt(tables.size()));
              return new Event(
                  table,
                  2_999_999_998L + random.nextInt(4),
                  random.nextInt(2),
                  subscriberIds[random.nextInt(subscriberIds.length)],
                  random.nextInt(table.equals("opens") ? 100_000 : 3),
                  random.nextInt(2));
            })
        .limit(eventCount)
        .toList();
  }

  /**
   * Distributes {@code events} over {@code deliveryCount} shuffled lists. Each event occurs at
   * least once, and some are duplicated.
   */
  public static List<List<Event>> splitIntoDeliveries(
      List<Event> events, Random random, int deliveryCount) {
    List<List<Event>> deliveries =
        Stream.<List<Event>>generate(ArrayList::new).limit(deliveryCount).toList();
    for (Event event : events) {
      do {
        deliveries.get(random.nextInt(deliveryCount)).add(event);
      } while (random.nextInt(3) == 0);
    }
    deliveries.forEach(delivery -> Collections.shuffle(delivery, random));
    return deliveries;
  }

  public static Set<Map<String, Object>> computeExpectedRows(List<Event> events, String table) {
    Map<List<Long>, Event> earliest = new HashMap<>();
    for (Event event : events) {
      if (event.table().equals(table)) {
        earliest.merge(
            event.getPrimaryKey(), event, (a, b) -> a.offsetSeconds() <= b.offsetSeconds() ? a : b);
      }
    }
    return earliest.values().stream().map(Event::toColumnMap).collect(Collectors.toSet());
  }

  public static Map<Object, Object> computeExpectedLastOpens(List<Event> events) {
    Map<Object, Object> latest = new HashMap<>();
    events.stream()
        .filter(event -> event.table().equals("opens"))
        .sorted(Comparator.comparingLong(Event::offsetSeconds))
        .forEach(open -> latest.put(open.subscriberId(), START.plusSeconds(open.offsetSeconds())));
    return latest;
  }

  /** Asserts that every event table matches the reference model. */
  public static void assertHistory(
      List<Event> events, Function<String, List<Map<String, Object>>> rowsByTable) {
    for (TableDefinition table : BuiltInTables.EVENTS) {
      List<Map<String, Object>> rows = rowsByTable.apply(table.name());
      Set<Map<String, Object>> expected = computeExpectedRows(events, table.name());
      assertThat(rows.size()).as("rows of " + table.name()).isEqualTo(expected.size());
      assertThat(Set.copyOf(rows).equals(expected)).as("values of " + table.name()).isTrue();
    }
    Map<Object, Object> lastOpens =
        rowsByTable.apply("last_opens").stream()
            .collect(Collectors.toMap(row -> row.get("SubscriberID"), row -> row.get("EventDate")));
    assertThat(lastOpens).isEqualTo(computeExpectedLastOpens(events));
    Set<Map<String, Object>> expectedOpens =
        events.stream()
            .filter(event -> event.table().equals("opens"))
            .map(Event::toColumnMap)
            .collect(Collectors.toSet());
    List<Map<String, Object>> openEvents = rowsByTable.apply("open_events");
    assertThat(openEvents.size()).as("rows of open_events").isEqualTo(expectedOpens.size());
    assertThat(Set.copyOf(openEvents).equals(expectedOpens)).as("values of open_events").isTrue();
  }
}
