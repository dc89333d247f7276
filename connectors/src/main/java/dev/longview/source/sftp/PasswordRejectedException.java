package dev.longview.source.sftp;

import dev.longview.common.errors.LongviewException;

/** The server rejected the password. Retrying it would lock the account. */
final class PasswordRejectedException extends LongviewException {
  PasswordRejectedException(SftpServer server, Throwable cause) {
    super(
        ("%s did not accept the password. It won't be tried again, because repeated failures lock"
                + " the account for 30 minutes. Correct %s.user and password, then start"
                + " Longview again.")
            .formatted(server.formatAddress(), server.settingPath()),
        cause);
  }
}
