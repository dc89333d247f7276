package dev.longview.server.http.route;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.Notice;
import dev.longview.common.json.Json;
import dev.longview.config.RetentionPolicy;
import dev.longview.config.Secrets;
import dev.longview.interop.TestEnvironment;
import dev.longview.schema.table.Row;
import dev.longview.service.OperationResult;
import dev.longview.service.retention.ExpiryPreview;
import dev.longview.service.retention.ProposedPolicy;
import dev.longview.service.retention.RetentionPreviewRequest;
import dev.longview.testing.Events;
import dev.longview.testing.RunningService;
import dev.longview.testing.SharedHistoryFixture;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * The routes of status, coverage, retention and erasure, and the preview of a proposed policy, on
 * one service.
 */
class StatusAndRetentionRoutesTest extends SharedHistoryFixture {
  private static final String READ_TOKEN = "a-token-that-only-reads";
  private static final String WRITE_TOKEN = "a-token-that-also-writes";

  /** Noon on 2026-07-31 in the default zone, UTC-6. */
  private static final Instant NOW = Instant.parse("2026-07-31T18:00:00Z");

  private RunningService service;

  StatusAndRetentionRoutesTest() {
    super(
        """
        topics: {partitions: 1}
        retention: 1 year
        tables:
          last_opens: {retention: {precision: year}}
          visits: {columns: {id: long, day: date}, identity: [id], event_time: day}
        service:
          tokens:
            reports: {role: read, sha256: "%s"}
            nightly: {role: write, sha256: "%s"}
        """
            .formatted(Secrets.computeSha256(READ_TOKEN), Secrets.computeSha256(WRITE_TOKEN)));
  }

  /**
   * Loads a visit on each of the 60 days from 2026-06-01, and an open in its first and its last
   * second.
   */
  @BeforeAll
  void startService() {
    history.setClock(NOW);
    List<Row> rows = new ArrayList<>();
    for (long day = 0; day < 60; day++) {
      long startSecond = Duration.ofDays(day).plusHours(6).toSeconds();
      rows.add(Events.createOpen(2 * day, 1, startSecond).toRow());
      rows.add(Events.createOpen(2 * day + 1, 1, startSecond + 86_399).toRow());
      rows.add(
          history
              .createRow("visits")
              .with("id", day)
              .with("day", LocalDate.of(2026, 6, 1).plusDays(day)));
    }
    rows.add(
        history.createRow("subscribers").with("SubscriberID", 2L).with("SubscriberKey", "m-2"));
    history.load(rows);
    service = RunningService.start(history, directory);
  }

  @AfterAll
  void stopService() {
    service.close();
  }

  @Test
  void requiresWriteRoleForEveryChange() {
    for (String path : List.of("coverage/accept", "coverage/withdraw", "purge", "erase")) {
      assertThat(service.post("", "api/" + path, "").statusCode()).as(path).isEqualTo(401);
      assertThat(service.post(READ_TOKEN, "api/" + path, "").statusCode()).as(path).isEqualTo(403);
    }
  }

  @Test
  void servesStatusAndItsGauges() {
    JsonNode status = getJson("status");

    assertThat(status.fieldNames())
        .toIterable()
        .containsExactly(
            "healthy",
            "began",
            "business_units",
            "tables",
            "job_differences",
            "backup",
            "destinations",
            "sinks",
            "notices",
            "next");
    assertThat(status.get("began").asText()).isEqualTo("2026-06-01");
    TestEnvironment.await().until(() -> service.readMetric("longview_history_healthy") == 1);
  }

  @Test
  void acceptsAndWithdrawsDaysAsCaller() {
    String days = "?table=opens&from=2026-05-30&to=2026-05-31";
    assertThat(service.post(WRITE_TOKEN, "api/coverage/accept" + days, "").statusCode())
        .as("without a reason")
        .isEqualTo(400);

    assertThat(
            postJson("coverage/accept" + days + "&reason=Not+started", "")
                .findValuesAsText("reason"))
        .containsExactly("Not started");
    try {
      assertThat(getJson("coverage" + days).findValuesAsText("accepted_by"))
          .containsExactly("nightly", "nightly");
    } finally {
      assertThat(postJson("coverage/withdraw" + days, "").findValuesAsText("from"))
          .containsExactly("2026-05-30");
    }

    assertThat(getJson("coverage" + days)).isEmpty();
  }

  @Test
  void previewsProposedPeriodWithoutChangingPolicy() {
    String configuredPreview = getJson("retention").toString();

    // 2026-06-01 to 2026-06-30 expire, by the zone's days for a timestamp and by value for a date.
    assertThat(getJson("retention?table=opens&period=30+days").get(0).toString())
        .isEqualTo(
            """
            {"table":"opens","policy":"30 days from the event","cutoff":"2026-07-01",\
            "expiring":60,"in_force":false}\
            """);
    assertThat(
            getJson("retention?table=visits&period=30+days&basis=event")
                .findValuesAsText("expiring"))
        .containsExactly("30");
    assertThat(
            getJson("retention?table=visits&period=30+days&at=2026-09-01")
                .findValuesAsText("expiring"))
        .containsExactly("60");

    assertThat(getJson("retention").toString()).isEqualTo(configuredPreview);
    assertThat(postJson("purge?confirm=true", "").get("deleted").asLong()).isZero();
  }

  @Test
  void proposesOnlyKeysThatSecondaryTableInherits() {
    OperationResult<List<ExpiryPreview>> result =
        preview(
            RetentionPreviewRequest.defaults()
                .withTable("Opens")
                .withProposedPolicy(
                    new ProposedPolicy("2 weeks", RetentionPolicy.Precision.MONTH, null, null)));

    assertThat(result.value())
        .extracting(
            ExpiryPreview::table, preview -> preview.policy().describe(), ExpiryPreview::state)
        .containsExactly(
            tuple("opens", "14 days from the event, by month", ExpiryPreview.State.PROPOSED),
            tuple("last_opens", "14 days from the event, by year", ExpiryPreview.State.PROPOSED),
            tuple("open_events", "14 days from the event, by month", ExpiryPreview.State.PROPOSED));
    assertThat(result.notices()).extracting(Notice::level).containsExactly(Notice.Level.NOTE);
  }

  @Test
  void proposesPeriodForAllTables() {
    assertThat(previewPeriod("forever")).extracting(ExpiryPreview::cutoff).containsOnlyNulls();
    assertThat(previewPeriod("99999 years")).extracting(ExpiryPreview::rowCount).containsOnly(0L);
    assertThat(previewPeriod("1 year"))
        .as("the configured period")
        .allMatch(ExpiryPreview::isInForce);
  }

  @Test
  void acceptsEveryKeyAsOptionAndAsParameter() {
    JsonNode preview =
        history
            .run(
                "retention --period 4weeks --precision week --basis event --anchor last-load --format json"
                    .split(" "))
            .expectStatus(0)
            .parseJson();

    assertThat(preview.findValuesAsText("policy"))
        .containsOnly(
            "28 days from the event, by week, up to the last load",
            "28 days from loading, by week, up to the last load");
    assertThat(getJson("retention?period=4+weeks&precision=week&basis=event&anchor=last-load"))
        .isEqualTo(preview);
  }

  @Test
  void rejectsInvalidPreview() {
    for (String query :
        List.of(
            "period=0+days",
            "anchor=moon",
            "table=missing",
            "table=subscribers&basis=event",
            "at=%2B99999-01-01")) {
      assertThat(service.get(READ_TOKEN, "api/retention?" + query).statusCode())
          .as(query)
          .isEqualTo(400);
    }
    history.run("retention", "--record", "--period", "1 day").expectStatus(2);
  }

  @Test
  void erasesKeysOfBodyAsCaller() {
    assertThat(service.post(WRITE_TOKEN, "api/erase", "\n").statusCode()).isEqualTo(400);

    JsonNode receipt = postJson("erase", "SubscriberKey\nM-2\nm-3\n");

    assertThat(receipt.get("by").asText()).isEqualTo("nightly");
    assertThat(receipt.get("keys").asInt()).isEqualTo(2);
    assertThat(receipt.get("tables").toString()).isEqualTo("{\"subscribers\":1}");
  }

  private List<ExpiryPreview> previewPeriod(String period) {
    return preview(
            RetentionPreviewRequest.defaults().withProposedPolicy(ProposedPolicy.ofPeriod(period)))
        .value();
  }

  private OperationResult<List<ExpiryPreview>> preview(RetentionPreviewRequest request) {
    return history.getLongview().getRetentionService().preview(request);
  }

  private JsonNode getJson(String path) {
    return parseJson(service.get(READ_TOKEN, "api/" + path));
  }

  private JsonNode postJson(String path, String body) {
    return parseJson(service.post(WRITE_TOKEN, "api/" + path, body));
  }

  private static JsonNode parseJson(HttpResponse<String> response) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Json.read(response.body(), JsonNode.class);
  }
}
