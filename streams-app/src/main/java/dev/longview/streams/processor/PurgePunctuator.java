package dev.longview.streams.processor;

import dev.longview.config.RetentionPolicy;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.dedup.HistoryWriter;
import dev.longview.streams.policy.Cutoffs;
import dev.longview.streams.state.BlockStore;
import dev.longview.streams.state.Entry;
import dev.longview.streams.state.TimeBuckets;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.kafka.streams.processor.Punctuator;

/**
 * Expires rows on wall-clock time, so it also runs on idle partitions. A table's purge pass is due
 * whenever its cutoff differs from that of the last completed pass. That happens at most once a
 * day, and needs no timer that a restart would reset. Streams can't commit during a punctuation, so
 * a pass is split across short punctuations.
 */
final class PurgePunctuator implements Punctuator {
  static final Duration PUNCTUATION_INTERVAL = Duration.ofMillis(100);

  /**
   * The time per punctuation interval that all partitions together may use while rows are arriving.
   */
  private static final Duration BUSY_TIME_BUDGET = Duration.ofMillis(15);

  /**
   * How long a partition counts as busy after a batch. During a backlog, batches arrive in bursts
   * that are several commits apart.
   */
  private static final Duration BUSY_DURATION = Duration.ofSeconds(15);

  private final PartitionContext partitionContext;
  private final TopologyContext topologyContext;
  private long busyUntilNanos = System.nanoTime();

  PurgePunctuator(PartitionContext partitionContext, TopologyContext topologyContext) {
    this.partitionContext = partitionContext;
    this.topologyContext = topologyContext;
  }

  void markBusy() {
    busyUntilNanos = System.nanoTime() + BUSY_DURATION.toNanos();
  }

  void respondWhenComplete(UUID messageId) {
    partitionContext.getMetadata().awaitingPurge.add(messageId);
    punctuate(0);
  }

  @Override
  public void punctuate(long ignored) {
    long startNanos = System.nanoTime();
    boolean busy =
        startNanos - busyUntilNanos < 0 && partitionContext.getMetadata().awaitingPurge.isEmpty();
    long deadlineNanos =
        startNanos
            + (busy
                    ? BUSY_TIME_BUDGET.dividedBy(partitionContext.getPolicies().getPartitionCount())
                    : PUNCTUATION_INTERVAL)
                .toNanos();
    for (StoredTable table : partitionContext.getPolicies().getTables()) {
      if (!advancePurge(table, deadlineNanos)) {
        return;
      }
    }
    List<UUID> pendingMessageIds = partitionContext.getMetadata().awaitingPurge;
    pendingMessageIds.forEach(messageId -> partitionContext.respond(messageId, Map.of(), Map.of()));
    pendingMessageIds.clear();
  }

  Map<String, Long> countExpiringRows(Map<String, Long> cutoffs) {
    Map<String, Long> counts = new HashMap<>();
    cutoffs.forEach((table, cutoff) ->
        counts.put(table, getBlockStore(table).countExpiring(RetentionPolicy.Basis.LOAD, cutoff)));
    return counts;
  }

  /**
   * Continues the purge pass of {@code table} until {@code deadlineNanos}, and returns whether it
   * is complete.
   */
  private boolean advancePurge(StoredTable table, long deadlineNanos) {
    Cutoffs cutoffs = partitionContext.getPolicies().getCutoffs();
    long cutoff =
        cutoffs.computeCutoffBucket(table.definition(), topologyContext.clock().instant());
    RetentionPolicy.Basis basis = cutoffs.getPolicy(table.getName()).basis();
    PartitionMetadata metadata = partitionContext.getMetadata();
    PartitionMetadata.PurgePass purgePass = metadata.passes.get(table.getName());
    boolean started =
        purgePass != null && purgePass.basis() == basis && purgePass.cutoff() == cutoff;
    byte[] cursor = purgePass != null && started ? purgePass.cursor() : null;
    if (cutoff == TimeBuckets.NEVER) {
      metadata.passes.remove(table.getName());
      return true;
    }
    if (started && cursor == null) {
      return true;
    }
    TombstoneWriter tombstoneWriter = new TombstoneWriter(table.getName());
    do {
      cursor =
          getBlockStore(table.getName()).expireOneBlock(basis, cutoff, cursor, tombstoneWriter);
    } while (cursor != null && System.nanoTime() - deadlineNanos < 0);
    metadata.passes.put(table.getName(), new PartitionMetadata.PurgePass(basis, cutoff, cursor));
    tombstoneWriter.finish(
        table.definition().isEventTable(),
        basis == RetentionPolicy.Basis.EVENT ? cutoff : TimeBuckets.NEVER);
    return cursor == null;
  }

  private BlockStore getBlockStore(String table) {
    return partitionContext.getTableState(TableNumbers.of(table)).blockStore();
  }

  /**
   * Writes the tombstones of one punctuation, which propagate the deletes to the read model and
   * every sink.
   */
  private final class TombstoneWriter implements Consumer<Entry> {
    private final String table;
    private final HistoryWriter history;
    private final long nowMillis = topologyContext.clock().millis();
    private long deletedCount;
    private long latestEventBucket = TimeBuckets.NEVER;

    TombstoneWriter(String table) {
      this.table = table;
      history = partitionContext.createHistoryWriter(table, Provenance.NO_LOAD);
    }

    @Override
    public void accept(Entry entry) {
      history.write(Provenance.Change.DELETE, entry.key(), null, nowMillis);
      latestEventBucket =
          Math.max(latestEventBucket, entry.getRetentionBucket(RetentionPolicy.Basis.EVENT));
      deletedCount++;
    }

    /** Sends the remaining tombstones, and records the progress. */
    void finish(boolean isEventTable, long eventCutoff) {
      history.flush();
      if (deletedCount == 0) {
        return;
      }
      topologyContext.countsListener().accept(table, Counts.ofDeleted(deletedCount));
      partitionContext.getMetadata().purged.merge(table, deletedCount, Long::sum);
      if (isEventTable) {
        partitionContext
            .getMetadata()
            .purgedBelow
            .merge(table, Math.max(latestEventBucket + 1, eventCutoff), Math::max);
      }
    }
  }
}
