package dev.longview.runtime.maintenance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.Erasure;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.ErasureLog;
import dev.longview.streams.policy.SubjectNames;
import dev.longview.testing.Exports;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests the preconditions for recording a physical deletion, on one embedded history. */
class DeletionCheckTest {
  private static final String ERASED_KEY = "erased-person-q7x";
  private static final int ROW_COUNT = 5;

  @TempDir static Path directory;
  private static TestHistory history;
  private static KafkaClients kafkaClients;
  private static KafkaMetadataStore metadataStore;

  @BeforeAll
  static void openHistory() throws IOException {
    history = new TestHistory(directory, "topics: {partitions: 1}");
    Path file =
        Files.writeString(
            directory.resolve("Sent_" + ERASED_KEY + ".csv"), Exports.of(1, ROW_COUNT));
    history.run("load", file.toString(), "--table=sent").expectStatus(0);
    kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
  }

  @AfterAll
  static void closeHistory() {
    history.close();
  }

  /**
   * The partition has no tombstone, so only the checkpoint shows that superseded values may remain.
   */
  @Test
  void limitsCheckedOffsetToCleanerCheckpoint(@TempDir Path logDirectory) throws IOException {
    TopicPartition partition =
        new TopicPartition(kafkaClients.getTopics().getHistoryTopic("sent"), 0);
    Files.createDirectory(logDirectory.resolve(partition.toString()));
    LogResidue residue = new LogResidue(kafkaClients, logDirectory);

    for (long checkpoint : List.of(0L, 3L, (long) ROW_COUNT)) {
      Files.writeString(
          logDirectory.resolve("cleaner-offset-checkpoint"),
          "0\n1\n%s 0 %d\n".formatted(partition.topic(), checkpoint));
      assertThat(residue.findFirstResidue(partition, true, 0, ROW_COUNT)).isEqualTo(checkpoint);
    }
  }

  @Test
  void redactsMetadataOfInterruptedErasureBeforeRecordingEndOffsets() {
    StorageMaintenance maintenance = new StorageMaintenance(history.getRuntime(), () -> {});
    // A later cleanup searches only the write operations that started after this one.
    maintenance.runCleanup();
    UUID requestId = recordErasureWithoutRedaction();
    assertThat(metadataStore.listRecords().toString()).contains(ERASED_KEY);

    maintenance.runCleanup();

    assertThat(metadataStore.listRecords().toString()).doesNotContain(ERASED_KEY);
    TopicPartition partition = new TopicPartition(kafkaClients.getTopics().getMetadataTopic(), 0);
    Map<String, Long> lastOffsetsByKey = new HashMap<>();
    try (TopicReader reader = new TopicReader(kafkaClients, List.of(partition))) {
      reader.readToEnd(
          record -> lastOffsetsByKey.put(new String(record.key(), UTF_8), record.offset()));
    }
    Uuid topicId =
        KafkaClients.await(
                kafkaClients.getAdmin().describeTopics(List.of(partition.topic())).allTopicNames())
            .get(partition.topic())
            .topicId();
    assertThat(
            metadataStore
                .get(MetadataTypes.ERASURE_OFFSETS, requestId)
                .orElseThrow()
                .byPartition()
                .get(topicId + "/0"))
        .isGreaterThan(lastOffsetsByKey.get(MetadataTypes.WRITE_OPERATION.formatKey("1")));
  }

  /** Stores what an erasure leaves if it is killed directly after it has completed its request. */
  private static UUID recordErasureWithoutRedaction() {
    UUID requestId = UUID.randomUUID();
    Instant now = history.getRuntime().getClock().instant();
    AuditEntry auditEntry = AuditEntry.of(now, "tester", WriteOperation.ERASE, "receipt 2");
    ErasureLog.recordRequest(
        metadataStore,
        new ErasureLog.NewRequest(
            requestId,
            2,
            Map.of(SubjectNames.Kind.KEY, List.of(ERASED_KEY)),
            new Erasure(now, Map.of()),
            null,
            auditEntry));
    ErasureLog.recordCompletion(metadataStore, requestId, now, auditEntry);
    return requestId;
  }
}
