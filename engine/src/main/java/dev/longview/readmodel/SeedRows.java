package dev.longview.readmodel;

import static dev.longview.schema.table.BuiltInTables.LAST_OPENS;
import static dev.longview.schema.table.BuiltInTables.OPENS;
import static dev.longview.schema.table.BuiltInTables.OPEN_EVENTS;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Row;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.TableSeed;
import dev.longview.storage.record.Provenance;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Selects the opens that {@code opens} and {@code last_opens} hold, to seed {@code open_events}.
 */
public final class SeedRows {
  private static final String KEY_COLUMNS = Sql.quoteIdentifiers(OPEN_EVENTS.primaryKey());

  /** Receives a reused row of {@code open_events}, and the load that wrote the row it copies. */
  public interface Sink {
    void accept(Row row, long loadId, Instant loadedAt);
  }

  private SeedRows() {}

  /** Returns a subquery for the distinct opens in the {@code revisions} of the two tables. */
  private static String buildSubquery(Revisions revisions) {
    return "(FROM %1$s UNION ALL BY NAME FROM %2$s ANTI JOIN %1$s USING (%3$s))"
        .formatted(
            revisions.buildSubquery(OPENS), revisions.buildSubquery(LAST_OPENS), KEY_COLUMNS);
  }

  /**
   * Returns a subquery for the {@code revisions} of {@code open_events} together with the seed rows
   * that they lack. Empty if they lack none, because the table was seeded before them.
   */
  public static Optional<String> findSeededSubquery(Snapshot snapshot, Revisions revisions) {
    return TableSeed.find(snapshot.getMetadataStore())
        .filter(seed -> !includesVersion(snapshot, revisions, seed.firstVersion()))
        .map(_ ->
            snapshot.hasTable(OPEN_EVENTS)
                ? "(FROM %s UNION ALL BY NAME %s)"
                    .formatted(revisions.buildSubquery(OPEN_EVENTS), buildMissingQuery(revisions))
                : buildSubquery(revisions));
  }

  /** Streams the seed rows that {@code open_events} currently lacks, ordered by load id. */
  public static void forEachMissingRow(Snapshot snapshot, Sink sink) {
    String columns = RowMapping.buildSelectList(OPEN_EVENTS);
    Row row = new Row(OPEN_EVENTS);
    snapshot.forEach(
        "SELECT %s, _load, epoch_ms(_loaded_at) FROM (%s) ORDER BY _load"
            .formatted(columns, buildMissingQuery(Revisions.CURRENT)),
        result ->
            sink.accept(
                RowMapping.readRow(row, result),
                result.getLong(row.size() + 1),
                Instant.ofEpochMilli(result.getLong(row.size() + 2))));
  }

  /**
   * Returns the latest event time of the opens that producers have sent; empty if they sent none.
   */
  public static Optional<Instant> findLatestLiveEvent(Snapshot snapshot) {
    Stream<Instant> storedTimes =
        Stream.of(OPENS, LAST_OPENS)
            .map(table ->
                "SELECT max(EventDate)::TIMESTAMPTZ FROM %s WHERE _load = %d"
                    .formatted(Revisions.ALL.buildSubquery(table), Provenance.NO_LOAD))
            .flatMap(query -> snapshot.queryInstant(query).stream());
    Stream<Instant> watermarks =
        snapshot.getMetadataStore().getAllById(MetadataTypes.LIVE_WATERMARK).entrySet().stream()
            .filter(entry -> entry.getKey().startsWith(OPENS.name() + "/"))
            .map(Map.Entry::getValue);
    return Stream.concat(storedTimes, watermarks).max(Comparator.naturalOrder());
  }

  private static String buildMissingQuery(Revisions revisions) {
    return "FROM %s ANTI JOIN %s USING (%s)"
        .formatted(buildSubquery(revisions), revisions.buildSubquery(OPEN_EVENTS), KEY_COLUMNS);
  }

  /** Whether {@code revisions} selects {@code version} or a later state. False for null. */
  public static boolean includesVersion(
      Snapshot snapshot, Revisions revisions, @Nullable Long version) {
    return version != null
        && snapshot.queryLong(
                "SELECT count(*) FROM (SELECT %d AS _version) WHERE %s"
                    .formatted(version, revisions.currentCondition()))
            > 0;
  }
}
