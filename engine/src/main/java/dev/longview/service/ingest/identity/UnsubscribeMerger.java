package dev.longview.service.ingest.identity;

import static dev.longview.schema.table.ProvisionalKey.BATCH_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.EVENT_DATE_INDEX;
import static dev.longview.schema.table.ProvisionalKey.JOB_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.LIST_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_ID_INDEX;
import static java.util.function.Predicate.not;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.StoredRow;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.EventUnion;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.RowPacker;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.Provenance;
import dev.longview.storage.sort.ExternalSorter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Replaces a pulled unsubscribe with a file's copy that has another ListID. The API gives the list
 * that the subscriber left, the data view is documented to give the list of the send, and the pulls
 * of format 1 stored the list of the send.
 *
 * <p>A person can also leave several lists in one second. So each inserted row replaces at most one
 * pulled row, and never one that a file has too. A file's row is removed only if its ListID was
 * inferred. {@link PulledLists} handles the opposite order.
 */
final class UnsubscribeMerger {
  private static final TableDefinition TABLE = BuiltInTables.UNSUBSCRIBES;
  private static final int DOMAIN_INDEX = TABLE.indexOf("Domain");
  private static final int IS_UNIQUE_INDEX = TABLE.indexOf("IsUnique");
  private static final String EVENT_COLUMNS = "JobID, BatchID, SubscriberID, EventDate";

  /** Selects the groups that have several ListIDs, and a row that is newer than a version. */
  private static final String GROUPS_CONDITION =
      """
      ListID > 0 AND (%1$s) IN (
        SELECT (%1$s) FROM %2$s SEMI JOIN (FROM %2$s WHERE _version > %3$d) USING (%1$s)
        WHERE ListID > 0 GROUP BY %1$s HAVING count(*) > 1)
      ORDER BY %1$s, ListID
      """;

  private final RowPacker packer = new RowPacker(TABLE);
  private final long committedVersion;
  private final Set<Long> pullIds;
  private final RepeatedKeys repeatedKeys;
  private final ExternalSorter updates;
  private final ExternalSorter removals;

  /** The revisions with equal {@link #EVENT_COLUMNS}, ordered by ListID. */
  private final List<StoredRow> group = new ArrayList<>();

  private UnsubscribeMerger(
      long committedVersion,
      Set<Long> pullIds,
      RepeatedKeys repeatedKeys,
      ExternalSorter updates,
      ExternalSorter removals) {
    this.committedVersion = committedVersion;
    this.pullIds = pullIds;
    this.repeatedKeys = repeatedKeys;
    this.updates = updates;
    this.removals = removals;
  }

  /**
   * Merges the copies of the unsubscribes that were stored after the current version. A copy is
   * deleted only once the remaining row durably has its columns.
   *
   * @param sender sends rows to the topology, and returns once they are stored
   */
  static void mergeStoredCopies(HistoryRuntime runtime, Consumer<ExternalSorter> sender) {
    long committedVersion =
        Version.findCurrent(runtime.getKafkaRuntime().getMetadataStore())
            .map(Version::number)
            .orElse(0L);
    if (!runtime.getReadModel().read(snapshot -> hasRowsAfter(snapshot, committedVersion))) {
      return;
    }
    Path scratchDirectory = runtime.getDataDirectory().getScratchDirectory();
    try (ExternalSorter updates = new ExternalSorter(scratchDirectory);
        ExternalSorter removals = new ExternalSorter(scratchDirectory)) {
      try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
        Set<Long> pullIds = WriteOperation.listPullIds(snapshot.getMetadataStore());
        RepeatedKeys repeatedKeys = new RepeatedKeys(runtime.getKafkaRuntime(), TABLE);
        new UnsubscribeMerger(committedVersion, pullIds, repeatedKeys, updates, removals)
            .planMerges(snapshot);
      }
      Stream.of(updates, removals).filter(rows -> rows.getRowCount() > 0).forEach(sender);
    }
  }

  /** Reads no older row, because DuckDB skips row groups by their maximum {@code _version}. */
  private static boolean hasRowsAfter(Snapshot snapshot, long version) {
    return snapshot.queryLong(
            "SELECT count(*) FROM %s WHERE _version > %d"
                .formatted(Revisions.getCurrentTableName(TABLE), version))
        > 0;
  }

  private void planMerges(Snapshot snapshot) {
    snapshot.forEachRevision(
        TABLE,
        Revisions.ALL,
        GROUPS_CONDITION.formatted(
            EVENT_COLUMNS, Revisions.getCurrentTableName(TABLE), committedVersion),
        revision -> {
          if (!group.isEmpty() && !isSameGroup(group.getFirst().row(), revision.row())) {
            mergeGroup();
          }
          group.add(revision.duplicate());
        });
    if (!group.isEmpty()) {
      mergeGroup();
    }
  }

  private void mergeGroup() {
    List<StoredRow> current = group.stream().filter(StoredRow::isCurrent).toList();
    List<StoredRow> suppliedRows = current.stream().filter(row -> !hasInferredList(row)).toList();
    List<StoredRow> insertedRows = listInsertedFileRows(suppliedRows);
    if (!suppliedRows.isEmpty()) {
      StoredRow survivor = (insertedRows.isEmpty() ? suppliedRows : insertedRows).getFirst();
      // An earlier operation of this version may have replaced rows already.
      long removedCount =
          collectChangedListIds().stream().filter(not(collectListIds(current)::contains)).count();
      mergeInto(
          survivor,
          Stream.concat(
                  current.stream().filter(UnsubscribeMerger::hasInferredList),
                  suppliedRows.stream()
                      .filter(row -> isStoredBefore(row, survivor) && isOnlyPulled(row))
                      .limit(Math.max(0, insertedRows.size() - removedCount)))
              .toList());
    }
    group.clear();
  }

  /** Lists the rows that files or producers have inserted, not updated, since the last version. */
  private List<StoredRow> listInsertedFileRows(List<StoredRow> rows) {
    Set<Long> updatedListIds = collectChangedListIds();
    return rows.stream()
        .filter(row -> row.version() > committedVersion && !isPulled(row))
        .filter(row -> !updatedListIds.contains(row.row().getLong(LIST_ID_INDEX)))
        .toList();
  }

  /** Collects the ListIDs of the rows that have been updated or deleted since the last version. */
  private Set<Long> collectChangedListIds() {
    return collectListIds(
        group.stream().filter(revision -> revision.untilVersion() > committedVersion).toList());
  }

  private void mergeInto(StoredRow survivor, List<StoredRow> copies) {
    Row union = survivor.row().duplicate();
    for (StoredRow copy : copies) {
      EventUnion.fillFrom(union, copy.row());
      removals.add(packer.packConditionalDelete(copy.row()));
    }
    if (!union.hasSameValues(survivor.row())) {
      updates.add(packer.packConditionalOverwrite(survivor.row(), union, survivor.loadedAt()));
    }
  }

  /** Whether no file or producer is known to have sent the ListID of {@code stored}. */
  private boolean isOnlyPulled(StoredRow stored) {
    long listId = stored.row().getLong(LIST_ID_INDEX);
    return group.stream()
            .filter(revision -> revision.row().getLong(LIST_ID_INDEX) == listId)
            .allMatch(this::isPulled)
        && !repeatedKeys.containsKeyOf(stored.row());
  }

  /**
   * A pull can update a file's row, but never adds a Domain or IsUnique. Any load can correct the
   * SubscriberID that was inferred for a pulled row.
   */
  private boolean isPulled(StoredRow stored) {
    Row row = stored.row();
    return row.isNull(DOMAIN_INDEX)
        && row.isNull(IS_UNIQUE_INDEX)
        && (pullIds.contains(stored.loadId()) || ProvisionalKey.getMissingIds(row) != 0);
  }

  /** A pulled row that was stored later is distinct, because {@link PulledLists} compared them. */
  private static boolean isStoredBefore(StoredRow pulled, StoredRow inserted) {
    return inserted.loadId() == Provenance.NO_LOAD
        ? !pulled.loadedAt().isAfter(inserted.loadedAt())
        : pulled.loadId() <= inserted.loadId();
  }

  private static boolean hasInferredList(StoredRow stored) {
    return (ProvisionalKey.getMissingIds(stored.row()) & ProvisionalKey.LIST_ID_BIT) != 0;
  }

  private static Set<Long> collectListIds(List<StoredRow> rows) {
    return rows.stream().map(row -> row.row().getLong(LIST_ID_INDEX)).collect(Collectors.toSet());
  }

  private static boolean isSameGroup(Row first, Row second) {
    return IntStream.of(JOB_ID_INDEX, BATCH_ID_INDEX, SUBSCRIBER_ID_INDEX, EVENT_DATE_INDEX)
        .allMatch(column -> first.getLong(column) == second.getLong(column));
  }
}
