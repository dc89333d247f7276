package dev.longview.runtime.maintenance;

import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Forces idle partitions to roll their segments. Kafka rolls only on an append, and never compacts
 * the active segment. An aborted transaction is an append that no {@code read_committed} consumer
 * sees.
 */
final class SegmentRoller {
  private SegmentRoller() {}

  /** Whether {@code record} is one that this class has written. */
  static boolean isRollRecord(ConsumerRecord<byte[], byte[]> record) {
    return record.value() == null && record.serializedKeySize() == 0;
  }

  /**
   * Lists the partitions of {@code topics} in which nothing has been appended for {@code
   * segmentAge}, so that the next append starts a segment.
   */
  static List<TopicPartition> listIdlePartitions(
      KafkaClients kafkaClients, List<String> topics, Duration segmentAge) {
    long thresholdMillis = Instant.now().minus(segmentAge).toEpochMilli();
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    kafkaClients
        .listPartitions(topics)
        .forEach(partition -> request.put(partition, OffsetSpec.maxTimestamp()));
    return KafkaClients.await(kafkaClients.getAdmin().listOffsets(request).all())
        .entrySet()
        .stream()
        .filter(latest -> latest.getValue().timestamp() < thresholdMillis)
        .map(Map.Entry::getKey)
        .toList();
  }

  static void rollSegments(KafkaClients kafkaClients, List<TopicPartition> partitions) {
    // Even records before the log start offset stay on disk until their segment has rolled.
    List<TopicPartition> nonEmptyPartitions =
        kafkaClients.fetchEndOffsets(partitions).entrySet().stream()
            .filter(end -> end.getValue() > 0)
            .map(Map.Entry::getKey)
            .toList();
    if (nonEmptyPartitions.isEmpty()) {
      return;
    }
    String transactionalId = kafkaClients.getTopics().getSegmentRollerId();
    try (KafkaProducer<byte[], byte[]> producer =
        kafkaClients.createTransactionalProducer(transactionalId)) {
      producer.initTransactions();
      producer.beginTransaction();
      List<Future<?>> writes = new ArrayList<>();
      for (TopicPartition partition : nonEmptyPartitions) {
        writes.add(
            producer.send(
                new ProducerRecord<>(partition.topic(), partition.partition(), new byte[0], null)));
      }
      producer.flush();
      writes.forEach(KafkaClients::await);
      producer.abortTransaction();
    }
  }

  /**
   * Deletes the records of {@code partition} before its first committed record, or all of them if
   * it has none. Otherwise an aborted record of {@link #rollSegments} keeps its segment on disk,
   * with the deleted records before it.
   */
  static void deleteLeadingAbortedRecords(KafkaClients kafkaClients, TopicPartition partition) {
    List<TopicPartition> partitions = List.of(partition);
    long endOffset = kafkaClients.fetchEndOffsets(partitions).getOrDefault(partition, 0L);
    if (endOffset == 0) {
      return;
    }
    AtomicLong startOffset = new AtomicLong(endOffset);
    try (TopicReader reader = new TopicReader(kafkaClients, partitions)) {
      reader.readToEnd(record -> startOffset.accumulateAndGet(record.offset(), Math::min));
    }
    KafkaClients.await(
        kafkaClients
            .getAdmin()
            .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(startOffset.get())))
            .all());
  }
}
