package dev.longview.storage.metadata;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;

/**
 * Days on which a table may lack rows that it once held. They are a coverage gap until they are
 * reloaded or acknowledged. The days are those of the rows' event times, or of their load times in
 * a table without an event time.
 *
 * @param to the last day, inclusive
 * @param lastLoadId the latest load when the loss was recorded; only a later load can resolve it
 * @param expectedRowCounts the row count of each day before the loss, where known
 */
public record DataLoss(
    String table,
    LocalDate from,
    LocalDate to,
    Cause cause,
    long lastLoadId,
    Instant recordedAt,
    Map<LocalDate, Long> expectedRowCounts) {

  /** The operation that recorded the loss. */
  public enum Cause {
    /** An undo deleted rows that a later load may also have contained. */
    UNDO,
    /** A repair found rows that no copy holds. */
    REPAIR,
    /** A load has stored only some of its rows. It is derived from the load, and never stored. */
    UNFINISHED_LOAD
  }

  /**
   * Returns the table into which the rows are loaded: {@code table}, or its source table if it is a
   * secondary table.
   */
  @JsonIgnore
  public String getSourceTable() {
    return BuiltInTables.findByName(table).map(TableDefinition::sourceTable).orElse(table);
  }

  @JsonIgnore
  public String getId() {
    return table + "/" + from + "/" + to;
  }
}
