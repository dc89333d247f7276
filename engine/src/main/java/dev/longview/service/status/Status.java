package dev.longview.service.status;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.service.backup.BackupStatus;
import dev.longview.service.coverage.reconciliation.JobDifference;
import dev.longview.service.destination.DestinationStatus;
import dev.longview.service.sink.SinkStatus;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The status of a history at one instant.
 *
 * @param firstCoveredDay the first day that any event table covers; null while there are no events
 * @param businessUnits the units that have events
 * @param notices sorted by descending severity
 */
public record Status(
    ZonedDateTime now,
    @Nullable LocalDate firstCoveredDay,
    List<Long> businessUnits,
    List<TableStatus> tables,
    List<JobDifference> jobDifferences,
    BackupStatus backup,
    List<DestinationStatus> destinations,
    List<SinkStatus> sinks,
    List<Notice> notices) {

  /**
   * Returns the status of the table named {@code name}.
   *
   * @throws InvalidInputException if there is no such table
   */
  public TableStatus getTable(String name) {
    return tables.stream()
        .filter(table -> table.table().equalsIgnoreCase(name))
        .findAny()
        .orElseThrow(() -> new InvalidInputException("There is no table " + name + "."));
  }

  /** Returns false if there is a gap, a stale table or another problem. */
  public boolean isHealthy() {
    return notices.stream().noneMatch(notice -> notice.level() == Notice.Level.PROBLEM);
  }

  /** Returns the notices' remedies, the most urgent first. */
  public List<String> listNextSteps() {
    List<String> remedies =
        notices.stream().flatMap(notice -> Stream.ofNullable(notice.remedy())).distinct().toList();
    return remedies.isEmpty()
        ? List.of("Nothing: no check found a gap, and every table is current.")
        : remedies;
  }
}
