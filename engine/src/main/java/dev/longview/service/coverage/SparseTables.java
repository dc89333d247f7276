package dev.longview.service.coverage;

import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.storage.metadata.Days;
import java.util.List;

/**
 * Limits the statistical evidence of a loss in the on-demand tables. An account may send SMS and
 * push messages only in occasional campaigns, and from some of its units, so a drop in volume shows
 * nothing. Only empty days do, and only in a table that usually has events every day.
 */
final class SparseTables {
  private static final int MIN_ACTIVE_DAYS = 14;

  /** A table with events on every weekday has a fraction of 0.8. */
  private static final double MIN_CONSECUTIVE_FRACTION = 0.7;

  private SparseTables() {}

  /** Whether an implausible silence in {@code input} indicates missing events. */
  static boolean expectsDailyEvents(CoverageInput input, DayRanges dayRanges) {
    if (!input.mayBeSparse()) {
      return true;
    }
    HourlyCounts counts = input.sumUnits();
    List<Days> activeRuns =
        counts
            .findSpan()
            .map(dayRanges::toOverlappedDays)
            .map(span ->
                span.findRuns(
                    day -> DayRanges.sumContainedHours(counts, dayRanges.toRange(day)) > 0))
            .orElse(List.of());
    long activeDayCount = activeRuns.stream().mapToLong(Days::length).sum();
    long consecutiveDayCount = activeDayCount - activeRuns.size();
    return activeDayCount >= MIN_ACTIVE_DAYS
        && consecutiveDayCount >= MIN_CONSECUTIVE_FRACTION * activeDayCount;
  }

  /** Whether {@code gap}, which the analysis of {@code input} found, is reported. */
  static boolean isReported(Gap gap, CoverageInput input, boolean expectsDailyEvents) {
    return !input.mayBeSparse()
        || switch (gap.cause()) {
          case BETWEEN_WINDOWS, DATA_LOSS -> true;
          case LOW_VOLUME ->
              expectsDailyEvents && gap.kind() == Gap.Kind.MISSING && gap.businessUnit() == null;
          case JOB_TOTALS, UNIT_BEGINS, UNIT_ENDS, OTHER_TABLE -> false;
        };
  }
}
