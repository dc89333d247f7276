package dev.longview.schema.parse;

import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The reusable result of parsing one producer's record. An invalid value does not stop parsing,
 * because a delete needs only its key, and a dead letter needs every value that can be read.
 */
public final class ParsedRecord {
  private final Row row;
  private final Map<Integer, InvalidRowException> errorsByColumn = new LinkedHashMap<>();
  private RecordKind kind = RecordKind.ROW;

  public ParsedRecord(TableDefinition table) {
    row = new Row(table);
  }

  /** Prepares for the next record: every column is absent, and there are no errors. */
  public void clear() {
    row.clear();
    if (!errorsByColumn.isEmpty()) {
      errorsByColumn.clear();
    }
    kind = RecordKind.ROW;
  }

  /** Returns the valid values. The row is not yet {@linkplain Row#complete complete}. */
  public Row getRow() {
    return row;
  }

  /**
   * Returns the row, if all of its values are valid.
   *
   * @throws InvalidRowException for the first invalid value
   */
  public Row requireValidRow() {
    if (!errorsByColumn.isEmpty()) {
      throw errorsByColumn.values().iterator().next();
    }
    return row;
  }

  public RecordKind getKind() {
    return kind;
  }

  public void setKind(RecordKind kind) {
    this.kind = kind;
  }

  /** Records that the value for {@code column} is invalid. */
  public void addError(int column, InvalidRowException error) {
    errorsByColumn.putIfAbsent(column, error);
  }

  /** Records that two fields match {@code column} equally well. */
  public void addDuplicateFieldError(int column) {
    addError(
        column,
        new InvalidRowException(row.getTable().columns().get(column).name() + " is given twice"));
  }

  void clearColumn(int column) {
    row.setAbsent(column);
    errorsByColumn.remove(column);
  }
}
