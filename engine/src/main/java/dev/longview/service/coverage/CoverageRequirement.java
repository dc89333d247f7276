package dev.longview.service.coverage;

import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * The coverage that an answer needs: some tables, from a day until an instant.
 *
 * @param tables a secondary table needs the coverage of its source table; a table without an event
 *     time must have no gap at all
 * @param end exclusive
 */
public record CoverageRequirement(List<TableDefinition> tables, LocalDate from, Instant end) {
  /** Lists what {@code coverage} lacks; empty if the requirement is met. */
  public List<MissingCoverage> listMissing(Coverage coverage) {
    return tables.stream()
        .flatMap(table -> listMissing(coverage, table).stream())
        .distinct()
        .toList();
  }

  /**
   * Returns the earliest day from which the tables are covered until {@code end}; empty if they
   * don't cover the last day.
   */
  public Optional<LocalDate> findEarliestCoveredStart(Coverage coverage) {
    LocalDate lastDay = LocalDate.ofInstant(end.minusNanos(1), coverage.getNow().getZone());
    LocalDate start = from;
    for (MissingCoverage missing : listMissing(coverage)) {
      start = Collections.max(List.of(start, missing.days().to().plusDays(1)));
    }
    boolean lacksUndatedRows =
        tables.stream()
            .anyMatch(
                table -> table.eventTime() == null && !coverage.listGaps(table.name()).isEmpty());
    return Optional.of(start).filter(day -> !lacksUndatedRows && !day.isAfter(lastDay));
  }

  private List<MissingCoverage> listMissing(Coverage coverage, TableDefinition table) {
    String name = Objects.requireNonNullElse(table.sourceTable(), table.name());
    return table.eventTime() == null
        ? coverage.listGaps(name).stream()
            .map(gap -> MissingCoverage.ofGap(gap, gap.days()))
            .toList()
        : coverage.listMissingCoverage(name, from, end);
  }
}
