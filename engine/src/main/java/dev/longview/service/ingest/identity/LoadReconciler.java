package dev.longview.service.ingest.identity;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.storage.metadata.RestoreMarker;
import dev.longview.storage.sort.ExternalSorter;
import java.util.List;

/**
 * The identity steps of one load: it defers the events that lack ids, sends them once the load's
 * other rows are stored, and then reconciles the stored copies of each event. Not thread-safe.
 */
public final class LoadReconciler implements AutoCloseable {
  /** Sends rows to the topology under the load's id. */
  public interface Sender {
    long getLoadId();

    /** Sends {@code rows}, and returns before they are stored. */
    void send(ExternalSorter rows);

    /** Waits until the topology has stored every row sent so far, and checks its counts. */
    void awaitOutcomes();

    /** Sends and awaits corrections of stored rows. Call it after {@link #awaitOutcomes}. */
    void sendCorrections(ExternalSorter corrections);
  }

  private final HistoryRuntime runtime;
  private final Sender sender;
  private final Progress progress;

  private DeferredEvents deferredEvents;
  private boolean isResolved;
  private boolean hasFlushed;
  private long provisionalCount;

  public LoadReconciler(HistoryRuntime runtime, Sender sender, Progress progress) {
    this.runtime = runtime;
    this.sender = sender;
    this.progress = progress;
    deferredEvents = createDeferredEvents(runtime);
  }

  /** Returns the events since the last flush. {@link #discardEvents} replaces the instance. */
  public DeferredEvents getDeferredEvents() {
    return deferredEvents;
  }

  /**
   * Waits for the rows that have been sent, which can supply ids, and then resolves and sends the
   * deferred events. Call it once per flush.
   */
  public void sendDeferredEvents() {
    if (deferredEvents.isEmpty()) {
      return;
    }
    sender.awaitOutcomes();
    progress.update("Resolving ids", 0, 0);
    try (ExternalSorter resolved =
        new ExternalSorter(runtime.getDataDirectory().getScratchDirectory())) {
      DeferredEvents.Resolution resolution =
          deferredEvents.resolve(runtime.getReadModel(), resolved::add);
      provisionalCount += resolution.provisionalCount();
      isResolved = !hasFlushed && !resolution.movesStoredRows();
      sender.send(resolved);
    }
  }

  /**
   * Records that the load continues after a flush, so that its ids are resolved in several parts.
   */
  public void recordFlush() {
    hasFlushed = true;
  }

  /** Replaces the deferred events with an empty set. */
  public void discardEvents() {
    deferredEvents.close();
    deferredEvents = createDeferredEvents(runtime);
    isResolved = false;
  }

  /**
   * Reconciles the stored copies, and reports the load's provisional rows. Call it once every row
   * has been sent.
   *
   * @param stagedTables the tables that the load has rows or deletes of
   * @param hasSources whether the load has read a file or an API
   */
  public void finishLoad(List<TableDefinition> stagedTables, boolean hasSources) {
    deferredEvents.close();
    // A restore must reproduce its backup exactly, in each of its write operations.
    if (RestoreMarker.find(runtime.getKafkaRuntime().getMetadataStore()).isEmpty()) {
      reconcileCopies(stagedTables, hasSources);
    }
    if (provisionalCount > 0) {
      runtime.reportNotice(ProvisionalRows.createLoadNotice(provisionalCount));
    }
  }

  private void reconcileCopies(List<TableDefinition> stagedTables, boolean hasSources) {
    // An operation without sources, such as a backup, also reconciles the events of producers.
    if (!hasSources
        || stagedTables.isEmpty()
        || stagedTables.stream().anyMatch(LoadReconciler::affectsEvents)) {
      sender.awaitOutcomes();
      new Reconciler(runtime, sender::sendCorrections)
          .reconcileLoad(sender.getLoadId(), isResolved);
    }
    if (hasSources && stagedTables.stream().anyMatch(LoadReconciler::isBuiltInNotSent)) {
      sender.awaitOutcomes();
      NotSentMerger.mergeStoredCopies(runtime, sender::sendCorrections);
    }
  }

  private static boolean affectsEvents(TableDefinition table) {
    return table.isEventTable() || table.name().equals(BuiltInTables.SUBSCRIBERS.name());
  }

  private static boolean isBuiltInNotSent(TableDefinition table) {
    return table.onDemand() && table.name().equals(BuiltInTables.NOT_SENT.name());
  }

  private static DeferredEvents createDeferredEvents(HistoryRuntime runtime) {
    return new DeferredEvents(
        runtime.getSettings().listDefinitions(), runtime.getDataDirectory().getScratchDirectory());
  }

  @Override
  public void close() {
    deferredEvents.close();
  }
}
