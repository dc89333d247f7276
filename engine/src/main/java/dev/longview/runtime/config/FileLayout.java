package dev.longview.runtime.config;

import dev.longview.config.Section;

/** The files that a directory or an SFTP server receives. */
public record FileLayout(FileFormat format, Contents contents) {
  /** The format, whose lower-case name is the files' extension. */
  public enum FileFormat {
    CSV,
    PARQUET
  }

  /** What each file holds. */
  public enum Contents {
    /** A delta, in a new file for each delivery. */
    CHANGES,
    /** The whole table, in one file that each delivery replaces. */
    TABLE
  }

  static FileLayout read(Section section) {
    return new FileLayout(
        section.readChoice("format", FileFormat.values()).orElse(FileFormat.CSV),
        section.readChoice("contents", Contents.values()).orElse(Contents.CHANGES));
  }
}
