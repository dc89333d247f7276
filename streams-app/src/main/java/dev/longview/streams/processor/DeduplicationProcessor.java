package dev.longview.streams.processor;

import static java.util.Objects.requireNonNull;

import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.metadata.Counts;
import dev.longview.streams.control.ControlMessage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.streams.processor.api.ProcessorContext;

/**
 * Processes a partition's row batches and control messages in order, and runs its purge between
 * them.
 */
public final class DeduplicationProcessor implements ReinitializingProcessor.Stage {
  private static final Duration POLICY_REFRESH_INTERVAL = Duration.ofMinutes(1);

  private final ProcessorContext<RecordDestination, byte[]> context;
  private final PartitionContext partitionContext;
  private final PendingRows pendingRows;
  private final PurgePunctuator purgePunctuator;
  private final CommitScheduler commitScheduler;

  public DeduplicationProcessor(
      ProcessorContext<RecordDestination, byte[]> context,
      Punctuators punctuators,
      TopologyContext topologyContext) {
    this.context = context;
    partitionContext = new PartitionContext(context, topologyContext);
    pendingRows = new PendingRows(partitionContext, topologyContext);
    purgePunctuator = new PurgePunctuator(partitionContext, topologyContext);
    commitScheduler = new CommitScheduler(context, punctuators);
    punctuators.schedule(PurgePunctuator.PUNCTUATION_INTERVAL, purgePunctuator);
    punctuators.schedule(POLICY_REFRESH_INTERVAL, now -> partitionContext.refreshPolicies());
  }

  @Override
  public void process(List<ConsumerRecord<byte[], byte[]>> records) {
    records.forEach(this::processRecord);
  }

  private void processRecord(ConsumerRecord<byte[], byte[]> record) {
    byte[] value = record.value();
    if (value != null && BatchHeader.isBatch(value)) {
      processBatch(value, record.timestamp());
    } else {
      pendingRows.flush();
      partitionContext.refreshPolicies();
      handleControlMessage(ControlMessage.parse(value));
    }
  }

  private void processBatch(byte[] batch, long timestamp) {
    purgePunctuator.markBusy();
    pendingRows.add(batch);
    if (pendingRows.isLoadBatch()) {
      commitScheduler.onLoadBatch();
    } else {
      commitScheduler.onLiveEvents(timestamp);
    }
    // Commit instead of flushing: a flush now, and another for the few rows that arrive before the
    // commit, would visit the blocks twice.
    if (pendingRows.isNearlyFull()) {
      context.commit();
    }
  }

  private void handleControlMessage(ControlMessage message) {
    PartitionMetadata metadata = partitionContext.getMetadata();
    Map<String, Counts> counts = message.load() == metadata.load ? metadata.counts : Map.of();
    switch (message.action()) {
      case SYNC -> partitionContext.respond(message.id(), counts, metadata.purged);
      case PURGE -> purgePunctuator.respondWhenComplete(message.id());
      case PREVIEW ->
          partitionContext.respond(
              message.id(), Map.of(), purgePunctuator.countExpiringRows(message.cutoffs()));
      case PROBE ->
          partitionContext.respondWithChecksum(message.id(), requireNonNull(message.probe()));
      case CUT -> {
        partitionContext.respond(message.id(), counts, metadata.purged);
        metadata.version = Math.max(metadata.version, message.version() + 1);
        // If another writer's CUT splits a load, the load's counts are then too low, so it fails.
        metadata.counts.clear();
        metadata.purged.clear();
      }
    }
  }

  @Override
  public void beforeCommit() {
    pendingRows.flush();
    partitionContext.endTransaction();
    commitScheduler.onCommit();
  }
}
