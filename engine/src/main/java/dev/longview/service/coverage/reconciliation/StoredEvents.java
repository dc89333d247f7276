package dev.longview.service.coverage.reconciliation;

import dev.longview.readmodel.EventCounts.JobCount;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The event counts by job of one table, and the period for which the table should be complete.
 * Thread-safe.
 */
final class StoredEvents {
  /** A leading day with fewer events than the median day, divided by this, holds only outliers. */
  private static final int OUTLIER_DIVISOR = 10;

  private final String table;
  private final Instant firstFullDayStart;
  private final Instant retainedFrom;
  private final Instant end;
  private final List<WriteOperation.Window> windows;
  private final Map<Long, JobCount> countsByJob = new HashMap<>();
  private final Map<Optional<Long>, LocalDate> firstDaysByUnit = new HashMap<>();
  private final Map<Optional<Long>, Optional<Instant>> startsByUnit = new ConcurrentHashMap<>();

  /** The number of rows that erasure removed or rejected at or after each time. */
  private final NavigableMap<Instant, Long> erasedCountsSince = new TreeMap<>();

  /**
   * The inputs of one table.
   *
   * @param countsByDay the row count of each day that has rows, in {@code zone}
   * @param loads the write operations since the table was last truncated, oldest first
   * @param windows the periods that those operations declared complete
   * @param retainedFrom the time before which retention has deleted rows
   */
  record Input(
      String table,
      List<JobCount> jobCounts,
      Map<LocalDate, Long> countsByDay,
      ZoneId zone,
      List<WriteOperation> loads,
      List<WriteOperation.Window> windows,
      Instant retainedFrom) {}

  StoredEvents(Input input) {
    table = input.table();
    windows = input.windows();
    retainedFrom = input.retainedFrom();
    firstFullDayStart =
        findFirstDay(input.countsByDay())
            .map(day -> day.plusDays(1).atStartOfDay(input.zone()).toInstant())
            .orElse(Instant.MAX);
    end =
        Stream.of(
                input.loads().stream()
                    .filter(WriteOperation::hasSucceeded)
                    .flatMap(load -> Stream.ofNullable(load.latestEvents().get(table))),
                input.jobCounts().stream().map(count -> toStartOfDay(count.lastDay())),
                windows.stream().map(WriteOperation.Window::to))
            .flatMap(times -> times)
            .reduce(Instant.EPOCH, Instants::max);
    for (JobCount count : input.jobCounts()) {
      countsByJob.merge(count.jobId(), count, StoredEvents::mergeCounts);
      firstDaysByUnit.merge(
          Optional.ofNullable(count.businessUnit()),
          count.firstDay(),
          BinaryOperator.minBy(Comparator.naturalOrder()));
    }
    long erasedCount = 0;
    for (WriteOperation load : input.loads().reversed()) {
      Counts counts = load.getCounts(table);
      erasedCount +=
          counts.erased() + (load.command().equals(WriteOperation.ERASE) ? counts.deleted() : 0);
      erasedCountsSince.put(
          Objects.requireNonNullElse(load.finishedAt(), load.startedAt()), erasedCount);
    }
  }

  String getTable() {
    return table;
  }

  /** Returns the time up to which events have been loaded. */
  Instant getEnd() {
    return end;
  }

  /** Returns the counts of each job, summed over its business units. */
  Map<Long, JobCount> getCountsByJob() {
    return countsByJob;
  }

  long countEvents(long jobId) {
    JobCount count = countsByJob.get(jobId);
    return count == null ? 0 : count.eventCount();
  }

  /**
   * Returns an upper bound on the rows that erasure took from a job that started at {@code time}.
   */
  long countErasedSince(Instant time) {
    Map.Entry<Instant, Long> entry = erasedCountsSince.ceilingEntry(time);
    return entry == null ? 0 : entry.getValue();
  }

  /**
   * Returns the time from which the table should hold every event of {@code businessUnit}; empty if
   * none of that unit's events were ever loaded.
   */
  Optional<Instant> findStart(@Nullable Long businessUnit) {
    return startsByUnit.computeIfAbsent(Optional.ofNullable(businessUnit), this::computeStart);
  }

  private Optional<Instant> computeStart(Optional<Long> unit) {
    // A job without a unit may belong to the unit that was added last.
    boolean isUnitUnknown =
        unit.isEmpty() || firstDaysByUnit.keySet().stream().allMatch(Optional::isEmpty);
    Optional<LocalDate> firstDay =
        Optional.ofNullable(firstDaysByUnit.get(unit))
            .or(() ->
                isUnitUnknown
                    ? firstDaysByUnit.values().stream().max(Comparator.naturalOrder())
                    : Optional.empty());
    Stream<Instant> declaredStarts =
        windows.stream()
            .filter(window ->
                window.businessUnits() == null
                    || unit.filter(window.businessUnits()::contains).isPresent())
            .map(WriteOperation.Window::from);
    return Stream.concat(
            firstDay
                .map(day -> Instants.max(toStartOfDay(day.plusDays(1)), firstFullDayStart))
                .stream(),
            declaredStarts)
        .min(Comparator.naturalOrder())
        .map(start -> Instants.max(start, retainedFrom));
  }

  /** Converts a day of a {@link JobCount}, which is in UTC. */
  static Instant toStartOfDay(LocalDate day) {
    return day.atStartOfDay(ZoneOffset.UTC).toInstant();
  }

  private static Optional<LocalDate> findFirstDay(Map<LocalDate, Long> countsByDay) {
    long medianCount =
        countsByDay.values().stream().sorted().skip(countsByDay.size() / 2).findFirst().orElse(0L);
    return countsByDay.entrySet().stream()
        .filter(day -> day.getValue() * OUTLIER_DIVISOR >= medianCount)
        .map(Map.Entry::getKey)
        .min(Comparator.naturalOrder());
  }

  private static JobCount mergeCounts(JobCount first, JobCount second) {
    boolean usesFirstUnit =
        second.businessUnit() == null
            || (first.businessUnit() != null && first.eventCount() >= second.eventCount());
    return new JobCount(
        first.jobId(),
        (usesFirstUnit ? first : second).businessUnit(),
        Collections.min(List.of(first.firstDay(), second.firstDay())),
        Collections.max(List.of(first.lastDay(), second.lastDay())),
        first.eventCount() + second.eventCount());
  }
}
