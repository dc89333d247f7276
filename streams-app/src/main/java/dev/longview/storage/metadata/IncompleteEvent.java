package dev.longview.storage.metadata;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Row;
import java.util.Map;

/**
 * A pulled event without ListID and SubscriberID, which format 1 kept out of its table. The first
 * write operation after an upgrade moves it there.
 *
 * @param values its columns as text; dates in epoch milliseconds
 */
public record IncompleteEvent(String table, Map<String, String> values) {

  /** Converts the event to a row of its table, with the missing primary key columns null. */
  public Row toRow() {
    Row row = new Row(BuiltInTables.findByName(table).orElseThrow());
    values.forEach((name, text) -> {
      int column = row.getTable().indexOf(name);
      if (row.getType(column) == ColumnType.STRING) {
        row.setString(column, text);
      } else {
        row.setLong(column, Long.parseLong(text));
      }
    });
    return row;
  }
}
