package dev.longview.service.coverage;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.Days;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The tables and days that an operation of {@link CoverageService} applies to.
 *
 * @param tables case-insensitive table names; empty for all that the operation applies to
 * @param from the first day; null for no lower bound
 * @param to the last day, inclusive; null for no upper bound
 * @param businessUnit the MID of one business unit; null for all
 */
public record CoverageRequest(
    List<String> tables,
    @Nullable LocalDate from,
    @Nullable LocalDate to,
    @Nullable Long businessUnit) {
  private static final int MAX_YEARS = 100;

  public CoverageRequest {
    tables = tables.stream().map(name -> name.toLowerCase(Locale.ROOT)).distinct().toList();
  }

  /** Creates a request for all business units. */
  public CoverageRequest(List<String> tables, @Nullable LocalDate from, @Nullable LocalDate to) {
    this(tables, from, to, null);
  }

  /**
   * Returns the days of an acceptance. It may lack its last day if it names a table or a business
   * unit, or its first day if it names a business unit.
   */
  Days requireAcceptableDays() {
    boolean closes = from != null && to == null && (businessUnit != null || !tables.isEmpty());
    boolean opens = from == null && to != null && businessUnit != null;
    return closes || opens ? getDays() : requireBoundedDays();
  }

  /** Checks that each requested table is among {@code candidates}, and is not a secondary table. */
  void checkTables(List<TableDefinition> candidates) {
    List<String> knownTables =
        candidates.stream()
            .filter(table -> table.sourceTable() == null)
            .map(TableDefinition::name)
            .toList();
    for (String table : tables) {
      if (!knownTables.contains(table)) {
        throw new InvalidInputException(
            "Coverage is kept for " + String.join(", ", knownTables) + "; not for " + table + ".");
      }
    }
  }

  boolean includesTable(String table) {
    return tables.isEmpty() || tables.contains(table);
  }

  /** Returns the requested days. A missing bound is the earliest or the latest possible date. */
  Days getDays() {
    return from != null && to != null
        ? requireBoundedDays()
        : new Days(
            Objects.requireNonNullElse(from, LocalDate.MIN),
            Objects.requireNonNullElse(to, LocalDate.MAX));
  }

  Days requireBoundedDays() {
    if (from == null || to == null) {
      throw new InvalidInputException("Give the first and the last day, with --from and --to.");
    }
    if (ChronoUnit.YEARS.between(from, to) >= MAX_YEARS) {
      throw new InvalidInputException(
          "--from and --to must be under " + MAX_YEARS + " years apart.");
    }
    return Days.between(from, to)
        .orElseThrow(
            () -> new InvalidInputException("--from " + from + " is after --to " + to + "."));
  }
}
