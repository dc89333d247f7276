package dev.longview.server.presenter;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.longview.readmodel.Rows;
import dev.longview.service.correction.UndoEffect;
import dev.longview.service.output.Output;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.WriteOperation;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Writes the results of {@link dev.longview.service.correction.CorrectionService} as rows or JSON
 * objects.
 */
public final class CorrectionPresenter {
  /**
   * The result of a truncate, or of its preview, in which {@code load} and {@code version} are null
   * and {@code deleted} is 0.
   *
   * @param wouldDelete the row count of each table; only in a preview
   */
  public record TruncateResponse(
      @Nullable Long load,
      @Nullable Long version,
      long deleted,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<String, Long> wouldDelete) {}

  private CorrectionPresenter() {}

  public static void writeUndoEffects(List<UndoEffect> effects, Output output) {
    output.write(
        Rows.from(effects)
            .addColumn("table", UndoEffect::table)
            .addColumn("delete", UndoEffect::deleteCount)
            .addColumn("revert", UndoEffect::revertCount)
            .addColumn("restore", UndoEffect::restoreCount)
            .addColumn("changed_since", UndoEffect::changedSinceCount)
            .addColumn("kept", UndoEffect::keptCount)
            .addColumn(
                "gaps",
                effect ->
                    effect.gaps().stream().map(Days::toString).collect(Collectors.joining("; "))));
  }

  public static void writeTruncatePreview(Map<String, Long> rowCountsByTable, Output output) {
    output.writeObject(new TruncateResponse(null, null, 0, rowCountsByTable));
  }

  public static void writeTruncate(WriteOperation load, Output output) {
    output.writeObject(
        new TruncateResponse(load.id(), load.version(), load.sumCounts().deleted(), null));
  }
}
