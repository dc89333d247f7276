package dev.longview.source.sftp;

import dev.longview.common.errors.LongviewException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.sshd.sftp.common.SftpException;

/**
 * Uploads files to one directory of a server. A service must keep one instance for its lifetime.
 */
public final class SftpUploader {
  private final SftpServer server;
  private final SftpConnector connector;
  private final String directory;

  public SftpUploader(SftpServer server, String directory) {
    this.server = server;
    connector = new SftpConnector(server);
    this.directory = directory.endsWith("/") ? directory : directory + "/";
  }

  /**
   * Uploads {@code files} in order, under their own names, and replaces existing files. No
   * temporary name is used, because a rename does not start a File Drop automation.
   */
  public void uploadFiles(List<Path> files) {
    try (SftpConnection connection = connector.openConnection(Duration.ZERO)) {
      for (Path file : files) {
        connection.uploadFile(file, directory + file.getFileName());
      }
    } catch (SftpException e) {
      throw new LongviewException(
          "Could not write to %s on %s: %s. Check %s.path, and the account's permissions and quota."
              .formatted(directory, server.formatAddress(), e.getMessage(), server.settingPath()),
          e);
    } catch (IOException e) {
      throw new LongviewException(
          "Could not upload to %s: %s. Check %s.host and port, and the network."
              .formatted(server.formatAddress(), e.getMessage(), server.settingPath()),
          e);
    }
  }
}
