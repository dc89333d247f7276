package dev.longview.service.status;

import static dev.longview.service.status.StatusFixture.CONFIG;
import static dev.longview.service.status.StatusFixture.NOW;
import static dev.longview.service.status.StatusFixture.WATERMARK;
import static dev.longview.service.status.StatusFixture.createEvents;
import static dev.longview.service.status.StatusFixture.parseDays;
import static dev.longview.service.status.StatusFixture.readGapDays;
import static dev.longview.service.status.StatusFixture.readStatus;
import static dev.longview.service.status.StatusFixture.readTableStatus;
import static dev.longview.service.status.StatusFixture.runLoad;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.coverage.CoverageRequest;
import dev.longview.service.coverage.CoverageService;
import dev.longview.service.coverage.DailyCoverage;
import dev.longview.service.coverage.DayState;
import dev.longview.service.coverage.Gap;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.GapAcknowledgement;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.SharedHistoryFixture;
import dev.longview.testing.TestHistory;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Watermarks, status and coverage of one history, in which opens and clicks have a gap. A test
 * changes only what no other test asserts on, or reverts its change.
 */
class StatusTest extends SharedHistoryFixture {
  private static final Days ALL_DAYS = parseDays("2026-04-01", "2026-10-31");
  private static final Days GAP_DAYS = parseDays("2026-08-03", "2026-08-12");

  private OperationResult<Status> emptyStatus;
  private TestHistory.Result emptyInactiveResult;
  private OperationResult<Status> staleStatus;

  StatusTest() {
    super(CONFIG);
  }

  /** Loads the history in steps, and keeps the results of the intermediate states. */
  @BeforeAll
  void loadHistory() {
    history.setClock(NOW).getRuntime().startWriting();
    emptyStatus = readStatus(history);
    emptyInactiveResult = history.run("inactive");

    history.load(createEvents("opens", "2026-04-01", "2026-08-02"));
    staleStatus = readStatus(history);

    history.load(
        Stream.of(
                createEvents("opens", "2026-08-13", "2026-10-31"),
                createEvents("clicks", ALL_DAYS.stream().filter(day -> !GAP_DAYS.contains(day))),
                createEvents(
                    "sent", ALL_DAYS.stream().filter(day -> day.getDayOfWeek().getValue() <= 5)),
                createEvents(
                    "complaints", ALL_DAYS.stream().filter(day -> day.getDayOfYear() % 23 == 0)))
            .flatMap(List::stream)
            .toList());
  }

  @Test
  void reportsEmptyHistoryAsUnusedAndDataAsUnavailable() {
    assertThat(emptyStatus.status()).isEqualTo(OperationResult.Status.HISTORY_INCOMPLETE);
    assertThat(emptyStatus.value().tables())
        .extracting(TableStatus::state)
        .containsOnly(TableStatus.State.UNUSED);
    assertThat(emptyStatus.value().listNextSteps())
        .anyMatch(step -> step.contains("longview load"));
    assertThat(emptyStatus.notices())
        .extracting(Notice::level)
        .containsExactly(Notice.Level.PROBLEM);
    assertThat(emptyInactiveResult.expectStatus(3).err()).contains("never loaded");
  }

  @Test
  void reportsHistoryWithoutRecentEventsAsStale() {
    assertThat(staleStatus.status()).isEqualTo(OperationResult.Status.HISTORY_INCOMPLETE);
    assertThat(staleStatus.value().getTable("opens").state()).isEqualTo(TableStatus.State.STALE);
    assertThat(staleStatus.value().getTable("sent").state()).isEqualTo(TableStatus.State.UNUSED);
    assertThat(staleStatus.notices())
        .singleElement()
        .extracting(Notice::text)
        .asString()
        .contains("nothing from 2026-08-03 on");
  }

  @Test
  void reportsExactDaysOfGapBetweenOrWithinLoads() {
    Status status = readStatus(history).value();

    for (String table : List.of("opens", "clicks")) {
      assertThat(status.getTable(table).gaps()).extracting(Gap::days).containsExactly(GAP_DAYS);
    }
    assertThat(status.getTable("sent").state()).isEqualTo(TableStatus.State.OK);
    assertThat(status.getTable("complaints").gaps())
        .extracting(Gap::cause)
        .containsExactly(Gap.Cause.OTHER_TABLE);
    assertThat(status.getTable("opens").firstEventTime()).isEqualTo("2026-04-01T06:00:00Z");
    assertThat(history.run("coverage", "opens").expectStatus(0).out())
        .contains("2026-08  ##XXXXXXXXXX###################");
    assertThat(history.run("inactive", "--months", "4").expectStatus(3).err())
        .contains("opens, clicks: a gap, 2026-08-03 to 2026-08-12 (10 days)");
    history.run("inactive", "--months", "2").expectStatus(0);
  }

  @Test
  void printsGapOnceInEveryFormat() {
    TestHistory.Result text = history.run("status").expectStatus(3);
    TestHistory.Result json = history.run("status", "--format", "json").expectStatus(3);
    TestHistory.Result csv = history.run("status", "--format", "csv").expectStatus(3);

    assertThat(text.out()).containsOnlyOnce("Gap in opens, clicks");
    assertThat(text.out()).containsPattern("last_opens +gaps");
    assertThat(json.parseJson().findValues("gaps"))
        .extracting(JsonNode::toString)
        .anyMatch(gaps ->
            gaps.startsWith(
                """
                [{"from":"2026-08-03","to":"2026-08-12","in_data_view_until":"2027-01-30",\
                "recoverable_until":"2028-08-02","kind":"missing","business_unit":null,\
                """));
    assertThat(text.err() + json.err()).isEmpty();
    assertThat(csv.out()).startsWith("table,state,rows,first,marker,gaps");
    assertThat(csv.err()).containsOnlyOnce("Gap in opens, clicks");
  }

  @Test
  void warnsOfGapsInTablesReadBySql() {
    assertThat(history.run("sql", "SELECT count(*) FROM send_summary").expectStatus(0).err())
        .contains("opens", "2026-08-03 to 2026-08-12");
    assertThat(history.run("sql", "SELECT count(*) FROM Clicks").expectStatus(0).err())
        .contains("clicks", "2026-08-03")
        .doesNotContain("opens");
    assertThat(
            history.run("sql", "SELECT 'opens' AS clicks FROM sent LIMIT 1").expectStatus(0).err())
        .doesNotContain("2026-08-03");
  }

  @Test
  void keepsWatermarkAfterEmptyOlderOrFailedLoad() {
    history.load(createEvents("clicks", "2026-04-01", "2026-04-01"));
    history.load(List.of());
    assertThatThrownBy(() ->
            runLoad(
                history,
                loadWriter -> {
                  createEvents("clicks", "2026-11-01", "2026-11-01").forEach(loadWriter::accept);
                  loadWriter.flush();
                  throw new LongviewException("The source is unreachable.");
                }))
        .hasMessage("The source is unreachable.");

    OperationResult<Status> status = readStatus(history);
    assertThat(status.value().getTable("clicks").watermark()).isEqualTo(WATERMARK);
    assertThat(status.notices())
        .anyMatch(notice -> notice.text().contains("failed, so only some of its rows"));
    assertThat(listTableDays("clicks", parseDays("2026-10-31", "2026-11-01")))
        .extracting(DailyCoverage.TableDay::state)
        .containsExactly(DayState.EVENTS, DayState.OUTSIDE);
  }

  @Test
  void closesGapWithDeclaredAndAcceptedDays() {
    Days emptyDays = parseDays("2026-06-03", "2026-06-12");
    history.load(
        createEvents("unsubscribes", ALL_DAYS.stream().filter(day -> !emptyDays.contains(day))));
    // Two windows that meet at noon cover that day completely. Neither covers all of the last day.
    Instant noon = Instant.parse("2026-06-05T18:00:00Z");
    declareWindow(
        new WriteOperation.Window("unsubscribes", Instant.parse("2026-06-01T00:00:00Z"), noon));
    declareWindow(new WriteOperation.Window("unsubscribes", noon, noon.plus(Duration.ofDays(3))));
    assertThat(readGapDays(history, "unsubscribes"))
        .containsExactly(parseDays("2026-06-08", "2026-06-12"));

    history
        .run("coverage accept --from 2026-06-03 --to 2026-06-12 --reason Outage".split(" "))
        .expectStatus(0);

    assertThat(readGapDays(history, "unsubscribes")).isEmpty();
    assertThat(
            history
                .run(
                    "coverage unsubscribes --from 2026-06-07 --to 2026-06-08 --format csv"
                        .split(" "))
                .out()
                .lines())
        .containsExactly(
            "table,day,events,state,reason,accepted_by,evidence",
            "unsubscribes,2026-06-07,0,declared,,,window",
            "unsubscribes,2026-06-08,0,accepted,Outage,tester,acceptance");
  }

  @Test
  void acceptsGapInEveryTableThatHasItAndWithdrawsItPerTable() {
    CoverageRequest allTables = createRequest(GAP_DAYS);
    List<GapAcknowledgement> accepted =
        getCoverageService().acceptDays(allTables, "Outage", "ada").value();
    try {
      assertThat(accepted)
          .extracting(
              GapAcknowledgement::table, GapAcknowledgement::getDays, GapAcknowledgement::user)
          .containsExactly(
              tuple("opens", GAP_DAYS, "ada"),
              tuple("clicks", GAP_DAYS, "ada"),
              tuple("complaints", GAP_DAYS, "ada"));
      assertThat(readStatus(history).status()).isEqualTo(OperationResult.Status.OK);
      history.run("inactive", "--months", "4").expectStatus(0);

      history
          .run("coverage withdraw clicks --from 2026-08-05 --to 2026-08-05".split(" "))
          .expectStatus(0);
      assertThat(readGapDays(history, "clicks")).containsExactly(GAP_DAYS);
      assertThat(readGapDays(history, "opens")).isEmpty();
    } finally {
      getCoverageService().withdrawAcceptances(allTables);
    }
  }

  @Test
  void rejectsInvalidAcceptance() {
    Map.of(
            createRequest(parseDays("2026-09-01", "2026-09-02")),
            "No table has a gap",
            createRequest(parseDays("2026-09-01", "2027-09-02"), "opens"),
            "after today",
            createRequest(GAP_DAYS, "last_opens"),
            "not for last_opens",
            new CoverageRequest(List.of(), GAP_DAYS.to(), GAP_DAYS.from()),
            "is after",
            new CoverageRequest(List.of(), GAP_DAYS.from(), null),
            "--to")
        .forEach((request, message) ->
            assertThatThrownBy(() -> getCoverageService().acceptDays(request, "Outage", "ada"))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining(message));
    assertThatThrownBy(() -> getCoverageService().acceptDays(createRequest(GAP_DAYS), " ", "ada"))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("--reason");
  }

  @Test
  void advancesWatermarkOnLiveEventAndKeepsItAfterErasure() {
    Instant eventTime = NOW.minusSeconds(60);
    Events.Event liveEvent =
        Events.createOpen(1, 77, Duration.between(Events.START, eventTime).toSeconds());
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    try (var producer = kafkaClients.createProducer()) {
      KafkaClients.await(
          producer.send(
              new ProducerRecord<>(
                  kafkaClients.getTopics().getInputTopic("opens"),
                  liveEvent.toJson().getBytes(UTF_8))));
    }
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> eventTime.equals(readTableStatus(history, "opens").watermark()));

    Row lastOpen = new Row(BuiltInTables.LAST_OPENS);
    liveEvent.toColumnMap().forEach(lastOpen::with);
    new Loader(history.getRuntime(), Progress.NONE)
        .run(
            WriteOperation.ERASE,
            loadWriter -> Stream.of(liveEvent.toRow(), lastOpen).forEach(loadWriter::erase));

    assertThat(history.queryRows("opens"))
        .noneMatch(row -> Long.valueOf(77).equals(row.get("SubscriberID")));
    assertThat(readTableStatus(history, "opens").watermark()).isEqualTo(eventTime);
  }

  private void declareWindow(WriteOperation.Window window) {
    runLoad(history, loadWriter -> loadWriter.declareCompleteWindow(window));
  }

  private List<DailyCoverage.TableDay> listTableDays(String table, Days days) {
    return getCoverageService()
        .getDailyCoverage(createRequest(days, table))
        .value()
        .listTableDays();
  }

  private CoverageService getCoverageService() {
    return history.getLongview().getCoverageService();
  }

  private static CoverageRequest createRequest(Days days, String... tables) {
    return new CoverageRequest(List.of(tables), days.from(), days.to());
  }
}
