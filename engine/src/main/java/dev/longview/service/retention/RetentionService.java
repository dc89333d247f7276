package dev.longview.service.retention;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import dev.longview.storage.metadata.WriteOperation;
import java.util.List;

/** Previews retention, and purges expired rows. */
public final class RetentionService {
  private final HistoryRuntime runtime;

  public RetentionService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Counts the rows that the configured policies, or a proposed one, would delete from each table.
   * It changes no policy. The result has a note if a previewed policy is not in force.
   *
   * @throws InvalidInputException if the table is unknown, or the day or the proposed policy is
   *     invalid
   */
  public OperationResult<List<ExpiryPreview>> preview(RetentionPreviewRequest request) {
    return Operations.run(
        runtime,
        Requirement.NONE,
        result -> {
          List<ExpiryPreview> previews = RetentionPreview.compute(runtime, request);
          if (hasState(previews, ExpiryPreview.State.UNCONFIRMED)) {
            result.addNotice(
                Notice.note(
                    "A shorter retention, or a date that no event supports, takes effect only after `longview purge --confirm`."));
          }
          if (hasState(previews, ExpiryPreview.State.PROPOSED)) {
            result.addNotice(
                new Notice(
                    Notice.Level.NOTE,
                    "This previews a proposed policy, and changes nothing.",
                    "To apply it, set `retention` in longview.yaml, then run `longview purge --confirm`."));
          }
          return previews;
        });
  }

  /** Returns the record of processing, as Markdown. It contains no personal data. */
  public OperationResult<String> generateProcessingRecord() {
    return Operations.run(
        runtime, Requirement.NONE, _ -> ProcessingRecord.generateMarkdown(runtime));
  }

  /**
   * Deletes every expired row now, and commits a version.
   *
   * @param confirmed whether to apply a configured policy that deletes rows sooner than the one in
   *     force, and to trust the wall clock. A confirmation that was required is audited as {@code
   *     user}.
   * @throws InvalidInputException if confirmation is required and {@code confirmed} is false
   */
  public OperationResult<PurgeResult> purge(boolean confirmed, String user, Progress progress) {
    return Operations.run(
        runtime,
        Requirement.USED,
        _ -> {
          WriteOperation purge = Purge.run(runtime, confirmed, user, progress);
          return new PurgeResult(
              purge.countDeletedRows(),
              purge.countDeletedRowsByTable(),
              requireNonNull(purge.version()));
        });
  }

  private static boolean hasState(List<ExpiryPreview> previews, ExpiryPreview.State state) {
    return previews.stream().anyMatch(preview -> preview.state() == state);
  }
}
