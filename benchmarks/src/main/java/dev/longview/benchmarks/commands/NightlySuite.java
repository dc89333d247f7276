package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Checks;
import dev.longview.benchmarks.harness.ComparisonReport;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Events;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.benchmarks.workload.TrafficGenerator;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.DataDirectory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Times every user-facing command end to end on one large history. */
public final class NightlySuite {
  private static final String LONGVIEW = FileContender.LONGVIEW.getLabel();
  private static final String POSTGRES = FileContender.POSTGRES.getLabel();
  private static final String API = "api";
  private static final int NIGHTLY_ROW_COUNT = 100_000;
  private static final int SMALL_LOAD_ROW_COUNT = 1000;

  /** Each round's purge shortens the two-year retention period by this many more days. */
  private static final int PURGED_DAYS = 30;

  private interface RoundAction {
    void run(int roundIndex) throws Exception;
  }

  private final BenchmarkContext context;
  private final LongviewStore longview;
  private final @Nullable PostgresStore postgres;
  private final ComparisonReport report = new ComparisonReport();
  private final List<String> failures = new ArrayList<>();
  private int nightCount;

  private NightlySuite(
      BenchmarkContext context, LongviewStore longview, @Nullable PostgresStore postgres) {
    this.context = context;
    this.longview = longview;
    this.postgres = postgres;
  }

  public static String run(BenchmarkContext context) throws Exception {
    try (LongviewStore longview = new LongviewStore(context);
        PostgresStore postgres =
            context.getOptions().includesContender(POSTGRES)
                ? new PostgresStore(context, Tables.ENGAGEMENT)
                : null) {
      NightlySuite suite = new NightlySuite(context, longview, postgres);
      suite.loadHistory();
      // A scan for the lowest SubscriberID would skip most row groups.
      List<String> subscriberKeys =
          longview.query(
              "SELECT SubscriberKey FROM last_opens ORDER BY md5(SubscriberKey) LIMIT "
                  + context.getOptions().getRoundCount());
      suite.measureQueries(subscriberKeys.getFirst());
      suite.measureNightlyLoads();
      suite.measureStateRestore();
      suite.measureMaintenanceCommands(subscriberKeys);
      if (!suite.failures.isEmpty()) {
        throw new LongviewException(
            suite.report.toMarkdown() + "\n" + String.join("\n", suite.failures));
      }
      return suite.report.toMarkdown();
    }
  }

  private void loadHistory() throws Exception {
    measureLoad(
        "first load, once",
        context.createTrafficGenerator().generateTwoYears(context.getOptions().getRowCount()),
        postgres);
    if (postgres != null) {
      postgres.startSession(BenchmarkQuery.INDEX_STATEMENTS.toArray(String[]::new)).awaitExit();
    }
  }

  private void measureQueries(String subscriberKey) throws Exception {
    measureCommand("--help", round -> List.of("--help"));
    List<BenchmarkQuery> queries =
        BenchmarkQuery.listAll(subscriberKey).stream()
            .filter(q -> context.getOptions().includesMeasure(q.name()))
            .toList();
    for (BenchmarkQuery query : queries) {
      runRounds(
          query.name(),
          round -> {
            report.add(query.name(), LONGVIEW, query.execute(longview));
            if (postgres != null && query.sql() != null) {
              report.add(query.name(), POSTGRES, query.execute(postgres, context.getToday()));
            }
          });
    }
    if (!queries.isEmpty()) {
      try (ServiceProcess serviceProcess = longview.startService()) {
        for (BenchmarkQuery query : queries) {
          runRounds(
              query.name(), round -> report.add(query.name(), API, query.execute(serviceProcess)));
        }
        measureInactiveCount("inactive count", serviceProcess, false);
        measureInactiveCount("inactive and flagged counts", serviceProcess, true);
      }
    }
  }

  private void measureInactiveCount(
      String measure, ServiceProcess serviceProcess, boolean withFlaggedCount) throws Exception {
    PostgresStore indexedPeer =
        withFlaggedCount && context.getOptions().includesMeasure(measure) ? postgres : null;
    if (indexedPeer != null) {
      indexedPeer
          .startSession(FlaggedCountQuery.SETUP_STATEMENTS.toArray(String[]::new))
          .awaitExit();
    }
    runRounds(
        measure,
        round -> {
          report.add(measure, API, BenchmarkQuery.countInactive(serviceProcess, withFlaggedCount));
          if (postgres != null) {
            report.add(
                measure,
                POSTGRES,
                BenchmarkQuery.countInactive(postgres, context.getToday(), withFlaggedCount));
          }
        });
    if (indexedPeer != null) {
      indexedPeer.startSession(FlaggedCountQuery.CLEANUP_STATEMENT).awaitExit();
    }
  }

  private void measureNightlyLoads() throws Exception {
    runRounds(
        "night, embedded", round -> measureLoad("night, embedded", generateNextNight(), postgres));
    if (postgres != null) {
      Checks.requireEqual(
          "Longview's history compared with PostgreSQL's",
          postgres.computeFingerprint(Tables.ENGAGEMENT),
          longview.computeFingerprint(Tables.ENGAGEMENT));
      // PostgreSQL's background work must not slow the next measurements.
      postgres.close();
    }
    String serviceMeasure = "night, through run";
    if (context.getOptions().includesMeasure(serviceMeasure)) {
      try (var _ = longview.startService()) {
        runRounds(serviceMeasure, round -> measureLoad(serviceMeasure, generateNextNight(), null));
      }
    }
    if (nightCount > 0) {
      // The first load committed version 1, and each nightly load one more version.
      String previousVersion = Integer.toString(nightCount);
      measureCommand(
          "delta of a night",
          round -> List.of("delta", "sent", "--since", previousVersion, "--format", "csv"));
    }
  }

  private void measureStateRestore() throws Exception {
    String stateKeptMeasure = "small load, state kept";
    runRounds(stateKeptMeasure, round -> report.add(stateKeptMeasure, LONGVIEW, loadKnownRows()));
    String stateDeletedMeasure = "small load, state deleted";
    runRounds(
        stateDeletedMeasure,
        round -> {
          DataDirectory.deleteTree(longview.resolveDataPath("state"));
          report.add(stateDeletedMeasure, LONGVIEW, loadKnownRows());
        });
  }

  /**
   * Reloads the history's first rows. They all count as duplicates only if the state store contains
   * them.
   */
  private Sample loadKnownRows() throws Exception {
    try (TempDirectory directory = context.createTempDirectory()) {
      Events knownEvents =
          context
              .createTrafficGenerator()
              .generateTwoYears(context.getOptions().getRowCount())
              .limit(SMALL_LOAD_ROW_COUNT);
      CsvVariant.Extract extract =
          CsvVariant.UTF8_ISO.writeExtract(knownEvents, Tables.ENGAGEMENT, directory.path());
      LongviewStore.WriteResult load = longview.loadWithCounts(extract);
      Checks.requireEqual(
          "duplicates in a load of known rows", extract.rowCount(), load.getCount("duplicate"));
      return load.sample();
    }
  }

  private void measureMaintenanceCommands(List<String> subscriberKeys) throws Exception {
    runRounds("backup and restore", round -> backUpAndRestore());
    measureCommand("rebuild", round -> List.of("rebuild"));
    measureCommand("erase one person", round -> List.of("erase", subscriberKeys.get(round)));
    String purgeMeasure = "purge " + PURGED_DAYS + " days";
    runRounds(
        purgeMeasure,
        round -> {
          longview.writeConfiguration(
              "retention: {period: %d days}\n"
                  .formatted(TrafficGenerator.DAYS_IN_TWO_YEARS - PURGED_DAYS * (round + 1)));
          report.add(
              purgeMeasure, LONGVIEW, longview.startTimedCommand("purge", "--confirm").awaitExit());
        });
    measureCommand("verify", round -> List.of("verify"));
  }

  private void backUpAndRestore() throws Exception {
    try (TempDirectory directory = context.createTempDirectory();
        LongviewStore restored = new LongviewStore(context)) {
      String backup = directory.resolve("backup").toString();
      report.add("backup", LONGVIEW, longview.startTimedCommand("backup", backup).awaitExit());
      report.add("restore", LONGVIEW, restored.startTimedCommand("restore", backup).awaitExit());
      Checks.requireEqual(
          "the restored history",
          longview.computeFingerprint(Tables.ENGAGEMENT),
          restored.computeFingerprint(Tables.ENGAGEMENT));
    }
  }

  private Events generateNextNight() {
    return context
        .createTrafficGenerator()
        .generateNightlyLoad(context.getOptions().getRowCount(), ++nightCount, NIGHTLY_ROW_COUNT);
  }

  private void measureLoad(String name, Events events, @Nullable PostgresStore peer)
      throws Exception {
    try (TempDirectory directory = context.createTempDirectory()) {
      CsvVariant.Extract extract =
          CsvVariant.UTF8_ISO.writeExtract(events, Tables.ENGAGEMENT, directory.path());
      report.add(name, LONGVIEW, longview.load(extract).withRowCount(extract.rowCount()));
      if (peer != null) {
        report.add(name, POSTGRES, peer.load(extract).withRowCount(extract.rowCount()));
      }
    }
  }

  private void measureCommand(String name, IntFunction<List<String>> arguments) throws Exception {
    runRounds(
        name,
        round ->
            report.add(
                name,
                LONGVIEW,
                longview
                    .startTimedCommand(arguments.apply(round).toArray(String[]::new))
                    .awaitExit()));
  }

  /**
   * The history is slow to build, so a failure is recorded in {@code failures} and reported after
   * the other commands have run.
   */
  private void runRounds(String name, RoundAction roundAction) throws Exception {
    if (!context.getOptions().includesMeasure(name)) {
      return;
    }
    try {
      for (int roundIndex = 0; roundIndex < context.getOptions().getRoundCount(); roundIndex++) {
        roundAction.run(roundIndex);
      }
    } catch (LongviewException e) {
      failures.add(name + " failed: " + e.getMessage());
    }
  }
}
