package dev.longview.service.coverage;

import dev.longview.storage.metadata.GapAcknowledgement;
import java.time.LocalDate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The coverage of some tables on some days.
 *
 * @param tables empty if the history has none of the requested tables or days
 */
public record DailyCoverage(List<TableDays> tables) {
  /**
   * The requested days of one table.
   *
   * @param lastCoveredDay the last day of the table's history
   */
  public record TableDays(String table, LocalDate lastCoveredDay, List<TableDay> days) {}

  /**
   * One day of one table.
   *
   * @param evidence null unless the day is covered
   * @param acknowledgement null unless {@code evidence} is {@code ACCEPTANCE}
   */
  public record TableDay(
      String table,
      LocalDate day,
      long eventCount,
      DayState state,
      @Nullable Evidence evidence,
      @Nullable GapAcknowledgement acknowledgement) {}

  /** Lists every day of every table, by table and then by day. */
  public List<TableDay> listTableDays() {
    return tables.stream().flatMap(table -> table.days().stream()).toList();
  }
}
