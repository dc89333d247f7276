package dev.longview.service.correction;

import dev.longview.readmodel.KeyHistories;
import dev.longview.readmodel.KeyHistories.Change;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.state.TimeBuckets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides, for each key of one table, which row remains after a load is undone. It iterates
 * backwards over the key's changes and skips those of undone loads, unless another load or a live
 * event has since repeated the row. The result therefore does not depend on the order in which
 * loads are undone.
 */
final class UndoPlanner {
  /** Receives each planned change. */
  interface ChangeSink {
    /**
     * Replaces a row.
     *
     * @param current the stored row; null if there is none
     * @param target the change whose row replaces it; null, or a delete, to leave no row
     */
    void replaceRow(@Nullable Row current, @Nullable Change target);
  }

  private final UndoScope scope;
  private final long targetId;
  private final TableDefinition table;
  private final int eventColumnIndex;
  private final ZonedDateTime now;
  private final DuplicateIndex duplicates;
  private final ChangeSink changeSink;
  private final Set<LocalDate> gapDays = new HashSet<>();
  private long deleteCount;
  private long revertCount;
  private long restoreCount;
  private long keptCount;
  private long changedSinceCount;

  private UndoPlanner(
      UndoScope scope,
      TableDefinition table,
      ZonedDateTime now,
      DuplicateIndex duplicates,
      ChangeSink changeSink) {
    this.scope = scope;
    this.table = table;
    this.now = now;
    this.duplicates = duplicates;
    this.changeSink = changeSink;
    targetId = scope.getTarget().id();
    eventColumnIndex = table.indexOf(table.eventTime());
  }

  /**
   * Passes the table's changes to {@code changeSink}. Empty if the load has no effect on the table.
   */
  static Optional<UndoEffect> planTable(
      HistoryRuntime runtime,
      Snapshot snapshot,
      UndoScope scope,
      TableDefinition table,
      ChangeSink changeSink) {
    WriteOperation target = scope.getTarget();
    // Rows of undone loads may have been kept because the target repeated them.
    boolean mayHaveDuplicates =
        target.error() != null || target.getCounts(table.name()).duplicate() > 0;
    List<Long> loadIds = mayHaveDuplicates ? scope.listUndoneLoadIds() : List.of(target.id());
    DuplicateIndex duplicates =
        new DuplicateIndex(
            runtime.getKafkaRuntimeWithoutApplyingSettings(),
            scope,
            table,
            keys -> KeyHistories.forEachKey(snapshot, table, loadIds, keys));
    if (duplicates.isEmpty()) {
      return Optional.empty();
    }
    UndoPlanner planner =
        new UndoPlanner(
            scope,
            table,
            runtime.getClock().instant().atZone(snapshot.getZone()),
            duplicates,
            changeSink);
    KeyHistories.forEachHistory(snapshot, table, loadIds, planner::planKey);
    return planner.getEffect();
  }

  private Optional<UndoEffect> getEffect() {
    if (deleteCount + revertCount + restoreCount + keptCount + changedSinceCount == 0) {
      return Optional.empty();
    }
    return Optional.of(
        new UndoEffect(
            table.name(),
            deleteCount,
            revertCount,
            restoreCount,
            changedSinceCount,
            keptCount,
            Days.groupConsecutive(gapDays)));
  }

  private void planKey(byte[] key, List<Change> changes) {
    int keyIndex = duplicates.findKey(key);
    // Plan from the state before this undo's own changes, so that a second pass gets the same
    // result.
    int startIndex = changes.size() - 1;
    while (startIndex > 0 && scope.getAttemptLoadIds().contains(changes.get(startIndex).loadId())) {
      startIndex--;
    }
    int headIndex = findOriginalIndex(changes, startIndex);
    Change head = changes.get(headIndex);
    boolean isChangedByTarget = changes.stream().anyMatch(change -> change.loadId() == targetId);
    // The head can belong to another undone load: its row was kept, or reverting it would have
    // changed no value.
    if (!scope.isUndone(head.loadId())) {
      changedSinceCount += isChangedByTarget ? 1 : 0;
      return;
    }
    if (!isChangedByTarget && !duplicates.isMatchedByTarget(keyIndex)) {
      return;
    }
    int resultIndex = findResultIndex(keyIndex, changes, headIndex);
    Change result = resultIndex < 0 ? null : changes.get(resultIndex);
    Row resultRow = result == null ? null : result.row();
    if (result != null && result.loadId() > targetId) {
      changedSinceCount += isChangedByTarget ? 1 : 0;
    } else if (resultIndex == headIndex || (result != null && result.loadId() == targetId)) {
      keptCount++;
    } else if (resultRow == null) {
      deleteCount += head.row() == null ? 0 : 1;
    } else if (head.row() == null) {
      restoreCount++;
    } else {
      revertCount++;
    }
    Row current = changes.getLast().row();
    boolean isApplied =
        (current == null || resultRow == null)
            ? (current == null && resultRow == null)
            : current.toMap().equals(resultRow.toMap());
    // Only a duplicate can correct an earlier pass, whose revisions may have expired since.
    boolean isAlreadyResolved =
        startIndex < changes.size() - 1
            && (result == null
                || !scope.isUndone(result.loadId())
                || !duplicates.isMatchedAfter(keyIndex, result.loadId()));
    if (!isApplied && !isAlreadyResolved) {
      changeSink.replaceRow(current, result);
    }
  }

  /**
   * Returns the index of the change that remains in effect, or -1 if the key is left with no row.
   */
  private int findResultIndex(int keyIndex, List<Change> changes, int headIndex) {
    int index = headIndex;
    long earliestSkippedLoadId = Long.MAX_VALUE;
    while (index >= 0 && scope.isUndone(changes.get(index).loadId())) {
      Change change = changes.get(index);
      long loadId = change.loadId();
      Row row = change.row();
      if (row == null) {
        if (loadId != targetId && !scope.isFullyRetained(loadId)) {
          // The undone change may be an update whose previous revision has expired, with later
          // deletes that were not recorded.
          break;
        }
      } else if (duplicates.isMatchedAfter(keyIndex, loadId)) {
        break;
      } else if (!isPreviousStateKnown(change)) {
        gapDays.add(getDay(getEventMillis(row)));
        break;
      } else {
        earliestSkippedLoadId = loadId;
        addGapIfUnrecorded(row, loadId);
      }
      index = findOriginalIndex(changes, index - 1);
    }
    Row result = index < 0 ? null : changes.get(index).row();
    duplicates
        .listDiscardedTimeBuckets(keyIndex, earliestSkippedLoadId)
        .filter(timeBucket -> result == null || mayReplace(timeBucket, result))
        .forEach(timeBucket -> gapDays.add(getDay(TimeBuckets.toMillis(timeBucket))));
    return index;
  }

  /**
   * If the change at {@code index} is a row that an undo restored, with its original load time,
   * returns the index of the write that it copies. Otherwise returns {@code index}.
   */
  private int findOriginalIndex(List<Change> changes, int index) {
    Row copy = index < 0 ? null : changes.get(index).row();
    if (copy == null || !scope.isUndoLoad(changes.get(index).loadId())) {
      return index;
    }
    for (int earlierIndex = index - 1; earlierIndex >= 0; earlierIndex--) {
      Change earlier = changes.get(earlierIndex);
      if (earlier.row() != null
          && !scope.isUndoLoad(earlier.loadId())
          && earlier.loadedAt().equals(changes.get(index).loadedAt())
          && earlier.row().toMap().equals(copy.toMap())) {
        return earlierIndex;
      }
    }
    return index;
  }

  /** False if the write may have updated a revision that expired with its version. */
  private boolean isPreviousStateKnown(Change write) {
    WriteOperation load = scope.getLoad(write.loadId());
    return write.isUpdate()
        || scope.isFullyRetained(load.id())
        || (load.error() == null && load.getCounts(table.name()).updated() == 0);
  }

  private void addGapIfUnrecorded(Row removed, long loadId) {
    long eventMillis = getEventMillis(removed);
    if (!Instant.ofEpochMilli(eventMillis).isAfter(duplicates.getLatestUnrecordedTime(loadId))) {
      gapDays.add(getDay(eventMillis));
    }
  }

  /**
   * Whether the merge rule might prefer a discarded row with an event time in {@code timeBucket} to
   * {@code result}.
   */
  private boolean mayReplace(long timeBucket, Row result) {
    if (eventColumnIndex < 0 || table.indexOf(table.mergeRule().by()) != eventColumnIndex) {
      return true;
    }
    long resultTimeBucket = TimeBuckets.ofMillis(getEventMillis(result));
    return table.mergeRule().descending()
        ? timeBucket >= resultTimeBucket
        : timeBucket <= resultTimeBucket;
  }

  private long getEventMillis(Row row) {
    return eventColumnIndex < 0 ? 0 : row.getEpochMillis(eventColumnIndex);
  }

  private LocalDate getDay(long eventMillis) {
    return eventColumnIndex < 0
        ? now.toLocalDate()
        : Days.getEventDay(table, eventMillis, now.getZone());
  }
}
