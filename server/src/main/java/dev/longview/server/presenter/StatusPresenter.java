package dev.longview.server.presenter;

import dev.longview.common.Notice;
import dev.longview.readmodel.ItemRows;
import dev.longview.readmodel.Rows;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.service.backup.BackupStatus;
import dev.longview.service.coverage.Evidence;
import dev.longview.service.coverage.Gap;
import dev.longview.service.coverage.reconciliation.JobDifference;
import dev.longview.service.destination.DestinationStatus;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import dev.longview.service.sink.SinkStatus;
import dev.longview.service.status.Status;
import dev.longview.service.status.TableStatus;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the result of {@link dev.longview.service.status.StatusService} as JSON or as rows. */
public final class StatusPresenter {
  /** The JSON form of a {@link Status}. */
  public record StatusReport(
      boolean healthy,
      @Nullable LocalDate began,
      List<Long> businessUnits,
      List<TableReport> tables,
      List<JobDifference> jobDifferences,
      BackupStatus backup,
      List<DestinationStatus> destinations,
      List<SinkStatus> sinks,
      List<Notice> notices,
      List<String> next) {}

  /** The JSON form of a {@link TableStatus}. */
  public record TableReport(
      String table,
      TableStatus.State state,
      long rows,
      @Nullable Instant first,
      @Nullable Instant marker,
      @Nullable Instant loadedAt,
      @Nullable LocalDate coveredFrom,
      @Nullable LocalDate coveredTo,
      boolean stale,
      List<GapReport> gaps,
      List<EvidenceReport> evidence) {}

  /** The JSON form of an {@link Evidence.Period}. */
  public record EvidenceReport(LocalDate from, LocalDate to, Evidence kind) {}

  /** The JSON form of a {@link Gap}. */
  public record GapReport(
      LocalDate from,
      LocalDate to,
      @Nullable LocalDate inDataViewUntil,
      @Nullable LocalDate recoverableUntil,
      Gap.Kind kind,
      @Nullable Long businessUnit,
      Gap.Cause cause,
      @Nullable Long estimatedLoss) {}

  private StatusPresenter() {}

  /** Writes one {@link StatusReport} as JSON, and a row for each table in any other format. */
  public static void writeStatus(Status status, Output output) {
    if (output.getFormat() == Format.JSON) {
      output.writeObject(
          new StatusReport(
              status.isHealthy(),
              status.firstCoveredDay(),
              status.businessUnits(),
              status.tables().stream().map(StatusPresenter::toTableReport).toList(),
              status.jobDifferences(),
              status.backup(),
              status.destinations(),
              status.sinks(),
              status.notices(),
              status.listNextSteps()));
    } else {
      output.write(
          createTableRows(status)
              .addColumn("first", TableStatus::firstEventTime)
              .addColumn("marker", TableStatus::watermark)
              .addColumn("gaps", StatusPresenter::toGapReports));
    }
  }

  /** Returns a row for each table, with the columns that every format starts with. */
  public static ItemRows<TableStatus> createTableRows(Status status) {
    return Rows.from(status.tables())
        .addColumn("table", TableStatus::table)
        .addColumn("state", TableStatus::state)
        .addColumn("rows", TableStatus::rowCount);
  }

  private static TableReport toTableReport(TableStatus table) {
    Days covered = table.coveredDays();
    return new TableReport(
        table.table(),
        table.state(),
        table.rowCount(),
        table.firstEventTime(),
        table.watermark(),
        table.loadedAt(),
        covered == null ? null : covered.from(),
        covered == null ? null : covered.to(),
        table.stale(),
        toGapReports(table),
        table.evidence().stream()
            .map(period ->
                new EvidenceReport(period.days().from(), period.days().to(), period.evidence()))
            .toList());
  }

  private static List<GapReport> toGapReports(TableStatus table) {
    // The deadlines are those of Marketing Cloud, which a declared table need not come from.
    boolean hasDeadlines = BuiltInTables.isEventTableName(table.table());
    return table.gaps().stream()
        .map(gap ->
            new GapReport(
                gap.days().from(),
                gap.days().to(),
                hasDeadlines ? gap.getDataViewDeadline() : null,
                hasDeadlines ? gap.getRecoveryDeadline() : null,
                gap.kind(),
                gap.businessUnit(),
                gap.cause(),
                gap.estimatedLoss()))
        .toList();
  }
}
