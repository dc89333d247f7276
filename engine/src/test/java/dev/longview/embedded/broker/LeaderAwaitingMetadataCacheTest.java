package dev.longview.embedded.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.metadata.PartitionRecord;
import org.apache.kafka.common.metadata.TopicRecord;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.image.MetadataDelta;
import org.apache.kafka.image.MetadataImage;
import org.apache.kafka.image.MetadataProvenance;
import org.apache.kafka.metadata.KRaftMetadataCache;
import org.apache.kafka.server.common.KRaftVersion;
import org.junit.jupiter.api.Test;

class LeaderAwaitingMetadataCacheTest {
  private final KRaftMetadataCache patchedCache =
      new LeaderAwaitingMetadataCache(1, () -> KRaftVersion.KRAFT_VERSION_0);

  @Test
  void returnsNoNodeForLeaderlessPartition() {
    assertThat(findLeader("leaderless", patchedCache)).contains(Node.noNode());
  }

  @Test
  void returnsEmptyForDeletedTopic() {
    assertThat(findLeader("deleted", patchedCache)).isEmpty();
  }

  @Test
  void confirmsKafkaStillNeedsWorkaround() {
    assertThat(
            findLeader("leaderless", new KRaftMetadataCache(1, () -> KRaftVersion.KRAFT_VERSION_0)))
        .as("once this fails, KafkaRaftServer can replace KraftNode")
        .isEmpty();
  }

  private static Optional<Node> findLeader(String topic, KRaftMetadataCache cache) {
    Uuid topicId = new Uuid(7, 7);
    MetadataDelta delta = new MetadataDelta.Builder().setImage(MetadataImage.EMPTY).build();
    delta.replay(new TopicRecord().setName("leaderless").setTopicId(topicId));
    delta.replay(
        new PartitionRecord()
            .setTopicId(topicId)
            .setPartitionId(0)
            .setReplicas(List.of(1))
            .setIsr(List.of(1))
            .setLeader(-1));
    cache.setImage(delta.apply(MetadataProvenance.EMPTY));
    return cache.getPartitionLeaderEndpoint(topic, 0, new ListenerName("PLAINTEXT"));
  }
}
