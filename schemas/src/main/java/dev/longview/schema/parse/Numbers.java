package dev.longview.schema.parse;

import java.math.BigDecimal;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Parses numbers with the separators of any locale. A parameter {@code decimalMark} is called only
 * for an ambiguous number such as {@code 1,234}, and returns null if the source does not settle it.
 */
final class Numbers {
  private static final int MAX_SAFE_LONG_DIGITS = 18;
  private static final int MAX_TEXT_LENGTH = 400;

  /** A spreadsheet's default format abbreviates integers from this number of digits. */
  private static final int MIN_ABBREVIATED_DIGITS = 12;

  private static final Pattern AMBIGUOUS = Pattern.compile("[+-]?[1-9]\\d{0,2}[.,]\\d{3}");
  private static final Pattern LOCALISED =
      Pattern.compile(
          "(?<whole>[+-]?(?:\\d+|[1-9]\\d{0,2}(?<group>[.,'’\\h])\\d{3}(?:\\k<group>\\d{3})*))"
              + "(?:(?!\\k<group>)(?<mark>[.,])(?<fraction>\\d+))?");
  private static final Pattern SCIENTIFIC =
      Pattern.compile("[+-]?\\d+([.,]\\d+)?[Ee][+-]?\\d{1,3}");
  private static final Pattern SPREADSHEET_SCIENTIFIC =
      Pattern.compile("-?\\d([.,]\\d+)?[Ee]\\+\\d\\d");

  private Numbers() {}

  /**
   * Parses text that consists only of digits. Returns -1 if it has other characters or more than
   * {@link #MAX_SAFE_LONG_DIGITS} digits.
   */
  static long parseDigits(char[] text, int start, int end) {
    if (end - start > MAX_SAFE_LONG_DIGITS) {
      return -1;
    }
    long value = 0;
    for (int position = start; position < end; position++) {
      if (!Chars.isDigit(text[position])) {
        return -1;
      }
      value = value * 10 + (text[position] - '0');
    }
    return value;
  }

  /** Also accepts {@code 501.0}, which is how data frames write ids, and {@code 1,234,567}. */
  static long parseLong(
      char[] text, int start, int end, Supplier<@Nullable DecimalMark> decimalMark) {
    int firstDigit = text[start] == '-' && end - start > 1 ? start + 1 : start;
    long magnitude = parseDigits(text, firstDigit, end);
    if (magnitude >= 0) {
      return firstDigit == start ? magnitude : -magnitude;
    }
    try {
      return parseLocalised(text, start, end, decimalMark, "is not a whole number")
          .longValueExact();
    } catch (ArithmeticException e) {
      throw new BadValueException("is not a whole number of up to 64 bits");
    }
  }

  static double parseDouble(
      char[] text, int start, int end, Supplier<@Nullable DecimalMark> decimalMark) {
    double value = parseDecimal(text, start, end, decimalMark).doubleValue();
    if (Double.isInfinite(value)) {
      throw new BadValueException("is too large");
    }
    return value;
  }

  static BigDecimal parseDecimal(
      char[] text, int start, int end, Supplier<@Nullable DecimalMark> decimalMark) {
    if (end - start > MAX_TEXT_LENGTH
        || !isPlainNumber(text, start, end)
        || (isAmbiguous(text, start, end) && decimalMark.get() == DecimalMark.COMMA)) {
      return parseLocalised(text, start, end, decimalMark, "is not a number");
    }
    try {
      BigDecimal value = new BigDecimal(text, start, end - start);
      if (Math.abs((long) value.scale()) > 2 * MAX_TEXT_LENGTH) {
        throw new BadValueException("is out of range");
      }
      return value;
    } catch (NumberFormatException e) {
      throw new BadValueException("is not a number");
    }
  }

  /** Whether the text looks like {@code 2.15E+09}. */
  static boolean isSpreadsheetScientific(char[] text, int start, int end) {
    return end - start >= 5
        && text[end - 3] == '+'
        && SPREADSHEET_SCIENTIFIC.matcher(new String(text, start, end - start)).matches();
  }

  /** A cheap check that every number in scientific notation passes. */
  static boolean hasExponent(char[] text, int start, int end) {
    for (int position = end - 2; position > start && position >= end - 5; position--) {
      if ((text[position] | 0x20) == 'e') {
        return true;
      }
    }
    return false;
  }

  /**
   * Throws if the text is in scientific notation and may have lost digits before the decimal mark.
   *
   * @param identifier whether the value identifies something, so that no digit may be implied. A
   *     quantity is refused only in the form in which a spreadsheet abbreviates long numbers.
   */
  static void checkNotRounded(char[] text, int start, int end, boolean identifier) {
    BigDecimal value = parseScientific(new String(text, start, end - start));
    if (value != null
        && value.scale() < 0
        && (identifier
            || (value.precision() - value.scale() >= MIN_ABBREVIATED_DIGITS
                && isSpreadsheetScientific(text, start, end)))) {
      throw createRoundedException();
    }
  }

  static BadValueException createRoundedException() {
    return new BadValueException(
        "is in scientific notation, so a spreadsheet has dropped its last digits;"
            + " load the original export");
  }

  static @Nullable DecimalMark detectDecimalMark(String number, boolean integer) {
    Matcher matcher = LOCALISED.matcher(number);
    if (number.length() > MAX_TEXT_LENGTH || !matcher.matches()) {
      return null;
    }
    if (AMBIGUOUS.matcher(number).matches()) {
      return integer && !number.endsWith("000")
          ? DecimalMark.of(number.charAt(number.length() - 4)).getOpposite()
          : null;
    }
    String mark = matcher.group("mark");
    if (mark != null) {
      return DecimalMark.of(mark.charAt(0));
    }
    String groupSeparator = matcher.group("group");
    return ".".equals(groupSeparator) || ",".equals(groupSeparator)
        ? DecimalMark.of(groupSeparator.charAt(0)).getOpposite()
        : null;
  }

  private static boolean isAmbiguous(char[] text, int start, int end) {
    return end - start >= 5
        && (text[end - 4] == '.' || text[end - 4] == ',')
        && AMBIGUOUS.matcher(new String(text, start, end - start)).matches();
  }

  private static boolean isPlainNumber(char[] text, int start, int end) {
    int pointCount = 0;
    for (int position = start; position < end; position++) {
      char c = text[position];
      if (c == '.') {
        pointCount++;
      } else if (!Chars.isDigit(c) && c != '-' && c != '+' && c != 'e' && c != 'E') {
        return false;
      }
    }
    return pointCount <= 1;
  }

  private static @Nullable BigDecimal parseScientific(String number) {
    return number.length() <= MAX_TEXT_LENGTH && SCIENTIFIC.matcher(number).matches()
        ? new BigDecimal(number.replace(',', '.'))
        : null;
  }

  private static BigDecimal parseLocalised(
      char[] text,
      int start,
      int end,
      Supplier<@Nullable DecimalMark> decimalMark,
      String errorMessage) {
    String number = new String(text, start, end - start).replace('−', '-');
    Matcher matcher = LOCALISED.matcher(number);
    if (number.length() > MAX_TEXT_LENGTH || !matcher.matches()) {
      BigDecimal scientific = parseScientific(number);
      if (scientific == null) {
        throw new BadValueException(errorMessage);
      }
      return scientific;
    }
    if (AMBIGUOUS.matcher(number).matches()) {
      DecimalMark mark = decimalMark.get();
      if (mark == null) {
        throw new BadValueException(
            "has a separator that could mark thousands or decimals; write it without grouping");
      }
      char separator = number.charAt(number.length() - 4);
      return new BigDecimal(
          number.replace(String.valueOf(separator), DecimalMark.of(separator) == mark ? "." : ""));
    }
    String groupSeparator = matcher.group("group");
    String integerPart =
        groupSeparator == null
            ? matcher.group("whole")
            : matcher.group("whole").replace(groupSeparator, "");
    String fraction = matcher.group("fraction");
    return new BigDecimal(fraction == null ? integerPart : integerPart + "." + fraction);
  }
}
