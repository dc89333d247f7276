package dev.longview.service.delivery.iceberg;

import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.util.Optional;
import org.apache.iceberg.Table;

/** Finds the tables that a delivery must not overwrite without the user's confirmation. */
final class OwnershipCheck {
  private OwnershipCheck() {}

  /**
   * Returns why {@code table} may hold rows that the history lacks, of which it may be the last
   * copy. The reason completes a sentence whose subject is the table.
   */
  static Optional<String> findConflict(Table table, MetadataStore metadataStore) {
    String owner = table.properties().get(Warehouse.HISTORY_PROPERTY);
    if (owner == null) {
      return Optional.empty();
    }
    if (!owner.equals(HistoryManifest.of(metadataStore).orElseThrow().id())) {
      return Optional.of("belongs to another history, or to this one before it was restored");
    }
    return DeliveredVersion.readCurrent(table)
        .flatMap(delivered -> {
          if (!delivered.isKnownTo(metadataStore)) {
            return Optional.of(
                "holds a version %d that this history did not commit"
                    .formatted(delivered.version()));
          }
          boolean hasLostRows =
              metadataStore.getAllById(MetadataTypes.REPAIR).entrySet().stream()
                  .anyMatch(repair ->
                      repair.getValue().lostRows() > 0
                          && !delivered.repairs().contains(repair.getKey()));
          return hasLostRows
              ? Optional.of("was delivered before a repair that lost rows")
              : Optional.empty();
        });
  }
}
