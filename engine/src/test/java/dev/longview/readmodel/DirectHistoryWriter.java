package dev.longview.readmodel;

import dev.longview.config.Settings;
import dev.longview.config.SettingsFile;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.readmodel.indexer.ReadModelIndexer;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicSetup;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.record.Provenance;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Writes history records and metadata entries directly to a broker, bypassing the topology. Each
 * instance has a unique topic prefix.
 */
public final class DirectHistoryWriter implements AutoCloseable {
  public static final int PARTITION_COUNT = 2;
  public static final Instant LOADED_AT = Instant.parse("2026-05-04T03:02:01.123Z");
  private static final AtomicInteger PREFIX_COUNTER = new AtomicInteger();

  public final Settings settings = SettingsFile.createDefaults();
  public final SchemaRegistry registry;
  public final KafkaClients kafkaClients;
  public final KafkaMetadataStore metadataStore;
  private final TopicSetup topicSetup;
  private final KafkaProducer<byte[], byte[]> producer;

  public DirectHistoryWriter(EmbeddedBroker broker) {
    registry = new LocalSchemaRegistry();
    kafkaClients =
        new KafkaClients(
            Map.of("bootstrap.servers", broker.getBootstrapServers()),
            new Topics("t" + PREFIX_COUNTER.incrementAndGet() + "."));
    topicSetup = new TopicSetup(kafkaClients, settings.kafka(), settings.storageRetention());
    topicSetup.ensureMetadataTopic();
    metadataStore = new KafkaMetadataStore(kafkaClients);
    producer = kafkaClients.createProducer();
  }

  public ReadModelIndexer createIndexer(ReadModel model) {
    return new ReadModelIndexer(
        model, kafkaClients, registry, settings.storageRetention(), _ -> {});
  }

  public void defineTable(TableDefinition table) {
    topicSetup.ensureTopics(List.of(table), PARTITION_COUNT);
    metadataStore.put(
        MetadataTypes.TABLE, table.name(), new StoredTable(table, registerSchema(table)));
  }

  /** Writes a history record whose load id equals {@code version}. */
  public void writeRecord(Provenance.Change change, long version, Row row) {
    byte[] key = new KeyCodec(row.getTable()).encode(row.complete());
    boolean hasValue = change == Provenance.Change.INSERT || change == Provenance.Change.UPDATE;
    sendRecord(
        new ProducerRecord<>(
            kafkaClients.getTopics().getHistoryTopic(row.getTable().name()),
            Math.floorMod(Arrays.hashCode(key), PARTITION_COUNT),
            LOADED_AT.toEpochMilli(),
            key,
            hasValue ? WireFormat.encode(registerSchema(row.getTable()), row) : null,
            new Provenance(change, version, version).toHeaders()));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A lost record fails the test that wrote it.
  public void sendRecord(ProducerRecord<byte[], byte[]> record) {
    producer.send(record);
  }

  public void flush() {
    producer.flush();
  }

  public void commitVersion(long version) {
    flush();
    metadataStore.put(MetadataTypes.VERSION, version, new Version(version, Instant.now(), version));
  }

  private int registerSchema(TableDefinition table) {
    return registry.register(
        kafkaClients.getTopics().getSchemaSubject(table.name()), AvroSchemas.of(table));
  }

  @Override
  public void close() {
    producer.close();
    metadataStore.close();
    kafkaClients.close();
  }
}
