package dev.longview.storage.metadata;

import static dev.longview.schema.table.BuiltInTables.OPENS;
import static dev.longview.schema.table.BuiltInTables.OPEN_EVENTS;

import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.Set;

/** Migrates the metadata of a history or a backup that has no table {@code open_events}. */
public final class OpenEventsMigration {
  private OpenEventsMigration() {}

  static boolean isRequired(MetadataStore metadataStore) {
    Set<String> tables = metadataStore.getJsonById(MetadataTypes.TABLE.name()).keySet();
    return tables.contains(OPENS.name()) && !tables.contains(OPEN_EVENTS.name());
  }

  /**
   * Returns the entries to store atomically with the table's definition: a pending {@link
   * TableSeed}, and the retention that the table inherits. The batch is empty if the table is
   * already stored, or is not among {@code configuredTables}.
   */
  public static MetadataBatch createBatch(
      MetadataStore metadataStore, List<TableDefinition> configuredTables) {
    MetadataBatch batch = new MetadataBatch();
    if (!isRequired(metadataStore) || !configuredTables.contains(OPEN_EVENTS)) {
      return batch;
    }
    String name = OPEN_EVENTS.name();
    batch.put(MetadataTypes.TABLE_SEED, TableSeed.ID, TableSeed.find(metadataStore).orElseThrow());
    EffectiveRetention.find(metadataStore, name)
        .ifPresent(retention -> batch.put(MetadataTypes.RETENTION, name, retention));

    return batch;
  }

  /**
   * Returns the metadata of a backup, with the entries of {@link #createBatch} applied. An existing
   * seed becomes pending, because the version that was backed up may precede its rows. The
   * retention of the {@linkplain ReplacedTables#listNewlyReplacedNames newly replaced} tables is
   * left out.
   */
  public static List<MetadataRecord> migrateRecords(
      List<MetadataRecord> records, List<TableDefinition> configuredTables) {
    MetadataStore backup = MetadataStore.of(records);
    MetadataBatch migrated = new MetadataBatch().copyRecords(records);
    backup
        .get(MetadataTypes.TABLE_SEED, TableSeed.ID)
        .ifPresent(seed -> migrated.put(MetadataTypes.TABLE_SEED, TableSeed.ID, seed.toPending()));
    List<String> replacedNames = ReplacedTables.listNewlyReplacedNames(backup, configuredTables);
    return migrated
        .copyRecords(createBatch(backup, configuredTables).toRecords())
        .toRecords()
        .stream()
        .filter(record ->
            !(record.kind().equals(MetadataTypes.RETENTION.name())
                && replacedNames.contains(record.id())))
        .toList();
  }
}
