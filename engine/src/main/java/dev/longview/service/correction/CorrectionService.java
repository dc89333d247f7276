package dev.longview.service.correction;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.Progress;
import dev.longview.service.ResultBuilder;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.WriteOperation;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/**
 * Undoes loads and truncates tables. Each correction commits a new version, and has a preview that
 * changes nothing.
 */
public final class CorrectionService {
  private final HistoryRuntime runtime;

  public CorrectionService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /** Returns the effects that {@link #undo} would have now, and throws as it does. */
  public OperationResult<List<UndoEffect>> previewUndo(long loadId) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          List<UndoEffect> effects = new Undo(runtime, loadId).preview();
          result.addNotice(Notice.note("Nothing has changed. To undo it, add --confirm."));
          warnOfGaps(effects, result);
          return effects;
        });
  }

  /**
   * Reverts load {@code loadId}, and returns the effect on each table that it changed. Rows that a
   * later load or live event has changed or repeated remain. Calling it again completes an
   * interrupted undo.
   *
   * @throws InvalidInputException if the load doesn't exist, is running, was refused or undone, or
   *     is an undo, an erasure or a purge
   * @throws DataUnavailableException if the version before it has expired, or it precedes a restore
   */
  public OperationResult<List<UndoEffect>> undo(long loadId, Progress progress) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          List<UndoEffect> effects = new Undo(runtime, loadId).run(new Loader(runtime, progress));
          result.addNotice(Notice.note("Load " + loadId + " is undone."));
          warnOfGaps(effects, result);
          return effects;
        });
  }

  /**
   * Returns the row count of each table that {@link #truncate} would empty, and throws as it does.
   */
  public OperationResult<Map<String, Long>> previewTruncate(String table) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          Map<String, Long> rowCounts = new Truncation(runtime, table).preview();
          StringJoiner text =
              new StringJoiner(" and ", "This would delete ", ". To do it, add --confirm.");
          rowCounts.forEach((name, rowCount) ->
              text.add(String.format(Locale.ROOT, "all %,d rows of %s", rowCount, name)));
          result.addNotice(Notice.note(text.toString()));
          return rowCounts;
        });
  }

  /**
   * Deletes every row of {@code table} and of its secondary tables, and returns the write
   * operation, which {@link #undo} can revert.
   *
   * @throws InvalidInputException if {@code table} is unknown or is a secondary table
   */
  public OperationResult<WriteOperation> truncate(String table, Progress progress) {
    return Operations.run(
        runtime,
        Requirement.USED,
        result -> {
          WriteOperation load = new Truncation(runtime, table).run(new Loader(runtime, progress));
          boolean isDerived =
              runtime.getReadModel().read(snapshot -> snapshot.getTable(table).derived());
          result.addNotice(
              Notice.note(
                  isDerived
                      ? "`longview refresh` computes the rows again while the table is declared."
                      : "`longview undo %d` restores the rows while the previous version is retained."
                          .formatted(load.id())));
          return load;
        });
  }

  private static void warnOfGaps(List<UndoEffect> effects, ResultBuilder result) {
    if (effects.stream().anyMatch(effect -> !effect.gaps().isEmpty())) {
      result.addNotice(
          Notice.warning(
              "Later loads or live events may have contained rows that this undo removes, so the days"
                  + " under `gaps` are gaps until they are loaded again.",
              "`longview status` says how."));
    }
  }
}
