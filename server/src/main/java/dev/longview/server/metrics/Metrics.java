package dev.longview.server.metrics;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.StreamsSupervisor;
import dev.longview.schema.table.TableDefinition;
import dev.longview.server.scheduler.TaskRunner;
import dev.longview.storage.metadata.Counts;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The Prometheus metrics of the service. Labels name tables and scheduled tasks, never people or
 * paths.
 */
public final class Metrics {
  private static final Map<String, ToLongFunction<Counts>> OUTCOMES =
      Map.of(
          "inserted", Counts::inserted,
          "updated", Counts::updated,
          "duplicate", Counts::duplicate,
          "expired", Counts::expired,
          "erased", Counts::erased,
          "rejected", Counts::rejected,
          "deleted", Counts::deleted);

  private final HistoryRuntime runtime;
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private volatile @Nullable HistoryGauges historyGauges;

  public Metrics(HistoryRuntime runtime, Health health) {
    this.runtime = runtime;
    new JvmMemoryMetrics().bindTo(registry);
    new ProcessorMetrics().bindTo(registry);
    new UptimeMetrics().bindTo(registry);
    // Micrometer's DiskSpaceMetrics would label these two with the directory's path.
    File dataDirectory = runtime.getDataDirectory().getRoot().toFile();
    Gauge.builder("disk.free", dataDirectory::getUsableSpace)
        .baseUnit(BaseUnits.BYTES)
        .description("Usable space on the data directory's file system")
        .register(registry);
    Gauge.builder("disk.total", dataDirectory::getTotalSpace)
        .baseUnit(BaseUnits.BYTES)
        .description("Size of the data directory's file system")
        .register(registry);
    Gauge.builder("longview.ready", () -> health.findReadinessFailure().isEmpty() ? 1 : 0)
        .description("1 while /health/ready succeeds")
        .register(registry);
  }

  /** Registers the metrics that need Kafka. Called once Kafka has started. */
  public void registerKafkaMetrics(KafkaRuntime kafkaRuntime, List<TaskRunner> taskRunners) {
    historyGauges = new HistoryGauges(runtime, registry);
    StreamsSupervisor streams = kafkaRuntime.getTopologyClient().getStreams();
    for (TableDefinition table : runtime.getSettings().listDefinitions()) {
      OUTCOMES.forEach((outcome, count) ->
          FunctionCounter.builder(
                  "longview.rows",
                  streams,
                  s ->
                      count.applyAsLong(
                          s.getCountsByTable().getOrDefault(table.name(), Counts.NONE)))
              .tags("table", table.name(), "outcome", outcome)
              .description("Rows that this instance has processed since it started")
              .register(registry));
    }
    FunctionCounter.builder(
            "longview.state.restored.records", streams, StreamsSupervisor::getRestoredRecordCount)
        .description("Changelog records that this instance has restored its state from")
        .register(registry);
    for (TaskRunner taskRunner : taskRunners) {
      Gauge.builder("longview.duty.held", () -> taskRunner.isLeader() ? 1 : 0)
          .tag("duty", taskRunner.getMetricLabel())
          .description("1 on the instance that runs this source or schedule")
          .register(registry);
      Gauge.builder("longview.duty.failures", taskRunner::getConsecutiveFailureCount)
          .tag("duty", taskRunner.getMetricLabel())
          .description("Failures since it last succeeded")
          .register(registry);
    }
  }

  public String scrape() {
    Optional.ofNullable(historyGauges).ifPresent(HistoryGauges::refresh);
    return registry.scrape();
  }
}
