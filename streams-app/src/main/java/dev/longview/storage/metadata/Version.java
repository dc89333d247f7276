package dev.longview.storage.metadata;

import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;

/**
 * A consistent snapshot of all tables: the history records whose provenance version is at most
 * {@code number}. It is written, keyed by its number, once every partition has committed the
 * version.
 *
 * @param load the id of the write operation that committed it
 */
public record Version(long number, Instant createdAt, long load) {

  public static Optional<Version> findCurrent(MetadataStore metadataStore) {
    return metadataStore.getAll(MetadataTypes.VERSION).stream()
        .max(Comparator.comparingLong(Version::number));
  }

  /** Returns 0 before the first version. */
  public static long getCurrentNumber(MetadataStore metadataStore) {
    return findCurrent(metadataStore).map(Version::number).orElse(0L);
  }
}
