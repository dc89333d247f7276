package dev.longview.server.presenter;

import dev.longview.readmodel.Rows;
import dev.longview.service.erasure.SubjectErasure;
import dev.longview.service.output.Output;
import java.util.List;

/** Writes the results of {@link dev.longview.service.erasure.ErasureService}. */
public final class ErasurePresenter {
  private ErasurePresenter() {}

  public static void writeErasures(List<SubjectErasure> erasures, Output output) {
    output.write(
        Rows.from(erasures)
            .addColumn("receipt", SubjectErasure::receipt)
            .addColumn("erased_at", SubjectErasure::erasedAt)
            .addColumn("user", SubjectErasure::user)
            .addColumn("reference", SubjectErasure::reference)
            .addColumn("matched_as", SubjectErasure::matchedAs)
            .addColumn("completed_at", SubjectErasure::completedAt)
            .addColumn("off_disks_by", SubjectErasure::physicalDeletionDeadline)
            .addColumn("off_disks_at", SubjectErasure::physicallyDeletedAt));
  }
}
