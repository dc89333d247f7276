package dev.longview.readmodel;

import static java.util.Objects.requireNonNull;

import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.TableDefinition;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Reads the counts that {@link EventCounts} maintains for a table that has an event time. */
public final class EventCountReader {
  private static final long BUCKETS_PER_HOUR = 4;

  private final Snapshot snapshot;
  private final TableDefinition table;

  /** Receives the row count of one business unit in one hour. */
  public interface HourHandler {
    /** {@code unit} is {@link BusinessUnits#NONE} for the rows that have no unit. */
    void accept(long unit, long epochHour, long rowCount);
  }

  public EventCountReader(Snapshot snapshot, TableDefinition table) {
    this.snapshot = snapshot;
    this.table = table;
  }

  /**
   * Returns the row count of each day that has rows, in the read model's time zone.
   *
   * @param businessUnit null for all rows
   */
  public Map<LocalDate, Long> countByDay(@Nullable Long businessUnit) {
    Map<LocalDate, Long> counts = new TreeMap<>();
    snapshot.forEach(
        """
        SELECT %s::DATE - DATE '1970-01-01', sum(events)::BIGINT
        FROM (SELECT bucket, sum(events) AS events FROM (%s) WHERE %s GROUP BY 1)
        GROUP BY 1 HAVING sum(events) <> 0
        """
            .formatted(
                buildBucketStart(CountTable.BY_TIME),
                buildQuery(CountTable.BY_TIME),
                businessUnit == null ? "true" : "unit = " + businessUnit),
        row -> counts.put(LocalDate.ofEpochDay(row.getLong(1)), row.getLong(2)));
    return counts;
  }

  /**
   * Passes each hour that has rows to {@code handler}, in unspecified order. The rows of a date
   * column are counted at noon of their day in the read model's time zone.
   */
  public void forEachHour(HourHandler handler) {
    String hour =
        hasDateColumn()
            ? "epoch((%s + INTERVAL 12 HOUR)::TIMESTAMPTZ) / 3600"
                .formatted(buildBucketStart(CountTable.BY_TIME))
            : "bucket / " + BUCKETS_PER_HOUR;
    snapshot.forEach(
        "SELECT unit, floor(%s)::BIGINT, sum(events)::BIGINT FROM (%s) GROUP BY 1, 2 HAVING sum(events) <> 0"
            .formatted(hour, buildQuery(CountTable.BY_TIME)),
        row -> handler.accept(row.getLong(1), row.getLong(2), row.getLong(3)));
  }

  List<EventCounts.JobCount> countByJob() {
    return snapshot.queryList(
        """
        SELECT job, unit, min(bucket), max(bucket), sum(events)::BIGINT
        FROM (SELECT job, unit, bucket, sum(events) AS events FROM (%s) GROUP BY ALL HAVING sum(events) <> 0)
        GROUP BY ALL
        """
            .formatted(buildQuery(CountTable.BY_JOB)),
        row ->
            new EventCounts.JobCount(
                row.getLong(1),
                row.getLong(2) == BusinessUnits.NONE ? null : row.getLong(2),
                LocalDate.ofEpochDay(row.getLong(3)),
                LocalDate.ofEpochDay(row.getLong(4)),
                row.getLong(5)));
  }

  /** Returns the days on which the stored counts differ from a scan of the rows. */
  Set<LocalDate> findMiscountedDays() {
    Set<LocalDate> days = new TreeSet<>();
    for (CountTable countTable : CountTable.listFor(table)) {
      snapshot.forEach(
          """
          SELECT DISTINCT %s::DATE - DATE '1970-01-01' FROM (
            SELECT bucket FROM ((%s) UNION ALL SELECT job, unit, bucket, -events FROM (%s))
            GROUP BY job, unit, bucket HAVING sum(events) <> 0)
          """
              .formatted(
                  buildBucketStart(countTable),
                  countTable.buildScanQuery(table),
                  buildQuery(countTable)),
          row -> days.add(LocalDate.ofEpochDay(row.getLong(1))));
      if (!days.isEmpty()) {
        // The next count table would report the same rows again, under their day in UTC.
        break;
      }
    }
    return days;
  }

  private String buildQuery(CountTable countTable) {
    return snapshot.hasCountTables()
        ? countTable.buildDeltaQuery(table)
        : countTable.buildScanQuery(table);
  }

  /** Returns an expression whose date is the day on which a bucket starts. */
  private String buildBucketStart(CountTable countTable) {
    boolean isZoned = countTable == CountTable.BY_TIME && !hasDateColumn();
    return "%s(bucket * %d)"
        .formatted(isZoned ? "make_timestamptz" : "make_timestamp", 1000 * countTable.bucketMillis);
  }

  private boolean hasDateColumn() {
    return table.getColumn(requireNonNull(table.eventTime())).type() == ColumnType.DATE;
  }
}
