package dev.longview.benchmarks.stream;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.ComparisonReport;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.benchmarks.harness.StateSize;
import dev.longview.benchmarks.harness.TempDirectory;
import dev.longview.benchmarks.workload.Events;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.benchmarks.workload.Workload;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Times the processing of a backlog from input topics to history topics, from when it becomes
 * readable until its last commit.
 */
public final class StreamSuite {
  /** A contender counts as started once it has processed this many rows. */
  static final int WARM_UP_ROW_COUNT = 1000;

  static final int PRELOAD_LINGER_MILLIS = 1000;

  private final BenchmarkContext context;
  private final Workload workload;
  private final EncodedEvents warmUpInput;
  private final EncodedEvents input;

  private StreamSuite(
      BenchmarkContext context, Workload workload, EncodedEvents warmUpInput, EncodedEvents input) {
    this.context = context;
    this.workload = workload;
    this.warmUpInput = warmUpInput;
    this.input = input;
  }

  public static String run(BenchmarkContext context) throws Exception {
    ComparisonReport report = new ComparisonReport();
    for (Workload workload : context.getOptions().getWorkloads()) {
      try (TempDirectory directory = context.createTempDirectory()) {
        Events events =
            workload.generateEvents(
                context.createTrafficGenerator(), context.getOptions().getRowCount());
        EncodedEvents input =
            EncodedEvents.write(events, workload.listInputTables(), directory.resolve("input"));
        EncodedEvents warmUpInput =
            workload == Workload.REPLAY
                ? input
                : EncodedEvents.write(
                    events.limit(WARM_UP_ROW_COUNT),
                    workload.listInputTables(),
                    directory.resolve("primer"));
        new StreamSuite(context, workload, warmUpInput, input).compareContenders(report);
      }
    }
    return report.toMarkdown();
  }

  private void compareContenders(ComparisonReport report) throws Exception {
    Set<StreamContender> contenders = EnumSet.allOf(StreamContender.class);
    contenders.removeIf(contender -> !context.getOptions().includesContender(contender.getLabel()));
    for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
      for (StreamContender contender : List.copyOf(contenders)) {
        Sample sample = measureContender(contender);
        report.add(workload.getLabel(), contender.getLabel(), sample);
        if (round == 0 && sample.isTimedOut()) {
          contenders.remove(contender);
        }
      }
    }
  }

  private Sample measureContender(StreamContender contender) throws Exception {
    try (BenchmarkEnvironment environment =
            new BenchmarkEnvironment(context, workload.listInputTables());
        InputProducer inputProducer =
            new InputProducer(environment, contender.getInputFormat(), PRELOAD_LINGER_MILLIS);
        ChildProcess childProcess = contender.start(context, environment, workload)) {
      ProgressMonitor progressMonitor = environment.getProgressMonitor();
      inputProducer.send(warmUpInput);
      progressMonitor.awaitProcessed(childProcess);
      Runnable unblockConsumers = inputProducer.blockConsumers();
      inputProducer.send(input);
      Map<TopicPartition, Long> startOffsets = progressMonitor.fetchCommittedOffsets();
      Duration timeout = context.getOptions().getTimeout();
      long startNanos = System.nanoTime();
      unblockConsumers.run();
      boolean finished =
          progressMonitor.awaitProcessed(
              childProcess, timeout.minusNanos(System.nanoTime() - startNanos));
      Sample sample =
          Sample.since(startNanos)
              .withRowCount(input.rowCount())
              .withPeakBytes(childProcess.updatePeakBytes());
      if (!finished) {
        childProcess.kill();
        return Sample.of((double) timeout.toSeconds())
            .withPeakBytes(sample.peakBytes())
            .withCompletedFraction(progressMonitor.computeProcessedFraction(startOffsets));
      }
      childProcess.stop();
      return contender == StreamContender.COPY
          ? sample
          : sample
              .withState(
                  new StateSize(
                      TempDirectory.computeSizeBytes(environment.getStateDirectory()),
                      RocksDbFiles.compactAndMeasureBytes(environment.getStateDirectory())))
              .withResult(
                  CompactedTopicReader.computeFingerprint(
                      environment,
                      Tables.listOutputTables(environment.getInputs()),
                      contender.getInputFormat()));
    }
  }
}
