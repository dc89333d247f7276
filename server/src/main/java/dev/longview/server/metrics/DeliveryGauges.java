package dev.longview.server.metrics;

import dev.longview.server.metrics.Gauges.Labels;
import dev.longview.service.destination.DestinationStatus;
import dev.longview.service.sink.SinkStatus;
import java.util.List;

/** The gauges of destinations and sinks. */
final class DeliveryGauges {
  private DeliveryGauges() {}

  static void setDestinationGauges(Gauges gauges, List<DestinationStatus> destinations) {
    Labels<DestinationStatus> labels =
        new Labels<>("destination", destinations, DestinationStatus::name);
    gauges.setGauge(
        "destination.lag.versions",
        "Versions that the destination lacks",
        labels,
        DestinationStatus::lagVersions);
    gauges.setGauge(
        "destination.lag.seconds",
        "The age of the oldest version that the destination lacks",
        labels,
        DestinationStatus::lagSeconds);
    gauges.setGauge(
        "destination.blocked",
        "1 if the last delivery failed, was held or waits for confirmation",
        labels,
        destination -> destination.isBlocked() ? 1 : 0);
    gauges.setGauge(
        "destination.last.failure.timestamp.seconds",
        "When a delivery last failed or was held",
        labels,
        destination ->
            destination.lastFailure() == null
                ? null
                : destination.lastFailure().at().getEpochSecond());
  }

  static void setSinkGauges(Gauges gauges, List<SinkStatus> sinks) {
    Labels<SinkStatus> labels = new Labels<>("sink", sinks, SinkStatus::name);
    gauges.setGauge(
        "sink.lag.records",
        "Records that the sink has not confirmed",
        labels,
        SinkStatus::lagRecords);
    gauges.setGauge(
        "sink.lag.seconds",
        "The age of the oldest record that the sink has not confirmed",
        labels,
        SinkStatus::lagSeconds);
    gauges.setGauge(
        "sink.failed",
        "1 if the sink's task has failed",
        labels,
        sink -> sink.state() == SinkStatus.State.FAILED ? 1 : 0);
    gauges.setGauge(
        "sink.last.failure.timestamp.seconds",
        "When the sink was last seen to fail",
        labels,
        sink -> sink.lastFailure() == null ? null : sink.lastFailure().at().getEpochSecond());
  }
}
