package dev.longview.streams.dedup;

import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.streams.policy.ErasureFilter;
import dev.longview.streams.policy.PolicySnapshot;
import dev.longview.streams.state.BlockStore;
import dev.longview.streams.state.OrderedKeyValueStore;

/**
 * One table's state on one partition, with the components that deduplicate its rows. Not
 * thread-safe.
 */
public record TableState(
    TableDefinition definition,
    BlockStore blockStore,
    MergeStrategy mergeStrategy,
    RowDecoder decoder,
    ErasureFilter erasures) {

  public static TableState open(
      StoredTable table,
      OrderedKeyValueStore store,
      PolicySnapshot policies,
      SchemaRegistry registry) {
    TableDefinition definition = table.definition();
    return new TableState(
        definition,
        new BlockStore(store, TableNumbers.of(table.getName()), definition),
        MergeStrategy.of(table, registry),
        new RowDecoder(definition, registry),
        policies.createErasureFilter(definition));
  }
}
