package dev.longview.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.longview.common.json.Json;
import dev.longview.config.KafkaSettings;
import dev.longview.config.Settings;
import dev.longview.config.TableSettings;
import dev.longview.internal.KafkaInternals;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.Batcher;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataType;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.record.DeadLetter;
import dev.longview.storage.sort.PackedRows;
import dev.longview.streams.LongviewTopology;
import dev.longview.streams.StreamsSettings;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.control.ControlResponse;
import dev.longview.streams.policy.PolicyCache;
import dev.longview.streams.processor.RecordGroup;
import dev.longview.streams.processor.TopologyContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.TestOutputTopic;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.test.TestRecord;
import org.jspecify.annotations.Nullable;

/**
 * Longview's real topology under {@link TopologyTestDriver}, with no broker.
 *
 * <pre>{@code
 * try (TableDriver driver = new TableDriver(SettingsFile.parse(yaml))) {
 *   driver.send("claims", "{\"id\": \"001\", \"measure\": 1000}");
 *   assertEquals(1, driver.rows("claims").size());
 * }
 * }</pre>
 *
 * It has one partition and commits after every record. Its clock stands still until it is moved.
 */
public final class TableDriver implements AutoCloseable {
  private final Settings settings;
  private final Topics topics;
  private final LocalSchemaRegistry registry = new LocalSchemaRegistry();
  private final Map<String, Map<String, String>> metadataEntries = new HashMap<>();
  private final Map<String, Map<ByteBuffer, byte[]>> histories = new HashMap<>();
  private final Map<String, Long> recordCounts = new HashMap<>();
  private final List<Rejection> rejections = new ArrayList<>();
  private final PolicyCache policyCache;
  private final Path stateDirectory;
  private final TopologyTestDriver driver;
  private Instant now;
  private long lastLoadId;

  public TableDriver(Settings settings) {
    this(settings, Instant.now());
  }

  public TableDriver(Settings settings, Instant start) {
    this.settings = settings;
    now = start;
    topics = new Topics(settings.kafka().prefix());
    putMetadata(MetadataTypes.MANIFEST, HistoryManifest.ID, HistoryManifest.create(1, start));
    for (TableSettings table : settings.tables()) {
      TableDefinition definition = table.definition();
      int id =
          registry.register(topics.getSchemaSubject(definition.name()), AvroSchemas.of(definition));
      putMetadata(MetadataTypes.TABLE, definition.name(), new StoredTable(definition, id));
      putMetadata(
          MetadataTypes.RETENTION, definition.name(), new EffectiveRetention(table.retention()));
    }
    policyCache =
        new PolicyCache(
            typeName -> metadataEntries.getOrDefault(typeName, Map.of()),
            () -> {},
            settings.zone());
    try {
      stateDirectory = Files.createTempDirectory("longview-test");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    TopologyContext topologyContext =
        new TopologyContext(
            topics, policyCache, registry, settings.zone(), () -> now, (table, counts) -> {});
    Map<String, String> placeholderClientSettings =
        Map.of(KafkaSettings.BOOTSTRAP_SERVERS, "127.0.0.1:0");
    driver =
        new TopologyTestDriver(
            LongviewTopology.build(topologyContext),
            StreamsSettings.of(topics, 1, 1, placeholderClientSettings, stateDirectory, true),
            start);
  }

  /**
   * Returns the registry in which a test registers the schemas of the Avro events that it sends.
   */
  public SchemaRegistry getRegistry() {
    return registry;
  }

  /** Writes an event, as JSON, to a table's input topic. */
  public void send(String table, String json) {
    send(table, json.getBytes(UTF_8), KafkaInternals.createHeaders());
  }

  public void send(String table, byte @Nullable [] value, Headers headers) {
    send(table, null, value, headers);
  }

  /** Writes a record with a key to a table's input topic. A null {@code value} is a tombstone. */
  public void send(String table, byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
    driver
        .createInputTopic(
            topics.getInputTopic(table), new ByteArraySerializer(), new ByteArraySerializer())
        .pipeInput(new TestRecord<>(key, value, headers, now));
  }

  /** Returns an empty row of {@code table}, to fill and pass to {@link #load}. */
  public Row createRow(String table) {
    return new Row(settings.getTable(table).definition());
  }

  /** Sends {@code rows} as one load, and returns the outcome counts by table. */
  public Map<String, Counts> load(List<Row> rows) {
    PackedRows packed = new PackedRows();
    rows.forEach(row ->
        new RowPacker(row.getTable(), settings.listDefinitions())
            .packMerge(row, now.toEpochMilli(), packed::add));
    Batcher batcher =
        new Batcher(
            BatchHeader.of(++lastLoadId, policyCache.getCurrent().getTables()),
            1,
            (partition, batch) ->
                pipeInput(topics.getKeyedTopic(), batch, KafkaInternals.createHeaders()));
    packed.drainSorted(batcher::addSorted);
    batcher.sendAllBatches();
    pipeInput(
        topics.getKeyedTopic(),
        ControlMessage.createVersionCommit(lastLoadId, lastLoadId).toBytes(),
        KafkaInternals.createHeaders());
    return Json.read(
            new String(createOutputTopic(topics.getControlResponseTopic()).readValue(), UTF_8),
            ControlResponse.class)
        .tables();
  }

  /**
   * Advances the clock by {@code duration}, and runs the purge until it writes no more tombstones.
   */
  public void advance(Duration duration) {
    advanceClock(duration);
    long previousRecordCount;
    do {
      previousRecordCount = countAllRecordsWritten();
      driver.advanceWallClockTime(Duration.ofSeconds(1));
    } while (previousRecordCount != countAllRecordsWritten());
  }

  /** Advances the clock, but unlike {@link #advance} runs no punctuator and reads no output. */
  void advanceClock(Duration duration) {
    now = now.plus(duration);
  }

  TopologyTestDriver getTopologyDriver() {
    return driver;
  }

  /** Returns the rows of the table's history topic after compaction, without their null columns. */
  public List<Map<String, Object>> rows(String table) {
    RowDecoder decoder = new RowDecoder(settings.getTable(table).definition(), registry);
    return readHistory(table).values().stream()
        .map(value -> decoder.decode(value).toMap())
        .toList();
  }

  /** Returns the number of records written to the table's history topic, tombstones included. */
  public long countRecordsWritten(String table) {
    readHistory(table);
    return recordCounts.getOrDefault(table, 0L);
  }

  /** Returns all dead letters written so far. */
  public List<Rejection> rejections() {
    for (byte[] deadLetter : createOutputTopic(topics.getDeadLetterTopic()).readValuesToList()) {
      rejections.add(DeadLetter.parse(deadLetter).rejection());
    }
    return List.copyOf(rejections);
  }

  private long countAllRecordsWritten() {
    return settings.listDefinitions().stream()
        .mapToLong(table -> countRecordsWritten(table.name()))
        .sum();
  }

  private Map<ByteBuffer, byte[]> readHistory(String table) {
    Map<ByteBuffer, byte[]> history = histories.computeIfAbsent(table, t -> new LinkedHashMap<>());
    for (ProducerRecord<byte[], byte[]> record : readNewHistoryRecords(table)) {
      history.compute(ByteBuffer.wrap(record.key()), (key, old) -> record.value());
      recordCounts.merge(table, 1L, Long::sum);
    }
    return history;
  }

  /** Returns the records written to the table's history topic since the previous call. */
  List<ProducerRecord<byte[], byte[]>> readNewHistoryRecords(String table) {
    return createOutputTopic(topics.getHistoryTopic(table)).readRecordsToList().stream()
        .map(envelope -> (RecordGroup.Output) requireNonNull(RecordGroup.find(envelope.headers())))
        .flatMap(group -> group.records().stream())
        .toList();
  }

  private void pipeInput(String topic, byte @Nullable [] value, Headers headers) {
    driver
        .createInputTopic(topic, new ByteArraySerializer(), new ByteArraySerializer())
        .pipeInput(new TestRecord<>(null, value, headers, now));
  }

  private TestOutputTopic<byte[], byte[]> createOutputTopic(String topic) {
    return driver.createOutputTopic(
        topic, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  private <T> void putMetadata(MetadataType<T> type, String id, T entry) {
    metadataEntries
        .computeIfAbsent(type.name(), name -> new HashMap<>())
        .put(id, Json.write(entry));
  }

  @Override
  public void close() {
    driver.close();
    try {
      Utils.delete(stateDirectory.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
