package dev.longview.runtime;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.Settings;
import dev.longview.config.TableSettings;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.kafka.TopicSetup;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.OpenEventsMigration;
import dev.longview.storage.metadata.ReplacedTables;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.streams.policy.SubjectDeclarations;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Adds tables to the metadata store, and updates their definitions. A table is never dropped. The
 * configured tables are stored at startup, except the on-demand ones, which their first write adds.
 */
final class Catalog {
  /** A definition to store. See {@link StoredTable#noInput}. */
  record Change(TableDefinition definition, boolean staticSchema, boolean noInput) {}

  private Catalog() {}

  static boolean isCurrent(MetadataStore metadataStore, Settings settings) {
    return listConfiguredChanges(metadataStore, settings).isEmpty();
  }

  /** Lists the configured tables that are new or changed. */
  static List<Change> listConfiguredChanges(MetadataStore metadataStore, Settings settings) {
    Map<String, StoredTable> storedTables = metadataStore.getAllById(MetadataTypes.TABLE);
    List<Change> changes = new ArrayList<>();
    for (TableSettings table : settings.tables()) {
      TableDefinition definition = table.definition();
      StoredTable stored = storedTables.get(definition.name());
      boolean needsInput =
          !definition.onDemand() || settings.kafka().inputTables().contains(definition.name());
      if (!needsInput && ReplacedTables.isUnused(metadataStore, definition)) {
        continue;
      }
      boolean noInput = !needsInput && (stored == null || stored.noInput());
      if (stored == null
          || !stored.definition().equals(definition)
          || stored.noInput() != noInput) {
        changes.add(new Change(definition, table.staticSchema(), noInput));
      }
    }
    return changes;
  }

  /** Lists those of {@code tables} that are new or changed. None of them gains an input topic. */
  static List<Change> listRuntimeChanges(
      MetadataStore metadataStore, List<TableDefinition> tables) {
    List<Change> changes = new ArrayList<>();
    for (TableDefinition table : tables) {
      Optional<StoredTable> stored = metadataStore.get(MetadataTypes.TABLE, table.name());
      if (stored.filter(previous -> previous.definition().equals(table)).isEmpty()) {
        changes.add(new Change(table, false, stored.map(StoredTable::noInput).orElse(true)));
      }
    }
    return changes;
  }

  /**
   * Registers the schemas of {@code changes}, and stores the tables atomically with the columns
   * that they drop.
   *
   * @param ensureTopics receives every table of the history, before the changed ones are stored
   * @throws InvalidInputException if the stored rows couldn't be read under a changed definition
   */
  static void applyChanges(
      KafkaMetadataStore metadataStore,
      List<Change> changes,
      SchemaRegistry registry,
      Topics topics,
      Consumer<List<TopicSetup.TableTopics>> ensureTopics) {
    Map<String, Column> droppedColumns = checkChanges(metadataStore, changes);
    Map<String, StoredTable> changedTables = new HashMap<>();
    for (Change change : changes) {
      TableDefinition table = change.definition();
      int schemaId =
          registry.register(topics.getSchemaSubject(table.name()), AvroSchemas.of(table));
      changedTables.put(table.name(), new StoredTable(table, schemaId, change.noInput()));
    }
    Map<String, StoredTable> allTables =
        new TreeMap<>(metadataStore.getAllById(MetadataTypes.TABLE));
    allTables.putAll(changedTables);
    ensureTopics.accept(allTables.values().stream().map(StoredTable::toTopics).toList());
    List<TableDefinition> definitions = changes.stream().map(Change::definition).toList();
    metadataStore.write(
        OpenEventsMigration.createBatch(metadataStore, definitions)
            .removeAll(
                MetadataTypes.RETENTION,
                ReplacedTables.listNewlyReplacedNames(metadataStore, definitions))
            .putAll(MetadataTypes.DROPPED_COLUMN, droppedColumns)
            .putAll(MetadataTypes.TABLE, changedTables));
  }

  /**
   * Validates {@code changes} without storing anything, and returns the columns that they drop.
   *
   * @throws InvalidInputException if the stored rows couldn't be read under a changed definition
   */
  static Map<String, Column> checkChanges(MetadataStore metadataStore, List<Change> changes) {
    checkTableNumbers(metadataStore, changes);
    Map<String, Column> droppedColumns = new HashMap<>();
    for (Change change : changes) {
      TableDefinition table = change.definition();
      Optional<StoredTable> stored = metadataStore.get(MetadataTypes.TABLE, table.name());
      if (stored.isPresent()) {
        ReplacedTables.checkSameOrigin(stored.get().definition(), table);
        SchemaChange schemaChange = new SchemaChange(stored.get().definition(), table);
        schemaChange.checkCompatibility(change.staticSchema(), metadataStore);
        droppedColumns.putAll(schemaChange.getDroppedColumns());
      } else {
        SubjectDeclarations.checkNewTable(table);
      }
    }
    return droppedColumns;
  }

  private static void checkTableNumbers(MetadataStore metadataStore, List<Change> changes) {
    Set<String> names =
        new LinkedHashSet<>(metadataStore.getJsonById(MetadataTypes.TABLE.name()).keySet());
    changes.forEach(change -> names.add(change.definition().name()));
    Map<Long, String> namesByNumber = new HashMap<>();
    for (String name : names) {
      String collidingName = namesByNumber.put(TableNumbers.of(name), name);
      if (collidingName != null) {
        throw new InvalidInputException(
            "The table names %s and %s have the same checksum. Rename the new one."
                .formatted(name, collidingName));
      }
    }
  }
}
