package dev.longview.server.http.route;

import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.MaintenancePresenter;
import dev.longview.service.Progress;
import dev.longview.service.backup.Manifest;
import dev.longview.service.repair.RebuildResult;
import dev.longview.service.verify.VerificationReport;
import java.util.List;

/**
 * The routes that verify, rebuild and back up the history. A restore has no route because it names
 * a path, and a repair has none because the service must be stopped.
 */
final class MaintenanceRoutes {
  static final List<Route> ALL =
      List.of(
          Route.post(
                  "verify",
                  Role.WRITE,
                  "Compares the history topics, the state and the read model. If they differ, Longview-Exit-Status is 1.")
              .responseType(VerificationReport.class)
              .handler(call ->
                  call.present(
                      call.getLongview().getVerificationService().verifyHistory(Progress.NONE),
                      MaintenancePresenter::writeVerificationReport)),
          Route.post(
                  "rebuild",
                  Role.WRITE,
                  "Rebuilds the state and the read model from the history topics.")
              .responseType(RebuildResult.class)
              .handler(call ->
                  call.present(
                      call.getLongview().getRepairService().rebuildDerivedCopies(Progress.NONE),
                      (result, output) -> output.writeObject(result))),
          Route.post(
                  "backup",
                  Role.WRITE,
                  "Writes a backup into backup.directory, and deletes the oldest ones beyond backup.keep.")
              .parameters(ApiCall.REQUIRED_CONFIRMATION)
              .responseType(Manifest.class)
              .handler(call -> {
                call.requireConfirmation("A backup deletes the oldest ones beyond backup.keep.");
                return call.present(
                    call.getLongview().getBackupService().createRotatedBackup(Progress.NONE),
                    MaintenancePresenter::writeBackup);
              }));

  private MaintenanceRoutes() {}
}
