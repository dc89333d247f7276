package dev.longview.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Checks;
import dev.longview.benchmarks.harness.ComparisonReport;
import dev.longview.benchmarks.harness.MetricsReport;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.MemberGenerator;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Measures the disk usage of versions, and whether the time of a delta depends on the size of the
 * delta or of the table.
 */
public final class VersionsSuite {
  private static final String CONFIGURATION =
      MemberGenerator.CONFIGURATION + "versions: {keep: 20}\n";
  private static final int VERSION_COUNT = 10;
  private static final String READ_MODEL = "Read model";

  private final BenchmarkContext context;
  private final LongviewStore longview;
  private int revisionCount;

  private VersionsSuite(BenchmarkContext context, LongviewStore longview) {
    this.context = context;
    this.longview = longview;
  }

  public static String run(BenchmarkContext context) throws Exception {
    long rowCount = context.getOptions().getRowCount();
    MemberGenerator large =
        MemberGenerator.of("large", rowCount, context.getOptions().getTrafficMix().seed());
    MemberGenerator small =
        MemberGenerator.of("small", rowCount / 10, context.getOptions().getTrafficMix().seed());
    try (LongviewStore longview = new LongviewStore(context, CONFIGURATION)) {
      VersionsSuite suite = new VersionsSuite(context, longview);
      return suite.measureDiskUsage(large).toMarkdown()
          + "\n"
          + suite.measureDeltas(large, small).toMarkdown();
    }
  }

  private MetricsReport measureDiskUsage(MemberGenerator memberGenerator) throws Exception {
    loadRevision(memberGenerator, memberGenerator.rowCount());
    Map<String, Long> baselineSizes = measureSizes();
    try (var _ = longview.startService()) {
      for (int version = 2; version <= VERSION_COUNT; version++) {
        loadRevision(memberGenerator, memberGenerator.rowCount() / 100);
      }
    }
    MetricsReport report = new MetricsReport();
    measureSizes()
        .forEach((component, bytes) ->
            report.add(
                component + ", % of one copy", computePercent(bytes, baselineSizes, component)));
    // Without a retention period, `purge` deletes no rows and only runs storage maintenance.
    longview.runWriteCommand("purge");
    report.add(
        READ_MODEL + " after a sweep, % of one copy",
        computePercent(requireNonNull(measureSizes().get(READ_MODEL)), baselineSizes, READ_MODEL));
    return report;
  }

  private static double computePercent(
      long bytes, Map<String, Long> baselineSizes, String component) {
    return 100.0 * bytes / requireNonNull(baselineSizes.get(component));
  }

  /** Call this only while no process is running, because a running broker preallocates files. */
  private Map<String, Long> measureSizes() throws IOException {
    Map<String, Long> sizes = new LinkedHashMap<>();
    sizes.put(
        "History topic",
        TempDirectory.computeSizeBytes(longview.resolveDataPath("kafka"), "history.large"));
    sizes.put(
        "Changelog",
        TempDirectory.computeSizeBytes(longview.resolveDataPath("kafka"), "changelog"));
    sizes.put("State", TempDirectory.computeSizeBytes(longview.resolveDataPath("state")));
    sizes.put(READ_MODEL, TempDirectory.computeSizeBytes(longview.resolveDataPath("read-model")));
    return sizes;
  }

  /** Measures through the API, because a command's startup time would hide the differences. */
  private ComparisonReport measureDeltas(MemberGenerator large, MemberGenerator small)
      throws Exception {
    ComparisonReport report = new ComparisonReport();
    try (ServiceProcess serviceProcess = longview.startService()) {
      long firstVersion = loadRevision(small, small.rowCount());
      // Warm-up: the first timed call would otherwise include class loading.
      serviceProcess.callApi(formatDeltaRoute(small, firstVersion), null, List.of());
      for (long changeCount :
          List.of(Math.max(1, large.rowCount() / 10_000), large.rowCount() / 100)) {
        for (MemberGenerator memberGenerator : List.of(small, large)) {
          String route =
              formatDeltaRoute(memberGenerator, loadRevision(memberGenerator, changeCount));
          for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
            Sample sample = serviceProcess.callApi(route, null, List.of("_change"));
            Checks.requireEqual(
                "rows of a delta", changeCount, requireNonNull(sample.result()).rowCount());
            report.add(
                String.format(Locale.ROOT, "delta of %,d changes", changeCount),
                String.format(Locale.ROOT, "in %,d rows", memberGenerator.rowCount()),
                sample.withRowCount(changeCount));
          }
        }
      }
    }
    return report;
  }

  private static String formatDeltaRoute(MemberGenerator memberGenerator, long version) {
    return "delta/%s?format=csv&since=%d".formatted(memberGenerator.table().name(), version - 1);
  }

  /** Inserts or updates {@code changedRowCount} rows, and returns the committed version. */
  private long loadRevision(MemberGenerator memberGenerator, long changedRowCount)
      throws IOException, InterruptedException {
    try (TempDirectory directory = context.createTempDirectory()) {
      LongviewStore.WriteResult load =
          longview.loadWithCounts(
              CsvVariant.UTF8_ISO.writeExtract(
                  memberGenerator.generateRevision(revisionCount++, changedRowCount),
                  List.of(memberGenerator.table()),
                  directory.path()));
      Checks.requireEqual(
          "rows changed by a load",
          changedRowCount,
          load.getCount("inserted") + load.getCount("updated"));
      return load.getCount("version");
    }
  }
}
