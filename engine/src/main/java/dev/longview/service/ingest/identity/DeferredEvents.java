package dev.longview.service.ingest.identity;

import static dev.longview.schema.table.ProvisionalKey.JOB_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_KEY_INDEX;

import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.ingest.identity.EventCopy.Origin;
import dev.longview.storage.batch.Operation;
import dev.longview.storage.batch.PackedRow;
import dev.longview.storage.batch.TableNumbers;
import dev.longview.storage.sort.ExternalSorter;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The events of a load that lack ids. They are held on disk until the load's other rows are stored,
 * and are then resolved together, so that each is written once, under its final key. Not
 * thread-safe.
 */
public final class DeferredEvents implements AutoCloseable {
  /** With more people than this, stored rows are selected by job alone. */
  private static final int MAX_FILTER_KEYS = 200_000;

  /**
   * The outcome of {@link #resolve}.
   *
   * @param provisionalCount the number of rows that have a provisional id
   * @param movesStoredRows whether the rows change the ids of a stored row
   */
  record Resolution(long provisionalCount, boolean movesStoredRows) {}

  private final List<EventTable> tables;
  private final Map<String, Integer> tableIndexes = new HashMap<>();
  private final Path scratchDirectory;
  private final FillerIds fillerIds = new FillerIds();
  private final LongSet jobIds = new LongOpenHashSet();
  private final Long2ObjectMap<String> keysByPerson = new Long2ObjectOpenHashMap<>();
  private @Nullable PersonSorter sorter;
  private long provisionalCount;
  private boolean movesStoredRows;

  DeferredEvents(List<TableDefinition> definitions, Path scratchDirectory) {
    tables = EventTable.listAll(definitions);
    this.scratchDirectory = scratchDirectory;
    tables.forEach(table -> tableIndexes.put(table.getDefinition().name(), tableIndexes.size()));
  }

  /**
   * Examines the next completed event of the load, and holds it if it lacks an id.
   *
   * @return false if the event has all its ids, so that the caller must stage it
   * @throws InvalidRowException if the row is too large
   */
  public boolean offer(Row event) {
    fillerIds.observe(event);
    if (ProvisionalKey.getMissingIds(event) == 0) {
      return false;
    }
    add(event);
    return true;
  }

  /** Whether the load gave one SubscriberID to several people. See {@link #extractFillerRows}. */
  public boolean hasFillerIds() {
    return !fillerIds.isEmpty();
  }

  /**
   * Takes over the rows of {@code staged} that were staged before their SubscriberID turned out to
   * be a filler, and passes all other rows to {@code remaining}.
   */
  public void extractFillerRows(ExternalSorter staged, Consumer<PackedRow> remaining) {
    Map<Long, Row> rowsByTableNumber = new HashMap<>();
    tables.forEach(table ->
        rowsByTableNumber.put(
            TableNumbers.of(table.getDefinition().name()), new Row(table.getDefinition())));
    staged.forEachSorted(packed -> {
      Row row =
          packed.getOperation() == Operation.MERGE
              ? rowsByTableNumber.get(packed.getTableNumber())
              : null;
      if (row == null || !fillerIds.matches(AvroBody.read(packed.getBody(), row))) {
        remaining.accept(packed);
      } else if (row.getTable().sourceTable() == null) {
        row.setHasClientId(packed.hasClientId());
        for (int copy = 0; copy < packed.getCopyCount(); copy++) {
          add(row);
        }
      }
    });
  }

  boolean isEmpty() {
    return sorter == null;
  }

  /** Passes each held row of {@code table} to {@code action}, with its provisional ids. */
  public void forEachRow(TableDefinition table, Consumer<Row> action) {
    if (sorter != null) {
      sorter.forEachGroup(
          EnumSet.of(Origin.STAGED),
          (copies, _) ->
              copies.stream()
                  .filter(copy ->
                      copy.origin() == Origin.STAGED
                          && copy.table().getDefinition().name().equals(table.name()))
                  .forEach(copy -> action.accept(copy.row())));
    }
  }

  /**
   * Resolves the held events against the stored rows and each other, and passes one merge for each
   * of them, and for each of its secondary tables, to {@code output}. Call it once.
   */
  Resolution resolve(ReadModel model, Consumer<PackedRow> output) {
    PersonSorter groups = getSorter();
    try (Snapshot snapshot = model.openSnapshot()) {
      new StoredEvents(snapshot, tables)
          .readJobs(
              jobIds, keysByPerson.size() > MAX_FILTER_KEYS ? null : keysByPerson.values(), groups);
    }
    groups.forEachGroup(
        EnumSet.of(Origin.STAGED),
        (copies, subscriberId) ->
            IdResolver.resolveEvents(copies, subscriberId)
                .forEach(event -> packEvent(event, output)));
    return new Resolution(provisionalCount, movesStoredRows);
  }

  private void packEvent(MergedEvent event, Consumer<PackedRow> output) {
    for (EventCopy copy : event.getCopies()) {
      if (copy.origin() != Origin.STAGED) {
        movesStoredRows |= event.isMoved(copy);
        continue;
      }
      for (int index = 0; index < copy.copyCount(); index++) {
        copy.table().getPacker().packCompletedMerge(event.getRow(), output);
      }
      provisionalCount += event.getResolved().isComplete() ? 0 : copy.copyCount();
    }
  }

  private void add(Row event) {
    long subscriberId = event.getLong(SUBSCRIBER_ID_INDEX);
    long person =
        subscriberId < 0
            ? subscriberId
            : ProvisionalKey.computeSubscriberId(event.getString(SUBSCRIBER_KEY_INDEX));
    int tableIndex = Objects.requireNonNull(tableIndexes.get(event.getTable().name()));
    getSorter().addEvent(person, tableIndex, event, Origin.STAGED, 0);
    if (subscriberId > 0) {
      getSorter().addSubscriberId(person, subscriberId);
    }
    jobIds.add(event.getLong(JOB_ID_INDEX));
    if (keysByPerson.size() <= MAX_FILTER_KEYS && !keysByPerson.containsKey(person)) {
      keysByPerson.put(person, event.getString(SUBSCRIBER_KEY_INDEX));
    }
  }

  /** The sorter is created on demand, because every open sorter reduces the others' memory. */
  private PersonSorter getSorter() {
    if (sorter == null) {
      sorter = new PersonSorter(tables, fillerIds, scratchDirectory);
    }
    return sorter;
  }

  @Override
  public void close() {
    if (sorter != null) {
      sorter.close();
    }
  }
}
