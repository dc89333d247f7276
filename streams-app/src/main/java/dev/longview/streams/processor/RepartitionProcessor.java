package dev.longview.streams.processor;

import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.Batcher;
import dev.longview.storage.batch.Operation;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.record.DeadLetter;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.deserialization.EventReader;
import dev.longview.streams.deserialization.RejectionBuilder;
import dev.longview.streams.policy.PolicySnapshot;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;

/**
 * Reads one table's input topic, computes each event's key, and forwards the event in a batch to
 * the partition that owns the key. A delete is forwarded in the same way. An invalid record becomes
 * a dead letter, and processing continues.
 */
public final class RepartitionProcessor implements ReinitializingProcessor.Stage {
  private final StoredTable table;
  private final TopologyContext topologyContext;
  private final ProcessorContext<RecordDestination, byte[]> context;
  private final EventReader reader;
  private final RejectionBuilder rejectionBuilder;
  private final RowPacker packer;
  private final RowPacker deletePacker;
  private final Batcher batcher;
  private final Consumer<PackedRow> addToBatch;
  private final CommitScheduler commitScheduler;

  public RepartitionProcessor(
      ProcessorContext<RecordDestination, byte[]> context,
      Punctuators punctuators,
      StoredTable table,
      PolicySnapshot policySnapshot,
      TopologyContext topologyContext) {
    this.table = table;
    this.topologyContext = topologyContext;
    this.context = context;
    reader =
        new EventReader(
            table.definition(),
            topologyContext.topics(),
            topologyContext.registry(),
            topologyContext.zone());
    packer =
        new RowPacker(
            table.definition(),
            policySnapshot.getTables().stream().map(StoredTable::definition).toList());
    deletePacker = new RowPacker(reader.getKeyTable());
    rejectionBuilder =
        new RejectionBuilder(
            table.definition(),
            topologyContext.topics(),
            topologyContext.registry(),
            topologyContext.zone());
    BatchHeader header = BatchHeader.of(Provenance.NO_LOAD, policySnapshot.getTables());
    batcher = new Batcher(header, policySnapshot.getPartitionCount(), this::sendBatch);
    addToBatch = batcher::add;
    commitScheduler = new CommitScheduler(context, punctuators);
  }

  @Override
  public void process(List<ConsumerRecord<byte[], byte[]>> records) {
    commitScheduler.onLiveEvents(records.getFirst().timestamp());
    long nowMillis = topologyContext.clock().millis();
    for (ConsumerRecord<byte[], byte[]> record : records) {
      processRecord(record, nowMillis);
    }
  }

  private void processRecord(ConsumerRecord<byte[], byte[]> record, long nowMillis) {
    try {
      Row row = reader.readRow(record.value(), record.headers());
      if (row != null) {
        packer.packMerge(row, nowMillis, addToBatch);
      } else {
        Row keyRow = reader.readDeletedKey(record.key(), record.value(), record.headers());
        batcher.add(deletePacker.packRemoval(Operation.DELETE, keyRow));
      }
    } catch (InvalidRowException e) {
      rejectRecord(record, String.valueOf(e.getMessage()));
    }
    batcher.sendFullBatches();
  }

  @Override
  public void beforeCommit() {
    batcher.sendAllBatches();
    commitScheduler.onCommit();
  }

  private void sendBatch(int partition, byte[] batch) {
    RecordDestination destination =
        new RecordDestination(
            topologyContext.topics().getKeyedTopic(),
            RecordDestination.toPartitionSet(partition),
            null);
    forwardToSink(destination, batch, NodeNames.KEYED);
  }

  private void rejectRecord(ConsumerRecord<byte[], byte[]> record, String reason) {
    Rejection rejection = rejectionBuilder.buildRejection(record, reason);
    if (topologyContext
        .policyCache()
        .getCurrent()
        .createErasureFilter(table.definition())
        .rejects(rejection)) {
      topologyContext.countsListener().accept(table.getName(), Counts.ofErased(1));
      return;
    }
    DeadLetter deadLetter =
        DeadLetter.of(topologyContext.clock().instant(), Provenance.NO_LOAD, rejection);
    RecordDestination destination =
        new RecordDestination(
            topologyContext.topics().getDeadLetterTopic(),
            RecordDestination.toPartitionSet(0),
            deadLetter.computeKey());
    forwardToSink(destination, deadLetter.toBytes(), NodeNames.DEAD_LETTERS);
    topologyContext.countsListener().accept(table.getName(), Counts.ofRejected(1));
  }

  private void forwardToSink(RecordDestination destination, byte[] value, String sink) {
    context.forward(new Record<>(destination, value, topologyContext.clock().millis()), sink);
  }
}
