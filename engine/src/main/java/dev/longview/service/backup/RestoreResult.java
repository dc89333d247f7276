package dev.longview.service.backup;

import java.util.Map;

/**
 * The result of a restore. The component names are the JSON output's field names.
 *
 * @param version the version that now contains the backup's rows
 * @param rows the row count of each table
 */
public record RestoreResult(long version, Map<String, Long> rows) {
  public long computeTotalRowCount() {
    return rows.values().stream().mapToLong(Long::longValue).sum();
  }
}
