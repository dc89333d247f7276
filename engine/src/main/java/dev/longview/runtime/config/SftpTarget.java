package dev.longview.runtime.config;

import dev.longview.config.Section;
import dev.longview.source.sftp.SftpServer;
import java.util.Optional;

/**
 * The settings under {@code destinations.NAME.sftp}.
 *
 * @param directory the directory on the server, which must exist
 */
public record SftpTarget(SftpServer server, String directory, FileLayout layout)
    implements DestinationTarget {
  static final String KIND = "sftp";

  static Optional<SftpTarget> read(Section section) {
    // An import that overwrites needs the table, and one that applies `_change` needs the changes.
    if (!section.has("contents")) {
      section.addError(
          "contents", "is missing: give table for a File Drop automation, or changes for deltas");
    }
    return Optional.of(
        new SftpTarget(
            SftpSection.readServer(section),
            section.readRequiredText("path"),
            FileLayout.read(section)));
  }

  @Override
  public String formatIdentity() {
    return server.formatAddress()
        + " "
        + directory
        + " "
        + layout.format()
        + " "
        + layout.contents();
  }
}
