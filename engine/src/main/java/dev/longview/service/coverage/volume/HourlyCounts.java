package dev.longview.service.coverage.volume;

import java.util.Optional;

/** Event counts by epoch hour, which is the number of hours since 1970-01-01T00:00Z. */
public final class HourlyCounts {
  private final long firstEpochHour;
  private final int[] counts;

  /** Wraps {@code counts} without copying it; index 0 is the count of {@code firstEpochHour}. */
  public HourlyCounts(long firstEpochHour, int[] counts) {
    this.firstEpochHour = firstEpochHour;
    this.counts = counts;
  }

  /** Returns the count of {@code epochHour}, which is 0 for an hour outside the array. */
  public int getCount(long epochHour) {
    long index = epochHour - firstEpochHour;
    return index < 0 || index >= counts.length ? 0 : counts[(int) index];
  }

  /** Sums the counts of every hour that {@code range} overlaps. */
  public long sumCounts(TimeRange range) {
    long sum = 0;
    int end = toIndex(range.getEndEpochHour());
    for (int index = toIndex(range.getFirstEpochHour()); index < end; index++) {
      sum += counts[index];
    }
    return sum;
  }

  /** Returns the running totals of {@code hours}, which must be within the array, from 0. */
  long[] accumulateCounts(Hours hours) {
    long[] totals = new long[hours.length() + 1];
    int offset = toIndex(hours.from()) - 1;
    long total = 0;
    for (int index = 1; index < totals.length; index++) {
      total += counts[offset + index];
      totals[index] = total;
    }
    return totals;
  }

  /** Returns the range from the first non-empty hour to the last; empty if all counts are 0. */
  public Optional<TimeRange> findSpan() {
    int first = 0;
    int end = counts.length;
    while (first < end && counts[first] == 0) {
      first++;
    }
    while (first < end && counts[end - 1] == 0) {
      end--;
    }
    return first == end
        ? Optional.empty()
        : Optional.of(TimeRange.ofEpochHours(firstEpochHour + first, firstEpochHour + end));
  }

  private int toIndex(long epochHour) {
    return Math.clamp(epochHour - firstEpochHour, 0, counts.length);
  }
}
