package dev.longview.source.sftp;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An SFTP server, and the credentials to access it.
 *
 * @param settingPath the section of the configuration that holds these settings, for messages
 * @param hostKeys the trusted host keys: {@code SHA256:} fingerprints, or public keys in OpenSSH
 *     format
 * @param timeout the maximum time to wait for a response from the server
 */
public record SftpServer(
    String settingPath,
    String host,
    int port,
    String user,
    @Nullable String password,
    @Nullable KeyFile privateKey,
    List<String> hostKeys,
    Duration timeout) {
  public SftpServer {
    hostKeys = List.copyOf(hostKeys);
  }

  /** Returns the sftp:// URL of the account and server, to which a path can be appended. */
  public String formatAddress() {
    return "sftp://" + user + "@" + host + (port == 22 ? "" : ":" + port);
  }

  @Override
  public String toString() {
    return "SftpServer[" + formatAddress() + "]";
  }
}
