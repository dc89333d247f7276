package dev.longview.server.http.route;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.config.Secrets;
import dev.longview.interop.TestEnvironment;
import dev.longview.service.ingest.soap.AccountFixtures;
import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Exports;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests the routes that load, pull, undo and truncate, on one service. Each test uses its own
 * table.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class IngestAndCorrectionRoutesTest {
  private static final String READ_TOKEN = "a-token-that-only-reads";
  private static final String WRITE_TOKEN = "a-token-that-also-writes";
  private static final String SETTINGS =
      """
      retention: {period: 7 days} # Shortens the scheduled pull.
      service:
        tokens:
          reports: {role: read, sha256: "%1$s"}
          nightly: {role: write, sha256: "%2$s"}
      tables:
        by_http: %3$s
        by_command: %3$s
        rejecting: %3$s
        mirrored: %3$s
        undone: %3$s
        emptied: %3$s
        first_of_batch: %3$s
        second_of_batch: %3$s
      """
          .formatted(
              Secrets.computeSha256(READ_TOKEN),
              Secrets.computeSha256(WRITE_TOKEN),
              "{columns: {id: long, city: string, country: string}, identity: [id]}");

  private FakeMarketingCloud cloud;
  private TestHistory history;
  private RunningService service;

  @BeforeAll
  void startService(@TempDir Path directory) throws IOException {
    cloud = new FakeMarketingCloud();
    history = new TestHistory(directory, SETTINGS + AccountFixtures.formatSettings(cloud.getUrl()));
    service = RunningService.start(history, directory);
    // The scheduled pull at startup must not race with the tests.
    TestEnvironment.await()
        .until(() ->
            history.getLongview().getFileLoadService().listLoads().value().stream()
                .anyMatch(WriteOperation::hasSucceeded));
  }

  @AfterAll
  void stopService() {
    service.close();
    history.close();
    cloud.close();
  }

  @Test
  void readsRepeatedColumnsAndMapAsCommandLineDoes() {
    String csv = "1,a,b,c,Oslo,Norway\n";

    post(
        "loads?table=by_http&columns=id,-&columns=-&columns=-&columns=Town&columns=Land&map=Town=country&map=Land%3Dcountry&map=Town=city",
        csv);
    history
        .runWithInput(
            csv.getBytes(UTF_8),
            "load - --table=by_command --columns=id,- --columns=- --columns=- --columns=Town --columns=Land --map=Town=country --map=Land=country --map=Town=city"
                .split(" ", -1))
        .expectStatus(0);

    assertThat(history.queryRows("by_http"))
        .containsExactly(Map.of("id", 1L, "city", "Oslo", "country", "Norway"))
        .isEqualTo(history.queryRows("by_command"));
  }

  @Test
  void listsLoadAndItsRejectedRows() {
    String csv = "id,city,extra\n1,Oslo,x\ntwo,Lima,x\n";
    assertThat(
            parseBody(post("loads?name=rejecting.csv&dry_run=true", csv))
                .at("/files/0/rejected")
                .asInt())
        .isEqualTo(1);
    assertThat(history.queryRows("rejecting")).isEmpty();

    HttpResponse<String> response = post("loads?name=rejecting.csv", csv);

    JsonNode load = parseBody(response);
    assertThat(load.fieldNames())
        .toIterable()
        .containsExactly(
            "read",
            "inserted",
            "updated",
            "duplicate",
            "expired",
            "erased",
            "rejected",
            "deleted",
            "version",
            "load",
            "files",
            "ignored",
            "already_loaded");
    assertThat(response.headers().firstValue("Longview-Exit-Status")).contains("4");
    assertThat(response.headers().firstValue("Longview-Messages").orElseThrow())
        .contains("Ignored columns of rejecting.csv: extra", "rejects --load " + load.get("load"));
    assertThat(parseBody(service.get(READ_TOKEN, "api/loads")))
        .filteredOn(entry -> entry.get("load").equals(load.get("load")))
        .extracting(entry -> entry.get("sources") + " " + entry.get("rejected"))
        .containsExactly("[\"rejecting.csv\"] 1");
    assertThat(
            parseBody(
                service.get(READ_TOKEN, "api/rejects?table=rejecting&load=" + load.get("load"))))
        .extracting(row -> row.get("id").asText())
        .containsExactly("two");
    assertThat(parseBody(service.get(READ_TOKEN, "api/rejects?table=undone"))).isEmpty();
  }

  @Test
  void requiresConfirmationForSnapshotThatDeletesManyRows() {
    post("loads?table=mirrored", "id\n1\n2\n");

    assertRefused("loads?table=mirrored&snapshot=true", "would delete 1 of the 2 rows");
    assertThat(history.queryRows("mirrored")).hasSize(2);

    assertThat(
            parseBody(post("loads?table=mirrored&snapshot=true&confirm=true", "id\n1\n"))
                .get("deleted")
                .asInt())
        .isEqualTo(1);
    assertThat(history.queryRows("mirrored")).containsExactly(Map.of("id", 1L));
  }

  @Test
  void previewsUndoUnlessConfirmed() {
    String path =
        "loads/" + parseBody(post("loads?table=undone", "id\n1\n2\n")).get("load") + "/undo";

    JsonNode preview = parseBody(post(path, ""));
    assertThat(preview.at("/0/delete").asInt()).isEqualTo(2);
    post(path + "?confirm=false", "");
    assertThat(history.queryRows("undone")).hasSize(2);

    assertThat(parseBody(post(path + "?confirm=true", ""))).isEqualTo(preview);
    assertThat(history.queryRows("undone")).isEmpty();
  }

  @Test
  void previewsTruncateUnlessConfirmed() {
    post("loads?table=emptied", "id\n1\n2\n");

    JsonNode preview = parseBody(post("tables/emptied/truncate", ""));
    assertThat(preview.at("/would_delete/emptied").asInt()).isEqualTo(2);
    assertThat(preview.get("deleted").asInt()).isZero();
    assertThat(history.queryRows("emptied")).hasSize(2);

    JsonNode result = parseBody(post("tables/emptied/truncate?confirm=true", ""));
    assertThat(result.fieldNames()).toIterable().containsExactly("load", "version", "deleted");
    assertThat(result.get("deleted").asInt()).isEqualTo(2);
    assertThat(history.queryRows("emptied")).isEmpty();
  }

  @Test
  void pullsFromRequestedDay() {
    Instant sentAt = Instant.now().minus(Duration.ofDays(3));
    cloud.addEvents(FakeEvent.createSentEvent(1, 1, sentAt));

    // Without from, a pull would not read that day again.
    JsonNode pull =
        parseBody(
            post("pull?from=" + LocalDate.ofInstant(sentAt, ZoneOffset.UTC).minusDays(1), ""));

    assertThat(pull.get("inserted").asInt()).isEqualTo(1);
    assertThat(pull.get("incomplete").asInt()).isZero();
  }

  @Test
  void loadsBatchAsOneVersionWithOptionsOfEachFile() {
    JsonNode load =
        parseBody(
            postParts(
                "options", "table=first_of_batch&map=St%C3%A4dte%3Dcity",
                "a.csv", "id,Städte\n1,Oslo\n",
                "second_of_batch.csv", "id,Städte,country\n2,Bern,CH\n"));

    assertThat(history.queryRows("first_of_batch"))
        .containsExactly(Map.of("id", 1L, "city", "Oslo"));
    assertThat(history.queryRows("second_of_batch"))
        .containsExactly(Map.of("id", 2L, "country", "CH"));
    String previousVersion = Long.toString(load.path("version").asLong() - 1);
    JsonNode changes =
        history.run("changes", "--since", previousVersion, "--format", "json").parseJson();
    assertThat(changes.valueStream().filter(table -> table.path("inserted").asLong() > 0))
        .extracting(table -> table.path("table").asText())
        .containsExactlyInAnyOrder("first_of_batch", "second_of_batch");
  }

  @Test
  void declaresDaysOfBatchOnlyForUnitsOfDeclaringFile() {
    LocalDate day = Exports.getToday().minusDays(1);
    String header = "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate,OYBAccountID\n";
    JsonNode load =
        parseBody(
            postParts(
                "options", "from=%s&to=%1$s".formatted(day),
                "Complaints1.csv", header + "1,1,1,1,a,%s 09:00:00,7001\n".formatted(day),
                "Complaints2.csv", header + "2,1,1,2,b,%s 09:00:00,7002\n".formatted(day)));

    assertThat(history.getLongview().getFileLoadService().listLoads().value())
        .filteredOn(operation -> operation.id() == load.path("load").asLong())
        .flatExtracting(WriteOperation::windows)
        .extracting(WriteOperation.Window::businessUnits)
        .containsExactly(List.of(7001L));
  }

  @Test
  void readsBatchAgainForEachFileThatTurnsOutDayFirst() {
    String dates =
        "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate\n%1$d,1,1,1,a,1/2/2020 9:00:00 AM\n%1$d,1,1,2,b,13/2/2020 9:00:00 AM\n";
    JsonNode load =
        parseBody(
            postParts("Bounces1.csv", dates.formatted(1), "Bounces2.csv", dates.formatted(2)));

    assertThat(load.path("read").asLong()).isEqualTo(4);
    assertThat(load.findValuesAsText("first"))
        .hasSize(2)
        .allMatch(time -> time.startsWith("2020-02-01"));
  }

  @Test
  void storesNoFileOfBatchThatHasRefusedFile() {
    HttpResponse<String> response =
        postParts("second_of_batch.csv", "id,city\n99,Rome\n", "events.csv", Exports.of(1, 1));

    assertThat(response.statusCode()).isEqualTo(400);
    assertThat(parseBody(response).path("option").asText()).isEqualTo("table");
    assertThat(parseBody(response).path("reason").asText())
        .startsWith("events.csv")
        .doesNotContain("--");
    assertThat(history.queryRows("second_of_batch")).noneMatch(row -> row.containsValue(99L));
  }

  @Test
  void refusesMalformedBatch() {
    assertRefused("loads/batch", "multipart/form-data");
    assertThat(postParts("a.csv", "id\n1\n", "options", "table=by_http").body())
        .contains("may precede each");
    assertThat(postParts("options", "snapshot=true", "a.csv", "id\n1\n").body())
        .contains("Unknown parameter snapshot");
    assertThat(postParts("options", "table=%zz", "a.csv", "id\n1\n").body())
        .contains("not a valid URL query");
    assertThat(postMultipartBody("--boundary\r\ncut off").statusCode()).isEqualTo(400);
  }

  @Test
  void refusesInvalidArguments() {
    assertRefused("loads?envelope=true&format=csv", "requires format=json");
    assertRefused("loads?map=Town", "NAME=COLUMN");
    assertRefused("loads?zone=Nowhere", "Europe/Paris");
    assertRefused("loads?encoding=unknown", "windows-1252");
    assertRefused("loads?from=2026-01-01", "Give both");
    assertRefused("loads?confirm=true", "--snapshot");
    assertRefused("loads/9999/undo", "no load 9999");
    assertRefused("tables/unknown/truncate", "no table unknown");
    assertRefused("pull?from=2999-01-01", "in the future");
  }

  @Test
  void omitsServerPathFromErrorAboutCorruptUpload() {
    HttpResponse<String> response =
        service.post(WRITE_TOKEN, "api/loads?name=sent.parquet", "PAR1 and no Parquet footer");

    assertThat(response.statusCode()).isEqualTo(400);
    assertThat(response.body())
        .contains("sent.parquet")
        .doesNotContain(history.getRuntime().getDataDirectory().getRoot().toString());
  }

  @Test
  void requiresWriteRoleToLoadOrCorrect() {
    for (String path : List.of("loads", "pull", "loads/1/undo", "tables/sent/truncate")) {
      assertThat(service.post(READ_TOKEN, "api/" + path, "").statusCode()).as(path).isEqualTo(403);
      assertThat(service.post("", "api/" + path, "").statusCode()).as(path).isEqualTo(401);
    }
  }

  private void assertRefused(String path, String expectedMessage) {
    HttpResponse<String> response = service.post(WRITE_TOKEN, "api/" + path, "id\n1\n");
    assertThat(response.body()).as(path).contains(expectedMessage);
    assertThat(response.statusCode()).as(path).isEqualTo(400);
    assertThat(response.headers().firstValue("Connection")).hasValue("close");
  }

  /** Sends a request with the write role, and asserts that it succeeds. */
  private HttpResponse<String> post(String path, String body) {
    HttpResponse<String> response = service.post(WRITE_TOKEN, "api/" + path, body);
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return response;
  }

  /**
   * Posts a batch. {@code parts} alternates between "options" or a file's name, and the content.
   */
  private HttpResponse<String> postParts(String... parts) {
    StringBuilder body = new StringBuilder();
    for (int index = 0; index < parts.length; index += 2) {
      String name =
          parts[index].equals("options")
              ? "\"options\""
              : "\"file\"; filename=\"" + parts[index] + '"';
      body.append(
          "--boundary\r\nContent-Disposition: form-data; name="
              + name
              + "\r\n\r\n"
              + parts[index + 1]
              + "\r\n");
    }
    return postMultipartBody(body + "--boundary--\r\n");
  }

  private HttpResponse<String> postMultipartBody(String body) {
    return service.send(
        service
            .createRequest(WRITE_TOKEN, "api/loads/batch")
            .header("Content-Type", "multipart/form-data; boundary=boundary")
            .POST(BodyPublishers.ofString(body)));
  }

  private static JsonNode parseBody(HttpResponse<String> response) {
    return Json.read(response.body(), JsonNode.class);
  }
}
