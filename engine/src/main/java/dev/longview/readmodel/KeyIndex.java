package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.table.TableDefinition;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Stores each distinct pair of SubscriberID and SubscriberKey of the event tables, so that the
 * search for a key reads one row per person instead of every event.
 *
 * <p>It covers the revisions whose {@code _version} is at most {@link
 * ReadModelProperty#KEY_INDEX_VERSION}. It keeps the pairs of deleted revisions until {@link
 * ReadModel#scrubDeletedRows} drops it, so a pair only says where to look. A load does not maintain
 * it, because that would add about 3% to its time; the service and that scrub do.
 */
public final class KeyIndex {
  private static final String TABLE_NAME = "model.key_index";

  private KeyIndex() {}

  /**
   * Returns a relation that has at least the {@code SubscriberID} and {@code SubscriberKey} of
   * every revision of the event tables; empty if there is no index.
   */
  public static Optional<String> findRelation(Snapshot snapshot) {
    return findVersion(snapshot)
        .map(version ->
            "(FROM %s UNION ALL SELECT SubscriberID, SubscriberKey FROM %s)"
                .formatted(TABLE_NAME, buildEventsRelation(snapshot, "_version > " + version)));
  }

  /**
   * Adds the revisions of the latest versions, if there are enough to justify the work. Only the
   * indexer's thread may call it.
   */
  public static void refresh(ReadModel model) {
    refresh(model, Rollups.MIN_REFRESH_ROWS);
  }

  static void refresh(ReadModel model, long minRowCount) {
    Rollups.writeRefresh(
        model,
        transaction ->
            Rollups.findLatestVersion(transaction)
                .filter(_ ->
                    Rollups.listStoredTables(transaction).stream()
                        .anyMatch(TableDefinition::isEventTable))
                .ifPresent(version -> addVersions(transaction, version, minRowCount)));
  }

  private static void addVersions(Transaction transaction, long newVersion, long minRowCount) {
    String events =
        buildEventsRelation(
            transaction,
            "_version > %d AND _version <= %d"
                .formatted(findVersion(transaction).orElse(-1L), newVersion));
    if (transaction.queryLong("SELECT count(*) FROM " + events) >= minRowCount) {
      transaction.execute(
          "CREATE TABLE IF NOT EXISTS %s (SubscriberID BIGINT, SubscriberKey VARCHAR)"
              .formatted(TABLE_NAME));
      transaction.execute(
          "INSERT INTO %1$s SELECT DISTINCT SubscriberID, SubscriberKey FROM %2$s EXCEPT FROM %1$s"
              .formatted(TABLE_NAME, events));
      ReadModelProperty.KEY_INDEX_VERSION.set(transaction, newVersion);
    }
  }

  /** Restores the invariant after the insertion of an event with {@code insertedVersion}. */
  static void excludeVersion(Transaction transaction, long insertedVersion) {
    if (findVersion(transaction).orElse(-1L) >= insertedVersion) {
      ReadModelProperty.KEY_INDEX_VERSION.set(transaction, insertedVersion - 1);
    }
  }

  static void drop(Transaction transaction) {
    transaction.execute("DROP TABLE IF EXISTS " + TABLE_NAME);
    ReadModelProperty.KEY_INDEX_VERSION.clear(transaction);
  }

  /** Lists the days of the covered revisions whose key the index lacks. */
  static List<LocalDate> listUnindexedDays(Snapshot snapshot) {
    return findVersion(snapshot)
        .map(version ->
            snapshot.queryList(
                """
                SELECT DISTINCT EventDate::DATE - DATE '1970-01-01'
                FROM %s ANTI JOIN %s USING (SubscriberID, SubscriberKey)
                """
                    .formatted(buildEventsRelation(snapshot, "_version <= " + version), TABLE_NAME),
                row -> LocalDate.ofEpochDay(row.getLong(1))))
        .orElse(List.of());
  }

  private static Optional<Long> findVersion(Transaction transaction) {
    return ReadModelProperty.KEY_INDEX_VERSION.get(transaction).map(Long::valueOf);
  }

  private static String buildEventsRelation(Transaction transaction, String condition) {
    return Rollups.listStoredTables(transaction).stream()
        .filter(TableDefinition::isEventTable)
        .map(table ->
            "SELECT SubscriberID, SubscriberKey, EventDate FROM %s WHERE %s AND SubscriberKey IS NOT NULL"
                .formatted(Revisions.ALL.buildSubquery(table), condition))
        .collect(Collectors.joining(" UNION ALL ", "(", ")"));
  }
}
