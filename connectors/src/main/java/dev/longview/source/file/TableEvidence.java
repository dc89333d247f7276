package dev.longview.source.file;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * Checks an event table that only a file's columns indicate: nearly every row must have a value in
 * the columns that the other event tables lack. A query that joins sends to their clicks has {@code
 * URL} too, but mostly empty.
 */
final class TableEvidence {
  private static final int MAX_EMPTY_PERCENT = 10;

  private final TableDefinition table;
  private final int[] columnIndexes;
  private long rowCount;
  private long emptyCount;

  /** Creates a check for a file that has the columns at {@code presentColumnIndexes}. */
  TableEvidence(TableDefinition table, int[] presentColumnIndexes) {
    this.table = table;
    columnIndexes =
        Arrays.stream(presentColumnIndexes)
            .filter(column -> BuiltInTables.OPENS.indexOf(table.columns().get(column).name()) < 0)
            .toArray();
  }

  void countRow(Row row) {
    rowCount++;
    for (int column : columnIndexes) {
      // Queries write 0 or false for a missing match, too.
      if (!row.isNull(column)
          && (row.getType(column) == ColumnType.STRING || row.getLong(column) != 0)) {
        return;
      }
    }
    emptyCount++;
  }

  void checkCounts(String fileName) {
    if (columnIndexes.length > 0 && 100 * emptyCount > MAX_EMPTY_PERCENT * rowCount) {
      throw new InvalidInputException(
          Option.TABLE.createProblem(
              String.format(
                  Locale.ROOT,
                  "%s has the columns of %s (%s), but they are empty in %,d of %,d rows, which may be"
                      + " other events.",
                  fileName,
                  table.name(),
                  Arrays.stream(columnIndexes)
                      .mapToObj(column -> table.columns().get(column).name())
                      .collect(Collectors.joining(", ")),
                  emptyCount,
                  rowCount)),
          "If every row belongs to one table, pass --table.");
    }
  }
}
