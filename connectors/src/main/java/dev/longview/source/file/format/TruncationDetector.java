package dev.longview.source.file.format;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Decides whether the last field of a file that ends without a line break was cut off, by comparing
 * it with the same column of earlier rows. Many complete files end without a line break too.
 */
final class TruncationDetector {
  private static final int MAX_SAMPLE_SIZE = 1000;
  private static final int MAX_SAMPLE_VALUE_LENGTH = 1000;

  /** With fewer values, an equal length or the absence of empty values may be a coincidence. */
  private static final int MIN_SAMPLE_SIZE_FOR_LENGTH = 10;

  /** Small numbers often have an equal length by coincidence. */
  private static final int MIN_FIXED_LENGTH = 3;

  private static final Pattern TIMESTAMP =
      Pattern.compile(
          "[^:]{8,40}\\d(?<minutes>:\\d\\d(?::\\d\\d)?)(?:[.,]\\d+)?(?<suffix>.{0,12})");

  private static final Pattern ISO_DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
  private static final Pattern INTEGER = Pattern.compile("-?\\d+");
  private static final Pattern TWO_DECIMALS = Pattern.compile("-?\\d+[.,]\\d\\d");

  private final List<String> sample = new ArrayList<>();

  /** Records the last field of a complete row. */
  void addSample(Cells cells, int index) {
    if (sample.size() < MAX_SAMPLE_SIZE) {
      String value = cells.get(index);
      sample.add(value.substring(0, Math.min(value.length(), MAX_SAMPLE_VALUE_LENGTH)));
    }
  }

  boolean isTruncated(String value) {
    if (sample.isEmpty() || sample.contains(value)) {
      return false;
    }
    if (value.isEmpty()) {
      return sample.size() >= MIN_SAMPLE_SIZE_FOR_LENGTH;
    }
    List<String> values = sample.stream().filter(other -> !other.isEmpty()).toList();
    List<String> timeFormats =
        values.stream()
            .map(TruncationDetector::extractTimeFormat)
            .filter(f -> !f.isEmpty())
            .toList();
    if (2 * timeFormats.size() > values.size()) {
      String timeFormat = extractTimeFormat(value);
      return value.chars().anyMatch(Character::isDigit)
          && !timeFormats.contains(timeFormat)
          && timeFormats.stream().anyMatch(other -> other.startsWith(timeFormat));
    }
    if (!values.isEmpty() && values.stream().allMatch(ISO_DATE.asMatchPredicate())) {
      return Character.isDigit(value.charAt(0)) && value.length() < values.getFirst().length();
    }
    return isPrefixOfRepeatedText(value, values)
        || isShorterThanFixedLength(value, values)
        || lacksFraction(value, values);
  }

  /**
   * Returns the format of a timestamp from its minutes on, without the fraction, whose length
   * varies: {@code :00:00 AM} for {@code 1/5/2026 9:15:02.5 PM}. It is empty for other text.
   */
  private static String extractTimeFormat(String value) {
    Matcher matcher = TIMESTAMP.matcher(value);
    return value.length() <= MAX_SAMPLE_VALUE_LENGTH && matcher.matches()
        ? (matcher.group("minutes") + matcher.group("suffix").replaceFirst("^[.,]$", ""))
            .toUpperCase(Locale.ROOT)
            .replaceAll("\\d", "0")
            .replace('P', 'A')
            .replace('-', '+')
        : "";
  }

  /** Detects a cut in a column of few distinct values, such as a domain, a status or a URL. */
  private static boolean isPrefixOfRepeatedText(String value, List<String> values) {
    return !value.chars().allMatch(Character::isDigit)
        && values.stream()
            .anyMatch(other -> other.startsWith(value) && Collections.frequency(values, other) > 1);
  }

  private static boolean lacksFraction(String value, List<String> values) {
    return values.size() >= MIN_SAMPLE_SIZE_FOR_LENGTH
        && INTEGER.matcher(value).matches()
        && values.stream().allMatch(TWO_DECIMALS.asMatchPredicate());
  }

  private static boolean isShorterThanFixedLength(String value, List<String> values) {
    if (values.size() < MIN_SAMPLE_SIZE_FOR_LENGTH) {
      return false;
    }
    int length = values.getFirst().length();
    return length >= MIN_FIXED_LENGTH
        && value.length() < length
        && values.stream().allMatch(other -> other.length() == length);
  }
}
