package dev.longview.source.sftp;

import java.io.IOException;
import java.net.SocketAddress;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.sshd.client.keyverifier.ServerKeyVerifier;
import org.apache.sshd.client.session.ClientSession;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.PublicKeyEntryResolver;
import org.jspecify.annotations.Nullable;

/** Accepts only the configured host keys. There is no trust on first use. */
public final class HostKeyVerifier implements ServerKeyVerifier {
  private static final Pattern FINGERPRINT = Pattern.compile("(SHA256:[A-Za-z0-9+/]{43})=?");
  private static final Pattern PUBLIC_KEY = Pattern.compile("(ssh|ecdsa)-\\S+ AAAA\\S+");

  private final List<String> trustedFingerprints;
  private volatile @Nullable String rejectedKey;

  HostKeyVerifier(List<String> keys) {
    trustedFingerprints = keys.stream().map(HostKeyVerifier::parseFingerprint).toList();
  }

  /**
   * Returns the fingerprint in a line of {@code ssh-keygen -l}, or the fingerprint of the key in a
   * line of {@code ssh-keyscan} or a {@code .pub} file.
   *
   * @throws IllegalArgumentException if {@code text} contains neither a fingerprint nor a key
   */
  public static String parseFingerprint(String text) {
    Matcher fingerprint = FINGERPRINT.matcher(text);
    if (fingerprint.find()) {
      return fingerprint.group(1);
    }
    Matcher key = PUBLIC_KEY.matcher(text);
    String errorMessage = "expected a fingerprint (SHA256:...) or a public key (ssh-rsa AAAA...)";
    if (!key.find()) {
      throw new IllegalArgumentException(errorMessage);
    }
    try {
      return KeyUtils.getFingerPrint(
          PublicKeyEntry.parsePublicKeyEntry(key.group())
              .resolvePublicKey(null, Map.of(), PublicKeyEntryResolver.FAILING));
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException(errorMessage, e);
    }
  }

  @Override
  public boolean verifyServerKey(ClientSession session, SocketAddress address, PublicKey key) {
    String fingerprint = KeyUtils.getFingerPrint(key);
    if (trustedFingerprints.contains(fingerprint)) {
      return true;
    }
    rejectedKey = KeyUtils.getKeyType(key) + " " + fingerprint;
    return false;
  }

  /** Returns the type and fingerprint of the rejected key; null if none was rejected. */
  @Nullable String getRejectedKey() {
    return rejectedKey;
  }
}
