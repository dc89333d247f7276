package dev.longview.embedded.broker;

import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.metadata.KRaftMetadataCache;
import org.apache.kafka.server.common.KRaftVersion;

/**
 * Works around KAFKA-20734. Kafka's cache returns the same result for a leaderless partition as for
 * a deleted one, so the coordinator completes a transaction without writing its markers there, and
 * read_committed consumers block indefinitely. A single broker's partitions are briefly leaderless
 * after each crash.
 */
final class LeaderAwaitingMetadataCache extends KRaftMetadataCache {
  LeaderAwaitingMetadataCache(int nodeId, Supplier<KRaftVersion> version) {
    super(nodeId, version);
  }

  /**
   * Returns {@link Node#noNode} for a leaderless partition, which makes the coordinator wait for a
   * leader.
   */
  @Override
  public Optional<Node> getPartitionLeaderEndpoint(
      String topic, int partition, ListenerName listener) {
    Optional<Node> leader = super.getPartitionLeaderEndpoint(topic, partition, listener);
    return leader.isEmpty() && contains(new TopicPartition(topic, partition))
        ? Optional.of(Node.noNode())
        : leader;
  }
}
