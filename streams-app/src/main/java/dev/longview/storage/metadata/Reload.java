package dev.longview.storage.metadata;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.time.LocalDate;
import java.util.List;

/**
 * Days of a {@link DataLoss} that a file load has reloaded. The entry is written before the load's
 * rows are sent, and counts only while that load's outcome is {@code SUCCEEDED}.
 */
public record Reload(long loadId, String table, List<LocalDate> days) {

  @JsonIgnore
  public String getId() {
    return loadId + "/" + table;
  }
}
