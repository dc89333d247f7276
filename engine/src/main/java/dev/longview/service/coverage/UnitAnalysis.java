package dev.longview.service.coverage;

import static java.util.Objects.requireNonNull;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.service.coverage.volume.Series;
import dev.longview.service.coverage.volume.SeriesKey;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.service.coverage.volume.VolumeModel;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the gaps that affect single business units of one source. */
final class UnitAnalysis {
  /** Units are not checked on a day on which this fraction of a table's events has no unit. */
  private static final double MIN_UNATTRIBUTED_FRACTION = 0.1;

  /** Nor are they checked between two such days that are at most this far apart. */
  private static final int MAX_UNATTRIBUTED_DISTANCE_DAYS = 35;

  /** A unit without any response in a table has a gap there if at least this many are expected. */
  private static final int MIN_EXPECTED_RESPONSES = 200;

  private final List<SourceAnalysis.Table> tables;
  private final Map<String, IntervalSet> completeLosses;
  private final DayRanges dayRanges;
  private final List<Long> units;

  /** {@code completeLosses} has the ranges of each table that are gaps for all units. */
  UnitAnalysis(
      List<SourceAnalysis.Table> tables,
      Map<String, IntervalSet> completeLosses,
      DayRanges dayRanges) {
    this.tables = tables;
    this.completeLosses = completeLosses;
    this.dayRanges = dayRanges;
    units =
        tables.stream().flatMap(table -> table.input().listUnits().stream()).distinct().toList();
  }

  /** Whether {@link #addGaps} checks each unit of {@code table} throughout {@code range}. */
  boolean checksUnits(SourceAnalysis.Table table, TimeRange range) {
    return units.size() > 1 && !findUnattributedPeriods(table).overlaps(range);
  }

  /** Adds the gaps to each table's list. A single unit has the gaps of the table's total. */
  void addGaps() {
    if (units.size() < 2) {
      return;
    }
    List<List<Series>> seriesByTable = tables.stream().map(table -> createSeries(table)).toList();
    VolumeModel model =
        SourceAnalysis.fitModel(
            seriesByTable.stream().flatMap(List::stream).toList(), dayRanges.zone());
    for (int index = 0; index < tables.size(); index++) {
      for (Series series : seriesByTable.get(index)) {
        addUnitGaps(tables.get(index), new SeriesGaps(series, model, dayRanges));
      }
    }
    for (int unitIndex = 0; unitIndex < units.size(); unitIndex++) {
      List<SeriesGaps> unitSeries = new ArrayList<>();
      for (List<Series> tableSeries : seriesByTable) {
        unitSeries.add(new SeriesGaps(tableSeries.get(unitIndex), model, dayRanges));
      }
      addSilenceGaps(units.get(unitIndex), unitSeries);
    }
  }

  /**
   * A long silence of one unit is a gap even if it may be a pause. {@code unitSeries} is in table
   * order.
   */
  private void addSilenceGaps(long unit, List<SeriesGaps> unitSeries) {
    IntervalSet explained = new IntervalSet();
    unitSeries.forEach(series -> series.series().confirmed().forEach(explained::add));
    tables.stream()
        .flatMap(table -> table.gaps().stream())
        .filter(gap -> gap.affectsUnit(unit))
        .forEach(gap -> explained.add(dayRanges.toRange(gap.days())));
    UnitSilence.find(
            CoverageInput.sumCounts(
                unitSeries.stream().map(series -> series.series().counts()).toList()),
            explained)
        .flatMap(dayRanges::findContainedDays)
        .ifPresent(days -> {
          for (int index = 0; index < tables.size(); index++) {
            SeriesGaps series = unitSeries.get(index);
            if (series.hasRate()) {
              tables
                  .get(index)
                  .gaps()
                  .addAll(series.createGaps(dayRanges.toRange(days), Gap.Cause.LOW_VOLUME, null));
            }
          }
        });
  }

  private List<Series> createSeries(SourceAnalysis.Table table) {
    IntervalSet unchecked = findUnattributedPeriods(table);
    unchecked.addAll(requireNonNull(completeLosses.get(table.getName())));
    table.lostDays().forEach(days -> unchecked.add(dayRanges.toRange(days)));
    List<Series> series = new ArrayList<>();
    for (long unit : units) {
      IntervalSet confirmed = table.confirmations().getConfirmed(unit);
      confirmed.addAll(unchecked);
      series.add(
          new Series(
              new SeriesKey(table.getName(), unit),
              table.input().getUnitCounts(unit),
              confirmed.listRanges()));
    }
    return series;
  }

  private void addUnitGaps(SourceAnalysis.Table table, SeriesGaps unit) {
    Optional<Days> tableDays = table.total().findEventSpan().map(dayRanges::toOverlappedDays);
    Optional<Days> unitDays = unit.findEventSpan().map(dayRanges::toOverlappedDays);
    if (tableDays.isEmpty()) {
      return;
    }
    if (unitDays.isEmpty()) {
      if (estimateResponses(table, requireNonNull(unit.series().key().businessUnit()))
          >= MIN_EXPECTED_RESPONSES) {
        table
            .gaps()
            .addAll(
                unit.createUnconfirmedGaps(
                    dayRanges.toRange(tableDays.get()), Gap.Cause.UNIT_ENDS));
      }
      return;
    }
    unit.listDeficits().forEach(deficit -> SourceAnalysis.addDeficit(unit, deficit, table.gaps()));
    Instant firstDayStart = dayRanges.toRange(unitDays.get()).from();
    // The table may begin or end in the middle of a day, so its hours bound the silences.
    for (TimeRange silence :
        unit.listImplausibleSilences(table.total().findEventSpan().orElseThrow())) {
      if (silence.from().isBefore(firstDayStart)) {
        table.gaps().addAll(unit.createGaps(silence, Gap.Cause.UNIT_BEGINS, null));
      } else if (Coverage.isPastGracePeriod(unitDays.get(), silence.to(), dayRanges)) {
        // The units' files may arrive at different times, so a unit has a table's grace period.
        table.gaps().addAll(unit.createGaps(silence, Gap.Cause.UNIT_ENDS, null));
      }
    }
  }

  /** Estimates the events of {@code unit} in {@code table} from its share of the sends. */
  private double estimateResponses(SourceAnalysis.Table table, long unit) {
    TimeRange span = table.total().findEventSpan().orElseThrow();
    for (SourceAnalysis.Table sends : tables) {
      if (sends.getName().equals(BuiltInTables.SENT.name())) {
        double unitSendCount = sends.input().getUnitCounts(unit).sumCounts(span);
        double totalSendCount = Math.max(1, sends.total().series().counts().sumCounts(span));
        return table.total().series().counts().sumCounts(span) * unitSendCount / totalSendCount;
      }
    }
    return 0;
  }

  /** Returns the periods in which many events have no unit, and so could belong to any unit. */
  private IntervalSet findUnattributedPeriods(SourceAnalysis.Table table) {
    HourlyCounts unattributed = table.input().getUnitCounts(BusinessUnits.NONE);
    IntervalSet periods = new IntervalSet();
    LocalDate previousDay = null;
    for (LocalDate day :
        unattributed.findSpan().map(dayRanges::toOverlappedDays).stream()
            .flatMap(Days::stream)
            .toList()) {
      TimeRange range = dayRanges.toRange(day);
      if (unattributed.sumCounts(range)
          > MIN_UNATTRIBUTED_FRACTION * table.total().series().counts().sumCounts(range)) {
        boolean isNear =
            previousDay != null
                && !previousDay.plusDays(MAX_UNATTRIBUTED_DISTANCE_DAYS).isBefore(day);
        periods.add(dayRanges.toRange(new Days(isNear ? requireNonNull(previousDay) : day, day)));
        previousDay = day;
      }
    }
    return periods;
  }
}
