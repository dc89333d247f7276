package dev.longview.server.http.route;

import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.AdminPresenter;
import dev.longview.service.Progress;
import dev.longview.service.admin.KeyRotationResult;
import java.util.List;

/** The routes of {@link dev.longview.service.admin.AdminService}. */
final class AdminRoutes {
  static final List<Route> ALL =
      List.of(
          Route.get("audit", "Lists the audit log.")
              .handler(call ->
                  call.present(
                      call.getLongview().getAdminService().listAuditEntries(),
                      AdminPresenter::writeAuditEntries)),
          Route.post(
                  "keys/create",
                  Role.WRITE,
                  "Creates the keyring of the secure columns, unless it exists.")
              .responseType(AdminPresenter.KeyringResponse.class)
              .handler(call ->
                  call.present(
                      call.getLongview().getAdminService().createKeyring(),
                      AdminPresenter::writeKeyring)),
          Route.post(
                  "keys/rotate",
                  Role.WRITE,
                  "Adds an encryption key, and re-encrypts every current row with it.")
              .parameters(ApiCall.REQUIRED_CONFIRMATION)
              .responseType(KeyRotationResult.class)
              .handler(call -> {
                call.requireConfirmation(
                    "After a rotation, older copies of the keyring cannot decrypt the current rows.");
                return call.present(
                    call.getLongview()
                        .getAdminService()
                        .rotateKey(call.getCaller().name(), Progress.NONE),
                    (result, output) -> output.writeObject(result));
              }));

  private AdminRoutes() {}
}
