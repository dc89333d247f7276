package dev.longview.readmodel.indexer;

import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.Offsets;
import dev.longview.storage.kafka.EndOffsetPoller;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.record.DamagedHistoryException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads partitions from the read model's stored offsets up to their end offsets. Reading throws
 * {@link DamagedHistoryException} if Kafka no longer has the next records.
 */
final class CatchUpConsumer implements AutoCloseable {
  private static final Duration POLL_TIMEOUT = Duration.ofMillis(20);
  private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(5);

  private final KafkaClients kafkaClients;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final BooleanSupplier stopping;

  CatchUpConsumer(
      KafkaClients kafkaClients, KafkaConsumer<byte[], byte[]> consumer, BooleanSupplier stopping) {
    this.kafkaClients = kafkaClients;
    this.consumer = consumer;
    this.stopping = stopping;
  }

  /**
   * Assigns {@code partitions}, and seeks each new one to its offset in {@code storedOffsets}.
   * Partitions that are already assigned keep their position.
   */
  void assignPartitions(List<TopicPartition> partitions, Offsets storedOffsets) {
    List<TopicPartition> newPartitions = new ArrayList<>(partitions);
    newPartitions.removeAll(consumer.assignment());
    if (newPartitions.isEmpty()) {
      return;
    }
    consumer.assign(partitions);
    Map<TopicPartition, Long> startOffsets = kafkaClients.fetchStartOffsets(newPartitions);
    for (TopicPartition partition : newPartitions) {
      long nextOffset = storedOffsets.getNextOffset(partition);
      consumer.seek(
          partition, nextOffset == 0 ? startOffsets.getOrDefault(partition, 0L) : nextOffset);
    }
  }

  boolean hasNoAssignment() {
    return consumer.assignment().isEmpty();
  }

  Map<TopicPartition, Long> getPositions() {
    Map<TopicPartition, Long> positions = new HashMap<>();
    consumer.assignment().forEach(p -> positions.put(p, consumer.position(p)));
    return positions;
  }

  /**
   * Passes the records of each poll to {@code action}, until all records that were written before
   * the call have been read.
   */
  void readToEnd(Consumer<ConsumerRecords<byte[], byte[]>> action) {
    if (hasNoAssignment()) {
      return;
    }
    Map<TopicPartition, Long> endOffsets = kafkaClients.fetchEndOffsets(consumer.assignment());
    checkPositions(endOffsets, action);
    EndOffsetPoller.pollToEndOffsets(consumer, endOffsets, this::pollUnlessStopping, action);
  }

  private ConsumerRecords<byte[], byte[]> pollUnlessStopping() {
    if (stopping.getAsBoolean()) {
      throw new LongviewException("The read model was closed before it had caught up.");
    }
    return poll();
  }

  /**
   * An end offset below the position means either a truncated log or a stale response from a former
   * leader. A fetch distinguishes them, because it fails only for a truncated log.
   */
  private void checkPositions(
      Map<TopicPartition, Long> endOffsets, Consumer<ConsumerRecords<byte[], byte[]>> action) {
    if (endOffsets.entrySet().stream()
        .anyMatch(end -> consumer.position(end.getKey()) > end.getValue())) {
      long deadline = System.nanoTime() + FETCH_TIMEOUT.toNanos();
      while (System.nanoTime() - deadline < 0 && !stopping.getAsBoolean()) {
        action.accept(poll());
      }
    }
  }

  private ConsumerRecords<byte[], byte[]> poll() {
    try {
      return consumer.poll(POLL_TIMEOUT);
    } catch (OffsetOutOfRangeException e) {
      if (!e.partitions().stream().allMatch(this::isDeadLetterPartition)) {
        throw new DamagedHistoryException(
            "It no longer has the offsets that the read model has reached: "
                + e.offsetOutOfRangePartitions()
                + ".");
      }
      consumer.seekToBeginning(e.partitions());
      return ConsumerRecords.empty();
    }
  }

  /**
   * Only this topic may lose unread records: dead letters that Kafka's retention has deleted are
   * too old to be listed.
   */
  private boolean isDeadLetterPartition(TopicPartition partition) {
    return partition.topic().equals(kafkaClients.getTopics().getDeadLetterTopic());
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
