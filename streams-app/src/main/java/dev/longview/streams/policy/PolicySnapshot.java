package dev.longview.streams.policy;

import dev.longview.common.errors.LongviewException;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.BatchHeader;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.metadata.ChangelogIdentity;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.storage.metadata.Version;
import java.time.ZoneId;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * An immutable snapshot of the metadata that the topology applies: tables, retention cutoffs and
 * erasures.
 */
public final class PolicySnapshot {
  private final HistoryManifest manifest;
  private final Map<Long, StoredTable> tables = new TreeMap<>();
  private final Cutoffs cutoffs;
  private final long currentVersion;
  private final boolean requiresRebuildMarker;

  private final ErasureIndex erasures;

  public PolicySnapshot(MetadataStore metadataStore, ZoneId zone) {
    this(metadataStore, zone, new ErasureIndex(metadataStore));
  }

  private PolicySnapshot(MetadataStore metadataStore, ZoneId zone, ErasureIndex erasures) {
    manifest = HistoryManifest.of(metadataStore).orElseThrow();
    metadataStore
        .getAll(MetadataTypes.TABLE)
        .forEach(table -> tables.put(TableNumbers.of(table.getName()), table));
    cutoffs = new Cutoffs(metadataStore, zone);
    currentVersion = Version.getCurrentNumber(metadataStore);
    requiresRebuildMarker = ChangelogIdentity.of(metadataStore).isPresent();
    this.erasures = erasures;
  }

  /** Returns a new snapshot, which shares this one's erasure index if no erasure has changed. */
  PolicySnapshot createSuccessor(MetadataStore metadataStore, ZoneId zone) {
    return new PolicySnapshot(
        metadataStore,
        zone,
        erasures.isCurrent(metadataStore) ? erasures : new ErasureIndex(metadataStore));
  }

  public HistoryManifest getManifest() {
    return manifest;
  }

  public int getPartitionCount() {
    return manifest.partitions();
  }

  public Collection<StoredTable> getTables() {
    return Collections.unmodifiableCollection(tables.values());
  }

  public StoredTable getTable(long tableNumber) {
    StoredTable table = tables.get(tableNumber);
    if (table == null) {
      throw new LongviewException("A batch references a table that is not in the metadata store.");
    }
    return table;
  }

  /**
   * Whether this snapshot has every table of {@code header}, with the schema id that the batch was
   * encoded with.
   */
  public boolean hasSchemasOf(BatchHeader header) {
    return header.schemaIds().entrySet().stream()
        .allMatch(entry ->
            tables.containsKey(entry.getKey())
                && getTable(entry.getKey()).schemaId() == entry.getValue());
  }

  public Cutoffs getCutoffs() {
    return cutoffs;
  }

  public long getCurrentVersion() {
    return currentVersion;
  }

  /**
   * Whether every state store must contain a rebuild marker. False under the test driver, whose
   * state is not restored from a changelog.
   */
  public boolean requiresRebuildMarker() {
    return requiresRebuildMarker;
  }

  public ErasureFilter createErasureFilter(TableDefinition table) {
    return new ErasureFilter(table, erasures, manifest);
  }
}
