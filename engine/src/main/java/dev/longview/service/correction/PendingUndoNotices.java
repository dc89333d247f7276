package dev.longview.service.correction;

import dev.longview.common.Notice;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.PendingUndo;
import java.util.List;

/** Reports each {@link PendingUndo} in {@code status}. */
public final class PendingUndoNotices {
  private PendingUndoNotices() {}

  /** Returns a notice for each unfinished undo. */
  public static List<Notice> listNotices(MetadataStore metadataStore) {
    return metadataStore.getAll(MetadataTypes.PENDING_UNDO).stream()
        .map(pending -> createNotice(pending.loadId(), metadataStore))
        .toList();
  }

  private static Notice createNotice(long loadId, MetadataStore metadataStore) {
    String text =
        "The undo of load %d has not finished, so some of its changes may remain."
            .formatted(loadId);
    return UndoScope.isBeforeRestore(loadId, metadataStore)
        ? Notice.warning(
            text,
            "Load the right rows over those of load %d; a restored load can't be undone."
                .formatted(loadId))
        : Notice.problem(text, "Run `longview undo %d --confirm` again.".formatted(loadId));
  }
}
