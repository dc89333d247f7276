package dev.longview.service.ingest;

import dev.longview.common.Notice;
import dev.longview.service.OperationResult;
import dev.longview.service.ResultBuilder;
import dev.longview.storage.metadata.WriteOperation;
import java.util.Locale;

/** Reports the rejected rows of a file load or a pull. */
public final class RejectedRows {
  private RejectedRows() {}

  /** Adds a notice and sets the status {@code ROWS_REJECTED}, if {@code load} rejected any row. */
  public static void report(WriteOperation load, ResultBuilder result) {
    long rejectedCount = load.sumCounts().rejected();
    if (rejectedCount > 0) {
      result.setStatus(OperationResult.Status.ROWS_REJECTED);
      result.addNotice(
          Notice.note(
              String.format(
                  Locale.ROOT,
                  "%,d of the rows %s rejected. See `longview rejects --load %d`.",
                  rejectedCount,
                  rejectedCount == 1 ? "was" : "were",
                  load.id())));
    }
  }
}
