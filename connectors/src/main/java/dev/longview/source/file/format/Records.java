package dev.longview.source.file.format;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The records of one file, in order. Blank records are skipped. */
public interface Records extends Closeable {
  int MAX_COLUMNS = 2_000;
  int MAX_FIELD_CHARACTERS = 256 * 1024;
  int MAX_ROW_CHARACTERS = 512 * 1024;

  /**
   * Returns the column names as they appear in the file. For JSON Lines, the list may grow as
   * records are read.
   */
  List<String> getColumnNames();

  /**
   * Advances to the next record.
   *
   * @throws MalformedFileException if the rest of the file can't be parsed reliably, or exceeds a
   *     limit
   */
  boolean next() throws IOException;

  /** Returns the current record. The same instance is reused for every record. */
  Cells getCells();

  /** Returns the current record as a single string. */
  String getRawRecord();

  /** Returns a human-readable name of the file's format. */
  String getFormatName();

  /** Returns whether reports are written in this format, so that it can have totals and footers. */
  default boolean isReportFormat() {
    return false;
  }

  /**
   * Returns a doubt about the values, as the rest of a sentence that begins with the file's name.
   */
  default @Nullable String getWarning() {
    return null;
  }

  /** Returns whether a record may omit columns. */
  default boolean isSparse() {
    return false;
  }
}
