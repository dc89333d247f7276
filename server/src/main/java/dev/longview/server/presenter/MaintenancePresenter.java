package dev.longview.server.presenter;

import dev.longview.readmodel.Rows;
import dev.longview.service.backup.BackupResult;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import dev.longview.service.verify.Difference;
import dev.longview.service.verify.VerificationReport;

/** Writes the results of backups and verifications. */
public final class MaintenancePresenter {
  private MaintenancePresenter() {}

  /** Writes the backup's manifest, which contains no path of the server. */
  public static void writeBackup(BackupResult backup, Output output) {
    output.writeObject(backup.manifest());
  }

  /** Writes the complete report as JSON, or one row for each listed difference in other formats. */
  public static void writeVerificationReport(VerificationReport report, Output output) {
    if (output.getFormat() == Format.JSON) {
      output.writeObject(report);
    } else if (report.differences() > 0 || !output.isHumanReadable()) {
      output.write(
          Rows.from(report.examples())
              .addColumn("table", Difference::table)
              .addColumn("row", Difference::row)
              .addColumn("difference", difference -> difference.problem().getDescription()));
    }
  }
}
