package dev.longview.service.coverage.volume;

import java.time.Instant;

/** The instants from {@code from}, inclusive, until {@code to}, exclusive. */
public record TimeRange(Instant from, Instant to) {
  static final int SECONDS_PER_HOUR = 3600;

  public TimeRange {
    if (to.isBefore(from)) {
      throw new IllegalArgumentException("to=%s is before from=%s.".formatted(to, from));
    }
  }

  /** Returns the range from the start of one epoch hour until the start of another. */
  public static TimeRange ofEpochHours(long fromEpochHour, long toEpochHour) {
    return new TimeRange(
        Instant.ofEpochSecond(fromEpochHour * SECONDS_PER_HOUR),
        Instant.ofEpochSecond(toEpochHour * SECONDS_PER_HOUR));
  }

  /** Returns the first epoch hour that this range overlaps. */
  public long getFirstEpochHour() {
    return Math.floorDiv(from.getEpochSecond(), SECONDS_PER_HOUR);
  }

  /** Returns the epoch hour after the last one that this range overlaps. */
  public long getEndEpochHour() {
    return Math.ceilDiv(to.getEpochSecond() + Integer.signum(to.getNano()), SECONDS_PER_HOUR);
  }
}
