package dev.longview.service.coverage.reconciliation;

import dev.longview.readmodel.EventCounts.JobCount;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reconciles a history that one load of plain files wrote, so it has no totals and no windows. */
public final class FileReconciliation {
  private FileReconciliation() {}

  /** The read model's counts of one table, and its watermark. */
  public record TableCounts(
      List<JobCount> jobCounts, Map<LocalDate, Long> countsByDay, Instant watermark) {}

  public static JobReconciliation.Result reconcile(
      Function<String, TableCounts> countsByTable, ZonedDateTime now) {
    List<StoredEvents> tables =
        Stream.of("sent", "opens", "clicks", "bounces")
            .map(table -> createStoredEvents(table, countsByTable.apply(table), now))
            .toList();
    JobComparator comparator =
        new JobComparator(
            tables.get(0), tables.get(1), tables.get(2), tables.get(3), now.toInstant());
    return new JobReconciliation.Result(comparator.findDifferences(List.of()), Set::of);
  }

  private static StoredEvents createStoredEvents(
      String table, TableCounts counts, ZonedDateTime now) {
    WriteOperation load =
        new WriteOperation(
            1,
            WriteOperation.LOAD,
            WriteOperation.Outcome.SUCCEEDED,
            now.toInstant(),
            now.toInstant(),
            List.of(),
            List.of(),
            List.of(),
            Map.of(),
            List.of(),
            Map.of(table, counts.watermark()),
            null,
            null);
    return new StoredEvents(
        new StoredEvents.Input(
            table,
            counts.jobCounts(),
            counts.countsByDay(),
            now.getZone(),
            List.of(load),
            List.of(),
            Instant.EPOCH));
  }
}
