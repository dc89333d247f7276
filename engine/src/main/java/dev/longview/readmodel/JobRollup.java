package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Stores the result of {@link JobTotalsQuery}. The transaction that changes an event marks its job
 * as stale, and a query computes a stale job from its events until {@link #refresh} stores it
 * again.
 */
final class JobRollup {
  static final List<TableDefinition> SOURCE_TABLES =
      Stream.concat(BuiltInTables.EVENTS.stream(), Stream.of(BuiltInTables.OPEN_EVENTS)).toList();

  /**
   * Bounds the work of a refresh by the size of the changes, so that a late open doesn't make a
   * load read a large job.
   */
  private static final int MAX_EVENTS_PER_CHANGE = 8;

  /** Keeps the hash tables of one statement small. A larger job has a statement of its own. */
  private static final int EVENTS_PER_STATEMENT = 2_000_000;

  private static final String COLUMNS =
      """
      JobID BIGINT, first_send TIMESTAMPTZ, last_send TIMESTAMPTZ, business_unit BIGINT, sent BIGINT,
      unique_opens BIGINT, total_opens BIGINT, unique_clicks BIGINT, bounces BIGINT, unsubscribes BIGINT,
      complaints BIGINT, missing_sends BIGINT, unique_clicks_without_scanners BIGINT
      """;

  private static final String CURRENT_ROWS_QUERY =
      "FROM model.job_totals ANTI JOIN model.stale_jobs USING (JobID)";

  private JobRollup() {}

  /** Creates the tables, with every job of {@code storedTables} marked as stale. */
  static void createTables(Transaction transaction, List<TableDefinition> storedTables) {
    transaction.execute("CREATE OR REPLACE TABLE model.job_totals (" + COLUMNS + ")");
    transaction.execute("CREATE OR REPLACE TABLE model.stale_jobs (JobID BIGINT, changes BIGINT)");
    for (TableDefinition table : storedTables) {
      if (Rollups.isAmong(table, SOURCE_TABLES)) {
        transaction.execute(
            "INSERT INTO model.stale_jobs SELECT JobID, count(*) FROM %s GROUP BY JobID"
                .formatted(Revisions.getCurrentTableName(table)));
      }
    }
  }

  /**
   * Marks jobs as stale. {@code changeCounts} has the number of inserted and deleted rows by JobID.
   */
  static void markStale(Transaction transaction, Long2LongMap changeCounts) {
    transaction.execute(
        """
        MERGE INTO model.stale_jobs USING (SELECT unnest(?) AS JobID, unnest(?) AS added) AS batch USING (JobID)
        WHEN MATCHED THEN UPDATE SET changes = changes + added
        WHEN NOT MATCHED THEN INSERT VALUES (batch.JobID, added)
        """,
        changeCounts.keySet(),
        changeCounts.values());
  }

  /**
   * Stores the stale jobs that have the most changes per event, up to {@code minRowCount} events
   * plus {@link #MAX_EVENTS_PER_CHANGE} for each of their changes. Does nothing if they have fewer
   * than {@code minRowCount} events.
   */
  static void refresh(Transaction transaction, long minRowCount) {
    Map<Long, List<Long>> jobIdsByStatement = new TreeMap<>();
    transaction.forEach(
        """
        WITH jobs AS (
          SELECT JobID, changes, greatest(events, 1) AS event_count
          FROM (SELECT JobID, sum(changes) AS changes FROM model.stale_jobs GROUP BY JobID)
            LEFT JOIN (SELECT job AS JobID, sum(events) AS events FROM model.job_counts GROUP BY job) USING (JobID)
        ), selected AS (
          FROM jobs
          QUALIFY sum(event_count - %2$d * changes) OVER (ORDER BY event_count / changes, JobID) <= %1$d
        )
        SELECT (sum(event_count) OVER (ORDER BY JobID) // %3$d)::BIGINT, JobID
        FROM selected QUALIFY sum(event_count) OVER () >= %1$d
        """
            .formatted(minRowCount, MAX_EVENTS_PER_CHANGE, EVENTS_PER_STATEMENT),
        row ->
            jobIdsByStatement
                .computeIfAbsent(row.getLong(1), _ -> new ArrayList<>())
                .add(row.getLong(2)));
    for (List<Long> jobIds : jobIdsByStatement.values()) {
      String condition = buildJobCondition(jobIds);
      transaction.execute("DELETE FROM model.job_totals WHERE " + condition);
      transaction.execute("INSERT INTO model.job_totals BY NAME " + buildScanQuery(condition));
      transaction.execute("DELETE FROM model.stale_jobs WHERE " + condition);
    }
  }

  /**
   * Returns a query for the current totals of every job; empty if no job's stored totals are
   * current.
   */
  static Optional<String> findQuery(Transaction transaction) {
    if (transaction.queryLong("SELECT count(*) FROM (" + CURRENT_ROWS_QUERY + ")") == 0) {
      return Optional.empty();
    }
    List<Long> staleJobIds = listStaleJobIds(transaction);
    return Optional.of(
        staleJobIds.isEmpty()
            ? "FROM model.job_totals"
            : "%s UNION ALL BY NAME (%s)"
                .formatted(CURRENT_ROWS_QUERY, buildScanQuery(buildJobCondition(staleJobIds))));
  }

  /** Returns a query for the {@code JobID} and {@code last_send} of each job that has sends. */
  static String buildLastSendsQuery(Transaction transaction) {
    return """
    SELECT JobID, last_send FROM (%s) WHERE sent > 0
    UNION ALL SELECT JobID, max(EventDate) FROM %s WHERE %s GROUP BY JobID
    """
        .formatted(
            CURRENT_ROWS_QUERY,
            Revisions.getCurrentTableName(BuiltInTables.SENT),
            buildJobCondition(listStaleJobIds(transaction)));
  }

  /** Returns a query that computes the rows of {@link #getStoredQuery} from the events. */
  static String buildExpectedQuery() {
    return buildScanQuery("JobID NOT IN (SELECT JobID FROM model.stale_jobs)");
  }

  /** Returns a query for the stored rows of the jobs that are not stale. */
  static String getStoredQuery() {
    return CURRENT_ROWS_QUERY;
  }

  private static List<Long> listStaleJobIds(Transaction transaction) {
    return transaction.queryList(
        "SELECT DISTINCT JobID FROM model.stale_jobs", row -> row.getLong(1));
  }

  /** The literal range lets DuckDB skip the row groups of other jobs. */
  private static String buildJobCondition(List<Long> jobIds) {
    if (jobIds.isEmpty()) {
      return "false";
    }
    return "JobID BETWEEN %d AND %d AND JobID IN (%s)"
        .formatted(
            Collections.min(jobIds),
            Collections.max(jobIds),
            jobIds.stream().map(String::valueOf).collect(Collectors.joining(", ")));
  }

  private static String buildScanQuery(String jobCondition) {
    return SOURCE_TABLES.stream()
        .map(table ->
            "%s AS NOT MATERIALIZED (FROM %s WHERE %s)"
                .formatted(table.name(), Revisions.getCurrentTableName(table), jobCondition))
        .collect(
            Collectors.joining(
                ", ",
                "WITH ",
                " FROM (" + JobTotalsQuery.buildSql("(" + FlaggedClicksQuery.SQL + ")") + ")"));
  }
}
