package dev.longview.server.http.route;

import dev.longview.runtime.config.Role;
import dev.longview.service.OperationResult;
import dev.longview.service.query.InactiveSegmentRequest;
import dev.longview.service.query.SqlRequest;
import java.io.IOException;
import java.time.LocalDate;
import java.util.List;

/** The routes of {@link dev.longview.service.query.QueryService}. */
final class QueryRoutes {
  private static final Parameter<Boolean> REVEAL =
      Parameter.ofFlag(
          "reveal", "Show secure columns, which needs the reveal role and is audited.");
  private static final Parameter<String> REQUIRE_COVERAGE =
      Parameter.ofText(
          "require_coverage",
          "Refuse the query unless its tables cover this period, as \"12 months\".");
  private static final Parameter<Integer> MONTHS =
      Parameter.ofInt("months", "The length of the window in calendar months, 12 by default.");
  private static final Parameter<LocalDate> AT =
      Parameter.ofDate("at", "End the window at the start of this day instead of now.");
  private static final Parameter<Boolean> CLICKS_ONLY =
      Parameter.ofFlag("clicks_only", "Count only clicks as activity, and ignore opens.");
  private static final Parameter<Boolean> HUMAN_ONLY =
      Parameter.ofFlag("human_only", "Ignore likely machine opens and likely scanner clicks.");
  private static final Parameter<Integer> MIN_SENDS =
      Parameter.ofInt(
          "min_sends",
          "Include only subscribers who were sent at least this many emails in the window.");
  private static final Parameter<Boolean> MAILABLE =
      Parameter.ofFlag("mailable", "Exclude subscribers who unsubscribed, bounced or complained.");
  private static final Parameter<Boolean> ALLOW_GAPS =
      Parameter.ofFlag(
          "allow_gaps", "Return the segment even if the history doesn't cover the window.");

  static final List<Route> ALL =
      List.of(
          Route.post("sql", Role.READ, "Runs one read-only SQL query.")
              .textBody("The query, in DuckDB's dialect.")
              .parameters(VersionRoutes.VERSION, VersionRoutes.AS_OF, REVEAL, REQUIRE_COVERAGE)
              .handler(QueryRoutes::runSql),
          Route.post("subscriber", Role.READ, "Lists one subscriber's events, oldest first.")
              .textBody("The SubscriberKey, email address or mobile number.")
              .handler(call ->
                  call.getLongview()
                      .getQueryService()
                      .listSubscriberEvents(call.readTextBody(), call.getOutput())),
          Route.get(
                  "inactive",
                  "Lists the subscribers who have neither opened nor clicked in a window.")
              .parameters(
                  MONTHS,
                  AT,
                  CLICKS_ONLY,
                  HUMAN_ONLY,
                  MIN_SENDS,
                  MAILABLE,
                  ALLOW_GAPS,
                  StatusRoutes.BUSINESS_UNIT)
              .handler(QueryRoutes::listInactiveSubscribers));

  private QueryRoutes() {}

  private static OperationResult<?> runSql(ApiCall call) throws IOException {
    boolean reveal = call.getArguments().isSet(REVEAL);
    if (reveal) {
      call.getCaller().require(Role.REVEAL);
    }
    SqlRequest request =
        new SqlRequest(
                call.readTextBody(),
                VersionRoutes.parseSelector(call.getArguments()),
                reveal ? call.getCaller().name() : null,
                null)
            .withRequiredCoverage(call.getArguments().find(REQUIRE_COVERAGE).orElse(null));
    return call.getLongview().getQueryService().runSql(request, call.getOutput());
  }

  private static OperationResult<?> listInactiveSubscribers(ApiCall call) {
    Arguments arguments = call.getArguments();
    InactiveSegmentRequest request =
        new InactiveSegmentRequest(
            arguments.find(MONTHS).orElse(InactiveSegmentRequest.DEFAULT_MONTHS),
            arguments.find(AT).orElse(null),
            arguments.isSet(CLICKS_ONLY),
            arguments.isSet(HUMAN_ONLY),
            arguments.find(MIN_SENDS).orElse(0),
            arguments.isSet(MAILABLE),
            arguments.isSet(ALLOW_GAPS),
            arguments.find(StatusRoutes.BUSINESS_UNIT).orElse(null));
    return call.getLongview().getQueryService().listInactiveSubscribers(request, call.getOutput());
  }
}
