package dev.longview.service.delivery.dataextension;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.source.soap.DataExtensionField;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/**
 * A column and the field that receives it. It converts values in both directions.
 *
 * @param zone the time zone of the service's dates, which have no offset
 */
record MappedColumn(Column column, DataExtensionField field, ZoneId zone) {
  private static final int DOUBLE_SCALE = 8;
  private static final int LONG_PRECISION = 19;
  private static final int MAX_KEY_LENGTH = 254;

  /** The service returns its own format, except from a text field, which keeps what it was sent. */
  private static final DateTimeFormatter REMOTE_TIME =
      DateTimeFormatter.ofPattern("[M/d/uuuu h:mm:ss a][uuuu-MM-dd'T'HH:mm:ss]", Locale.US);

  /** Defines the field for {@code column}. The service's Number type has only 32 bits. */
  static DataExtensionField defineField(Column column, boolean isKey, boolean isSendable) {
    String name = column.name();
    return switch (isSendable ? ColumnType.STRING : column.type()) {
      case STRING ->
          new DataExtensionField(
              name,
              DataExtensionField.TEXT,
              isKey || isSendable ? MAX_KEY_LENGTH : 0,
              0,
              isKey,
              "");
      case LONG ->
          new DataExtensionField(name, DataExtensionField.DECIMAL, LONG_PRECISION, 0, isKey, "");
      case DECIMAL, DOUBLE ->
          new DataExtensionField(
              name,
              DataExtensionField.DECIMAL,
              ColumnType.DECIMAL_PRECISION,
              getScale(column),
              isKey,
              "");
      case BOOLEAN -> new DataExtensionField(name, "Boolean", 0, 0, isKey, "");
      case DATE, TIMESTAMP -> new DataExtensionField(name, "Date", 0, 0, isKey, "");
    };
  }

  boolean isKey() {
    return field.isPrimaryKey();
  }

  /** Returns the SQL that converts {@code expression} to the precision that the field keeps. */
  String buildCast(String expression) {
    return switch (column.type()) {
      case DECIMAL, DOUBLE ->
          "TRY_CAST(%s AS DECIMAL(38, %d))"
              .formatted(
                  expression,
                  field.type().equals(DataExtensionField.DECIMAL)
                      ? field.scale()
                      : getScale(column));
      case TIMESTAMP -> "date_trunc('second', TRY_CAST(%s AS TIMESTAMPTZ))".formatted(expression);
      case STRING, LONG, BOOLEAN, DATE ->
          "TRY_CAST(%s AS %s)".formatted(expression, Sql.toSqlType(column));
    };
  }

  /**
   * Returns the SQL for the value by which the service identifies a row: it ignores the case and
   * the trailing spaces of a key.
   */
  String buildFoldedKey(String expression) {
    return column.type() == ColumnType.STRING
        ? "lower(rtrim(%s, ' '))".formatted(expression)
        : expression;
  }

  /** Formats a value of {@link #buildCast} for the service. */
  String formatValue(Object value) {
    return switch (value) {
      case Instant instant -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(instant.atZone(zone));
      case BigDecimal decimal -> decimal.toPlainString();
      default -> value.toString();
    };
  }

  /**
   * Converts the service's text to a form that {@link #buildCast} accepts. Text in an unknown
   * format is unchanged, so its row is sent again.
   */
  String normalizeRemoteText(String text) {
    try {
      return switch (column.type()) {
        case DATE -> REMOTE_TIME.parse(text, LocalDate::from).toString();
        case TIMESTAMP ->
            REMOTE_TIME.parse(text, LocalDateTime::from).atZone(zone).toInstant().toString();
        case STRING, LONG, DECIMAL, DOUBLE, BOOLEAN -> text;
      };
    } catch (DateTimeException _) {
      return text;
    }
  }

  private static int getScale(Column column) {
    return column.type() == ColumnType.DOUBLE ? DOUBLE_SCALE : column.scale();
  }
}
