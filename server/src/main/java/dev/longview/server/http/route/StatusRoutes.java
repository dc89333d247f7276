package dev.longview.server.http.route;

import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.CoveragePresenter;
import dev.longview.server.presenter.StatusPresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.coverage.CoverageRequest;
import java.time.LocalDate;
import java.util.List;

/**
 * The routes of {@link dev.longview.service.status.StatusService} and {@link
 * dev.longview.service.coverage.CoverageService}.
 */
final class StatusRoutes {
  private static final Parameter<List<String>> TABLE =
      Parameter.ofList(
          "table", "A table to restrict the operation to; repeat it for several tables.");
  private static final Parameter<LocalDate> FROM = Parameter.ofDate("from", "The first day.");
  private static final Parameter<LocalDate> TO = Parameter.ofDate("to", "The last day, inclusive.");
  private static final Parameter<String> REASON =
      Parameter.ofText("reason", "Why those days had no events.");

  static final Parameter<Long> BUSINESS_UNIT =
      Parameter.ofLong("business_unit", "Only this business unit: OYBAccountID, else AccountID.");

  static final List<Route> ALL =
      List.of(
          Route.get("status", "Reports each table's rows, freshness and gaps, and the last backup.")
              .parameters(BUSINESS_UNIT)
              .responseType(StatusPresenter.StatusReport.class)
              .handler(call ->
                  call.present(
                      call.getLongview()
                          .getStatusService()
                          .getStatus(call.getArguments().find(BUSINESS_UNIT).orElse(null)),
                      StatusPresenter::writeStatus)),
          Route.get(
                  "coverage",
                  "Lists the event count and the state of each day of each event table.")
              .parameters(TABLE, FROM, TO, BUSINESS_UNIT)
              .handler(StatusRoutes::getDailyCoverage),
          Route.get(
                  "coverage/acceptances",
                  "Lists the accepted days, with each reason and who gave it.")
              .handler(call ->
                  call.present(
                      call.getLongview().getCoverageService().listAcceptances(),
                      CoveragePresenter::writeAcknowledgements)),
          Route.post(
                  "coverage/accept",
                  Role.WRITE,
                  "Records that some days had no events, so that they count as covered.")
              .parameters(TABLE, FROM, TO, BUSINESS_UNIT, REASON.asRequired())
              .handler(StatusRoutes::acceptDays),
          Route.post(
                  "coverage/withdraw",
                  Role.WRITE,
                  "Withdraws each acceptance that includes any of the given days.")
              .parameters(TABLE, FROM, TO, BUSINESS_UNIT)
              .handler(StatusRoutes::withdrawAcceptances));

  private StatusRoutes() {}

  private static OperationResult<?> getDailyCoverage(ApiCall call) {
    CoverageRequest request = readRequest(call.getArguments());
    return call.present(
        call.getLongview().getCoverageService().getDailyCoverage(request),
        CoveragePresenter::writeDailyCoverage);
  }

  private static OperationResult<?> acceptDays(ApiCall call) {
    CoverageRequest request = readRequest(call.getArguments());
    String reason = call.getArguments().get(REASON);
    return call.present(
        call.getLongview()
            .getCoverageService()
            .acceptDays(request, reason, call.getCaller().name()),
        CoveragePresenter::writeAcknowledgements);
  }

  private static OperationResult<?> withdrawAcceptances(ApiCall call) {
    CoverageRequest request = readRequest(call.getArguments());
    return call.present(
        call.getLongview().getCoverageService().withdrawAcceptances(request),
        CoveragePresenter::writeAcknowledgements);
  }

  private static CoverageRequest readRequest(Arguments arguments) {
    return new CoverageRequest(
        arguments.find(TABLE).orElse(List.of()),
        arguments.find(FROM).orElse(null),
        arguments.find(TO).orElse(null),
        arguments.find(BUSINESS_UNIT).orElse(null));
  }
}
