package dev.longview.server.metrics;

import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.InputTopics;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.retention.ExpiryPreview;
import dev.longview.service.retention.RetentionPreviewRequest;
import dev.longview.service.retention.RetentionService;
import dev.longview.service.status.Status;
import dev.longview.service.status.StatusService;
import dev.longview.service.status.TableStatus;
import dev.longview.storage.metadata.WriteOperation;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The gauges that need a query or a Kafka request. A scrape starts the measurement in the
 * background and waits at most {@code REFRESH_TIMEOUT}, so it still responds when Kafka is
 * unavailable.
 */
final class HistoryGauges {

  private static final Logger LOG = LoggerFactory.getLogger(HistoryGauges.class);
  private static final Duration REFRESH_TIMEOUT = Duration.ofSeconds(5);

  /** Limits the history queries to a tenth of the elapsed time, whatever the scrape rate. */
  private static final int IDLE_TO_WORK_RATIO = 9;

  private final HistoryRuntime runtime;
  private final Gauges gauges;
  private CompletableFuture<Void> measurement = CompletableFuture.allOf();
  private long nextMeasurementNanos = System.nanoTime();

  HistoryGauges(HistoryRuntime runtime, MeterRegistry registry) {
    this.runtime = runtime;
    gauges = new Gauges(registry);
  }

  void refresh() {
    try {
      startMeasuring().get(REFRESH_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      LOG.debug(
          "Refreshing the history gauges failed or timed out; reporting the previous values", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized CompletableFuture<Void> startMeasuring() {
    if (measurement.isDone()) {
      measurement =
          CompletableFuture.runAsync(
              this::measureAll, Thread.ofPlatform().daemon().name("longview-gauges")::start);
    }
    return measurement;
  }

  private void measureAll() {
    measureLag();
    long startNanos = System.nanoTime();
    if (startNanos - nextMeasurementNanos >= 0) {
      Status status = new StatusService(runtime).getStatus().value();
      setStatusGauges(status);
      DeliveryGauges.setDestinationGauges(gauges, status.destinations());
      DeliveryGauges.setSinkGauges(gauges, status.sinks());
      Instant now = status.now().toInstant();
      try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
        gauges.setGauge(
            "table.behind.source.seconds",
            "The age of its latest event",
            "table",
            queryLatestEventAges(snapshot, now));
        measureLoads(snapshot);
      }
      gauges.setGauge(
          "purge.pending.rows",
          "Rows that have expired and are yet to be purged",
          "table",
          new RetentionService(runtime)
              .preview(RetentionPreviewRequest.defaults()).value().stream()
                  .filter(ExpiryPreview::isInForce)
                  .collect(Collectors.toMap(ExpiryPreview::table, ExpiryPreview::rowCount)));
      nextMeasurementNanos =
          System.nanoTime() + IDLE_TO_WORK_RATIO * (System.nanoTime() - startNanos);
      gauges.setGauge(
          "measured.timestamp.seconds", "When the history was last measured", now.getEpochSecond());
    }
  }

  private void measureLag() {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    gauges.setGauge(
        "read.model.lag.records",
        "Records in Kafka that the read model has not indexed yet",
        kafkaRuntime.getIndexer().computeLag());
    gauges.setGauge(
        "input.lag.records",
        "Input records that the topology has not processed, across all instances",
        "topic",
        new InputTopics(kafkaRuntime.getKafkaClients(), kafkaRuntime.getMetadataStore())
            .computeLag());
  }

  private void setStatusGauges(Status status) {
    List<TableStatus> tables = status.tables();
    gauges.setGauge(
        "history.healthy", "1 while `longview status` exits with 0", status.isHealthy() ? 1 : 0);
    setTableGauge("table.rows", "Rows in the history", tables, TableStatus::rowCount);
    setTableGauge(
        "table.gaps", "Gaps in the table's coverage", tables, table -> table.gaps().size());
    setTableGauge(
        "table.stale", "1 if its latest days are missing", tables, table -> table.stale() ? 1 : 0);
    setTableGauge(
        "table.gap.recoverable.days",
        "Days left in which Marketing Cloud still retains all of the table's oldest gap",
        tables.stream()
            .filter(
                table -> !table.gaps().isEmpty() && BuiltInTables.isEventTableName(table.table()))
            .toList(),
        table ->
            ChronoUnit.DAYS.between(
                status.now().toLocalDate(), table.gaps().getFirst().getRecoveryDeadline()));
    setUnitGauge(
        "unit.gaps",
        "Gaps in the table's coverage that affect the business unit",
        tables,
        table ->
            status.businessUnits().stream()
                .filter(_ -> table.coveredDays() != null)
                .collect(
                    Collectors.toMap(
                        unit -> unit,
                        unit ->
                            table.gaps().stream().filter(gap -> gap.affectsUnit(unit)).count())));
    setUnitGauge(
        "unit.behind.source.seconds",
        "The age of the business unit's latest event in the table, rounded down by up to an hour",
        tables,
        table ->
            table.latestEventsByUnit().entrySet().stream()
                .collect(
                    Collectors.toMap(
                        Map.Entry::getKey,
                        entry ->
                            Math.max(
                                0,
                                Duration.between(entry.getValue(), status.now().toInstant())
                                    .toSeconds()))));
    Long backupAgeSeconds = status.backup().ageSeconds();
    gauges.setGauge(
        "backup.age.seconds",
        "The age of the last backup; +Inf if there is none, or it is gone or dated in the future",
        backupAgeSeconds == null ? Double.POSITIVE_INFINITY : backupAgeSeconds.doubleValue());
  }

  private void measureLoads(Snapshot snapshot) {
    List<WriteOperation> loads = WriteOperation.listAll(snapshot.getMetadataStore());
    gauges.setGauge(
        "loads",
        "Write operations in the metadata store",
        "outcome",
        Stream.of(WriteOperation.Outcome.values())
            .collect(
                Collectors.toMap(
                    outcome -> outcome.name().toLowerCase(Locale.ROOT),
                    outcome -> loads.stream().filter(load -> load.outcome() == outcome).count())));
  }

  /** Queries the rows, and not the watermarks, which only loads advance. */
  private Map<String, Long> queryLatestEventAges(Snapshot snapshot, Instant now) {
    Map<String, Long> ageSecondsByTable = new HashMap<>();
    for (TableDefinition table : runtime.getSettings().listDefinitions()) {
      String eventTimeColumn = table.eventTime();
      if (eventTimeColumn != null && snapshot.hasTable(table)) {
        snapshot
            .queryInstant(
                "SELECT max(%s)::TIMESTAMPTZ FROM %s"
                    .formatted(
                        Sql.quoteIdentifier(eventTimeColumn), Sql.quoteIdentifier(table.name())))
            .ifPresent(latest ->
                ageSecondsByTable.put(table.name(), Duration.between(latest, now).toSeconds()));
      }
    }
    return ageSecondsByTable;
  }

  private void setUnitGauge(
      String name,
      String help,
      List<TableStatus> tables,
      Function<TableStatus, Map<Long, Long>> valuesByUnit) {
    List<MultiGauge.Row<?>> rows = new ArrayList<>();
    for (TableStatus table : tables) {
      valuesByUnit
          .apply(table)
          .forEach((unit, value) ->
              rows.add(
                  MultiGauge.Row.of(
                      Tags.of("table", table.table(), "business_unit", unit.toString()), value)));
    }
    gauges.getOrCreateGauge(name, help).register(rows, true);
  }

  private void setTableGauge(
      String name, String help, List<TableStatus> tables, Function<TableStatus, Number> value) {
    gauges.setGauge(
        name, help, "table", tables.stream().collect(Collectors.toMap(TableStatus::table, value)));
  }
}
