package dev.longview.schema.parse;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.time.ZoneId;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Parses the text of one cell into a column of any type. An empty cell is null.
 *
 * <p>Not thread-safe. Error messages never include the value, which may be personal data.
 */
public final class CellParser {
  private static final String[] TRUE_LITERALS = {
    "true", "1", "yes", "y", "t", "vrai", "wahr", "oui", "ja"
  };
  private static final String[] FALSE_LITERALS = {
    "false", "0", "no", "n", "f", "faux", "falsch", "non", "nein"
  };

  /**
   * The start of 2 January of the year 1. Marketing Cloud's API writes a null as the day before.
   */
  private static final long MIN_BUILT_IN_MILLIS = -62_135_510_400_000L;

  /**
   * The accepted range is March 1973 to the year 2286. Epoch seconds fall below it and epoch
   * microseconds above it.
   */
  private static final double MIN_EPOCH_MILLIS = 1e11;

  private static final double MAX_EPOCH_MILLIS = 1e13;

  private final DateParser dateParser;
  private final Supplier<@Nullable DecimalMark> fileDecimalMark;

  /**
   * Creates a parser with a fixed date order, or none.
   *
   * @param zone the zone of timestamps that have no offset
   * @param order if null, a date is accepted only if it is valid in exactly one order or is in
   *     Marketing Cloud's AM/PM format
   */
  public CellParser(ZoneId zone, @Nullable DateOrder order) {
    this(new DateParser(zone, order == null ? DateOrderRule.PER_VALUE : hint -> order), () -> null);
  }

  private CellParser(DateParser dateParser, Supplier<@Nullable DecimalMark> fileDecimalMark) {
    this.dateParser = dateParser;
    this.fileDecimalMark = fileDecimalMark;
  }

  /**
   * Creates a parser that resolves ambiguous values from the rest of their file.
   *
   * @param rule called for each date whose value depends on the date order
   * @param decimalMark called for each number such as {@code 1,234}; returns null if the file's
   *     other numbers do not settle it
   */
  public static CellParser createForFile(
      ZoneId zone, DateOrderRule rule, Supplier<@Nullable DecimalMark> decimalMark) {
    return new CellParser(new DateParser(zone, rule), decimalMark);
  }

  /** Returns whether a timestamp without an offset has been parsed. */
  public boolean hasUsedZone() {
    return dateParser.hasUsedZone();
  }

  /**
   * Parses {@code text} into {@code column}.
   *
   * @throws InvalidRowException if {@code text} is not a valid value of the column's type
   */
  public void parseInto(Row row, int column, String text) {
    parseInto(row, column, text.toCharArray(), 0, text.length());
  }

  /**
   * As {@link #parseInto(Row, int, String)}, for the characters from {@code start} to {@code end},
   * exclusive.
   */
  public void parseInto(Row row, int column, char[] text, int start, int end) {
    parseScalar(row, column, ValueKind.TEXT, text, start, end);
  }

  private void parseScalar(Row row, int column, ValueKind kind, char[] text, int start, int end) {
    if (start == end) {
      row.setNull(column);
      return;
    }
    long plainNumber =
        row.getType(column) == ColumnType.LONG ? Numbers.parseDigits(text, start, end) : -1;
    if (plainNumber >= 0) {
      row.setLong(column, plainNumber);
    } else {
      parseValue(row, column, kind, text, start, end);
    }
  }

  private void parseValue(Row row, int column, ValueKind kind, char[] text, int start, int end) {
    try {
      if (row.getType(column) != ColumnType.STRING) {
        parseTrimmed(
            row,
            column,
            text,
            start,
            end,
            kind == ValueKind.NUMBER ? () -> DecimalMark.POINT : fileDecimalMark);
      } else if (kind != ValueKind.QUOTED_TEXT
          && NullLiterals.isNull(row, column, text, start, end)) {
        row.setNull(column);
      } else {
        setText(row, column, text, start, end);
      }
    } catch (BadValueException e) {
      throw createInvalidRowException(row, column, e.getMessage());
    }
  }

  /** Parses a value of a typed format, such as JSON, into {@code column}. */
  public void parseInto(Row row, int column, ValueKind kind, char[] text, int start, int end) {
    if (kind == ValueKind.NESTED) {
      throw createInvalidRowException(row, column, "is a list or an object, not a value");
    }
    if (kind == ValueKind.ERROR) {
      throw createInvalidRowException(
          row, column, "is a spreadsheet error, or a formula without a result");
    }
    if (kind == ValueKind.NUMBER && row.getType(column) == ColumnType.TIMESTAMP) {
      double number = Double.parseDouble(new String(text, start, end - start));
      if (number < MIN_EPOCH_MILLIS || number >= MAX_EPOCH_MILLIS) {
        throw createInvalidRowException(
            row, column, "is a number, but not a plausible count of milliseconds since 1970");
      }
      row.setLong(column, (long) number);
    } else {
      parseScalar(row, column, kind, text, start, end);
    }
  }

  /** Returns whether the unquoted text is empty or is a null literal in {@code column}. */
  public static boolean isNull(Row row, int column, char[] text, int start, int end) {
    return start == end || NullLiterals.isNull(row, column, text, start, end);
  }

  /**
   * Scans a cell that is not loaded, and reports it to the {@link DateOrderRule} if it is a
   * timestamp that is valid in only one date order.
   */
  public void detectDateOrder(char[] text, int start, int end) {
    dateParser.detectOrder(text, start, end);
  }

  static InvalidRowException createInvalidRowException(
      Row row, int column, @Nullable String reason) {
    return new InvalidRowException(row.getTable().columns().get(column).name() + " " + reason);
  }

  private void parseTrimmed(
      Row row,
      int column,
      char[] text,
      int start,
      int end,
      Supplier<@Nullable DecimalMark> decimalMark) {
    while (start < end && Chars.isSpace(text[start])) {
      start++;
    }
    while (start < end && Chars.isSpace(text[end - 1])) {
      end--;
    }
    if (isNull(row, column, text, start, end)) {
      row.setNull(column);
      return;
    }
    ColumnType type = row.getType(column);
    if ((type == ColumnType.LONG || type == ColumnType.DECIMAL)
        && Numbers.hasExponent(text, start, end)) {
      TableDefinition table = row.getTable();
      Numbers.checkNotRounded(
          text, start, end, isBuiltIn(table) || isKeyOrSubjectColumn(table, column));
    }
    switch (type) {
      case LONG -> row.setLong(column, Numbers.parseLong(text, start, end, decimalMark));
      case TIMESTAMP -> setTimestamp(row, column, text, start, end);
      case BOOLEAN -> setBoolean(row, column, text, start, end);
      case DATE -> row.setLong(column, dateParser.parseEpochDay(text, start, end));
      case DECIMAL -> row.setDecimal(column, Numbers.parseDecimal(text, start, end, decimalMark));
      case DOUBLE -> row.setDouble(column, Numbers.parseDouble(text, start, end, decimalMark));
      case STRING -> setText(row, column, text, start, end);
    }
  }

  private void setTimestamp(Row row, int column, char[] text, int start, int end) {
    long epochMillis = dateParser.parseEpochMillis(text, start, end);
    TableDefinition table = row.getTable();
    // EventDate identifies an event, so a rounded copy would be stored as another event.
    if (dateParser.isRounded() && table.isEventTable()) {
      throw dateParser.createRoundedException();
    }
    if (epochMillis < MIN_BUILT_IN_MILLIS && isBuiltIn(table)) {
      row.setNull(column);
    } else {
      row.setLong(column, epochMillis);
    }
  }

  /** Whether a push extract has a flag or a timestamp in InboxMessageOpened is unconfirmed. */
  private void setBoolean(Row row, int column, char[] text, int start, int end) {
    TableDefinition table = row.getTable();
    if (table.onDemand()
        && end - start > 1
        && Character.isDigit(text[start])
        && table.columns().get(column).name().equals("InboxMessageOpened")) {
      row.setLong(
          column, dateParser.parseEpochMillis(text, start, end) < MIN_BUILT_IN_MILLIS ? 0 : 1);
    } else {
      row.setLong(column, parseBoolean(text, start, end));
    }
  }

  private static boolean isBuiltIn(TableDefinition table) {
    return BuiltInTables.isBuiltIn(table);
  }

  private static int parseBoolean(char[] text, int start, int end) {
    if (Chars.indexOfIgnoreCase(TRUE_LITERALS, text, start, end) >= 0) {
      return 1;
    }
    if (Chars.indexOfIgnoreCase(FALSE_LITERALS, text, start, end) >= 0) {
      return 0;
    }
    throw new BadValueException("is neither true nor false; write true, false, yes, no, 1 or 0");
  }

  private static void setText(Row row, int column, char[] text, int start, int end) {
    if (Numbers.isSpreadsheetScientific(text, start, end)
        && isKeyOrSubjectColumn(row.getTable(), column)) {
      throw Numbers.createRoundedException();
    }
    if (text[start] == '"'
        && text[end - 1] == '"'
        && isBuiltIn(row.getTable())
        && isKeyOrSubjectColumn(row.getTable(), column)) {
      throw new BadValueException(
          "is enclosed in literal quotes; remove them, or omit --no-quotes");
    }
    String digits = NumericIds.findDigits(row, column, text, start, end);
    if (digits != null) {
      row.setString(column, digits);
      return;
    }
    int length = end - start;
    byte[] ascii = row.getScratchBuffer(column, length);
    int combinedBits = 0;
    for (int index = 0; index < length; index++) {
      char next = text[start + index];
      ascii[index] = (byte) next;
      // For NUL, next - 1 sets the high bits, so NUL fails the ASCII check too.
      combinedBits |= next | (next - 1);
    }
    if ((combinedBits & ~0x7F) == 0) {
      row.setBytes(column, ascii, 0, length);
    } else {
      byte[] utf8 = encodeUtf8(new String(text, start, length));
      row.setBytes(column, utf8, 0, utf8.length);
    }
  }

  /**
   * Encodes {@code text} as UTF-8. Rejects NUL, which PostgreSQL can't store, and unpaired
   * surrogates, which would silently become question marks.
   */
  private static byte[] encodeUtf8(String text) {
    for (int index = 0; index < text.length(); ) {
      int codePoint = text.codePointAt(index);
      if (codePoint == 0
          || (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE)) {
        throw new BadValueException("contains a NUL or an unpaired surrogate");
      }
      index += Character.charCount(codePoint);
    }
    return text.getBytes(UTF_8);
  }

  private static boolean isKeyOrSubjectColumn(TableDefinition table, int column) {
    String name = table.columns().get(column).name();
    return name.equals(table.subject())
        || table.primaryKey().contains(name)
        || (table.onDemand() && (name.equals("Mobile") || name.equals("DeviceId")));
  }
}
