package dev.longview.service.query;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.DataUnavailableException;
import dev.longview.config.SegmentDefinition;
import dev.longview.config.SegmentDefinition.Kind;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.Row;
import dev.longview.service.output.Output;
import dev.longview.service.query.sql.UserQuery;
import dev.longview.service.query.sql.Views;
import dev.longview.testing.TestHistory;
import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests the views, the segments and the input of {@code sql} on a history that uses SMS and
 * not-sent events but no push, and in which user tables have the names of a built-in table and of a
 * view.
 */
class ChannelsAndSegmentsTest {
  private static final Instant NOW = Instant.parse("2026-11-01T00:00:00Z");
  private static final String SETTINGS =
      """
      zone: UTC
      tables:
        journeys: {columns: {destination: string}, subject: none}
        domain_summary: {columns: {note: string}, subject: none}
      """;

  @TempDir static Path directory;
  private static TestHistory history;

  /** Each day, "reader" reads and clicks, and the others have only machine events, or none. */
  @BeforeAll
  static void loadHistory() throws IOException {
    history = new TestHistory(directory, SETTINGS).setClock(NOW);
    List<Row> rows = new ArrayList<>();
    List<String> keys = List.of("reader", "proxy", "scanned", "silent");
    StringBuilder extract =
        new StringBuilder(
            "ClientID,SendID,SubscriberKey,EmailAddress,SubscriberID,ListID,EventDate,EventType,BatchID,Browser,EmailClient,OperatingSystem,Device\n");
    for (long job = 1; job <= 40; job++) {
      Instant time = NOW.minus(Duration.ofDays(job)).plusSeconds(36_000);
      for (String key : keys) {
        rows.add(createEvent("sent", job, keys.indexOf(key) + 1, key, time));
      }
      rows.add(
          createEvent("clicks", job, 1, "reader", time.plusSeconds(700))
              .with("URL", "https://example.com"));
      rows.add(
          createEvent("clicks", job, 3, "scanned", time.plusSeconds(2))
              .with("URL", "https://example.com"));
      String line = "7000,%d,%s,a@example.com,%d,1,%s,Open,1,%s\n";
      extract.append(
          line.formatted(
              job, "reader", 1, time.plusSeconds(600), "Unspecified,Outlook 2016,Windows 10,PC"));
      extract.append(
          line.formatted(
              job, "proxy", 2, time.plusSeconds(900), "Unspecified,Unspecified,other,PC"));
    }
    for (String key : keys) {
      rows.add(
          history
              .createRow("subscribers")
              .with("SubscriberID", keys.indexOf(key) + 1L)
              .with("SubscriberKey", key));
    }
    rows.add(
        createEvent("not_sent", 41, 4, "silent", NOW.minusSeconds(300)).with("Reason", "Held"));
    for (String key : List.of("SILENT", "reader")) {
      rows.add(
          history
              .createRow("sms_messages")
              .with("MobileMessageTrackingID", (long) key.charAt(0))
              .with("CreateDateTime", NOW.minusSeconds(200))
              .with("SubscriberKey", key)
              .with("Name", "Reminder"));
    }
    rows.add(history.createRow("journeys").with("destination", "Lisbon"));
    rows.add(history.createRow("domain_summary").with("note", "mine"));
    history.load(rows);
    Files.writeString(directory.resolve("Opens.csv"), extract);
    history.run("load", "Opens.csv", "--zone", "UTC").expectStatus(0);
  }

  @AfterAll
  static void closeHistory() {
    history.close();
  }

  @Test
  void reportsPeopleActiveOnlyThroughFlaggedEventsAndListsThemOnRequest() {
    Result byDefault = history.run("inactive --months 1 --format json".split(" ")).expectStatus(0);
    assertThat(byDefault.parseJson().findValuesAsText("SubscriberKey")).containsExactly("silent");
    assertThat(byDefault.err()).contains("Flagged:  2 active only through");
    Result humanOnly =
        history.run("inactive --months 1 --human-only --format json".split(" ")).expectStatus(0);
    assertThat(humanOnly.parseJson().findValuesAsText("SubscriberKey"))
        .containsExactly("proxy", "scanned", "silent");
    assertThat(humanOnly.err()).contains("Flagged:  2 active only through");
  }

  @Test
  void storesUserAgentOfTrackingExtract() {
    assertThat(
            queryCsv(
                    "SELECT DISTINCT SubscriberKey, OperatingSystem, machine_reason FROM flagged_opens ORDER BY 1")
                .out())
        .isEqualTo(
            "SubscriberKey,OperatingSystem,machine_reason\nproxy,other,user_agent\nreader,Windows 10,\n");
  }

  @Test
  void computesSameRowsForSegmentAndCommand() {
    InactiveSegmentRequest base = InactiveSegmentRequest.createDefault(false).withMonths(1);
    for (InactiveSegmentRequest request :
        List.of(
            base,
            base.withHumanOnly().withMailableOnly(),
            base.withHumanOnly().withClicksOnly().withMinSends(2),
            base.withHumanOnly().withAt(LocalDate.parse("2026-10-28")).withBusinessUnit(7000))) {
      List<Map<String, @Nullable Object>> expected = new ArrayList<>();
      history
          .getLongview()
          .getQueryService()
          .listInactiveSubscribers(request, Output.to(row -> expected.add(new HashMap<>(row))));
      expected.forEach(
          row -> row.keySet().removeAll(Set.of("FirstSend", "LastSend", "SendsInWindow")));
      assertThat(querySegment(request.toDefinition()))
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @Test
  void refusesSegmentWhosePeriodIsNotCovered() {
    for (Kind kind :
        List.of(Kind.INACTIVE, Kind.ENGAGEMENT_TIERS, Kind.SEND_FREQUENCY, Kind.NEVER_ENGAGED)) {
      SegmentDefinition definition =
          new SegmentDefinition(
              kind,
              List.of(Period.ofDays(90)),
              List.of(1),
              null,
              false,
              false,
              0,
              false,
              false,
              null);
      assertThatThrownBy(() -> querySegment(definition))
          .isInstanceOf(DataUnavailableException.class)
          .hasMessageContaining("The segment needs 2026-08-03 to 2026-11-01");
    }
  }

  @Test
  void listsOtherChannelsInTimeline() {
    Result result = history.run("subscriber", "silent", "--format", "csv").expectStatus(0);
    assertThat(result.out().lines().toList())
        .hasSize(43)
        .endsWith(
            "2026-10-31T23:55:00Z,not_sent,,,Held,41,1,4,silent,email,",
            "2026-10-31T23:56:40Z,sms_sent,,,,,,,SILENT,sms,Reminder");
    assertThat(result.err()).isEmpty();
  }

  @Test
  void readsUnusedTableAsEmptyWithoutWarning() {
    assertThat(queryCsv("SELECT count(*) AS n FROM push_messages"))
        .isEqualTo(new Result(0, "n\n0\n", ""));
    // string_agg runs in a child process, on copies of the tables.
    assertThat(
            queryCsv(
                "SELECT string_agg(DISTINCT channel, ' ' ORDER BY channel) AS channels FROM engagement"))
        .isEqualTo(new Result(0, "channels\nemail sms\n", ""));
  }

  @Test
  void keepsUserTablesThatHaveBuiltInNames() {
    assertThat(queryCsv("FROM journeys, domain_summary"))
        .isEqualTo(new Result(0, "destination,note\nLisbon,mine\n", ""));
    Result result = queryCsv("SELECT count(*) AS n FROM journey_summary");
    assertThat(result.out()).isEqualTo("n\n0\n");
    assertThat(result.err()).contains("your own table journeys");
  }

  @Test
  void requiresCoverageOfEachTableReadExceptUnusedChannels() {
    history
        .run("sql", "--require-coverage", "30 days", "FROM flagged_opens, last_opens LIMIT 1")
        .expectStatus(0);
    history.run("sql", "--require-coverage", "50 days", "FROM open_events").expectStatus(3);
    for (String table : List.of("push_messages", "list_subscribers")) {
      assertThat(
              history
                  .run("sql", "--require-coverage", "1 day", "FROM " + table)
                  .expectStatus(3)
                  .err())
          .contains(table);
    }
    assertThat(
            history
                .run("sql", "--require-coverage", "30 days", "FROM engagement")
                .expectStatus(3)
                .err())
        .contains("bounces", "sms_messages")
        .doesNotContain("push_messages");
  }

  @Test
  void readsQueryFromFileOrStdinAfterCommentOrByteOrderMark() throws IOException {
    String query = "-- a=b; it's a comment\r\nSELECT 'Zoë' AS name; -- end";
    Result expected = new Result(0, "name\nZoë\n", "");
    assertThat(queryCsv(query)).isEqualTo(expected);
    for (byte[] content :
        List.of(
            query.getBytes(UTF_8),
            ("\uFEFF" + query).getBytes(UTF_8),
            ("\uFEFF" + query).getBytes(UTF_16LE))) {
      Files.write(directory.resolve("query.sql"), content);
      assertThat(history.run("sql", "--file", "query.sql", "--format", "csv")).isEqualTo(expected);
      assertThat(history.runWithInput(content, "sql", "-", "--format", "csv")).isEqualTo(expected);
    }
    assertThat(queryCsv("/* a */ -- b\nSHOW TABLES; -- c").out()).contains("journey_summary");
  }

  @Test
  void refusesMissingAmbiguousOrUnreadableQuery() {
    assertThat(history.run("sql").expectStatus(2).err()).contains("Give one query");
    assertThat(history.run("sql", "SELECT 1", "--file", "a.sql").expectStatus(2).err())
        .contains("Give one query");
    assertThat(history.run("sql", "SELECT 1", "--fromat", "csv").expectStatus(2).err())
        .contains("Unknown option: '--fromat'");
    assertThat(history.run("sql", "--file", "missing.sql").expectStatus(2).err())
        .contains("missing.sql");
    Map.of(
            "",
            "There is no query",
            "SELECT 'Zoë'",
            "not UTF-8",
            "SELECT 1" + " ".repeat(1 << 21),
            "up to 1,048,576 characters")
        .forEach((input, expectedMessage) ->
            assertThat(
                    history
                        .runWithInput(input.getBytes(ISO_8859_1), "sql", "-")
                        .expectStatus(2)
                        .err())
                .contains(expectedMessage));
  }

  private static Result queryCsv(String sql) {
    return history.run("sql", sql, "--format", "csv").expectStatus(0);
  }

  private static List<Map<String, @Nullable Object>> querySegment(SegmentDefinition definition) {
    HistoryRuntime runtime = history.getRuntime();
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      SegmentQuery segment = SegmentQuery.create(snapshot, definition, NOW);
      assertThat(segment.checkCoverage()).isEmpty();
      Views views =
          new Views(
              snapshot,
              runtime.getSettings().listDefinitions(),
              runtime.getRetainedVersions(snapshot.getMetadataStore()),
              Revisions.CURRENT,
              ColumnMasking.MASKED);
      views.addView("segment", segment.buildSql());
      new UserQuery(snapshot, views, "FROM segment", Duration.ofMinutes(5))
          .writeTo(Output.to(row -> rows.add(new HashMap<>(row))));
    }
    return rows;
  }

  private static Row createEvent(String table, long job, long id, String key, Instant time) {
    return history
        .createRow(table)
        .with("JobID", job)
        .with("ListID", 1L)
        .with("BatchID", 1L)
        .with("SubscriberID", id)
        .with("SubscriberKey", key)
        .with("EventDate", time)
        .with("AccountID", 7000L);
  }
}
