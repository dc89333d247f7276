package dev.longview.server.presenter;

import dev.longview.readmodel.Rows;
import dev.longview.service.coverage.DailyCoverage;
import dev.longview.service.coverage.DailyCoverage.TableDay;
import dev.longview.service.output.Output;
import dev.longview.storage.metadata.GapAcknowledgement;
import java.util.List;

/** Writes the results of {@link dev.longview.service.coverage.CoverageService} as rows. */
public final class CoveragePresenter {
  private CoveragePresenter() {}

  public static void writeDailyCoverage(DailyCoverage coverage, Output output) {
    output.write(
        Rows.from(coverage.listTableDays())
            .addColumn("table", TableDay::table)
            .addColumn("day", TableDay::day)
            .addColumn("events", TableDay::eventCount)
            .addColumn("state", TableDay::state)
            .addColumn(
                "reason",
                day -> day.acknowledgement() == null ? null : day.acknowledgement().reason())
            .addColumn(
                "accepted_by",
                day -> day.acknowledgement() == null ? null : day.acknowledgement().user())
            .addColumn("evidence", TableDay::evidence));
  }

  public static void writeAcknowledgements(
      List<GapAcknowledgement> acknowledgements, Output output) {
    output.write(
        Rows.from(acknowledgements)
            .addColumn("table", GapAcknowledgement::table)
            .addColumn("from", GapAcknowledgement::from)
            .addColumn("to", GapAcknowledgement::to)
            .addColumn("reason", GapAcknowledgement::reason)
            .addColumn("accepted_by", GapAcknowledgement::user)
            .addColumn("accepted_at", GapAcknowledgement::at)
            .addColumn("business_unit", GapAcknowledgement::businessUnit));
  }
}
