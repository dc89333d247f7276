package dev.longview.service.backup;

import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * Describes the contents of a backup.
 *
 * @param format the version of the backup format
 * @param version the history version that was backed up
 * @param zone the time zone that defined day boundaries
 * @param rows the row count of each table
 * @param secureTables the tables whose secure columns are ciphertext
 * @param sha256 the checksum of every other file, by its path in the backup
 */
public record Manifest(
    int format,
    long version,
    Instant createdAt,
    String zone,
    Map<String, Long> rows,
    List<String> secureTables,
    Map<String, String> sha256) {
  static final int FORMAT = 2;

  public long computeTotalRowCount() {
    return rows.values().stream().mapToLong(Long::longValue).sum();
  }
}
