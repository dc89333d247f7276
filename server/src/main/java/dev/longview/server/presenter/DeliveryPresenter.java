package dev.longview.server.presenter;

import dev.longview.readmodel.ItemRows;
import dev.longview.readmodel.Rows;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.destination.DeliveryOutcome;
import dev.longview.service.destination.DestinationStatus;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import dev.longview.service.sink.SinkStatus;
import dev.longview.storage.metadata.DeliveryState;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Writes the results of deliveries, and the status of destinations and sinks. */
public final class DeliveryPresenter {
  /** The JSON form of a delivery, with the totals of its destinations. */
  public record DeliveryReport(
      long inserted, long updated, long deleted, List<DestinationReport> destinations) {}

  /** {@code outcome} is {@code delivered}, {@code failed}, {@code unconfirmed} or {@code held}. */
  public record DestinationReport(
      String destination,
      String outcome,
      long version,
      long inserted,
      long updated,
      long deleted,
      @Nullable String message) {}

  private DeliveryPresenter() {}

  /** Writes one {@link DeliveryReport} as JSON, and a row for each destination in other formats. */
  public static void writeOutcomes(List<DeliveryOutcome> outcomes, Output output) {
    List<DestinationReport> reports = outcomes.stream().map(DeliveryPresenter::toReport).toList();
    if (output.getFormat() == Format.JSON) {
      ChangeCounts total =
          outcomes.stream()
              .map(DeliveryOutcome::counts)
              .reduce(ChangeCounts.NONE, ChangeCounts::plus);
      output.writeObject(
          new DeliveryReport(total.inserted(), total.updated(), total.deleted(), reports));
    } else {
      output.write(
          Rows.from(reports)
              .addColumn("destination", DestinationReport::destination)
              .addColumn("outcome", DestinationReport::outcome)
              .addColumn("version", DestinationReport::version)
              .addColumn("inserted", DestinationReport::inserted)
              .addColumn("updated", DestinationReport::updated)
              .addColumn("deleted", DestinationReport::deleted));
    }
  }

  /** Writes a row for each destination. Only JSON has the complete last success and failure. */
  public static void writeDestinations(List<DestinationStatus> destinations, Output output) {
    ItemRows<DestinationStatus> rows =
        Rows.from(destinations)
            .addColumn("name", DestinationStatus::name)
            .addColumn("kind", DestinationStatus::kind)
            .addColumn("state", DestinationStatus::state)
            .addColumn("delivered_version", DestinationStatus::deliveredVersion)
            .addColumn("lag_versions", DestinationStatus::lagVersions)
            .addColumn("lag_seconds", DestinationStatus::lagSeconds);
    if (output.getFormat() == Format.JSON) {
      rows.addColumn("tables", DestinationStatus::tables)
          .addColumn("last_success", DestinationStatus::lastSuccess)
          .addColumn("last_failure", DestinationStatus::lastFailure);
    } else {
      rows.addColumn(
              "last_success",
              status -> status.lastSuccess() == null ? null : status.lastSuccess().at())
          .addColumn(
              "last_failure",
              status -> status.lastFailure() == null ? null : status.lastFailure().at());
    }
    output.write(rows);
  }

  /** Writes a row for each sink. Only JSON has the cause of the last failure. */
  public static void writeSinks(List<SinkStatus> sinks, Output output) {
    output.write(
        Rows.from(sinks)
            .addColumn("name", SinkStatus::name)
            .addColumn("table", SinkStatus::table)
            .addColumn("state", SinkStatus::state)
            .addColumn("lag_records", SinkStatus::lagRecords)
            .addColumn("lag_seconds", SinkStatus::lagSeconds)
            .addColumn(
                "last_failure",
                sink ->
                    sink.lastFailure() == null || output.getFormat() == Format.JSON
                        ? sink.lastFailure()
                        : sink.lastFailure().at()));
  }

  private static DestinationReport toReport(DeliveryOutcome outcome) {
    DeliveryState.Failure failure = outcome.failure();
    ChangeCounts counts = outcome.counts();
    return new DestinationReport(
        outcome.destination(),
        failure == null ? "delivered" : failure.kind().name().toLowerCase(Locale.ROOT),
        outcome.version(),
        counts.inserted(),
        counts.updated(),
        counts.deleted(),
        failure == null ? null : failure.message());
  }
}
