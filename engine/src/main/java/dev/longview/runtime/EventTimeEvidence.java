package dev.longview.runtime;

import static java.util.Objects.requireNonNull;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.policy.ClockGuard;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Verifies the current date from the event times of stored rows, which come from the source's
 * clock. Load times, record timestamps and file times may all come from the local clock, so they
 * are not used.
 */
public final class EventTimeEvidence {
  /** A time is verified once this many events are dated at or after it, which excludes outliers. */
  private static final int MIN_EVENT_COUNT = 3;

  /** No query runs while the last verified time is more recent than this. */
  private static final Duration REFRESH_INTERVAL = Duration.ofHours(12);

  private EventTimeEvidence() {}

  /**
   * If the clock guard has suspended retention, waits until the rows sent so far are processed and
   * records their event times, which may release the hold.
   */
  public static void releaseHold(HistoryRuntime runtime) {
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    if (ClockGuard.of(kafkaRuntime.getMetadataStore()).isHeld(runtime.getClock().instant())) {
      kafkaRuntime
          .getTopologyClient()
          .sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
      recordEvidence(runtime);
    }
  }

  /** Stores the latest time that the event times of committed rows verify. */
  public static void recordEvidence(HistoryRuntime runtime) {
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    Instant now = runtime.getClock().instant();
    Instant provenTime = ClockGuard.of(metadataStore).getProvenTime().orElse(Instant.EPOCH);
    if (now.isAfter(provenTime.plus(REFRESH_INTERVAL))) {
      runtime
          .getReadModel()
          .read(snapshot -> findProvenTime(snapshot, provenTime, now))
          .ifPresent(time ->
              ClockGuard.recordEventTime(metadataStore, runtime.getSettings().zone(), now, time));
    }
  }

  private static Optional<Instant> findProvenTime(Snapshot snapshot, Instant after, Instant now) {
    // A secondary table repeats the events of its source table.
    List<TableDefinition> tables =
        snapshot.listTables().stream()
            .filter(table -> table.eventTime() != null && table.sourceTable() == null)
            .toList();
    String eventTimes =
        tables.stream()
            .map(table -> buildEventTimeQuery(table, after, now))
            .collect(Collectors.joining(" UNION ALL "));
    return snapshot.queryInstant(
        "SELECT max(event_time) FROM (FROM (%s) ORDER BY event_time DESC LIMIT 1 OFFSET %d)"
            .formatted(eventTimes, MIN_EVENT_COUNT - 1));
  }

  /**
   * Builds the query for the event times of {@code table}. It excludes events that were dated in
   * the future when they were loaded.
   */
  private static String buildEventTimeQuery(TableDefinition table, Instant after, Instant now) {
    String column = Sql.quoteIdentifier(requireNonNull(table.eventTime()));
    String fromClause =
        "FROM %s WHERE %s > TIMESTAMPTZ %s"
            .formatted(Revisions.getCurrentTableName(table), column, Sql.quoteLiteral(after));
    String futureDated =
        "epoch_ms(%s) > epoch_ms(_loaded_at) + %d"
            .formatted(column, ClockGuard.MAX_EVENT_SKEW.toMillis());
    String query =
        "SELECT %s::TIMESTAMPTZ AS event_time %s AND %s <= TIMESTAMPTZ %s AND NOT (%s)"
            .formatted(
                column,
                fromClause,
                column,
                Sql.quoteLiteral(now.plus(ClockGuard.MAX_EVENT_SKEW)),
                futureDated);
    // A user-defined table may hold future dates (appointments, due dates), which would match any
    // clock.
    return table.isEventTable()
        ? query
        : "%s AND (SELECT count(*) %s AND %s) < %d"
            .formatted(query, fromClause, futureDated, MIN_EVENT_COUNT);
  }
}
