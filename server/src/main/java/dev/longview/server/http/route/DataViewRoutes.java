package dev.longview.server.http.route;

import dev.longview.server.presenter.DataViewPresenter;
import dev.longview.service.dataview.DataViewService;
import java.util.List;

/** The routes of {@link DataViewService}. */
final class DataViewRoutes {
  private static final Parameter<List<String>> TABLE =
      Parameter.ofList("table", "A table or its data view; repeat it for several. Default: all.");
  private static final Parameter<Integer> DAYS =
      Parameter.ofInt("days", "The days of events to select, up to 180. Default: 7.");
  private static final Parameter<Long> CHILD_UNIT =
      Parameter.ofLong(
          "child_unit",
          "The MID of the child business unit that runs the queries. Default: the parent runs them.");

  static final List<Route> ALL =
      List.of(
          Route.get("data-views", "Lists the Automation Studio queries that copy the data views.")
              .parameters(TABLE, DAYS, CHILD_UNIT)
              .handler(call ->
                  call.present(
                      call.getLongview()
                          .getDataViewService()
                          .listQueries(
                              call.getArguments().find(TABLE).orElse(List.of()),
                              call.getArguments().find(DAYS).orElse(DataViewService.DEFAULT_DAYS),
                              call.getArguments().find(CHILD_UNIT).orElse(null)),
                      DataViewPresenter::writeQueries)));

  private DataViewRoutes() {}
}
