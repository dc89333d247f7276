package dev.longview.benchmarks.stream;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Checks;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.MetricsReport;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.benchmarks.workload.TrafficGenerator;
import dev.longview.common.errors.LongviewException;
import dev.longview.storage.kafka.TopicReader;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Measures how much the punctuator's purge reduces the throughput of concurrent events. */
public final class PurgeSuite {
  /**
   * The old rows are 32 to 62 days old and the new rows 2 days old, so the clock jump expires only
   * the old rows.
   */
  private static final String RETENTION_CONFIG = "retention: {period: 70 days}\n";

  private static final int OLD_TRAFFIC_DAYS_AGO = 30;
  private static final int PERIODIC_ROW_COUNT = 10_000;
  private static final Duration SEND_INTERVAL = Duration.ofMillis(200);
  private static final Duration STALL_TIMEOUT = Duration.ofMinutes(2);

  private final BenchmarkContext context;
  private final MetricsReport report = new MetricsReport();

  private PurgeSuite(BenchmarkContext context) {
    this.context = context;
  }

  public static String run(BenchmarkContext context) throws Exception {
    PurgeSuite suite = new PurgeSuite(context);
    for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
      double baselineRate = suite.measureThroughput(false);
      suite.report.add("Events/s with no purge", baselineRate);
      double rateDuringPurge = suite.measureThroughput(true);
      suite.report.add("Events/s during the purge", rateDuringPurge);
      suite.report.add("Rate kept, %", 100 * rateDuringPurge / baselineRate);
    }
    return suite.report.toMarkdown();
  }

  /** Returns the events per second at which a backlog is processed into a history of old rows. */
  private double measureThroughput(boolean withPurge) throws Exception {
    long rowCount = context.getOptions().getRowCount();
    try (BenchmarkEnvironment environment = new BenchmarkEnvironment(context, Tables.ENGAGEMENT);
        InputProducer inputProducer =
            new InputProducer(
                environment, InputProducer.InputFormat.FRAMED, StreamSuite.PRELOAD_LINGER_MILLIS);
        ChildProcess childProcess =
            StandaloneTopology.start(context, environment, RETENTION_CONFIG)) {
      inputProducer.send(
          new TrafficGenerator(
                  context.getOptions().getTrafficMix(),
                  context.getToday().minusDays(OLD_TRAFFIC_DAYS_AGO))
              .generateMonth(rowCount));
      environment.getProgressMonitor().awaitProcessed(childProcess);
      long expiringRowCount =
          withPurge
              ? CompactedTopicReader.computeFingerprint(
                      environment, environment.getInputs(), InputProducer.InputFormat.FRAMED)
                  .rowCount()
              : 0;
      long initialRebalanceCount = StandaloneTopology.countRebalances(childProcess);
      long initialAbortCount = environment.countAbortMarkers(false);
      Runnable unblockConsumers = inputProducer.blockConsumers();
      long backlogRowCount =
          inputProducer.send(context.createTrafficGenerator().generateExtraCampaign(1, rowCount));
      long startNanos = System.nanoTime();
      if (withPurge) {
        StandaloneTopology.advanceClock(environment);
      }
      unblockConsumers.run();
      environment.getProgressMonitor().awaitProcessed(childProcess);
      double rate = backlogRowCount / Sample.since(startNanos).seconds();
      if (withPurge) {
        report.add("Rows expiring", (double) expiringRowCount);
        report.add(
            "Purged when the backlog ended, %",
            100.0 * StandaloneTopology.getPurgedRowCount(childProcess) / expiringRowCount);
        sendEventsUntilPurged(inputProducer, childProcess, expiringRowCount);
        report.add("Seconds to purge all", Sample.since(startNanos).seconds());
        environment.getProgressMonitor().awaitProcessed(childProcess);
        if (environment.countAbortMarkers(true) == 0) {
          throw new IllegalStateException("The abort that released the backlog wasn't counted");
        }
        report.add(
            "Abort markers", (double) (environment.countAbortMarkers(false) - initialAbortCount));
        report.add(
            "Rebalances",
            (double) (StandaloneTopology.countRebalances(childProcess) - initialRebalanceCount));
        checkTombstones(environment, expiringRowCount);
      }
      return rate;
    }
  }

  private void sendEventsUntilPurged(
      InputProducer inputProducer, ChildProcess childProcess, long expiringRowCount)
      throws InterruptedException {
    long purgedRowCount = 0;
    long lastProgressNanos = System.nanoTime();
    for (int campaign = 2; purgedRowCount < expiringRowCount; campaign++) {
      inputProducer.send(
          context.createTrafficGenerator().generateExtraCampaign(campaign, PERIODIC_ROW_COUNT));
      Thread.sleep(SEND_INTERVAL);
      long currentPurgedCount = StandaloneTopology.getPurgedRowCount(childProcess);
      if (currentPurgedCount > purgedRowCount) {
        purgedRowCount = currentPurgedCount;
        lastProgressNanos = System.nanoTime();
      } else if (System.nanoTime() - lastProgressNanos > STALL_TIMEOUT.toNanos()) {
        throw new LongviewException(
            "The purge stalled at %d of %d rows.".formatted(purgedRowCount, expiringRowCount));
      }
    }
  }

  private static void checkTombstones(BenchmarkEnvironment environment, long expiringRowCount) {
    AtomicLong tombstoneCount = new AtomicLong();
    try (TopicReader historyReader =
        new TopicReader(
            environment.getKafkaClients(),
            environment.listHistoryPartitions(environment.getInputs()))) {
      historyReader.readToEnd(record -> tombstoneCount.addAndGet(record.value() == null ? 1 : 0));
    }
    Checks.requireEqual("tombstones in the history", expiringRowCount, tombstoneCount.get());
  }
}
