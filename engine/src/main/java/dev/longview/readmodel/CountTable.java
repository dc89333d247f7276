package dev.longview.readmodel;

import static java.util.Objects.requireNonNull;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.table.TableDefinition;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A DuckDB table that holds the row counts of history tables, by job, business unit and time
 * bucket. Changes are appended as deltas, so a reader must sum them.
 */
enum CountTable {
  /** No time zone's midnight falls inside a bucket. Its job is always 0. */
  BY_TIME("model.time_counts", Duration.ofMinutes(15)),
  /** Only Marketing Cloud's event tables are counted. */
  BY_JOB("model.job_counts", Duration.ofDays(1));

  /** The deltas are summed when they exceed two rows per key by more than this number. */
  private static final int COMPACTION_THRESHOLD_ROWS = 10_000;

  private final String name;
  final long bucketMillis;

  /** The job and the unit that a series of buckets belongs to. */
  record Group(long jobId, long unit) {}

  CountTable(String name, Duration bucket) {
    this.name = name;
    bucketMillis = bucket.toMillis();
  }

  static boolean isCounted(TableDefinition table) {
    return table.eventTime() != null && table.sourceTable() == null;
  }

  /** Lists the count tables that count {@code table}. */
  static List<CountTable> listFor(TableDefinition table) {
    if (!isCounted(table)) {
      return List.of();
    }
    return table.isEventTable() ? List.of(BY_TIME, BY_JOB) : List.of(BY_TIME);
  }

  void create(Transaction transaction) {
    transaction.execute(
        "CREATE TABLE "
            + name
            + " (name TEXT, job BIGINT, unit BIGINT, bucket BIGINT, events BIGINT)");
  }

  /**
   * Returns a query for the deltas of {@code table}, with the columns {@code job, unit, bucket,
   * events}.
   */
  String buildDeltaQuery(TableDefinition table) {
    return "SELECT job, unit, bucket, events FROM " + buildFromClause(table);
  }

  String buildSumQuery(TableDefinition table) {
    return "SELECT job, unit, bucket, sum(events) AS events FROM %s GROUP BY ALL HAVING sum(events) <> 0"
        .formatted(buildFromClause(table));
  }

  /** Returns a query that computes the result of {@link #buildSumQuery} from the rows. */
  String buildScanQuery(TableDefinition table) {
    return """
    SELECT %s AS job, coalesce(%s, %d) AS unit, floor(epoch_ms(%s) / %d)::BIGINT AS bucket, count(*) AS events
    FROM %s GROUP BY ALL HAVING bucket IS NOT NULL
    """
        .formatted(
            this == BY_JOB ? "JobID" : "0",
            BusinessUnits.buildExpression(table),
            BusinessUnits.NONE,
            Sql.quoteIdentifier(requireNonNull(table.eventTime())),
            bucketMillis,
            Revisions.getCurrentTableName(table));
  }

  void clear(Transaction transaction, TableDefinition table) {
    transaction.execute("DELETE FROM " + buildFromClause(table));
  }

  void insert(Transaction transaction, TableDefinition table, String query) {
    transaction.execute(
        "INSERT INTO %s SELECT ?, * FROM (%s)".formatted(name, query), table.name());
  }

  void appendDeltas(
      Transaction transaction, TableDefinition table, Map<Group, Long2LongOpenHashMap> deltas) {
    List<Long> jobIds = new ArrayList<>();
    List<Long> units = new ArrayList<>();
    List<Long> buckets = new ArrayList<>();
    List<Long> counts = new ArrayList<>();
    deltas.forEach((group, deltasByBucket) -> {
      for (Long2LongMap.Entry entry : deltasByBucket.long2LongEntrySet()) {
        if (entry.getLongValue() != 0) {
          jobIds.add(group.jobId());
          units.add(group.unit());
          buckets.add(entry.getLongKey());
          counts.add(entry.getLongValue());
        }
      }
    });
    if (counts.isEmpty()) {
      return;
    }
    transaction.execute(
        "INSERT INTO " + name + " SELECT ?, unnest(?), unnest(?), unnest(?), unnest(?)",
        table.name(),
        jobIds,
        units,
        buckets,
        counts);
    String excessRowsQuery =
        "SELECT count(*) - 2 * approx_count_distinct(hash(job, unit, bucket)) FROM "
            + buildFromClause(table);
    if (transaction.queryLong(excessRowsQuery) > COMPACTION_THRESHOLD_ROWS) {
      transaction.execute("CREATE OR REPLACE TEMP TABLE sums AS " + buildSumQuery(table));
      clear(transaction, table);
      insert(transaction, table, "FROM temp.sums");
    }
  }

  private String buildFromClause(TableDefinition table) {
    return name + " WHERE name = " + Sql.quoteLiteral(table.name());
  }
}
