package dev.longview.config;

import java.time.Duration;
import java.time.Period;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses durations and periods of the form "90 minutes": a positive integer, then a unit. */
public final class DurationParser {
  private static final Pattern AMOUNT_PATTERN = Pattern.compile("([1-9]\\d{0,4}) *([a-z]+?)s?");

  private DurationParser() {}

  public static Duration parseDuration(String text) {
    Matcher matcher = matchAmount(text);
    long count = Long.parseLong(matcher.group(1));
    return switch (matcher.group(2)) {
      case "second" -> Duration.ofSeconds(count);
      case "minute" -> Duration.ofMinutes(count);
      case "hour" -> Duration.ofHours(count);
      case "day" -> Duration.ofDays(count);
      case "week" -> Duration.ofDays(7 * count);
      default -> throw new IllegalArgumentException(text);
    };
  }

  public static Period parsePeriod(String text) {
    Matcher matcher = matchAmount(text);
    int count = Integer.parseInt(matcher.group(1));
    return switch (matcher.group(2)) {
      case "day" -> Period.ofDays(count);
      case "week" -> Period.ofWeeks(count);
      case "month" -> Period.ofMonths(count);
      case "quarter" -> Period.ofMonths(3 * count);
      case "year" -> Period.ofYears(count);
      default -> throw new IllegalArgumentException(text);
    };
  }

  /** Formats a period that {@link #parsePeriod} returned. */
  public static String formatPeriod(Period period) {
    if (period.getYears() > 0) {
      return formatQuantity(period.getYears(), "year");
    }
    return period.getMonths() > 0
        ? formatQuantity(period.getMonths(), "month")
        : formatQuantity(period.getDays(), "day");
  }

  private static String formatQuantity(int count, String unit) {
    return count + " " + unit + (count == 1 ? "" : "s");
  }

  private static Matcher matchAmount(String text) {
    Matcher matcher = AMOUNT_PATTERN.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!matcher.matches()) {
      throw new IllegalArgumentException(text);
    }
    return matcher;
  }
}
