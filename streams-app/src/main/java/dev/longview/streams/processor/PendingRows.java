package dev.longview.streams.processor;

import static java.util.Objects.requireNonNull;

import dev.longview.common.bytes.ByteInput;
import dev.longview.config.RetentionPolicy;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.Operation;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.PartialRows;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.sort.PackedRows;
import dev.longview.streams.dedup.DuplicateRecorder;
import dev.longview.streams.dedup.HistoryWriter;
import dev.longview.streams.dedup.RetentionBounds;
import dev.longview.streams.dedup.TableMerge;
import dev.longview.streams.dedup.TableState;
import dev.longview.streams.policy.Cutoffs;
import dev.longview.streams.state.TimeBuckets;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Buffers the rows that a partition has received and not yet merged into its state. Merging many
 * rows at once, in key order, lets them share reads and writes of the state store.
 */
final class PendingRows {
  private final PartitionContext partitionContext;
  private final TopologyContext topologyContext;
  private final AdaptiveBufferLimit bufferLimit;
  private final PackedRows rows = new PackedRows();
  private BatchHeader header = new BatchHeader(Provenance.NO_LOAD, Map.of());

  private @Nullable TableMerge merge;
  private long mergingTableNumber;

  PendingRows(PartitionContext partitionContext, TopologyContext topologyContext) {
    this.partitionContext = partitionContext;
    this.topologyContext = topologyContext;
    bufferLimit =
        new AdaptiveBufferLimit(
            partitionContext.getPolicies().getPartitionCount(), Runtime.getRuntime().maxMemory());
  }

  void add(byte[] batch) {
    ByteInput in = new ByteInput(batch);
    BatchHeader nextHeader = BatchHeader.read(in);
    if (!nextHeader.equals(header)) {
      flush();
      switchHeader(nextHeader);
    }
    PackedRow row = new PackedRow();
    if (isLoadBatch()) {
      // A load's batches are sorted and don't overlap, so buffering them gains nothing.
      while (in.hasRemaining()) {
        mergeRow(row.read(in));
      }
      finishTableMerge();
      return;
    }
    if (rows.getByteCount() + in.remaining() > bufferLimit.getMaxBytes()) {
      flush();
    }
    while (in.hasRemaining()) {
      rows.add(row.read(in));
    }
  }

  /** Returns whether the last batch belonged to a load. */
  boolean isLoadBatch() {
    return header.loadId() != Provenance.NO_LOAD;
  }

  boolean isNearlyFull() {
    return bufferLimit.isLimitReached(rows.getByteCount());
  }

  void flush() {
    int mergedBytes = rows.getByteCount();
    long writtenBefore = partitionContext.getBytesWritten();
    rows.drainSorted(this::mergeRow);
    finishTableMerge();
    bufferLimit.adjustLimit(mergedBytes, partitionContext.getBytesWritten() - writtenBefore);
  }

  private void switchHeader(BatchHeader nextHeader) {
    header = nextHeader;
    PartitionMetadata metadata = partitionContext.getMetadata();
    boolean isNewLoad =
        nextHeader.loadId() != Provenance.NO_LOAD && nextHeader.loadId() != metadata.load;
    if (isNewLoad) {
      metadata.load = nextHeader.loadId();
      metadata.counts.clear();
    }
    if (isNewLoad || !partitionContext.getPolicies().hasSchemasOf(nextHeader)) {
      partitionContext.refreshPolicies();
    }
  }

  private void mergeRow(PackedRow row) {
    long tableNumber = row.getTableNumber();
    if (merge == null || tableNumber != mergingTableNumber) {
      finishTableMerge();
      merge = startTableMerge(tableNumber);
      mergingTableNumber = tableNumber;
    }
    merge.accept(row);
    if (row.getOperation() == Operation.OVERWRITE || row.hasLoadTime()) {
      // A correction or a restore can write rows loaded before the last purge pass's cutoff.
      partitionContext.getMetadata().passes.clear();
    }
  }

  private TableMerge startTableMerge(long tableNumber) {
    TableState table = partitionContext.getTableState(tableNumber);
    String name = table.definition().name();
    Instant now = topologyContext.clock().instant();
    Cutoffs cutoffs = partitionContext.getPolicies().getCutoffs();
    long cutoffBucket = cutoffs.computeCutoffBucket(table.definition(), now);
    long purgedBelow =
        partitionContext.getMetadata().purgedBelow.getOrDefault(name, TimeBuckets.NEVER);
    // Purged rows must stay rejected when the clock is set back. A longer retention period or a
    // clock correction may admit them again.
    long rejectBelowBucket =
        Math.min(purgedBelow, cutoffs.computeRejectionBucket(table.definition(), now));
    boolean expiresByEventTime = cutoffs.getPolicy(name).basis() == RetentionPolicy.Basis.EVENT;
    RetentionBounds retentionBounds =
        new RetentionBounds(
            expiresByEventTime ? cutoffBucket : TimeBuckets.NEVER, rejectBelowBucket);
    int schemaId = requireNonNull(header.schemaIds().get(tableNumber));
    HistoryWriter history = partitionContext.createHistoryWriter(name, header.loadId());
    Instant loadTime = cutoffs.getClockGuard().getLoadTime(now);

    DuplicateRecorder duplicates =
        partitionContext.createDuplicateRecorder(tableNumber, header.loadId());
    PartialRows partialRows = partitionContext.createPartialRows(header, loadTime.toEpochMilli());
    return new TableMerge(
        table,
        schemaId,
        retentionBounds,
        history,
        duplicates,
        partialRows,
        loadTime.toEpochMilli());
  }

  private void finishTableMerge() {
    if (merge == null) {
      return;
    }
    Counts counts = merge.finish();
    merge = null;
    String name = partitionContext.getPolicies().getTable(mergingTableNumber).getName();
    topologyContext.countsListener().accept(name, counts);
    if (isLoadBatch()) {
      partitionContext.getMetadata().counts.merge(name, counts, Counts::plus);
    }
  }
}
