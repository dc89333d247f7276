package dev.longview.service.correction;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.KeyHistories.Change;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OpenEventsSeeder;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ingest.LoadWriter;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.PendingUndo;
import dev.longview.storage.metadata.TableSeed;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reverts one load, as a new version. Rows that a later load or live event has changed or repeated
 * are left unchanged. Running an interrupted undo again completes it.
 */
final class Undo {
  private static final int MAX_PASSES = 5;

  private final HistoryRuntime runtime;
  private final long loadId;
  private long stagedCount;

  Undo(HistoryRuntime runtime, long loadId) {
    this.runtime = runtime;
    this.loadId = loadId;
  }

  /** Returns the effect that {@link #run} would have now on each table that the load changed. */
  List<UndoEffect> preview() {
    // Planning reads the duplicates topic, and starting Kafka would close an open snapshot.
    runtime.getKafkaRuntimeWithoutApplyingSettings();
    return planTables(table -> (current, target) -> {});
  }

  /**
   * Undoes the load. It then no longer counts for watermarks, coverage, or the detection of content
   * that is already loaded.
   */
  List<UndoEffect> run(Loader loader) {
    return runtime
        .getKafkaRuntime()
        .runAfterBacklog(() -> {
          WriteOperation load = runtime.getReadModel().read(this::readScope).getTarget();
          List<UndoEffect> effects = new ArrayList<>();
          loader.run(
              WriteOperation.UNDO, loadWriter -> effects.addAll(applyPasses(load, loadWriter)));
          runtime
              .getKafkaRuntime()
              .getMetadataStore()
              .write(
                  new MetadataBatch()
                      .put(MetadataTypes.WRITE_OPERATION, loadId, load.toUndone())
                      .remove(MetadataTypes.PENDING_UNDO, loadId));
          OpenEventsSeeder.seedIfPending(runtime);
          return effects;
        });
  }

  /**
   * Plans again after each send, because live events continue to arrive. An event that changed a
   * row causes a conflict for that row's operation; an event that repeated a row just before its
   * delete requires the row to be restored.
   */
  private List<UndoEffect> applyPasses(WriteOperation load, LoadWriter loadWriter) {
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    long undoLoadId = WriteOperation.getLastId(metadataStore) + 1;
    long previousConflictCount = 0;
    for (int pass = 1; pass <= MAX_PASSES; pass++) {
      stagedCount = 0;
      List<UndoEffect> effects =
          planTables(table -> (current, target) -> stageChange(loadWriter, table, current, target));
      recordIntent(load, undoLoadId, effects);
      if (stagedCount == 0) {
        return effects;
      }
      loadWriter.flush();
      long conflictCount =
          metadataStore
              .get(MetadataTypes.WRITE_OPERATION, undoLoadId)
              .orElseThrow()
              .tables()
              .values()
              .stream()
              .mapToLong(Counts::conflicts)
              .sum();
      if (pass > 1 && conflictCount == previousConflictCount) {
        return effects;
      }
      previousConflictCount = conflictCount;
    }
    throw new LongviewException(
        "Rows of load %d were still changing after %d passes. Run `longview undo %d --confirm` again."
            .formatted(loadId, MAX_PASSES, loadId));
  }

  /**
   * Persists the pending undo, the load's outcome and the gaps before any row is sent, so that they
   * survive a crash.
   */
  private void recordIntent(WriteOperation load, long undoLoadId, List<UndoEffect> effects) {
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    Set<Long> attemptLoadIds = new TreeSet<>(List.of(undoLoadId));
    metadataStore
        .get(MetadataTypes.PENDING_UNDO, loadId)
        .ifPresent(pending -> attemptLoadIds.addAll(pending.attemptLoadIds()));
    MetadataBatch batch = new MetadataBatch();
    batch.put(
        MetadataTypes.PENDING_UNDO, loadId, new PendingUndo(loadId, List.copyOf(attemptLoadIds)));
    // Undoing a truncate makes earlier loads count again, which must wait until their rows are
    // restored.
    if (!load.command().equals(WriteOperation.TRUNCATE)) {
      batch.put(MetadataTypes.WRITE_OPERATION, loadId, load.toUndone());
    }
    // The load predates open_events, so the rows that the undo restores may be missing there.
    TableSeed.find(metadataStore)
        .filter(seed -> loadId <= seed.lastLoadId())
        .ifPresent(seed -> batch.put(MetadataTypes.TABLE_SEED, TableSeed.ID, seed.toPending()));
    Instant now = runtime.getClock().instant();
    for (UndoEffect effect : effects) {
      for (Days days : effect.gaps()) {
        DataLoss loss =
            new DataLoss(
                effect.table(),
                days.from(),
                days.to(),
                DataLoss.Cause.UNDO,
                undoLoadId - 1,
                now,
                Map.of());
        batch.put(MetadataTypes.DATA_LOSS, loss.getId(), loss);
      }
    }
    metadataStore.write(batch);
  }

  private void stageChange(
      LoadWriter loadWriter,
      TableDefinition table,
      @Nullable Row current,
      @Nullable Change target) {
    if (target != null && target.row() != null) {
      loadWriter.overwriteIfUnchanged(current, target.row(), target.loadedAt());
    } else {
      loadWriter.deleteIfUnchanged(requireNonNull(current));
    }
    loadWriter.markRetracted(table);
    stagedCount++;
  }

  private List<UndoEffect> planTables(
      Function<TableDefinition, UndoPlanner.ChangeSink> sinkFactory) {
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      UndoScope scope = readScope(snapshot);
      List<UndoEffect> effects = new ArrayList<>();
      for (TableDefinition table : snapshot.listTables()) {
        UndoPlanner.planTable(runtime, snapshot, scope, table, sinkFactory.apply(table))
            .ifPresent(effects::add);
      }
      return effects;
    }
  }

  private UndoScope readScope(Snapshot snapshot) {
    return new UndoScope(
        loadId,
        snapshot.getMetadataStore(),
        runtime.getRetainedVersions(snapshot.getMetadataStore()));
  }
}
