package dev.longview.storage.metadata;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A user's confirmation that a table lacks no events on the days from {@code from} to {@code to}.
 * It also closes those days in each {@link DataLoss} that was recorded before it.
 *
 * @param from null if the business unit had no events before {@code to}
 * @param to null if the table or the business unit has closed
 * @param businessUnit null for every unit
 */
public record GapAcknowledgement(
    String table,
    @Nullable LocalDate from,
    @Nullable LocalDate to,
    String reason,
    String user,
    Instant at,
    @Nullable Long businessUnit) {
  /** Whether it vouches for {@code unit}, or for all units if that is null. */
  public boolean appliesTo(@Nullable Long unit) {
    return businessUnit == null || businessUnit.equals(unit);
  }

  /**
   * Returns the metadata id. Acknowledging the same days again replaces the entry, and so the
   * reason.
   */
  @JsonIgnore
  public String getId() {
    return table + "/" + from + "/" + to + (businessUnit == null ? "" : "/" + businessUnit);
  }

  /** Returns the days. A missing bound is the earliest or the latest possible date. */
  @JsonIgnore
  public Days getDays() {
    return new Days(
        Objects.requireNonNullElse(from, LocalDate.MIN),
        Objects.requireNonNullElse(to, LocalDate.MAX));
  }

  /** Formats the days and the business unit for a message. */
  public String formatScope() {
    String days =
        from == null
            ? "the days up to " + to
            : to == null ? "the days from " + from + " on" : getDays().toString();
    return businessUnit == null ? days : days + " of business unit " + businessUnit;
  }
}
