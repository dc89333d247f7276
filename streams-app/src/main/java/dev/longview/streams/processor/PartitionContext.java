package dev.longview.streams.processor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.common.json.Json;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.PartialRows;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.Counts;
import dev.longview.streams.control.ControlResponse;
import dev.longview.streams.control.RangeChecksumRequest;
import dev.longview.streams.dedup.DuplicateRecord;
import dev.longview.streams.dedup.DuplicateRecorder;
import dev.longview.streams.dedup.HistoryWriter;
import dev.longview.streams.dedup.TableState;
import dev.longview.streams.policy.PolicySnapshot;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;

/** The context of one history partition: its state store, metadata, policies and outputs. */
final class PartitionContext {
  private final ProcessorContext<RecordDestination, byte[]> context;
  private final TopologyContext topologyContext;
  private final int partitionNumber;
  private final RocksState store;
  private final PartitionMetadata metadata;
  private final Map<Long, TableState> tables = new HashMap<>();
  private PolicySnapshot policies;

  PartitionContext(
      ProcessorContext<RecordDestination, byte[]> context, TopologyContext topologyContext) {
    this.context = context;
    this.topologyContext = topologyContext;
    partitionNumber = context.taskId().partition();
    store = new RocksState(context.getStateStore(Topics.STATE_STORE));
    policies = topologyContext.policyCache().refresh();
    if (policies.requiresRebuildMarker()) {
      RebuildMarker.checkPresent(store, partitionNumber);
    }
    metadata = PartitionMetadata.read(store);
  }

  PartitionMetadata getMetadata() {
    return metadata;
  }

  void endTransaction() {
    metadata.save(store);
    store.endTransaction();
  }

  long getBytesWritten() {
    return store.getBytesWritten();
  }

  PolicySnapshot getPolicies() {
    return policies;
  }

  void refreshPolicies() {
    policies = topologyContext.policyCache().refresh();
    tables.clear();
  }

  TableState getTableState(long tableNumber) {
    return tables.computeIfAbsent(
        tableNumber,
        n -> TableState.open(policies.getTable(n), store, policies, topologyContext.registry()));
  }

  HistoryWriter createHistoryWriter(String table, long loadId) {
    TopicPartition historyPartition =
        new TopicPartition(topologyContext.topics().getHistoryTopic(table), partitionNumber);
    return new HistoryOutput(context, historyPartition, metadata.version, loadId);
  }

  DuplicateRecorder createDuplicateRecorder(long tableNumber, long loadId) {
    return new DuplicateRecorder(
        new DuplicateRecord.Origin(tableNumber, loadId, metadata.load, metadata.version),
        policies.getManifest(),
        createOutput(topologyContext.topics().getDuplicatesTopic(), NodeNames.DUPLICATES));
  }

  PartialRows createPartialRows(BatchHeader header, long loadTime) {
    return new PartialRows(
        header,
        loadTime,
        createOutput(topologyContext.topics().getPartialRowsTopic(), NodeNames.PARTIAL_ROWS));
  }

  /** Returns a writer of keyless records to the single partition of {@code topic}. */
  private Consumer<byte[]> createOutput(String topic, String sinkName) {
    RecordDestination destination =
        new RecordDestination(topic, RecordDestination.toPartitionSet(0), null);
    return value ->
        context.forward(
            new Record<>(destination, value, topologyContext.clock().millis()), sinkName);
  }

  /**
   * Sends the response to the control message {@code messageId}, and requests an immediate commit,
   * since the sender is waiting.
   */
  void respond(UUID messageId, Map<String, Counts> counts, Map<String, Long> purged) {
    sendResponse(
        new ControlResponse(messageId, partitionNumber, metadata.version, counts, purged, null));
  }

  void respondWithChecksum(UUID messageId, RangeChecksumRequest request) {
    RangeChecksumRequest.Result result =
        request.execute(getTableState(TableNumbers.of(request.table())), partitionNumber);
    sendResponse(
        new ControlResponse(
            messageId, partitionNumber, metadata.version, Map.of(), Map.of(), result));
  }

  private void sendResponse(ControlResponse response) {
    byte[] responseBytes = Json.write(response).getBytes(UTF_8);
    createOutput(topologyContext.topics().getControlResponseTopic(), NodeNames.RECEIPTS)
        .accept(responseBytes);
    context.commit();
  }
}
