package dev.longview.storage.metadata;

import static java.util.Objects.requireNonNull;

import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A range of one or more consecutive days, both ends inclusive. */
public record Days(LocalDate from, LocalDate to) implements Iterable<LocalDate> {
  public Days {
    if (to.isBefore(from)) {
      throw new IllegalArgumentException(from + " is after " + to);
    }
  }

  /** Empty when {@code to} is before {@code from}. */
  public static Optional<Days> between(LocalDate from, LocalDate to) {
    return to.isBefore(from) ? Optional.empty() : Optional.of(new Days(from, to));
  }

  public int length() {
    return (int) (to.toEpochDay() - from.toEpochDay()) + 1;
  }

  public boolean contains(LocalDate day) {
    return !day.isBefore(from) && !day.isAfter(to);
  }

  public Optional<Days> intersect(Days other) {
    return between(
        from.isAfter(other.from) ? from : other.from, to.isBefore(other.to) ? to : other.to);
  }

  /** Returns the smallest range that contains this range and {@code other}. */
  public Days extendToInclude(Days other) {
    return new Days(
        from.isBefore(other.from) ? from : other.from, to.isAfter(other.to) ? to : other.to);
  }

  /** Groups {@code days} into runs of consecutive days, oldest first. */
  public static List<Days> groupConsecutive(Collection<LocalDate> days) {
    NavigableSet<LocalDate> sorted = new TreeSet<>(days);
    return sorted.isEmpty()
        ? List.of()
        : new Days(sorted.first(), sorted.last()).findRuns(sorted::contains);
  }

  /** Returns the day of the row's event time. A date column has the same day in every zone. */
  public static LocalDate getEventDay(TableDefinition table, long epochMillis, ZoneId zone) {
    boolean isDate = table.getColumn(requireNonNull(table.eventTime())).type() == ColumnType.DATE;
    return LocalDate.ofInstant(Instant.ofEpochMilli(epochMillis), isDate ? ZoneOffset.UTC : zone);
  }

  /**
   * Returns the maximal runs of consecutive days in this range that satisfy {@code predicate}, in
   * order.
   */
  public List<Days> findRuns(Predicate<LocalDate> predicate) {
    List<Days> runs = new ArrayList<>();
    LocalDate start = null;
    for (LocalDate day : this) {
      if (predicate.test(day)) {
        start = start == null ? day : start;
      } else if (start != null) {
        runs.add(new Days(start, day.minusDays(1)));
        start = null;
      }
    }
    if (start != null) {
      runs.add(new Days(start, to));
    }
    return runs;
  }

  public Stream<LocalDate> stream() {
    return from.datesUntil(to.plusDays(1));
  }

  @Override
  public Iterator<LocalDate> iterator() {
    return stream().iterator();
  }

  public static boolean anyContains(Collection<Days> ranges, LocalDate day) {
    for (Days days : ranges) {
      if (days.contains(day)) {
        return true;
      }
    }
    return false;
  }

  /** The format used in messages: {@code 2026-08-03 to 2026-08-12 (10 days)}. */
  @Override
  public String toString() {
    return from.equals(to) ? from.toString() : from + " to " + to + " (" + length() + " days)";
  }
}
