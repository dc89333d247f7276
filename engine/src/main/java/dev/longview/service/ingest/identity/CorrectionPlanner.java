package dev.longview.service.ingest.identity;

import dev.longview.schema.table.Row;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.RowPacker;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Compares the stored rows of each person with their resolved events, and plans the difference in
 * two steps. The merges only add information. The removals, which may replace a row with another
 * event, must follow once the merges are durable, so an interruption never loses an event.
 */
final class CorrectionPlanner implements PersonSorter.GroupHandler {
  /** One primary key of one table. */
  private static final class KeyPlan {
    @Nullable EventCopy stored;

    /** The event of which {@link #stored} is a copy. */
    @Nullable MergedEvent storedEvent;

    /** The event that the merge rule keeps under this key. */
    @Nullable MergedEvent expectedEvent;
  }

  private final Map<EventTable, Map<ByteBuffer, KeyPlan>> plansByTable = new LinkedHashMap<>();
  private final Consumer<PackedRow> merges;
  private final Consumer<PackedRow> removals;

  CorrectionPlanner(
      List<EventTable> tables, Consumer<PackedRow> merges, Consumer<PackedRow> removals) {
    this.merges = merges;
    this.removals = removals;
    tables.forEach(table -> plansByTable.put(table, new HashMap<>()));
  }

  @Override
  public void acceptJob(List<EventCopy> copies, long subscriberId) {
    for (MergedEvent event : IdResolver.resolveEvents(copies, subscriberId)) {
      for (EventCopy copy : event.getCopies()) {
        KeyPlan plan = getPlan(copy.table(), copy.row());
        plan.stored = copy;
        plan.storedEvent = event;
      }
      for (EventTable table : plansByTable.keySet()) {
        if (table.getSourceTableName().equals(event.getSourceTableName())
            && (table.spansJobs() || !event.isFixed())) {
          offerEvent(table, event);
        }
      }
    }
    finishTables(false);
  }

  @Override
  public void finishPerson() {
    finishTables(true);
  }

  /** Of two simultaneous events, the one that is already stored under the key remains. */
  private void offerEvent(EventTable table, MergedEvent event) {
    KeyPlan plan = getPlan(table, event.getRow());
    MergedEvent other = plan.expectedEvent;
    if (other == null
        || table.prefers(event.getTime(), other.getTime())
        || (event.getTime() == other.getTime() && event.equals(plan.storedEvent))) {
      plan.expectedEvent = event;
    }
  }

  private KeyPlan getPlan(EventTable table, Row row) {
    return Objects.requireNonNull(plansByTable.get(table))
        .computeIfAbsent(table.encodeKey(row), _ -> new KeyPlan());
  }

  private void finishTables(boolean spansJobs) {
    plansByTable.forEach((table, plans) -> {
      if (table.spansJobs() == spansJobs) {
        plans.values().forEach(plan -> planKey(table, plan));
        plans.clear();
      }
    });
  }

  /** Format 1 stored a filler of 0 as it was, without recording that the id is missing. */
  private static boolean hasFormat1Filler(EventCopy stored) {
    return stored.origin() == EventCopy.Origin.STORED
        && !stored.supplied().isComplete()
        && stored.row().isNull(stored.row().getMissingIdsColumn());
  }

  private void planKey(EventTable table, KeyPlan plan) {
    RowPacker packer = table.getPacker();
    EventCopy stored = plan.stored;
    MergedEvent expected = plan.expectedEvent;
    if (expected == null) {
      removals.accept(packer.packConditionalDelete(Objects.requireNonNull(stored).row()));
    } else if (stored != null && expected.equals(plan.storedEvent) && hasFormat1Filler(stored)) {
      // The topology takes such a row for a complete one, which no merge can give other ids.
      removals.accept(
          packer.packConditionalOverwrite(stored.row(), expected.getRow(), expected.getLoadedAt()));
    } else if (stored == null || expected.equals(plan.storedEvent)) {
      // A merge that changes nothing still records, for `undo`, that the moved copy repeated the
      // row.
      if (expected.hasIncompleteCopy()
          && (stored == null
              || !stored.row().hasSameValues(expected.getRow())
              || expected.getCopies().stream().anyMatch(expected::isMoved))) {
        merges.accept(packer.packStoredMerge(expected.getRow(), expected.getLoadedAt()));
      }
    } else if (expected.hasIncompleteCopy()
        && table.prefers(expected.getTime(), stored.getTime())) {
      merges.accept(packer.packStoredMerge(expected.getRow(), expected.getLoadedAt()));
    } else if (Objects.requireNonNull(plan.storedEvent).isMoved(stored)) {
      removals.accept(
          packer.packConditionalOverwrite(stored.row(), expected.getRow(), expected.getLoadedAt()));
    }
  }
}
