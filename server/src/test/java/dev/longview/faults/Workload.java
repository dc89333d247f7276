package dev.longview.faults;

import dev.longview.faults.ReferenceModel.Event;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Generates test events: new sends and opens, duplicates of them, and replays of earlier events.
 */
final class Workload {
  /** Never erased, so that each load's newest event remains to be checked against the watermark. */
  private static final long SENTINEL_SUBSCRIBER_ID = 1L << 40;

  private static final long SECONDS_PER_DAY = Duration.ofDays(1).toSeconds();
  private static final long SECONDS_PER_HOUR = Duration.ofHours(1).toSeconds();

  private final Random random;
  private final int rowsPerLoad;
  private final List<Long> subscribers = new ArrayList<>();
  private final List<Event> previousEvents = new ArrayList<>();
  private long lastJobId;

  Workload(Random random, int rowsPerLoad) {
    this.random = random;
    this.rowsPerLoad = rowsPerLoad;
    random.longs(rowsPerLoad, 1, 1L << 40).forEach(subscribers::add);
  }

  static String formatSubscriberKey(long subscriber) {
    return "m-" + subscriber;
  }

  /** Generates a load's events. The last is a send that is newer than all earlier ones. */
  List<Event> generateLoadEvents(LocalDate today) {
    return appendNewestSend(generateEvents(List.of("sent", "opens"), rowsPerLoad, today), today);
  }

  /** Generates a load of a few opens on the oldest retained day, which expire tomorrow. */
  List<Event> createExpiringLoad(LocalDate today) {
    long job = ++lastJobId;
    long date =
        (today.toEpochDay() - Deployment.RETENTION_DAYS) * SECONDS_PER_DAY + 12 * SECONDS_PER_HOUR;
    List<Event> events = new ArrayList<>();
    subscribers.stream()
        .limit(24)
        .forEach(subscriber -> events.add(new Event("opens", job, subscriber, date)));
    return appendNewestSend(events, today);
  }

  private List<Event> appendNewestSend(List<Event> events, LocalDate today) {
    lastJobId++;
    events.add(
        new Event(
            "sent",
            lastJobId,
            SENTINEL_SUBSCRIBER_ID,
            (today.toEpochDay() - 5) * SECONDS_PER_DAY + lastJobId));
    return events;
  }

  List<Event> generateLiveEvents(LocalDate today) {
    return generateEvents(List.of("opens"), 300, today);
  }

  /**
   * Removes a random subscriber from the pool and returns it for erasure. It gets no new events,
   * but its earlier events are still replayed.
   */
  long retireSubscriber() {
    return subscribers.set(random.nextInt(subscribers.size()), random.nextLong(1, 1L << 40));
  }

  /**
   * Generates events that are well within the retention period after any clock change, with all
   * events of a job on one day. So the set of retained rows never depends on arrival time.
   */
  private List<Event> generateEvents(List<String> tables, int eventCount, LocalDate today) {
    long job = ++lastJobId;
    long day = today.toEpochDay() - 6 - random.nextInt(Deployment.RETENTION_DAYS - 12);
    List<Event> events = new ArrayList<>();
    while (events.size() < eventCount) {
      String table = tables.get(random.nextInt(tables.size()));
      Event replay =
          previousEvents.isEmpty()
              ? null
              : previousEvents.get(random.nextInt(previousEvents.size()));
      if (replay != null && replay.table().equals(table) && random.nextBoolean()) {
        events.add(replay);
      } else {
        long subscriber = subscribers.get(random.nextInt(subscribers.size()));
        events.add(
            new Event(
                table,
                job,
                subscriber,
                day * SECONDS_PER_DAY + random.nextLong(20 * SECONDS_PER_HOUR)));
      }
    }
    previousEvents.addAll(events);
    return events;
  }

  /** Writes {@code events} as data view exports into {@code directory}, which it creates. */
  static Path writeCsvFiles(List<Event> events, Path directory) throws IOException {
    Files.createDirectories(directory);
    for (String table : List.of("sent", "opens")) {
      List<String> lines =
          new ArrayList<>(List.of("JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate"));
      for (Event event : events) {
        if (event.table().equals(table)) {
          lines.add(
              event.job()
                  + ",1,1,"
                  + event.subscriber()
                  + ","
                  + formatSubscriberKey(event.subscriber())
                  + ","
                  + Instant.ofEpochSecond(event.date()));
        }
      }
      Files.write(directory.resolve(table + ".csv"), lines);
    }
    return directory;
  }
}
