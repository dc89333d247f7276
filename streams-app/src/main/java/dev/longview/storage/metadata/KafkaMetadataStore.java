package dev.longview.storage.metadata;

import dev.longview.common.errors.LongviewException;
import dev.longview.common.retry.Polling;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TransactionalWriter;
import dev.longview.storage.kafka.WriteSession;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The metadata store on the {@code ledger} topic, cached in memory. A write is atomic, and durable
 * and visible on return. Constructing and reading it write nothing to Kafka. Thread-safe.
 */
public final class KafkaMetadataStore implements MetadataStore, AutoCloseable {
  private static final Duration ABORT_TIMEOUT = Duration.ofMinutes(1);
  private static final Duration ABORT_RETRY_INTERVAL = Duration.ofMillis(50);

  private final KafkaClients kafkaClients;
  private final String topic;
  private final String transactionalId;
  private final MetadataTopicReader reader;
  private final KafkaProducer<byte[], byte[]> producer;
  private final Map<String, Map<String, String>> entries = new HashMap<>();
  private final Map<String, Map<String, String>> snapshots = new HashMap<>();

  /**
   * The entries of the type {@link MetadataTypes#ERASURE_DIGESTS}, which may be in the cache
   * directory.
   */
  private final Map<String, Supplier<String>> chunks = new HashMap<>();

  public KafkaMetadataStore(KafkaClients kafkaClients) {
    this(kafkaClients, null);
  }

  /**
   * Creates a store that keeps the digests of large erasures in {@code cacheDirectory}, which no
   * other open store may use. If it is null, they are on the heap.
   */
  public KafkaMetadataStore(KafkaClients kafkaClients, @Nullable Path cacheDirectory) {
    this.kafkaClients = kafkaClients;
    transactionalId = kafkaClients.getTopics().getMetadataWriterIdPrefix() + UUID.randomUUID();
    topic = kafkaClients.getTopics().getMetadataTopic();
    reader = new MetadataTopicReader(kafkaClients, cacheDirectory);
    producer = kafkaClients.createProducer();
    refresh();
  }

  /**
   * Aborts the transaction that a crash during {@link #write} has left open, for which the
   * constructor would wait a minute. Only for the embedded broker, where no other process writes.
   */
  public static void abortInterruptedWrite(KafkaClients kafkaClients) {
    // A coordinator that has just started lists no transactions until it has loaded its log.
    if (!Polling.waitUntil(
        () -> !fenceOpenTransactions(kafkaClients), ABORT_TIMEOUT, ABORT_RETRY_INTERVAL)) {
      throw new LongviewException(
          "The broker has not aborted an open transaction on %s within %d seconds. Run the command again."
              .formatted(kafkaClients.getTopics().getMetadataTopic(), ABORT_TIMEOUT.toSeconds()));
    }
  }

  /** Returns whether the topic had an open transaction. */
  private static boolean fenceOpenTransactions(KafkaClients kafkaClients) {
    List<Long> producerIds = getProducersWithOpenTransactions(kafkaClients);
    if (producerIds.isEmpty()) {
      return false;
    }
    ListTransactionsOptions filter = new ListTransactionsOptions().filterProducerIds(producerIds);
    List<String> transactionalIds =
        KafkaClients.await(kafkaClients.getAdmin().listTransactions(filter).all()).stream()
            .map(TransactionListing::transactionalId)
            .toList();
    KafkaClients.await(kafkaClients.getAdmin().fenceProducers(transactionalIds).all());
    return true;
  }

  private static List<Long> getProducersWithOpenTransactions(KafkaClients kafkaClients) {
    TopicPartition partition = new TopicPartition(kafkaClients.getTopics().getMetadataTopic(), 0);
    return KafkaClients.await(
            kafkaClients
                .getAdmin()
                .describeProducers(List.of(partition))
                .partitionResult(partition))
        .activeProducers()
        .stream()
        .filter(state -> state.currentTransactionStartOffset().isPresent())
        .map(ProducerState::producerId)
        .toList();
  }

  /**
   * Reads the records that other processes have written since the last call. It never makes part of
   * a batch visible.
   */
  public synchronized void refresh() {
    MetadataTopicReader.Changes changes = reader.readToEnd();
    changes
        .jsonByTypeAndId()
        .forEach((typeName, jsonById) ->
            jsonById.forEach((id, json) -> apply(new MetadataRecord(typeName, id, json))));
    if (!changes.cachedChunks().isEmpty()) {
      chunks.putAll(changes.cachedChunks());
      snapshots.remove(MetadataTypes.ERASURE_DIGESTS.name());
    }
  }

  /**
   * Returns the same map instance until an entry of the type changes, so callers can cache by
   * reference equality.
   */
  @Override
  public synchronized Map<String, String> getJsonById(String typeName) {
    return snapshots.computeIfAbsent(
        typeName,
        name ->
            name.equals(MetadataTypes.ERASURE_DIGESTS.name())
                ? new LazyValueMap(chunks)
                : Map.copyOf(entries.getOrDefault(name, Map.of())));
  }

  /** Lists the entries of all types. */
  public synchronized List<MetadataRecord> listRecords() {
    List<MetadataRecord> records = listRecordsExceptDigests();
    chunks.forEach((id, json) ->
        records.add(new MetadataRecord(MetadataTypes.ERASURE_DIGESTS.name(), id, json.get())));
    return records;
  }

  /**
   * Lists the entries of all types but {@link MetadataTypes#ERASURE_DIGESTS}, which can be large.
   */
  public synchronized List<MetadataRecord> listRecordsExceptDigests() {
    List<MetadataRecord> records = new ArrayList<>();
    entries.forEach((kind, byId) ->
        byId.forEach((id, json) -> records.add(new MetadataRecord(kind, id, json))));
    return records;
  }

  public <T> void put(MetadataType<T> type, Object id, T entry) {
    write(new MetadataBatch().put(type, id, entry));
  }

  public <T> void putAll(MetadataType<T> type, Map<String, T> newEntries) {
    write(new MetadataBatch().putAll(type, newEntries));
  }

  public void remove(MetadataType<?> type, Collection<?> ids) {
    write(new MetadataBatch().removeAll(type, ids));
  }

  /**
   * Commits all changes of {@code batch} or none: several records are one Kafka transaction. On a
   * cluster, a write by the thread that acquired the writer lock fails once another process has
   * acquired it.
   */
  public synchronized void write(MetadataBatch batch) {
    List<MetadataRecord> records = batch.toRecords();
    if (records.isEmpty()) {
      return;
    }
    List<ProducerRecord<byte[], byte[]>> encoded =
        records.stream().map(record -> record.toProducerRecord(topic)).toList();
    Optional<TransactionalWriter> fencedWriter =
        kafkaClients.getWriteSession().flatMap(WriteSession::getFencedWriter);
    if (fencedWriter.isPresent()) {
      fencedWriter.get().write(encoded);
    } else if (encoded.size() == 1) {
      Future<?> result = producer.send(encoded.getFirst());
      producer.flush();
      KafkaClients.await(result);
    } else {
      // Not cached: the broker expires an idle transactional id, and a failure can be fatal.
      try (TransactionalWriter writer = new TransactionalWriter(kafkaClients, transactionalId)) {
        writer.write(encoded);
      }
    }
    records.forEach(this::apply);
  }

  private void apply(MetadataRecord record) {
    String json = record.json();
    if (record.kind().equals(MetadataTypes.ERASURE_DIGESTS.name())) {
      chunks.compute(record.id(), (_, _) -> json == null ? null : () -> json);
      snapshots.remove(record.kind());
      return;
    }
    Map<String, String> jsonById = entries.computeIfAbsent(record.kind(), _ -> new HashMap<>());
    String previousJson =
        json == null ? jsonById.remove(record.id()) : jsonById.put(record.id(), json);
    // A refresh also reads this store's own writes, which change nothing.
    if (!Objects.equals(previousJson, json)) {
      snapshots.remove(record.kind());
    }
  }

  @Override
  public synchronized void close() {
    producer.close(Duration.ofSeconds(5));
    reader.close();
  }
}
