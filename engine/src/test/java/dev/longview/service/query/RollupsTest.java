package dev.longview.service.query;

import static dev.longview.schema.table.BuiltInTables.BOUNCES;
import static dev.longview.schema.table.BuiltInTables.CLICKS;
import static dev.longview.schema.table.BuiltInTables.LAST_OPENS;
import static dev.longview.schema.table.BuiltInTables.OPENS;
import static dev.longview.schema.table.BuiltInTables.OPEN_EVENTS;
import static dev.longview.schema.table.BuiltInTables.SENT;
import static dev.longview.schema.table.BuiltInTables.SUBSCRIBERS;
import static dev.longview.schema.table.BuiltInTables.UNSUBSCRIBES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.DirectHistoryWriter;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Rollups;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.indexer.ReadModelIndexer;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.output.Output;
import dev.longview.service.query.sql.RowLimits;
import dev.longview.service.query.sql.UserQuery;
import dev.longview.service.query.sql.Views;
import dev.longview.storage.metadata.RetainedVersions;
import dev.longview.storage.record.Provenance;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares the answers from the rollups with those from the events, on a seeded random history. */
class RollupsTest {
  private static final LocalDate TODAY = LocalDate.parse("2026-11-01");
  private static final LocalDate AT = LocalDate.parse("2026-10-01");
  private static final int JOB_COUNT = 36;
  private static final int ID_COUNT = 150;

  /** Delays and offsets in milliseconds, on both sides of each threshold of the flags. */
  private static final long[] DELAYS = {
    0, 1_900, 2_100, 10_400, 10_600, 11_500, 14_000, 21_000, 60_000, 3_600_000
  };

  private static final InactiveSegmentRequest DEFAULT =
      InactiveSegmentRequest.createDefault(true).withMonths(2);
  private static final List<InactiveSegmentRequest> REQUESTS =
      List.of(
          DEFAULT,
          DEFAULT.withHumanOnly(),
          DEFAULT.withClicksOnly(),
          DEFAULT.withMonths(1).withAt(AT),
          DEFAULT.withBusinessUnit(7),
          DEFAULT.withMinSends(12).withMailableOnly(),
          DEFAULT.withClicksOnly().withHumanOnly(),
          DEFAULT.withMonths(1).withAt(AT).withBusinessUnit(8).withHumanOnly());

  private static EmbeddedBroker broker;

  @TempDir Path directory;
  private final Random random = new Random(28);

  /** The current rows, by table name and primary key. */
  private final Map<List<Object>, Row> currentRows = new LinkedHashMap<>();

  private DirectHistoryWriter history;
  private ReadModel model;
  private ReadModelIndexer indexer;
  private long version = 1;

  @BeforeAll
  static void startBroker(@TempDir Path logDirectory) {
    broker = EmbeddedBroker.start(logDirectory);
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @BeforeEach
  void createHistory() {
    history = new DirectHistoryWriter(broker);
    BuiltInTables.ALL.stream().filter(table -> !table.onDemand()).forEach(history::defineTable);
    openModel();
    for (long id = 1; id <= ID_COUNT; id++) {
      for (int job = 0; job < JOB_COUNT - 2; job++) {
        writeEmail(id, job);
      }
      if (id % 9 != 0) {
        writeRow(
            new Row(SUBSCRIBERS)
                .with("SubscriberID", id)
                .with("SubscriberKey", id % 4 == 0 ? null : formatKey(id)));
      }
    }
    commitVersion();
    Rollups.refresh(model, 1);
  }

  @AfterEach
  void closeHistory() {
    closeModel();
    history.close();
  }

  @Test
  void agreesWithEventsAfterEveryKindOfChange() {
    for (int index = 0; index < REQUESTS.size(); index++) {
      assertSameSegment(REQUESTS.get(index), index % 3 == 1);
    }
    assertSameSegment(DEFAULT, true, OptionalLong.of(5));
    for (int step = 0; step < 5; step++) {
      for (int count = 0; count < 60; count++) {
        writeEmail(
            1 + random.nextInt(ID_COUNT + 10),
            step % 2 == 0 ? JOB_COUNT - 1 - random.nextInt(3) : random.nextInt(9));
      }
      for (List<Object> key : List.copyOf(currentRows.keySet())) {
        Row row = currentRows.get(key);
        boolean isExpired =
            step == 3 && !row.getTable().equals(SUBSCRIBERS) && (Long) row.toMap().get("JobID") < 3;
        boolean isTruncated = step == 4 && row.getTable().equals(OPEN_EVENTS);
        if (isExpired
            || isTruncated
            || (step == 1
                && row.toMap().get("JobID") instanceof Long job
                && job > 9
                && random.nextInt(100) == 0
                && job % 5 > 0)) {
          history.writeRecord(Provenance.Change.DELETE, version, currentRows.remove(key));
        }
      }
      commitVersion();
      if (step == 2) {
        closeModel();
        openModel();
      }
      assertSameSegment(REQUESTS.get(step % 2), false);
      if (step == 2 || step == 4) {
        Rollups.refresh(model, 1);
      }
      assertSameJobTotals();
      assertThat(findMiscountedDays()).isEmpty();
    }
  }

  @Test
  void reflectsErasureAndLateRowWithoutRefresh() {
    String query = "SELECT first_key FROM model.subscriber_totals WHERE SubscriberID = 7";
    assertThat(queryRows(query)).hasSize(1);
    writeEmail(7, 1);
    commitVersion();
    assertThat(queryRows("FROM model.stale_subscribers")).containsExactly("7");

    currentRows.values().stream()
        .filter(row -> row.toMap().get("SubscriberID").equals(7L))
        .forEach(row -> history.writeRecord(Provenance.Change.ERASE, version, row));
    commitVersion();

    assertThat(queryRows(query)).isEmpty();
    assertThat(queryRows("FROM model.stale_subscribers")).isEmpty();
    assertThat(queryRows("SELECT SubscriberID FROM model.subscriber_totals")).hasSize(ID_COUNT - 1);
    assertSameJobTotals();

    history.writeRecord(Provenance.Change.INSERT, 1, createEvent(SENT, 999, 1, Instant.EPOCH));
    commitVersion();
    assertThat(model.read(Rollups::findSubscriberQueries)).isEmpty();

    Rollups.refresh(model, 1);
    assertThat(queryRows("SELECT SubscriberID FROM model.subscriber_totals")).contains("999");

    Row laterRevision = createEvent(SENT, 999, 1, Instant.EPOCH);
    history.writeRecord(Provenance.Change.UPDATE, version, laterRevision);
    commitVersion();
    assertThat(queryRows("FROM model.stale_subscribers")).containsExactly("999");
    history.writeRecord(Provenance.Change.ERASE, version, laterRevision);
    commitVersion();
    assertThat(queryRows("FROM model.stale_subscribers")).isEmpty();
  }

  @Test
  void reportsWrongTotalsAndRecreatesMissingTables() {
    model.write(transaction ->
        transaction.execute(
            "UPDATE model.job_totals SET missing_sends = missing_sends + 1 WHERE JobID = 25"));
    assertThat(findMiscountedDays()).hasSize(1);
    model.write(transaction ->
        transaction.execute(
            "UPDATE model.subscriber_totals SET first_key = 'other' WHERE SubscriberID = 2"));
    assertThat(findMiscountedDays()).hasSize(2);

    indexer.close();
    model.write(transaction -> {
      List.of("job_totals", "stale_jobs", "subscriber_totals", "stale_subscribers")
          .forEach(table -> transaction.execute("DROP TABLE model." + table));
      transaction.execute("DELETE FROM model.facts WHERE key = 'ROLLUP_VERSION'");
    });
    model.close();
    model = ReadModel.openForReading(directory, ZoneOffset.UTC).orElseThrow();
    assertThat(model.read(Rollups::findSubscriberQueries)).isEmpty();
    assertThat(model.read(Rollups::findJobTotalsQuery)).isEmpty();
    assertThat(findMiscountedDays()).isEmpty();
    model.close();

    openModel();
    Rollups.refresh(model, 1);
    assertSameJobTotals();
    assertSameSegment(DEFAULT, true);
  }

  /** A query of a version, even the latest, reads no rollup. */
  private void assertSameJobTotals() {
    assertThat(model.read(Rollups::findJobTotalsQuery)).isPresent();
    assertThat(querySendSummary(Revisions.CURRENT))
        .isEqualTo(querySendSummary(Revisions.ofVersion(version)));
  }

  private List<String> querySendSummary(Revisions revisions) {
    List<String> rows = new ArrayList<>();
    try (Snapshot snapshot = model.openSnapshot()) {
      RetainedVersions retainedVersions =
          new RetainedVersions(
              snapshot.getMetadataStore(), history.settings.storageRetention(), Instant.now());
      Views views =
          new Views(snapshot, List.of(), retainedVersions, revisions, ColumnMasking.MASKED);
      new UserQuery(snapshot, views, "FROM send_summary ORDER BY JobID", Duration.ofMinutes(5))
          .writeTo(Output.to(row -> rows.add(row.toString())));
    }
    return rows;
  }

  private void assertSameSegment(InactiveSegmentRequest request, boolean fromSubscribers) {
    assertSameSegment(request, fromSubscribers, OptionalLong.empty());
  }

  private void assertSameSegment(
      InactiveSegmentRequest request, boolean fromSubscribers, OptionalLong rowLimit) {
    SegmentSql sql = new SegmentSql(request.toDefinition(), TODAY, ZoneOffset.UTC, fromSubscribers);
    String query =
        """
        SELECT (SubscriberID, SubscriberKey, inactive, flagged_only, unsubscribed, bounced, complained, unknown_bounce,
          CASE WHEN inactive THEN (first_send, last_send, last_open, last_click) END)::VARCHAR FROM %s
        """;
    try (Snapshot snapshot = model.openSnapshot()) {
      InactiveSegmentQuery.createTables(snapshot, sql, rowLimit);
      snapshot.execute("CREATE TEMP TABLE expected_base AS " + sql.buildBaseQuery(true));
      assertThat(
              snapshot.queryList(
                  "SELECT DISTINCT is_proven FROM temp.id_totals", row -> row.getBoolean(1)))
          .containsExactlyInAnyOrder(true, false);
      assertThat(snapshot.queryList(query.formatted("temp.inactive_base"), row -> row.getString(1)))
          .as(request.toString())
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(
              snapshot.queryList(query.formatted("temp.expected_base"), row -> row.getString(1)));
      String membersQuery =
          "SELECT (SubscriberID, SubscriberKey, first_send, last_send, sends, last_open, last_click)::VARCHAR FROM %s ORDER BY SubscriberKey";
      assertThat(
              snapshot.queryList(
                  membersQuery.formatted("temp.inactive_members"), row -> row.getString(1)))
          .as(request.toString())
          .isEqualTo(
              snapshot.queryList(
                  membersQuery.formatted(
                          "temp.expected_base WHERE inactive AND SubscriberKey IS NOT NULL")
                      + RowLimits.buildLimitClause(rowLimit).orElse(""),
                  row -> row.getString(1)));
    }
  }

  /**
   * The remainders of {@code id} choose how often and how the person responds. Jobs are sent around
   * the ends of the windows.
   */
  private void writeEmail(long id, int job) {
    Instant sendTime =
        TODAY
            .minusMonths(3 - job / 12)
            .atStartOfDay(ZoneOffset.UTC)
            .toInstant()
            .minusSeconds(12)
            .plus(job % 12 < 3 ? Duration.ofSeconds(-12L * (job % 12)) : Duration.ofDays(job % 12));
    if (random.nextInt(20) > 0) {
      writeRow(createEvent(SENT, id, job, sendTime));
    }
    boolean isProxy = id % 5 == 0;
    if (random.nextInt(30) < (isProxy ? 29 : id % 3)) {
      for (int count = random.nextInt(isProxy ? 40 : 4) == 0 ? 2 : 1; count > 0; count--) {
        Instant openTime = addDelay(sendTime);
        String client = id % 7 != 0 ? null : random.nextInt(10) == 0 ? "Outlook" : "Unspecified";
        for (TableDefinition table : List.of(OPENS, OPEN_EVENTS, LAST_OPENS)) {
          if (random.nextInt(40) > 0) {
            writeRow(createEvent(table, id, job, openTime).with("EmailClient", client));
          }
        }
      }
    }
    if (random.nextInt(40) < id % 4 && id % 10 != 0) {
      Instant clickTime = addDelay(sendTime);
      for (int link = random.nextInt(4); link >= 0; link--) {
        writeRow(
            createEvent(CLICKS, id, job, clickTime.plusMillis(DELAYS[random.nextInt(2)]))
                .with("URL", "link" + link));
      }
      writeRow(createEvent(OPEN_EVENTS, id, job, clickTime.plusSeconds(random.nextInt(25) - 12)));
    }
    if (random.nextInt(200) == 0) {
      writeRow(
          createEvent(random.nextBoolean() ? BOUNCES : UNSUBSCRIBES, id, job, addDelay(sendTime)));
    }
  }

  private Instant addDelay(Instant time) {
    return time.plusMillis(DELAYS[random.nextInt(DELAYS.length)]);
  }

  private Row createEvent(TableDefinition table, long id, long job, Instant time) {
    String key = random.nextBoolean() ? formatKey(id) : formatKey(id).toUpperCase(Locale.ROOT);
    return new Row(table)
        .with("JobID", job)
        .with("ListID", 1L)
        .with("BatchID", 1L)
        .with("SubscriberID", id)
        .with("EventDate", time)
        .with("SubscriberKey", id % 11 == 0 && random.nextBoolean() ? null : key)
        .with("AccountID", random.nextInt(10) == 0 ? 8L : 7 + job % 2);
  }

  /** Some people have two SubscriberIDs. */
  private static String formatKey(long id) {
    return "person-" + id % 130;
  }

  private void writeRow(Row row) {
    List<Object> key =
        List.of(
            row.getTable().name(),
            ByteBuffer.wrap(new KeyCodec(row.getTable()).encode(row.complete())));
    history.writeRecord(
        currentRows.put(key, row) == null ? Provenance.Change.INSERT : Provenance.Change.UPDATE,
        version,
        row);
  }

  private void commitVersion() {
    history.commitVersion(version++);
    indexer.catchUp();
  }

  private Set<LocalDate> findMiscountedDays() {
    return model.read(Rollups::findMiscountedDays);
  }

  private List<String> queryRows(String sql) {
    return model.read(snapshot -> snapshot.queryList(sql, row -> row.getString(1)));
  }

  private void openModel() {
    model = ReadModel.openForWriting(directory, ZoneOffset.UTC, () -> {});
    indexer = history.createIndexer(model);
    indexer.catchUp();
  }

  private void closeModel() {
    indexer.close();
    model.close();
  }
}
