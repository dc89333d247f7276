package dev.longview.runtime.encryption;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.KeyringFingerprint;
import dev.longview.storage.metadata.MetadataTypes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Locates, creates and rotates a history's keyring. Once any value has been encrypted, a missing
 * keyring is an error.
 */
public final class KeyringManager {
  private final HistoryRuntime runtime;

  public KeyringManager(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  public Path resolveKeyringFile() {
    return runtime
        .getSettings()
        .keyring()
        .orElseGet(() -> runtime.getDataDirectory().getRoot().resolve("keyring.json"));
  }

  /**
   * Returns the cipher for secure columns. Creates the keyring if the history is embedded and has
   * none yet.
   */
  public ColumnCipher createColumnCipher() {
    boolean isFirstUse =
        KeyringFingerprint.of(runtime.getKafkaRuntimeWithoutApplyingSettings().getMetadataStore())
            .isEmpty();
    return new ColumnCipher(
        isFirstUse
            ? withWriterLock(() -> openKeyring(runtime.getSettings().kafka().isEmbedded()))
            : openKeyring(false));
  }

  /** Creates the first keyring, or registers the existing keyring file. */
  public KeyringFingerprint createKeyring() {
    return withWriterLock(() -> openKeyring(true)).computeFingerprint();
  }

  /** Adds an encryption key, with which all later values are encrypted. */
  public KeyringFingerprint rotateKey() {
    return withWriterLock(
            () -> {
              Keyring rotated = openKeyring(false).withNewEncryptionKey();
              rotated.write(resolveKeyringFile());
              return recordFingerprint(rotated);
            })
        .computeFingerprint();
  }

  private Keyring openKeyring(boolean mayCreate) {
    Optional<KeyringFingerprint> storedFingerprint =
        KeyringFingerprint.of(runtime.getKafkaRuntimeWithoutApplyingSettings().getMetadataStore());
    if (Files.exists(resolveKeyringFile())) {
      Keyring keyring = Keyring.read(resolveKeyringFile());
      storedFingerprint.ifPresent(
          expected -> checkFingerprint(keyring.computeFingerprint(), expected));
      return recordFingerprint(keyring);
    }
    if (storedFingerprint.isPresent()) {
      throw new LongviewException(
          "The secure columns need their keyring, and "
              + resolveKeyringFile()
              + " is missing. Put your copy there, or name it with the setting keyring.");
    }
    if (!mayCreate) {
      throw new InvalidInputException(
          "This history has no keyring yet. Run `longview keys create`, and give its file to every instance.");
    }
    Keyring created = Keyring.generate();
    created.write(resolveKeyringFile());
    runtime.printMessage(
        "Created the keyring "
            + resolveKeyringFile()
            + ". Keep a copy apart from your backups: without it, the secure columns can never be read.");
    return recordFingerprint(created);
  }

  private void checkFingerprint(KeyringFingerprint actual, KeyringFingerprint expected) {
    if (!actual.fingerprint().equals(expected.fingerprint())) {
      throw new LongviewException(
          resolveKeyringFile() + " is the keyring of another history. Put this one's there.");
    }
    if (!actual.keyIds().containsAll(expected.keyIds())) {
      throw new LongviewException(
          resolveKeyringFile() + " dates from before the last rotation. Put the newer copy there.");
    }
  }

  private Keyring recordFingerprint(Keyring keyring) {
    KafkaMetadataStore metadataStore =
        runtime.getKafkaRuntimeWithoutApplyingSettings().getMetadataStore();
    if (!KeyringFingerprint.of(metadataStore).equals(Optional.of(keyring.computeFingerprint()))) {
      metadataStore.put(MetadataTypes.KEYRING, KeyringFingerprint.ID, keyring.computeFingerprint());
    }
    return keyring;
  }

  private Keyring withWriterLock(Supplier<Keyring> action) {
    return runtime.getKafkaRuntimeWithoutApplyingSettings().getWriterLock().callWithLock(action);
  }
}
