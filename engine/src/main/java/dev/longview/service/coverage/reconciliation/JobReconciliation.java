package dev.longview.service.coverage.reconciliation;

import dev.longview.readmodel.EventCounts;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.Cutoffs;
import dev.longview.streams.policy.RetentionCutoffHistory;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Finds the jobs that lack events, from the source's totals in {@code jobs} and from responses
 * whose sends are missing. It reads the counts that the read model maintains, and scans no event
 * table.
 */
public final class JobReconciliation {
  /** No event is older. */
  private static final LocalDate FIRST_POSSIBLE_DAY = LocalDate.of(2000, 1, 1);

  private final Snapshot snapshot;
  private final Instant now;
  private final List<WriteOperation> allLoads;
  private final Cutoffs cutoffs;

  /**
   * The outcome of a reconciliation.
   *
   * @param differences as {@link #findDifferences} returns them
   * @param reconciledSendDays computes the days that have sends, and on which every job agrees with
   *     its NumberSent
   */
  public record Result(
      List<JobDifference> differences, Supplier<Set<LocalDate>> reconciledSendDays) {
    public static final Result NONE = new Result(List.of(), Set::of);
  }

  private JobReconciliation(Snapshot snapshot, Instant now) {
    this.snapshot = snapshot;
    this.now = now;
    allLoads = WriteOperation.listAll(snapshot.getMetadataStore());
    cutoffs = new Cutoffs(snapshot.getMetadataStore(), snapshot.getZone());
  }

  /**
   * Returns the differences, oldest first, with at most one for each job and table. It omits a
   * deficit that the start or end of the history, retention or erasure can explain.
   */
  public static List<JobDifference> findDifferences(Snapshot snapshot, Instant now) {
    return reconcile(snapshot, now).differences();
  }

  /** Like {@link #findDifferences}, and also returns the days that the totals confirm. */
  public static Result reconcile(Snapshot snapshot, Instant now) {
    if (!snapshot.hasTable(BuiltInTables.JOBS)) {
      return Result.NONE;
    }
    JobReconciliation reconciliation = new JobReconciliation(snapshot, now);
    StoredEvents sent = reconciliation.readEvents(BuiltInTables.SENT);
    StoredEvents opens = reconciliation.readEvents(BuiltInTables.OPENS);
    StoredEvents clicks = reconciliation.readEvents(BuiltInTables.CLICKS);
    StoredEvents bounces = reconciliation.readEvents(BuiltInTables.BOUNCES);
    JobComparator comparator = new JobComparator(sent, opens, clicks, bounces, now);
    List<SourceJob> jobs =
        snapshot.getCached("source jobs", List.of(), () -> SourceJob.readAll(snapshot));
    return new Result(
        snapshot.getCached(
            "job differences",
            List.of(sent, opens, clicks, bounces, comparator.getEffectiveTime()),
            () -> comparator.findDifferences(jobs)),
        () -> comparator.findReconciledSendDays(jobs, snapshot.getZone()));
  }

  /** Whether a job with the total {@code sentCount} must have sent events at the source by now. */
  public static boolean impliesTrackedSends(long sentCount, Instant sentAt, Instant now) {
    return sentCount > JobComparator.MAX_TEST_SEND_RECIPIENTS
        && sentAt.plus(JobComparator.TRACKING_DELAY).isBefore(now);
  }

  private StoredEvents readEvents(TableDefinition table) {
    RetentionCutoffHistory cutoffHistory =
        RetentionCutoffHistory.of(snapshot.getMetadataStore(), table.name(), snapshot.getZone());
    LocalDate firstRetainedDay =
        Collections.max(
            List.of(
                FIRST_POSSIBLE_DAY,
                cutoffHistory.getLatestCutoff(),
                cutoffs.findPurgedBefore(table.name(), now).orElse(FIRST_POSSIBLE_DAY)));
    return snapshot.getCached(
        "job counts/" + table.name(),
        List.of(firstRetainedDay),
        () -> queryEvents(table, cutoffHistory, firstRetainedDay));
  }

  private StoredEvents queryEvents(
      TableDefinition table, RetentionCutoffHistory cutoffHistory, LocalDate firstRetainedDay) {
    ZoneId zone = snapshot.getZone();
    List<WriteOperation> loads = WriteOperation.listSinceTruncate(allLoads, table.name());
    List<EventCounts.JobCount> jobCounts = snapshot.countEventsByJob(table);
    return new StoredEvents(
        new StoredEvents.Input(
            table.name(),
            jobCounts,
            jobCounts.isEmpty() ? Map.of() : snapshot.countEventsByDay(table),
            zone,
            loads,
            loads.stream().flatMap(cutoffHistory::streamUnpurgedWindows).toList(),
            firstRetainedDay.atStartOfDay(zone).toInstant()));
  }
}
