package dev.longview.service.coverage.reconciliation;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the table {@code jobs} says about one job.
 *
 * @param longRunning whether it is a triggered or journey send, or has not finished sending
 * @param loadedAt when the row last changed; its totals are from that time or earlier
 * @param totalsByTable the source's total for each event table that has one
 */
record SourceJob(
    long jobId,
    @Nullable String name,
    @Nullable Long businessUnit,
    @Nullable Instant createdAt,
    @Nullable Instant scheduledAt,
    @Nullable Instant deliveredAt,
    boolean longRunning,
    Instant loadedAt,
    Map<String, Long> totalsByTable) {

  private static final List<TableDefinition> TABLES_WITH_TOTALS =
      List.of(BuiltInTables.SENT, BuiltInTables.OPENS, BuiltInTables.CLICKS, BuiltInTables.BOUNCES);

  /** The empty branch supplies the columns that a read model of format version 1 lacks. */
  private static final String JOBS_SQL =
      """
      SELECT JobID, EmailName, nullif(AccountID, 0),
        epoch_ms(CreatedDate), epoch_ms(SchedTime), epoch_ms(DeliveredTime),
        coalesce(IsAlwaysOn, false)
          OR regexp_matches(concat_ws(' ', JobType, SendType, JobStatus), 'trigger|sending|paused', 'i'),
        epoch_ms(_loaded_at), NumberSent, UniqueOpens, UniqueClicks,
        coalesce(HardBounces, 0) + coalesce(SoftBounces, 0) + coalesce(OtherBounces, 0)
      FROM (
        FROM %s UNION ALL BY NAME
        SELECT false AS IsAlwaysOn, 0 AS NumberSent, 0 AS UniqueOpens, 0 AS UniqueClicks,
          0 AS HardBounces, 0 AS SoftBounces, 0 AS OtherBounces WHERE false)
      """;

  static List<SourceJob> readAll(Snapshot snapshot) {
    return snapshot.queryList(
        JOBS_SQL.formatted(Revisions.getCurrentTableName(BuiltInTables.JOBS)), SourceJob::readRow);
  }

  /** Returns a job of which nothing is known but its id. */
  static SourceJob createUnknown(long jobId) {
    return new SourceJob(jobId, null, null, null, null, null, false, Instant.EPOCH, Map.of());
  }

  private static SourceJob readRow(ResultSet row) throws SQLException {
    Map<String, Long> totals = new HashMap<>();
    for (int index = 0; index < TABLES_WITH_TOTALS.size(); index++) {
      Long total = readLong(row, 9 + index);
      if (total != null) {
        totals.put(TABLES_WITH_TOTALS.get(index).name(), total);
      }
    }
    return new SourceJob(
        row.getLong(1),
        row.getString(2),
        readLong(row, 3),
        readInstant(row, 4),
        readInstant(row, 5),
        readInstant(row, 6),
        row.getBoolean(7),
        Instant.ofEpochMilli(row.getLong(8)),
        totals);
  }

  private static @Nullable Long readLong(ResultSet row, int column) throws SQLException {
    long value = row.getLong(column);
    return row.wasNull() ? null : value;
  }

  private static @Nullable Instant readInstant(ResultSet row, int column) throws SQLException {
    Long epochMillis = readLong(row, column);
    return epochMillis == null ? null : Instant.ofEpochMilli(epochMillis);
  }

  /** Lists the times at which the job was scheduled and delivered, where known, earliest first. */
  List<Instant> listSendTimes() {
    return Stream.of(scheduledAt, deliveredAt).filter(Objects::nonNull).sorted().toList();
  }
}
