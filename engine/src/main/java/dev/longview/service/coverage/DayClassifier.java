package dev.longview.service.coverage;

import dev.longview.storage.metadata.Days;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Determines the state of each day of one table, and the evidence that a covered day rests on. */
final class DayClassifier {
  private final TableCoverage table;
  private final @Nullable Long unit;
  private final DayRanges dayRanges;
  private final Set<LocalDate> reconciledDays;
  private final IntervalSet windows;

  /** {@code unit} is null for all business units. */
  DayClassifier(
      TableCoverage table,
      @Nullable Long unit,
      Set<LocalDate> reconciledDays,
      DayRanges dayRanges) {
    this.table = table;
    this.unit = unit;
    this.reconciledDays = reconciledDays;
    this.dayRanges = dayRanges;
    windows = table.getConfirmations().getWindows(unit);
    // A window vouches for the table only if it holds every unit that has events around that time.
    for (long each : unit == null ? table.getInput().listUnits() : List.<Long>of()) {
      IntervalSet confirmed = table.getConfirmations().getConfirmed(each);
      table.getInput().getUnitCounts(each).findSpan().stream()
          .flatMap(span -> confirmed.listComplement(span).stream())
          .forEach(range -> windows.remove(range.from(), range.to()));
    }
  }

  DailyCoverage.TableDay classifyDay(LocalDate day, long eventCount) {

    Optional<Evidence> evidence = findEvidence(day);
    DayState state;
    if (isGap(day)) {
      state = DayState.GAP;
    } else if (eventCount > 0 && !day.isAfter(table.getCoveredDays().to())) {
      state = DayState.EVENTS;
    } else if (evidence.isEmpty()) {
      state = DayState.OUTSIDE;
    } else {
      state =
          switch (evidence.get()) {
            case WINDOW -> DayState.DECLARED;
            case ACCEPTANCE -> DayState.ACCEPTED;
            case RECONCILIATION, STATISTICS -> DayState.QUIET;
          };
    }
    return new DailyCoverage.TableDay(
        table.getTableName(),
        day,
        eventCount,
        state,
        evidence.orElse(null),
        evidence
            .filter(Evidence.ACCEPTANCE::equals)
            .flatMap(_ -> table.getConfirmations().findAcknowledgement(day, unit))
            .orElse(null));
  }

  /** Groups the covered days by their evidence, oldest first. */
  List<Evidence.Period> listPeriods() {
    List<Evidence.Period> periods = new ArrayList<>();
    Evidence previous = null;
    for (LocalDate day : table.getCoveredDays()) {
      Evidence evidence = findEvidence(day).orElse(null);
      if (evidence != null) {
        LocalDate firstDay = evidence == previous ? periods.removeLast().days().from() : day;
        periods.add(new Evidence.Period(new Days(firstDay, day), evidence));
      }
      previous = evidence;
    }
    return periods;
  }

  private Optional<Evidence> findEvidence(LocalDate day) {
    if (isGap(day) || !table.getCoveredDays().contains(day)) {
      return Optional.empty();
    }
    if (windows.contains(dayRanges.toRange(day))) {
      return Optional.of(Evidence.WINDOW);
    }
    if (table.getConfirmations().findAcknowledgement(day, unit).isPresent()) {
      return Optional.of(Evidence.ACCEPTANCE);
    }
    return Optional.of(
        reconciledDays.contains(day) ? Evidence.RECONCILIATION : Evidence.STATISTICS);
  }

  private boolean isGap(LocalDate day) {
    for (Gap gap : table.listGaps()) {
      if (gap.days().contains(day)) {
        return true;
      }
    }
    return false;
  }
}
