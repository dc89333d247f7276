package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.duckdb.DuckDBReadableVector;

/**
 * Maps the columns of a query's result to a {@link Row}. A result set serves queries with a
 * condition or parameters, and reports a failure after its first rows. Vectors serve the faster,
 * unfiltered scans of {@link RowScanner}.
 */
final class RowMapping {
  private RowMapping() {}

  /** Returns the select list for every column of {@code table}. */
  static String buildSelectList(TableDefinition table) {
    return buildSelectList(table, _ -> false);
  }

  /** Returns the select list for the stored {@code table}, which may be of an earlier format. */
  static String buildSelectList(Snapshot snapshot, TableDefinition table) {
    // A read model of format 1 lacks the internal column until the first write upgrades it.
    return buildSelectList(
        table,
        column ->
            column.isInternal() && snapshot.getTable(table.name()).indexOf(column.name()) < 0);
  }

  /**
   * Returns the select list for {@code table}, with null in each column that {@code isMissing}
   * matches.
   */
  static String buildSelectList(TableDefinition table, Predicate<Column> isMissing) {
    return table.columns().stream()
        .map(column -> isMissing.test(column) ? "NULL::BIGINT" : buildRawValueExpression(column))
        .collect(Collectors.joining(", "));
  }

  /** Reads the select list at the start of the current row of {@code result} into {@code row}. */
  static Row readRow(Row row, ResultSet result) throws SQLException {
    for (int column = 0; column < row.size(); column++) {
      switch (row.getType(column)) {
        case STRING -> row.set(column, result.getString(column + 1));
        case DECIMAL -> row.set(column, result.getBigDecimal(column + 1));
        case DOUBLE -> row.setDouble(column, result.getDouble(column + 1));
        case LONG, BOOLEAN, DATE, TIMESTAMP -> row.setLong(column, result.getLong(column + 1));
      }
      if (result.wasNull()) {
        row.setNull(column);
      }
    }
    return row;
  }

  /** Reads the select list at the start of {@code vectors} into {@code row}. */
  static Row readRow(Row row, DuckDBReadableVector[] vectors, int rowIndex) {
    for (int column = 0; column < row.size(); column++) {
      readValue(vectors[column], rowIndex, row, column);
    }
    return row;
  }

  private static void readValue(DuckDBReadableVector vector, int rowIndex, Row row, int column) {
    if (vector.isNull(rowIndex)) {
      // A required column is encoded even if it is null, and must not repeat the previous row's
      // value.
      row.setBytes(column, row.getArray(column), 0, 0);
      row.setLong(column, 0);
      row.setNull(column);
      return;
    }
    switch (row.getType(column)) {
      case STRING -> row.setString(column, vector.getString(rowIndex));
      case DECIMAL -> row.setDecimal(column, vector.getBigDecimal(rowIndex));
      case DOUBLE -> row.setDouble(column, vector.getDouble(rowIndex));
      case LONG, BOOLEAN, DATE, TIMESTAMP -> row.setLong(column, vector.getLong(rowIndex));
    }
  }

  /**
   * Returns a SQL expression that converts {@code column} to the representation that {@link Row}
   * uses.
   */
  private static String buildRawValueExpression(Column column) {
    String name = Sql.quoteIdentifier(column.name());
    return switch (column.getStoredType()) {
      case STRING, LONG, DECIMAL, DOUBLE -> name;
      case BOOLEAN -> name + "::BIGINT";
      case DATE -> name + " - DATE '1970-01-01'";
      case TIMESTAMP -> "epoch_ms(" + name + ")";
    };
  }
}
