package dev.longview.streams;

import dev.longview.internal.CommitHook;
import dev.longview.internal.KafkaVersion;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.streams.policy.PolicySnapshot;
import dev.longview.streams.processor.DeduplicationProcessor;
import dev.longview.streams.processor.NodeNames;
import dev.longview.streams.processor.RecordDestination;
import dev.longview.streams.processor.ReinitializingProcessor;
import dev.longview.streams.processor.RepartitionProcessor;
import dev.longview.streams.processor.RocksState;
import dev.longview.streams.processor.TopologyContext;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.Topology;

/**
 * Builds Longview's Kafka Streams topology. It is identical under the test driver, on the embedded
 * broker and on a cluster.
 *
 * <pre>
 * input.TABLE ─► identify ─► keyed ─► deduplicate ─► history.TABLE
 *                   │          ▲        │  │  └────► receipts, duplicates, partial-rows
 *             dead-letters   loads   state, and its purge
 * </pre>
 *
 * <p>External producers may use any key and partition. The {@code identify} nodes ({@link
 * RepartitionProcessor}) therefore compute each event's primary key, and write the event to the
 * partition of the keyed topic that owns that key. A load partitions its own rows, and writes
 * directly to the keyed topic.
 *
 * <p>The {@code deduplicate} node ({@link DeduplicationProcessor}) merges the rows into its state
 * store, writes the resulting changes to the history topics, and purges expired rows. It also
 * responds to control messages, on the receipts topic.
 *
 * <p>Both processors buffer rows, and a {@link CommitHook} flushes them in the transaction that
 * commits their input offsets.
 */
public final class LongviewTopology {
  private static final String DEDUPLICATE = "deduplicate";

  private LongviewTopology() {}

  public static Topology build(TopologyContext topologyContext) {
    KafkaVersion.checkTested();
    Topics topics = topologyContext.topics();
    Topology topology = new Topology();

    List<String> repartitionNodeNames = new ArrayList<>();
    PolicySnapshot policySnapshot = topologyContext.policyCache().getCurrent();
    for (StoredTable table : policySnapshot.getTables()) {
      if (table.hasInputTopic()) {
        String sourceName = "input-" + table.getName();
        String repartitionNode = "identify-" + table.getName();
        addSource(topology, sourceName, topics.getInputTopic(table.getName()));
        topology.addProcessor(
            repartitionNode,
            () ->
                new ReinitializingProcessor(
                    NodeNames.IDENTIFY_HOOK,
                    (context, punctuators) ->
                        new RepartitionProcessor(
                            context, punctuators, table, policySnapshot, topologyContext)),
            sourceName);
        repartitionNodeNames.add(repartitionNode);
      }
    }
    String[] repartitionNodes = repartitionNodeNames.toArray(String[]::new);
    topology.addStateStore(CommitHook.builder(NodeNames.IDENTIFY_HOOK), repartitionNodes);
    RecordDestination.addSink(topology, NodeNames.KEYED, repartitionNodes);
    RecordDestination.addSink(topology, NodeNames.DEAD_LETTERS, repartitionNodes);

    addSource(topology, "batches", topics.getKeyedTopic());
    topology.addProcessor(
        DEDUPLICATE,
        () ->
            new ReinitializingProcessor(
                NodeNames.DEDUPLICATE_HOOK,
                (context, punctuators) ->
                    new DeduplicationProcessor(context, punctuators, topologyContext)),
        "batches");
    topology.addStateStore(RocksState.createStoreBuilder(), DEDUPLICATE);
    topology.addStateStore(CommitHook.builder(NodeNames.DEDUPLICATE_HOOK), DEDUPLICATE);
    RecordDestination.addSink(topology, NodeNames.HISTORY, DEDUPLICATE);
    RecordDestination.addSink(topology, NodeNames.RECEIPTS, DEDUPLICATE);
    RecordDestination.addSink(topology, NodeNames.DUPLICATES, DEDUPLICATE);
    RecordDestination.addSink(topology, NodeNames.PARTIAL_ROWS, DEDUPLICATE);
    return topology;
  }

  private static void addSource(Topology topology, String name, String topic) {
    topology.addSource(name, new ByteArrayDeserializer(), new ByteArrayDeserializer(), topic);
  }
}
