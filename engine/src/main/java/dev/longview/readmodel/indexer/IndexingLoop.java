package dev.longview.readmodel.indexer;

import dev.longview.common.errors.Futures;
import dev.longview.common.json.Json;
import dev.longview.config.StorageRetentionConfig;
import dev.longview.readmodel.KeyIndex;
import dev.longview.readmodel.KeyValueTable;
import dev.longview.readmodel.MetadataTables;
import dev.longview.readmodel.Offsets;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.ReadModelProperty;
import dev.longview.readmodel.Rollups;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.TableStore;
import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.streams.policy.ErasureRedactor;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Consumes records from Kafka and writes them to the read model, starting at its stored offsets.
 *
 * <p>Each iteration reads the metadata store's topic, then fetches the end offsets of the other
 * topics, reads up to them, and only then stores the metadata entries. A version or a write
 * operation is therefore never visible before its rows.
 */
final class IndexingLoop implements AutoCloseable {
  /** A poll decompresses all of its records, and each row may have 1 MiB. */
  private static final int MAX_ROWS_PER_POLL = 200;

  private static final Duration MIN_COMMIT_INTERVAL = Duration.ofSeconds(1);
  private static final Duration CLEANUP_INTERVAL = Duration.ofMinutes(10);

  private final ReadModel model;
  private final KafkaClients kafkaClients;
  private final SchemaRegistry registry;
  private final StorageRetentionConfig storageRetention;
  private final TopicPartition metadataPartition;
  private final CatchUpConsumer metadataConsumer;
  private final CatchUpConsumer rowConsumer;

  private final Map<String, TableStore> stores = new HashMap<>();
  private final Map<String, @Nullable String> pendingEntries = new HashMap<>();

  /** A single thread, because DuckDB retains freed memory for the thread that allocated it. */
  private final ExecutorService writeExecutor =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("read-model-writer").factory());

  private Offsets storedOffsets;
  private IndexBatch indexBatch;

  /**
   * The write of the previous batch, which runs while the next is read. Until it completes, only it
   * may access {@code stores}.
   */
  private CompletableFuture<?> pendingWrite = CompletableFuture.completedFuture(null);

  private long nextCommitNanos = System.nanoTime();
  private long nextCleanupNanos = System.nanoTime();
  private boolean rollupsOutdated = true;
  private boolean keyIndexOutdated = true;

  IndexingLoop(
      ReadModel model,
      KafkaClients kafkaClients,
      SchemaRegistry registry,
      StorageRetentionConfig storageRetention,
      BooleanSupplier stopping) {
    this.model = model;
    this.kafkaClients = kafkaClients;
    this.registry = registry;
    this.storageRetention = storageRetention;
    metadataPartition = new TopicPartition(kafkaClients.getTopics().getMetadataTopic(), 0);
    indexBatch = new IndexBatch(kafkaClients.getTopics());
    storedOffsets = model.read(Offsets::read);
    model.read(TableStore::readAll).forEach(store -> stores.put(store.table().name(), store));
    metadataConsumer =
        new CatchUpConsumer(
            kafkaClients,
            kafkaClients.createConsumer(Map.of(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 10)),
            stopping);
    rowConsumer =
        new CatchUpConsumer(
            kafkaClients,
            kafkaClients.createConsumer(
                Map.of(
                    ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                    20,
                    ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                    MAX_ROWS_PER_POLL)),
            stopping);
  }

  /**
   * Reads all records that were written before the call.
   *
   * @param forceCommit whether they must be visible on return; otherwise a small batch may be
   *     deferred
   */
  void runIteration(boolean forceCommit) {
    Instant start = Instant.now();
    readMetadata();
    Map<String, @Nullable String> entries = new HashMap<>(pendingEntries);
    pendingEntries.clear();
    Map<TopicPartition, Long> metadataOffset = metadataConsumer.getPositions();
    rowConsumer.readToEnd(records -> {
      records.forEach(indexBatch::add);
      if (indexBatch.isFull()) {
        commitBatch(
            Map.of(), transaction -> ReadModelProperty.READ_AT.setIfAbsent(transaction, start));
      }
    });
    awaitPendingWrite();
    boolean needsCleanup =
        !entries.isEmpty() || indexBatch.hasDeadLetters() || isPast(nextCleanupNanos);
    boolean offsetsAdvanced = !storedOffsets.containsAll(rowConsumer.getPositions());
    if (needsCleanup || (offsetsAdvanced && (forceCommit || isPast(nextCommitNanos)))) {
      commitBatch(
          metadataOffset,
          transaction -> {
            MetadataTables.applyChanges(transaction, entries);
            if (entries.entrySet().stream().anyMatch(IndexingLoop::deletesPersonalData)) {
              ReadModelProperty.UNSCRUBBED_SINCE.setIfAbsent(transaction, start);
            }
            if (ReadModelProperty.FILLED.get(transaction).isEmpty()) {
              stores.values().forEach(store -> store.deleteStaleRevisions(transaction));
            }
            KeyValueTable.FACTS.applyChanges(
                transaction,
                Map.of(
                    ReadModelProperty.READ_AT.name(),
                    start.toString(),
                    ReadModelProperty.FILLED.name(),
                    "true"));
            if (needsCleanup) {
              deleteExpiredRows(transaction);
            }
          });
      awaitPendingWrite();
    }
    refreshRollups(
        entries.keySet().stream()
            .anyMatch(key -> key.startsWith(MetadataTypes.VERSION.name() + "/")));
    if (forceCommit) {
      model.setBulkWriting(false);
    }
  }

  private void refreshRollups(boolean versionsChanged) {
    if (rollupsOutdated || versionsChanged) {
      Rollups.refresh(model);
      rollupsOutdated = false;
    }
    if ((keyIndexOutdated || versionsChanged) && model.isServingQueries()) {
      KeyIndex.refresh(model);
      keyIndexOutdated = false;
    }
  }

  /**
   * Reads the metadata store's topic to its end, and creates or alters the tables that it defines.
   */
  private void readMetadata() {
    metadataConsumer.assignPartitions(List.of(metadataPartition), storedOffsets);
    Map<String, TableDefinition> tables = new HashMap<>();
    metadataConsumer.readToEnd(records -> {
      for (ConsumerRecord<byte[], byte[]> record : records) {
        MetadataRecord entry = MetadataRecord.of(record);
        pendingEntries.put(entry.kind() + "/" + entry.id(), entry.json());
        if (entry.kind().equals(MetadataTypes.TABLE.name()) && entry.json() != null) {
          tables.put(entry.id(), Json.read(entry.json(), StoredTable.class).definition());
        }
      }
    });
    if (!tables.isEmpty()) {
      model.write(
          transaction -> tables.values().forEach(table -> createOrAlterTable(transaction, table)));
    }
    // The dead-letter topic is created together with the first table's topic.
    if (!stores.isEmpty() && (!tables.isEmpty() || rowConsumer.hasNoAssignment())) {
      List<String> topics = new ArrayList<>(List.of(kafkaClients.getTopics().getDeadLetterTopic()));
      stores.keySet().forEach(table -> topics.add(kafkaClients.getTopics().getHistoryTopic(table)));
      rowConsumer.assignPartitions(kafkaClients.listPartitions(topics), storedOffsets);
    }
  }

  private void createOrAlterTable(Transaction transaction, TableDefinition table) {
    TableStore store = stores.get(table.name());
    if (store == null) {
      stores.put(table.name(), TableStore.create(transaction, table));
    } else if (!store.table().equals(table)) {
      if (!store.canAlterTo(table, registry)) {
        throw new RebuildRequiredException("the columns of " + table.name() + " have changed");
      }
      stores.put(table.name(), store.alterTo(transaction, table));
    }
  }

  private void commitBatch(
      Map<TopicPartition, Long> metadataOffset, Consumer<Transaction> additionalWork) {
    awaitPendingWrite();
    // The batch may contain a column that was added after the iteration started.
    readMetadata();
    Map<TopicPartition, Long> positions = rowConsumer.getPositions();
    positions.putAll(metadataOffset);
    IndexBatch completedBatch = indexBatch;
    indexBatch = completedBatch.createNextBatch();
    pendingWrite =
        CompletableFuture.runAsync(
            () -> writeBatch(completedBatch, positions, additionalWork), writeExecutor);
  }

  private void writeBatch(
      IndexBatch completedBatch,
      Map<TopicPartition, Long> positions,
      Consumer<Transaction> additionalWork) {
    long startNanos = System.nanoTime();
    Consumer<Transaction> work =
        transaction -> {
          completedBatch.apply(transaction, model.getIncomingRows(), stores, registry);
          Offsets.write(transaction, positions);
          additionalWork.accept(transaction);
        };
    if (completedBatch.isLarge()) {
      model.setBulkWriting(true);
    }
    model.write(work);
    storedOffsets = storedOffsets.withPositions(positions);
    // Updates cost a table scan however few they are, so limit the commit rate to keep a low input
    // rate from saturating a core.
    long endNanos = System.nanoTime();
    nextCommitNanos =
        endNanos + Math.max(MIN_COMMIT_INTERVAL.toNanos(), 4 * (endNanos - startNanos));
  }

  private void awaitPendingWrite() {
    Futures.join(pendingWrite);
  }

  private void deleteExpiredRows(Transaction transaction) {
    List<Long> versions = MetadataTables.listVersionNumbers(transaction);
    long deletedRowCount =
        transaction.execute(
            "DELETE FROM " + Snapshot.DEAD_LETTERS_TABLE + " WHERE rejected_at < ?",
            Instant.now().minus(storageRetention.deadLetterRetention()));
    if (!versions.isEmpty()) {
      for (TableStore store : stores.values()) {
        deletedRowCount += store.deleteExpiredRevisions(transaction, versions);
      }
    }
    if (deletedRowCount > 0) {
      ReadModelProperty.UNSCRUBBED_SINCE.setIfAbsent(transaction, Instant.now());
    }
    nextCleanupNanos = System.nanoTime() + CLEANUP_INTERVAL.toNanos();
  }

  private static boolean deletesPersonalData(Map.Entry<String, @Nullable String> entry) {
    String json = entry.getValue();
    return json == null
        ? entry.getKey().startsWith(MetadataTypes.INCOMPLETE_EVENT.name() + "/")
        : json.contains(ErasureRedactor.PLACEHOLDER)
            || entry.getKey().contains(ErasureRedactor.PLACEHOLDER);
  }

  private static boolean isPast(long nanoTime) {
    return System.nanoTime() - nanoTime >= 0;
  }

  @Override
  public void close() {
    // A failed write leaves the read model unchanged, and the next IndexingLoop resumes from the
    // stored offsets.
    pendingWrite.exceptionally(failure -> null).join();
    writeExecutor.shutdown();
    rowConsumer.close();
    metadataConsumer.close();
  }
}
