package dev.longview.service.coverage;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.GapAcknowledgement;
import dev.longview.storage.metadata.WriteOperation;
import java.time.LocalDate;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * The data from which one table's coverage is computed.
 *
 * @param countsByUnit the counts of each business unit that has events; the key of the events
 *     without a unit is {@link BusinessUnits#NONE}
 * @param windows the periods that pulls and declared loads held completely
 * @param firstRetainedDay the day before which retention has deleted events, else {@link
 *     LocalDate#MIN}
 * @param mayBeSparse whether {@link SparseTables} applies
 */
public record CoverageInput(
    String table,
    Map<Long, HourlyCounts> countsByUnit,
    List<WriteOperation.Window> windows,
    List<GapAcknowledgement> acknowledgements,
    LocalDate firstRetainedDay,
    boolean mayBeSparse) {
  private static final HourlyCounts NO_COUNTS = new HourlyCounts(0, new int[0]);

  public CoverageInput(
      String table,
      Map<Long, HourlyCounts> countsByUnit,
      List<WriteOperation.Window> windows,
      List<GapAcknowledgement> acknowledgements,
      LocalDate firstRetainedDay) {
    this(table, countsByUnit, windows, acknowledgements, firstRetainedDay, false);
  }

  /** Creates the input of a table that has only events. */
  public static CoverageInput of(String table, Map<Long, HourlyCounts> countsByUnit) {
    return new CoverageInput(table, countsByUnit, List.of(), List.of(), LocalDate.MIN);
  }

  HourlyCounts getUnitCounts(long unit) {
    return countsByUnit.getOrDefault(unit, NO_COUNTS);
  }

  /** Lists the business units that have events, in ascending order. */
  List<Long> listUnits() {
    return countsByUnit.keySet().stream()
        .filter(unit -> unit != BusinessUnits.NONE)
        .sorted()
        .toList();
  }

  /** Sums the counts of all events, with or without a unit. */
  HourlyCounts sumUnits() {
    return sumCounts(countsByUnit.values());
  }

  static HourlyCounts sumCounts(Collection<HourlyCounts> series) {
    if (series.size() <= 1) {
      return series.stream().findAny().orElse(NO_COUNTS);
    }
    List<TimeRange> spans = series.stream().flatMap(counts -> counts.findSpan().stream()).toList();
    long firstHour = spans.stream().mapToLong(TimeRange::getFirstEpochHour).min().orElse(0);
    long endHour = spans.stream().mapToLong(TimeRange::getEndEpochHour).max().orElse(0);
    int[] sums = new int[(int) (endHour - firstHour)];
    for (HourlyCounts counts : series) {
      for (int index = 0; index < sums.length; index++) {
        sums[index] += counts.getCount(firstHour + index);
      }
    }
    return new HourlyCounts(firstHour, sums);
  }
}
