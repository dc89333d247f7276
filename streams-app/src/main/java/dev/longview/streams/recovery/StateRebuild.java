package dev.longview.streams.recovery;

import static java.util.Objects.requireNonNull;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.config.RetentionPolicy;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.sort.RecordSorter;
import dev.longview.streams.dedup.TableState;
import dev.longview.streams.policy.PolicySnapshot;
import dev.longview.streams.processor.RebuildMarker;
import dev.longview.streams.state.BlockStore;
import dev.longview.streams.state.TimeBuckets;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Rebuilds an empty changelog from the history topics, one partition at a time, in bounded memory.
 */
final class StateRebuild {
  private static final int FLUSH_THRESHOLD_BYTES = 4 << 20;

  private final KafkaClients kafkaClients;
  private final SchemaRegistry registry;
  private final Path scratchDirectory;
  private final InstantSource clock;

  StateRebuild(
      KafkaClients kafkaClients,
      SchemaRegistry registry,
      Path scratchDirectory,
      InstantSource clock) {
    this.kafkaClients = kafkaClients;
    this.registry = registry;
    this.scratchDirectory = scratchDirectory;
    this.clock = clock;
  }

  void writeAllPartitions(PolicySnapshot policies, HistoryManifest manifest) {
    Map<String, Long> tableNumbersByTopic = new HashMap<>();
    policies
        .getTables()
        .forEach(table ->
            tableNumbersByTopic.put(
                kafkaClients.getTopics().getHistoryTopic(table.getName()),
                TableNumbers.of(table.getName())));
    Map<TopicPartition, Long> endOffsets =
        kafkaClients.fetchEndOffsets(kafkaClients.listPartitions(tableNumbersByTopic.keySet()));
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      for (int partitionIndex = 0;
          partitionIndex < policies.getPartitionCount();
          partitionIndex++) {
        TopicPartition target =
            new TopicPartition(kafkaClients.getTopics().getChangelogTopic(), partitionIndex);
        List<TopicPartition> sources =
            endOffsets.keySet().stream()
                .filter(
                    p -> p.partition() == target.partition() && endOffsets.getOrDefault(p, 0L) > 0)
                .toList();
        ChangelogWriter store = new ChangelogWriter(producer, target);
        PartitionRebuild partitionRebuild = new PartitionRebuild(policies, store);
        if (!sources.isEmpty()) {
          partitionRebuild.replayPartitions(sources, tableNumbersByTopic);
        }
        RebuildMarker.write(
            store, partitionRebuild.version, computePurgeCutoffs(policies, manifest));
        store.flushAndClearCache();
      }
    }
  }

  /**
   * Returns an upper bound on how far each event table has been purged, because the purge progress
   * is lost with the state. Every purged event is dated before today's cutoff, and a purge by load
   * time has removed no row if the history was created after that cutoff.
   */
  private Map<String, Long> computePurgeCutoffs(PolicySnapshot policies, HistoryManifest manifest) {
    Map<String, Long> purgeCutoffs = new HashMap<>();
    for (StoredTable table : policies.getTables()) {
      long cutoff =
          policies.getCutoffs().computeRejectionBucket(table.definition(), clock.instant());
      boolean isEventTimeBasis =
          policies.getCutoffs().getPolicy(table.getName()).basis() == RetentionPolicy.Basis.EVENT;
      if (table.definition().isEventTable()
          && cutoff
              > (isEventTimeBasis
                  ? TimeBuckets.NEVER
                  : TimeBuckets.ofMillis(manifest.createdAt().toEpochMilli()))) {
        purgeCutoffs.put(table.getName(), cutoff);
      }
    }
    return purgeCutoffs;
  }

  private final class PartitionRebuild {
    private final PolicySnapshot policies;
    private final ChangelogWriter store;
    private long version;
    private long tableNumber;
    private @Nullable TableRebuild table;

    PartitionRebuild(PolicySnapshot policies, ChangelogWriter store) {
      this.policies = policies;
      this.store = store;
      version = policies.getCurrentVersion() + 1;
    }

    void replayPartitions(List<TopicPartition> sources, Map<String, Long> tableNumbersByTopic) {
      ByteOutput payload = new ByteOutput();
      try (RecordSorter sorter = new RecordSorter(scratchDirectory);
          TopicReader historyReader = new TopicReader(kafkaClients, sources)) {
        historyReader.readToEnd(record -> {
          Provenance provenance = Provenance.of(record.headers());

          // A crash while a version is being committed leaves a partition's version ahead of the
          // metadata store.
          version = Math.max(version, provenance.version());
          payload.clear().writeLong(record.timestamp());
          if (record.value() != null) {
            payload.write(record.value());
          }
          sorter.add(
              requireNonNull(tableNumbersByTopic.get(record.topic())), record.key(), payload);
        });
        sorter.forEachSorted(this::replayRecord);
      }
      finishTable();
    }

    private void replayRecord(long recordTableNumber, byte[] key, ByteInput payload) {
      if (table == null || recordTableNumber != tableNumber) {
        finishTable();
        table =
            new TableRebuild(
                TableState.open(policies.getTable(recordTableNumber), store, policies, registry),
                store);
        tableNumber = recordTableNumber;
      }
      table.replayRecord(key, payload.readLong(), payload.readBytes(payload.remaining()));
    }

    private void finishTable() {
      if (table != null) {
        table.flush();
      }
    }
  }

  /** Replays a table's records in key order. The last record of each key wins. */
  private final class TableRebuild {
    private final TableState table;
    private final ChangelogWriter store;
    private final BlockStore.Editor editor;
    private final long renewedAt;
    private byte @Nullable [] lastKey;
    private int unflushedBytes;

    TableRebuild(TableState table, ChangelogWriter store) {
      this.table = table;
      this.store = store;
      editor = table.blockStore().createEditor();
      // Reloading such a row updates its load time only in the state store, so assume that every
      // row was reloaded now.
      renewedAt = table.definition().mergeRule().isLastLoaded() ? clock.millis() : Long.MIN_VALUE;
    }

    void replayRecord(byte[] key, long loadTime, byte[] value) {
      if (!Arrays.equals(key, lastKey)) {
        if (unflushedBytes >= FLUSH_THRESHOLD_BYTES) {
          flush();
        }
        editor.moveTo(key);
        lastKey = key;
      }
      long loadTimeBucket = TimeBuckets.ofMillis(Math.max(loadTime, renewedAt));
      editor.setEntry(
          value.length == 0
              ? null
              : table
                  .mergeStrategy()
                  .createEntry(key, table.decoder().decode(value), value, loadTimeBucket));
      unflushedBytes += key.length + value.length;
    }

    void flush() {
      store.flushAndClearCache();
      editor.finish();
      unflushedBytes = 0;
    }
  }
}
