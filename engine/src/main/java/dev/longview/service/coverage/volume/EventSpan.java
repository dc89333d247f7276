package dev.longview.service.coverage.volume;

import java.util.Collection;
import java.util.Optional;

/** The counts of a series from its first event to its last, without old outliers. */
final class EventSpan {
  /** Outliers precede all later events by more than this many hours. */
  private static final int MIN_OUTLIER_DISTANCE = 4 * Hours.PER_WEEK;

  final Hours hours;

  /** Element {@code i} is the number of events in the first {@code i} of {@link #hours}. */
  final long[] cumulativeCounts;

  private final int firstHour;

  private EventSpan(Hours hours, long[] cumulativeCounts) {
    this.hours = hours;
    this.cumulativeCounts = cumulativeCounts;
    firstHour = hours.from();
  }

  /** Returns the span of {@code counts}; empty if there are no events. */
  static Optional<EventSpan> find(HourlyCounts counts) {
    return counts.findSpan().map(all -> excludeOutliers(counts, Hours.of(all)));
  }

  private static EventSpan excludeOutliers(HourlyCounts counts, Hours all) {
    long[] cumulativeCounts = counts.accumulateCounts(all);
    long total = cumulativeCounts[all.length()];
    long maxOutlierCount = Math.min(total / 100, Math.max(20, total / 10_000));
    int first = 0;
    for (int index = 0, previous = 0; cumulativeCounts[index] <= maxOutlierCount; index++) {
      if (cumulativeCounts[index + 1] > cumulativeCounts[index]) {
        first = index - previous > MIN_OUTLIER_DISTANCE ? index : first;
        previous = index;
      }
    }
    Hours hours = new Hours(all.from() + first, all.to());
    return new EventSpan(hours, first == 0 ? cumulativeCounts : counts.accumulateCounts(hours));
  }

  /** Adds up {@code spans}, of which there must be at least one. */
  static EventSpan sum(Collection<EventSpan> spans) {
    Hours hours =
        spans.stream().map(span -> span.hours).reduce(Hours::extendToInclude).orElseThrow();
    long[] sums = new long[hours.length() + 1];
    for (EventSpan span : spans) {
      span.addTo(sums, span.firstHour - hours.from());
    }
    return new EventSpan(hours, sums);
  }

  private void addTo(long[] sums, int offset) {
    long[] values = cumulativeCounts;
    for (int index = 0; index < values.length; index++) {
      sums[offset + index] += values[index];
    }
    for (int index = offset + values.length; index < sums.length; index++) {
      sums[index] += values[values.length - 1];
    }
  }

  long getTotalCount() {
    return cumulativeCounts[cumulativeCounts.length - 1];
  }

  long sumCounts(Hours range) {
    return sumCounts(range.from(), range.to());
  }

  long sumCounts(int fromHour, int toHour) {
    return countEventsBefore(toHour) - countEventsBefore(fromHour);
  }

  private long countEventsBefore(int hour) {
    int index = hour - firstHour;
    return index <= 0 ? 0 : cumulativeCounts[Math.min(index, cumulativeCounts.length - 1)];
  }

  /** Returns the longest run of empty hours in {@code range}. */
  Hours findLongestSilence(Hours range) {
    if (sumCounts(range) == 0) {
      return range;
    }
    Hours inner = range.intersect(hours);
    int start = range.from();
    int maxStart = start;
    int maxLength = 0;
    for (int hour = inner.from(), end = inner.to(); hour < end; hour++) {
      if (cumulativeCounts[hour - firstHour + 1] > cumulativeCounts[hour - firstHour]) {
        if (hour - start > maxLength) {
          maxStart = start;
          maxLength = hour - start;
        }
        start = hour + 1;
      }
    }
    return range.to() - start > maxLength
        ? new Hours(start, range.to())
        : new Hours(maxStart, maxStart + maxLength);
  }
}
