package dev.longview.benchmarks.stream;

import static java.util.Objects.requireNonNull;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.MetricsReport;
import dev.longview.benchmarks.harness.Options;
import dev.longview.benchmarks.workload.Events;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.benchmarks.workload.Workload;
import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.storage.kafka.TopicReader;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Measures the latency from producing an event to its committed history record, at a constant rate.
 */
public final class LatencySuite {
  /**
   * A column that generated events leave null. This suite stores each event's scheduled send time
   * in it.
   */
  private static final String SCHEDULED_TIME_COLUMN = "OYBAccountID";

  private static final int LINGER_MILLIS = 5;
  private static final long MAX_WARM_UP_MILLIS = 10_000;

  private final BenchmarkEnvironment environment;
  private final long startNanos = System.nanoTime();
  private final long warmUpMillis;
  private final IntArrayList latenciesMillis = new IntArrayList();

  private LatencySuite(BenchmarkEnvironment environment, long warmUpMillis) {
    this.environment = environment;
    this.warmUpMillis = warmUpMillis;
  }

  public static String run(BenchmarkContext context) throws Exception {
    MetricsReport report = new MetricsReport();
    for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
      for (StreamContender contender : List.of(StreamContender.LONGVIEW, StreamContender.SERVICE)) {
        if (context.getOptions().includesContender(contender.getLabel())) {
          measureLatency(context, contender, report);
        }
      }
    }
    return report.toMarkdown();
  }

  private static void measureLatency(
      BenchmarkContext context, StreamContender contender, MetricsReport report) throws Exception {
    Options options = context.getOptions();
    try (BenchmarkEnvironment environment = new BenchmarkEnvironment(context, Tables.ENGAGEMENT);
        InputProducer inputProducer =
            new InputProducer(environment, contender.getInputFormat(), LINGER_MILLIS);
        ChildProcess childProcess = contender.start(context, environment, Workload.CAMPAIGNS)) {
      inputProducer.send(
          context.createTrafficGenerator().generateExtraCampaign(1, StreamSuite.WARM_UP_ROW_COUNT));
      environment.getProgressMonitor().awaitProcessed(childProcess);
      Events events =
          context.createTrafficGenerator().generateExtraCampaign(2, options.getRowCount());
      long durationMillis = options.getRowCount() * 1000 / options.getEventsPerSecond();
      try (TopicReader historyReader =
          TopicReader.fromEnd(
              environment.getKafkaClients(),
              environment.listHistoryPartitions(environment.getInputs()))) {
        LatencySuite suite =
            new LatencySuite(environment, Math.min(MAX_WARM_UP_MILLIS, durationMillis / 5));
        FutureTask<Double> sendTask =
            new FutureTask<>(() -> {
              double eventsPerSecond =
                  suite.sendAtRate(events, inputProducer, options.getEventsPerSecond());
              environment.getProgressMonitor().awaitProcessed(childProcess);
              return eventsPerSecond;
            });
        new Thread(sendTask, "feed").start();
        suite.recordLatencies(historyReader, sendTask);
        report.add(contender.getLabel() + ", events/s sent", sendTask.get());
        suite.reportLatencies(contender.getLabel(), report);
      }
    }
  }

  /**
   * Latency is measured from an event's scheduled send time, so a stalled producer causes no
   * coordinated omission.
   */
  private double sendAtRate(Events events, InputProducer inputProducer, int eventsPerSecond) {
    int timeColumnIndex = BuiltInTables.SENT.indexOf(SCHEDULED_TIME_COLUMN);
    AtomicLong sentCount = new AtomicLong();
    events.forEach(row -> {
      long scheduledMillis = sentCount.getAndIncrement() * 1000 / eventsPerSecond;
      while (scheduledMillis > getElapsedMillis()) {
        LockSupport.parkNanos(500_000);
      }
      row.setLong(timeColumnIndex, scheduledMillis);
      inputProducer.send(row);
    });
    inputProducer.flush();
    return sentCount.get() * 1000.0 / getElapsedMillis();
  }

  private void recordLatencies(TopicReader historyReader, Future<?> sendTask) {
    Map<String, Row> rowsByTopic = new HashMap<>();
    environment
        .getInputs()
        .forEach(table ->
            rowsByTopic.put(
                BenchmarkEnvironment.TOPICS.getHistoryTopic(table.name()),
                new Row(Tables.toInputTable(table))));
    int timeColumnIndex = BuiltInTables.SENT.indexOf(SCHEDULED_TIME_COLUMN);
    ByteInput input = new ByteInput();
    Consumer<ConsumerRecord<byte[], byte[]>> recordHandler =
        record -> {
          byte[] value = record.value();
          input.wrap(value, WireFormat.PREFIX_BYTES, value.length);
          long scheduledMillis =
              AvroBody.read(input, requireNonNull(rowsByTopic.get(record.topic())))
                  .getLong(timeColumnIndex);
          if (scheduledMillis >= warmUpMillis) {
            latenciesMillis.add((int) (getElapsedMillis() - scheduledMillis));
          }
        };
    while (!sendTask.isDone()) {
      historyReader.poll(Duration.ofMillis(10)).forEach(recordHandler);
    }
    historyReader.readToEnd(recordHandler);
  }

  private void reportLatencies(String contender, MetricsReport report) {
    latenciesMillis.sort(null);
    int lastIndex = latenciesMillis.size() - 1;
    report.add(contender + ", history records timed", latenciesMillis.size());
    report.add(contender + ", p50 ms", latenciesMillis.getInt(lastIndex / 2));
    report.add(contender + ", p99 ms", latenciesMillis.getInt((int) (lastIndex * 0.99)));
    report.add(contender + ", longest ms", latenciesMillis.getInt(lastIndex));
  }

  private long getElapsedMillis() {
    return (System.nanoTime() - startNanos) / 1_000_000;
  }
}
