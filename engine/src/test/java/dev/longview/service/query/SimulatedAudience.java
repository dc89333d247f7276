package dev.longview.service.query;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Generates 18 months of email for people whose reading is known, and adds the opens and clicks of
 * privacy proxies, Gmail's prefetching and link scanners. It models their behaviour without the
 * thresholds of the flagging rules, so some machine events pass them and some readers don't.
 */
final class SimulatedAudience {
  static final Instant END = Instant.parse("2026-11-01T00:00:00Z");
  private static final int DAY_COUNT = 546;
  private static final Instant START = END.minus(Duration.ofDays(DAY_COUNT));
  private static final String UNSPECIFIED = "Unspecified";

  /**
   * @param detail the EmailClient of an open, or the URL of a click
   */
  record Event(long person, long job, Instant time, @Nullable String detail, boolean isMachine) {}

  final List<Event> sends = new ArrayList<>();
  final List<Event> opens = new ArrayList<>();
  final List<Event> clicks = new ArrayList<>();
  final Map<Long, Instant> joinTimes = new TreeMap<>();

  /** When each person last read an email, whether or not that caused an event. */
  final Map<Long, Instant> lastReadTimes = new HashMap<>();

  private final Random random;
  private final boolean hasUserAgents;
  private final Set<List<Object>> eventKeys = new HashSet<>();

  SimulatedAudience(long seed, int personCount, boolean hasUserAgents) {
    random = new Random(seed);
    this.hasUserAgents = hasUserAgents;
    LongStream.rangeClosed(1, personCount).forEach(this::simulatePerson);
    opens.sort(Comparator.comparing(Event::time));
  }

  void insertInto(InMemoryTables tables) throws SQLException {
    for (Map.Entry<Long, Instant> person : joinTimes.entrySet()) {
      tables.appendRow(
          new Row(BuiltInTables.SUBSCRIBERS)
              .with("SubscriberID", person.getKey())
              .with("SubscriberKey", "p" + person.getKey())
              .with("DateJoined", person.getValue()));
    }
    for (Event send : sends) {
      tables.appendRow(toRow(BuiltInTables.SENT, send));
    }
    for (Event open : opens) {
      tables.appendRow(toRow(BuiltInTables.OPEN_EVENTS, open).with("EmailClient", open.detail()));
    }
    for (Event click : clicks) {
      tables.appendRow(toRow(BuiltInTables.CLICKS, click).with("URL", click.detail()));
    }
    tables.execute(
        """
        INSERT INTO opens SELECT DISTINCT ON (JobID, SubscriberID) * FROM open_events ORDER BY EventDate;
        INSERT INTO last_opens SELECT DISTINCT ON (SubscriberID) * FROM open_events ORDER BY EventDate DESC
        """);
  }

  private static Row toRow(TableDefinition table, Event event) {
    return new Row(table)
        .with("JobID", event.job())
        .with("ListID", 1L)
        .with("BatchID", 1L)
        .with("SubscriberID", event.person())
        .with("SubscriberKey", "p" + event.person())
        .with("EventDate", event.time());
  }

  private void simulatePerson(long person) {
    int firstDay = drawBoolean(0.8) ? 0 : random.nextInt(DAY_COUNT);
    joinTimes.put(person, START.plus(Duration.ofDays(firstDay)));
    int intervalDays = drawBoolean(0.2) ? 30 : drawBoolean(0.6) ? 7 : 3;
    double readRate = drawBoolean(0.3) ? 0 : Math.pow(random.nextDouble(), 2);
    int lapseDay = drawBoolean(0.3) ? random.nextInt(DAY_COUNT) : DAY_COUNT;
    double clickRate = random.nextDouble(0.3);
    int proxyDay =
        !drawBoolean(0.45) ? DAY_COUNT : drawBoolean(0.8) ? 0 : random.nextInt(DAY_COUNT);
    double proxyRate = random.nextDouble(0.7, 1);
    double prefetchRate = drawBoolean(0.25) ? 0.03 : 0;
    double scanRate = drawBoolean(0.1) ? random.nextDouble(0.3, 1) : 0;
    String client = drawBoolean(0.03) ? UNSPECIFIED : "Outlook";
    for (int day = firstDay + 1; day < DAY_COUNT; day += intervalDays) {
      Event send =
          new Event(person, day, START.plus(Duration.ofDays(day)).plusSeconds(36_000), null, false);
      sends.add(send);
      boolean isCached = day >= proxyDay && drawBoolean(proxyRate);
      if (isCached) {
        addEvent(opens, send, drawDelay(1800, 1.5), UNSPECIFIED, true);
      }
      if (isCached && drawBoolean(0.02)) {
        addEvent(opens, send, drawDelay(86_400, 1), UNSPECIFIED, true);
      }
      if (day < proxyDay && drawBoolean(prefetchRate)) {
        addEvent(opens, send, drawDelay(4, 0.7), "Gmail", true);
      }
      if (drawBoolean(scanRate)) {
        simulateScan(send);
      }
      if (day < lapseDay && drawBoolean(readRate)) {
        simulateRead(send, isCached ? null : day >= proxyDay ? UNSPECIFIED : client, clickRate);
      }
    }
  }

  private void simulateScan(Event send) {
    long delay = drawDelay(5, 1);
    if (drawBoolean(0.5)) {
      addEvent(opens, send, delay, "Outlook", true);
    }
    for (int link = random.nextInt(6); link >= 0; link--) {
      addEvent(clicks, send, delay + random.nextInt(2), "https://example.com/" + link, true);
    }
  }

  /** A null {@code client} means that the images are cached, so that no open is recorded. */
  private void simulateRead(Event send, @Nullable String client, double clickRate) {
    long delay = drawDelay(7200, 2);
    if (!send.time().plusSeconds(delay).isBefore(END)) {
      return;
    }
    lastReadTimes.merge(
        send.person(),
        send.time().plusSeconds(delay),
        BinaryOperator.maxBy(Comparator.<Instant>naturalOrder()));
    if (client != null) {
      addEvent(opens, send, delay, client, false);
    }
    if (client != null && drawBoolean(0.2)) {
      addEvent(opens, send, delay + drawDelay(3600, 1), client, false);
    }
    if (drawBoolean(clickRate)) {
      addEvent(
          clicks,
          send,
          delay + drawDelay(20, 1),
          "https://example.com/" + random.nextInt(6),
          false);
    }
  }

  private void addEvent(
      List<Event> events, Event send, long delaySeconds, String detail, boolean isMachine) {
    Instant time = send.time().plusSeconds(delaySeconds);
    boolean isClick = detail.startsWith("https:");
    if (time.isBefore(END)
        && eventKeys.add(List.of(send.person(), send.job(), time, isClick ? detail : ""))) {
      events.add(
          new Event(
              send.person(),
              send.job(),
              time,
              isClick || hasUserAgents ? detail : null,
              isMachine));
    }
  }

  /** Draws seconds from a log-normal distribution. */
  private long drawDelay(double medianSeconds, double sigma) {
    return Math.round(medianSeconds * Math.exp(sigma * random.nextGaussian()));
  }

  private boolean drawBoolean(double probability) {
    return random.nextDouble() < probability;
  }
}
