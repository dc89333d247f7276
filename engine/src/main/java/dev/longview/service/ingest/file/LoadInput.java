package dev.longview.service.ingest.file;

import dev.longview.runtime.config.DataExtensionAddress;
import java.io.InputStream;
import java.nio.file.Path;

/** One input of a {@link FileSelection}. */
public sealed interface LoadInput {
  /** The recorded name of standard input or an upload for which the user gives none. */
  String DEFAULT_NAME = "standard input";

  /** A file, a directory or a named pipe. */
  record LocalPath(Path path) implements LoadInput {}

  /**
   * Content that can be read only once, such as standard input. It is copied to a temporary file,
   * and is not closed.
   *
   * @param name the recorded file name, from which the table may be inferred
   */
  record NamedStream(String name, InputStream content) implements LoadInput {}

  /**
   * A received file. Results and the load's record show {@code name} instead of {@code savedFile}.
   *
   * @param name the recorded file name, from which the table may be inferred
   */
  record Upload(String name, Path savedFile) implements LoadInput {}

  /** The rows of a data extension, read with the credentials of {@code sources.soap}. */
  record DataExtension(DataExtensionAddress address) implements LoadInput {
    public static DataExtension ofKey(String key) {
      return new DataExtension(new DataExtensionAddress(key, null));
    }
  }
}
