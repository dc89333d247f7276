package dev.longview.runtime;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.TopicSetup;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.ReplacedTables;
import java.util.List;

/**
 * Applies the changes of {@link Catalog} to a running history: its topics, schemas and retention.
 */
public final class TableDefiner {
  private final KafkaRuntime kafkaRuntime;
  private final KafkaMetadataStore metadataStore;
  private final TopicSetup topicSetup;

  TableDefiner(KafkaRuntime kafkaRuntime, TopicSetup topicSetup) {
    this.kafkaRuntime = kafkaRuntime;
    this.topicSetup = topicSetup;
    metadataStore = kafkaRuntime.getMetadataStore();
  }

  /**
   * Adds each of {@code tables} that the history lacks, and changes the stored definition of each
   * that differs. Call it before a load sends their rows. It acquires the writer lock.
   *
   * <p>A table that is added here has no input topic. The topology is therefore unchanged, and
   * every running instance learns of the table from the first batch that has its rows.
   *
   * @throws InvalidInputException if the stored rows couldn't be read under a changed definition
   */
  public void defineTables(List<TableDefinition> tables) {
    try (var _ = kafkaRuntime.getWriterLock().acquire()) {
      List<Catalog.Change> changes = Catalog.listRuntimeChanges(metadataStore, tables);
      if (!changes.isEmpty()) {
        applyChanges(changes);
        kafkaRuntime.reconcileRetention();
      }
    }
  }

  /** Throws as {@link #defineTables} would, and stores nothing. */
  public void checkDefinition(TableDefinition table) {
    var _ =
        Catalog.checkChanges(
            metadataStore, Catalog.listRuntimeChanges(metadataStore, List.of(table)));
  }

  /**
   * Like {@link #defineTables}, for only those of a backup's {@code tables} that are not stored.
   */
  public void registerMissingTables(List<TableDefinition> tables) {
    tables.forEach(table ->
        metadataStore
            .get(MetadataTypes.TABLE, table.name())
            .ifPresent(stored -> ReplacedTables.checkSameOrigin(stored.definition(), table)));
    defineTables(
        tables.stream()
            .filter(table -> metadataStore.get(MetadataTypes.TABLE, table.name()).isEmpty())
            .toList());
  }

  void applyChanges(List<Catalog.Change> changes) {
    Catalog.applyChanges(
        metadataStore,
        changes,
        kafkaRuntime.getRegistry(),
        kafkaRuntime.getKafkaClients().getTopics(),
        tables -> topicSetup.ensureTopics(tables, kafkaRuntime.getPartitionCount()));
  }
}
