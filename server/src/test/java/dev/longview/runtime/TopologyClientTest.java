package dev.longview.runtime;

import static dev.longview.interop.TestEnvironment.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.json.Json;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.control.ControlResponse;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Send failures and the timeout of control messages. */
@Tag("slow")
class TopologyClientTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  @RegisterExtension static final TestCluster CLUSTER = new TestCluster();

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void propagatesSendFailureOnlyToItsOwnOperation(boolean embedded) {
    try (TestHistory history =
        embedded ? new TestHistory(directory, "") : CLUSTER.openHistory(directory, "send.")) {
      KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
      TopologyClient topologyClient = kafkaRuntime.getTopologyClient();
      // A compacted topic rejects a record without a key.
      ProducerRecord<byte[], byte[]> invalidRecord =
          new ProducerRecord<>(
              kafkaRuntime.getKafkaClients().getTopics().getHistoryTopic("sent"), new byte[1]);

      try (var _ = kafkaRuntime.getWriterLock().acquire()) {
        topologyClient.send(invalidRecord);
        assertThat(
                CompletableFuture.supplyAsync(
                        () -> topologyClient.sendControlMessage(ControlMessage.createSync(0)))
                    .join())
            .hasSize(kafkaRuntime.getPartitionCount());
        assertThatThrownBy(
                () -> topologyClient.sendControlMessage(ControlMessage.createVersionCommit(0, 50)))
            .hasMessageContaining("A write to Kafka failed");
      }

      assertThat(
              kafkaRuntime
                  .getWriterLock()
                  .callWithLock(
                      () -> topologyClient.sendControlMessage(ControlMessage.createSync(0))))
          .extracting(ControlResponse::version)
          .containsOnly(1L);
    }
  }

  @Test
  void closesUncleanlyWithoutWaitingForTransactionOfFailedTopology() {
    TestHistory history = new TestHistory(directory, "");
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    TopologyClient topologyClient = kafkaRuntime.getTopologyClient();
    Topics topics = kafkaRuntime.getKafkaClients().getTopics();
    KafkaProducer<byte[], byte[]> producer =
        kafkaRuntime.getKafkaClients().createTransactionalProducer("open");
    try (history) {
      producer.initTransactions();
      producer.beginTransaction();
      KafkaClients.await(
          producer.send(new ProducerRecord<>(topics.getHistoryTopic("sent"), new byte[1], null)));
      byte[] invalidBatch = {-1};
      topologyClient.send(new ProducerRecord<>(topics.getKeyedTopic(), 0, null, invalidBatch));
      assertThatThrownBy(() -> topologyClient.sendControlMessage(ControlMessage.createSync(0)))
          .hasMessageContaining("The pipeline stopped");
    } finally {
      producer.close(Duration.ZERO);
    }

    assertThat(history.getRuntime().getDataDirectory().wasCleanShutdown()).isFalse();
  }

  @Test
  void listsUnresponsivePartitionsOnTimeout() {
    try (TestHistory history = CLUSTER.openHistory(directory, "stuck.");
        KafkaConsumer<byte[], byte[]> member = joinTopologyGroup(history)) {
      KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
      ControlMessage message = ControlMessage.createSync(0);
      CompletableFuture<?> result =
          CompletableFuture.supplyAsync(
              () -> kafkaRuntime.getTopologyClient().sendControlMessage(message, TIMEOUT));
      await().until(() -> !member.poll(Duration.ofMillis(50)).isEmpty());
      sendControlResponse(kafkaRuntime.getKafkaClients(), message, 0);

      assertThatThrownBy(result::join)
          .hasMessageContaining("Partitions [1] of stuck.keyed have not answered a SYNC")
          .hasMessageContaining("restart an instance");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"backlog", "purge", "restoration"})
  void extendsTimeoutOnProgress(String activity) throws InterruptedException {
    int stepCount = 25;
    try (TestHistory history = CLUSTER.openHistory(directory, activity + ".");
        KafkaConsumer<byte[], byte[]> member = joinTopologyGroup(history);
        KafkaProducer<byte[], byte[]> producer =
            history.getRuntime().getKafkaRuntime().getKafkaClients().createProducer()) {
      KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
      TopologyClient topologyClient = history.getRuntime().getKafkaRuntime().getTopologyClient();
      for (int index = 0; index < stepCount; index++) {
        topologyClient.send(0, new byte[1]);
      }
      ControlMessage message = ControlMessage.createPurge();
      CompletableFuture<Collection<ControlResponse>> result =
          CompletableFuture.supplyAsync(() -> topologyClient.sendControlMessage(message, TIMEOUT));

      for (int step = 1; step <= stepCount; step++) {
        Thread.sleep(TIMEOUT.dividedBy(10));
        switch (activity) {
          case "backlog" ->
              member.commitSync(
                  Map.of(
                      new TopicPartition(kafkaClients.getTopics().getKeyedTopic(), 0),
                      new OffsetAndMetadata(step)));
          case "purge" ->
              KafkaClients.await(
                  producer.send(
                      new ProducerRecord<>(
                          kafkaClients.getTopics().getChangelogTopic(), 1, new byte[1], null)));
          default -> topologyClient.sendRestorationHeartbeat();
        }
      }
      sendControlResponse(kafkaClients, message, 0);
      sendControlResponse(kafkaClients, message, 1);

      assertThat(result.join()).hasSize(2);
    }
  }

  /**
   * Returns a member of the Streams group that is assigned the {@code keyed} topic instead of a
   * service, and processes no records.
   */
  private static KafkaConsumer<byte[], byte[]> joinTopologyGroup(TestHistory history) {
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    KafkaConsumer<byte[], byte[]> member =
        kafkaClients.createConsumer(
            Map.of(
                "group.id",
                kafkaClients.getTopics().getApplicationId(),
                "auto.offset.reset",
                "earliest"));
    member.subscribe(List.of(kafkaClients.getTopics().getKeyedTopic()));
    while (member.assignment().isEmpty()) {
      member.poll(Duration.ofMillis(50));
    }
    return member;
  }

  private static void sendControlResponse(
      KafkaClients kafkaClients, ControlMessage message, int partition) {
    ControlResponse response =
        new ControlResponse(message.id(), partition, 1, Map.of(), Map.of(), null);
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      byte[] value = Json.write(response).getBytes(UTF_8);
      KafkaClients.await(
          producer.send(
              new ProducerRecord<>(kafkaClients.getTopics().getControlResponseTopic(), value)));
    }
  }
}
