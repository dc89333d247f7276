package dev.longview.streams.processor;

import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.Topology;
import org.jspecify.annotations.Nullable;

/**
 * The topic, partition and key of an output record. Longview always sets the partition explicitly.
 */
@SuppressWarnings("ArrayRecordComponent") // Destinations are never compared with equals.
public record RecordDestination(
    String topic, Optional<Set<Integer>> partition, byte @Nullable [] key) {

  static Optional<Set<Integer>> toPartitionSet(int partitionNumber) {
    return Optional.of(Set.of(partitionNumber));
  }

  // The partitioner's only abstract method is the deprecated one, until Kafka 5.
  @SuppressWarnings("removal")
  public static void addSink(Topology topology, String name, String... parents) {
    topology.<RecordDestination, byte[]>addSink(
        name,
        (destination, value, context) -> destination.topic(),
        (topic, destination) -> destination.key(),
        new ByteArraySerializer(),
        (topic, destination, value, partitionCount) -> destination.partition(),
        parents);
  }
}
