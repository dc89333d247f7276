package dev.longview.benchmarks.segment;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Checks;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.MetricsReport;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.common.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;

/** Refreshes a segment of which 1% has changed, and delivers it to a directory, at two sizes. */
public final class SegmentSuite {
  private static final int SIZE_RATIO = 4;

  private final BenchmarkContext context;
  private final MetricsReport report = new MetricsReport();

  private SegmentSuite(BenchmarkContext context) {
    this.context = context;
  }

  public static String run(BenchmarkContext context) throws IOException, InterruptedException {
    SegmentSuite suite = new SegmentSuite(context);
    suite.measureSize(context.getOptions().getRowCount() / SIZE_RATIO);
    suite.measureSize(context.getOptions().getRowCount());
    return suite.report.toMarkdown();
  }

  private void measureSize(long rowCount) throws IOException, InterruptedException {
    try (TempDirectory directory = context.createTempDirectory()) {
      for (int round = 0; round <= context.getOptions().getRoundCount(); round++) {
        List<String> arguments =
            List.of(directory.path().toString(), Long.toString(rowCount), Integer.toString(round));
        context.startJvmWithLauncherFlags(SegmentLoad.class, arguments).awaitExit();
        ChildProcess process = context.startJvmWithLauncherFlags(SegmentRefresh.class, arguments);
        long peakBytes = process.awaitExit().peakBytes();
        SegmentRefresh.Figures figures =
            Json.read(
                Files.readAllLines(process.getStdoutFile()).getLast(),
                SegmentRefresh.Figures.class);
        long changeCount = round == 0 ? rowCount : SegmentLoad.countChanges(rowCount);
        Checks.requireEqual("rows of the segment", rowCount, figures.rowCount());
        Checks.requireEqual("rows sent to the keyed topic", changeCount, figures.keyedRowCount());
        Checks.requireEqual(
            "records of the history topic", changeCount, figures.historyRecordCount());
        Checks.requireEqual("rows delivered", changeCount, figures.deliveredRowCount());
        String prefix =
            String.format(
                Locale.ROOT, "%,d rows, %s: ", rowCount, round == 0 ? "first" : "1% changed");
        report.add(prefix + "rows in the keyed topic", (double) figures.keyedRowCount());
        report.add(prefix + "records in the history topic", (double) figures.historyRecordCount());
        report.add(prefix + "rows in the destination", (double) figures.deliveredRowCount());
        report.add(prefix + "refresh, ms", (double) figures.refreshMillis());
        report.add(prefix + "deliver, ms", (double) figures.deliveryMillis());
        report.add(prefix + "peak heap after GC, MB", figures.peakHeapBytes() / 1e6);
        report.add(prefix + "peak resident memory, MB", peakBytes / 1e6);
      }
    }
  }
}
