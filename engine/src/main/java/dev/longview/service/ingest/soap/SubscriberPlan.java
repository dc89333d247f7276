package dev.longview.service.ingest.soap;

import dev.longview.service.coverage.IntervalSet;
import dev.longview.service.coverage.reconciliation.Instants;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/**
 * What one pull must read about subscribers. A start of {@link #FULL_READ} selects all rows of a
 * table, and any other start selects the rows that have changed since then.
 *
 * @param statusChangesFrom empty if a user's table has the name of {@code status_changes}
 * @param membersFrom empty if a user's table has the name of {@code list_subscribers}
 * @param storedCount the number of stored subscribers
 * @param isFullReadAllowed whether to read all subscribers if the changed ones can't be found
 */
record SubscriberPlan(
    Instant subscribersFrom,
    Optional<Instant> statusChangesFrom,
    Optional<Instant> membersFrom,
    long storedCount,
    boolean isFullReadAllowed) {
  /**
   * The window of a full read starts here, which distinguishes it from that of an incremental one.
   */
  static final Instant FULL_READ = Instant.EPOCH;

  /** A periodic full read picks up the changes that move no date, such as a list's new name. */
  private static final int FULL_READ_INTERVAL_DAYS = 7;

  /** Bounds the use of the API's quota by full reads: a million subscribers take 400 requests. */
  private static final long SUBSCRIBERS_PER_DAY = 1_000_000;

  /**
   * Returns the time from which to read the changes of a table that holds a current state.
   *
   * @param windows the intact windows that pulls have declared for the table
   * @param cutoffDay the table's retention cutoff; unchanged rows are read again before they expire
   */
  static Instant computeStart(
      List<WriteOperation.Window> windows,
      ZonedDateTime now,
      Duration overlap,
      Optional<LocalDate> cutoffDay) {
    long retainedDays =
        cutoffDay
            .map(day -> ChronoUnit.DAYS.between(day, now.toLocalDate()))
            .orElse(Long.MAX_VALUE);
    if (isFullReadDue(windows, now, Math.clamp(retainedDays / 2, 1, FULL_READ_INTERVAL_DAYS))) {
      return FULL_READ;
    }
    IntervalSet intervals = new IntervalSet();
    windows.forEach(window -> intervals.add(window.from(), window.to()));
    return Instants.min(intervals.listRanges().getFirst().to(), now.toInstant()).minus(overlap);
  }

  /** Whether the quota allows a full read of {@code storedCount} subscribers. */
  static boolean isFullReadAllowed(
      List<WriteOperation.Window> windows, ZonedDateTime now, long storedCount) {
    return isFullReadDue(
        windows, now, Math.clamp(storedCount / SUBSCRIBERS_PER_DAY, 1, FULL_READ_INTERVAL_DAYS));
  }

  private static boolean isFullReadDue(
      List<WriteOperation.Window> windows, ZonedDateTime now, int intervalDays) {
    Instant dueFrom = now.truncatedTo(ChronoUnit.DAYS).minusDays(intervalDays - 1L).toInstant();
    return windows.stream()
        .filter(window -> window.from().equals(FULL_READ))
        .allMatch(window -> window.to().isBefore(dueFrom));
  }

  boolean isIncremental() {
    return !subscribersFrom.equals(FULL_READ);
  }

  /** Extends {@code from} to include every change since the subscribers were last read. */
  Instant includeSubscriberChanges(Instant from) {
    return isIncremental() ? Instants.min(from, subscribersFrom) : from;
  }
}
