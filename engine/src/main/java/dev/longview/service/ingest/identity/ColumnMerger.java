package dev.longview.service.ingest.identity;

import dev.longview.readmodel.KeySet;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.StoredRow;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.table.EventUnion;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.PartialRows;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.sort.ExternalSorter;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;

/**
 * Completes the merges that the topology has written to the {@code partial-rows} topic, with the
 * stored values from the read model. It deletes records only after their merges are durable, and
 * repeating a merge changes nothing. The caller must hold the writer lock.
 */
final class ColumnMerger {
  /** Bounds the heap. Each chunk costs one scan of the keys of its jobs. */
  private static final int MAX_CHUNK_BYTES = 64 << 20;

  private static final int ROW_OVERHEAD_BYTES = 200;

  /** An incoming row, as a history value. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared with equals.
  private record PartialRow(byte[] value, boolean hasClientId, long loadId, Instant loadedAt) {}

  private final HistoryRuntime runtime;
  private final Consumer<ExternalSorter> sender;
  private final Map<Long, EventTable> tablesByNumber = new HashMap<>();
  private final Map<EventTable, Map<ByteBuffer, List<PartialRow>>> chunk = new HashMap<>();
  private long chunkBytes;
  private boolean hasChangedRows;

  /** {@code sender} sends rows to the topology, and returns once they are stored. */
  ColumnMerger(HistoryRuntime runtime, List<EventTable> tables, Consumer<ExternalSorter> sender) {
    this.runtime = runtime;
    this.sender = sender;
    tables.forEach(
        table -> tablesByNumber.put(TableNumbers.of(table.getDefinition().name()), table));
  }

  /** Returns the end offset of the topic; empty if it has no records. */
  static OptionalLong findPendingEndOffset(KafkaClients kafkaClients) {
    TopicPartition partition = getPartition(kafkaClients);
    long endOffset = kafkaClients.fetchEndOffsets(List.of(partition)).getOrDefault(partition, 0L);
    return endOffset > 0
            && endOffset
                > kafkaClients.fetchStartOffsets(List.of(partition)).getOrDefault(partition, 0L)
        ? OptionalLong.of(endOffset)
        : OptionalLong.empty();
  }

  /** Merges all pending rows, and returns whether that changed a stored row. */
  boolean mergePendingRows() {
    KafkaClients kafkaClients = runtime.getKafkaRuntime().getKafkaClients();
    OptionalLong endOffset = findPendingEndOffset(kafkaClients);
    if (endOffset.isEmpty()) {
      return false;
    }
    TopicPartition partition = getPartition(kafkaClients);
    try (TopicReader reader = new TopicReader(kafkaClients, List.of(partition))) {
      reader.readToEnd(record -> {
        PartialRows.read(record.value(), this::addToChunk);
        if (chunkBytes >= MAX_CHUNK_BYTES) {
          mergeChunk();
        }
      });
    }
    mergeChunk();
    KafkaClients.await(
        kafkaClients
            .getAdmin()
            .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(endOffset.getAsLong())))
            .all());
    return hasChangedRows;
  }

  private static TopicPartition getPartition(KafkaClients kafkaClients) {
    return new TopicPartition(kafkaClients.getTopics().getPartialRowsTopic(), 0);
  }

  private void addToChunk(BatchHeader header, long loadTime, PackedRow packed) {
    long tableNumber = packed.getTableNumber();
    byte[] value =
        packed.toHistoryValue(Objects.requireNonNull(header.schemaIds().get(tableNumber)));
    chunk
        .computeIfAbsent(
            Objects.requireNonNull(tablesByNumber.get(tableNumber)), _ -> new HashMap<>())
        .computeIfAbsent(ByteBuffer.wrap(packed.getHistoryKey()), _ -> new ArrayList<>(1))
        .add(
            new PartialRow(
                value,
                packed.hasClientId(),
                header.loadId(),
                Instant.ofEpochMilli(packed.getLoadTimeOrDefault(loadTime))));
    chunkBytes += value.length + ROW_OVERHEAD_BYTES;
  }

  private void mergeChunk() {
    if (chunk.isEmpty()) {
      return;
    }
    try (ExternalSorter merges =
        new ExternalSorter(runtime.getDataDirectory().getScratchDirectory())) {
      try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
        Set<Long> undoneLoadIds =
            WriteOperation.listAll(snapshot.getMetadataStore()).stream()
                .filter(load -> load.outcome() == WriteOperation.Outcome.UNDONE)
                .map(WriteOperation::id)
                .collect(Collectors.toSet());
        chunk.forEach((table, rowsByKey) -> {
          rowsByKey
              .values()
              .forEach(rows -> rows.removeIf(row -> undoneLoadIds.contains(row.loadId())));
          mergeTable(snapshot, table, rowsByKey, merges);
        });
      }
      chunk.clear();
      chunkBytes = 0;
      if (merges.getRowCount() > 0) {
        hasChangedRows = true;
        sender.accept(merges);
      }
    }
  }

  private void mergeTable(
      Snapshot snapshot,
      EventTable table,
      Map<ByteBuffer, List<PartialRow>> rowsByKey,
      ExternalSorter merges) {
    TableDefinition definition = table.getDefinition();
    RowDecoder decoder = new RowDecoder(definition, runtime.getKafkaRuntime().getRegistry());
    KeySet keys = new KeySet(snapshot, definition);
    LongSummaryStatistics jobIds = new LongSummaryStatistics();
    rowsByKey.values().stream()
        .flatMap(List::stream)
        .forEach(partial -> {
          Row row = decoder.decode(partial.value());
          keys.add(row);
          jobIds.accept(row.getLong(ProvisionalKey.JOB_ID_INDEX));
        });
    String jobCondition =
        table.spansJobs()
            ? "true"
            : "JobID >= %d AND JobID <= %d".formatted(jobIds.getMin(), jobIds.getMax());
    snapshot.forEachRevision(
        definition,
        Revisions.CURRENT,
        "%s AND NOT (%s)".formatted(jobCondition, keys.buildNotInSetCondition()),
        stored -> {
          List<PartialRow> partialRows =
              Objects.requireNonNull(rowsByKey.remove(table.encodeKey(stored.row())));
          mergeRow(table, stored, partialRows, decoder, merges);
        });
    // A correction can move a row just after a live event has been matched with it.
    rowsByKey.values().stream()
        .flatMap(List::stream)
        .filter(partial -> partial.loadId() == Provenance.NO_LOAD)
        .forEach(partial ->
            merges.add(
                table
                    .getPacker()
                    .packStoredMerge(decoder.decode(partial.value()), partial.loadedAt())));
  }

  private static void mergeRow(
      EventTable table,
      StoredRow stored,
      List<PartialRow> partialRows,
      RowDecoder decoder,
      ExternalSorter merges) {
    Row union = stored.row().duplicate();
    Instant loadedAt = stored.loadedAt();
    for (PartialRow partial : partialRows) {
      Row incoming = decoder.decode(partial.value()).duplicate();
      incoming.setHasClientId(partial.hasClientId());
      if (!EventUnion.isSameEvent(incoming, union)) {
        continue;
      }
      if (partial.loadedAt().isBefore(loadedAt)) {
        EventUnion.fillFrom(union, incoming);
      } else {
        EventUnion.fillFrom(incoming, union);
        union = incoming;
        loadedAt = partial.loadedAt();
      }
    }
    if (!union.hasSameValues(stored.row())) {
      merges.add(table.getPacker().packStoredMerge(union, loadedAt));
    }
  }
}
