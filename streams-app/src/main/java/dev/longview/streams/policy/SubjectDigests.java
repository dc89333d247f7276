package dev.longview.streams.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.HistoryManifest;
import java.security.GeneralSecurityException;
import java.text.Normalizer;
import java.util.HexFormat;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Computes the keyed digests that identify erased subjects. The digests are stored, so their format
 * must not change. Not thread-safe.
 */
public final class SubjectDigests {
  private static final String ALGORITHM = "HmacSHA256";
  private static final int FORMAT_1_DIGEST_BYTES = 16;

  /**
   * The stored length. With ten million digests, the probability that any of a billion other
   * identifiers matches one is below 1e-8.
   */
  static final int DIGEST_BYTES = 10;

  private final Mac mac;

  public SubjectDigests(HistoryManifest manifest) {
    try {
      mac = Mac.getInstance(ALGORITHM);
      mac.init(new SecretKeySpec(HexFormat.of().parseHex(manifest.digestKey()), ALGORITHM));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns the digest of a SubscriberKey or another subject, after {@link #normalizeName}. */
  public String digestName(String name) {
    return computeDigest("name:" + normalizeName(name));
  }

  /**
   * Strips and lower-cases a subject. The stored digests depend on the result, so it must not
   * change.
   */
  public static String normalizeName(String name) {
    return name.strip().toLowerCase(Locale.ROOT);
  }

  /**
   * Returns the digest of a SubscriberID, which matches a subscriber's rows that have no
   * SubscriberKey or a different one.
   */
  public String digestSubscriberId(long id) {
    return digestSubscriberId(Long.toString(id));
  }

  String digestSubscriberId(String id) {
    return computeDigest("id:" + id);
  }

  private String computeDigest(String text) {
    return HexFormat.of().formatHex(mac.doFinal(text.getBytes(UTF_8)), 0, FORMAT_1_DIGEST_BYTES);
  }

  /** Returns the digest of an identifier; null if {@code value} is not valid for {@code kind}. */
  byte @Nullable [] computeDigest(SubjectNames.Kind kind, String value) {
    String normalized = SubjectNames.normalize(kind, value);
    return normalized.isEmpty() ? null : computeMac(kind, normalized);
  }

  /**
   * Whether a request of {@code index} that contains the identifier satisfies {@code predicate}.
   */
  boolean anyMatch(
      ErasureIndex index,
      SubjectNames.Kind kind,
      String value,
      Predicate<ErasureRequest> predicate) {
    String normalized = SubjectNames.normalize(kind, value);
    if (!normalized.isEmpty() && index.anyMatch(computeMac(kind, normalized), predicate)) {
      return true;
    }
    if (kind != SubjectNames.Kind.KEY || !index.hasFormat1Requests()) {
      return false;
    }
    // Format 1 digested a key in the Unicode form in which it was given.
    return Stream.of(normalizeName(value), Normalizer.normalize(normalized, Normalizer.Form.NFD))
        .anyMatch(
            name -> !name.equals(normalized) && index.anyMatch(computeMac(kind, name), predicate));
  }

  String formatFileId(String relativePath) {
    return ErasureRedactor.PLACEHOLDER + computeDigest("file:" + relativePath);
  }

  private byte[] computeMac(SubjectNames.Kind kind, String normalized) {
    String prefix =
        switch (kind) {
          case KEY -> "name:";
          case SUBSCRIBER_ID -> "id:";
          case EMAIL_ADDRESS -> "email:";
          case MOBILE_NUMBER -> "mobile:";
        };
    return mac.doFinal((prefix + normalized).getBytes(UTF_8));
  }
}
