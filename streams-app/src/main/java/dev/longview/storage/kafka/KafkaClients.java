package dev.longview.storage.kafka;

import dev.longview.common.errors.LongviewException;
import dev.longview.internal.BoundedConsumer;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Creates the Kafka clients for an embedded or external cluster, and wraps its Admin client.
 * Thread-safe.
 */
public final class KafkaClients implements AutoCloseable {
  /**
   * The maximum size of a record that Longview writes, and the {@code max.message.bytes} of its
   * topics.
   */
  static final int MAX_RECORD_BYTES = BoundedConsumer.MAX_RECORD_BYTES;

  /** Large compressed batches, because per-request overhead dominates the cost of a record. */
  public static final Map<String, Object> PRODUCER_TUNING =
      Map.of(
          ProducerConfig.COMPRESSION_TYPE_CONFIG,
          "lz4",
          ProducerConfig.BATCH_SIZE_CONFIG,
          512 << 10,
          ProducerConfig.LINGER_MS_CONFIG,
          100,
          ProducerConfig.BUFFER_MEMORY_CONFIG,
          96L << 20,
          ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
          MAX_RECORD_BYTES,
          ProducerConfig.SEND_BUFFER_CONFIG,
          -1);

  /** Small enough that the records of a poll are still in the CPU cache when they are processed. */
  private static final int MAX_POLL_RECORDS = 2000;

  public static final Map<String, Object> CONSUMER_TUNING =
      Map.of(
          ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
          MAX_POLL_RECORDS,
          ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
          16 << 20,
          ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
          100,
          ConsumerConfig.RECEIVE_BUFFER_CONFIG,
          -1);

  private final Map<String, String> clientSettings;
  private final Topics topics;
  private final Admin admin;

  @SuppressWarnings("ThreadLocalUsage") // One thread may hold the locks of several histories.
  private final ThreadLocal<WriteSession> writeSession = new ThreadLocal<>();

  public KafkaClients(Map<String, String> clientSettings, Topics topics) {
    this.clientSettings = Map.copyOf(clientSettings);
    this.topics = topics;
    admin = Admin.create(Map.<String, Object>copyOf(clientSettings));
  }

  /**
   * Returns overrides for a high-volume producer. Each request costs the broker an fsync, so
   * batches are large, but each partition allocates its full {@code batch.size} from {@code
   * bytesForAllPartitions}. A flush doesn't wait for batches to fill.
   */
  public static Map<String, Object> createBulkProducerTuning(
      int bytesForAllPartitions, int partitionCount) {
    int batchBytes = Math.max(128 << 10, bytesForAllPartitions / Math.max(4, partitionCount));
    return Map.of(
        ProducerConfig.BATCH_SIZE_CONFIG, batchBytes, ProducerConfig.LINGER_MS_CONFIG, 400);
  }

  /** Returns the connection settings for any client. They may contain secrets. */
  public Map<String, String> getClientSettings() {
    return clientSettings;
  }

  public Topics getTopics() {
    return topics;
  }

  public Admin getAdmin() {
    return admin;
  }

  /** The session of the current thread, if it holds the writer lock. */
  public Optional<WriteSession> getWriteSession() {
    return Optional.ofNullable(writeSession.get());
  }

  public void bindWriteSession(WriteSession session) {
    writeSession.set(session);
  }

  public void unbindWriteSession() {
    writeSession.remove();
  }

  /** Creates an idempotent producer with {@code acks=all}. */
  public KafkaProducer<byte[], byte[]> createProducer() {
    return createProducer(Map.of());
  }

  /**
   * Like {@link #createProducer()}, with {@code tuning} applied unless the user's client settings
   * override it.
   */
  public KafkaProducer<byte[], byte[]> createProducer(Map<String, Object> tuning) {
    return createProducer(tuning, Map.of());
  }

  public KafkaProducer<byte[], byte[]> createTransactionalProducer(String transactionalId) {
    // Initialization sleeps for the backoff while it looks for the coordinator.
    return createProducer(
        Map.of(ProducerConfig.RETRY_BACKOFF_MS_CONFIG, 10),
        Map.of(ProducerConfig.TRANSACTIONAL_ID_CONFIG, transactionalId));
  }

  private KafkaProducer<byte[], byte[]> createProducer(
      Map<String, Object> tuning, Map<String, Object> requiredSettings) {
    Map<String, Object> settings = new HashMap<>(PRODUCER_TUNING);
    settings.putAll(tuning);
    settings.putAll(clientSettings);
    settings.putAll(requiredSettings);
    settings.put(ProducerConfig.ACKS_CONFIG, "all");
    settings.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** Creates a {@code read_committed} consumer with no group and {@code auto.offset.reset=none}. */
  public KafkaConsumer<byte[], byte[]> createConsumer() {
    return createConsumer(Map.of());
  }

  public KafkaConsumer<byte[], byte[]> createConsumer(Map<String, Object> overrides) {
    Map<String, Object> settings = new HashMap<>(CONSUMER_TUNING);
    settings.putAll(clientSettings);
    settings.remove(ConsumerConfig.GROUP_ID_CONFIG);
    settings.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
    settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
    settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    settings.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
    settings.putAll(overrides);
    return new BoundedConsumer(settings, this::holdsExternalRecords);
  }

  /** Returns whether {@code topic} holds external producers' records, or copies of them. */
  private boolean holdsExternalRecords(String topic) {
    return topic.startsWith(topics.getInputTopic(""))
        || topic.equals(topics.getKeyedTopic())
        || topic.equals(topics.getDeadLetterTopic());
  }

  public List<TopicPartition> listPartitions(Collection<String> topicNames) {
    return await(admin.describeTopics(topicNames).allTopicNames()).values().stream()
        .flatMap(t -> t.partitions().stream().map(p -> new TopicPartition(t.name(), p.partition())))
        .toList();
  }

  /**
   * Returns the end offsets, including open transactions. Commit markers reach a transaction's
   * partitions one at a time, so only a reader that has reached these offsets is sure to have the
   * complete transaction.
   */
  public Map<TopicPartition, Long> fetchEndOffsets(Collection<TopicPartition> partitions) {
    return fetchOffsets(partitions, OffsetSpec.latest());
  }

  public Map<TopicPartition, Long> fetchStartOffsets(Collection<TopicPartition> partitions) {
    return fetchOffsets(partitions, OffsetSpec.earliest());
  }

  private Map<TopicPartition, Long> fetchOffsets(
      Collection<TopicPartition> partitions, OffsetSpec spec) {
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    partitions.forEach(partition -> request.put(partition, spec));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    await(admin.listOffsets(request).all()).forEach((p, found) -> offsets.put(p, found.offset()));
    return offsets;
  }

  /** Returns the committed offsets of the topology's consumer group, in a mutable map. */
  public Map<TopicPartition, Long> getCommittedOffsets() {
    return getCommittedOffsets(topics.getApplicationId());
  }

  public Map<TopicPartition, Long> getCommittedOffsets(String group) {
    Map<TopicPartition, Long> offsets = new HashMap<>();
    await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
        .forEach((partition, committed) -> offsets.put(partition, committed.offset()));
    return offsets;
  }

  /** Deletes an empty consumer group with its offsets, if it exists. */
  public void deleteGroup(String group) {
    try {
      await(admin.deleteConsumerGroups(List.of(group)).all());
    } catch (LongviewException e) {
      if (!(e.getCause() instanceof GroupIdNotFoundException)) {
        throw e;
      }
    }
  }

  public boolean hasMembers(String group) {
    return !getMembers(group).isEmpty();
  }

  List<MemberDescription> getMembers(String group) {
    try {
      return await(admin.describeConsumerGroups(List.of(group)).all()).values().stream()
          .flatMap(found -> found.members().stream())
          .toList();
    } catch (LongviewException e) {
      if (e.getCause() instanceof GroupIdNotFoundException) {
        return List.of();
      }
      throw e;
    }
  }

  /**
   * Removes all members of {@code group}, which must be known to be dead, so that a rebalance
   * doesn't wait for their session timeout.
   */
  public void removeGroupMembers(String group) {
    if (hasMembers(group)) {
      await(
          admin
              .removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions())
              .all());
    }
  }

  /** Waits for {@code future}, and converts its failure to a {@code LongviewException}. */
  public static <T> T await(Future<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LongviewException("Interrupted while waiting for Kafka.", e);
    } catch (ExecutionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw new LongviewException(formatFailure("Kafka failed a request", cause), cause);
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ofSeconds(5));
  }

  /** Formats the message of a failed request, with its remedy. */
  static String formatFailure(String summary, Throwable cause) {
    return "%s: %s\nCheck the brokers, then run the command again."
        .formatted(summary, cause.getMessage());
  }
}
