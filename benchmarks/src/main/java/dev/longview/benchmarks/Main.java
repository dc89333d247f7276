package dev.longview.benchmarks;

import dev.longview.benchmarks.commands.ErasureSuite;
import dev.longview.benchmarks.commands.FileContender;
import dev.longview.benchmarks.commands.FileSuites;
import dev.longview.benchmarks.commands.IcebergSuite;
import dev.longview.benchmarks.commands.IdentitySuite;
import dev.longview.benchmarks.commands.IdleSuite;
import dev.longview.benchmarks.commands.NightlySuite;
import dev.longview.benchmarks.commands.PullSuite;
import dev.longview.benchmarks.commands.SinkSuite;
import dev.longview.benchmarks.commands.VersionsSuite;
import dev.longview.benchmarks.coverage.CoverageSuite;
import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Options;
import dev.longview.benchmarks.segment.SegmentSuite;
import dev.longview.benchmarks.stream.LatencySuite;
import dev.longview.benchmarks.stream.PurgeSuite;
import dev.longview.benchmarks.stream.StreamContender;
import dev.longview.benchmarks.stream.StreamSuite;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The entry point of benchmarks/run. */
@Command(
    name = "benchmarks/run",
    description = "Runs Longview and its peers in turn on the same seeded input.",
    sortOptions = false,
    footer = "%nExample: benchmarks/run stream files --rows 1000000 --workload campaigns,backfill")
public final class Main implements Callable<Integer> {
  private enum Suite {
    STREAM,
    FILES,
    FORMS,
    LATENCY,
    NIGHTLY,
    PURGE,
    VERSIONS,
    PULL,
    SINK,
    ICEBERG,
    COVERAGE,
    ERASURES,
    IDENTITY,
    SEGMENT,
    IDLE
  }

  @Parameters(
      paramLabel = "SUITE",
      description =
          "stream, files, forms, latency, nightly, purge, versions, pull, sink, coverage, erasures, identity, segment, idle. Default: stream files")
  private List<Suite> suites = List.of(Suite.STREAM, Suite.FILES);

  @Mixin private Options options = new Options();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  @SuppressWarnings("UnusedVariable") // Picocli reads it.
  private boolean help;

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new Main()).setCaseInsensitiveEnumValuesAllowed(true).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    try (BenchmarkContext context = new BenchmarkContext(options)) {
      Runtime.getRuntime().addShutdownHook(new Thread(context::close));
      options.validate(listContenderLabels());
      for (Suite suite : suites) {
        String markdownTable = runSuite(suite, context);
        System.out.printf(
            Locale.ROOT,
            "### %s%n%n%s, on %d cores.%n%n%s%n",
            suite.name().toLowerCase(Locale.ROOT),
            suite == Suite.COVERAGE
                ? CoverageSuite.describeInput(context)
                : String.format(
                    Locale.ROOT, "%,d rows, %s", options.getRowCount(), options.describe()),
            Runtime.getRuntime().availableProcessors(),
            markdownTable);
      }
      return 0;
    } catch (LongviewException e) {
      System.err.println(e.getMessage());
      return e instanceof InvalidInputException ? 2 : 1;
    }
  }

  private static String runSuite(Suite suite, BenchmarkContext context) throws Exception {
    return switch (suite) {
      case STREAM -> StreamSuite.run(context);
      case FILES -> FileSuites.runFilesSuite(context);
      case FORMS -> FileSuites.runFormatsSuite(context);
      case LATENCY -> LatencySuite.run(context);
      case NIGHTLY -> NightlySuite.run(context);
      case PURGE -> PurgeSuite.run(context);
      case VERSIONS -> VersionsSuite.run(context);
      case PULL -> PullSuite.run(context);
      case SINK -> SinkSuite.run(context);
      case ICEBERG -> IcebergSuite.run(context);
      case COVERAGE -> CoverageSuite.run(context);
      case ERASURES -> ErasureSuite.run(context);
      case SEGMENT -> SegmentSuite.run(context);
      case IDENTITY -> IdentitySuite.run(context);
      case IDLE -> IdleSuite.run(context);
    };
  }

  private static List<String> listContenderLabels() {
    return Stream.of(
            Stream.of(StreamContender.values()).map(StreamContender::getLabel),
            Stream.of(FileContender.values()).map(FileContender::getLabel),
            Stream.of(CsvVariant.values()).map(CsvVariant::getLabel))
        .flatMap(labels -> labels)
        .distinct()
        .toList();
  }
}
