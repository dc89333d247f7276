package dev.longview.service.coverage;

import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/** Converts between calendar days and time ranges in one time zone. */
record DayRanges(ZoneId zone) {
  LocalDate toDay(Instant instant) {
    return LocalDate.ofInstant(instant, zone);
  }

  Instant toStartOfDay(LocalDate day) {
    return day.atStartOfDay(zone).toInstant();
  }

  TimeRange toRange(LocalDate day) {
    return toRange(new Days(day, day));
  }

  TimeRange toRange(Days days) {
    return new TimeRange(toStartOfDay(days.from()), toStartOfDay(days.to().plusDays(1)));
  }

  /** Returns the days that {@code range}, which must not be empty, overlaps. */
  Days toOverlappedDays(TimeRange range) {
    return new Days(toDay(range.from()), toDay(range.to().minusNanos(1)));
  }

  /** Returns the days that {@code range} contains completely. */
  Optional<Days> findContainedDays(TimeRange range) {
    return Days.between(
        toDay(range.from().minusNanos(1)).plusDays(1), toDay(range.to()).minusDays(1));
  }

  /** Sums the hours that {@code range} contains completely. */
  static long sumContainedHours(HourlyCounts counts, TimeRange range) {
    Instant from =
        range.from().minusNanos(1).truncatedTo(ChronoUnit.HOURS).plus(1, ChronoUnit.HOURS);
    Instant to = range.to().truncatedTo(ChronoUnit.HOURS);
    return from.isBefore(to) ? counts.sumCounts(new TimeRange(from, to)) : 0;
  }
}
