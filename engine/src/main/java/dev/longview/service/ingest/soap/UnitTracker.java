package dev.longview.service.ingest.soap;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.service.coverage.IntervalSet;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.source.soap.EventType;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which business units one pull has received events from. The API reports no error for a
 * unit that the credentials can't read, so a pull vouches only for the units that returned an
 * event.
 */
final class UnitTracker {
  /** Lists the units for which it is implausible that {@code table} has no event in a period. */
  interface UnitExpectations {
    Set<Long> listExpectedUnits(String table, Instant from, Instant to);
  }

  private static final int UNIT_COLUMN_INDEX = BuiltInTables.SENT.indexOf("AccountID");

  private final Set<Long> storedUnits;
  private final boolean hasEventsWithoutUnit;
  private final List<Long> configuredUnits;
  private final UnitExpectations expectations;
  private final Set<Long> returnedUnits = new TreeSet<>();
  private final Map<Long, Instant> latestJobTimes = new HashMap<>();

  /**
   * Creates a tracker that has received no events.
   *
   * @param storedUnits the units of the stored events, with {@link BusinessUnits#NONE} if some have
   *     none
   * @param configuredUnits the units that the pull requests; empty for all
   */
  UnitTracker(Set<Long> storedUnits, List<Long> configuredUnits, UnitExpectations expectations) {
    this.storedUnits = new HashSet<>(storedUnits);
    hasEventsWithoutUnit = this.storedUnits.remove(BusinessUnits.NONE);
    this.configuredUnits = configuredUnits;
    this.expectations = expectations;
  }

  /** Records the unit of an event from the API. Every event table starts with the same columns. */
  void recordEvent(Row event) {
    if (!event.isNull(UNIT_COLUMN_INDEX)) {
      returnedUnits.add(event.getLong(UNIT_COLUMN_INDEX));
    }
  }

  /** Records that, according to a job's total, {@code unit} sent emails at {@code time}. */
  void recordJob(long unit, Instant time) {
    latestJobTimes.merge(unit, time, BinaryOperator.maxBy(Comparator.naturalOrder()));
  }

  Set<Long> getReturnedUnits() {
    return Set.copyOf(returnedUnits);
  }

  /**
   * Returns the units that the pull's windows vouch for, or null for every unit. Only null covers
   * events that have no unit, and it requires that no known unit is silent.
   */
  @Nullable List<Long> listVouchedUnits() {
    boolean coversEveryUnit =
        hasEventsWithoutUnit
            && !returnedUnits.isEmpty()
            && returnedUnits.containsAll(listKnownUnits());
    return coversEveryUnit ? null : List.copyOf(returnedUnits);
  }

  /**
   * Returns the requested units that returned no event although they should have. A unit's silence
   * includes the earlier pulls that did not vouch for it, because each alone may be plausible.
   */
  Set<Long> findMissingUnits(
      List<PullPlan> plans, Function<EventType, IntervalSet> getCompletedIntervals) {
    Set<Long> missingUnits =
        new TreeSet<>(configuredUnits.isEmpty() ? listKnownUnits() : configuredUnits);
    missingUnits.removeAll(returnedUnits);
    missingUnits.removeIf(unit ->
        plans.stream()
            .noneMatch(plan -> isExpected(unit, plan, getCompletedIntervals.apply(plan.type()))));
    return missingUnits;
  }

  private boolean isExpected(long unit, PullPlan plan, IntervalSet completedIntervals) {
    IntervalSet silence = plan.computeUnvouchedIntervals(unit);
    silence.addAll(completedIntervals);
    Instant jobTime = latestJobTimes.get(unit);
    return (configuredUnits.contains(unit) && !storedUnits.contains(unit))
        || (plan.type() == EventType.SENT
            && jobTime != null
            && silence.contains(new TimeRange(jobTime, jobTime.plusMillis(1))))
        || silence.listRanges().stream()
            .anyMatch(range ->
                expectations
                    .listExpectedUnits(plan.type().getTable().name(), range.from(), range.to())
                    .contains(unit));
  }

  private Set<Long> listKnownUnits() {
    Set<Long> units = new HashSet<>(storedUnits);
    units.addAll(configuredUnits);
    units.addAll(latestJobTimes.keySet());
    return units;
  }
}
