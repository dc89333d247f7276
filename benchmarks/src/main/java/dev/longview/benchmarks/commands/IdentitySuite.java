package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Checks;
import dev.longview.benchmarks.harness.ComparisonReport;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Events;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares loads of the same events with and without ListID, BatchID and SubscriberID: into an
 * empty history, and into one that has their sends.
 */
public final class IdentitySuite {
  private static final String WITH_IDS = "with ids";
  private static final String WITHOUT_IDS = "without ids";
  private static final List<String> ID_COLUMNS = List.of("ListID", "BatchID", "SubscriberID");

  /** Summarizes the events by the columns that both loads have. */
  private static final String SUMMARY_SQL =
      Stream.of("sent", "open_events", "clicks")
          .map(table ->
              "SELECT '%1$s', count(*), sum(hash(JobID, SubscriberKey, EventDate)) FROM %1$s"
                  .formatted(table))
          .collect(Collectors.joining(" UNION ALL ", "", " ORDER BY 1"));

  private final BenchmarkContext context;
  private final ComparisonReport report = new ComparisonReport();

  private IdentitySuite(BenchmarkContext context) {
    this.context = context;
  }

  public static String run(BenchmarkContext context) throws Exception {
    IdentitySuite suite = new IdentitySuite(context);
    Events events =
        context.createTrafficGenerator().generateTwoYears(context.getOptions().getRowCount());
    suite.measureLoads("empty history", null, events);
    suite.measureLoads("sends stored", filterSends(events, true), filterSends(events, false));
    return suite.report.toMarkdown();
  }

  /** Times loads of {@code events} into new histories that have {@code storedEvents}. */
  private void measureLoads(String measure, @Nullable Events storedEvents, Events events)
      throws Exception {
    try (TempDirectory storedDirectory = context.createTempDirectory();
        TempDirectory withIdsDirectory = context.createTempDirectory();
        TempDirectory withoutIdsDirectory = context.createTempDirectory()) {
      CsvVariant.Extract stored =
          storedEvents == null ? null : writeExtract(storedEvents, storedDirectory);
      CsvVariant.Extract withIds = writeExtract(events, withIdsDirectory);
      CsvVariant.Extract withoutIds = writeExtract(removeIds(events), withoutIdsDirectory);
      for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
        Checks.requireEqual(
            "the events loaded without ids",
            measureLoad(measure, WITH_IDS, stored, withIds),
            measureLoad(measure, WITHOUT_IDS, stored, withoutIds));
      }
    }
  }

  /** Returns the result of {@link #SUMMARY_SQL} after the load. */
  private List<String> measureLoad(
      String measure,
      String contender,
      CsvVariant.@Nullable Extract stored,
      CsvVariant.Extract extract)
      throws Exception {
    try (LongviewStore longview = new LongviewStore(context)) {
      if (stored != null) {
        longview.load(stored);
      }
      report.add(measure, contender, longview.load(extract).withRowCount(extract.rowCount()));
      return longview.query(SUMMARY_SQL);
    }
  }

  private static CsvVariant.Extract writeExtract(Events events, TempDirectory directory)
      throws IOException {
    return CsvVariant.UTF8_ISO.writeExtract(events, Tables.ENGAGEMENT, directory.path());
  }

  private static Events filterSends(Events events, boolean keepSends) {
    return new Events(
        events.slotCount(),
        slot -> {
          Row row = events.rowAt().apply(slot);
          return row != null && row.getTable().name().equals(BuiltInTables.SENT.name()) == keepSends
              ? row
              : null;
        });
  }

  private static Events removeIds(Events events) {
    return new Events(
        events.slotCount(),
        slot -> {
          Row row = events.rowAt().apply(slot);
          if (row == null) {
            return null;
          }
          Row copy = row.duplicate();
          ID_COLUMNS.forEach(column -> copy.with(column, null));
          return copy;
        });
  }
}
