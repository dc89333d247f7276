package dev.longview.service.ingest.identity;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.TopologyClient;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.Batcher;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.sort.ExternalSorter;
import dev.longview.streams.control.ControlMessage;
import java.time.Instant;

/**
 * Runs the {@link Reconciler} for the rows of producers. Its corrections are stored as live events,
 * so it records no write operation. Not thread-safe.
 */
public final class LiveReconciler {
  private final HistoryRuntime runtime;
  private final Reconciler reconciler;

  /** A row that a skewed clock dates before this time is reconciled by the next write operation. */
  private Instant reconciledUntil = Instant.EPOCH;

  public LiveReconciler(HistoryRuntime runtime) {
    this.runtime = runtime;
    reconciler = new Reconciler(runtime, rows -> sendAsLiveEvents(runtime, rows));
  }

  /**
   * Reconciles the live rows since the last call. It takes the writer lock only if there are any.
   */
  public void reconcileNewRows() {
    if (!reconciler.hasLiveWork(reconciledUntil)) {
      return;
    }
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    try (var _ = kafkaRuntime.getWriterLock().acquire()) {
      Instant startedAt = runtime.getClock().instant();
      kafkaRuntime
          .getTopologyClient()
          .sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
      reconciler.reconcileLiveRows(reconciledUntil);
      reconciledUntil = startedAt;
    }
  }

  /** Sends {@code rows} without a load id, and waits until they are stored. */
  static void sendAsLiveEvents(HistoryRuntime runtime, ExternalSorter rows) {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    TopologyClient topologyClient = kafkaRuntime.getTopologyClient();
    BatchHeader header =
        BatchHeader.of(
            Provenance.NO_LOAD, kafkaRuntime.getMetadataStore().getAll(MetadataTypes.TABLE));
    Batcher batcher = new Batcher(header, kafkaRuntime.getPartitionCount(), topologyClient::send);
    rows.forEachSorted(batcher::addSorted);
    batcher.sendAllBatches();
    topologyClient.sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
  }
}
