package dev.longview.storage.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.Ports;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.interop.TestEnvironment;
import dev.longview.streams.processor.HistoryProducer;
import dev.longview.streams.recovery.Changelog;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests the workaround for KAFKA-21410, on a broker whose log cleaner's offset map holds about 870
 * keys per pass.
 */
class UniqueIdProducerTest {
  private static final int KEY_COUNT = 3000;
  private static final Duration SEGMENT_AGE = Duration.ofMinutes(10);

  @TempDir private static Path directory;
  private static EmbeddedBroker broker;
  private static KafkaClients kafkaClients;

  @BeforeAll
  static void startBroker() {
    Map<String, String> smallCleanerMap =
        Map.of(
            "log.cleaner.dedupe.buffer.size", Integer.toString(2 << 20),
            "log.cleaner.io.buffer.load.factor", "0.01",
            "log.cleaner.backoff.ms", "100");
    broker = EmbeddedBroker.start(directory.resolve("kafka"), Ports.findFree(), smallCleanerMap);
    kafkaClients =
        new KafkaClients(
            Map.of("bootstrap.servers", broker.getBootstrapServers()), new Topics("t."));
  }

  @AfterAll
  static void stopBroker() {
    kafkaClients.close();
    broker.close();
  }

  @Test
  void compactsValuesByTombstonesWrittenAfterCrash() {
    assertThat(
            deleteAfterCrashAndCompact(
                "unique", HistoryProducer.createClientSupplier(null)::getProducer))
        .hasSize(KEY_COUNT - 1)
        .doesNotContain("key-0");
  }

  @Test
  void confirmsKafkaStillIgnoresTombstonesOfReusedProducerId() {
    var serializer = new ByteArraySerializer();

    assertThat(
            deleteAfterCrashAndCompact(
                "reused", settings -> new KafkaProducer<>(settings, serializer, serializer)))
        .as("if this fails, Kafka has fixed KAFKA-21410, though clusters may still have it")
        .contains("key-0");
  }

  @Test
  @SuppressWarnings("removal") // The group has no members, so no consumer supplies its metadata.
  void commitsUnchangedOffsetsOnlyWithRecords() {
    TopicPartition partition = createTopic("idle");
    ConsumerGroupMetadata group = new ConsumerGroupMetadata("idle");
    List<Integer> epochs = new ArrayList<>();
    try (var producer =
        HistoryProducer.createClientSupplier(null).getProducer(createSettings("idle"))) {
      producer.initTransactions();
      for (int transaction = 0; transaction < 5; transaction++) {
        producer.beginTransaction();
        if (transaction == 3) {
          sendRecord(producer, partition, "key", "value");
        }
        producer.sendOffsetsToTransaction(
            Map.of(partition, new OffsetAndMetadata(transaction < 2 ? 7 : 8)), group);
        producer.commitTransaction();
        epochs.add(fetchProducerEpoch("idle"));
      }
    }

    // The coordinator increments the epoch at the end of each transaction that it knows of.
    assertThat(epochs).containsExactly(1, 1, 2, 3, 3);
    TestEnvironment.await()
        .until(() -> kafkaClients.getCommittedOffsets("idle").equals(Map.of(partition, 8L)));
  }

  @Test
  void abortsOnlyTransactionOfOwnPredecessor() {
    TopicPartition own = createTopic("own");
    TopicPartition other = createTopic("other");
    crashInTransaction(new UniqueIdProducer(createSettings("thread-1")), own);
    crashInTransaction(new UniqueIdProducer(createSettings("thread-10")), other);

    try (var successor = new UniqueIdProducer(createSettings("thread-1"))) {
      successor.initTransactions();
    }

    TestEnvironment.await().until(() -> !hasOpenTransaction(own));
    assertThat(hasOpenTransaction(other)).isTrue();
  }

  @Test
  void abortsStreamThreadTransactionInCrashRecovery() {
    TopicPartition partition = createTopic("recovered");
    String id = kafkaClients.getTopics().getApplicationId() + "-" + UUID.randomUUID() + "-1";
    crashInTransaction(new UniqueIdProducer(createSettings(id)), partition);

    Changelog.abortOpenTransactions(kafkaClients);

    TestEnvironment.await().until(() -> !hasOpenTransaction(partition));
  }

  @Test
  void continuesStreamsWithNewProducerIdAfterAbort() {
    TopicPartition input = createTopic("input");
    TopicPartition output = createTopic("output");
    try (var producer = kafkaClients.createProducer()) {
      List.of("a", "b", "c").forEach(key -> sendRecord(producer, input, key, "value"));
    }
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(input.topic()).to(output.topic());
    Map<String, Object> settings = new HashMap<>(kafkaClients.getClientSettings());
    settings.put("application.id", "aborting");
    settings.put("processing.guarantee", StreamsConfig.EXACTLY_ONCE_V2);
    settings.put("state.dir", directory.resolve("state").toString());
    settings.put("default.key.serde", Serdes.ByteArraySerde.class);
    settings.put("default.value.serde", Serdes.ByteArraySerde.class);
    settings.put("transaction.timeout.ms", 900_000);

    CommitTimeoutClientSupplier clients = new CommitTimeoutClientSupplier();
    try (var streams = new KafkaStreams(builder.build(), new StreamsConfig(settings), clients)) {
      streams.start();
      TestEnvironment.await().untilTrue(clients.aborted);
      // Streams may not rewind by itself (KAFKA-21298). It does once its next write is rejected.
      try (var producer = kafkaClients.createProducer()) {
        sendRecord(producer, input, "d", "value");
      }
      TestEnvironment.await().until(() -> readKeysWithValues(output).contains("d"));
    }

    assertThat(readKeysWithValues(output)).containsExactly("a", "b", "c", "d");
    assertThat(describeProducers(output)).hasSize(2);
  }

  /**
   * Every commit of the first producer times out, which makes Streams abort the transaction and
   * continue.
   */
  private static final class CommitTimeoutClientSupplier extends DefaultKafkaClientSupplier {
    private final AtomicBoolean supplied = new AtomicBoolean();
    private final AtomicBoolean aborted = new AtomicBoolean();

    @Override
    public Producer<byte[], byte[]> getProducer(Map<String, Object> settings) {
      if (supplied.getAndSet(true)) {
        return new UniqueIdProducer(settings);
      }
      return new UniqueIdProducer(settings) {
        @Override
        public void commitTransaction() {
          throw new TimeoutException("Injected by the test");
        }

        @Override
        public void abortTransaction() {
          super.abortTransaction();
          aborted.set(true);
        }
      };
    }
  }

  /** Returns the keys that still have a value once the tombstone of key-0 has been compacted. */
  private static List<String> deleteAfterCrashAndCompact(
      String topic, Function<Map<String, Object>, Producer<byte[], byte[]>> factory) {
    TopicPartition partition = createTopic(topic);
    crashInTransaction(factory.apply(createSettings(topic)), partition);
    try (var producer = factory.apply(createSettings(topic))) {
      producer.initTransactions();
      producer.beginTransaction();
      for (int index = 0; index < KEY_COUNT; index++) {
        sendRecord(producer, partition, "key-" + index, "value");
      }
      sendRecord(producer, partition, "key-0", null);
      producer.commitTransaction();
    }
    long activeSegmentOffset = rollSegment(partition);
    Path checkpoint = directory.resolve("kafka/cleaner-offset-checkpoint");
    TestEnvironment.await()
        .until(() -> Files.readAllLines(checkpoint).contains(topic + " 0 " + activeSegmentOffset));
    return readKeysWithValues(partition);
  }

  private static void crashInTransaction(
      Producer<byte[], byte[]> producer, TopicPartition partition) {
    producer.initTransactions();
    producer.beginTransaction();
    sendRecord(producer, partition, "aborted", "value");
    producer.flush();
    producer.close(Duration.ZERO);
  }

  private static long rollSegment(TopicPartition partition) {
    TestEnvironment.await().until(() -> !hasOpenTransaction(partition));
    long timestamp = System.currentTimeMillis() + 2 * SEGMENT_AGE.toMillis();
    try (var producer = kafkaClients.createProducer()) {
      return KafkaClients.await(
              producer.send(
                  new ProducerRecord<>(
                      partition.topic(), 0, timestamp, new byte[1], (byte[]) null)))
          .offset();
    }
  }

  private static void sendRecord(
      Producer<byte[], byte[]> producer,
      TopicPartition partition,
      String key,
      @Nullable String value) {
    byte[] bytes = value == null ? null : value.getBytes(UTF_8);
    var _ = producer.send(new ProducerRecord<>(partition.topic(), key.getBytes(UTF_8), bytes));
  }

  private static List<String> readKeysWithValues(TopicPartition partition) {
    List<String> keys = new ArrayList<>();
    try (TopicReader reader = new TopicReader(kafkaClients, List.of(partition))) {
      reader.readToEnd(record -> {
        if (record.value() != null) {
          keys.add(new String(record.key(), UTF_8));
        }
      });
    }
    return keys;
  }

  private static int fetchProducerEpoch(String idPrefix) {
    Admin admin = kafkaClients.getAdmin();
    String id =
        KafkaClients.await(admin.listTransactions().all()).stream()
            .map(TransactionListing::transactionalId)
            .filter(candidate -> candidate.startsWith(idPrefix))
            .findAny()
            .orElseThrow();
    return KafkaClients.await(admin.describeTransactions(List.of(id)).description(id))
        .producerEpoch();
  }

  private static boolean hasOpenTransaction(TopicPartition partition) {
    return describeProducers(partition).stream()
        .anyMatch(producer -> producer.currentTransactionStartOffset().isPresent());
  }

  private static List<ProducerState> describeProducers(TopicPartition partition) {
    return KafkaClients.await(
            kafkaClients
                .getAdmin()
                .describeProducers(List.of(partition))
                .partitionResult(partition))
        .activeProducers();
  }

  private static Map<String, Object> createSettings(String transactionalId) {
    return Map.of(
        "bootstrap.servers",
        broker.getBootstrapServers(),
        "transactional.id",
        transactionalId,
        // Longer than the test's await timeout, so that a transaction timeout can't be mistaken for
        // an abort.
        "transaction.timeout.ms",
        900_000);
  }

  private static TopicPartition createTopic(String name) {
    Map<String, String> settings =
        Map.of(
            "cleanup.policy", "compact",
            "min.cleanable.dirty.ratio", "0",
            "segment.ms", Long.toString(SEGMENT_AGE.toMillis()));
    NewTopic topic = new NewTopic(name, 1, (short) 1).configs(settings);
    KafkaClients.await(kafkaClients.getAdmin().createTopics(List.of(topic)).all());
    return new TopicPartition(name, 0);
  }
}
