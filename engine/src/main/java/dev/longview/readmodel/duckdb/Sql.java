package dev.longview.readmodel.duckdb;

import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Formats identifiers, literals and types for DuckDB SQL. */
public final class Sql {
  private Sql() {}

  public static String quoteIdentifier(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  public static String quoteIdentifiers(Collection<String> identifiers) {
    return formatEach(identifiers, "%s", ", ");
  }

  /**
   * Formats {@code pattern} with each quoted identifier as {@code %1$s}, and joins the results with
   * {@code separator}.
   */
  public static String formatEach(
      Collection<String> identifiers, String pattern, String separator) {
    return identifiers.stream()
        .map(identifier -> pattern.formatted(quoteIdentifier(identifier)))
        .collect(Collectors.joining(separator));
  }

  /**
   * Returns {@code value} as a string literal, for statements that can't take parameters, such as a
   * view definition.
   */
  public static String quoteLiteral(Object value) {
    return "'" + value.toString().replace("'", "''") + "'";
  }

  public static String toSqlType(Column column) {
    return switch (column.getStoredType()) {
      case STRING -> "VARCHAR";
      case LONG -> "BIGINT";
      case DECIMAL -> "DECIMAL(%d, %d)".formatted(ColumnType.DECIMAL_PRECISION, column.scale());
      case DOUBLE -> "DOUBLE";
      case BOOLEAN -> "BOOLEAN";
      case DATE -> "DATE";
      case TIMESTAMP -> "TIMESTAMPTZ";
    };
  }

  /** Reads a {@code TIMESTAMPTZ}. */
  public static @Nullable Instant readInstant(ResultSet row, int column) throws SQLException {
    return row.getObject(column) instanceof OffsetDateTime time ? time.toInstant() : null;
  }
}
