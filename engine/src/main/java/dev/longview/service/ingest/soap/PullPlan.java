package dev.longview.service.ingest.soap;

import static dev.longview.service.coverage.reconciliation.Instants.min;

import dev.longview.service.coverage.IntervalSet;
import dev.longview.source.soap.EventType;
import dev.longview.source.soap.Query;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.RetentionCutoffHistory;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Computes the time windows to request from the API for one table. It performs no I/O.
 *
 * @param now the current time, in the zone that defines day boundaries
 * @param lowerBound the earliest time to request; the API no longer has older events, or retention
 *     would reject them
 * @param pulls the earlier pulls, oldest first, including failed ones
 * @param cutoffHistory the cutoffs that have purged rows of those pulls, which are therefore
 *     missing again
 * @param watermark the table's watermark
 * @param latestStored the time of the table's latest event, which is after {@code watermark} if a
 *     pull has failed
 * @param gaps the days on which the table lacks events, of any business unit
 * @param lastDamageId the latest write operation before a data loss, or that left a load
 *     unfinished; a pull up to this id does not count as an attempt to fill {@code gaps}
 */
record PullPlan(
    EventType type,
    ZonedDateTime now,
    Duration overlap,
    Instant lowerBound,
    List<WriteOperation> pulls,
    RetentionCutoffHistory cutoffHistory,
    Optional<Instant> watermark,
    Optional<Instant> latestStored,
    List<Days> gaps,
    long lastDamageId) {

  /**
   * Long enough that two years with few events need few requests. The client splits a window with
   * many events into days.
   */
  private static final int MAX_WINDOW_DAYS = 7;

  /** The age at which the API is assumed to have all the events that it will ever have. */
  private static final Duration FINAL_AGE = Duration.ofDays(3);

  /**
   * Returns the windows to read, oldest first.
   *
   * @param from the first day to read; empty to read what the history is missing
   * @param concurrentRequests the number of windows that can be read at once, and therefore the
   *     minimum number of windows that an interval is split into
   */
  List<Query.Window> computeWindows(Optional<LocalDate> from, int concurrentRequests) {
    int firstFailedIndex = pulls.size();
    while (firstFailedIndex > 0 && !pulls.get(firstFailedIndex - 1).hasSucceeded()) {
      firstFailedIndex--;
    }
    IntervalSet intervalsToRead = new IntervalSet();
    if (from.isPresent()) {
      intervalsToRead.add(toStartOfDay(from.get()), now.toInstant());
    } else {
      addMissingIntervals(intervalsToRead, pulls.subList(0, firstFailedIndex));
    }
    // Resume after the failed pulls, but read their latest event again, because it becomes the new
    // watermark.
    for (WriteOperation failed : pulls.subList(firstFailedIndex, pulls.size())) {
      removeCompletedIntervals(
          intervalsToRead, failed, min(failed.startedAt(), latestStored.orElse(Instant.MAX)));
    }
    if (from.isEmpty()) {
      intervalsToRead.addAll(computeGapIntervals());
    }
    return splitIntoWindows(intervalsToRead, concurrentRequests);
  }

  /**
   * Returns the windows that earlier pulls read without vouching for one of {@code units}, and that
   * are not in {@code completedIntervals}.
   */
  List<Query.Window> computeBackfillWindows(
      Set<Long> units, IntervalSet completedIntervals, int concurrentRequests) {
    IntervalSet intervalsToRead = new IntervalSet();
    units.forEach(unit -> intervalsToRead.addAll(computeUnvouchedIntervals(unit)));
    completedIntervals.forEach(intervalsToRead::remove);
    return splitIntoWindows(intervalsToRead, concurrentRequests);
  }

  /** Returns the intervals that earlier pulls read, none of which vouched for {@code unit}. */
  IntervalSet computeUnvouchedIntervals(long unit) {
    List<WriteOperation.Window> windows =
        pulls.stream().flatMap(cutoffHistory::streamUnpurgedWindows).toList();
    IntervalSet intervals = new IntervalSet();
    windows.forEach(window -> intervals.add(window.from(), window.to()));
    windows.stream()
        .filter(window -> window.businessUnits() == null || window.businessUnits().contains(unit))
        .forEach(window -> intervals.remove(window.from(), window.to()));
    intervals.remove(Instant.MIN, lowerBound);
    return intervals;
  }

  /**
   * Returns the gaps that the API may still fill. A time that a pull has read is requested once
   * more when it reaches {@link #FINAL_AGE}, and then never again, so an unfillable gap causes no
   * loop.
   */
  private IntervalSet computeGapIntervals() {
    IntervalSet intervals = new IntervalSet();
    // The days adjacent to a gap have events, but are rarely complete.
    gaps.forEach(gap ->
        intervals.add(toStartOfDay(gap.from().minusDays(1)), toStartOfDay(gap.to().plusDays(2))));
    Instant finalUntil = now.toInstant().minus(FINAL_AGE);
    for (WriteOperation pull : pulls) {
      if (pull.id() > lastDamageId) {
        cutoffHistory
            .streamUnpurgedWindows(pull)
            .forEach(window -> {
              intervals.remove(window.from(), min(window.to(), pull.startedAt().minus(FINAL_AGE)));
              intervals.remove(
                  window.from().isAfter(finalUntil) ? window.from() : finalUntil, window.to());
            });
      }
    }
    return intervals;
  }

  private List<Query.Window> splitIntoWindows(IntervalSet intervalsToRead, int concurrentRequests) {
    intervalsToRead.remove(Instant.MIN, lowerBound);
    intervalsToRead.remove(now.toInstant(), Instant.MAX);
    List<Query.Window> windows = new ArrayList<>();
    intervalsToRead.forEach(
        (start, end) -> splitAtDayBoundaries(start, end, concurrentRequests, windows));
    return windows;
  }

  /**
   * Adds the intervals that no pull has read. The watermark alone does not show what has been
   * pulled, because file loads and live events also advance it.
   */
  private void addMissingIntervals(
      IntervalSet intervalsToRead, List<WriteOperation> finishedPulls) {
    // A pull succeeds even if it fails to read not-sent events, so its earliest window of those
    // need not be the earliest that was requested.
    Instant earliestStart =
        finishedPulls.stream()
            .filter(_ -> type != EventType.NOT_SENT)
            .flatMap(this::streamTableWindows)
            .map(WriteOperation.Window::from)
            .min(Comparator.naturalOrder())
            .orElse(lowerBound);
    intervalsToRead.add(earliestStart, now.toInstant());
    finishedPulls.forEach(
        pull -> removeCompletedIntervals(intervalsToRead, pull, pull.startedAt()));
    watermark.ifPresent(latest -> intervalsToRead.add(latest.minus(overlap), now.toInstant()));
  }

  /**
   * Removes the windows that {@code pull} read completely, except the {@code overlap} before {@code
   * asOf}, where late events may have arrived since.
   */
  private void removeCompletedIntervals(
      IntervalSet intervalsToRead, WriteOperation pull, Instant asOf) {
    cutoffHistory
        .streamUnpurgedWindows(pull)
        .forEach(
            window -> intervalsToRead.remove(window.from(), min(window.to(), asOf.minus(overlap))));
  }

  private Stream<WriteOperation.Window> streamTableWindows(WriteOperation pull) {
    return pull.windows().stream().filter(window -> window.table().equals(type.getTable().name()));
  }

  private void splitAtDayBoundaries(
      Instant from, Instant to, int concurrentRequests, List<Query.Window> windows) {
    long daysPerRequest = Duration.between(from, to).toDays() / concurrentRequests;
    long windowDays = Math.clamp(daysPerRequest, 1, MAX_WINDOW_DAYS);
    for (Instant start = from; start.isBefore(to); ) {
      Instant end =
          min(to, toStartOfDay(LocalDate.ofInstant(start, now.getZone()).plusDays(windowDays)));
      windows.add(new Query.Window(type, start, end));
      start = end;
    }
  }

  private Instant toStartOfDay(LocalDate day) {
    return day.atStartOfDay(now.getZone()).toInstant();
  }
}
