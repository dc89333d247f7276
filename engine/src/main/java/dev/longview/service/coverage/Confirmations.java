package dev.longview.service.coverage;

import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.GapAcknowledgement;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The periods of one table that source windows and acceptances vouch for. */
final class Confirmations {
  private final CoverageInput input;
  private final DayRanges dayRanges;
  private final LocalDate today;
  private final Map<GapAcknowledgement, TimeRange> acceptedRanges = new LinkedHashMap<>();

  /** {@code sendInput} is that of the source's table of sends, or {@code input} if it has none. */
  Confirmations(
      CoverageInput input, CoverageInput sendInput, DayRanges dayRanges, LocalDate today) {
    this.input = input;
    this.dayRanges = dayRanges;
    this.today = today;
    for (GapAcknowledgement acknowledgement : input.acknowledgements()) {
      Instant from =
          acknowledgement.from() == null
              ? Instant.EPOCH
              : dayRanges.toStartOfDay(acknowledgement.from());
      Instant to =
          acknowledgement.to() == null
              ? findResumption(from, acknowledgement.businessUnit(), sendInput)
              : dayRanges.toRange(acknowledgement.to()).to();
      if (from.isBefore(to)) {
        acceptedRanges.put(acknowledgement, new TimeRange(from, to));
      }
    }
  }

  /** Returns the windows that hold the events of {@code unit}, or for null, those of any unit. */
  IntervalSet getWindows(@Nullable Long unit) {
    IntervalSet windows = new IntervalSet();
    for (WriteOperation.Window window : input.windows()) {
      if (unit == null || window.businessUnits() == null || window.businessUnits().contains(unit)) {
        windows.add(window.from(), window.to());
      }
    }
    return windows;
  }

  /** Returns the windows and the acceptances that apply to {@code unit}. */
  IntervalSet getConfirmed(@Nullable Long unit) {
    IntervalSet confirmed = getWindows(unit);
    confirmed.addAll(getAccepted(unit));
    return confirmed;
  }

  /** Returns the acceptances that apply to {@code unit}, or for null, those for all units. */
  IntervalSet getAccepted(@Nullable Long unit) {
    IntervalSet accepted = new IntervalSet();
    acceptedRanges.forEach((acknowledgement, range) -> {
      if (acknowledgement.appliesTo(unit)) {
        accepted.add(range);
      }
    });
    return accepted;
  }

  DayRanges getDayRanges() {
    return dayRanges;
  }

  /**
   * Returns the periods that were accepted for single units. Of an acceptance that is open at one
   * end, it includes only {@code maxOpenLength} at the other end.
   */
  IntervalSet getUnitAcceptances(Duration maxOpenLength) {
    IntervalSet accepted = new IntervalSet();
    acceptedRanges.forEach((acknowledgement, range) -> {
      if (acknowledgement.businessUnit() != null) {
        accepted.add(
            acknowledgement.from() == null ? range.to().minus(maxOpenLength) : range.from(),
            acknowledgement.to() == null
                ? Collections.min(List.of(range.to(), range.from().plus(maxOpenLength)))
                : range.to());
      }
    });
    return accepted;
  }

  /** Returns the latest acceptance that includes {@code day} and applies to {@code unit}. */
  Optional<GapAcknowledgement> findAcknowledgement(LocalDate day, @Nullable Long unit) {
    Instant start = dayRanges.toStartOfDay(day);
    return acceptedRanges.entrySet().stream()
        .filter(entry ->
            !start.isBefore(entry.getValue().from()) && start.isBefore(entry.getValue().to()))
        .map(Map.Entry::getKey)
        .filter(acknowledgement -> acknowledgement.appliesTo(unit))
        .max(Comparator.comparing(GapAcknowledgement::at));
  }

  /**
   * Returns the end of an acceptance that has no last day: the table's first event after the next
   * send, or the end of today. Late responses to old sends therefore don't end it.
   */
  private Instant findResumption(Instant from, @Nullable Long unit, CoverageInput sendInput) {
    Instant end = dayRanges.toRange(today).to();
    Instant nextSend =
        findNextEvent(sendInput, unit, dayRanges.toRange(dayRanges.toDay(from)).to(), end);
    return findNextEvent(input, unit, nextSend, end);
  }

  private static Instant findNextEvent(
      CoverageInput input, @Nullable Long unit, Instant from, Instant end) {
    HourlyCounts counts = unit == null ? input.sumUnits() : input.getUnitCounts(unit);
    if (from.isBefore(end)) {
      TimeRange range = new TimeRange(from, end);
      for (long hour = range.getFirstEpochHour(); hour < range.getEndEpochHour(); hour++) {
        if (counts.getCount(hour) > 0) {
          return TimeRange.ofEpochHours(hour, hour).from();
        }
      }
    }
    return end;
  }
}
