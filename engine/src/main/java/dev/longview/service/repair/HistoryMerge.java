package dev.longview.service.repair;

import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.streams.policy.PolicySnapshot;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;

/**
 * Merges the surviving copies of every table, key by key, with one external sort. Kafka's records
 * and the read model supply the rows. The state store's changelog identifies the rows that are in
 * neither.
 */
final class HistoryMerge {
  /** Receives the merged records of each key, oldest first. */
  interface Sink {
    void write(TopicPartition partition, byte[] key, List<Revision> revisions);
  }

  private final SurvivingCopies survivingCopies;
  private final PolicySnapshot policies;
  private final SchemaRegistry registry;
  private final Path scratchDirectory;
  private final Map<Long, TableMerge> tables = new TreeMap<>();

  HistoryMerge(
      SurvivingCopies survivingCopies,
      PolicySnapshot policies,
      SchemaRegistry registry,
      ZoneId zone,
      Instant now,
      Path scratchDirectory) {
    this.survivingCopies = survivingCopies;
    this.policies = policies;
    this.registry = registry;
    this.scratchDirectory = scratchDirectory;
    for (StoredTable table : policies.getTables()) {
      tables.put(
          TableNumbers.of(table.getName()),
          new TableMerge(table, survivingCopies, policies, registry, zone, now));
    }
  }

  List<TableOutcome> run(Sink sink) {
    try (SurvivingRecordSorter sorter =
        new SurvivingRecordSorter(
            survivingCopies, registry, policies.getPartitionCount(), scratchDirectory)) {
      tables.values().forEach(merge -> sorter.addKafkaRecords(merge.getTable()));
      survivingCopies.readModel().ifPresent(model -> addReadModel(model, sorter));
      addState(sorter);
      sorter.forEachKey(group -> getTableMerge(group.tableNumber).mergeKey(group, sink));
    }
    return tables.values().stream().map(TableMerge::computeOutcome).toList();
  }

  private void addReadModel(ReadModel model, SurvivingRecordSorter sorter) {
    for (TableDefinition table : model.read(Snapshot::listTables)) {
      getTableMerge(TableNumbers.of(table.name()))
          .setModelReadable(sorter.addModelRecords(model, table));
    }
  }

  private void addState(SurvivingRecordSorter sorter) {
    boolean stateIsIntact =
        policies.requiresRebuildMarker()
            && !survivingCopies.isDamaged(survivingCopies.topics().getChangelogTopic());
    for (int partition = 0; partition < policies.getPartitionCount(); partition++) {
      stateIsIntact &=
          sorter.addStateEntries(partition, number -> getTableMerge(number).getTable());
    }
    for (TableMerge merge : tables.values()) {
      merge.setStateIntact(stateIsIntact);
    }
  }

  private TableMerge getTableMerge(long tableNumber) {
    TableMerge merge = tables.get(tableNumber);
    if (merge == null) {
      throw Repair.createMissingMetadataException("the definition of a table");
    }
    return merge;
  }
}
