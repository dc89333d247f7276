package dev.longview.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.Notice;
import dev.longview.common.json.Json;
import dev.longview.config.Secrets;
import dev.longview.schema.table.Row;
import dev.longview.service.OperationResult;
import dev.longview.service.coverage.Gap;
import dev.longview.service.output.Output;
import dev.longview.service.query.SqlRequest;
import dev.longview.service.query.SqlSummary;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Tests the routes of queries and versions, on one service whose history no test adds rows to. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class QueryAndVersionRoutesTest {
  private static final String READ_TOKEN = "a-token-that-only-reads";
  private static final String WRITE_TOKEN = "a-token-that-also-writes";
  private static final String REVEAL_TOKEN = "a-token-that-also-reveals";
  private static final int SUBSCRIBER_COUNT = 40;
  private static final String SETTINGS =
      """
      zone: UTC
      tables:
        claims: {columns: {id: long, diagnosis: string}, identity: [id], secure: [diagnosis]}
      service:
        tokens:
          reports: {role: read, sha256: "%s"}
          nightly: {role: write, sha256: "%s"}
          auditor: {role: reveal, sha256: "%s"}
      """
          .formatted(
              Secrets.computeSha256(READ_TOKEN),
              Secrets.computeSha256(WRITE_TOKEN),
              Secrets.computeSha256(REVEAL_TOKEN));

  private TestHistory history;
  private RunningService service;
  private long firstVersion;
  private long secondVersion;

  @BeforeAll
  void startService(@TempDir Path directory) {
    history = new TestHistory(directory, SETTINGS);
    service = RunningService.start(history, directory);
    firstVersion = history.load(List.of(createClaim(1, "flu"))).version();
    List<Row> rows = createSendsWithGap();
    rows.addAll(List.of(createClaim(1, "cold"), createClaim(2, "gout"), createClaim(3, "rash")));
    secondVersion = history.load(rows).version();
  }

  @AfterAll
  void stopService() {
    service.close();
    history.close();
  }

  @Test
  void reportsGapAsNoticeOfQueryResult() {
    String sql = "SELECT count(*) FROM sent";
    OperationResult<SqlSummary> result =
        history.getLongview().getQueryService().runSql(SqlRequest.of(sql), Output.to(_ -> {}));

    assertThat(result.value().gaps()).extracting(Gap::table).containsExactly("sent");
    assertThat(result.notices()).extracting(Notice::level).containsExactly(Notice.Level.WARNING);
    HttpResponse<String> limited = service.post(READ_TOKEN, "api/sql?limit=1", "FROM sent");
    assertTruncatedTo(limited, 1);
    assertThat(parseMessages(limited)).isEqualTo(result.notices().getFirst().formatMessage());
  }

  @Test
  void queriesSelectedVersion() {
    assertThat(
            parseBody(service.post(READ_TOKEN, "api/sql?version=" + firstVersion, "FROM claims")))
        .hasSize(1);
    assertThat(service.post(READ_TOKEN, "api/sql?as_of=2001-01-01", "FROM claims").statusCode())
        .isEqualTo(409);
  }

  @Test
  void revealsOnlyToRevealRoleAndAuditsOnlyReturnedRows() {
    String sql = "FROM claims ORDER BY id";
    assertThat(service.post(WRITE_TOKEN, "api/sql?reveal=true", sql).statusCode()).isEqualTo(403);
    assertThat(listValues(service.post(REVEAL_TOKEN, "api/sql", sql), "diagnosis"))
        .containsOnly("****");

    HttpResponse<String> revealed = service.post(REVEAL_TOKEN, "api/sql?reveal=true&limit=2", sql);

    assertTruncatedTo(revealed, 2);
    assertThat(listValues(revealed, "diagnosis")).containsExactly("cold", "gout");
    assertThat(history.getLongview().getAdminService().listAuditEntries().value())
        .filteredOn(entry -> entry.action().equals("reveal"))
        .singleElement()
        .satisfies(entry -> {
          assertThat(entry.user()).isEqualTo("auditor");
          assertThat(entry.rows()).hasSize(2);
        });
  }

  @Test
  void listsEventsOfSubscriber() {
    assertThat(listValues(service.post(READ_TOKEN, "api/subscriber", "KEY-7"), "SubscriberID"))
        .containsOnly("7");
    HttpResponse<String> unknown = service.post(READ_TOKEN, "api/subscriber", "unknown");
    assertThat(parseBody(unknown)).isEmpty();
    assertThat(parseMessages(unknown)).contains("no event");
  }

  @Test
  void countsCompleteSegmentDespiteRowLimit() {
    assertThat(service.get(READ_TOKEN, "api/inactive?months=1").statusCode()).isEqualTo(409);

    HttpResponse<String> response =
        service.get(
            READ_TOKEN,
            "api/inactive?months=1&min_sends=2&clicks_only=true&mailable=true&allow_gaps=true&limit=3");

    assertTruncatedTo(response, 3);
    assertThat(parseMessages(response))
        .startsWith("Inactive: 40 of 40 people")
        .contains("no click from", "2 or more sends", "not unsubscribed", "may be wrong");
  }

  @Test
  void warnsOfKeysThatCsvEscapes() {
    String path = "api/inactive?allow_gaps=true&format=csv";
    HttpResponse<String> escaped = service.get(READ_TOKEN, path);
    HttpResponse<String> exact = service.get(READ_TOKEN, path + "&exact=true");

    assertThat(escaped.body()).contains("'+key-1");
    assertThat(parseMessages(escaped)).contains("apostrophe (1 of them)");
    assertThat(exact.body()).contains("\n+key-1");
    assertThat(parseMessages(exact)).doesNotContain("apostrophe");
  }

  @Test
  void countsCompleteDeltaDespiteRowLimit() {
    String path = "api/delta/claims?cursor=new&until=" + secondVersion;
    HttpResponse<String> limited = service.get(READ_TOKEN, path + "&limit=1");
    HttpResponse<String> complete = service.get(READ_TOKEN, path + "&limit=3");

    assertTruncatedTo(limited, 1);
    assertThat(parseMessages(limited))
        .startsWith("3 changes from version 0")
        .contains("left out 2")
        .doesNotContain("longview ack");
    assertThat(parseMessages(complete))
        .startsWith("3 changes from version 0")
        .contains("longview ack new " + secondVersion);
  }

  @Test
  void requiresExactlyOneDeltaStart() {
    assertThat(
            listValues(
                service.get(READ_TOKEN, "api/delta/claims?previous=true&since=" + firstVersion),
                "_previous_id"))
        .containsExactly("null", "null", "1");
    assertThat(service.get(READ_TOKEN, "api/delta/claims").statusCode()).isEqualTo(400);
    assertThat(service.get(READ_TOKEN, "api/delta/claims?since=0&cursor=a").statusCode())
        .isEqualTo(400);
  }

  @Test
  void movesAndRemovesCursor() {
    String rewindPath = "api/ack/crm/" + firstVersion;
    assertThat(service.post(READ_TOKEN, rewindPath, "").statusCode()).isEqualTo(403);
    assertThat(parseVersion(service.post(WRITE_TOKEN, "api/ack/crm/" + secondVersion, "")))
        .isEqualTo(secondVersion);
    assertThat(service.post(WRITE_TOKEN, rewindPath, "").statusCode()).isEqualTo(400);
    assertThat(parseVersion(service.post(WRITE_TOKEN, rewindPath + "?rewind=true", "")))
        .isEqualTo(firstVersion);
    assertThat(listValues(service.get(READ_TOKEN, "api/cursors"), "cursor")).containsExactly("crm");

    assertThat(sendDelete(READ_TOKEN, "api/cursors/crm").statusCode()).isEqualTo(403);
    assertThat(parseVersion(sendDelete(WRITE_TOKEN, "api/cursors/crm"))).isEqualTo(firstVersion);
    assertThat(parseBody(service.get(READ_TOKEN, "api/cursors"))).isEmpty();
    assertThat(sendDelete(WRITE_TOKEN, "api/cursors/crm").statusCode()).isEqualTo(400);
  }

  @Test
  void createsMovesAndRemovesPin() {
    assertThat(service.post(READ_TOKEN, "api/pins/audit", "").statusCode()).isEqualTo(403);
    assertThat(parseVersion(service.post(WRITE_TOKEN, "api/pins/audit", "")))
        .isGreaterThanOrEqualTo(secondVersion);
    assertThat(
            parseVersion(service.post(WRITE_TOKEN, "api/pins/audit?version=" + firstVersion, "")))
        .isEqualTo(firstVersion);
    assertThat(listValues(service.get(READ_TOKEN, "api/versions"), "pins"))
        .containsOnlyOnce("audit");

    assertThat(sendDelete(READ_TOKEN, "api/pins/audit").statusCode()).isEqualTo(403);
    assertThat(parseVersion(sendDelete(WRITE_TOKEN, "api/pins/audit"))).isEqualTo(firstVersion);
    assertThat(listValues(service.get(READ_TOKEN, "api/versions"), "pins")).doesNotContain("audit");
  }

  @Test
  void exportsMaskedTableAtVersion() {
    assertThat(service.get("", "api/export/claims").statusCode()).isEqualTo(401);
    assertThat(
            service.get(READ_TOKEN, "api/export/claims?format=csv&version=" + firstVersion).body())
        .isEqualTo("id,diagnosis\n1,****\n");
    assertThat(parseBody(service.get(READ_TOKEN, "api/export/claims"))).hasSize(3);
    assertThat(service.get(READ_TOKEN, "api/export/claims?format=parquet").body())
        .startsWith("PAR1")
        .endsWith("PAR1");
    assertThat(service.get(READ_TOKEN, "api/export/unknown").statusCode()).isEqualTo(400);
  }

  private Row createClaim(long id, String diagnosis) {
    return history.createRow("claims").with("id", id).with("diagnosis", diagnosis);
  }

  /** Creates a daily send to every subscriber for 60 days, except for 15 days in the middle. */
  private List<Row> createSendsWithGap() {
    List<Row> rows = new ArrayList<>();
    Instant now = Instant.now();
    for (long daysAgo = 1; daysAgo <= 60; daysAgo++) {
      if (daysAgo > 20 && daysAgo <= 35) {
        continue;
      }
      for (long id = 1; id <= SUBSCRIBER_COUNT; id++) {
        rows.add(
            history
                .createRow("sent")
                .with("JobID", daysAgo)
                .with("ListID", 1L)
                .with("BatchID", 1L)
                .with("SubscriberID", id)
                .with("SubscriberKey", (id == 1 ? "+key-" : "key-") + id)
                .with("EventDate", now.minus(Duration.ofDays(daysAgo))));
      }
    }
    return rows;
  }

  private HttpResponse<String> sendDelete(String token, String path) {
    return service.send(service.createRequest(token, path).DELETE());
  }

  private static void assertTruncatedTo(HttpResponse<String> response, int expectedRowCount) {
    assertThat(parseBody(response)).hasSize(expectedRowCount);
    assertThat(response.headers().firstValue("Longview-Cut")).contains("true");
  }

  private static JsonNode parseBody(HttpResponse<String> response) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Json.read(response.body(), JsonNode.class);
  }

  private static long parseVersion(HttpResponse<String> response) {
    return parseBody(response).required("version").asLong();
  }

  private static List<String> listValues(HttpResponse<String> response, String column) {
    return parseBody(response).findValuesAsText(column);
  }

  private static String parseMessages(HttpResponse<String> response) {
    return Json.read(
        response.headers().firstValue("Longview-Messages").orElseThrow(), String.class);
  }
}
