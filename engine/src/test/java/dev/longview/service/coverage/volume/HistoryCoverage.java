package dev.longview.service.coverage.volume;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.readmodel.EventCounts.JobCount;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.CoverageInput;
import dev.longview.service.coverage.TableCoverage;
import dev.longview.service.coverage.reconciliation.FileReconciliation;
import dev.longview.storage.metadata.Days;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What {@link Coverage} reports after a generated history is loaded from plain files. */
final class HistoryCoverage {
  /** The time from the end of the history until its coverage is computed. */
  private static final Duration LOAD_DELAY = Duration.ofHours(6);

  private final GeneratedHistory history;
  private final Coverage coverage;

  /**
   * A gap, or the days after a stale table's last covered day.
   *
   * @param businessUnit null for all units
   */
  record Finding(String table, @Nullable Long businessUnit, Days days, String cause) {}

  HistoryCoverage(GeneratedHistory history) {
    this.history = history;
    Map<String, Map<Long, HourlyCounts>> countsByTable = new LinkedHashMap<>();
    history
        .counts()
        .forEach((key, counts) ->
            countsByTable
                .computeIfAbsent(key.table(), _ -> new TreeMap<>())
                .put(
                    requireNonNullElse(key.businessUnit(), BusinessUnits.NONE),
                    new HourlyCounts(history.firstEpochHour(), counts)));
    List<CoverageInput> inputs = new ArrayList<>();
    countsByTable.forEach((table, counts) -> inputs.add(CoverageInput.of(table, counts)));
    ZonedDateTime now =
        history.toRange(0, history.hourCount()).to().plus(LOAD_DELAY).atZone(history.zone());
    coverage =
        new Coverage(inputs, List.of(), FileReconciliation.reconcile(this::countEvents, now), now);
  }

  List<Finding> listFindings() {
    List<Finding> findings = new ArrayList<>();
    coverage
        .listGaps()
        .forEach(gap ->
            findings.add(
                new Finding(gap.table(), gap.businessUnit(), gap.days(), gap.cause().name())));
    for (TableCoverage table : coverage.listTables()) {
      if (table.isStale()) {
        Days days = new Days(table.getCoveredDays().to().plusDays(1), coverage.getToday());
        findings.add(new Finding(table.getTableName(), null, days, "STALE"));
      }
    }
    return findings;
  }

  /** Whether a finding applies to one of {@code keys} on a day that {@code range} overlaps. */
  boolean hasFinding(List<SeriesKey> keys, TimeRange range) {
    Days days = new Days(toDay(range.from()), toDay(range.to().minusNanos(1)));
    return listFindings().stream()
        .filter(finding -> finding.days().intersect(days).isPresent())
        .anyMatch(finding ->
            keys.stream()
                .filter(key -> key.table().equals(finding.table()))
                .anyMatch(key ->
                    finding.businessUnit() == null
                        || finding.businessUnit().equals(key.businessUnit())));
  }

  private FileReconciliation.TableCounts countEvents(String table) {
    List<JobCount> jobCounts = new ArrayList<>();
    long[] totals = new long[history.hourCount()];
    history
        .counts()
        .forEach((key, counts) -> {
          if (key.table().equals(table)) {
            jobCounts.addAll(
                requireNonNull(history.jobEvents().get(key))
                    .countByJob(counts, GeneratedHistory.WARM_UP_HOURS, history.firstEpochHour()));
            for (int hour = 0; hour < totals.length; hour++) {
              totals[hour] += counts[hour];
            }
          }
        });
    Map<LocalDate, Long> countsByDay = new HashMap<>();
    Instant watermark = Instant.EPOCH;
    for (int hour = 0; hour < totals.length; hour++) {
      if (totals[hour] > 0) {
        watermark = history.toRange(hour, hour + 1).from();
        countsByDay.merge(toDay(watermark), totals[hour], Long::sum);
      }
    }
    return new FileReconciliation.TableCounts(jobCounts, countsByDay, watermark);
  }

  private LocalDate toDay(Instant instant) {
    return LocalDate.ofInstant(instant, history.zone());
  }
}
