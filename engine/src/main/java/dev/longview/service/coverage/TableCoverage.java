package dev.longview.service.coverage;

import dev.longview.service.coverage.reconciliation.JobDifference;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The days that one table covers. */
public final class TableCoverage {
  private final CoverageInput input;
  private final Confirmations confirmations;
  private final Days covered;
  private final List<Gap> gaps;
  private final boolean stale;

  TableCoverage(
      CoverageInput input,
      Confirmations confirmations,
      Days covered,
      List<Gap> gaps,
      boolean stale) {
    this.input = input;
    this.confirmations = confirmations;
    this.covered = covered;
    this.gaps = gaps;
    this.stale = stale;
  }

  public String getTableName() {
    return input.table();
  }

  /** Returns the range from the start of its history to the end, gaps included. */
  public Days getCoveredDays() {
    return covered;
  }

  /** Lists its gaps, oldest first. */
  public List<Gap> listGaps() {
    return gaps;
  }

  /** Whether events are expected after the covered days, which ended over 48 hours ago. */
  public boolean isStale() {
    return stale;
  }

  /** Returns the end of the hour of each business unit's latest event. */
  public Map<Long, Instant> getLatestEventsByUnit() {
    Map<Long, Instant> latestEvents = new TreeMap<>();
    for (long unit : input.listUnits()) {
      input.getUnitCounts(unit).findSpan().ifPresent(span -> latestEvents.put(unit, span.to()));
    }
    return latestEvents;
  }

  /**
   * Whether each day of {@code job}'s deficit is accepted, or the days that no window covers are.
   */
  boolean isAccepted(JobDifference job) {
    TimeRange range = new TimeRange(job.from(), job.to());
    return confirmations.getConfirmed(job.businessUnit()).contains(range)
        && confirmations.getAccepted(job.businessUnit()).overlaps(range);
  }

  CoverageInput getInput() {
    return input;
  }

  Confirmations getConfirmations() {
    return confirmations;
  }

  /** Returns a copy with only the gaps that affect {@code unit}. */
  TableCoverage selectUnit(long unit) {
    return new TableCoverage(
        input,
        confirmations,
        covered,
        gaps.stream().filter(gap -> gap.affectsUnit(unit)).toList(),
        stale);
  }
}
