package dev.longview.schema.parse;

/**
 * Splits a date, with or without a time, into its fields, in one pass and without allocation. The
 * fields describe the most recently scanned text.
 */
final class DateScanner {
  private static final String[] MONTHS = {
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december"
  };
  private static final String[] WEEKDAYS = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
  };
  private static final String[] UTC_NAMES = {"z", "utc", "gmt"};
  private static final int MAX_OFFSET_SECONDS = 18 * 3600;
  private static final int SPREADSHEET_SERIAL_DIGITS = 5;
  private static final char END_OF_INPUT = '\uFFFF';

  int year;
  int month;
  int day;

  /**
   * Whether {@code month} and {@code day} are merely the first and second numbers, and may need to
   * be swapped.
   */
  boolean orderUnknown;

  boolean hasTime;
  boolean hasSeconds;
  int secondOfDay;
  int millis;
  boolean hasOffset;
  int offsetSeconds;

  /** Whether the date and the time are separated by the {@code T} of ISO 8601. */
  boolean hasTimeDesignator;

  /** Whether the text that has been read so far matches {@code M/d/yyyy h:mm:ss}. */
  private boolean matchesUsFormat;

  private boolean hasAmPm;
  private char[] text = {};
  private int position;
  private int end;

  /** The number of digits in the most recently read number. */
  private int digitCount;

  void scan(char[] chars, int start, int limit) {
    text = chars;
    position = start;
    end = limit;
    orderUnknown = false;
    hasAmPm = false;
    matchesUsFormat = false;
    hasSeconds = false;
    hasOffset = false;
    secondOfDay = 0;
    millis = 0;
    readDate();
    hasTime = position < end;
    hasTimeDesignator = tryConsume('T') || tryConsume('t');
    if (hasTime) {
      matchesUsFormat &= peek() == ' ';
      if (!hasTimeDesignator && !skipCommaAndSpaces()) {
        throw createSyntaxException();
      }
      readTime();
    }
    if (position < end) {
      readOffset();
    }
    if (position < end) {
      throw createSyntaxException();
    }
  }

  /** A cheap pre-check that avoids scanning most text that is not a year-last timestamp. */
  static boolean couldBeTimeWithYearLast(char[] text, int start, int end) {
    return end - start >= "1/13/2026 0:00".length()
        && Chars.isDigit(text[start])
        && (isDateSeparator(text[start + 1]) || isDateSeparator(text[start + 2]))
        && (text[start + 9] == ' ' || text[start + 10] == ' ');
  }

  boolean isMarketingCloudFormat() {
    return matchesUsFormat && hasSeconds && hasAmPm;
  }

  private void readDate() {
    if (Chars.isLetter(peek()) && readName(WEEKDAYS) > 0) {
      skipCommaAndSpaces();
    }
    if (Chars.isLetter(peek())) {
      month = readMonthName();
      skipCommaAndSpaces();
      day = readNumber(1, 2);
      skipCommaAndSpaces();
      year = readYear();
      return;
    }
    boolean padded = peek() == '0';
    int first = readNumber(1, 8);
    int firstDigitCount = digitCount;
    if (firstDigitCount == 8) {
      year = first / 10_000;
      month = first / 100 % 100;
      day = first % 100;
      return;
    }
    char separator = peek();
    if (firstDigitCount == SPREADSHEET_SERIAL_DIGITS) {
      throw new BadValueException("is a spreadsheet's day number; load the original export");
    }
    if (firstDigitCount == 3
        || firstDigitCount > 4
        || !(isDateSeparator(separator) || separator == ' ')) {
      throw createSyntaxException();
    }
    position++;
    padded |= peek() == '0';
    boolean hasMonthName = Chars.isLetter(peek());
    int second = hasMonthName ? readMonthName() : readNumber(1, 2);
    expectChar(separator);
    if (firstDigitCount == 4) {
      year = first;
      month = second;
      day = readNumber(1, 2);
    } else {
      year = readYear();
      month = hasMonthName ? second : first;
      day = hasMonthName ? first : second;
      orderUnknown = !hasMonthName;
      matchesUsFormat = separator == '/' && !padded;
    }
  }

  private static boolean isDateSeparator(char c) {
    return c == '-' || c == '/' || c == '.';
  }

  private int readYear() {
    int value = readNumber(2, 4);
    if (digitCount < 4) {
      throw new BadValueException("has a short year; write all four digits");
    }
    return value;
  }

  private void readTime() {
    matchesUsFormat &= peek() != '0';
    int hour = readNumber(1, 6);
    int minute;
    int second = 0;
    if (digitCount == 6) {
      second = hour % 100;
      minute = hour / 100 % 100;
      hour /= 10_000;
      hasSeconds = true;
    } else {
      char separator = peek() == '.' ? '.' : ':';
      matchesUsFormat &= separator == ':';
      expectChar(separator);
      minute = readNumber(2, 2);
      hasSeconds = tryConsume(separator);
      if (hasSeconds) {
        second = readNumber(2, 2);
      }
    }
    if (hasSeconds && position < end) {
      readFraction();
    }
    if (position < end) {
      hour = readAmPm(hour);
    }
    if (hour > 23 || minute > 59 || second > 59) {
      throw new BadValueException("is not a time of day");
    }
    secondOfDay = hour * 3600 + minute * 60 + second;
  }

  private void readFraction() {
    if (tryConsume(':')) {
      // SQL Server separates milliseconds with a colon.
      millis = readNumber(3, 3);
    } else if (tryConsume('.') || tryConsume(',')) {
      millis = readNumber(1, 9);
      for (; digitCount < 3; digitCount++) {
        millis *= 10;
      }
      for (; digitCount > 3; digitCount--) {
        millis /= 10;
      }
    }
  }

  /** Reads an optional AM or PM, and returns {@code hour} on the 24-hour clock. */
  private int readAmPm(int hour) {
    matchesUsFormat &= skipCommaAndSpaces() && (peek() == 'A' || peek() == 'P');
    int amPmLetter = peek() | 0x20;
    if (amPmLetter != 'a' && amPmLetter != 'p') {
      return hour;
    }
    position++;
    matchesUsFormat &= !tryConsume('.');
    if (!(tryConsume('M') || tryConsume('m')) || hour > 12) {
      throw createSyntaxException();
    }
    tryConsume('.');
    hasAmPm = true;
    return hour % 12 + (amPmLetter == 'p' ? 12 : 0);
  }

  private void readOffset() {
    skipCommaAndSpaces();
    hasOffset = true;
    offsetSeconds = 0;
    if (Chars.isLetter(peek())) {
      int start = position;
      skipLetters();
      if (Chars.indexOfIgnoreCase(UTC_NAMES, text, start, position) < 0) {
        throw new BadValueException("ends in a zone's name; write an offset such as -06:00");
      }
      if (position == end) {
        return;
      }
    }
    int sign = tryConsume('-') ? -1 : 1;
    if (sign > 0) {
      expectChar('+');
    }
    int hours = readNumber(1, 4);
    int minutes = 0;
    if (digitCount > 2) {
      minutes = hours % 100;
      hours /= 100;
    } else if (tryConsume(':')) {
      minutes = readNumber(2, 2);
    }
    offsetSeconds = sign * (hours * 3600 + minutes * 60);
    if (minutes > 59 || Math.abs(offsetSeconds) > MAX_OFFSET_SECONDS) {
      throw createSyntaxException();
    }
  }

  private int readMonthName() {
    int number = readName(MONTHS);
    if (number == 0) {
      throw createSyntaxException();
    }
    return number;
  }

  /**
   * Reads a prefix, of at least three letters, of one of {@code names} and returns its 1-based
   * index. If none matches, consumes nothing and returns 0.
   */
  private int readName(String[] names) {
    int start = position;
    skipLetters();
    for (int index = 0; index < names.length && position - start >= 3; index++) {
      if (Chars.isPrefixOf(names[index], text, start, position)) {
        return index + 1;
      }
    }
    position = start;
    return 0;
  }

  private int readNumber(int minDigits, int maxDigits) {
    char[] chars = text;
    int next = position;
    int value = 0;
    while (next < end && Chars.isDigit(chars[next])) {
      value = value * 10 + (chars[next++] - '0');
    }
    digitCount = next - position;
    position = next;
    if (digitCount < minDigits || digitCount > maxDigits) {
      throw createSyntaxException();
    }
    return value;
  }

  private void skipLetters() {
    while (Chars.isLetter(peek())) {
      position++;
    }
  }

  private boolean skipCommaAndSpaces() {
    int start = position;
    tryConsume(',');
    while (Chars.isSpace(peek())) {
      position++;
    }
    return position > start;
  }

  private char peek() {
    return position < end ? text[position] : END_OF_INPUT;
  }

  private boolean tryConsume(char expected) {
    if (peek() != expected) {
      return false;
    }
    position++;
    return true;
  }

  private void expectChar(char expected) {
    if (!tryConsume(expected)) {
      throw createSyntaxException();
    }
  }

  private static BadValueException createSyntaxException() {
    return new BadValueException("is not a date such as 2026-12-20 09:15:02");
  }
}
