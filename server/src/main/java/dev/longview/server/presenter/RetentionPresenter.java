package dev.longview.server.presenter;

import dev.longview.readmodel.Rows;
import dev.longview.service.output.Output;
import dev.longview.service.retention.ExpiryPreview;
import java.util.List;

/** Writes the results of {@link dev.longview.service.retention.RetentionService} as rows. */
public final class RetentionPresenter {
  private RetentionPresenter() {}

  public static void writePreviews(List<ExpiryPreview> previews, Output output) {
    output.write(
        Rows.from(previews)
            .addColumn("table", ExpiryPreview::table)
            .addColumn("policy", preview -> preview.policy().describe())
            .addColumn("cutoff", ExpiryPreview::cutoff)
            .addColumn("expiring", ExpiryPreview::rowCount)
            .addColumn("in_force", ExpiryPreview::isInForce));
  }
}
