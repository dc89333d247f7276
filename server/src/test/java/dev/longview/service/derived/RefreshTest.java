package dev.longview.service.derived;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.interop.TestEnvironment;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.server.presenter.ExitStatus;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.derived.DerivedTableStatus.State;
import dev.longview.service.derived.RefreshResult.Outcome;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.RefreshState;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.RunningService;
import dev.longview.testing.SharedHistoryFixture;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class RefreshTest extends SharedHistoryFixture {
  private static final String CONFIGURATION =
      """
      zone: UTC
      topics: {partitions: 1}
      tables:
        scores: {columns: {id: long, score: long}, identity: [id]}
        high_scores: {query: FROM scores WHERE score > 0, identity: [ID]}
        total: {query: SELECT sum(score) AS total FROM high_scores}
        stock: {columns: {id: long, units: long}, identity: [id]}
        stock_copy: {query: FROM stock, identity: [id]}
        people: {columns: {id: string, team: string, note: string}, identity: [id], secure: [note]}
        notes: {query: "SELECT id, note, note || '' AS copy FROM people", identity: [id]}
        repeated: {query: SELECT team FROM people, identity: [team]}
        unkeyed: {query: "SELECT '' AS team", identity: [team]}
        long_key: {query: "SELECT repeat('x', 1700) AS id", identity: [id]}
        unnamed: {query: SELECT count(*) FROM people}
        nested: {query: "SELECT [1] AS ids"}
        misnamed: {query: FROM people, identity: [member]}
        from_file: {query: "FROM read_csv('longview.yaml')"}
        from_versions: {query: FROM people_versioned}
        bad_cast: {query: "SELECT id::INTEGER AS id FROM people"}
        first: {query: FROM second}
        second: {query: FROM first}
        after_repeated: {query: FROM repeated}
        all_types:
          query: |
            -- A comment may come first.
            SELECT 1::TINYINT AS id, 9007199254740991::HUGEINT AS big, 1.50 AS price, 0.1::FLOAT AS ratio,
              'nan'::DOUBLE AS missing, true AS flag, DATE '2026-01-02' AS day, '' AS blank, NULL AS nothing,
              TIMESTAMP '1969-01-02 03:04:05.678901' AS at_time, INTERVAL 90 MINUTE AS span,
              to_json([1, 2]) AS ids;
          identity: [id]
        sends: {query: FROM send_summary}
        readers: {query: FROM subscriber_summary, identity: [SubscriberKey]}
        tiers: {segment: {engagement_tiers: true, allow_gaps: true}}
        visits: {columns: {id: long, day: date}, identity: [id], event_time: day}
        visit_count:
          query: SELECT 1 AS id, count(*) AS visits FROM visits
          identity: [id]
          requires: {period: 5 days}
        scheduled: {query: FROM visit_count, identity: [id], refresh: 1 second}
      """;

  private DerivedTableFixture fixture;

  RefreshTest() {
    super(CONFIGURATION);
  }

  @BeforeAll
  void loadPeople() {
    fixture = new DerivedTableFixture(history, directory);
    fixture.loadCsv("people", "id,team,note\nada,red,asthma\nbob,red,\n").expectStatus(0);
  }

  @Test
  void writesOnlyChangedRowsOfDependentTablesAsOneVersion() {
    String rows =
        IntStream.rangeClosed(1, 1000).mapToObj(id -> id + ",1\n").collect(Collectors.joining());
    fixture.loadCsv("scores", "id,score\n" + rows).expectStatus(0);
    assertThat(fixture.refreshTables("total").getTable("high_scores").inserted()).isEqualTo(1000);

    long loadedVersion =
        fixture
            .loadCsv("scores", "id,score\n1,0\n2,0\n3,5\n1001,1\n", "--format=json")
            .parseJson()
            .get("version")
            .asLong();
    JsonNode response =
        history.run("refresh", "TOTAL", "--format=json").expectStatus(0).parseJson();

    assertThat(response.get("version").asLong()).isEqualTo(loadedVersion + 1);
    assertThat(response.get("duplicate").asLong()).isEqualTo(997);
    // The topology counts every operation that it reads from the keyed topic.
    WriteOperation load = history.getLongview().getFileLoadService().listLoads().value().getLast();
    assertThat(load.getCounts("high_scores")).isEqualTo(new Counts(1, 1, 0, 0, 0, 0, 2, 2, 0));
    assertThat(fixture.queryLines("FROM total")).containsExactly("1003");
    assertThat(
            history.run("delta", "high_scores", "--since=" + loadedVersion, "--format=csv").out())
        .isEqualToNormalizingNewlines(
            """
            _change,_version,id,score
            delete,%1$d,1,1
            delete,%1$d,2,1
            insert,%1$d,1001,1
            update,%1$d,3,5
            """
                .formatted(loadedVersion + 1));
    assertThat(fixture.getStatus("high_scores").history())
        .extracting(RefreshState.Success::rowCount)
        .containsExactly(1000L, 999L);
  }

  @Test
  void storesEveryScalarTypeSoThatSecondRefreshFindsNoDifference() {
    fixture.refreshTables("all_types");
    assertThat(fixture.queryLines("FROM all_types"))
        .containsExactly(
            "1,9007199254740991,1.50,0.10000000149011612,NaN,true,2026-01-02,,,1969-01-02T03:04:05.678Z,01:30:00,\"[1,2]\"");

    fixture.refreshTables("all_types");
    WriteOperation load = history.getLongview().getFileLoadService().listLoads().value().getLast();
    assertThat(load.getCounts("all_types").countOperations()).isZero();
  }

  @Test
  void materializesAnalystViewsAndSegments() {
    history.load(
        List.of(
            new Events.Event("sent", 1, 1, 7, 0, 0).toRow(), Events.createOpen(1, 7, 600).toRow()));

    assertThat(fixture.refreshTables("sends", "readers", "tiers").tables())
        .extracting(RefreshResult.Table::outcome)
        .containsOnly(Outcome.REFRESHED);
    assertThat(fixture.queryLines("FROM sends"))
        .hasSize(1)
        .isEqualTo(fixture.queryLines("FROM send_summary"));
    assertThat(fixture.queryLines("SELECT SubscriberKey FROM readers")).containsExactly("m-7");
  }

  @Test
  void refusesInvalidTablesAndRefreshesTheOthersWithSecureColumnsMasked() {
    Map<String, String> expectedReasons =
        Map.ofEntries(
            Map.entry("repeated", "The identity [team] is not unique: 1 of"),
            Map.entry("unkeyed", "The identity [team] is null or empty in 1 of"),
            Map.entry("long_key", "must take under 1700 bytes"),
            Map.entry("unnamed", "Use AS"),
            Map.entry("nested", "to_json"),
            Map.entry("misnamed", "identity names member"),
            Map.entry("from_file", "can't call read_csv"),
            Map.entry("from_versions", "can't read people_versioned"),
            Map.entry("bad_cast", "(Conversion Error)"),
            Map.entry("first", "cycle"),
            Map.entry("second", "cycle"),
            Map.entry("after_repeated", "It reads repeated"));
    List<String> names = new ArrayList<>(expectedReasons.keySet());
    names.add("notes");

    OperationResult<RefreshResult> result = fixture.getService().refresh(names, Progress.NONE);

    assertThat(ExitStatus.of(result)).isEqualTo(2);
    expectedReasons.forEach((table, reason) -> {
      assertThat(result.value().getTable(table).outcome()).as(table).isEqualTo(Outcome.INVALID);
      assertThat(fixture.findBlockingReason(table).orElseThrow())
          .contains(reason)
          .doesNotContainPattern("\\b(ada|bob|red)\\b");
    });
    assertThat(fixture.findBlockingReason("notes")).isEmpty();
    assertThat(
            history.run("sql", "FROM notes ORDER BY id", "--reveal", "--format=csv").out().lines())
        .containsExactly("id,note,copy", "ada,****,****", "bob,,");
  }

  @Test
  void acceptsNoOtherWriter() {
    long loadId = requireNonNull(fixture.refreshTables("notes").load());

    assertThat(fixture.loadCsv("notes", "id,note\neve,x\n").expectStatus(2).err())
        .contains("notes is a derived table");
    history.run("undo", Long.toString(loadId), "--confirm").expectStatus(2);
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    Topics topics = kafkaRuntime.getKafkaClients().getTopics();
    assertThat(KafkaClients.await(kafkaRuntime.getKafkaClients().getAdmin().listTopics().names()))
        .contains(topics.getHistoryTopic("notes"))
        .doesNotContain(topics.getInputTopic("notes"));
  }

  @Test
  void blocksDeliveryAfterInterruptedOrFailedRefresh() {
    fixture.loadCsv("stock", "id,units\n1,1\n2,1\n").expectStatus(0);
    fixture.refreshTables("stock_copy");
    fixture.loadCsv("stock", "id,units\n1,2\n").expectStatus(0);

    // No handler catches an Error, so it leaves the metadata as a killed process does.
    refreshUntilRowsAreSent(() -> {
      throw new VirtualMachineError("killed") {};
    });
    fixture.loadCsv("stock", "id,units\n1,1\n3,1\n").expectStatus(0);
    assertThat(fixture.queryLines("SELECT units FROM stock_copy WHERE id = 1"))
        .containsExactly("2");
    assertThat(fixture.findBlockingReason("stock_copy").orElseThrow()).contains("interrupted");
    assertThat(history.run("sql", "FROM stock_copy").err()).contains("interrupted");

    refreshUntilRowsAreSent(() -> {
      throw new LongviewException("The disk is full.");
    });
    assertThat(fixture.findBlockingReason("stock_copy").orElseThrow())
        .contains("The disk is full.");

    fixture.refreshTables("stock_copy");
    assertThat(fixture.findBlockingReason("stock_copy")).isEmpty();
    assertThat(fixture.queryLines("FROM stock_copy"))
        .containsExactlyInAnyOrder("1,1", "2,1", "3,1");
  }

  @Test
  void gapBlocksScheduledRefreshOfDependentTable() {
    Instant originalTime = history.getRuntime().getClock().instant();
    LocalDate today = LocalDate.ofInstant(originalTime, ZoneOffset.UTC);
    loadVisits(today.minusDays(9), today);
    fixture.refreshTables("scheduled");
    long version = fixture.refreshTables("scheduled").version();
    history.setClock(Instant.now().plusSeconds(5));
    assertThat(fixture.getStatus("scheduled").state()).isEqualTo(State.STALE);
    assertThat(fixture.getService().refreshDueTables().orElseThrow().value().version())
        .as("a scheduled refresh without changes commits no version")
        .isEqualTo(version);

    history.setClock(originalTime.plus(Duration.ofDays(6)));
    loadVisits(today.plusDays(5), today.plusDays(6));
    try (RunningService service = RunningService.start(history, directory)) {
      TestEnvironment.await().until(() -> fixture.getStatus("scheduled").state() == State.REFUSED);
      assertThat(fixture.queryLines("SELECT visits FROM scheduled")).containsExactly("10");
      assertThat(fixture.findBlockingReason("scheduled").orElseThrow()).contains("lacks days");
      assertThat(history.run("status").out()).contains("The refresh of scheduled was refused");
      history.run("refresh", "scheduled", "notes").expectStatus(3);
      assertThat(fixture.getStatus("notes").state()).isEqualTo(State.OK);
      JsonNode tables =
          Json.read(
              service.get(service.getLinkToken(), "api/derived-tables").body(), JsonNode.class);
      assertThat(tables)
          .filteredOn(table -> table.get("table").asText().equals("scheduled"))
          .singleElement()
          .satisfies(table -> {
            assertThat(table.get("state").asText()).isEqualTo("refused");
            assertThat(table.at("/last_problem/reason").asText()).contains("visits");
            assertThat(table.at("/history/0/row_count").asLong()).isOne();
          });

      loadVisits(today.plusDays(1), today.plusDays(4));
      TestEnvironment.await().until(() -> fixture.findBlockingReason("scheduled").isEmpty());
      assertThat(fixture.queryLines("SELECT visits FROM scheduled")).containsExactly("16");
    } finally {
      history.setClock(Instant.now());
    }
  }

  private void loadVisits(LocalDate from, LocalDate to) {
    String rows =
        from.datesUntil(to.plusDays(1))
            .map(day -> day.toEpochDay() + "," + day + "\n")
            .collect(Collectors.joining());
    fixture.loadCsv("visits", "id,day\n" + rows, "--from=" + from, "--to=" + to).expectStatus(0);
  }

  private void refreshUntilRowsAreSent(Runnable fault) {
    Progress progress =
        (step, _, _) -> {
          if (step.equals("Deduplicating")) {
            fault.run();
          }
        };
    assertThatThrownBy(() -> fixture.getService().refresh(List.of("stock_copy"), progress))
        .hasMessageMatching("killed|The disk is full.");
  }
}
