package dev.longview.service;

import dev.longview.common.errors.InvalidInputException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.temporal.Temporal;

/** Parses an option whose value is an ISO 8601 day or time. */
public final class DayOrTime {
  private DayOrTime() {}

  /**
   * Returns a {@link LocalDate}, a {@link LocalDateTime} or a {@link ZonedDateTime}.
   *
   * @throws InvalidInputException if {@code text} is malformed; the message names {@code option}
   */
  public static Temporal parse(String option, String text) {
    try {
      return text.contains(":")
          ? (Temporal)
              DateTimeFormatter.ISO_DATE_TIME.parseBest(
                  text.replace(' ', 'T'), ZonedDateTime::from, LocalDateTime::from)
          : LocalDate.parse(text);
    } catch (DateTimeParseException e) {
      throw new InvalidInputException(
          option + " takes a day or a time, as in 2026-04-02 or 2026-04-02T08:30:00-06:00.", e);
    }
  }
}
