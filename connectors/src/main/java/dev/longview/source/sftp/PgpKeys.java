package dev.longview.source.sftp;

import dev.longview.common.errors.InvalidInputException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.bouncycastle.openpgp.PGPCompressedData;
import org.bouncycastle.openpgp.PGPEncryptedData;
import org.bouncycastle.openpgp.PGPEncryptedDataList;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.PGPKeyPair;
import org.bouncycastle.openpgp.PGPLiteralData;
import org.bouncycastle.openpgp.PGPObjectFactory;
import org.bouncycastle.openpgp.PGPPublicKeyEncryptedData;
import org.bouncycastle.openpgp.PGPSecretKey;
import org.bouncycastle.openpgp.PGPSecretKeyRing;
import org.bouncycastle.openpgp.PGPUtil;
import org.bouncycastle.openpgp.bc.BcPGPObjectFactory;
import org.bouncycastle.openpgp.bc.BcPGPSecretKeyRingCollection;
import org.bouncycastle.openpgp.operator.PBESecretKeyDecryptor;
import org.bouncycastle.openpgp.operator.bc.BcPBESecretKeyDecryptorBuilder;
import org.bouncycastle.openpgp.operator.bc.BcPGPDigestCalculatorProvider;
import org.bouncycastle.openpgp.operator.bc.BcPublicKeyDataDecryptorFactory;

/**
 * Holds the user's unlocked PGP secret keys, and decrypts files with them. Signatures are not
 * verified.
 */
final class PgpKeys {
  /** Deflate's maximum compression ratio. Only a decompression bomb exceeds it. */
  private static final long MAX_EXPANSION_RATIO = 1032;

  private final Map<Long, PGPKeyPair> keyPairsById = new HashMap<>();

  PgpKeys(KeyFile key) {
    String errorMessage =
        ("sources.sftp.pgp_key: %s can't be read as a PGP secret key. Write it with gpg"
                + " --export-secret-keys, and check pgp_passphrase.")
            .formatted(key.file());
    PBESecretKeyDecryptor keyDecryptor =
        new BcPBESecretKeyDecryptorBuilder(new BcPGPDigestCalculatorProvider())
            .build(Objects.requireNonNullElse(key.passphrase(), "").toCharArray());
    try (InputStream in = Files.newInputStream(key.file())) {
      for (PGPSecretKeyRing ring : new BcPGPSecretKeyRingCollection(PGPUtil.getDecoderStream(in))) {
        for (PGPSecretKey secretKey : ring) {
          if (!secretKey.isPrivateKeyEmpty() && secretKey.getPublicKey().isEncryptionKey()) {
            keyPairsById.put(secretKey.getKeyID(), secretKey.extractKeyPair(keyDecryptor));
          }
        }
      }
    } catch (IOException | PGPException e) {
      throw new InvalidInputException(errorMessage, e);
    }
    if (keyPairsById.isEmpty()) {
      throw new InvalidInputException(errorMessage);
    }
  }

  /**
   * Decrypts {@code encryptedFile}, ASCII-armored or binary, to {@code plaintextFile}.
   *
   * @throws PGPException if it is not encrypted for these keys, or was altered; {@code
   *     plaintextFile} is then unusable
   */
  void decrypt(Path encryptedFile, Path plaintextFile) throws IOException, PGPException {
    try (InputStream in = new BufferedInputStream(Files.newInputStream(encryptedFile))) {
      PGPObjectFactory packets = new BcPGPObjectFactory(PGPUtil.getDecoderStream(in));
      for (PGPEncryptedData candidate : readNextPacket(packets, PGPEncryptedDataList.class)) {
        if (candidate instanceof PGPPublicKeyEncryptedData data) {
          PGPKeyPair key = keyPairsById.get(data.getKeyIdentifier().getKeyId());
          if (key != null) {
            decryptAndVerify(
                data, key, plaintextFile, Files.size(encryptedFile) * MAX_EXPANSION_RATIO);
            return;
          }
        }
      }
    }
    throw new PGPException("it was encrypted for another key");
  }

  private static void decryptAndVerify(
      PGPPublicKeyEncryptedData data, PGPKeyPair key, Path plaintextFile, long maxBytes)
      throws IOException, PGPException {
    InputStream decrypted = data.getDataStream(new BcPublicKeyDataDecryptorFactory(key));
    InputStream content =
        readNextPacket(new BcPGPObjectFactory(decrypted), PGPLiteralData.class).getInputStream();
    if (!BoundedCopy.copy(content, plaintextFile, maxBytes)) {
      throw new PGPException("it unpacks to over " + MAX_EXPANSION_RATIO + " times its size");
    }
    if (data.isIntegrityProtected() && !data.verify()) {
      throw new PGPException("it was altered after it was encrypted");
    }
  }

  /**
   * Returns the next packet of {@code packetType}, skipping marker and signature packets and
   * descending into compressed data.
   */
  private static <T> T readNextPacket(PGPObjectFactory packets, Class<T> packetType)
      throws IOException, PGPException {
    PGPObjectFactory source = packets;
    for (Object packet = source.nextObject(); packet != null; packet = source.nextObject()) {
      if (packetType.isInstance(packet)) {
        return packetType.cast(packet);
      }
      if (packet instanceof PGPCompressedData compressed && source.equals(packets)) {
        source = new BcPGPObjectFactory(compressed.getDataStream());
      }
    }
    throw new PGPException("it is not an encrypted PGP file");
  }
}
