package dev.longview.service.ingest.identity;

import static dev.longview.schema.table.ProvisionalKey.EVENT_DATE_INDEX;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.sort.ExternalSorter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Merges a pulled not-sent event whose time the API has rounded up into the copy from a file. A
 * time that is truncated or rounded down needs no correction, because the primary key has only the
 * minute.
 */
final class NotSentMerger {
  private static final TableDefinition TABLE = BuiltInTables.NOT_SENT;
  private static final long MINUTE_MILLIS = Duration.ofMinutes(1).toMillis();

  /** Only a file has a Reason and seconds, so a row that a file has confirmed is never selected. */
  private static final String ROUNDED_UP_CONDITION =
      """
      Reason IS NULL AND _load IN (SELECT unnest(?))
      AND (JobID, ListID, BatchID, SubscriberID, epoch_ms(EventDate)) IN (
        SELECT (JobID, ListID, BatchID, SubscriberID, (epoch_ms(EventDate) // 60000 + 1) * 60000)
        FROM %s WHERE epoch_ms(EventDate) %% 60000 >= 30000 AND Reason IS NOT NULL)
      """;

  private NotSentMerger() {}

  /**
   * Merges the stored copies. A pulled row is deleted only once the file's row durably has its
   * columns.
   *
   * @param sender sends rows to the topology, and returns once they are stored
   */
  static void mergeStoredCopies(HistoryRuntime runtime, Consumer<ExternalSorter> sender) {
    Set<Long> pullIds = WriteOperation.listPullIds(runtime.getKafkaRuntime().getMetadataStore());
    if (pullIds.isEmpty()) {
      return;
    }
    RowPacker packer = new RowPacker(TABLE);
    Path scratchDirectory = runtime.getDataDirectory().getScratchDirectory();
    try (ExternalSorter merges = new ExternalSorter(scratchDirectory);
        ExternalSorter removals = new ExternalSorter(scratchDirectory)) {
      try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
        snapshot.forEachRevision(
            TABLE,
            Revisions.CURRENT,
            ROUNDED_UP_CONDITION.formatted(Revisions.getCurrentTableName(TABLE)),
            pulled -> {
              removals.add(packer.packConditionalDelete(pulled.row()));
              Row truncated = pulled.row().duplicate();
              truncated.setLong(
                  EVENT_DATE_INDEX, truncated.getLong(EVENT_DATE_INDEX) - MINUTE_MILLIS);
              truncated.complete();
              merges.add(packer.packStoredMerge(truncated, pulled.loadedAt()));
            },
            List.copyOf(pullIds));
      }
      Stream.of(merges, removals).filter(rows -> rows.getRowCount() > 0).forEach(sender);
    }
  }
}
