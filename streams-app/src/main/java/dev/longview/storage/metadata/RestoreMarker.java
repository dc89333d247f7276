package dev.longview.storage.metadata;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.longview.common.errors.LongviewException;
import java.util.Optional;

/**
 * Marks a restore that has started and not finished. Until it finishes, the metadata store
 * references rows that may be missing, so no other command may use the history.
 *
 * @param backup the checksum of the backup's manifest
 */
public record RestoreMarker(String backup, @JsonProperty("folder") String directory) {
  public static final String ID = "unfinished";

  public static Optional<RestoreMarker> find(MetadataStore metadataStore) {
    return metadataStore.get(MetadataTypes.RESTORE_MARKER, ID);
  }

  public LongviewException toException() {
    return new LongviewException(
        "A restore into this history hasn't finished. Run `longview restore %s` to finish it."
            .formatted(directory));
  }
}
