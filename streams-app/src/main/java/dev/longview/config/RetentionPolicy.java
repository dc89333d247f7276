package dev.longview.config;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.Period;
import java.time.temporal.IsoFields;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The retention policy of one table.
 *
 * @param period null when nothing expires
 * @param stated false when no period was configured, not even {@code forever}
 * @param purpose why the rows are retained, for the record of processing
 */
public record RetentionPolicy(
    @Nullable Period period,
    boolean stated,
    Precision precision,
    Basis basis,
    Anchor anchor,
    @Nullable String purpose) {

  public static final RetentionPolicy UNSET =
      new RetentionPolicy(null, false, Precision.DAY, Basis.EVENT, Anchor.CLOCK, null);

  /** The calendar unit to which a cutoff is rounded down. Weeks start on Monday. */
  public enum Precision {
    DAY,
    WEEK,
    MONTH,
    QUARTER,
    YEAR;

    LocalDate roundDown(LocalDate day) {
      return switch (this) {
        case DAY -> day;
        case WEEK -> day.with(DayOfWeek.MONDAY);
        case MONTH -> day.withDayOfMonth(1);
        case QUARTER -> day.with(IsoFields.DAY_OF_QUARTER, 1);
        case YEAR -> day.withDayOfYear(1);
      };
    }
  }

  /** Which of a row's timestamps is compared with the cutoff. */
  public enum Basis {
    EVENT,
    LOAD
  }

  /** The reference date from which the period is subtracted. */
  public enum Anchor {
    CLOCK,
    LAST_LOAD
  }

  /**
   * Returns the first day that is retained as of {@code referenceDay}; empty when nothing expires.
   */
  public Optional<LocalDate> computeCutoff(LocalDate referenceDay) {
    return Optional.ofNullable(period)
        .map(retentionPeriod -> precision.roundDown(referenceDay.minus(retentionPeriod)));
  }

  public String describe() {
    if (period == null) {
      return stated ? "forever" : "no policy";
    }
    return DurationParser.formatPeriod(period)
        + (basis == Basis.EVENT ? " from the event" : " from loading")
        + (precision == Precision.DAY ? "" : ", by " + precision.name().toLowerCase(Locale.ROOT))
        + (anchor == Anchor.CLOCK ? "" : ", up to the last load");
  }

  RetentionPolicy withBasis(Basis newBasis) {
    return new RetentionPolicy(period, stated, precision, newBasis, anchor, purpose);
  }
}
