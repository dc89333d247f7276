package dev.longview.service.repair;

import dev.longview.storage.record.Provenance;
import dev.longview.storage.record.Provenance.Change;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/** Collects each copy's revisions of one key, and merges them into one sequence of records. */
final class KeyHistory {
  /** A revision of the read model. {@code untilVersion} is 0 while it is current. */
  private record ModelRevision(Revision revision, long untilVersion, long untilLoadId) {}

  private final List<Revision> kafkaRevisions = new ArrayList<>();
  private final List<ModelRevision> modelRevisions = new ArrayList<>();
  private long erasedInVersion;

  void addKafkaRecord(Revision revision) {
    kafkaRevisions.add(revision);
  }

  void addModelRevision(Revision revision, long untilVersion, long untilLoadId) {
    modelRevisions.add(new ModelRevision(revision, untilVersion, untilLoadId));
  }

  void addModelErasure(long version) {
    erasedInVersion = Math.max(erasedInVersion, version);
  }

  /**
   * Merges the copies, oldest record first.
   *
   * @param modelOffset the read model has applied every record before this offset
   * @param deletionIsPlausible true if a row that the read model has read but no longer has is
   *     assumed to be deleted by a lost tombstone; false if the read model is assumed to be wrong
   * @param isErased matches the rows that an erasure covers, in case their tombstone is lost
   * @param nowMillis the timestamp of the recreated tombstones
   */
  List<Revision> merge(
      long modelOffset, boolean deletionIsPlausible, Predicate<Revision> isErased, long nowMillis) {
    List<Revision> merged = new ArrayList<>(kafkaRevisions);
    for (ModelRevision modelRevision : modelRevisions) {
      if (kafkaRevisions.stream().noneMatch(modelRevision.revision()::isSameRow)) {
        merged.add(modelRevision.revision());
      }
    }
    merged.sort(Comparator.comparingLong(Revision::version).thenComparingLong(Revision::offset));
    modelRevisions.forEach(modelRevision -> restoreTombstone(modelRevision, merged, nowMillis));
    applyErasure(merged, modelOffset, nowMillis);

    if (!merged.isEmpty()) {
      Revision last = merged.getLast();
      if (merged.removeIf(revision -> revision.isRow() && isErased.test(revision))
          && (!last.isRow() || isErased.test(last))) {
        merged.add(
            Revision.createTombstone(Change.ERASE, last.version(), Provenance.NO_LOAD, nowMillis));
      } else if (last.isRow()
          && last.offset() < modelOffset
          && !isInReadModel(last)
          && deletionIsPlausible) {
        merged.add(
            Revision.createTombstone(
                Change.DELETE, last.version(), last.provenance().load(), nowMillis));
      }
    }
    for (int index = 0; index < merged.size(); index++) {
      if (merged.get(index).isRow()) {
        boolean replacesRow = index > 0 && merged.get(index - 1).isRow();
        merged.set(
            index, merged.get(index).withChange(replacesRow ? Change.UPDATE : Change.INSERT));
      }
    }
    return merged;
  }

  /** Inserts a tombstone after a past revision whose successor is in neither copy. */
  private static void restoreTombstone(
      ModelRevision modelRevision, List<Revision> merged, long nowMillis) {
    if (modelRevision.untilVersion() == 0) {
      return;
    }
    int nextIndex = findLastIndex(merged, modelRevision.revision()::isSameRow) + 1;
    if (nextIndex == merged.size()
        || merged.get(nextIndex).version() > modelRevision.untilVersion()) {
      merged.add(
          nextIndex,
          Revision.createTombstone(
              Change.DELETE, modelRevision.untilVersion(), modelRevision.untilLoadId(), nowMillis));
    }
  }

  /**
   * Removes the revisions before the key's last erasure, and recreates the erasure's tombstone if
   * it is lost.
   */
  private void applyErasure(List<Revision> merged, long modelOffset, long nowMillis) {
    int erasureIndex =
        findLastIndex(merged, revision -> revision.provenance().change() == Change.ERASE);
    merged.subList(0, Math.max(0, erasureIndex)).clear();
    if (erasedInVersion > (erasureIndex < 0 ? 0 : merged.getFirst().version())) {
      merged.removeIf(revision ->
          revision.version() <= erasedInVersion
              && revision.offset() < modelOffset
              && !isInReadModel(revision));
      merged.addFirst(
          Revision.createTombstone(Change.ERASE, erasedInVersion, Provenance.NO_LOAD, nowMillis));
    }
  }

  private boolean isInReadModel(Revision revision) {
    return modelRevisions.stream()
        .anyMatch(modelRevision -> modelRevision.revision().isSameRow(revision));
  }

  static int findLastIndex(List<Revision> revisions, Predicate<Revision> condition) {
    int index = revisions.size() - 1;
    while (index >= 0 && !condition.test(revisions.get(index))) {
      index--;
    }
    return index;
  }
}
