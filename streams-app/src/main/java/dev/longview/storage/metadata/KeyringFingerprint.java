package dev.longview.storage.metadata;

import java.util.List;
import java.util.Optional;

/**
 * Distinguishes the history's keyring from any other keyring, and from an outdated copy of itself.
 * It contains no secret.
 *
 * @param keyIds the ids of the encryption keys, oldest first
 */
public record KeyringFingerprint(String fingerprint, List<Long> keyIds) {
  public static final String ID = "secure";

  public static Optional<KeyringFingerprint> of(MetadataStore metadataStore) {
    return metadataStore.get(MetadataTypes.KEYRING, ID);
  }
}
