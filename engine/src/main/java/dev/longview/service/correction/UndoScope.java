package dev.longview.service.correction;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.PendingUndo;
import dev.longview.storage.metadata.RetainedVersions;
import dev.longview.storage.metadata.WriteOperation;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The metadata of the load to undo (the target), and of the loads before and after it. */
final class UndoScope {
  private static final Set<String> IRREVERSIBLE_COMMANDS =
      Set.of(WriteOperation.ERASE, WriteOperation.PURGE, WriteOperation.REFRESH);

  private final NavigableMap<Long, WriteOperation> loads = new TreeMap<>();
  private final WriteOperation target;
  private final List<Long> attemptLoadIds;
  private final Set<Long> fullyRetainedLoadIds = new HashSet<>();

  /**
   * Checks that load {@code loadId} can be undone, or that its undo can be resumed.
   *
   * @throws InvalidInputException if it doesn't exist, or its command or outcome can't be undone
   * @throws DataUnavailableException if the rows before it are no longer available
   */
  UndoScope(long loadId, MetadataStore metadataStore, RetainedVersions versions) {
    WriteOperation.listAll(metadataStore).forEach(load -> loads.put(load.id(), load));
    WriteOperation load = loads.get(loadId);
    if (load == null) {
      throw new InvalidInputException(
          "There is no load " + loadId + ". `longview loads` lists them.");
    }
    target = load;
    attemptLoadIds =
        metadataStore
            .get(MetadataTypes.PENDING_UNDO, loadId)
            .map(PendingUndo::attemptLoadIds)
            .orElse(List.of());
    if (attemptLoadIds.isEmpty()) {
      checkUndoable();
      checkNoDerivedTable(metadataStore);
    }
    if (isBeforeRestore(loadId, metadataStore)) {
      throw new DataUnavailableException(
          "Load %d can't be undone, because a backup doesn't record which load wrote a row."
              .formatted(loadId));
    }
    long previousVersion = getPreviousVersion(target);
    if (attemptLoadIds.isEmpty() && !versions.contains(previousVersion)) {
      throw new DataUnavailableException(
          ("Load %d can't be undone, because version %d, which came before it, has expired. Load"
                  + " the right rows over it, or truncate the table and load it again.")
              .formatted(loadId, previousVersion));
    }
    for (long undoneId : loads.keySet().stream().filter(this::isUndone).toList()) {
      long firstVersion = getPreviousVersion(getLoad(undoneId));
      if (LongStream.rangeClosed(firstVersion, Math.max(firstVersion, previousVersion))
          .allMatch(versions::contains)) {
        fullyRetainedLoadIds.add(undoneId);
      }
    }
  }

  static boolean isBeforeRestore(long loadId, MetadataStore metadataStore) {
    return WriteOperation.listAll(metadataStore).stream()
        .anyMatch(later -> later.id() > loadId && later.command().equals(WriteOperation.RESTORE));
  }

  WriteOperation getTarget() {
    return target;
  }

  WriteOperation getLoad(long loadId) {
    return requireNonNull(loads.get(loadId));
  }

  Collection<WriteOperation> listLoadsAfter(long loadId) {
    return loads.tailMap(loadId, false).values();
  }

  /** Returns the load ids of the earlier attempts to undo the target. */
  List<Long> getAttemptLoadIds() {
    return attemptLoadIds;
  }

  /** Lists the target, and the loads before it that have been undone. */
  List<Long> listUndoneLoadIds() {
    return loads.headMap(target.id(), true).keySet().stream().filter(this::isUndone).toList();
  }

  /** Whether the load is undone or is the target. False for live events. */
  boolean isUndone(long loadId) {
    WriteOperation load = loads.get(loadId);
    return loadId == target.id()
        || (load != null && load.outcome() == WriteOperation.Outcome.UNDONE);
  }

  boolean isUndoLoad(long loadId) {
    WriteOperation load = loads.get(loadId);
    return load != null && load.command().equals(WriteOperation.UNDO);
  }

  /**
   * Whether every version from just before the undone load {@code loadId} to just before the target
   * is retained.
   */
  boolean isFullyRetained(long loadId) {
    return fullyRetainedLoadIds.contains(loadId);
  }

  /** Returns the id of the latest load that committed a version below {@code version}, or 0. */
  long getLastLoadIdBefore(long version) {
    return loads.descendingMap().values().stream()
        .filter(load -> load.version() != null && load.version() < version)
        .mapToLong(WriteOperation::id)
        .findFirst()
        .orElse(0);
  }

  /** Restored rows of a derived table could hold data that has expired from its sources since. */
  private void checkNoDerivedTable(MetadataStore metadataStore) {
    for (String table : target.retracted()) {
      if (metadataStore.get(MetadataTypes.TABLE, table).stream()
          .anyMatch(stored -> stored.definition().derived())) {
        throw new InvalidInputException(
            "Load %d truncated the derived table %2$s. Run `longview refresh %2$s` instead."
                .formatted(target.id(), table));
      }
    }
  }

  private void checkUndoable() {
    String rejectionReason =
        switch (target.outcome()) {
          case RUNNING -> "is still running";
          case REFUSED -> "was refused, and changed nothing";
          case UNDONE -> "has been undone already";
          case SUCCEEDED, FAILED, PARTIAL ->
              IRREVERSIBLE_COMMANDS.contains(target.command())
                  ? "is final, as every " + target.command() + " is"
                  : null;
        };
    if (rejectionReason != null) {
      throw new InvalidInputException("Load " + target.id() + " " + rejectionReason + ".");
    }
    if (target.command().equals(WriteOperation.UNDO)) {
      // The rows would be restored, but not the watermark and windows of the load that wrote them.
      throw new InvalidInputException(
          ("Load %d is an undo, which can't be undone. Repeat the load that it reverted: load the"
                  + " files again, pull the days with --from, or truncate again.")
              .formatted(target.id()));
    }
  }

  /**
   * Returns the version before {@code load}. A failed load commits no version, so for it this is
   * the latest version that an earlier load committed.
   */
  private long getPreviousVersion(WriteOperation load) {
    if (load.version() != null) {
      return load.version() - 1;
    }
    return loads.headMap(load.id()).values().stream()
        .flatMap(earlier -> Stream.ofNullable(earlier.version()))
        .max(Long::compare)
        .orElse(RetainedVersions.EMPTY);
  }
}
