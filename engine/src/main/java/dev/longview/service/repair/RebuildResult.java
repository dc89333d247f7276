package dev.longview.service.repair;

import java.util.Map;

/**
 * The result of a rebuild. The component name is the JSON output's field name.
 *
 * @param rows the row count of each table in the new read model
 */
public record RebuildResult(Map<String, Long> rows) {
  public long computeTotalRowCount() {
    return rows.values().stream().mapToLong(Long::longValue).sum();
  }
}
