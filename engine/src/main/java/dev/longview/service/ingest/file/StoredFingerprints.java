package dev.longview.service.ingest.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.source.file.InputFile;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.sftp.RemoteFile;
import java.util.UUID;

/**
 * The text from which the stored fingerprints of loaded files are computed. It is part of the
 * storage format: a change would load files again, including those whose load a user has undone.
 */
public final class StoredFingerprints {
  private StoredFingerprints() {}

  /** Identifies a file of a watched directory, and the options that it is read with. */
  public static String ofWatchedFile(InputFile file, ReadOptions options) {
    return file.size() + " " + file.modified() + " " + formatOptions(options);
  }

  /**
   * Identifies a file on an SFTP server without a download, and the request that it is read with.
   */
  public static String ofRemoteFile(String serverAddress, RemoteFile file, FileRequest request) {
    FileRequest.Days days = request.days();
    String text =
        "[%s, RemoteFile[path=%s, size=%s, modified=%s], %s, %s]"
            .formatted(
                serverAddress,
                file.path(),
                file.size(),
                file.modified(),
                formatOptions(request.options()),
                days == null ? null : "Days[from=%s, to=%s]".formatted(days.from(), days.to()));
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
  }

  private static String formatOptions(ReadOptions options) {
    return "ReadOptions[table=%s, zone=%s, dateOrder=%s, encoding=%s, columns=%s, renames=%s, plainQuotes=%s]"
        .formatted(
            options.table(),
            options.zone(),
            options.dateOrder(),
            options.encoding(),
            options.columns(),
            options.renames(),
            options.plainQuotes());
  }
}
