package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ComparisonReport;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Workload;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Benchmarks that load files into a queryable history, timed as end-to-end commands. */
public final class FileSuites {
  private FileSuites() {}

  /** Compares Longview with the databases. */
  public static String runFilesSuite(BenchmarkContext context) throws Exception {
    ComparisonReport report = new ComparisonReport();
    for (Workload workload : context.getOptions().getWorkloads()) {
      try (TempDirectory directory = context.createTempDirectory()) {
        CsvVariant.Extract extract =
            writeExtract(context, workload, CsvVariant.UTF8_ISO, directory);
        for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
          for (FileContender contender : FileContender.values()) {
            if (context.getOptions().includesContender(contender.getLabel())) {
              report.add(
                  workload.getLabel(),
                  contender.getLabel(),
                  contender.measureLoad(context, extract, workload == Workload.REPLAY));
            }
          }
        }
      }
    }
    return report.toMarkdown();
  }

  /** Compares Longview's load times for the same events in each CSV format. */
  public static String runFormatsSuite(BenchmarkContext context) throws Exception {
    ComparisonReport report = new ComparisonReport();
    Map<String, CsvVariant.Extract> extracts = new LinkedHashMap<>();
    try (TempDirectory utf8Directory = context.createTempDirectory();
        TempDirectory utf16Directory = context.createTempDirectory()) {
      for (CsvVariant format : CsvVariant.values()) {
        if (context.getOptions().includesContender(format.getLabel())) {
          TempDirectory directory = format == CsvVariant.UTF8_ISO ? utf8Directory : utf16Directory;
          CsvVariant.Extract extract = writeExtract(context, Workload.CAMPAIGNS, format, directory);
          extracts.put(
              String.format(
                  Locale.ROOT,
                  "%s, %.2f GB",
                  format.getLabel(),
                  TempDirectory.computeSizeBytes(directory.path()) / 1e9),
              extract);
        }
      }
      for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
        for (Map.Entry<String, CsvVariant.Extract> format : extracts.entrySet()) {
          report.add(
              "load",
              format.getKey(),
              FileContender.LONGVIEW.measureLoad(context, format.getValue(), false));
        }
      }
    }
    return report.toMarkdown();
  }

  private static CsvVariant.Extract writeExtract(
      BenchmarkContext context, Workload workload, CsvVariant format, TempDirectory directory)
      throws IOException {
    return format.writeExtract(
        workload.generateEvents(
            context.createTrafficGenerator(), context.getOptions().getRowCount()),
        workload.listInputTables(),
        directory.path());
  }
}
