package dev.longview.storage.metadata;

import dev.longview.common.errors.LongviewException;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;

/**
 * The properties that are fixed when a history is created.
 *
 * @param id uniquely identifies this history, so that a data directory is never reused for another
 * @param format the storage format version of topics, keys, state and metadata
 * @param digestKey the key for the digests of erased subjects, in hexadecimal
 */
public record HistoryManifest(
    String id, int format, int partitions, String digestKey, Instant createdAt) {
  public static final String ID = "history";
  public static final int FORMAT = 2;

  public static HistoryManifest create(int partitions, Instant now) {
    byte[] key = new byte[32];
    new SecureRandom().nextBytes(key);
    return new HistoryManifest(
        UUID.randomUUID().toString(), FORMAT, partitions, HexFormat.of().formatHex(key), now);
  }

  public static Optional<HistoryManifest> of(MetadataStore metadataStore) {
    return metadataStore.get(MetadataTypes.MANIFEST, ID);
  }

  /** {@link OpenEventsMigration} and {@code ErasureMigration} convert the other entries. */
  public HistoryManifest withCurrentFormat() {
    return new HistoryManifest(id, FORMAT, partitions, digestKey, createdAt);
  }

  public void checkFormat() {
    if (format > FORMAT) {
      throw new LongviewException(
          "This history is stored in format %d, and this Longview reads up to %d. Upgrade Longview."
              .formatted(format, FORMAT));
    }
  }
}
