package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.MetricsReport;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Events;
import dev.longview.benchmarks.workload.Tables;
import java.io.File;
import java.time.Duration;
import java.util.stream.Stream;

/** Measures how fast Kafka's directory grows while {@code longview run} receives no input. */
public final class IdleSuite {
  private static final long HISTORY_ROW_COUNT = 10_000;

  /** Excludes the records that the service writes once, just after the load. */
  private static final Duration WARM_UP_DURATION = Duration.ofSeconds(30);

  private static final Duration ROUND_DURATION = Duration.ofMinutes(3);

  private IdleSuite() {}

  public static String run(BenchmarkContext context) throws Exception {
    MetricsReport report = new MetricsReport();
    try (LongviewStore longview = new LongviewStore(context);
        TempDirectory directory = context.createTempDirectory()) {
      Events history = context.createTrafficGenerator().generateTwoYears(HISTORY_ROW_COUNT);

      File kafkaDirectory = longview.resolveDataPath("kafka").toFile();
      try (var _ = longview.startService()) {
        // Kafka Streams commits offsets only once it has processed a record in this process.
        longview.load(
            CsvVariant.UTF8_ISO.writeExtract(history, Tables.ENGAGEMENT, directory.path()));
        Thread.sleep(WARM_UP_DURATION);
        for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
          long startBytes = sumFileSizes(kafkaDirectory);
          Thread.sleep(ROUND_DURATION);
          report.add(
              "Growth of Kafka's directory, bytes/s",
              (double) (sumFileSizes(kafkaDirectory) - startBytes) / ROUND_DURATION.toSeconds());
        }
      }
    }
    return report.toMarkdown();
  }

  /**
   * Omits the index files, which are sparse and have a fixed size while their segment is active.
   */
  private static long sumFileSizes(File entry) {
    File[] children = entry.listFiles();
    if (children != null) {
      return Stream.of(children).mapToLong(IdleSuite::sumFileSizes).sum();
    }
    return entry.getName().endsWith("index") ? 0 : entry.length();
  }
}
