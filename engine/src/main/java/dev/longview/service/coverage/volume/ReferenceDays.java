package dev.longview.service.coverage.volume;

import java.util.Arrays;
import java.util.List;

/** The days that a range of a series is compared with: eight weeks before it, and eight after. */
final class ReferenceDays {
  /** The length of each side. */
  static final int SIDE_HOURS = 8 * Hours.PER_WEEK;

  /** If one side has this many times the rate of the other, the level has changed. */
  private static final double MAX_SIDE_RATIO = 3;

  /** An hour with this many events shows that its day is not a holiday. */
  private static final int MIN_ACTIVE_HOUR_COUNT = 20;

  private final EventSpan span;
  private final Hours before;
  private final Hours after;

  /** The parts of both sides that are used. */
  private final Hours[] parts;

  ReferenceDays(EventSpan span, Hours range) {
    this.span = span;
    int end = Math.min(range.from(), span.hours.to());
    int start = Math.max(range.to(), span.hours.from());
    before = new Hours(end - SIDE_HOURS, end).intersect(span.hours);
    after = new Hours(start, start + SIDE_HOURS).intersect(span.hours);
    parts = new Hours[] {before, after};
  }

  private ReferenceDays(ReferenceDays source, Hours... parts) {
    span = source.span;
    before = source.before;
    after = source.after;
    this.parts = parts;
  }

  /** Returns these days without {@code ranges}, which must be sorted by start. */
  ReferenceDays excludeRanges(List<Hours> ranges) {
    return ranges.isEmpty()
        ? this
        : new ReferenceDays(
            this,
            Arrays.stream(parts)
                .flatMap(part -> part.subtract(ranges).stream())
                .toArray(Hours[]::new));
  }

  /** Returns only the less active side if the level has changed, and otherwise both. */
  ReferenceDays excludeBusierSide() {
    if (Math.min(before.length(), after.length()) < 2 * Hours.PER_WEEK) {
      return this;
    }
    double rateBefore = (double) span.sumCounts(before) / before.length();
    double rateAfter = (double) span.sumCounts(after) / after.length();
    return Math.max(rateBefore, rateAfter) > MAX_SIDE_RATIO * Math.min(rateBefore, rateAfter)
        ? new ReferenceDays(this, rateBefore < rateAfter ? before : after)
        : this;
  }

  /** Lists the counts of {@code hours}, shifted by each multiple of {@code step} hours. */
  long[] listCounts(Hours hours, int step) {
    return listCounts(hours, step, false);
  }

  /** Lists the same counts, but only of days that are active before them if {@code hours} is. */
  long[] listComparableCounts(Hours hours, int step) {
    return listCounts(
        hours, step, span.sumCounts(hours.from() - 1, hours.from()) >= MIN_ACTIVE_HOUR_COUNT);
  }

  private long[] listCounts(Hours hours, int step, boolean activeBefore) {
    long[] counts = new long[2 * (SIDE_HOURS / step + 1)];
    int size = 0;
    int length = hours.length();
    for (Hours side : parts) {
      int first = side.from() + Math.floorMod(hours.from() - side.from(), step);
      for (int from = first, to = first + length; to <= side.to(); from += step, to += step) {
        // A daylight saving change shifts the reference by an hour.
        if (!activeBefore || span.sumCounts(from - 2, from + 1) > 0) {
          counts[size++] = span.sumCounts(from, to);
        }
      }
    }
    return Arrays.copyOf(counts, size);
  }
}
