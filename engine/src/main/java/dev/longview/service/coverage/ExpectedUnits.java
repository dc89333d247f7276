package dev.longview.service.coverage;

import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.Days;
import java.time.Duration;
import java.util.Set;
import java.util.TreeSet;

/** Finds the business units that a source should return events of for a period. */
final class ExpectedUnits {
  private static final Duration WEEK = Duration.ofDays(7);
  private static final int REFERENCE_WEEKS = 4;
  private static final int MIN_EXPECTED_EVENTS = 10;

  private ExpectedUnits() {}

  /**
   * A unit is expected if the history already has many of its events in {@code range}, or if it had
   * many in that part of each of the four nearest weeks of its history. A unit whose silence was
   * accepted is not expected.
   */
  static Set<Long> find(TableCoverage table, TimeRange range) {
    Set<Long> units = new TreeSet<>();
    for (long unit : table.getInput().listUnits()) {
      HourlyCounts counts = table.getInput().getUnitCounts(unit);
      if (DayRanges.sumContainedHours(counts, range) >= MIN_EXPECTED_EVENTS
          || (!table.getConfirmations().getAccepted(unit).contains(range)
              && isUsuallyBusy(table, unit, range))) {
        units.add(unit);
      }
    }
    return units;
  }

  private static boolean isUsuallyBusy(TableCoverage table, long unit, TimeRange range) {
    HourlyCounts counts = table.getInput().getUnitCounts(unit);
    TimeRange span = counts.findSpan().orElse(range);
    boolean searchesForward = range.from().isBefore(span.from());
    long firstWeek =
        1
            + Math.max(
                0,
                (searchesForward
                        ? Duration.between(range.from(), span.from())
                        : Duration.between(span.to(), range.to()))
                    .dividedBy(WEEK));
    int busyWeekCount = 0;
    for (long week = firstWeek; busyWeekCount < REFERENCE_WEEKS; week++) {
      Duration shift = WEEK.multipliedBy(searchesForward ? week : -week);
      TimeRange reference = new TimeRange(range.from().plus(shift), range.to().plus(shift));
      if (counts.sumCounts(reference) >= MIN_EXPECTED_EVENTS) {
        busyWeekCount++;
      } else if (!overlapsGap(table, unit, reference)) {
        return false;
      }
    }
    return true;
  }

  private static boolean overlapsGap(TableCoverage table, long unit, TimeRange range) {
    Days days = table.getConfirmations().getDayRanges().toOverlappedDays(range);
    return table.listGaps().stream()
        .anyMatch(gap -> gap.affectsUnit(unit) && gap.days().intersect(days).isPresent());
  }
}
