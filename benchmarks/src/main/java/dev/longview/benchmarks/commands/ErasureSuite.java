package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Checks;
import dev.longview.benchmarks.harness.ComparisonReport;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/** Compares loads into a history without erasures and into one with {@code --rows} erased keys. */
public final class ErasureSuite {

  private static final long MAX_KEYS_PER_LIST = 1_000_000;
  private static final long SMALL_LOAD_ROW_COUNT = 10;

  private final BenchmarkContext context;
  private final LongviewStore baseline;
  private final LongviewStore withErasures;
  private final long keyCount;
  private final ComparisonReport report = new ComparisonReport();
  private int campaignCount;

  private ErasureSuite(
      BenchmarkContext context, LongviewStore baseline, LongviewStore withErasures) {
    this.context = context;
    this.baseline = baseline;
    this.withErasures = withErasures;
    keyCount = context.getOptions().getRowCount();
  }

  public static String run(BenchmarkContext context) throws Exception {
    try (LongviewStore baseline = new LongviewStore(context);
        LongviewStore withErasures = new LongviewStore(context)) {
      ErasureSuite suite = new ErasureSuite(context, baseline, withErasures);
      // The first load creates the histories, and is not reported.
      suite.loadCampaign(SMALL_LOAD_ROW_COUNT, new ComparisonReport());
      suite.eraseKeys();
      suite.checkKeysAreBlocked();
      for (long rowCount :
          List.of(SMALL_LOAD_ROW_COUNT, suite.keyCount / 100, suite.keyCount / 2)) {
        for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
          suite.loadCampaign(rowCount, suite.report);
        }
      }
      return suite.report.toMarkdown();
    }
  }

  private void eraseKeys() throws IOException, InterruptedException {

    Path file = withErasures.getWorkingDirectory().resolve("keys.csv");
    for (long first = 0; first < keyCount; first += MAX_KEYS_PER_LIST) {
      long end = Math.min(keyCount, first + MAX_KEYS_PER_LIST);
      Files.write(file, LongStream.range(first, end).mapToObj(ErasureSuite::formatKey).toList());
      Sample sample = withErasures.runWriteCommand("erase", "--file", file.toString()).sample();
      report.add(
          String.format(Locale.ROOT, "erase %,d keys", end - first),
          "longview",
          sample.withRowCount(end - first));
    }
  }

  /** Loads a send for each of 1,000 keys, which are spread over all lists. */
  private void checkKeysAreBlocked() throws IOException, InterruptedException {
    long rowCount = 1000;
    StringBuilder csv =
        new StringBuilder("JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate\n");
    for (long index = 0; index < rowCount; index++) {
      csv.append(
          String.format(
              Locale.ROOT,
              "1,1,1,%d,%s,%s 09:00:00\n",
              index + 1,
              formatKey(index * (keyCount / rowCount)),
              context.getToday().minusDays(2)));
    }
    Path file = Files.writeString(withErasures.getWorkingDirectory().resolve("Sent.csv"), csv);
    Checks.requireEqual(
        "rows of erased keys that were discarded",
        rowCount,
        withErasures.runWriteCommand("load", file.toString()).getCount("erased"));
  }

  private void loadCampaign(long rowCount, ComparisonReport target)
      throws IOException, InterruptedException {
    try (TempDirectory directory = context.createTempDirectory()) {
      CsvVariant.Extract extract =
          CsvVariant.UTF8_ISO.writeExtract(
              context.createTrafficGenerator().generateExtraCampaign(++campaignCount, rowCount),
              Tables.ENGAGEMENT,
              directory.path());
      LongviewStore.WriteResult expected = baseline.loadWithCounts(extract);
      LongviewStore.WriteResult actual = withErasures.loadWithCounts(extract);
      Checks.requireEqual(
          "rows inserted", expected.getCount("inserted"), actual.getCount("inserted"));
      String measure = String.format(Locale.ROOT, "load of about %,d rows", rowCount);
      target.add(measure, "no erasures", expected.sample().withRowCount(extract.rowCount()));
      target.add(
          measure,
          String.format(Locale.ROOT, "%,d digests", keyCount),
          actual.sample().withRowCount(extract.rowCount()));
    }
  }

  private static String formatKey(long number) {
    return "erased-" + number;
  }
}
