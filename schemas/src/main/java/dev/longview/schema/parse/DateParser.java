package dev.longview.schema.parse;

import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import java.time.ZoneId;

/**
 * Converts the fields that {@link DateScanner} extracts into an epoch day or epoch milliseconds.
 */
final class DateParser {
  private static final int SECONDS_PER_DAY = 86_400;

  private final DateScanner scanner = new DateScanner();
  private final ZoneOffsets zone;
  private final DateOrderRule rule;

  /** The key of a one-entry cache: consecutive rows nearly always have the same date. */
  private int lastYearMonthDay = -1;

  private long lastEpochDay;
  private boolean usedZone;

  DateParser(ZoneId zone, DateOrderRule rule) {
    this.zone = new ZoneOffsets(zone);
    this.rule = rule;
  }

  long parseEpochMillis(char[] text, int start, int end) {
    scanner.scan(text, start, end);
    usedZone |= !scanner.hasOffset;
    long localSeconds = computeEpochDay() * SECONDS_PER_DAY + scanner.secondOfDay;
    int offsetSeconds =
        scanner.hasOffset ? scanner.offsetSeconds : zone.getOffsetSeconds(localSeconds);
    return (localSeconds - offsetSeconds) * 1000 + scanner.millis;
  }

  boolean hasUsedZone() {
    return usedZone;
  }

  /**
   * Returns whether the last timestamp may have lost its seconds. ISO 8601 lets a writer omit zero
   * seconds, and no spreadsheet writes its {@code T} or an offset.
   */
  boolean isRounded() {
    return !scanner.hasSeconds && !scanner.hasTimeDesignator && !scanner.hasOffset;
  }

  BadValueException createRoundedException() {
    return new BadValueException(
        (scanner.hasTime ? "has no seconds" : "is a date with no time")
            + ", as a spreadsheet leaves it; load the original export");
  }

  /**
   * Parses a date, which may have a time of midnight: Marketing Cloud has no date-only type, and
   * exports dates that way.
   */
  long parseEpochDay(char[] text, int start, int end) {
    scanner.scan(text, start, end);
    if (scanner.secondOfDay != 0 || scanner.millis != 0) {
      throw new BadValueException("has a time of day, which a date column can't hold");
    }
    return computeEpochDay();
  }

  void detectOrder(char[] text, int start, int end) {
    if (!DateScanner.couldBeTimeWithYearLast(text, start, end)) {
      return;
    }
    try {
      scanner.scan(text, start, end);
      if (scanner.hasTime && Math.max(scanner.month, scanner.day) > 12) {
        computeEpochDay();
      }
    } catch (BadValueException notADate) {
      // Text that is not a date gives no hint about the order.
    }
  }

  private long computeEpochDay() {
    int month = scanner.month;
    int day = scanner.day;
    if (scanner.orderUnknown && month != day) {
      if (Math.min(month, day) > 12 || !isValidDate(Math.min(month, day), Math.max(month, day))) {
        throw createInvalidDateException();
      }
      DateOrder order = rule.resolveOrder(computeOrderHint());
      if (order == null) {
        throw new BadValueException("could be day first or month first; write it as yyyy-MM-dd");
      }
      if (order == DateOrder.DMY) {
        month = scanner.day;
        day = scanner.month;
      }
      if (month > 12) {
        throw new BadValueException(
            "is not a date when read " + (order == DateOrder.DMY ? "day" : "month") + " first");
      }
    } else if (scanner.orderUnknown && !scanner.isMarketingCloudFormat()) {
      rule.recordOtherFormat();
    }
    int yearMonthDay = (scanner.year * 100 + month) * 100 + day;
    if (yearMonthDay != lastYearMonthDay) {
      if (!isValidDate(month, day)) {
        throw createInvalidDateException();
      }
      lastEpochDay = LocalDate.of(scanner.year, month, day).toEpochDay();
      lastYearMonthDay = yearMonthDay;
    }
    return lastEpochDay;
  }

  private DateOrderHint computeOrderHint() {
    if (scanner.month > 12) {
      return DateOrderHint.DAY_FIRST;
    }
    if (scanner.day > 12) {
      return DateOrderHint.MONTH_FIRST;
    }
    return scanner.isMarketingCloudFormat() ? DateOrderHint.MARKETING_CLOUD : DateOrderHint.NONE;
  }

  private boolean isValidDate(int month, int day) {
    return scanner.year >= 1
        && month >= 1
        && month <= 12
        && day >= 1
        && (day <= 28 || day <= Month.of(month).length(Year.isLeap(scanner.year)));
  }

  private static BadValueException createInvalidDateException() {
    return new BadValueException("is not a day of the calendar");
  }
}
