package dev.longview.server.http.route;

import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.CorrectionPresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.correction.CorrectionService;
import java.util.List;

/** The routes of {@link CorrectionService}. */
final class CorrectionRoutes {
  private static final Parameter<Long> LOAD =
      Parameter.ofLong("load", "The number of the load to revert.");
  private static final Parameter<String> TABLE = Parameter.ofText("table", "The table to empty.");
  private static final Parameter<Boolean> CONFIRM =
      Parameter.ofFlag("confirm", "Apply the change; without it, the response is a preview.");

  static final List<Route> ALL =
      List.of(
          Route.post("loads/{load}/undo", Role.WRITE, "Reverts a load, as a new version.")
              .parameters(LOAD, CONFIRM)
              .handler(CorrectionRoutes::undoLoad),
          Route.post(
                  "tables/{table}/truncate",
                  Role.WRITE,
                  "Deletes every row of a table, as a new version.")
              .parameters(TABLE, CONFIRM)
              .responseType(CorrectionPresenter.TruncateResponse.class)
              .handler(CorrectionRoutes::truncateTable));

  private CorrectionRoutes() {}

  private static OperationResult<?> undoLoad(ApiCall call) {
    CorrectionService service = call.getLongview().getCorrectionService();
    long loadId = call.getArguments().get(LOAD);
    return call.present(
        call.getArguments().isSet(CONFIRM)
            ? service.undo(loadId, Progress.NONE)
            : service.previewUndo(loadId),
        CorrectionPresenter::writeUndoEffects);
  }

  private static OperationResult<?> truncateTable(ApiCall call) {
    CorrectionService service = call.getLongview().getCorrectionService();
    String table = call.getArguments().get(TABLE);
    return call.getArguments().isSet(CONFIRM)
        ? call.present(service.truncate(table, Progress.NONE), CorrectionPresenter::writeTruncate)
        : call.present(service.previewTruncate(table), CorrectionPresenter::writeTruncatePreview);
  }
}
