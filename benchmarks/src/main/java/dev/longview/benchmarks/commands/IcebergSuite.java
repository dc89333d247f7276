package dev.longview.benchmarks.commands;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Checks;
import dev.longview.benchmarks.harness.ComparisonReport;
import dev.longview.benchmarks.harness.MetricsReport;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Events;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.benchmarks.workload.TrafficGenerator;
import dev.longview.common.json.Json;
import dev.longview.runtime.DataDirectory;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Times deliveries of one large history to a local Iceberg warehouse. */
public final class IcebergSuite {
  private static final String DESTINATION = "destinations: {lake: {iceberg: {warehouse: lake}}}\n";
  private static final String LONGVIEW = FileContender.LONGVIEW.getLabel();
  private static final int NIGHTLY_ROW_COUNT = 100_000;

  /** A write operation, after which a delivery is timed. */
  private interface Change {
    void apply(int roundIndex) throws Exception;
  }

  private final BenchmarkContext context;
  private final LongviewStore longview;
  private final ComparisonReport times = new ComparisonReport();
  private final MetricsReport writtenRows = new MetricsReport();
  private int nightCount;

  private IcebergSuite(BenchmarkContext context, LongviewStore longview) {
    this.context = context;
    this.longview = longview;
  }

  public static String run(BenchmarkContext context) throws Exception {
    try (LongviewStore longview = new LongviewStore(context)) {
      IcebergSuite suite = new IcebergSuite(context, longview);
      suite.loadEvents(
          context.createTrafficGenerator().generateTwoYears(context.getOptions().getRowCount()));
      longview.writeConfiguration(DESTINATION);
      suite.measureDeliveries();
      return suite.times.toMarkdown() + "\n" + suite.writtenRows.toMarkdown();
    }
  }

  private void measureDeliveries() throws Exception {
    List<String> subscriberKeys =
        longview.query(
            "SELECT SubscriberKey FROM last_opens ORDER BY SubscriberID LIMIT "
                + context.getOptions().getRoundCount());
    measureDelivery("first delivery", _ -> DataDirectory.deleteTree(getWarehouse()));
    measureDelivery("no change", _ -> {});
    measureDelivery("a night", _ -> loadNight(NIGHTLY_ROW_COUNT));
    measureDelivery("a tenfold night", _ -> loadNight(10 * NIGHTLY_ROW_COUNT));
    measureDelivery(
        "a day purged",
        round -> {
          longview.writeConfiguration(
              DESTINATION
                  + "retention: {period: "
                  + (TrafficGenerator.DAYS_IN_TWO_YEARS - 1 - round)
                  + " days}\n");
          longview.startTimedCommand("purge", "--confirm").awaitExit();
        });
    measureDelivery(
        "one person erased",
        round -> longview.startTimedCommand("erase", subscriberKeys.get(round)).awaitExit());
  }

  private void loadNight(long rowCount) throws Exception {
    loadEvents(
        context
            .createTrafficGenerator()
            .generateNightlyLoad(context.getOptions().getRowCount(), ++nightCount, rowCount));
  }

  private void loadEvents(Events events) throws Exception {
    try (TempDirectory directory = context.createTempDirectory()) {
      longview.load(CsvVariant.UTF8_ISO.writeExtract(events, Tables.ENGAGEMENT, directory.path()));
    }
  }

  private void measureDelivery(String name, Change change) throws Exception {
    for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
      change.apply(round);
      LongviewStore.WriteResult delivery = longview.runWriteCommand("deliver");
      long changedRowCount =
          Stream.of("inserted", "updated", "deleted").mapToLong(delivery::getCount).sum();
      times.add(name, LONGVIEW, delivery.sample().withRowCount(changedRowCount));
      long writtenRowCount = 0;
      for (TableDefinition table : Tables.listOutputTables(Tables.ENGAGEMENT)) {
        JsonNode summary = readSnapshotSummary(table.name());
        Checks.requireEqual(
            "rows of " + table.name() + " in the warehouse",
            Long.parseLong(longview.query("SELECT count(*) FROM " + table.name()).getFirst()),
            summary.required("total-records").asLong());
        writtenRowCount += summary.path("added-records").asLong();
      }
      if (changedRowCount > 0) {
        writtenRows.add("Rows changed, " + name, (double) changedRowCount);
        writtenRows.add("Rows written, " + name, (double) writtenRowCount);
      }
    }
  }

  /** Returns the summary of the current snapshot of {@code table}. */
  private JsonNode readSnapshotSummary(String table) throws IOException {
    Path directory = getWarehouse().resolve("longview/" + table + "/metadata");
    String name = Files.readString(directory.resolve("version-hint.text")) + ".metadata.json";
    JsonNode metadata = Json.MAPPER.readTree(directory.resolve(name).toFile());
    return metadata
        .required("snapshots")
        .valueStream()
        .filter(snapshot ->
            snapshot.required("snapshot-id").equals(metadata.required("current-snapshot-id")))
        .findFirst()
        .orElseThrow()
        .required("summary");
  }

  private Path getWarehouse() {
    return longview.getWorkingDirectory().resolve("lake");
  }
}
