package dev.longview.service.query;

import dev.longview.common.errors.DataUnavailableException;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.CoverageReader;
import dev.longview.service.coverage.CoverageRequirement;
import dev.longview.service.coverage.Gap;
import dev.longview.service.coverage.MissingCoverage;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Checks the coverage of the tables that a user's query reads. */
public final class QueryCoverage {
  private QueryCoverage() {}

  /**
   * Returns the gaps of {@code tables}. A secondary table has the gaps of its source table.
   *
   * @param requiredPeriod the period up to {@code now} that the tables must cover; null for none
   * @throws DataUnavailableException if they don't cover it
   */
  public static List<Gap> checkTables(
      Snapshot snapshot,
      Instant now,
      List<TableDefinition> tables,
      @Nullable Period requiredPeriod) {
    if (tables.isEmpty()) {
      return List.of();
    }

    Coverage coverage = CoverageReader.read(snapshot, now, tables);
    if (requiredPeriod != null) {
      LocalDate from = coverage.getToday().minus(requiredPeriod);
      CoverageRequirement requirement = new CoverageRequirement(tables, from, now);
      List<MissingCoverage> missing = new ArrayList<>(requirement.listMissing(coverage));
      // The requirement accepts a table without an event time if it has no gap, even an unused one.
      tables.stream()
          .filter(table -> table.eventTime() == null && !snapshot.hasTable(table))
          .forEach(table -> missing.addAll(coverage.listMissingCoverage(table.name(), from, now)));
      if (!missing.isEmpty()) {
        throw new DataUnavailableException(
            "The query needs %s, and the history lacks days:\n%s%s"
                .formatted(
                    new Days(from, coverage.getToday()),
                    MissingCoverage.formatList(missing, coverage.getToday()),
                    requirement
                        .findEarliestCoveredStart(coverage)
                        .filter(day -> day.isAfter(from) && day.isBefore(coverage.getToday()))
                        .map(day ->
                            "\nThe longest period that is covered is %d days, from %s."
                                .formatted(ChronoUnit.DAYS.between(day, coverage.getToday()), day))
                        .orElse("")));
      }
    }
    return tables.stream()
        .map(table -> Objects.requireNonNullElse(table.sourceTable(), table.name()))
        .distinct()
        .flatMap(name -> coverage.listGaps(name).stream())
        .toList();
  }
}
