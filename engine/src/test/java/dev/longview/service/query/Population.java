package dev.longview.service.query;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A random history, held in lists, whose subscribers cover every edge case. */
final class Population {
  static final Instant NOW = Instant.parse("2026-11-01T15:00:00Z");
  static final int DAY_COUNT = 500;
  static final int JOB_COUNT = 100;

  /**
   * One event. {@code person} is its true owner; {@code key} is the SubscriberKey as loaded, which
   * may be null or differ in case.
   */
  record GeneratedEvent(
      String table,
      String person,
      @Nullable String key,
      long id,
      long job,
      long batch,
      Instant eventTime,
      @Nullable String detail) {
    List<Long> getEmailId() {
      return List.of(job, batch, id);
    }

    boolean isInTable(String tableName) {
      return table.equals(tableName);
    }
  }

  record Subscriber(String person, long id, @Nullable Instant joined, String status) {}

  final List<GeneratedEvent> events = new ArrayList<>();
  final List<Subscriber> subscribers = new ArrayList<>();
  private final Random random = new Random(4);

  Population() {
    for (int number = 1; number <= 160; number++) {
      addPerson(number);
    }
    addNamedPerson("eight-months", 9001, 240, 240);
    addNamedPerson("reopener", 9002, 450, 30);
    addNamedPerson("long-gone", 9003, 450, 440);
  }

  List<Row> createEventRows() {
    return events.stream().map(Population::toRow).toList();
  }

  List<Row> createSubscriberRows() {
    return subscribers.stream()
        .map(subscriber ->
            new Row(BuiltInTables.SUBSCRIBERS)
                .with("SubscriberID", subscriber.id())
                .with("SubscriberKey", subscriber.person())
                .with("DateJoined", subscriber.joined())
                .with("Status", subscriber.status()))
        .toList();
  }

  /** Every job but the first has a name. */
  List<Row> createJobRows() {
    return LongStream.range(1, JOB_COUNT)
        .mapToObj(
            job -> new Row(BuiltInTables.JOBS).with("JobID", job).with("EmailName", "Email " + job))
        .toList();
  }

  /** Returns the events that are stored as their own row: all except repeated opens. */
  List<GeneratedEvent> listStoredEvents() {
    Set<List<Long>> openedEmails = new HashSet<>();
    return events.stream()
        .sorted(Comparator.comparing(GeneratedEvent::eventTime))
        .filter(event -> !event.isInTable("opens") || openedEmails.add(event.getEmailId()))
        .toList();
  }

  private void addPerson(int number) {
    String person = "member-" + number;
    int firstJob = number % 7 == 0 ? random.nextInt(JOB_COUNT) : 0;
    int engagementEndJob = number % 2 == 0 ? JOB_COUNT : random.nextInt(JOB_COUNT / 2);
    int lastJob = number % 11 == 0 ? random.nextInt(JOB_COUNT) : JOB_COUNT;
    boolean hasTwoIds = number % 5 == 0;
    for (int job = firstJob; job < lastJob; job++) {
      long id = hasTwoIds && job > 40 ? number + 1000 : number;
      Instant eventTime =
          subtractDaysFromNow(DAY_COUNT - 5 * job - random.nextInt(4))
              .plusSeconds(random.nextInt(3600));
      // Person 26 has no key in sends and no subscribers row, so only their response events
      // identify them.
      String key = number == 26 ? null : person;
      GeneratedEvent sent =
          new GeneratedEvent("sent", person, key, id, job, random.nextInt(2), eventTime, null);
      events.add(sent);
      addResponses(sent, job < engagementEndJob);
    }
    if (number % 13 != 0) {
      Instant joined = number % 17 == 0 ? null : subtractDaysFromNow(DAY_COUNT + 1 - 5 * firstJob);
      String status = number % 19 == 0 ? "Held" : number % 23 == 0 ? "unsubscribed" : "active";
      subscribers.add(new Subscriber(person, hasTwoIds ? number + 1000 : number, joined, status));
    }
  }

  private void addResponses(GeneratedEvent sent, boolean engaged) {
    if (engaged && random.nextInt(3) == 0) {
      addResponse(sent, "opens", 60 + random.nextInt(90_000), null);
    }
    if (engaged && random.nextInt(8) == 0) {
      int delaySeconds = random.nextBoolean() ? random.nextInt(20) : 600;
      for (int link = random.nextInt(4); link >= 0; link--) {
        addResponse(
            sent, "clicks", delaySeconds += random.nextInt(3), "https://example.com/" + link);
      }
    }
    switch (random.nextInt(400)) {
      case 0 -> addResponse(sent, "bounces", 5, "Hard bounce");
      case 1, 2 -> {
        addResponse(sent, "bounces", 5, "Soft bounce");
        addResponse(sent, "bounces", 900, "Soft bounce");
      }
      case 3 -> addResponse(sent, "unsubscribes", 700, null);
      case 4 -> addResponse(sent, "complaints", 700, null);
      default -> {}
    }
  }

  private void addNamedPerson(String person, long id, int openedDaysAgo, int reopenedDaysAgo) {
    GeneratedEvent sent =
        new GeneratedEvent(
            "sent", person, person, id, 7, 1, subtractDaysFromNow(openedDaysAgo), null);
    events.add(sent);
    events.add(new GeneratedEvent("sent", person, person, id, 99, 1, subtractDaysFromNow(3), null));
    addResponse(sent, "opens", 60, null);
    addResponse(sent, "opens", 120 + (openedDaysAgo - reopenedDaysAgo) * 86_400, null);
    subscribers.add(new Subscriber(person, id, subtractDaysFromNow(900), "active"));
  }

  /** Adds a response event, whose SubscriberKey is in upper case or null. */
  private void addResponse(
      GeneratedEvent sent, String table, int delaySeconds, @Nullable String detail) {
    String key = random.nextInt(10) == 0 ? null : sent.person().toUpperCase(Locale.ROOT);
    Instant eventTime = sent.eventTime().plusSeconds(delaySeconds);
    events.add(
        new GeneratedEvent(
            table, sent.person(), key, sent.id(), sent.job(), sent.batch(), eventTime, detail));
  }

  private static Instant subtractDaysFromNow(int days) {
    return NOW.minus(Duration.ofDays(days));
  }

  private static Row toRow(GeneratedEvent event) {
    Row row =
        new Row(BuiltInTables.findByName(event.table()).orElseThrow())
            .with("JobID", event.job())
            .with("ListID", 1L)
            .with("BatchID", event.batch())
            .with("SubscriberID", event.id())
            .with("SubscriberKey", event.key())
            .with("EventDate", event.eventTime());
    return event.detail() == null
        ? row
        : row.with(event.isInTable("clicks") ? "URL" : "BounceCategory", event.detail());
  }
}
