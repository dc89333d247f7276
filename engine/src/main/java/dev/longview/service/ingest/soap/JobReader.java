package dev.longview.service.ingest.soap;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.service.coverage.reconciliation.JobReconciliation;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.source.soap.Query;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads the API's jobs into a load. */
final class JobReader {
  /** Every pull reads the jobs of this period again, since an open may not change ModifiedDate. */
  static final Duration REFRESH_PERIOD = Duration.ofDays(30);

  private final ObjectReader reader;
  private final UnitTracker unitTracker;
  private final Instant now;
  private final Set<Object> stagedJobIds = new HashSet<>();
  private Instant completedFrom;

  JobReader(ObjectReader reader, UnitTracker unitTracker, Instant now) {
    this.reader = reader;
    this.unitTracker = unitTracker;
    this.now = now;
    completedFrom = now;
  }

  /**
   * Stages the jobs that were sent or modified since {@code from}, unless it has done so already.
   */
  void readJobsSince(Instant from) {
    if (!from.isBefore(completedFrom)) {
      return;
    }
    List<Query.Jobs> queries = new ArrayList<>();
    for (TimeRange range : ObjectReader.splitPeriod(from, completedFrom)) {
      for (Query.JobDate date : Query.JobDate.values()) {
        queries.add(new Query.Jobs(date, range.from(), range.to()));
      }
    }
    reader.readWindow(
        BuiltInTables.JOBS,
        from,
        completedFrom,
        () -> reader.retrieveRows(queries, this::stageJob));
    completedFrom = from;
  }

  private void stageJob(Row job) {
    Map<String, Object> values = job.toMap();
    if (stagedJobIds.add(values.get("JobID"))) {
      reader.stageRow(job);
      if (values.get("AccountID") instanceof Long unit
          && values.get("SchedTime") instanceof Instant sentAt
          && values.get("NumberSent") instanceof Long sentCount
          && JobReconciliation.impliesTrackedSends(sentCount, sentAt, now)) {
        unitTracker.recordJob(unit, sentAt);
      }
    }
  }
}
