package dev.longview.service.coverage;

import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.service.coverage.volume.TimeRange;
import java.util.Optional;

/**
 * Finds a period in which a business unit has no event in any table, and is silent for unusually
 * long.
 */
final class UnitSilence {
  private static final int MIN_HOURS = 14 * 24;

  /** The silence must be this many times as long as any other of the unit. */
  private static final int MIN_LENGTH_RATIO = 3;

  /** The unit must have this many events, on average, in a period of that length. */
  private static final int MIN_EXPECTED_COUNT = 200;

  private UnitSilence() {}

  /**
   * {@code counts} are those of all the unit's tables. Silences in {@code explained} are ignored.
   */
  static Optional<TimeRange> find(HourlyCounts counts, IntervalSet explained) {
    Optional<TimeRange> span = counts.findSpan();
    if (span.isEmpty()) {
      return Optional.empty();
    }
    long firstHour = span.get().getFirstEpochHour();
    long endHour = span.get().getEndEpochHour();
    long maxLength = 0;
    long maxEndHour = 0;
    long secondLength = 0;
    long previousHour = firstHour;
    for (long hour = firstHour + 1; hour < endHour; hour++) {
      if (counts.getCount(hour) == 0) {
        continue;
      }
      long length = hour - previousHour - 1;
      if (length > secondLength
          && !(length >= MIN_HOURS
              && explained.overlaps(TimeRange.ofEpochHours(previousHour + 1, hour)))) {
        secondLength = Math.min(length, maxLength);
        maxEndHour = length > maxLength ? hour : maxEndHour;
        maxLength = Math.max(length, maxLength);
      }
      previousHour = hour;
    }
    boolean isUnusual =
        maxLength >= Math.max(MIN_HOURS, MIN_LENGTH_RATIO * secondLength)
            && endHour - firstHour >= MIN_LENGTH_RATIO * maxLength
            && counts.sumCounts(span.get()) * maxLength
                >= MIN_EXPECTED_COUNT * (endHour - firstHour);
    return isUnusual
        ? Optional.of(TimeRange.ofEpochHours(maxEndHour - maxLength, maxEndHour))
        : Optional.empty();
  }
}
