package dev.longview.source.file.format;

import dev.longview.schema.parse.ValueKind;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.dhatim.fastexcel.reader.Cell;
import org.dhatim.fastexcel.reader.CellType;
import org.jspecify.annotations.Nullable;

/** The stored value of a workbook's cell, as text that {@code CellParser} accepts. */
record SheetValue(ValueKind kind, String text) {
  static final SheetValue EMPTY = new SheetValue(ValueKind.TEXT, "");

  /** A spreadsheet keeps 15 significant digits. Later ones are binary rounding errors. */
  private static final MathContext PRECISION = new MathContext(15);

  private static final int MAX_SCALE = 400;

  /** The day number of 1 January 10000. */
  private static final BigDecimal MAX_DAY_NUMBER = BigDecimal.valueOf(2_958_466);

  private static final Pattern ERROR = Pattern.compile("#(N/A|[A-Z/0]+[!?])");
  private static final Pattern ESCAPED_CHARACTER = Pattern.compile("_x(\\p{XDigit}{4})_");

  /** Literal text, colours and locales in a number format. */
  private static final Pattern FORMAT_LITERAL = Pattern.compile("\"[^\"]*+\"|\\[[^]]*+]|[\\\\_*].");

  private static final Pattern DATE_FORMAT = Pattern.compile("(?i)[dyhs]|mm");
  private static final Pattern ZERO_PADDED_FORMAT = Pattern.compile("0{2,20}");

  static SheetValue of(@Nullable Cell cell) {
    if (cell == null || cell.getType() == CellType.EMPTY) {
      return EMPTY;
    }
    Object value = cell.getValue();
    if (value instanceof BigDecimal number) {
      return ofNumber(cell, number);
    }
    boolean formula = cell.getType() == CellType.FORMULA;
    String text = cell.getText();
    if (cell.getType() == CellType.ERROR
        || (formula && (cell.getRawValue() == null || ERROR.matcher(text).matches()))) {
      return new SheetValue(ValueKind.ERROR, text.isEmpty() ? "#VALUE!" : text);
    }
    return new SheetValue(ValueKind.TEXT, unescapeText(text).strip());
  }

  private static String unescapeText(String text) {
    return text.contains("_x")
        ? ESCAPED_CHARACTER
            .matcher(text)
            .replaceAll(match ->
                Matcher.quoteReplacement(Character.toString(Integer.parseInt(match.group(1), 16))))
        : text;
  }

  private static SheetValue ofNumber(Cell cell, BigDecimal number) {
    if (Math.abs((long) number.scale()) > MAX_SCALE) {
      return new SheetValue(ValueKind.ERROR, "#NUM!");
    }
    String format = Objects.requireNonNullElse(cell.getDataFormatString(), "");
    if (isDateFormat(cell.getDataFormatId(), format)) {
      return ofDate(cell, number, format);
    }
    BigDecimal rounded = number.round(PRECISION).stripTrailingZeros();
    if (rounded.precision() - rounded.scale() > PRECISION.getPrecision()) {
      // The last digits are unknown. In this notation, an id or a key is rejected.
      return new SheetValue(ValueKind.NUMBER, String.format(Locale.ROOT, "%.14E", rounded));
    }
    String text = rounded.toPlainString();
    if (rounded.scale() <= 0
        && rounded.signum() >= 0
        && ZERO_PADDED_FORMAT.matcher(format).matches()) {
      text = "0".repeat(Math.max(0, format.length() - text.length())) + text;
    }
    return new SheetValue(ValueKind.NUMBER, text);
  }

  private static SheetValue ofDate(Cell cell, BigDecimal dayNumber, String format) {
    if (dayNumber.signum() < 0 || dayNumber.compareTo(MAX_DAY_NUMBER) >= 0) {
      return new SheetValue(ValueKind.ERROR, "#NUM!");
    }
    LocalDateTime time = cell.asDate();
    DateTimeFormatter formatter = DateTimeFormatter.ISO_LOCAL_DATE_TIME;
    if (dayNumber.compareTo(BigDecimal.ONE) < 0) {
      formatter = DateTimeFormatter.ISO_LOCAL_TIME;
    } else if (time.toLocalTime().equals(LocalTime.MIDNIGHT) && !format.contains(":")) {
      formatter = DateTimeFormatter.ISO_LOCAL_DATE;
    }
    return new SheetValue(ValueKind.TEXT, formatter.format(time));
  }

  /**
   * The ranges of ids are the predefined date formats of ECMA-376, the East Asian ones included.
   */
  private static boolean isDateFormat(@Nullable Integer id, String format) {
    if (format.isEmpty()) {
      return id != null
          && ((id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58));
    }
    return !format.equalsIgnoreCase("General")
        && DATE_FORMAT.matcher(FORMAT_LITERAL.matcher(format).replaceAll("")).find();
  }
}
