package dev.longview.readmodel;

import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Defines a row's business unit: its OYBAccountID, else its AccountID, or the MID of an SMS. An id
 * of 0 counts as absent.
 */
public final class BusinessUnits {
  /** The value of {@link #getUnit} for a row without a business unit. */
  public static final long NONE = 0;

  private final int[] columnIndexes;

  public BusinessUnits(TableDefinition table) {
    columnIndexes = listColumns(table).stream().mapToInt(table::indexOf).toArray();
  }

  /** Returns a SQL expression for the unit of a row of {@code table}, which is null for none. */
  public static String buildExpression(TableDefinition table) {
    return buildExpression(table, "");
  }

  /** Like {@link #buildExpression(TableDefinition)}, with {@code prefix} before each column. */
  static String buildExpression(TableDefinition table, String prefix) {
    return listColumns(table).stream()
        .map(column -> "nullif(%s%s, %d), ".formatted(prefix, column, NONE))
        .collect(Collectors.joining("", "coalesce(", "NULL::BIGINT)"));
  }

  /** Returns the unit of {@code row}, or {@link #NONE}. */
  public long getUnit(Row row) {
    for (int column : columnIndexes) {
      if (!row.isNull(column) && row.getLong(column) != NONE) {
        return row.getLong(column);
      }
    }
    return NONE;
  }

  private static List<String> listColumns(TableDefinition table) {
    return (table.onDemand()
            ? Stream.of("AccountID", "MID")
            : Stream.of("OYBAccountID", "AccountID"))
        .filter(name -> table.indexOf(name) >= 0)
        .filter(name ->
            table.getColumn(name).type() == ColumnType.LONG && !table.getColumn(name).secure())
        .toList();
  }
}
