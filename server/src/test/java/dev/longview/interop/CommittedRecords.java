package dev.longview.interop;

import dev.longview.storage.kafka.KafkaClients;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Reads a topic as a {@code read_committed} consumer does. */
final class CommittedRecords {
  private CommittedRecords() {}

  static List<ConsumerRecord<byte[], byte[]>> readAll(KafkaClients kafkaClients, String topic) {
    try (KafkaConsumer<byte[], byte[]> consumer = kafkaClients.createConsumer()) {
      List<TopicPartition> partitions = kafkaClients.listPartitions(List.of(topic));
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> endOffsets = consumer.endOffsets(partitions);
      List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
      while (partitions.stream()
          .anyMatch(partition -> consumer.position(partition) < endOffsets.get(partition))) {
        consumer.poll(Duration.ofMillis(100)).forEach(records::add);
      }
      return records;
    }
  }
}
