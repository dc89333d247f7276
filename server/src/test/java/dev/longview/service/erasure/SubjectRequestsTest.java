package dev.longview.service.erasure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.config.Secrets;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.Erasure;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.ErasureLog;
import dev.longview.streams.policy.SubjectNames;
import dev.longview.testing.RunningService;
import dev.longview.testing.SharedHistoryFixture;
import dev.longview.testing.TestHistory.Result;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Erasure and access requests through the command line and HTTP. Each test has its own people. */
class SubjectRequestsTest extends SharedHistoryFixture {
  private static final String READ_TOKEN = "a-token-that-only-reads";
  private static final String WRITE_TOKEN = "a-token-that-also-writes";

  SubjectRequestsTest() {
    super(
        """
        zone: UTC
        topics: {partitions: 1}
        tables:
          sms:
            columns: {TrackingID: long, SubscriberKey: string, SubscriberID: long, Mobile: string}
            identity: [TrackingID]
            subject: SubscriberKey
          entries:
            columns: {EntryID: long, SubscriberKey: string, EmailAddress: string}
            identity: [EntryID]
          senders: {columns: {Email: string}, subject: none}
          claims:
            columns: {id: long, member: string, diagnosis: string}
            identity: [id]
            subject: member
            secure: [diagnosis]
        service:
          tokens:
            reports: {role: read, sha256: "%s"}
            nightly: {role: write, sha256: "%s"}
        """
            .formatted(Secrets.computeSha256(READ_TOKEN), Secrets.computeSha256(WRITE_TOKEN)));
  }

  @BeforeAll
  void loadPeople() throws IOException {
    Path files = Files.createDirectory(directory.resolve("files"));
    Files.writeString(
        files.resolve("Subscribers.csv"),
        """
        SubscriberID,SubscriberKey,EmailAddress,Status
        501,ada,ada@example.com,active
        502,bob,bob@example.com,active
        503,cy,family@example.com,active
        504,dee,family@example.com,active
        505,eve,eve@example.com,active
        506,fay,fay@example.com,active
        507,gus,gus@example.com,active
        508,gus@example.com,other@example.com,active
        509,33600000007,number@example.com,active
        510,hal,hal@example.com,active
        """);
    Files.writeString(
        files.resolve("sms.csv"),
        """
        TrackingID,SubscriberKey,SubscriberID,Mobile
        1,ada,501,33600000001
        2,,501,33600000001
        3,bob,502,33600000002
        4,,502,
        5,eve,505,33600000005
        6,gus,507,33600000007
        7,,510,
        x,eve,505,rejected
        """);
    Files.writeString(
        files.resolve("entries.csv"),
        """
        EntryID,SubscriberKey,EmailAddress
        1,ada,ada@example.com
        2,bob,bob@example.com
        3,,family@example.com
        """);
    Files.writeString(files.resolve("senders.csv"), "Email\nada@example.com\n");
    Files.writeString(files.resolve("claims.csv"), "id,member,diagnosis\n1,eve,=measles\n");
    Files.writeString(
        files.resolve("Sent.csv"),
        """
        JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate
        61,2,1,611,m-611,2026-01-15 15:04:07
        61,2,1,612,m-612,2026-01-15 15:04:07
        61,2,1,505,eve,2026-01-15 15:04:07
        62,2,1,505,someone-else,2026-02-15 15:04:07
        61,2,1,510,hal,2026-01-15 15:04:07
        """);
    history.run("load", "files").expectStatus(4);
    history.load(
        List.of(
            history
                .createRow("subscribers")
                .with("SubscriberID", 505L)
                .with("SubscriberKey", "eve")
                .with("EmailAddress", "eve@new.example")));
  }

  @Test
  void erasesByAddressAndByKeyFromEveryTableAndProvesIt() {
    Result result =
        history
            .run(
                "erase",
                "ADA@example.com",
                "bob",
                "bbo",
                "--reference",
                "DSR-17",
                "--format",
                "json")
            .expectStatus(0);

    JsonNode receipt = result.parseJson();
    assertThat(List.of(receipt.get("matched").asInt(), receipt.get("unmatched").asInt()))
        .containsExactly(2, 1);
    assertThat(receipt.get("tables").toString())
        .isEqualTo("{\"entries\":2,\"sms\":4,\"subscribers\":2}");
    assertThat(receipt.get("searched_tables").toString())
        .contains("entries", "last_opens", "claims");
    assertThat(receipt.get("skipped_tables").toString()).contains("jobs", "senders");
    assertThat(result.out()).doesNotContain("bbo", "bob", "@", "unmatched_keys");
    assertThat(result.err()).contains("Unmatched: bbo");
    assertThat(queryCsv("SELECT count(*) FROM sms WHERE SubscriberID IN (501, 502)"))
        .endsWith("\n0\n");
    assertThat(queryCsv("FROM entries")).doesNotContain("ada", "bob");
    assertThat(queryCsv("FROM senders")).contains("ada@example.com");
    for (String key : List.of("ada", "bob@example.com", "+33 6 00 00 00 01")) {
      JsonNode erasure =
          history
              .run("audit", "--subject", key, "--format", "json")
              .expectStatus(0)
              .parseJson()
              .get(0);
      assertThat(erasure.get("reference").asText()).isEqualTo("DSR-17");
      for (String field : List.of("receipt", "erased_at", "off_disks_by")) {
        assertThat(erasure.get(field)).as(field).isEqualTo(receipt.get(field));
      }
      assertThat(erasure.get("completed_at").isNull()).isFalse();
    }
    assertThat(history.run("audit", "--subject", "fay", "--format", "json").parseJson()).isEmpty();
    assertThat(history.run("audit").out()).contains("DSR-17").doesNotContain("ada");
  }

  @Test
  void erasesKeyListWithNoBreakSpaceAndKeysThatAreOtherPersonAddresses() {
    String list =
        "SubscriberKey,RequestedOn\nm-611,2026-12-20\nSubscriberKey\nm-612\u00a0\ngus@example.com\n33600000007\n";

    Result result =
        history.runWithInput(list.getBytes(UTF_8), "erase", "--file", "-").expectStatus(0);

    assertThat(result.out()).contains("4 matched, 0 unmatched");
    assertThat(result.err()).contains("Related key, not included: gus\n");
    assertThat(queryCsv("FROM sent")).doesNotContain("m-61");
    assertThat(queryCsv("SELECT SubscriberID FROM subscribers"))
        .contains("507")
        .doesNotContain("508", "509");
    assertThat(previewErasure("gus@example.com", "33600000007").get("matched").asInt())
        .as("keys that match when the erasure is repeated")
        .isZero();
  }

  @Test
  void completesInterruptedErasureThatHasDeletedLinkingRow() {
    KafkaMetadataStore metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
    Instant now = history.getRuntime().getClock().instant();
    Map<SubjectNames.Kind, List<String>> identifiers =
        Map.of(
            SubjectNames.Kind.KEY,
            List.of("hal"),
            SubjectNames.Kind.SUBSCRIBER_ID,
            List.of("510"),
            SubjectNames.Kind.EMAIL_ADDRESS,
            List.of("hal@example.com"));
    new Loader(history.getRuntime(), Progress.NONE)
        .run(
            WriteOperation.ERASE,
            writer -> {
              writer.flush();
              ErasureLog.recordRequest(
                  metadataStore,
                  new ErasureLog.NewRequest(
                      UUID.randomUUID(),
                      WriteOperation.getLastId(metadataStore),
                      identifiers,
                      new Erasure(now, Map.of()),
                      null,
                      AuditEntry.of(now, "tester", "erase", "not completed")));
              writer.erase(history.createRow("subscribers").with("SubscriberID", 510L));
            });
    assertThat(history.run("audit", "--subject", "hal").err()).contains("interrupted", "1 in sent");

    JsonNode receipt =
        history.run("erase", "hal@example.com", "--format", "json").expectStatus(0).parseJson();

    assertThat(receipt.get("tables").toString()).isEqualTo("{\"sent\":1,\"sms\":1}");
    assertThat(history.getLongview().getErasureService().listErasures("hal").value())
        .hasSize(2)
        .noneMatch(SubjectErasure::isIncomplete);
  }

  @Test
  void refusesSharedAddressAndInvalidReferenceWithoutWriting() {
    String loadsBefore = history.run("loads").out();

    for (String command : List.of("erase", "subscriber", "export-subject")) {
      assertThat(history.run(command, "family@example.com").expectStatus(2).err())
          .contains("family@example.com: cy, dee");
    }
    for (String reference : List.of("Request of Fay@example.com.", "two\nlines", " ")) {
      assertThat(history.run("erase", "fay", "--reference", reference).expectStatus(2).err())
          .contains("The reference");
    }

    assertThat(history.run("loads").out()).isEqualTo(loadsBefore);
  }

  @Test
  void previewsSubjectsAndSharedRowsWithoutWriting() {
    String loadsBefore = history.run("loads").out();

    JsonNode preview = previewErasure("cy");

    assertThat(preview.get("tables").toString()).isEqualTo("{\"subscribers\":1}");
    assertThat(preview.get("unattributed_rows").toString()).isEqualTo("{\"entries\":1}");
    assertThat(preview.get("related_keys").toString()).isEqualTo("[\"dee\"]");
    assertThat(previewErasure("cy", "--include-shared").get("tables").toString())
        .isEqualTo("{\"entries\":1,\"subscribers\":1}");
    assertThat(previewErasure("family@example.com", "cy", "dee").get("rows").asInt()).isEqualTo(3);
    assertThat(history.run("erase", "eve@example.com", "--dry-run").out())
        .contains("eve@example.com, the email address of eve", "Nothing was erased");
    assertThat(history.run("loads").out()).isEqualTo(loadsBefore);
  }

  @Test
  void listsOnlyOwnEventsAndFindsPersonWithoutEvents() {
    assertThat(
            history
                .run("subscriber", "0033600000005", "--format", "json")
                .parseJson()
                .findValuesAsText("JobID"))
        .containsExactly("61");

    JsonNode rows =
        history.run("subscriber", " FAY\u00a0", "--format", "json").expectStatus(0).parseJson();

    assertThat(rows).hasSize(1);
    assertThat(rows.get(0).get("event").asText()).isEqualTo("listed");
    assertThat(rows.get(0).get("SubscriberID").asInt()).isEqualTo(506);
  }

  @Test
  void exportsEveryTableAsJsonOrZipAndAuditsIt() throws IOException {
    Result masked = history.run("export-subject", "eve", "--reference", "DSR-18").expectStatus(0);
    history
        .run("export-subject", "eve@new.example", "--reveal", "--out", "eve.zip")
        .expectStatus(0);

    JsonNode export = masked.parseJson();
    assertThat(export.get("sent").findValuesAsText("JobID")).containsExactly("61");
    assertThat(export.get("subscribers.earlier").findValuesAsText("EmailAddress"))
        .containsExactly("eve@example.com");
    assertThat(export.get("_rejects").findValuesAsText("Mobile")).containsExactly("rejected");
    assertThat(export.get("claims").findValuesAsText("diagnosis")).containsExactly("****");
    assertThat(export.get("clicks")).isEmpty();
    assertThat(masked.err()).contains("claims are masked");
    Map<String, String> files = readZip(Files.readAllBytes(directory.resolve("eve.zip")));
    assertThat(files)
        .containsEntry("claims.csv", "id,member,diagnosis\n1,eve,'=measles\n")
        .hasSameSizeAs(export);
    assertThat(history.getLongview().getAdminService().listAuditEntries().value())
        .anyMatch(
            entry -> entry.action().equals("export subject") && "DSR-18".equals(entry.reference()))
        .anyMatch(entry -> entry.action().equals("reveal") && "claims".equals(entry.table()));
    history.run("export-subject", "eve", "--out", "eve.csv").expectStatus(2);
    history.run("export-subject", "\u00a0").expectStatus(2);
  }

  @Test
  void exportsAndErasesOnlyOwnDeadLetterOfProducer() {
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    for (String key : List.of("m-9", "m-96")) {
      String json =
          "{\"JobID\": \"x\", \"SubscriberKey\": \"%s\", \"friend\": \"zoe\"}".formatted(key);
      String topic = kafkaRuntime.getKafkaClients().getTopics().getInputTopic("opens");
      kafkaRuntime.getTopologyClient().send(new ProducerRecord<>(topic, json.getBytes(UTF_8)));
    }
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(() -> assertThat(listRejectedKeys()).contains("m-9", "m-96"));

    Result export = history.run("export-subject", "m-9").expectStatus(0);
    history.run("erase", "m-9").expectStatus(0);

    assertThat(export.parseJson().get("_rejects").findValuesAsText("SubscriberKey"))
        .containsExactly("m-9");
    assertThat(export.out()).doesNotContain("zoe");
    assertThat(export.err()).contains("without their original text").doesNotContain("malformed");
    assertThat(listRejectedKeys()).contains("m-96").doesNotContain("m-9");
  }

  private List<String> listRejectedKeys() {
    return history.run("rejects", "--format", "json").parseJson().findValuesAsText("SubscriberKey");
  }

  @Test
  void servesPreviewExportAndProofByRole() {
    try (RunningService service = RunningService.start(history, directory)) {
      assertThat(service.post(READ_TOKEN, "api/export-subject?reveal=true", "eve").statusCode())
          .isEqualTo(403);
      assertThat(service.post(READ_TOKEN, "api/export-subject", "eve\n").body())
          .contains("****", "eve@new.example");
      assertThat(
              service
                  .post(READ_TOKEN, "api/export-subject?format=csv", "eve")
                  .headers()
                  .firstValue("Content-Type"))
          .contains("application/zip");
      assertThat(service.post(READ_TOKEN, "api/export-subject?limit=1", "eve").statusCode())
          .isEqualTo(400);
      assertThat(service.post(READ_TOKEN, "api/audit/subject", "eve").body()).isEqualTo("[]\n");
      JsonNode preview =
          Json.read(
              service.post(WRITE_TOKEN, "api/erase?dry_run=true", "fay\nfya\n").body(),
              JsonNode.class);
      assertThat(preview.get("unmatched_keys").toString()).isEqualTo("[\"fya\"]");
      assertThat(queryCsv("FROM subscribers")).contains("fay");
    }
  }

  private JsonNode previewErasure(String... arguments) {
    return history
        .run(
            Stream.concat(Stream.of("erase", "--dry-run", "--format", "json"), Stream.of(arguments))
                .toArray(String[]::new))
        .expectStatus(0)
        .parseJson();
  }

  private String queryCsv(String sql) {
    return history.run("sql", sql, "--format", "csv").expectStatus(0).out();
  }

  private static Map<String, String> readZip(byte[] bytes) throws IOException {
    Map<String, String> contentsByName = new HashMap<>();
    try (ZipInputStream zip = new ZipInputStream(new ByteArrayInputStream(bytes))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        contentsByName.put(entry.getName(), new String(zip.readAllBytes(), UTF_8));
      }
    }
    return contentsByName;
  }
}
