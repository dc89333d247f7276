package dev.longview.service.coverage.volume;

import java.util.ArrayList;
import java.util.List;

/** The epoch hours from {@code from}, inclusive, until {@code to}, exclusive. */
record Hours(int from, int to) {
  static final int PER_DAY = 24;
  static final int PER_WEEK = 7 * PER_DAY;

  /** About 57,000 years from the epoch, so that no length overflows. */
  private static final int MAX_EPOCH_HOUR = 500_000_000;

  Hours {
    to = Math.max(from, to);
  }

  /** Returns every hour that {@code range} overlaps. */
  static Hours of(TimeRange range) {
    return new Hours(
        Math.clamp(range.getFirstEpochHour(), -MAX_EPOCH_HOUR, MAX_EPOCH_HOUR),
        Math.clamp(range.getEndEpochHour(), -MAX_EPOCH_HOUR, MAX_EPOCH_HOUR));
  }

  int length() {
    return to - from;
  }

  boolean isEmpty() {
    return from == to;
  }

  boolean overlaps(Hours other) {
    return Math.max(from, other.from) < Math.min(to, other.to);
  }

  Hours intersect(Hours other) {
    return new Hours(Math.max(from, other.from), Math.min(to, other.to));
  }

  Hours extendToInclude(Hours other) {
    return new Hours(Math.min(from, other.from), Math.max(to, other.to));
  }

  /** Returns the parts of this range outside {@code ranges}, which must be sorted by start. */
  List<Hours> subtract(List<Hours> ranges) {
    List<Hours> parts = new ArrayList<>();
    int start = from;
    for (Hours range : ranges) {
      if (range.overlaps(this)) {
        if (range.from > start) {
          parts.add(new Hours(start, range.from));
        }
        start = Math.max(start, range.to);
      }
    }
    if (start < to) {
      parts.add(new Hours(start, to));
    }
    return parts;
  }

  TimeRange toTimeRange() {
    return TimeRange.ofEpochHours(from, to);
  }
}
