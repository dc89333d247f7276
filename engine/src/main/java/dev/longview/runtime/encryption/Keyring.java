package dev.longview.runtime.encryption;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.crypto.tink.Aead;
import com.google.crypto.tink.InsecureSecretKeyAccess;
import com.google.crypto.tink.KeysetHandle;
import com.google.crypto.tink.RegistryConfiguration;
import com.google.crypto.tink.TinkJsonProtoKeysetFormat;
import com.google.crypto.tink.aead.AeadConfig;
import com.google.crypto.tink.aead.PredefinedAeadParameters;
import com.google.crypto.tink.prf.PredefinedPrfParameters;
import com.google.crypto.tink.prf.PrfConfig;
import com.google.crypto.tink.prf.PrfSet;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.storage.metadata.KeyringFingerprint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.utils.Utils;

/**
 * The keys of the secure columns, as two Tink keysets. Values are encrypted under the newest
 * encryption key. The digest key never changes, so equal values stay equal across rotations.
 */
final class Keyring {
  private static final int DIGEST_BYTES = 16;

  /** The JSON content of the keyring file. */
  record KeyringFile(JsonNode encryption, JsonNode digest) {}

  private interface CryptoOperation<T> {
    T run() throws GeneralSecurityException;
  }

  static {
    callUnchecked(() -> {
      AeadConfig.register();
      PrfConfig.register();
      return true;
    });
  }

  private final KeysetHandle encryptionKeys;
  private final KeysetHandle digestKey;
  private final Aead aead;
  private final PrfSet digestPrfs;

  private Keyring(KeysetHandle encryptionKeys, KeysetHandle digestKey)
      throws GeneralSecurityException {
    this.encryptionKeys = encryptionKeys;
    this.digestKey = digestKey;
    aead = encryptionKeys.getPrimitive(RegistryConfiguration.get(), Aead.class);
    digestPrfs = digestKey.getPrimitive(RegistryConfiguration.get(), PrfSet.class);
  }

  static Keyring generate() {
    return callUnchecked(() ->
        new Keyring(
            KeysetHandle.generateNew(
                PredefinedAeadParameters.AES256_GCM, RegistryConfiguration.get()),
            KeysetHandle.generateNew(
                PredefinedPrfParameters.HMAC_SHA256_PRF, RegistryConfiguration.get())));
  }

  static Keyring read(Path file) {
    try {
      KeyringFile keyringFile = Json.read(Files.readString(file), KeyringFile.class);
      return new Keyring(parseKeyset(keyringFile.encryption()), parseKeyset(keyringFile.digest()));
    } catch (IOException | GeneralSecurityException | RuntimeException e) {
      // The cause is omitted, since its message may quote key material.
      throw new LongviewException(
          "Can't read the keyring " + file + ". Put your copy of it there.");
    }
  }

  /** Replaces {@code file} atomically, after the new content has been synced to disk. */
  void write(Path file) {
    KeyringFile keyringFile =
        callUnchecked(
            () -> new KeyringFile(serializeKeyset(encryptionKeys), serializeKeyset(digestKey)));
    try {
      Path directory = file.toAbsolutePath().resolveSibling("");
      Path temporaryFile = Files.createTempFile(directory, "keyring", null);
      Files.writeString(
          temporaryFile,
          Json.write(keyringFile),
          StandardOpenOption.WRITE,
          StandardOpenOption.SYNC);
      Files.move(temporaryFile, file, StandardCopyOption.ATOMIC_MOVE);
      Utils.flushDir(directory);
    } catch (IOException e) {
      throw new LongviewException("Can't write the keyring " + file + ": " + e, e);
    }
  }

  /**
   * Returns a copy with a new primary encryption key. The old keys are retained to decrypt existing
   * values.
   */
  Keyring withNewEncryptionKey() {
    return callUnchecked(() ->
        new Keyring(
            KeysetHandle.newBuilder(encryptionKeys)
                .addEntry(
                    KeysetHandle.generateEntryFromParameters(PredefinedAeadParameters.AES256_GCM)
                        .withRandomId()
                        .makePrimary())
                .build(),
            digestKey));
  }

  KeyringFingerprint computeFingerprint() {
    List<Long> keyIds =
        IntStream.range(0, encryptionKeys.size())
            .mapToObj(index -> Integer.toUnsignedLong(encryptionKeys.getAt(index).getId()))
            .toList();
    return new KeyringFingerprint(
        HexFormat.of().formatHex(computeDigest("keyring".getBytes(UTF_8))), keyIds);
  }

  byte[] computeDigest(byte[] content) {
    return callUnchecked(() -> digestPrfs.computePrimary(content, DIGEST_BYTES));
  }

  byte[] encrypt(byte[] content, byte[] associatedData) {
    return callUnchecked(() -> aead.encrypt(content, associatedData));
  }

  byte[] decrypt(byte[] ciphertext, byte[] associatedData) throws GeneralSecurityException {
    return aead.decrypt(ciphertext, associatedData);
  }

  private static KeysetHandle parseKeyset(JsonNode keyset) throws GeneralSecurityException {
    return TinkJsonProtoKeysetFormat.parseKeyset(
        keyset.toString(), RegistryConfiguration.get(), InsecureSecretKeyAccess.get());
  }

  private static JsonNode serializeKeyset(KeysetHandle keyset) throws GeneralSecurityException {
    return Json.read(
        TinkJsonProtoKeysetFormat.serializeKeyset(
            keyset, RegistryConfiguration.get(), InsecureSecretKeyAccess.get()),
        JsonNode.class);
  }

  private static <T> T callUnchecked(CryptoOperation<T> operation) {
    try {
      return operation.run();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
