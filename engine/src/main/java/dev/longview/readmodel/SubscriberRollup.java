package dev.longview.readmodel;

import static dev.longview.schema.table.BuiltInTables.OPENS;
import static dev.longview.schema.table.BuiltInTables.OPEN_EVENTS;
import static dev.longview.schema.table.BuiltInTables.SENT;

import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Stores one row for each SubscriberID, which aggregates its current sends and opens whose {@code
 * _version} is at most {@link ReadModelProperty#ROLLUP_VERSION}. A query merges the later rows into
 * it, so an insert needs no update. An update marks its SubscriberID as stale, which a query then
 * aggregates from the rows. A delete recomputes its SubscriberID in the same transaction, so the
 * rollup never holds the key or the id of a person who has no row.
 */
final class SubscriberRollup {
  static final List<TableDefinition> SOURCE_TABLES = List.of(SENT, OPENS, OPEN_EVENTS);

  /**
   * After a delete from more SubscriberIDs than this, aggregating all of them costs little more.
   */
  static final int MAX_RECOMPUTED_IDS = 100_000;

  private static final long NO_VERSION = -1;
  private static final String IS_STALE = "SubscriberID IN (FROM model.stale_subscribers)";

  /**
   * Text in the aggregates would double their memory, so the key is looked up afterwards. The
   * placeholders are the three source tables, and the condition for their rows.
   */
  private static final String SCAN_TEMPLATE =
      """
      WITH sends AS MATERIALIZED (
        SELECT SubscriberID, min(EventDate) AS first_send, max(EventDate) AS last_send
        FROM %1$s WHERE %4$s GROUP BY SubscriberID
      ), first_keys AS (
        SELECT SubscriberID, min(SubscriberKey) AS first_key
        FROM %1$s SEMI JOIN (SELECT SubscriberID, first_send AS EventDate FROM sends) USING (SubscriberID, EventDate)
        WHERE %4$s GROUP BY SubscriberID
      ), openers AS (
        SELECT SubscriberID, max(EventDate) AS last_open, count(is_first) AS opened_emails
        FROM (SELECT SubscriberID, EventDate, true AS is_first FROM %2$s WHERE %4$s
          UNION ALL SELECT SubscriberID, EventDate, NULL FROM %3$s WHERE %4$s)
        GROUP BY SubscriberID
      )
      SELECT SubscriberID, first_key, first_send, last_send, last_open, coalesce(opened_emails, 0) AS opened_emails
      FROM sends JOIN first_keys USING (SubscriberID) FULL JOIN openers USING (SubscriberID)
      """;

  private static final String MERGE_TEMPLATE =
      """
      SELECT SubscriberID,
        CASE WHEN added.first_send IS NULL OR totals.first_send < added.first_send THEN totals.first_key
          WHEN totals.first_send = added.first_send THEN least(totals.first_key, added.first_key)
          ELSE added.first_key END AS first_key,
        least(totals.first_send, added.first_send) AS first_send,
        greatest(totals.last_send, added.last_send) AS last_send,
        greatest(totals.last_open, added.last_open) AS last_open,
        coalesce(totals.opened_emails, 0) + coalesce(added.opened_emails, 0) AS opened_emails
      FROM (%s) AS totals FULL JOIN (%s) AS added USING (SubscriberID)
      """;

  private SubscriberRollup() {}

  /** Creates or empties the tables. */
  static void reset(Transaction transaction) {
    transaction.execute(
        """
        CREATE OR REPLACE TABLE model.subscriber_totals (SubscriberID BIGINT, first_key VARCHAR,
          first_send TIMESTAMPTZ, last_send TIMESTAMPTZ, last_open TIMESTAMPTZ, opened_emails BIGINT)
        """);
    transaction.execute("CREATE OR REPLACE TABLE model.stale_subscribers (SubscriberID BIGINT)");
    ReadModelProperty.ROLLUP_VERSION.set(transaction, NO_VERSION);
  }

  /**
   * Restores the invariant after a change to a source table.
   *
   * @param minInsertedVersion the lowest {@code _version} of the inserted rows
   * @param minDeletedVersion the lowest {@code _version} of the deleted rows
   * @param deletedIds the SubscriberIDs of the deleted rows; incomplete only if there are more than
   *     {@link #MAX_RECOMPUTED_IDS}
   * @param hasTombstones false if an update has replaced each of the deleted rows
   */
  static void applyChanges(
      Transaction transaction,
      long minInsertedVersion,
      long minDeletedVersion,
      Set<Long> deletedIds,
      boolean hasTombstones) {
    long version = readVersion(transaction);
    // The last row of a stale SubscriberID may be of a later version.
    if (version < Math.min(minInsertedVersion, minDeletedVersion)
        && !(hasTombstones && mayContainStaleId(transaction, deletedIds))) {
      return;
    }
    if (minInsertedVersion <= version || deletedIds.size() > MAX_RECOMPUTED_IDS) {
      reset(transaction);
      return;
    }
    transaction.execute(
        "CREATE OR REPLACE TEMP TABLE deleted_ids AS SELECT unnest(?) AS id", deletedIds);
    String condition = "SubscriberID IN (FROM temp.deleted_ids)";
    transaction.execute("DELETE FROM model.subscriber_totals WHERE " + condition);
    transaction.execute("DELETE FROM model.stale_subscribers WHERE " + condition);
    // The scan reads every SubscriberID of the history, which would slow each load with an update.
    transaction.execute(
        hasTombstones
            ? "INSERT INTO model.subscriber_totals "
                + buildScanQuery(condition + " AND _version <= " + version)
            : "INSERT INTO model.stale_subscribers FROM temp.deleted_ids");
  }

  /**
   * Adds the rows up to {@code newVersion}. That rewrites the table, so it does nothing unless they
   * number at least {@code minRowCount}, and at least half of the table's rows.
   */
  static void refresh(Transaction transaction, long newVersion, long minRowCount) {
    String condition =
        "_version > %d AND _version <= %d".formatted(readVersion(transaction), newVersion);
    long storedRowCount = transaction.queryLong("SELECT count(*) FROM model.subscriber_totals");
    if (countSourceRows(transaction, condition) >= Math.max(minRowCount, storedRowCount / 2)) {
      transaction.execute(
          "CREATE OR REPLACE TABLE model.subscriber_totals AS "
              + MERGE_TEMPLATE.formatted(
                  buildIncludedRowsQuery(transaction), buildScanQuery(condition)));
      transaction.execute("DELETE FROM model.stale_subscribers");
      ReadModelProperty.ROLLUP_VERSION.set(transaction, newVersion);
    }
  }

  /** Returns a query for the totals of all current rows. */
  static String buildQuery(Transaction transaction) {
    String condition = "_version > " + readVersion(transaction);
    String includedQuery = buildIncludedRowsQuery(transaction);
    return countSourceRows(transaction, condition) == 0
        ? includedQuery
        : MERGE_TEMPLATE.formatted(includedQuery, buildScanQuery(condition));
  }

  static boolean isFilled(Transaction transaction) {
    return readVersion(transaction) != NO_VERSION;
  }

  /** Returns a query that computes the rows of {@link #getStoredQuery} from the events. */
  static String buildExpectedQuery(Transaction transaction) {
    return buildScanQuery("NOT " + IS_STALE + " AND _version <= " + readVersion(transaction));
  }

  static String getStoredQuery() {
    return "FROM model.subscriber_totals";
  }

  /**
   * Returns a query for the totals up to the rollup's version, including those of the stale
   * SubscriberIDs.
   */
  private static String buildIncludedRowsQuery(Transaction transaction) {
    return transaction.queryLong("SELECT count(*) FROM model.stale_subscribers") == 0
        ? getStoredQuery()
        : "%s UNION ALL (%s)"
            .formatted(
                getStoredQuery(),
                buildScanQuery(IS_STALE + " AND _version <= " + readVersion(transaction)));
  }

  private static boolean mayContainStaleId(Transaction transaction, Set<Long> deletedIds) {
    return !deletedIds.isEmpty()
        && transaction.queryLong(
                "SELECT count(*) FROM model.stale_subscribers WHERE ? OR SubscriberID IN (SELECT unnest(?))",
                deletedIds.size() > MAX_RECOMPUTED_IDS,
                deletedIds)
            > 0;
  }

  private static long readVersion(Transaction transaction) {
    return ReadModelProperty.ROLLUP_VERSION.get(transaction).map(Long::valueOf).orElse(NO_VERSION);
  }

  private static long countSourceRows(Transaction transaction, String condition) {
    return transaction.queryLong(
        SOURCE_TABLES.stream()
            .map(table ->
                "(SELECT count(*) FROM %s WHERE %s)"
                    .formatted(Revisions.getCurrentTableName(table), condition))
            .collect(Collectors.joining(" + ", "SELECT ", "")));
  }

  private static String buildScanQuery(String condition) {
    return SCAN_TEMPLATE.formatted(
        Revisions.getCurrentTableName(SENT),
        Revisions.getCurrentTableName(OPENS),
        Revisions.getCurrentTableName(OPEN_EVENTS),
        condition);
  }
}
