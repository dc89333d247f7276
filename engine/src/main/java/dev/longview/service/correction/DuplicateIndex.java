package dev.longview.service.correction;

import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.dedup.DuplicateRecord;
import dev.longview.streams.dedup.KeyHasher;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;

/**
 * An index of the duplicates topic for the keys of one table that an undo may change. It uses 12
 * bytes per key, regardless of the number of duplicates. Duplicates from undone loads are ignored.
 */
final class DuplicateIndex {
  /** A row that the merge rule discarded after load {@code lastLoadId} had written. */
  private record DiscardedRow(long lastLoadId, long timeBucket) {}

  private final UndoScope scope;
  private final TableDefinition table;
  private final KeyHasher hasher;
  private final long[] sortedHashes;

  /**
   * For each hash, the id of the latest load that had written when a duplicate of the stored row
   * last arrived.
   */
  private final int[] matchedAfterLoadIds;

  private final BitSet matchedByTarget = new BitSet();
  private final Long2ObjectMap<List<DiscardedRow>> discardedRows = new Long2ObjectOpenHashMap<>();
  private final Long2LongMap recordedCounts = new Long2LongOpenHashMap();
  private final Map<Long, Instant> unrecordedBounds = new HashMap<>();
  private final boolean hasLiveInput;

  /** Reads the duplicates topic for the keys that {@code keySource} passes to its argument. */
  DuplicateIndex(
      KafkaRuntime kafkaRuntime,
      UndoScope scope,
      TableDefinition table,
      Consumer<Consumer<byte[]>> keySource) {
    this.scope = scope;
    this.table = table;
    hasher = new KeyHasher(HistoryManifest.of(kafkaRuntime.getMetadataStore()).orElseThrow());
    LongList hashes = new LongArrayList();
    keySource.accept(key -> hashes.add(hasher.hashKey(key)));
    sortedHashes = hashes.toLongArray();
    Arrays.sort(sortedHashes);
    matchedAfterLoadIds = new int[sortedHashes.length];
    // A repair recreates the input topics, so their end offsets no longer reveal earlier live
    // events.
    hasLiveInput =
        !isEmpty()
            && (hasLiveInput(kafkaRuntime)
                || !kafkaRuntime.getMetadataStore().getAll(MetadataTypes.REPAIR).isEmpty());
    // A history of format 1 has no duplicates topic until its topology next starts.
    if (!isEmpty()
        && KafkaClients.await(kafkaRuntime.getKafkaClients().getAdmin().listTopics().names())
            .contains(kafkaRuntime.getKafkaClients().getTopics().getDuplicatesTopic())) {
      readRecords(kafkaRuntime.getKafkaClients());
    }
  }

  boolean isEmpty() {
    return sortedHashes.length == 0;
  }

  /** Returns the key's index, which the other methods take. */
  int findKey(byte[] key) {
    return Arrays.binarySearch(sortedHashes, hasher.hashKey(key));
  }

  /** Whether a later load or live event repeated the row that {@code loadId} wrote. */
  boolean isMatchedAfter(int keyIndex, long loadId) {
    return matchedAfterLoadIds[keyIndex] >= loadId;
  }

  boolean isMatchedByTarget(int keyIndex) {
    return matchedByTarget.get(keyIndex);
  }

  /**
   * Lists the event time buckets of the rows that were discarded after {@code loadId} wrote the
   * key.
   */
  LongStream listDiscardedTimeBuckets(int keyIndex, long loadId) {
    return discardedRows.getOrDefault(keyIndex, List.of()).stream()
        .filter(row -> row.lastLoadId() >= loadId)
        .mapToLong(DiscardedRow::timeBucket);
  }

  /**
   * Returns an upper bound on the event time of duplicates that arrived after {@code loadId} and
   * are missing from the topic: {@link Instant#MIN} if all are recorded, {@link Instant#MAX} if
   * there is no bound.
   */
  Instant getLatestUnrecordedTime(long loadId) {
    return unrecordedBounds.computeIfAbsent(loadId, this::computeLatestUnrecordedTime);
  }

  private Instant computeLatestUnrecordedTime(long loadId) {
    // Retention deletes the oldest records first, so a record of this load implies that all later
    // ones exist.
    boolean isRecordedSince = recordedCounts.containsKey(loadId);
    if (!isRecordedSince && hasLiveInput) {
      return Instant.MAX;
    }
    return scope.listLoadsAfter(loadId).stream()
        .filter(load -> load.hasSources() && !scope.isUndone(load.id()))
        .filter(load ->
            recordedCounts.get(load.id()) < load.getCounts(table.name()).duplicate()
                || (!isRecordedSince && mayHaveUncountedRows(load)))
        .map(load -> load.latestEvents().getOrDefault(getSourceTable(), Instant.MAX))
        .max(Comparator.naturalOrder())
        .orElse(Instant.MIN);
  }

  private boolean mayHaveUncountedRows(WriteOperation load) {
    return load.outcome() == WriteOperation.Outcome.FAILED
        && load.sources().stream().anyMatch(source -> source.tables().contains(getSourceTable()));
  }

  private String getSourceTable() {
    return Objects.requireNonNullElse(table.sourceTable(), table.name());
  }

  private boolean hasLiveInput(KafkaRuntime kafkaRuntime) {
    if (kafkaRuntime
        .getMetadataStore()
        .get(MetadataTypes.TABLE, getSourceTable())
        .filter(StoredTable::hasInputTopic)
        .isEmpty()) {
      return false;
    }
    KafkaClients kafkaClients = kafkaRuntime.getKafkaClients();
    List<String> inputTopics = List.of(kafkaClients.getTopics().getInputTopic(getSourceTable()));
    return kafkaClients.fetchEndOffsets(kafkaClients.listPartitions(inputTopics)).values().stream()
        .anyMatch(endOffset -> endOffset > 0);
  }

  private void readRecords(KafkaClients kafkaClients) {
    long tableNumber = TableNumbers.of(table.name());
    TopicPartition partition = new TopicPartition(kafkaClients.getTopics().getDuplicatesTopic(), 0);
    try (TopicReader reader = new TopicReader(kafkaClients, List.of(partition))) {
      reader.readToEnd(kafkaRecord -> {
        DuplicateRecord record = DuplicateRecord.parse(kafkaRecord.value());
        if (record.origin().tableNumber() == tableNumber) {
          addRecord(record);
        }
      });
    }
  }

  private void addRecord(DuplicateRecord record) {
    DuplicateRecord.Origin origin = record.origin();
    long loadId = origin.loadId();
    recordedCounts.put(loadId, recordedCounts.get(loadId) + record.duplicateCount());
    IntStream matchedIndexes =
        record
            .matchedHashes()
            .longStream()
            .mapToInt(hash -> Arrays.binarySearch(sortedHashes, hash))
            .filter(index -> index >= 0);
    if (loadId == scope.getTarget().id()) {
      matchedIndexes.forEach(matchedByTarget::set);
    } else if (!scope.isUndone(loadId)) {
      int lastLoadId =
          Math.toIntExact(
              loadId == Provenance.NO_LOAD
                  ? Math.max(origin.lastLoadId(), scope.getLastLoadIdBefore(origin.version()))
                  : loadId - 1);
      matchedIndexes.forEach(
          index -> matchedAfterLoadIds[index] = Math.max(matchedAfterLoadIds[index], lastLoadId));
      addDiscardedRows(record, lastLoadId);
    }
  }

  private void addDiscardedRows(DuplicateRecord record, long lastLoadId) {
    for (int index = 0; index < record.discardedHashes().size(); index++) {
      long keyIndex = Arrays.binarySearch(sortedHashes, record.discardedHashes().getLong(index));
      if (keyIndex >= 0) {
        discardedRows
            .computeIfAbsent(keyIndex, _ -> new ArrayList<>(1))
            .add(new DiscardedRow(lastLoadId, record.discardedTimeBuckets().getLong(index)));
      }
    }
  }
}
