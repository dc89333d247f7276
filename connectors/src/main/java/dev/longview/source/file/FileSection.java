package dev.longview.source.file;

import dev.longview.source.file.format.Records;
import java.io.IOException;

/**
 * Records that have one header: a sheet of a workbook, a Singer stream, or any other entire file.
 *
 * @param file the containing file, under the name that identifies the section
 */
record FileSection(InputFile file, Opener opener) {
  /** Opens the records at their start. */
  @FunctionalInterface
  interface Opener {
    /**
     * Returns the records, which the caller must close.
     *
     * @throws NoRowsException if the section has nothing to load
     */
    Records open() throws IOException;
  }

  /** Creates a section that throws {@code reason} when it is opened. */
  static FileSection ofNoRows(InputFile file, NoRowsException reason) {
    return new FileSection(
        file,
        () -> {
          throw reason;
        });
  }
}
