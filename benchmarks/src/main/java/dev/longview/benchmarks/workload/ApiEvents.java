package dev.longview.benchmarks.workload;

import dev.longview.config.Settings;
import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The events that the fake Marketing Cloud serves: every subscriber is sent an email at noon each
 * day, and some open and click it.
 */
public record ApiEvents(LocalDate firstDay, int dayCount, long subscriberCount)
    implements FakeMarketingCloud.EventSource {
  private static final int MAX_ROWS_PER_DAY = 100_000;
  private static final int MIN_DAYS = 7;
  private static final int MAX_DAYS = 180;
  private static final List<String> EVENT_TYPES = List.of("SentEvent", "OpenEvent", "ClickEvent");

  /** Creates approximately {@code rowCount} events, ending yesterday. */
  public static ApiEvents of(long rowCount, LocalDate today) {
    int dayCount = Math.clamp(rowCount / MAX_ROWS_PER_DAY, MIN_DAYS, MAX_DAYS);
    return new ApiEvents(today.minusDays(dayCount), dayCount, rowCount / dayCount * 3 / 5);
  }

  public long countRows() {
    return dayCount * EVENT_TYPES.stream().mapToLong(this::countEventsPerDay).sum();
  }

  @Override
  public Stream<FakeEvent> findBetween(String type, Instant from, Instant to) {
    List<LocalDate> daysInRange =
        firstDay
            .datesUntil(firstDay.plusDays(dayCount))
            .filter(day -> !toNoon(day).isBefore(from) && !toNoon(day).isAfter(to))
            .toList();
    long eventsPerDay = countEventsPerDay(type);
    // Generates by index, because a stream's iterator buffers each inner stream of flatMap
    // completely.
    return LongStream.range(0, eventsPerDay * daysInRange.size())
        .mapToObj(index ->
            createEvent(type, daysInRange.get((int) (index / eventsPerDay)), index % eventsPerDay));
  }

  private long countEventsPerDay(String type) {
    return switch (type) {
      case "SentEvent" -> subscriberCount;
      case "OpenEvent" -> subscriberCount * 3 / 5;
      case "ClickEvent" -> subscriberCount / 15;
      default -> 0;
    };
  }

  private FakeEvent createEvent(String type, LocalDate day, long index) {
    long subscriberId = 1 + new StatelessRandom(day.toEpochDay()).permute(index, subscriberCount);
    FakeEvent send = FakeEvent.createSentEvent(day.toEpochDay(), subscriberId, toNoon(day));
    return switch (type) {
      case "OpenEvent" -> send.toOpenEvent(send.date());
      case "ClickEvent" ->
          send.toClickEvent(send.date(), "https://shop.example/" + subscriberId % 10);
      default -> send;
    };
  }

  private static Instant toNoon(LocalDate day) {
    return day.atTime(12, 0).atZone(Settings.DEFAULT_ZONE).toInstant();
  }
}
