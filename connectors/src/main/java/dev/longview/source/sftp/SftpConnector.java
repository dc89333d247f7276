package dev.longview.source.sftp;

import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Opens connections to one server. After the server has rejected the password, it is not sent
 * again, since repeated attempts lock a Marketing Cloud account.
 */
final class SftpConnector {
  private final SftpServer server;
  private @Nullable PasswordRejectedException passwordRejection;

  SftpConnector(SftpServer server) {
    this.server = server;
  }

  /** {@code maxIdleTime} is the longest pause that the caller makes between two requests. */
  synchronized SftpConnection openConnection(Duration maxIdleTime) throws IOException {
    if (passwordRejection != null) {
      throw passwordRejection;
    }
    try {
      return SftpConnection.open(server, maxIdleTime);
    } catch (PasswordRejectedException e) {
      passwordRejection = e;
      throw e;
    }
  }
}
