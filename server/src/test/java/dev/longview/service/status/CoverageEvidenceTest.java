package dev.longview.service.status;

import static dev.longview.service.status.StatusFixture.NOW;
import static dev.longview.service.status.StatusFixture.parseDays;
import static dev.longview.service.status.StatusFixture.readStatus;
import static dev.longview.service.status.StatusFixture.readTableStatus;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.longview.common.Notice;
import dev.longview.common.json.Json;
import dev.longview.config.Settings;
import dev.longview.schema.table.Row;
import dev.longview.service.coverage.Gap;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.SharedHistoryFixture;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Coverage through the command line, of one history in which unit 7001 has fourteen months of
 * events and unit 7002 has six. Each test uses its own table, or reverts its change.
 */
class CoverageEvidenceTest extends SharedHistoryFixture {
  private static final Days ALL_DAYS = parseDays("2025-09-01", "2026-10-31");
  private static final Days CHILD_DAYS = parseDays("2026-05-01", "2026-10-31");

  CoverageEvidenceTest() {
    super(
        StatusFixture.CONFIG
            + """
            tables:
              orders: {columns: {id: long, paid_at: timestamp}, identity: [id], event_time: paid_at}
              visits: {columns: {id: long, day: date}, identity: [id], event_time: day}
              returns: {columns: {id: long, returned_at: timestamp}, identity: [id], event_time: returned_at}
            """);
  }

  @BeforeAll
  void loadHistory() {
    history.setClock(NOW);
    List<Row> rows = new ArrayList<>();
    for (String table : List.of("sent", "opens", "clicks")) {
      rows.addAll(createEvents(table, 7001, ALL_DAYS));
      rows.addAll(createEvents(table, 7002, CHILD_DAYS));
    }
    history.load(rows);
  }

  @Test
  void refusesSegmentUntilLateUnitIsAccepted() {
    assertThat(run("inactive --months 12").expectStatus(3).err().replaceAll("\\s+", " "))
        .contains("gap for business unit 7002, 2025-11-01 to 2026-04-30", "--months 6");
    run("inactive --months 6").expectStatus(0);
    run("inactive --months 12 --business-unit 7001").expectStatus(0);
    run("inactive --months 12 --business-unit 7002").expectStatus(3);

    run("coverage accept --business-unit 7002 --to 2026-04-30 --reason Opened").expectStatus(0);
    try {
      run("inactive --months 12").expectStatus(0);
    } finally {
      run("coverage withdraw --business-unit 7002 --to 2026-04-30").expectStatus(0);
    }
  }

  @Test
  void namesFirstDayOfHistoryInRefusal() {
    assertThat(run("inactive --at 2020-01-01").expectStatus(3).err().replaceAll("\\s+", " "))
        .contains("the history begins on 2025-09-01", "--months 6");
  }

  @Test
  void reportsStatusAndCalendarOfOneUnit() {
    JsonNode opens =
        run("status --business-unit 7002 --format json")
            .expectStatus(3)
            .parseJson()
            .at("/tables/1");
    assertThat(opens.get("rows").asLong()).isEqualTo(4L * CHILD_DAYS.length());
    assertThat(opens.at("/gaps/0/business_unit").asLong()).isEqualTo(7002);
    assertThat(opens.at("/gaps/0/kind").asText()).isEqualTo("missing");
    assertThat(run("status --business-unit 7001 --format json").parseJson().at("/tables/1/gaps"))
        .isEmpty();

    String days = "coverage opens --from 2026-04-30 --to 2026-05-01 --format csv";
    assertThat(run(days).out().lines().skip(1))
        .containsExactly("opens,2026-04-30,4,gap,,,", "opens,2026-05-01,8,events,,,statistics");
    assertThat(run(days + " --business-unit 7002").out().lines().skip(1))
        .containsExactly("opens,2026-04-30,0,gap,,,", "opens,2026-05-01,4,events,,,statistics");
    assertThat(run("status --business-unit 7003").expectStatus(2).err()).contains("7001, 7002");
  }

  @Test
  void refusesQueryWithoutRequiredCoverage() {
    String query = "SELECT count(*) FROM last_opens";

    TestHistory.Result refused =
        history.run("sql", "--require-coverage", "12 months", query).expectStatus(3);
    assertThat(refused.out()).isEmpty();
    assertThat(refused.err()).contains("business unit 7002", "184 days, from 2026-05-01");
    history.run("sql", "--require-coverage", "184 days", query).expectStatus(0);
    history.run("sql", "--require-coverage", "185 days", query).expectStatus(3);
    history.run("sql", "--require-coverage", "1 day", "FROM bounces").expectStatus(3);
    history.run("sql", "--require-coverage", "a while", query).expectStatus(2);
    history.run("sql", "--require-coverage", "1 day", "--version", "1", query).expectStatus(2);
  }

  @Test
  void reportsHoleAndStalenessOfDeclaredTables() {
    Days hole = parseDays("2026-06-01", "2026-06-20");
    List<Row> rows = new ArrayList<>();
    for (LocalDate day : parseDays("2026-03-01", "2026-10-03")) {
      for (int hour = 8; hour < 20 && !hole.contains(day); hour++) {
        long id = day.toEpochDay() * 24 + hour;
        rows.add(history.createRow("orders").with("id", id).with("paid_at", toInstant(day, hour)));
        rows.add(history.createRow("visits").with("id", id).with("day", day));
      }
    }
    history.load(rows);

    for (String table : List.of("orders", "visits")) {
      TableStatus status = readTableStatus(history, table);
      assertThat(status.gaps()).as(table).extracting(Gap::days).containsExactly(hole);
      assertThat(status.stale()).as(table).isTrue();
      assertThat(history.run("sql", "FROM " + table + " LIMIT 1").err()).contains(hole.toString());
    }
    run("coverage accept orders --from 2026-10-04 --reason Retired").expectStatus(0);
    assertThat(readTableStatus(history, "orders").stale()).isFalse();
  }

  @Test
  void keepsSpanOfUnfinishedLoadOpenUntilItIsRepeated() throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("returns.csv"),
            "id,returned_at\n1,2026-10-29 10:00:00\n2,2026-10-31 10:00:00\n");
    run("load " + file).expectStatus(0);
    // Record the load as a process leaves it that is killed while it sends rows.
    KafkaMetadataStore metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
    WriteOperation finished = WriteOperation.listAll(metadataStore).getLast();
    ObjectNode killed = Json.MAPPER.valueToTree(finished);
    killed
        .put("outcome", "RUNNING")
        .put("id", finished.id() + 1)
        .set(
            "pending_spans",
            Json.MAPPER.valueToTree(
                List.of(
                    new WriteOperation.Window(
                        "returns",
                        toInstant(LocalDate.parse("2026-10-29"), 10),
                        toInstant(LocalDate.parse("2026-10-31"), 11)))));
    metadataStore.put(
        MetadataTypes.WRITE_OPERATION,
        finished.id() + 1,
        Json.MAPPER.treeToValue(killed, WriteOperation.class));

    Days span = parseDays("2026-10-29", "2026-10-31");
    assertThat(history.listGaps("returns")).containsExactly(span);
    run("load "
            + Files.writeString(
                directory.resolve("returns_2.csv"), "id,returned_at\n3,2026-10-30 10:00:00\n"))
        .expectStatus(0);
    assertThat(readStatus(history).notices())
        .filteredOn(
            notice -> notice.text().contains("Load " + (finished.id() + 1) + " has not finished"))
        .extracting(Notice::level)
        .containsExactly(Notice.Level.PROBLEM);

    run("load --range all " + file).expectStatus(0);
    assertThat(history.listGaps("returns")).isEmpty();
  }

  @Test
  void recordsWindowToTheSecondAndOnlyForLoadedUnits() throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("Opens.csv"),
            """
            AccountID,OYBAccountID,JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate
            7000,7001,1,12,1,5,m-5,2026-04-29 10:30:00
            """);
    run("load " + file + " --from 2026-04-29T01:00:00 --to 2026-04-30T01:00:00").expectStatus(0);

    assertThat(
            WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore())
                .getLast()
                .windows())
        .containsExactly(
            new WriteOperation.Window(
                "opens",
                toInstant(LocalDate.parse("2026-04-29"), 1),
                toInstant(LocalDate.parse("2026-04-30"), 1),
                List.of(7001L)));
    assertThat(history.listGaps("opens")).containsExactly(parseDays("2025-09-01", "2026-04-30"));
  }

  private TestHistory.Result run(String commandLine) {
    return history.run(commandLine.split(" "));
  }

  private List<Row> createEvents(String table, long unit, Days days) {
    List<Row> rows = new ArrayList<>();
    for (LocalDate day : days) {
      for (int hour = 9; hour < 13; hour++) {
        long offsetSeconds = Duration.between(Events.START, toInstant(day, hour)).toSeconds();
        rows.add(
            new Events.Event(
                    table,
                    day.toEpochDay() * 10 + unit % 10,
                    1,
                    unit * 100 + hour,
                    offsetSeconds,
                    0)
                .toRow()
                .with("AccountID", 7000L)
                .with("OYBAccountID", unit));
      }
    }
    return rows;
  }

  private static Instant toInstant(LocalDate day, int hour) {
    return day.atTime(hour, 0).atZone(Settings.DEFAULT_ZONE).toInstant();
  }
}
