package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.ComparisonReport;
import dev.longview.benchmarks.harness.Fingerprint;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.CsvVariant;
import dev.longview.benchmarks.workload.Events;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.common.errors.LongviewException;
import dev.longview.connect.PostgresSink;
import dev.longview.embedded.Ports;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Times {@code longview connect} from its start until a new PostgreSQL database contains the rows
 * that {@code sql} returns.
 */
public final class SinkSuite {

  private static final List<TableDefinition> TABLES = Tables.listOutputTables(Tables.ENGAGEMENT);

  /** Names the launcher of another build, which is then a second contender. */
  private static final String BASELINE_VARIABLE = "LONGVIEW_BASELINE";

  private static final String SCHEMA = "sink";
  private static final Duration MIN_POLL_INTERVAL = Duration.ofMillis(250);
  private static final Duration MAX_POLL_INTERVAL = Duration.ofSeconds(15);
  private static final Duration STALL_TIMEOUT = Duration.ofMinutes(2);

  /** {@code launcher} is null for this build. */
  private record Contender(String label, @Nullable Path launcher) {}

  private final Contender contender;
  private final PostgresStore postgres;
  private final Fingerprint expected;

  private SinkSuite(Contender contender, PostgresStore postgres, Fingerprint expected) {
    this.contender = contender;
    this.postgres = postgres;
    this.expected = expected;
  }

  public static String run(BenchmarkContext context) throws Exception {
    ComparisonReport report = new ComparisonReport();
    try (LongviewStore longview = new LongviewStore(context);
        var _ = longview.startService()) {
      try (TempDirectory directory = context.createTempDirectory()) {
        Events history =
            context.createTrafficGenerator().generateTwoYears(context.getOptions().getRowCount());
        longview.load(
            CsvVariant.UTF8_ISO.writeExtract(history, Tables.ENGAGEMENT, directory.path()));
      }
      Fingerprint expected = longview.computeFingerprint(Tables.ENGAGEMENT);
      for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
        for (Contender contender : listContenders()) {
          try (PostgresStore postgres = new PostgresStore(context, List.of())) {
            new SinkSuite(contender, postgres, expected).measureCopy(context, longview, report);
          }
        }
      }
    }
    return report.toMarkdown();
  }

  private static List<Contender> listContenders() {
    Contender current = new Contender(FileContender.LONGVIEW.getLabel(), null);
    String baseline = System.getenv(BASELINE_VARIABLE);
    return baseline == null
        ? List.of(current)
        : List.of(current, new Contender("baseline", Path.of(baseline).toAbsolutePath()));
  }

  private void measureCopy(
      BenchmarkContext context, LongviewStore longview, ComparisonReport report) throws Exception {
    postgres.startSession("CREATE SCHEMA " + SCHEMA).awaitExit();
    long startNanos = System.nanoTime();
    try (ChildProcess connect =
        context.startProcess("longview connect", createConnectCommand(longview))) {
      connect.waitUntil(this::hasTables);
      report.add("until each table has begun", contender.label(), Sample.since(startNanos));
      postgres
          .startSession(TABLES.stream().map(SinkSuite::formatCreateView).toArray(String[]::new))
          .awaitExit();
      report.add(
          "until all is copied",
          contender.label(),
          awaitCopy(startNanos).withRowCount(expected.rowCount()).withResult(expected));
    }
  }

  private ProcessBuilder createConnectCommand(LongviewStore longview) {
    ProcessBuilder process =
        BenchmarkContext.createLauncherCommand(
            longview.getWorkingDirectory(),
            true,
            "connect",
            "--database=" + postgres.getServer().getJdbcUrl(),
            "--user=" + PostgresServer.USER,
            "--schema=" + SCHEMA,
            "--port=" + Ports.findFree());
    if (contender.launcher() != null) {
      process.command().set(0, contender.launcher().toString());
    }
    TABLES.forEach(table -> process.command().add(table.name()));
    process.environment().put(PostgresSink.PASSWORD_VARIABLE, postgres.getServer().getPassword());
    return process;
  }

  private boolean hasTables() throws IOException, InterruptedException {
    Thread.sleep(MIN_POLL_INTERVAL);
    String tablesQuery = "SELECT tablename FROM pg_tables WHERE schemaname = '" + SCHEMA + "'";
    return postgres.query(tablesQuery).size() == TABLES.size();
  }

  /** The sink preserves the case of column names, but the fingerprint query does not quote them. */
  private static String formatCreateView(TableDefinition table) {
    String columns =
        PortableSql.joinWithCommas(
            Tables.listComparedColumns(table),
            column -> "\"%1$s\" AS %1$s".formatted(column.name()));
    return "CREATE VIEW %1$s AS SELECT %2$s FROM %3$s.%1$s"
        .formatted(table.name(), columns, SCHEMA);
  }

  /**
   * Counting rows slows the copy, so {@code pollInterval} is one third of the estimated remaining
   * time.
   */
  private Sample awaitCopy(long startNanos) throws Exception {
    long previousRowCount = countRows();
    long lastProgressNanos = System.nanoTime();
    Duration pollInterval = MIN_POLL_INTERVAL;
    while (System.nanoTime() - lastProgressNanos < STALL_TIMEOUT.toNanos()) {
      Thread.sleep(pollInterval);
      Sample sample = Sample.since(startNanos);
      long rowCount = countRows();
      if (rowCount == expected.rowCount()
          && postgres.computeFingerprint(Tables.ENGAGEMENT).equals(expected)) {
        return sample;
      }
      pollInterval = MIN_POLL_INTERVAL;
      if (rowCount > previousRowCount) {
        double nanosPerRow =
            (double) (System.nanoTime() - lastProgressNanos) / (rowCount - previousRowCount);
        double intervalNanos =
            Math.min(
                nanosPerRow * (expected.rowCount() - rowCount) / 3,
                (double) MAX_POLL_INTERVAL.toNanos());
        pollInterval =
            Duration.ofNanos(Math.max((long) intervalNanos, MIN_POLL_INTERVAL.toNanos()));
        previousRowCount = rowCount;
        lastProgressNanos = System.nanoTime();
      }
    }
    throw new LongviewException(
        "The sink stalled: PostgreSQL has %s; Longview has %s."
            .formatted(postgres.computeFingerprint(Tables.ENGAGEMENT), expected));
  }

  private long countRows() throws IOException, InterruptedException {
    String sumExpression =
        TABLES.stream()
            .map(table -> "(SELECT count(*) FROM " + table.name() + ")")
            .collect(Collectors.joining(" + "));
    return Long.parseLong(postgres.query("SELECT " + sumExpression).getFirst());
  }
}
