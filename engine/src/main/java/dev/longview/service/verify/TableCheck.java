package dev.longview.service.verify;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.readmodel.Offsets;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Rollups;
import dev.longview.readmodel.RowScanner;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.StoredRow;
import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.verify.Difference.Problem;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.TopicReader;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.sort.RecordSorter;
import dev.longview.streams.control.RangeChecksumRequest;
import dev.longview.streams.dedup.MergeStrategy;
import dev.longview.streams.state.Entry;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Verifies one table. Fingerprints of the history topic's records are sorted on disk, which yields
 * the current row of each key. The state store is compared with them one key range at a time, and
 * the read model by the sum of its rows' fingerprints. Only if that sum differs are the read
 * model's rows sorted too, and compared key by key.
 */
final class TableCheck {
  private static final Logger LOG = LoggerFactory.getLogger(TableCheck.class);

  // The type byte of a sorted record.
  private static final int INSERTED = 0;
  private static final int UPDATED = 1;
  private static final int DELETED = 2;
  private static final int IN_READ_MODEL = 3;

  private final HistoryRuntime runtime;
  private final KafkaClients kafkaClients;
  private final TableDefinition table;
  private final boolean checksState;
  private final boolean fullRows;
  private final MergeStrategy mergeStrategy;
  private final RowDecoder decoder;
  private final KeyCodec keyCodec;
  private final ByteOutput payload = new ByteOutput();
  private final RowHasher hasher = new RowHasher();
  private boolean comparesReadModelRows;

  TableCheck(HistoryRuntime runtime, StoredTable stored, boolean checksState) {
    this.checksState = checksState;
    this.runtime = runtime;
    kafkaClients = runtime.getKafkaRuntimeWithoutApplyingSettings().getKafkaClients();
    table = stored.definition();
    fullRows = !table.isEventTable();
    mergeStrategy =
        MergeStrategy.of(stored, runtime.getKafkaRuntimeWithoutApplyingSettings().getRegistry());
    decoder = new RowDecoder(table, runtime.getKafkaRuntimeWithoutApplyingSettings().getRegistry());
    keyCodec = new KeyCodec(table);
  }

  VerificationReport run() {
    List<TopicPartition> partitions =
        kafkaClients.listPartitions(
            List.of(kafkaClients.getTopics().getHistoryTopic(table.name())));
    VerificationReport.Builder reportBuilder;
    try (RecordSorter sorter = new RecordSorter(runtime.getDataDirectory().getScratchDirectory());
        ExecutorService executor = Executors.newSingleThreadExecutor(Verifier.THREAD_FACTORY)) {
      Map<TopicPartition, Long> minEndOffsets = kafkaClients.fetchEndOffsets(partitions);
      Map<TopicPartition, Long> endOffsets;
      Future<?> historyRead;
      OptionalLong readModelSum;
      try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
        endOffsets = selectEndOffsets(snapshot, minEndOffsets);
        historyRead = executor.submit(() -> readHistory(endOffsets, sorter));
        readModelSum = sumReadModel(snapshot);
      }
      Verifier.awaitResult(historyRead);
      Comparison comparison = compareSorted(sorter, endOffsets);
      if (!readModelSum.equals(OptionalLong.of(comparison.historySum))) {
        comparesReadModelRows = true;
        runtime
            .getReadModel()
            .read(model ->
                model.forEachRevision(
                    table, Revisions.CURRENT, "true", row -> addToSorter(row, sorter)));
        comparison = compareSorted(sorter, endOffsets);
      }
      reportBuilder = comparison.reportBuilder;
    }
    for (LocalDate day : runtime.getReadModel().read(this::findMiscountedDays)) {
      reportBuilder.add(
          new Difference(table.name(), day.toString(), Problem.MISCOUNTED_IN_READ_MODEL));
    }
    return reportBuilder.build();
  }

  /** The rollups read several tables, and their differences are reported under {@code sent}. */
  private Set<LocalDate> findMiscountedDays(Snapshot snapshot) {
    Set<LocalDate> days = new TreeSet<>(snapshot.findMiscountedDays(table));
    if (table.name().equals(BuiltInTables.SENT.name())) {
      days.addAll(Rollups.findMiscountedDays(snapshot));
    }
    return days;
  }

  /** Whether {@link #run} had to compare the read model's rows key by key. */
  boolean hasComparedReadModelRows() {
    return comparesReadModelRows;
  }

  /**
   * Returns the offsets that {@code snapshot} has reached, so that concurrent writes don't make the
   * sums differ. A damaged read model can't select an offset below {@code minEndOffsets}, or beyond
   * the end of a partition.
   */
  private Map<TopicPartition, Long> selectEndOffsets(
      Snapshot snapshot, Map<TopicPartition, Long> minEndOffsets) {
    Offsets indexedOffsets = Offsets.read(snapshot);
    Map<TopicPartition, Long> endOffsets =
        new HashMap<>(kafkaClients.fetchEndOffsets(minEndOffsets.keySet()));
    endOffsets.replaceAll((partition, endOffset) ->
        Math.min(
            endOffset,
            Math.max(
                minEndOffsets.getOrDefault(partition, 0L),
                indexedOffsets.getNextOffset(partition))));
    return endOffsets;
  }

  private void readHistory(Map<TopicPartition, Long> endOffsets, RecordSorter sorter) {
    long[] endOffsetsByPartition = new long[endOffsets.size()];
    endOffsets.forEach(
        (partition, offset) -> endOffsetsByPartition[partition.partition()] = offset);
    if (Arrays.stream(endOffsetsByPartition).allMatch(offset -> offset == 0)) {
      return;
    }
    try (TopicReader history = new TopicReader(kafkaClients, List.copyOf(endOffsets.keySet()))) {
      history.readToEnd(record -> {
        if (record.offset() < endOffsetsByPartition[record.partition()]) {
          addToSorter(record, sorter);
        }
      });
    }
  }

  /**
   * Returns empty if the scan fails. The comparison of the rows then reports the failure, and
   * invalidates a corrupt read model.
   */
  private OptionalLong sumReadModel(Snapshot snapshot) {
    RowHasher readModelHasher = new RowHasher();
    ByteOutput key = new ByteOutput();
    long[] sum = {0};
    try {
      RowScanner.scanCurrentRows(
          snapshot,
          table,
          List.of("_version", "_offset"),
          (row, provenance) -> {
            keyCodec.write(row, key.clear());
            sum[0] +=
                RowHasher.computeSummand(
                    readModelHasher.computeFingerprint(key.toByteArray(), row, provenance[0]),
                    provenance[1]);
          });
      return OptionalLong.of(sum[0]);
    } catch (QueryException e) {
      LOG.debug("The scan of table {} in the read model failed", table.name(), e);
      return OptionalLong.empty();
    }
  }

  private Comparison compareSorted(RecordSorter sorter, Map<TopicPartition, Long> endOffsets) {
    Comparison comparison = new Comparison(endOffsets);
    sorter.forEachSorted(comparison);
    comparison.finish();
    return comparison;
  }

  private void addToSorter(ConsumerRecord<byte[], byte[]> record, RecordSorter sorter) {
    Provenance provenance = Provenance.of(record.headers());
    switch (provenance.change()) {
      case INSERT, UPDATE -> {
        Row row = decoder.decode(record.value());
        Entry entry = mergeStrategy.createEntry(record.key(), row, record.value(), 0);
        payload
            .clear()
            .writeByte(provenance.change() == Provenance.Change.INSERT ? INSERTED : UPDATED)
            .writeLong(record.offset());
        payload.writeBigEndian(
            hasher.computeFingerprint(record.key(), row, provenance.version()), Integer.BYTES);
        payload.writeBigEndian(
            RangeChecksumRequest.computeFingerprint(entry, fullRows, record.partition()),
            Long.BYTES);
        sorter.add(0, record.key(), payload);
      }
      case DELETE, ERASE ->
          sorter.add(
              0, record.key(), payload.clear().writeByte(DELETED).writeLong(record.offset()));
    }
  }

  private void addToSorter(StoredRow stored, RecordSorter sorter) {
    byte[] key = keyCodec.encode(stored.row());
    payload
        .clear()
        .writeByte(IN_READ_MODEL)
        .writeLong(stored.offset())
        .writeBigEndian(
            hasher.computeFingerprint(key, stored.row(), stored.version()), Integer.BYTES);
    sorter.add(0, key, payload);
  }

  /** Accumulates the records of one key, and checks them when the next key starts. */
  private final class Comparison implements RecordSorter.Visitor {
    private final VerificationReport.Builder reportBuilder = new VerificationReport.Builder();
    private final RangeCheck rangeCheck;
    private long historySum;
    private byte @Nullable [] key;
    private long rowCount;
    private boolean existsInHistory;
    private long historyFingerprint;
    private long expectedStateFingerprint;
    private int readModelRowCount;
    private long readModelFingerprint;
    private long historyOffset;
    private long readModelOffset;

    Comparison(Map<TopicPartition, Long> endOffsets) {
      rangeCheck =
          new RangeCheck(
              runtime.getKafkaRuntimeWithoutApplyingSettings(),
              table,
              endOffsets,
              checksState,
              reportBuilder);
    }

    @Override
    public void visit(long group, byte[] nextKey, ByteInput record) {
      if (!Arrays.equals(nextKey, key)) {
        checkCurrentKey();
        key = nextKey;
        existsInHistory = false;
        readModelRowCount = 0;
        historyOffset = -1;
        readModelOffset = -1;
      }
      int recordType = record.readByte();
      long offset = record.readLong();
      if (recordType == IN_READ_MODEL) {
        readModelRowCount++;
        readModelOffset = offset;
        readModelFingerprint = record.readBigEndian(Integer.BYTES);
        return;
      }
      if (recordType == INSERTED && existsInHistory) {
        rangeCheck.addCandidate(nextKey, Problem.DOUBLED_IN_HISTORY);
      }
      existsInHistory = recordType != DELETED;
      historyOffset = offset;
      if (existsInHistory) {
        historyFingerprint = record.readBigEndian(Integer.BYTES);
        expectedStateFingerprint = record.readBigEndian(Long.BYTES);
      }
    }

    void finish() {
      checkCurrentKey();
      rangeCheck.finish();
      reportBuilder.rowCounts.put(table.name(), rowCount);
    }

    private void checkCurrentKey() {
      if (key == null) {
        return;
      }
      if (existsInHistory) {
        rowCount++;
        historySum += RowHasher.computeSummand(historyFingerprint, historyOffset);
        rangeCheck.expectInState(key, expectedStateFingerprint);
      } else {
        rangeCheck.expectDeleted(key);
      }
      if (comparesReadModelRows) {
        checkReadModelRow(key);
      }
      rangeCheck.advanceTo(key);
    }

    private void checkReadModelRow(byte[] rowKey) {
      if (readModelOffset > historyOffset) {
        rangeCheck.addCandidate(rowKey, Problem.LOST_FROM_HISTORY);
      }
      if (!existsInHistory) {
        if (readModelRowCount > 0) {
          rangeCheck.addCandidate(rowKey, Problem.EXTRA_IN_READ_MODEL);
        }
      } else if (readModelRowCount != 1) {
        rangeCheck.addCandidate(
            rowKey,
            readModelRowCount == 0
                ? Problem.MISSING_FROM_READ_MODEL
                : Problem.DOUBLED_IN_READ_MODEL);
      } else if (readModelFingerprint != historyFingerprint) {
        rangeCheck.addCandidate(rowKey, Problem.DIFFERS_IN_READ_MODEL);
      }
    }
  }
}
