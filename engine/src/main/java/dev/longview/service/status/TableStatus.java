package dev.longview.service.status;

import dev.longview.service.coverage.Evidence;
import dev.longview.service.coverage.Gap;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The status of one table.
 *
 * @param firstEventTime the time of its earliest event
 * @param coveredDays the range of days that it covers, including any gaps; only a table with an
 *     event time has one
 * @param loadedAt when the last successful load of rows into it finished
 * @param evidence its covered days, grouped by the evidence that they rest on
 * @param latestEventsByUnit the end of the hour of each business unit's latest event
 */
public record TableStatus(
    String table,
    State state,
    long rowCount,
    @Nullable Instant firstEventTime,
    @Nullable Instant watermark,
    @Nullable Instant loadedAt,
    @Nullable Days coveredDays,
    boolean stale,
    List<Gap> gaps,
    List<Evidence.Period> evidence,
    Map<Long, Instant> latestEventsByUnit) {

  /** The most severe condition that applies to a table. */
  public enum State {
    UNUSED,
    OK,
    STALE,
    GAPS
  }
}
