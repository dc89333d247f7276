package dev.longview.storage.metadata;

import dev.longview.schema.table.BuiltInTables;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Records that {@code open_events} was added to an existing history, and so starts from the rows of
 * {@code opens} and {@code last_opens}. A history that was created with the table has no entry.
 *
 * @param lastLoadId the latest load that ran without the table
 * @param latestLiveEvent the latest event time that producers had sent when the table was first
 *     seeded; null before that, and the epoch if they had sent none
 * @param firstVersion the first version that contains the seed rows; null until all are stored
 */
public record TableSeed(
    long lastLoadId, @Nullable Instant latestLiveEvent, @Nullable Long firstVersion) {
  public static final String ID = BuiltInTables.OPEN_EVENTS.name();

  /** Returns the stored entry, or the entry that the upgrade of this history will store. */
  public static Optional<TableSeed> find(MetadataStore metadataStore) {
    return OpenEventsMigration.isRequired(metadataStore)
        ? Optional.of(new TableSeed(WriteOperation.getLastId(metadataStore), null, null))
        : metadataStore.get(MetadataTypes.TABLE_SEED, ID);
  }

  /** Whether {@code source} of {@code load} had opens that the table did not receive. */
  public boolean hasMissed(WriteOperation load, WriteOperation.Source source) {
    return load.id() <= lastLoadId && source.tables().contains(BuiltInTables.OPENS.name());
  }

  /** Returns a copy that makes the next writer seed the table again. */
  public TableSeed toPending() {
    return new TableSeed(lastLoadId, latestLiveEvent, null);
  }
}
