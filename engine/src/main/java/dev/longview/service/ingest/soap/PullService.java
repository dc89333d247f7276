package dev.longview.service.ingest.soap;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import dev.longview.service.derived.Reevaluation;
import dev.longview.service.ingest.RejectedRows;
import dev.longview.service.ingest.identity.ProvisionalRows;
import dev.longview.storage.metadata.WriteOperation;
import java.time.LocalDate;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Pulls events, jobs, subscribers and list members from Marketing Cloud's SOAP API. */
public final class PullService {
  private final HistoryRuntime runtime;

  public PullService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Fetches events and commits a version, and creates the history if there is none. If it fails,
   * the watermarks are unchanged, and the next pull resumes after the windows that this one
   * completed. The status is {@code ROWS_REJECTED} if some events were invalid; the others are
   * stored.
   *
   * @param from the first day to read; null to read the periods that the history lacks
   * @throws InvalidInputException if {@code sources.soap} is missing or has an unresolved secret,
   *     or {@code from} is in the future
   */
  public OperationResult<PullResult> pull(@Nullable LocalDate from, Progress progress) {
    return pull(from, false, progress);
  }

  /**
   * Like {@link #pull(LocalDate, Progress)}, which refuses events that differ from stored ones only
   * by a zone offset or in BatchID. With {@code allowNearMatches}, it stores them.
   */
  public OperationResult<PullResult> pull(
      @Nullable LocalDate from, boolean allowNearMatches, Progress progress) {
    return Operations.run(
        runtime,
        Requirement.NONE,
        result -> {
          runtime.getRuntimeSettings().soap().ifPresent(soap -> soap.apiSettings().checkResolved());
          Puller puller = new Puller(runtime, progress);
          LocalDate earliestDay = puller.getEarliestAvailableDay();
          if (from != null && from.isBefore(earliestDay)) {
            result.addNotice(Notice.note("The API has nothing before " + earliestDay + "."));
          }
          WriteOperation load = puller.pull(Optional.ofNullable(from), allowNearMatches);
          RejectedRows.report(load, result);
          new Reevaluation(runtime, progress).applyRetention(false);
          return new PullResult(load, countProvisionalEvents());
        });
  }

  private int countProvisionalEvents() {
    long eventCount =
        runtime.getReadModel().read(ProvisionalRows::countByTable).values().stream()
            .mapToLong(Long::longValue)
            .sum();
    return Math.clamp(eventCount, 0, Integer.MAX_VALUE);
  }
}
