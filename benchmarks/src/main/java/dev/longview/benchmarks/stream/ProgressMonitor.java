package dev.longview.benchmarks.stream;

import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.KafkaClients;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Tracks a contender's progress through the offsets on the broker. */
final class ProgressMonitor implements AutoCloseable {
  /** A lag of at most this many offsets may consist only of transaction markers. */
  private static final int MAX_MARKER_LAG = 16;

  private final KafkaClients kafkaClients;
  private final List<TableDefinition> inputs;
  private final KafkaConsumer<byte[], byte[]> consumer;

  ProgressMonitor(KafkaClients kafkaClients, List<TableDefinition> inputs) {
    this.kafkaClients = kafkaClients;
    this.inputs = inputs;
    consumer = kafkaClients.createConsumer(Map.of(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 5));
  }

  /** Waits until the contender has committed all output for the input produced so far. */
  void awaitProcessed(ChildProcess contender) throws Exception {
    awaitProcessed(contender, ChronoUnit.FOREVER.getDuration());
  }

  /**
   * Like {@link #awaitProcessed(ChildProcess)}, but returns false if {@code timeout} elapses first.
   */
  boolean awaitProcessed(ChildProcess contender, Duration timeout) throws Exception {
    long startNanos = System.nanoTime();
    BooleanSupplier isTimedOut =
        () -> Duration.ofNanos(System.nanoTime() - startNanos).compareTo(timeout) > 0;
    awaitConsumed(contender, fetchEndOffsets(listInputTopics()), isTimedOut);
    awaitConsumed(contender, fetchEndOffsets(listRepartitionTopics()), isTimedOut);
    // Offsets can be committed slightly before the output is visible to the read_committed
    // consumer.
    Map<TopicPartition, Long> endOffsets =
        fetchEndOffsets(BenchmarkEnvironment.listHistoryTopics(Tables.listOutputTables(inputs)));
    contender.waitUntil(() ->
        isTimedOut.getAsBoolean()
            || consumer.endOffsets(endOffsets.keySet()).entrySet().stream()
                .allMatch(end -> end.getValue() >= endOffsets.getOrDefault(end.getKey(), 0L)));
    return !isTimedOut.getAsBoolean();
  }

  Map<TopicPartition, Long> fetchCommittedOffsets() {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    KafkaClients.await(
            kafkaClients
                .getAdmin()
                .listConsumerGroupOffsets(BenchmarkEnvironment.TOPICS.getApplicationId())
                .partitionsToOffsetAndMetadata())
        .forEach((partition, committedOffset) ->
            offsets.put(partition, committedOffset == null ? 0 : committedOffset.offset()));
    return offsets;
  }

  /**
   * Returns the fraction of the input after {@code startOffsets} that has been consumed from both
   * the input and the repartition topics.
   */
  double computeProcessedFraction(Map<TopicPartition, Long> startOffsets) {
    return computeConsumedFraction(listInputTopics(), startOffsets)
        * computeConsumedFraction(listRepartitionTopics(), startOffsets);
  }

  private double computeConsumedFraction(
      List<String> topics, Map<TopicPartition, Long> startOffsets) {
    Map<TopicPartition, Long> committedOffsets = fetchCommittedOffsets();
    long processedCount = 0;
    long totalCount = 0;
    for (Map.Entry<TopicPartition, Long> end : fetchEndOffsets(topics).entrySet()) {
      long startOffset = startOffsets.getOrDefault(end.getKey(), 0L);
      processedCount += committedOffsets.getOrDefault(end.getKey(), 0L) - startOffset;
      totalCount += end.getValue() - startOffset;
    }
    return totalCount == 0 ? 1 : (double) processedCount / totalCount;
  }

  private List<String> listInputTopics() {
    return inputs.stream()
        .map(table -> BenchmarkEnvironment.TOPICS.getInputTopic(table.name()))
        .toList();
  }

  private List<String> listRepartitionTopics() {
    return KafkaClients.await(kafkaClients.getAdmin().listTopics().names()).stream()
        .filter(topic ->
            topic.equals(BenchmarkEnvironment.TOPICS.getKeyedTopic())
                || topic.endsWith("-repartition"))
        .toList();
  }

  private Map<TopicPartition, Long> fetchEndOffsets(List<String> topics) {
    return kafkaClients.fetchEndOffsets(kafkaClients.listPartitions(topics));
  }

  private void awaitConsumed(
      ChildProcess contender,
      Map<TopicPartition, Long> pendingEndOffsets,
      BooleanSupplier isTimedOut)
      throws Exception {
    contender.waitUntil(() -> {
      Map<TopicPartition, Long> committed = fetchCommittedOffsets();
      pendingEndOffsets
          .entrySet()
          .removeIf(end ->
              isRangeEmpty(end.getKey(), committed.getOrDefault(end.getKey(), 0L), end.getValue()));
      return pendingEndOffsets.isEmpty() || isTimedOut.getAsBoolean();
    });
  }

  private boolean isRangeEmpty(TopicPartition partition, long fromOffset, long toOffset) {
    if (fromOffset >= toOffset || toOffset - fromOffset > MAX_MARKER_LAG) {
      return fromOffset >= toOffset;
    }
    consumer.assign(List.of(partition));
    consumer.seek(partition, fromOffset);
    while (consumer.position(partition) < toOffset) {
      if (!consumer.poll(Duration.ofMillis(5)).isEmpty()) {
        return false;
      }
    }
    return true;
  }

  @Override
  public void close() {
    consumer.close();
  }
}
