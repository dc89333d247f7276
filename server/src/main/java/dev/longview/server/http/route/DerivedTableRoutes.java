package dev.longview.server.http.route;

import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.DerivedTablePresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.derived.DerivedTableService;
import java.util.List;

/** The routes of {@link DerivedTableService}. */
final class DerivedTableRoutes {
  private static final Parameter<List<String>> TABLE =
      Parameter.ofList("table", "A derived table to refresh. Default: all.");

  static final List<Route> ALL =
      List.of(
          Route.get("derived-tables", "Lists the derived tables and the state of their refreshes.")
              .handler(DerivedTableRoutes::listTables),
          Route.post("refresh", Role.WRITE, "Recomputes derived tables, as one version.")
              .parameters(TABLE)
              .responseType(DerivedTablePresenter.RefreshResponse.class)
              .handler(DerivedTableRoutes::refreshTables));

  private DerivedTableRoutes() {}

  private static OperationResult<?> listTables(ApiCall call) {
    return call.present(
        call.getLongview().getDerivedTableService().listTables(),
        DerivedTablePresenter::writeTables);
  }

  private static OperationResult<?> refreshTables(ApiCall call) {
    List<String> tables = call.getArguments().find(TABLE).orElse(List.of());
    return call.present(
        call.getLongview().getDerivedTableService().refresh(tables, Progress.NONE),
        DerivedTablePresenter::writeRefresh);
  }
}
