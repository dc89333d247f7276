package dev.longview.service.derived;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.config.TableDeclaration;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A column of a query's result, and its conversion to a stored column.
 *
 * @param sqlType the DuckDB type that the query gives it
 */
record ResultColumn(String name, String sqlType) {
  private static final Pattern DECIMAL_TYPE = Pattern.compile("DECIMAL\\(\\d+, ?(\\d+)\\)");
  private static final Pattern INTEGER_TYPE =
      Pattern.compile("U?(TINYINT|SMALLINT|INTEGER|HUGEINT)|BIGINT");
  private static final Pattern TIMESTAMP_TYPE =
      Pattern.compile("TIMESTAMP(TZ)?(_\\w+| WITH TIME ZONE)?");
  private static final Pattern TEXT_TYPE =
      Pattern.compile("VARCHAR|JSON|UUID|INTERVAL|TIME( WITH TIME ZONE)?|\"?NULL\"?|ENUM\\(.*\\)");

  /** A result passes through Parquet, in which a HUGEINT is a double. Smaller values are exact. */
  private static final long MAX_EXACT_DOUBLE = 1L << 53;

  /**
   * Returns the stored column.
   *
   * @throws InvalidInputException if no table can have a column of this name or type
   */
  Column toColumn(boolean required) {
    if (!TableDeclaration.COLUMN_NAME_PATTERN.matcher(name).matches()) {
      throw new InvalidInputException(
          "The query has a column named \"%s\". Use AS to name it with a letter, then up to 62 letters, digits or underscores."
              .formatted(
                  TerminalEscaper.escapeLine(name.substring(0, Math.min(name.length(), 80)))));
    }
    Matcher decimal = DECIMAL_TYPE.matcher(sqlType);
    int scale = decimal.matches() ? Integer.parseInt(decimal.group(1)) : 0;
    return new Column(name, getStoredType(), scale, required, false, null);
  }

  /** Returns SQL that converts {@code value} to exactly what the table would store. */
  String buildConversion(String value) {
    return switch (getStoredType()) {
      case STRING -> "nullif(%s::VARCHAR, '')".formatted(value);
      case LONG ->
          sqlType.endsWith("HUGEINT")
              ? "CASE WHEN abs(%1$s) >= %2$d THEN error('out of range') ELSE %1$s::BIGINT END"
                  .formatted(value, MAX_EXACT_DOUBLE)
              : value + "::BIGINT";
      case DATE -> buildFiniteCheck(value, value);
      case TIMESTAMP ->
          buildFiniteCheck(value, "date_trunc('millisecond', %s::TIMESTAMPTZ)".formatted(value));
      case DECIMAL, DOUBLE, BOOLEAN -> value + "::" + Sql.toSqlType(toColumn(false));
    };
  }

  private static String buildFiniteCheck(String value, String conversion) {
    return "CASE WHEN isinf(%s) THEN error('infinite') ELSE %s END".formatted(value, conversion);
  }

  private ColumnType getStoredType() {
    return switch (sqlType) {
      case "BOOLEAN" -> ColumnType.BOOLEAN;
      case "DATE" -> ColumnType.DATE;
      case "FLOAT", "DOUBLE" -> ColumnType.DOUBLE;
      case "UBIGINT" -> ColumnType.DECIMAL;
      case String type when DECIMAL_TYPE.matcher(type).matches() -> ColumnType.DECIMAL;
      case String type when INTEGER_TYPE.matcher(type).matches() -> ColumnType.LONG;
      case String type when TIMESTAMP_TYPE.matcher(type).matches() -> ColumnType.TIMESTAMP;
      case String type when TEXT_TYPE.matcher(type).matches() -> ColumnType.STRING;
      default ->
          throw new InvalidInputException(
              "The query's column %s has the type %s, which a table can't store. Convert it to text, for example with to_json."
                  .formatted(name, TerminalEscaper.escapeLine(sqlType)));
    };
  }
}
