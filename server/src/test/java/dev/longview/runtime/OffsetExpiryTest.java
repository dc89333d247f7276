package dev.longview.runtime;

import static dev.longview.interop.TestEnvironment.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.LostInput;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.streams.control.ControlMessage;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * Behaviour when the cluster expires the Streams group's committed offsets while no instance runs.
 */
class OffsetExpiryTest {
  @RegisterExtension static final TestCluster CLUSTER = new TestCluster();

  @TempDir Path directory;

  @Test
  void doesNotReplayProcessedInputOrReportItAsLost() {
    try (KafkaClients kafkaClients = createStoppedHistory("replay.")) {
      sendPerson(kafkaClients, "b", "unprocessed");
      deleteGroupOffsets(kafkaClients);

      try (TestHistory history = CLUSTER.openHistory(directory, "replay.")) {
        awaitPerson(history, "b");
        assertThat(history.queryRows("people")).contains(Map.of("id", "a", "city", "loaded"));
        assertThat(getLosses(history)).isEmpty();
      }
    }
  }

  @Test
  void reportsInputDeletedBeforeProcessing() {
    try (KafkaClients kafkaClients = createStoppedHistory("loss.")) {
      sendPerson(kafkaClients, "b", "dropped");
      sendPerson(kafkaClients, "c", "unprocessed");
      TopicPartition input =
          new TopicPartition(kafkaClients.getTopics().getInputTopic("people"), 0);
      KafkaClients.await(
          kafkaClients
              .getAdmin()
              .deleteRecords(Map.of(input, RecordsToDelete.beforeOffset(2)))
              .all());
      deleteGroupOffsets(kafkaClients);

      try (TestHistory history = CLUSTER.openHistory(directory, "loss.")) {
        awaitPerson(history, "c");
        assertThat(getLosses(history))
            .extracting(LostInput::partition, LostInput::from, LostInput::to)
            .containsExactly(tuple(input.toString(), 1L, 2L));
      }
    }
  }

  @Test
  void preservesOffsetsCommittedBeforeOffsetsTopicExisted() {
    try (KafkaClients kafkaClients = createStoppedHistory("upgrade.")) {
      deleteTopic(kafkaClients, kafkaClients.getTopics().getOffsetsTopic());
      try (TestHistory history = CLUSTER.openHistory(directory, "upgrade.")) {
        history
            .getRuntime()
            .getKafkaRuntime()
            .getTopologyClient()
            .sendControlMessage(ControlMessage.createSync(0));
      }
      deleteGroupOffsets(kafkaClients);
      sendPerson(kafkaClients, "b", "unprocessed");

      try (TestHistory history = CLUSTER.openHistory(directory, "upgrade.")) {
        awaitPerson(history, "b");
        assertThat(history.queryRows("people")).contains(Map.of("id", "a", "city", "loaded"));
      }
    }
  }

  @Test
  void readsRecreatedInputTopicFromStartAndWritesNoOffsetsWhenIdle() {
    try (KafkaClients kafkaClients = createStoppedHistory("idle.")) {
      deleteTopic(kafkaClients, kafkaClients.getTopics().getInputTopic("people"));
      deleteGroupOffsets(kafkaClients);

      try (TestHistory history = CLUSTER.openHistory(directory, "idle.")) {
        history.getRuntime().getKafkaRuntime();
        sendPerson(kafkaClients, "b", "at offset 0");
        awaitPerson(history, "b");

        List<TopicPartition> offsetsTopicPartitions =
            kafkaClients.listPartitions(List.of(kafkaClients.getTopics().getOffsetsTopic()));
        // Longer than the Streams commit interval.
        await()
            .atMost(Duration.ofSeconds(45))
            .until(() -> {
              Map<TopicPartition, Long> previousEndOffsets =
                  kafkaClients.fetchEndOffsets(offsetsTopicPartitions);
              Thread.sleep(Duration.ofSeconds(6));
              return kafkaClients
                  .fetchEndOffsets(offsetsTopicPartitions)
                  .equals(previousEndOffsets);
            });
      }
    }
  }

  /**
   * Creates and closes a history in which row {@code a} is written first by a live event, at offset
   * 0, and then by a load.
   */
  private KafkaClients createStoppedHistory(String prefix) {
    try (TestHistory history = CLUSTER.openHistory(directory, prefix)) {
      KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
      sendPerson(kafkaClients, "a", "live");
      awaitPerson(history, "a");
      history.load(List.of(history.createRow("people").with("id", "a").with("city", "loaded")));
      return new KafkaClients(kafkaClients.getClientSettings(), new Topics(prefix));
    }
  }

  private static void awaitPerson(TestHistory history, String id) {
    history.getRuntime().getKafkaRuntime().getTopologyClient();
    await()
        .until(
            () -> history.queryRows("people").stream().anyMatch(row -> id.equals(row.get("id"))));
    history
        .getRuntime()
        .getKafkaRuntime()
        .getTopologyClient()
        .sendControlMessage(ControlMessage.createSync(0));
  }

  private static Collection<LostInput> getLosses(TestHistory history) {
    return history
        .getRuntime()
        .getKafkaRuntime()
        .getMetadataStore()
        .getAll(MetadataTypes.LOST_INPUT);
  }

  private static void deleteGroupOffsets(KafkaClients kafkaClients) {
    List<String> groups = List.of(kafkaClients.getTopics().getApplicationId());
    KafkaClients.await(kafkaClients.getAdmin().deleteConsumerGroups(groups).all());
  }

  private static void deleteTopic(KafkaClients kafkaClients, String topic) {
    KafkaClients.await(kafkaClients.getAdmin().deleteTopics(List.of(topic)).all());
    await()
        .until(() ->
            !KafkaClients.await(kafkaClients.getAdmin().listTopics().names()).contains(topic));
  }

  private static void sendPerson(KafkaClients kafkaClients, String id, String city) {
    byte[] json = "{\"id\": \"%s\", \"city\": \"%s\"}".formatted(id, city).getBytes(UTF_8);
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      KafkaClients.await(
          producer.send(
              new ProducerRecord<>(
                  kafkaClients.getTopics().getInputTopic("people"), 0, null, json)));
    }
  }
}
