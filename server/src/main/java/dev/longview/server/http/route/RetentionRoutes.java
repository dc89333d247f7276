package dev.longview.server.http.route;

import dev.longview.config.RetentionPolicy.Anchor;
import dev.longview.config.RetentionPolicy.Basis;
import dev.longview.config.RetentionPolicy.Precision;
import dev.longview.runtime.config.Role;
import dev.longview.server.presenter.RetentionPresenter;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.retention.ProposedPolicy;
import dev.longview.service.retention.PurgeResult;
import dev.longview.service.retention.RetentionPreviewRequest;
import java.time.LocalDate;
import java.util.List;

/** The routes of {@link dev.longview.service.retention.RetentionService} . */
final class RetentionRoutes {
  private static final Parameter<LocalDate> AT =
      Parameter.ofDate("at", "The day to count as of, which is today by default.");
  private static final Parameter<String> TABLE =
      Parameter.ofText("table", "The only table to preview, with its secondary tables.");
  private static final Parameter<String> PERIOD =
      Parameter.ofText("period", "A proposed retention period, such as 18 months, or forever.");
  private static final Parameter<Precision> PRECISION =
      Parameter.ofChoice(
          "precision", "A proposed unit to round the cutoff down to.", List.of(Precision.values()));
  private static final Parameter<Basis> BASIS =
      Parameter.ofChoice(
          "basis",
          "A proposed choice between a row's event time and its load time.",
          List.of(Basis.values()));
  private static final Parameter<Anchor> ANCHOR =
      Parameter.ofText(
          "anchor",
          "A proposed date to subtract the period from: clock or last-load.",
          "clock or last-load",
          ProposedPolicy::parseAnchor);
  private static final Parameter<Boolean> CONFIRM =
      Parameter.ofFlag(
          "confirm", "Apply a shorter configured retention, and confirm the clock's date.");

  static final List<Route> ALL =
      List.of(
          Route.get(
                  "retention",
                  "Counts the rows that the configured retention, or a proposed one, would delete.")
              .parameters(AT, TABLE, PERIOD, PRECISION, BASIS, ANCHOR)
              .handler(RetentionRoutes::previewRetention),
          Route.post("purge", Role.WRITE, "Deletes the rows that have expired.")
              .parameters(CONFIRM)
              .responseType(PurgeResult.class)
              .handler(RetentionRoutes::purgeExpiredRows));

  private RetentionRoutes() {}

  private static OperationResult<?> previewRetention(ApiCall call) {
    Arguments arguments = call.getArguments();
    RetentionPreviewRequest request =
        new RetentionPreviewRequest(
            arguments.find(AT).orElse(null),
            arguments.find(TABLE).orElse(null),
            new ProposedPolicy(
                arguments.find(PERIOD).orElse(null),
                arguments.find(PRECISION).orElse(null),
                arguments.find(BASIS).orElse(null),
                arguments.find(ANCHOR).orElse(null)));
    return call.present(
        call.getLongview().getRetentionService().preview(request),
        RetentionPresenter::writePreviews);
  }

  private static OperationResult<?> purgeExpiredRows(ApiCall call) {
    boolean confirmed = call.getArguments().isSet(CONFIRM);
    return call.present(
        call.getLongview()
            .getRetentionService()
            .purge(confirmed, call.getCaller().name(), Progress.NONE),
        (purge, output) -> output.writeObject(purge));
  }
}
