package dev.longview.service.coverage;

import static java.util.Objects.requireNonNull;

import dev.longview.service.coverage.reconciliation.JobDifference;
import dev.longview.service.coverage.reconciliation.JobReconciliation;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.GapAcknowledgement;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The hourly counts of a daily sender, from which a test removes events. */
final class GeneratedTraffic {
  static final ZonedDateTime NOW = ZonedDateTime.parse("2026-11-01T09:00-06:00");
  static final Days ALL_DAYS = parseDays("2025-09-01", "2026-10-31");
  static final DayRanges DAY_RANGES = new DayRanges(NOW.getZone());

  private final Random random = new Random(21);
  private final Map<String, Map<Long, NavigableMap<Long, Long>>> countsByTable =
      new LinkedHashMap<>();
  private final List<WriteOperation.Window> windows = new ArrayList<>();
  private final List<GapAcknowledgement> acknowledgements = new ArrayList<>();

  private final List<JobDifference> differences = new ArrayList<>();

  static Days parseDays(String from, String to) {
    return new Days(LocalDate.parse(from), LocalDate.parse(to));
  }

  static Instant parseTime(String localTime) {
    return LocalDateTime.parse(localTime).atZone(NOW.getZone()).toInstant();
  }

  /** Adds a send at 09:00 on each day, its responses, and three complaints a month. */
  GeneratedTraffic addSender(long unit, Days days) {
    for (LocalDate day : days) {
      addCount("sent", unit, day, 9, 2000 + random.nextInt(400));
      addCount("complaints", unit, day, 15, day.getDayOfYear() % 11 == 8 ? 1 : 0);
    }
    return addTable("opens", unit, days, 28).addTable("clicks", unit, days, 4);
  }

  /** Adds about {@code hourlyRate} events in each hour of the daytime, and fewer at night. */
  GeneratedTraffic addTable(String table, long unit, Days days, int hourlyRate) {
    for (LocalDate day : days) {
      for (int hour = 0; hour < 24; hour++) {
        double mean = hour < 7 ? hourlyRate / 4.0 : hourlyRate;
        addCount(
            table, unit, day, hour, Math.round(mean + Math.sqrt(mean) * random.nextGaussian()));
      }
    }
    return this;
  }

  void addCount(String table, long unit, LocalDate day, int hour, long count) {
    if (count > 0) {
      countsByTable
          .computeIfAbsent(table, _ -> new TreeMap<>())
          .computeIfAbsent(unit, _ -> new TreeMap<>())
          .put(DAY_RANGES.toRange(day).getFirstEpochHour() + hour, count);
    }
  }

  /** Removes the events of every table in {@code range}, for one unit, or for all if it is null. */
  GeneratedTraffic removeEvents(TimeRange range, @Nullable Long unit) {
    countsByTable
        .values()
        .forEach(countsByUnit ->
            countsByUnit.forEach((each, counts) -> {
              if (unit == null || unit.equals(each)) {
                counts.subMap(range.getFirstEpochHour(), range.getEndEpochHour()).clear();
              }
            }));
    return this;
  }

  void removeUnit(String table, long unit) {
    requireNonNull(countsByTable.get(table)).remove(unit);
  }

  /** Declares a window for each table. */
  void addWindow(TimeRange range, @Nullable List<Long> units) {
    countsByTable
        .keySet()
        .forEach(table ->
            windows.add(new WriteOperation.Window(table, range.from(), range.to(), units)));
  }

  /** Accepts days in each table. */
  void acceptDays(@Nullable LocalDate from, @Nullable LocalDate to, @Nullable Long unit) {
    countsByTable
        .keySet()
        .forEach(table ->
            acknowledgements.add(
                new GapAcknowledgement(
                    table, from, to, "Checked", "operator", NOW.toInstant(), unit)));
  }

  void addJobDifference(JobDifference difference) {
    differences.add(difference);
  }

  Coverage computeCoverage() {
    return computeCoverage(LocalDate.MIN);
  }

  Coverage computeCoverage(LocalDate firstRetainedDay) {
    List<CoverageInput> inputs = new ArrayList<>();
    countsByTable.forEach((table, countsByUnit) -> {
      HourlyCountsBuilder builder = new HourlyCountsBuilder();
      countsByUnit.forEach(
          (unit, counts) -> counts.forEach((hour, count) -> builder.addCount(unit, hour, count)));
      inputs.add(
          new CoverageInput(
              table,
              builder.build(),
              windows.stream().filter(window -> window.table().equals(table)).toList(),
              acknowledgements.stream().filter(accepted -> accepted.table().equals(table)).toList(),
              firstRetainedDay));
    });
    return new Coverage(inputs, List.of(), new JobReconciliation.Result(differences, Set::of), NOW);
  }
}
