package dev.longview.streams.dedup;

import dev.longview.storage.metadata.HistoryManifest;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * Hashes history keys for {@link DuplicateRecord}, salted with the history's digest key. The hashes
 * are stored, so the algorithm must not change. Not thread-safe.
 */
public final class KeyHasher {
  /** With a key of up to 39 bytes, the input then fits in one SHA-256 block. */
  private static final int SALT_BYTES = 16;

  private final MessageDigest digest;
  private final byte[] salt;

  public KeyHasher(HistoryManifest manifest) {
    salt = Arrays.copyOf(HexFormat.of().parseHex(manifest.digestKey()), SALT_BYTES);
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  public long hashKey(byte[] historyKey) {
    digest.update(salt);
    return ByteBuffer.wrap(digest.digest(historyKey)).getLong();
  }
}
