package dev.longview.service.ingest.identity;

import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.service.ingest.identity.EventCopy.Origin;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.ReconciledPosition;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.sort.ExternalSorter;
import java.nio.file.Path;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Consumer;

/**
 * Corrects the stored events after new rows have arrived: merges columns, revises inferred ids, and
 * removes provisional rows that have a replacement. Running it again completes an interrupted run.
 * The caller must hold the writer lock, and the topology must have processed the caller's rows.
 */
final class Reconciler {
  private final HistoryRuntime runtime;
  private final List<EventTable> tables;
  private final Consumer<ExternalSorter> sender;

  /** {@code sender} sends rows to the topology, and returns once they are stored. */
  Reconciler(HistoryRuntime runtime, Consumer<ExternalSorter> sender) {
    this.runtime = runtime;
    this.sender = sender;
    tables = EventTable.listAll(runtime.getSettings().listDefinitions());
  }

  /**
   * Applies the effect of every row since the {@link ReconciledPosition}, and advances it to {@code
   * loadId}.
   *
   * @param isLoadResolved whether the load resolved all its incomplete rows at once, and they moved
   *     no stored row, so that they need not be read again
   */
  void reconcileLoad(long loadId, boolean isLoadResolved) {
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    ReconciledPosition position = ReconciledPosition.of(metadataStore);
    IncompleteEventMigration.migrateEvents(runtime);
    boolean hasMergedColumns = mergeColumns();
    String changedCondition =
        "_load > %d OR (_load = 0 AND _version > %d)"
            .formatted(position.loadId(), position.version());
    if (correctIds(
        changedCondition, isLoadResolved && !hasMergedColumns ? "_load = " + loadId : "false")) {
      new ReconciledPosition(
              loadId, Version.findCurrent(metadataStore).map(Version::number).orElse(0L))
          .writeTo(metadataStore);
    }
    UnsubscribeMerger.mergeStoredCopies(runtime, sender);
  }

  /** Whether {@link #reconcileLiveRows} may have anything to do. It needs no lock. */
  boolean hasLiveWork(Instant since) {
    return ColumnMerger.findPendingEndOffset(runtime.getKafkaRuntime().getKafkaClients())
            .isPresent()
        || runtime
            .getReadModel()
            .read(snapshot -> {
              StoredEvents stored = new StoredEvents(snapshot, tables);
              return stored.hasIncompleteRows()
                  && stored.hasEventsOrSubscribers(buildLiveCondition(since));
            });
  }

  /** Applies the effect of the live rows that were stored at or after {@code since}. */
  void reconcileLiveRows(Instant since) {
    mergeColumns();
    correctIds(buildLiveCondition(since), "false");
  }

  private String buildLiveCondition(Instant since) {
    return "_load = 0 AND _version > %d AND _loaded_at >= to_timestamp(%d / 1000)"
        .formatted(
            ReconciledPosition.of(runtime.getKafkaRuntime().getMetadataStore()).version(),
            since.toEpochMilli());
  }

  private boolean mergeColumns() {
    return new ColumnMerger(runtime, tables, sender).mergePendingRows();
  }

  /** Returns false if the history has no incomplete rows. */
  private boolean correctIds(String changedCondition, String resolvedCondition) {
    Path scratchDirectory = runtime.getDataDirectory().getScratchDirectory();
    ReadModel model = runtime.getReadModel();
    if (!model.read(snapshot -> new StoredEvents(snapshot, tables).hasIncompleteRows())) {
      return false;
    }
    try (PersonSorter groups = new PersonSorter(tables, new FillerIds(), scratchDirectory);
        ExternalSorter merges = new ExternalSorter(scratchDirectory);
        ExternalSorter removals = new ExternalSorter(scratchDirectory)) {
      try (Snapshot snapshot = model.openSnapshot()) {
        StoredEvents stored = new StoredEvents(snapshot, tables);
        if (stored.hasIncompleteRows("NOT (" + resolvedCondition + ")")) {
          stored.readAffectedJobs(changedCondition, resolvedCondition, groups);
        }
      }
      groups.forEachGroup(
          EnumSet.allOf(Origin.class), new CorrectionPlanner(tables, merges::add, removals::add));
      if (merges.getRowCount() > 0) {
        sender.accept(merges);
        mergeColumns();
      }
      if (removals.getRowCount() > 0) {
        sender.accept(removals);
      }
    }
    return true;
  }
}
