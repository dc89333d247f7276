package dev.longview.service.version;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.Revisions;
import dev.longview.service.DayOrTime;
import dev.longview.storage.metadata.RetainedVersions;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.Temporal;
import org.jspecify.annotations.Nullable;

/** Selects the state of the history that a query or an export reads. */
public sealed interface VersionSelector {
  /** Everything that is committed, including rows that are not yet part of a version. */
  record Current() implements VersionSelector {}

  /** The version with this number or pin name. */
  record NumberOrPin(String numberOrPin) implements VersionSelector {}

  /** The version that was current at {@code instant}. */
  record AsOf(Instant instant) implements VersionSelector {}

  /** The version that was current at {@code time} in the history's time zone. */
  record AsOfLocalTime(LocalDateTime time) implements VersionSelector {}

  /**
   * Parses the values of {@code --version} and {@code --as-of}.
   *
   * @param asOf an ISO 8601 time, with or without an offset, or a date for the end of that day
   * @throws InvalidInputException if both are given, or {@code asOf} is malformed
   */
  static VersionSelector parse(@Nullable String numberOrPin, @Nullable String asOf) {
    if (numberOrPin != null && asOf != null) {
      throw new InvalidInputException("Give --version or --as-of, not both.");
    }
    if (numberOrPin != null) {
      return new NumberOrPin(numberOrPin);
    }
    return asOf == null ? new Current() : parseAsOf(asOf);
  }

  /**
   * Returns the revisions that are visible in the selected state.
   *
   * @throws dev.longview.common.errors.DataUnavailableException if the version is not retained
   */
  default Revisions resolveRevisions(RetainedVersions retained, ZoneId zone) {
    return switch (this) {
      case Current() -> Revisions.CURRENT;
      case NumberOrPin(String numberOrPin) ->
          Revisions.ofVersion(retained.resolveVersion(numberOrPin).number());
      case AsOf(Instant instant) -> Revisions.ofVersion(retained.getAsOf(instant).number());
      case AsOfLocalTime(LocalDateTime time) ->
          new AsOf(time.atZone(zone).toInstant()).resolveRevisions(retained, zone);
    };
  }

  private static VersionSelector parseAsOf(String text) {
    return switch (DayOrTime.parse("--as-of", text)) {
      case LocalDate day -> new AsOfLocalTime(day.atTime(LocalTime.MAX));
      case LocalDateTime time -> new AsOfLocalTime(time);
      case Temporal zoned -> new AsOf(Instant.from(zoned));
    };
  }
}
