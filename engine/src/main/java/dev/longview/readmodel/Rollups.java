package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.table.TableDefinition;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The stored aggregates of the email events: {@link JobRollup} and {@link SubscriberRollup}. Their
 * queries are exact in every snapshot, and {@link #refresh} only makes them faster.
 */
public final class Rollups {
  private static final Logger LOG = LoggerFactory.getLogger(Rollups.class);

  /** A query aggregates fewer events than this in about the time that a refresh takes to start. */
  static final long MIN_REFRESH_ROWS = 100_000;

  /**
   * The queries from which a segment is computed.
   *
   * @param totals has a row for each SubscriberID in {@code sent}, {@code opens} and {@code
   *     open_events}, with {@code first_send}, {@code last_send}, {@code first_key} (the lowest
   *     SubscriberKey at {@code first_send}), {@code last_open} and {@code opened_emails} (the row
   *     count in {@code opens})
   * @param lastSendsByJob has the {@code JobID} and {@code last_send} of each job that has sends
   */
  public record SubscriberQueries(String totals, String lastSendsByJob) {}

  private Rollups() {}

  /** Creates the tables, unless they exist. {@link #refresh} fills them. */
  static void createTables(Transaction transaction) {
    if (ReadModelProperty.ROLLUP_VERSION.get(transaction).isEmpty()) {
      JobRollup.createTables(transaction, listStoredTables(transaction));
      SubscriberRollup.reset(transaction);
    }
  }

  /**
   * Adds the latest changes to the rollups, where there are enough to justify the work. Only the
   * indexer's thread may call it.
   */
  public static void refresh(ReadModel model) {
    refresh(model, MIN_REFRESH_ROWS);
  }

  /**
   * Like {@link #refresh(ReadModel)}, but skips a rollup only below {@code minRowCount} events,
   * which is positive.
   */
  public static void refresh(ReadModel model, long minRowCount) {
    writeRefresh(
        model,
        transaction -> {
          if (isAvailable(transaction)) {
            JobRollup.refresh(transaction, minRowCount);
            findLatestVersion(transaction)
                .ifPresent(version -> SubscriberRollup.refresh(transaction, version, minRowCount));
          }
        });
  }

  /** Runs {@code refresh}, which only makes queries faster, and so may run out of memory. */
  static void writeRefresh(ReadModel model, Consumer<Transaction> refresh) {
    model.setBulkWriting(false);
    try {
      model.write(refresh);
    } catch (QueryException e) {
      if (!e.isOutOfMemory()) {
        throw e;
      }
      LOG.warn("A rollup was not refreshed, so queries may be slower: {}", e.getReason());
    }
  }

  static Optional<Long> findLatestVersion(Transaction transaction) {
    return MetadataTables.listVersionNumbers(transaction).stream().max(Comparator.naturalOrder());
  }

  /**
   * Returns a query with the result of {@link JobTotalsQuery} for the current rows; empty if it
   * would be no faster.
   */
  public static Optional<String> findJobTotalsQuery(Snapshot snapshot) {
    return isReadable(snapshot) ? JobRollup.findQuery(snapshot) : Optional.empty();
  }

  /** Returns the queries for the current rows; empty if the subscriber rollup is not filled. */
  public static Optional<SubscriberQueries> findSubscriberQueries(Snapshot snapshot) {
    return SubscriberRollup.isFilled(snapshot) && isReadable(snapshot)
        ? Optional.of(
            new SubscriberQueries(
                SubscriberRollup.buildQuery(snapshot), JobRollup.buildLastSendsQuery(snapshot)))
        : Optional.empty();
  }

  /**
   * Compares the rollups and the {@link KeyIndex} with a scan of the events. Returns the day of the
   * first send of each row that differs, or today for a row without sends, and the days of
   * unindexed events.
   */
  public static Set<LocalDate> findMiscountedDays(Snapshot snapshot) {
    Set<LocalDate> days = new TreeSet<>(KeyIndex.listUnindexedDays(snapshot));
    if (isAvailable(snapshot)) {
      days.addAll(
          listDifferingDays(snapshot, JobRollup.getStoredQuery(), JobRollup.buildExpectedQuery()));
      days.addAll(
          listDifferingDays(
              snapshot,
              SubscriberRollup.getStoredQuery(),
              SubscriberRollup.buildExpectedQuery(snapshot)));
    }
    return days;
  }

  /**
   * Whether {@code table} is one of {@code builtInTables}, possibly with the columns of an earlier
   * release.
   */
  static boolean isAmong(TableDefinition table, List<TableDefinition> builtInTables) {
    return table.isEventTable()
        && builtInTables.stream().anyMatch(builtIn -> builtIn.name().equals(table.name()));
  }

  private static List<LocalDate> listDifferingDays(
      Snapshot snapshot, String storedQuery, String expectedQuery) {
    return snapshot.queryList(
        """
        SELECT DISTINCT coalesce(first_send, now())::DATE - DATE '1970-01-01' FROM (
          SELECT first_send FROM (
            SELECT first_send, sign, hash(*COLUMNS(* EXCLUDE (sign))) AS row_hash
            FROM (SELECT *, 1 AS sign FROM (%s) UNION ALL BY NAME SELECT *, -1 AS sign FROM (%s)))
          GROUP BY first_send, row_hash HAVING sum(sign) <> 0)
        """
            .formatted(storedQuery, expectedQuery),
        row -> LocalDate.ofEpochDay(row.getLong(1)));
  }

  /** Until {@code open_events} is seeded, queries see rows in it that are not stored. */
  private static boolean isReadable(Snapshot snapshot) {
    return isAvailable(snapshot)
        && SeedRows.findSeededSubquery(snapshot, Revisions.CURRENT).isEmpty();
  }

  /**
   * False if the file predates the rollups and is read-only, or a source table is missing or
   * replaced by a user's.
   */
  private static boolean isAvailable(Transaction transaction) {
    return ReadModelProperty.ROLLUP_VERSION.get(transaction).isPresent()
        && listStoredTables(transaction).stream()
                .filter(table -> isAmong(table, JobRollup.SOURCE_TABLES))
                .count()
            == JobRollup.SOURCE_TABLES.size();
  }

  static List<TableDefinition> listStoredTables(Transaction transaction) {
    return transaction instanceof Snapshot snapshot
        ? snapshot.listTables()
        : TableStore.readAll(transaction).stream().map(TableStore::table).toList();
  }
}
