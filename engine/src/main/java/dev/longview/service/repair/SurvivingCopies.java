package dev.longview.service.repair;

import dev.longview.readmodel.ReadModel;
import dev.longview.storage.kafka.Topics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * The copies that a repair reads.
 *
 * @param kafkaReader reads the committed records that a partition still has
 * @param damagedPartitions the partitions that are known to have lost records
 * @param readModel empty if it is missing or can't be opened
 * @param readModelOffsets the next offset that the read model would have read in each partition
 * @param readModelIsComplete whether the read model had read every record when Kafka last stopped
 * @param changelogIsChecked whether {@code damagedPartitions} would list a changelog that has lost
 *     records
 */
record SurvivingCopies(
    Topics topics,
    PartitionReader kafkaReader,
    Set<TopicPartition> damagedPartitions,
    Optional<ReadModel> readModel,
    Map<TopicPartition, Long> readModelOffsets,
    boolean readModelIsComplete,
    boolean changelogIsChecked) {

  /** Reads a partition in offset order. A partition that no longer exists has no records. */
  interface PartitionReader {
    void read(TopicPartition partition, Consumer<ConsumerRecord<byte[], byte[]>> action);
  }

  SurvivingCopies withoutReadModel() {
    return new SurvivingCopies(
        topics, kafkaReader, Set.of(), Optional.empty(), Map.of(), false, changelogIsChecked);
  }

  long getReadModelOffset(TopicPartition partition) {
    return readModelOffsets.getOrDefault(partition, 0L);
  }

  boolean isDamaged(String topic) {
    return damagedPartitions.stream().anyMatch(partition -> partition.topic().equals(topic));
  }
}
