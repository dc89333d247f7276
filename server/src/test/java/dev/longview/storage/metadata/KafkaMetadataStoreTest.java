package dev.longview.storage.metadata;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.longview.storage.kafka.KafkaClients;
import dev.longview.streams.policy.PolicyCache;
import dev.longview.streams.policy.PolicySnapshot;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests atomic writes and incremental reads of the metadata store, on the embedded broker. */
class KafkaMetadataStoreTest {
  private static final MetadataType<String> TEST_METADATA_TYPE =
      new MetadataType<>("note", String.class);

  private static final int LARGE_BATCH_SIZE = 5_000;

  private static TestHistory sharedHistory;
  private static KafkaClients sharedClients;
  private static KafkaMetadataStore writer;

  /** Sees the writes of {@link #writer} only through Kafka, like another process. */
  private static KafkaMetadataStore reader;

  @BeforeAll
  static void openStores(@TempDir Path directory) {
    sharedHistory = new TestHistory(directory, "");
    sharedClients = sharedHistory.getRuntime().getKafkaRuntime().getKafkaClients();
    writer = sharedHistory.getRuntime().getKafkaRuntime().getMetadataStore();
    reader = new KafkaMetadataStore(sharedClients);
  }

  @AfterAll
  static void closeStores() {
    reader.close();
    sharedHistory.close();
  }

  @Test
  void commitsPutsAndRemovalsOfSeveralTypes() {
    MetadataType<String> names = new MetadataType<>("name", String.class);
    MetadataType<Long> counts = new MetadataType<>("count", Long.class);
    writer.put(names, "old", "a");

    writer.write(
        new MetadataBatch()
            .remove(names, "old")
            .put(names, "new", "b")
            .put(counts, 7, 1L)
            .put(counts, 7, 2L));

    reader.refresh();
    for (MetadataStore store : List.of(writer, reader)) {
      assertThat(store.getAllById(names)).isEqualTo(Map.of("new", "b"));
      assertThat(store.getAllById(counts)).isEqualTo(Map.of("7", 2L));
    }
  }

  @Test
  void appliesNoChangeIfOneIsRejected() {
    writer.put(TEST_METADATA_TYPE, "existing", "a");
    MetadataBatch batch =
        new MetadataBatch()
            .remove(TEST_METADATA_TYPE, "existing")
            .put(TEST_METADATA_TYPE, "small", "a")
            .put(TEST_METADATA_TYPE, "oversized", "b".repeat(9 << 20));
    assertThatThrownBy(() -> writer.write(batch)).hasMessageContaining("max.request.size");

    writer.putAll(TEST_METADATA_TYPE, Map.of("one", "1", "two", "2"));

    reader.refresh();
    for (MetadataStore store : List.of(writer, reader)) {
      assertThat(store.getAllById(TEST_METADATA_TYPE)).containsOnlyKeys("existing", "one", "two");
    }
  }

  @Test
  void readsCompleteTransactionThatCommitsDuringRefresh() throws InterruptedException {
    MetadataType<String> type = new MetadataType<>("large", String.class);
    String topic = sharedClients.getTopics().getMetadataTopic();
    // More records than one poll returns.
    MetadataBatch batch = new MetadataBatch();
    IntStream.range(0, LARGE_BATCH_SIZE).forEach(id -> batch.put(type, id, "a"));
    List<ProducerRecord<byte[], byte[]>> records =
        batch.toRecords().stream().map(record -> record.toProducerRecord(topic)).toList();
    try (KafkaProducer<byte[], byte[]> producer =
        sharedClients.createTransactionalProducer(
            sharedClients.getTopics().getMetadataWriterIdPrefix() + "slow")) {
      producer.initTransactions();
      producer.beginTransaction();
      KafkaClients.await(producer.send(records.getFirst()));
      Thread refreshThread = Thread.ofPlatform().start(reader::refresh);
      // Once it polls, it has fetched an end offset that is inside the transaction.
      await()
          .until(() ->
              Stream.of(refreshThread.getStackTrace())
                  .anyMatch(frame -> frame.getMethodName().equals("poll")));
      records.stream()
          .skip(1)
          .forEach(record -> {
            var _ = producer.send(record);
          });
      producer.commitTransaction();
      refreshThread.join();
    }

    assertThat(reader.getJsonById(type.name()).size()).isEqualTo(LARGE_BATCH_SIZE);
  }

  @Test
  void skipsCachedChunksAndReadsThemFromKafkaIfCacheIsCorrupt(@TempDir Path cacheDirectory)
      throws IOException {
    MetadataType<String> markers = new MetadataType<>("marker", String.class);
    for (int run = 0; run < 2; run++) {
      MetadataBatch batch = new MetadataBatch().put(markers, "before" + run, "a");
      for (int shard = 0; shard < 30; shard++) {
        batch.put(
            MetadataTypes.ERASURE_DIGESTS,
            run + "/" + shard,
            "%04d".formatted(100 * run + shard).repeat(10_000));
      }
      writer.write(batch.put(markers, "after" + run, "a"));
    }
    writer.refresh();
    Set<MetadataRecord> expected = Set.copyOf(writer.listRecords());
    new KafkaMetadataStore(sharedClients, cacheDirectory).close();
    List<Path> files;
    try (Stream<Path> entries = Files.list(cacheDirectory)) {
      files = entries.toList();
    }
    assertThat(files).hasSize(2);
    byte[] bytes = Files.readAllBytes(files.getFirst());
    bytes[bytes.length / 2] ^= 1;
    Files.write(files.getFirst(), bytes);

    try (KafkaMetadataStore restarted = new KafkaMetadataStore(sharedClients, cacheDirectory)) {
      assertThat(files.getFirst())
          .as("reading the run would have replaced the file")
          .hasBinaryContent(bytes);
      assertThat(expected.equals(Set.copyOf(restarted.listRecords()))).isTrue();
      assertThat(files.getFirst()).doesNotExist();
    }
    Files.write(files.getLast(), new byte[100]);
    try (KafkaMetadataStore restarted = new KafkaMetadataStore(sharedClients, cacheDirectory)) {
      assertThat(expected.equals(Set.copyOf(restarted.listRecords()))).isTrue();
      assertThat(files).allMatch(file -> file.toFile().length() > 1 << 20);
    }
  }

  @Test
  void keepsCachedMapAfterReadingOwnWrite() {
    MetadataType<String> type = new MetadataType<>("own", String.class);
    writer.put(type, "id", "a");
    Map<String, String> beforeRefresh = writer.getJsonById(type.name());

    writer.refresh();

    assertThat(writer.getJsonById(type.name())).isSameAs(beforeRefresh);
  }

  @Test
  void parsesOnlyChangedErasures() {
    MetadataStore cache = new CachingMetadataStore(reader);
    Erasure erasure = new Erasure(Instant.EPOCH, Map.of());
    Erasure laterErasure = new Erasure(Instant.EPOCH.plusSeconds(1), Map.of());
    writer.putAll(
        MetadataTypes.ERASURE,
        Map.of("unchanged", erasure, "changed", erasure, "removed", erasure));
    reader.refresh();
    Map<String, Erasure> initial = cache.getAllById(MetadataTypes.ERASURE);
    reader.refresh();
    assertThat(cache.getAllById(MetadataTypes.ERASURE)).isSameAs(initial);

    writer.write(
        new MetadataBatch()
            .put(MetadataTypes.ERASURE, "changed", laterErasure)
            .put(MetadataTypes.ERASURE, "added", erasure)
            .remove(MetadataTypes.ERASURE, "removed"));
    reader.refresh();

    Map<String, Erasure> updated = cache.getAllById(MetadataTypes.ERASURE);
    assertThat(updated)
        .isEqualTo(Map.of("unchanged", erasure, "changed", laterErasure, "added", erasure));
    assertThat(updated.get("unchanged")).isSameAs(initial.get("unchanged"));
  }

  @Test
  void refreshesPolicyCacheWithoutParsingUnchangedTables() {
    PolicyCache cache = new PolicyCache(reader, reader::refresh, ZoneOffset.UTC);
    PolicySnapshot initial = cache.getCurrent();
    long nextVersion = initial.getCurrentVersion() + 1;
    writer.put(MetadataTypes.VERSION, nextVersion, new Version(nextVersion, Instant.EPOCH, 0));

    PolicySnapshot refreshed = cache.refresh();

    assertThat(refreshed.getCurrentVersion()).isEqualTo(nextVersion);
    assertThat(refreshed.getTables())
        .isNotEmpty()
        .zipSatisfy(
            initial.getTables(), (actual, expected) -> assertThat(actual).isSameAs(expected));
  }

  @Test
  void abortsOpenTransactionOfCrashedWriterAtStartup(@TempDir Path directory) {
    try (TestHistory history = new TestHistory(directory, "")) {
      KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
      // The read model must not be waiting for the transaction when the history closes.
      history.getRuntime().getKafkaRuntime().getIndexer().close();
      // The transaction timeout exceeds a reader's timeout, so the restart succeeds only if it
      // aborts the transaction.
      KafkaProducer<byte[], byte[]> producer =
          kafkaClients.createProducer(
              Map.of(
                  "transactional.id",
                  kafkaClients.getTopics().getMetadataWriterIdPrefix() + "crashed",
                  "transaction.timeout.ms",
                  900_000));
      producer.initTransactions();
      producer.beginTransaction();
      MetadataRecord record = new MetadataRecord(TEST_METADATA_TYPE.name(), "uncommitted", "\"a\"");
      KafkaClients.await(
          producer.send(record.toProducerRecord(kafkaClients.getTopics().getMetadataTopic())));
      producer.close(Duration.ZERO);
      assertThatThrownBy(history::close).hasMessageContaining("The indexer has been closed");

      history.restart("");

      KafkaMetadataStore metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
      metadataStore.put(TEST_METADATA_TYPE, "committed", "b");
      metadataStore.refresh();
      assertThat(metadataStore.getAllById(TEST_METADATA_TYPE)).containsOnlyKeys("committed");
    }
  }
}
