package dev.longview.server;

import static dev.longview.interop.TestEnvironment.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.cli.command.LongviewCommand;
import dev.longview.cli.output.Terminal;
import dev.longview.common.json.Json;
import dev.longview.config.Secrets;
import dev.longview.server.http.route.Routes;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.Exports;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import dev.longview.testing.TestHistory.Result;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.io.SequenceInputStream;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Tests one service on the embedded broker, through the HTTP API and the command line. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ServiceTest {
  private static final String READ_TOKEN = "a-token-that-only-reads";
  private static final String WRITE_TOKEN = "a-token-that-also-writes";
  private static final String SETTINGS =
      """
      service:
        settle: 3 seconds
        max_upload_mb: 1
        max_result_mb: 1
        host_names: [history.example]
        tokens:
          reports: {role: read, sha256: "%s"}
          nightly: {role: write, sha256: "%s"}
      """
          .formatted(Secrets.computeSha256(READ_TOKEN), Secrets.computeSha256(WRITE_TOKEN));

  private Path directory;
  private Path incomingDirectory;
  private TestHistory history;
  private RunningService service;

  @BeforeAll
  void startService(@TempDir Path directory) throws IOException {
    this.directory = directory;
    incomingDirectory = Files.createDirectory(directory.resolve("incoming"));
    String settings =
        SETTINGS
            + "destinations: {files: {tables: [complaints], directory: {path: %s}}}"
                .formatted(directory.resolve("delivered"));
    Files.writeString(directory.resolve("longview.yaml"), settings);
    history = new TestHistory(directory, settings);
    service = RunningService.start(history, directory, "--watch", "incoming");
  }

  @AfterAll
  void stopService() {
    service.close();
    history.close();
  }

  @Test
  void requiresTokenForDataButNotForHealthOrWebPage() {
    for (String publicPath : List.of("health/live", "health/ready", "metrics", "", "app.js")) {
      assertThat(service.get("", publicPath).statusCode()).as(publicPath).isEqualTo(200);
    }
    assertThat(service.get("", "").headers().firstValue("Content-Security-Policy").orElseThrow())
        .startsWith("default-src 'none'");
    assertThat(service.get("", "api/status").statusCode()).isEqualTo(401);
    assertThat(service.get("unknown", "api/status").statusCode()).isEqualTo(401);
    assertThat(service.get(READ_TOKEN, "api/status").statusCode()).isEqualTo(200);
  }

  @Test
  void requiresTokenAndRoleOnEveryDescribedOperation() {
    JsonNode paths =
        Json.read(service.get(READ_TOKEN, "api/openapi.json").body(), JsonNode.class).get("paths");
    List<String> readOnlyPosts =
        List.of("/api/sql", "/api/subscriber", "/api/export-subject", "/api/audit/subject");
    List<String> operations = new ArrayList<>();

    for (Map.Entry<String, JsonNode> path : paths.properties()) {
      String url = path.getKey().substring(1).replaceAll("\\{\\w+}", "1");
      for (Map.Entry<String, JsonNode> operation : path.getValue().properties()) {
        String method = operation.getKey().toUpperCase(Locale.ROOT);
        operations.add(method + " " + path.getKey());
        assertThat(sendWithoutBody("", method, url)).as(operations.getLast()).isEqualTo(401);
        if (!method.equals("GET") && !readOnlyPosts.contains(path.getKey())) {
          assertThat(sendWithoutBody(READ_TOKEN, method, url))
              .as(operations.getLast())
              .isEqualTo(403);
        }
      }
    }

    assertThat(operations)
        .hasSize(Routes.ALL.size() + 2)
        .contains("POST /api/loads/{load}/undo", "POST /api/verify", "DELETE /api/pins/{pin}");
  }

  @Test
  void describesEveryFieldOfStatusResponse() {
    JsonNode description =
        Json.read(service.get(READ_TOKEN, "api/openapi.json").body(), JsonNode.class);
    JsonNode schema =
        description.at("/paths/~1api~1status/get/responses/200/content/application~1json/schema");

    JsonNode status = Json.read(service.get(READ_TOKEN, "api/status").body(), JsonNode.class);

    assertThat(schema.get("properties").fieldNames())
        .toIterable()
        .containsExactlyInAnyOrderElementsOf(status::fieldNames);
    assertThat(schema.at("/properties/tables/items/properties").fieldNames())
        .toIterable()
        .containsExactlyInAnyOrderElementsOf(status.at("/tables/0")::fieldNames);
  }

  private int sendWithoutBody(String token, String method, String path) {
    return service
        .send(service.createRequest(token, path).method(method, BodyPublishers.noBody()))
        .statusCode();
  }

  @Test
  void restrictsTokenToItsRole() {
    for (String path : List.of("api/loads", "api/erase", "api/purge", "api/pull", "api/ack/a/1")) {
      assertThat(service.post(READ_TOKEN, path, "").statusCode()).as(path).isEqualTo(403);
    }
    assertThat(service.post(WRITE_TOKEN, "api/sql?reveal=true", "SELECT 1").body())
        .contains("needs the reveal role");
    for (String token : List.of("", WRITE_TOKEN, service.getLinkToken())) {
      for (String path : List.of("owner/commands", "owner/links", "owner/commands/")) {
        assertThat(service.post(token, path, "").statusCode()).as(path).isEqualTo(403);
      }
    }
  }

  @Test
  void deniesServerFileAccessToEveryToken() throws IOException {
    Path privateFile = Files.writeString(directory.resolve("Sent_private.csv"), Exports.of(900, 1));
    Path target = directory.resolve("written.csv");

    assertThat(service.get(WRITE_TOKEN, "api/loads?out=" + target).body())
        .contains("Unknown parameter out");
    assertThat(service.get(READ_TOKEN, "api/loads?exact=--out=" + target).statusCode())
        .isEqualTo(400);
    assertThat(service.post(WRITE_TOKEN, "api/subscriber", "--out=" + target).body())
        .isEqualTo("[]\n");
    assertThat(service.post(WRITE_TOKEN, "api/sql", "FROM '" + privateFile + "'").statusCode())
        .isEqualTo(400);
    assertThat(service.post(WRITE_TOKEN, "api/sql", "COPY opens TO '" + target + "'").statusCode())
        .isEqualTo(400);
    service.post(WRITE_TOKEN, "api/loads?name=" + privateFile, "");
    assertThat(service.get(WRITE_TOKEN, "api/rejects?table=$%7Bsys:user.home%7D").body())
        .doesNotContain(System.getProperty("user.home"));

    assertThat(target).doesNotExist();
    assertThat(countSentRows(900)).isZero();
  }

  @Test
  void acceptsOnlyAllowedHostNames() throws IOException {
    assertThat(requestStatusLine("elsewhere.example", "/")).contains("403");
    assertThat(requestStatusLine("elsewhere.example", "/metrics")).contains("403");
    assertThat(requestStatusLine("elsewhere.example", "/health/live")).contains("200");
    assertThat(requestStatusLine("history.example:443", "/")).contains("200");
    assertThat(requestStatusLine("localhost", "/")).contains("200");
  }

  @Test
  void loadsUploadAfterDryRun() {
    String file = Exports.of(1, 5) + "1,12,1,,m-6,yesterday\n";

    JsonNode dryRunResult =
        parseJsonBody(service.post(WRITE_TOKEN, "api/loads?name=Sent.csv&dry_run=true", file));
    assertThat(dryRunResult.at("/files/0/table").asText()).isEqualTo("sent");
    assertThat(countSentRows(1)).isZero();

    HttpResponse<String> load = service.post(WRITE_TOKEN, "api/loads?name=Sent.csv", file);
    assertThat(parseJsonBody(load).path("inserted").asInt()).isEqualTo(5);
    assertThat(load.headers().firstValue("Longview-Exit-Status")).contains("4");
    assertThat(
            parseJsonBody(
                service.get(READ_TOKEN, "api/rejects?load=" + parseJsonBody(load).path("load"))))
        .hasSize(1);
    assertThat(countSentRows(1)).isEqualTo(5);
  }

  @Test
  void respondsInEachFormatAndTruncatesLongResults() {
    String threeRowQuery = "SELECT range AS n, 'a,' AS t FROM range(3)";
    assertThat(service.post(READ_TOKEN, "api/sql?format=csv", threeRowQuery).body().lines())
        .hasSize(4);
    assertThat(service.post(READ_TOKEN, "api/sql?format=parquet", threeRowQuery).body())
        .startsWith("PAR1");
    for (int limit = 1; limit <= 4; limit++) {
      HttpResponse<String> response =
          service.post(READ_TOKEN, "api/sql?limit=" + limit, threeRowQuery);
      assertThat(parseJsonBody(response)).hasSize(Math.min(limit, 3));
      assertThat(response.headers().firstValue("Longview-Cut"))
          .contains(Boolean.toString(limit < 3));
    }
    assertThat(parseJsonBody(service.post(READ_TOKEN, "api/sql?limit=2", "FROM range(999999)")))
        .hasSize(2);
  }

  @Test
  void returnsStatusAndReasonForErrorsAndExceededLimits() {
    assertErrorResponse(service.post(READ_TOKEN, "api/sql", "SELEC 1"), 400, "syntax error");
    assertErrorResponse(service.get(READ_TOKEN, "api/inactive"), 409, "history");
    assertErrorResponse(service.get(READ_TOKEN, "api/inactive?months=many"), 400, "months must");
    assertErrorResponse(
        service.post(READ_TOKEN, "api/sql", "FROM range(999999)"), 400, "max_result_mb");
    // The request has no Content-Length, so the service rejects it while reading the body.
    byte[] oversizedBody = new byte[(1 << 20) + 1];
    assertErrorResponse(
        service.send(
            service
                .createRequest(WRITE_TOKEN, "api/loads")
                .POST(BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(oversizedBody)))),
        413,
        "1 MB");
  }

  @Test
  void returnsSameResultsForForwardedAndDirectCommands() {
    String[][] commands = {
      {"sql", "SELECT 'Zoë' AS name, range AS n FROM range(20000)", "--format", "csv"},
      {"sql", "SELEC"},
      {"inactive", "--months", "120"},
      {"load", "missing.csv"}
    };
    for (String[] command : commands) {
      assertThat(runClientCommand(InputStream.nullInputStream(), command))
          .isEqualTo(history.run(command));
    }
  }

  @Test
  void usesClientStdinAndPathsForForwardedCommands() throws IOException {
    Files.writeString(directory.resolve("Sent_2.csv"), Exports.of(2, 3));
    InputStream unreadInput = new ByteArrayInputStream(new byte[7]);
    InputStream pipedInput = new ByteArrayInputStream(Exports.of(3, 5000).getBytes(UTF_8));

    runClientCommand(unreadInput, "load", "Sent_2.csv", "--out", "counts.json").expectStatus(0);
    runClientCommand(pipedInput, "load", "-", "--table", "sent").expectStatus(0);

    assertThat(unreadInput.available()).isEqualTo(7);
    assertThat(directory.resolve("counts.json")).content().containsPattern("\"inserted\" ?: 3");
    assertThat(countSentRows(3)).isEqualTo(5000);
  }

  @Test
  void readsForwardedQueryFromClientFileOrStdin() throws IOException {
    String query = "-- The answer\nSELECT 42 AS n";
    Files.writeString(directory.resolve("query.sql"), "\uFEFF" + query);
    for (String argument : List.of("--file=query.sql", "-", query)) {
      InputStream input = new ByteArrayInputStream(query.getBytes(UTF_8));
      assertThat(runClientCommand(input, "sql", argument, "--format", "csv").expectStatus(0).out())
          .isEqualTo("n\n42\n");
    }
  }

  @Test
  void loadsNothingWhenInputStreamFails() throws IOException {
    InputStream closedInput = InputStream.nullInputStream();
    closedInput.close();
    InputStream failingInput =
        new SequenceInputStream(
            new ByteArrayInputStream(Exports.of(4, 10).getBytes(UTF_8)), closedInput);

    runClientCommand(failingInput, "load", "-", "--table", "sent").expectStatus(1);

    assertThat(countSentRows(4)).isZero();
  }

  @Test
  void rejectsCommandWithDifferentSettingsAndSecondService() throws IOException {
    Files.writeString(directory.resolve("other.yaml"), "zone: UTC");
    InputStream emptyInput = InputStream.nullInputStream();

    assertThat(
            runClientCommand(emptyInput, "--config", "other.yaml", "status").expectStatus(2).err())
        .contains("longview.yaml, but this command has", "other.yaml");
    assertThat(runClientCommand(emptyInput, "run").expectStatus(2).err())
        .contains("Another `longview run`");
  }

  @Test
  void loadsWatchedFilesWhenCompleteAndRejectsInvalidFileOnce() throws IOException {
    long version = getCurrentVersion();
    Files.writeString(
        incomingDirectory.resolve("Opens_bad.csv"), "JobID,EventDate\n1,2026-01-01\n");
    Path outsideFile = Files.writeString(directory.resolve("Sent_outside.csv"), Exports.of(7, 1));
    Files.createSymbolicLink(incomingDirectory.resolve("Sent_link.csv"), outsideFile);
    Files.writeString(incomingDirectory.resolve("Sent_5.csv"), Exports.of(5, 2));
    Path growingFile = Files.writeString(incomingDirectory.resolve("Sent_6.csv"), Exports.HEADER);
    AtomicLong lineCount = new AtomicLong();
    await()
        .until(() -> {
          String line = "6,12,1,%d,m,2026-06-01 09:00:00\n".formatted(lineCount.incrementAndGet());
          Files.writeString(growingFile, line, StandardOpenOption.APPEND);
          return countLoadsOfFile("Sent_5.csv") == 1;
        });
    await().until(() -> countSentRows(6) == lineCount.get());

    assertThat(countSentRows(5)).isEqualTo(2);
    assertThat(countSentRows(7)).isZero();
    assertThat(WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore()))
        .filteredOn(load -> load.command().equals(WriteOperation.PICK_UP) && load.error() != null)
        .extracting(WriteOperation::error)
        .satisfiesExactlyInAnyOrder(
            error -> assertThat(error).contains("Opens_bad.csv"),
            error -> assertThat(error).contains("lies outside"));
    assertThat(countLoadsOfFile("Sent_6.csv")).isEqualTo(1);
    assertThat(getCurrentVersion()).isEqualTo(version);
  }

  @Test
  void commitsVersionAndExpiresLinkAfterOneDay() {
    String link =
        runClientCommand(InputStream.nullInputStream(), "page").expectStatus(0).out().strip();
    String token = link.substring(link.indexOf('=') + 1);
    assertThat(service.get(token, "api/me").body()).contains("[\"read\",\"write\"]");
    long version = getCurrentVersion();

    history.setClock(history.getRuntime().getClock().instant().plus(Duration.ofHours(25)));

    await().until(() -> getCurrentVersion() == version + 1);
    assertThat(service.get(token, "api/me").statusCode()).isEqualTo(401);
  }

  @Test
  void reportsLiveEventCountsAndZeroLagInMetrics() {
    KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    byte[] click = new Events.Event("clicks", 8, 1, 1, 0, 1).toJson().getBytes(UTF_8);
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      for (int copy = 0; copy < 3; copy++) {
        KafkaClients.await(
            producer.send(
                new ProducerRecord<>(kafkaClients.getTopics().getInputTopic("clicks"), click)));
      }
    }

    Map<String, Integer> expected =
        Map.of(
            "longview_rows_total{outcome=\"inserted\",table=\"clicks\"}",
            1,
            "longview_rows_total{outcome=\"duplicate\",table=\"clicks\"}",
            2,
            "longview_table_rows{table=\"clicks\"}",
            1,
            "longview_purge_pending_rows{table=\"clicks\"}",
            0,
            "longview_input_lag_records{topic=\"longview.input.clicks\"}",
            0,
            "longview_input_lag_records{topic=\"longview.keyed\"}",
            0,
            "longview_read_model_lag_records",
            0);
    expected.forEach(
        (series, value) -> await().alias(series).until(() -> service.readMetric(series) == value));
  }

  @Test
  void exposesEveryMetricUsedByExampleAlerts() throws IOException {
    history.load(List.of(Events.createOpen(9, 1, 0).toRow()));
    KafkaClients clients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    String sink = clients.getTopics().getSinkPrefix() + "opens.stopped";
    TopicPartition partition = new TopicPartition(clients.getTopics().getHistoryTopic("opens"), 0);
    KafkaClients.await(
        clients
            .getAdmin()
            .alterConsumerGroupOffsets(sink, Map.of(partition, new OffsetAndMetadata(0)))
            .all());
    String rules = Files.readString(Path.of("../docs/alerts.yaml"));
    Set<String> usedMetrics = new TreeSet<>();
    Pattern.compile("longview_\\w+")
        .matcher(rules)
        .results()
        .forEach(name -> usedMetrics.add(name.group()));

    assertThat(usedMetrics).hasSizeGreaterThan(5);
    await()
        .untilAsserted(() -> assertThat(service.get("", "metrics").body()).contains(usedMetrics));
    assertThat(service.readMetric("longview_sink_lag_records{sink=\"" + sink + "\"}")).isPositive();
    history.run("sinks", "--remove", sink).expectStatus(0);
    assertThat(history.getLongview().getSinkService().listSinks().value()).isEmpty();
  }

  private Result runClientCommand(InputStream in, String... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Terminal terminal =
        new Terminal(
            in, new PrintStream(out), new PrintStream(err), directory, Map.of(), false, "me");
    int status = LongviewCommand.execute(terminal, InstantSource.system(), arguments);
    return new Result(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  private long countSentRows(long jobId) {
    String query = "SELECT count(*) FROM sent WHERE JobID = " + jobId;
    return history.getRuntime().getReadModel().read(snapshot -> snapshot.queryLong(query));
  }

  private long countLoadsOfFile(String file) {
    return WriteOperation.listAll(history.getRuntime().getKafkaRuntime().getMetadataStore())
        .stream()
        .filter(load -> load.sources().stream().anyMatch(source -> source.name().endsWith(file)))
        .count();
  }

  private long getCurrentVersion() {
    return Version.findCurrent(history.getRuntime().getReadModel().getMetadataStore())
        .map(Version::number)
        .orElse(0L);
  }

  private String requestStatusLine(String host, String path) throws IOException {
    URI url = URI.create(service.getUrl());
    try (Socket socket = new Socket(url.getHost(), url.getPort())) {
      String request = "GET " + path + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(UTF_8));
      return new String(socket.getInputStream().readNBytes(12), UTF_8);
    }
  }

  private static JsonNode parseJsonBody(HttpResponse<String> response) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Json.read(response.body(), JsonNode.class);
  }

  private static void assertErrorResponse(
      HttpResponse<String> response, int status, String reason) {
    assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
    assertThat(Json.read(response.body(), JsonNode.class).path("error").asText()).contains(reason);
  }
}
