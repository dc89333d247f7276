package dev.longview.service.ingest.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.json.Json;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.IncompleteEvent;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each test has its own jobs and people. */
class IdentityTest {
  private static final String ALL_IDS =
      "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate\n";

  @TempDir static Path directory;
  private static TestHistory history;

  @BeforeAll
  static void openHistory() {
    history = new TestHistory(directory, "");
  }

  @AfterAll
  static void closeHistory() {
    history.close();
  }

  @Test
  void resolvesFivetranOpenInEitherOrder() throws IOException {
    String sends =
        ALL_IDS
            + "%1$d,2,1,%1$d1,m-%1$d1,2026-01-15 15:04:07\n%1$d,2,1,%1$d2,m-%1$d2,2026-01-15 15:04:07\n";
    String header = "event_type,batch_id,event_date,send_id,subscriber_key,_fivetran_deleted\n";
    String open = "Open,1,2026-01-15T15:04:07,%1$d,m-%1$d2,FALSE\n";
    load("sent", sends.formatted(61));
    load("event", header + open.formatted(61) + open.formatted(62));
    assertThat(query("SELECT ListID, SubscriberID < 0 FROM opens WHERE JobID = 62"))
        .containsExactly("-1,true");

    JsonNode summary = load("sent", sends.formatted(62));

    for (String table : List.of("opens", "open_events", "last_opens")) {
      assertThat(
              query(
                  "SELECT JobID, ListID, BatchID, SubscriberID FROM "
                      + table
                      + " WHERE JobID IN (61, 62)"))
          .containsExactlyInAnyOrder("61,2,1,612", "62,2,1,622");
    }
    assertThat(formatCounts(summary)).isEqualTo("2 inserted, 0 updated, 0 duplicate");
  }

  @Test
  void replacesPaddedSendsAndRestoresThemOnUndo() throws IOException {
    String sends =
        ALL_IDS
            + IntStream.rangeClosed(1, 4)
                .mapToObj(n -> "1,IDS,50%1$d,k%1$d,1/5/2026 9:00:0%1$d AM\n".formatted(n))
                .collect(Collectors.joining());
    String sql = "SELECT ListID > 0, count(*) FROM sent WHERE JobID = 1 GROUP BY 1";
    load("sent", sends.replace("IDS", "0,0"));

    JsonNode summary = load("sent", sends.replace("IDS", "12,1"));

    assertThat(query(sql)).containsExactly("true,4");
    assertThat(formatCounts(summary)).isEqualTo("0 inserted, 4 updated, 0 duplicate");
    history.run("undo", summary.required("load").asText(), "--confirm").expectStatus(0);
    assertThat(query(sql)).containsExactly("false,4");
  }

  @Test
  void keepsPeopleWithFillerIdApartAndErasesOnlyOne() throws IOException {
    String sends =
        ALL_IDS
            + """
            11,0,1,0,ada,2026-01-05T09:00:00Z
            11,0,1,0,bob,2026-01-05T09:00:01Z
            11,0,1,0,cy,2026-01-05T09:00:02Z
            12,0,1,0,bob,2026-01-06T09:00:00Z
            13,0,1,0,cy,2026-01-06T10:00:00Z
            """;
    String sql = "SELECT SubscriberKey FROM sent WHERE JobID IN (11, 12, 13)";
    load("sent", sends);
    assertThat(query(sql)).hasSize(5);

    history.run("erase", "ada").expectStatus(0);

    JsonNode reload = load("sent", sends.replace(",0,1,0,", ",,1,,"));
    assertThat(query(sql)).containsExactlyInAnyOrder("bob", "bob", "cy", "cy");
    assertThat(formatCounts(reload)).isEqualTo("0 inserted, 0 updated, 4 duplicate");
  }

  @Test
  void treatsSubscriberIdSharedByPeopleAsMissing() throws IOException {
    load(
        "opens",
        ALL_IDS + "21,9,9,9,dee,2026-01-05T09:00:00Z\n21,9,9,9,eve,2026-01-05T09:00:01Z\n");
    load("opens", ALL_IDS + "21,3,4,211,DEE,2026-01-05T09:00:00Z\n");

    for (String table : List.of("opens", "open_events", "last_opens")) {
      assertThat(
              query(
                  "SELECT SubscriberKey, ListID, greatest(SubscriberID, 0) FROM "
                      + table
                      + " WHERE JobID = 21"))
          .containsExactlyInAnyOrder("DEE,3,211", "eve,-1,0");
    }
  }

  @Test
  void takesSubscriberIdFromSubscribersOnlyWhileThereIsOne() throws IOException {
    String sql = "SELECT JobID, greatest(SubscriberID, 0) FROM last_opens WHERE JobID IN (31, 32)";
    load("opens", ALL_IDS + "31,,,,fay,2026-01-05T09:00:00Z\n");
    load("subscribers", "SubscriberID,SubscriberKey\n311,Fay\n");
    assertThat(query(sql)).containsExactly("31,311");

    load("opens", ALL_IDS + "32,1,1,311,,2026-01-04T09:00:00Z\n");
    load("subscribers", "SubscriberID,SubscriberKey\n312,fay\n");

    assertThat(query(sql)).containsExactlyInAnyOrder("31,0", "32,311");
  }

  @Test
  void mergesColumnsOfDataViewAndExtractInEitherOrder() throws IOException {
    String dataView =
        """
        AccountID,OYBAccountID,JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate,Domain,TriggererSendDefinitionObjectID
        7002,,JOB,12,1,411,gus,1/5/2026 9:00:00 AM,gmail.com,aaaa-cart-1
        7000,7002,JOB,12,1,412,hal,1/5/2026 9:00:00 AM,gmail.com,
        7000,,JOB,12,1,413,ida,1/5/2026 9:00:00 AM,,
        """;
    String extract =
        """
        ClientID,SendID,SubscriberKey,SubscriberID,ListID,EventDate,EventType,BatchID,TriggeredSendExternalKey
        7002,JOB,gus,411,12,1/5/2026 9:00:00 AM,Sent,1,cart
        7002,JOB,hal,412,12,1/5/2026 9:00:00 AM,Sent,1,
        7002,JOB,ida,413,12,1/5/2026 9:00:00 AM,Sent,1,
        """;
    load("sent", dataView.replace("JOB", "41"));
    String bothJobs =
        extract.replace("JOB", "41") + extract.replace("JOB", "42").replaceFirst(".*\n", "");
    assertThat(formatCounts(load("sent", bothJobs)))
        .isEqualTo("3 inserted, 1 updated, 2 duplicate");
    load("sent", dataView.replace("JOB", "42"));

    for (int jobId : List.of(41, 42)) {
      assertThat(
              query(
                  "SELECT SubscriberKey, AccountID, OYBAccountID, Domain, TriggererSendDefinitionObjectID, TriggeredSendCustomerKey FROM sent WHERE JobID = "
                      + jobId))
          .containsExactlyInAnyOrder(
              "gus,7002,,gmail.com,aaaa-cart-1,cart", "hal,7000,7002,gmail.com,,", "ida,7000,,,,");
    }
    load(
        "sent",
        ALL_IDS.replace("\n", ",Domain\n") + "41,12,1,411,gus,1/5/2026 9:00:00 AM,example.com\n");
    assertThat(
            query(
                "SELECT Domain, TriggeredSendCustomerKey FROM sent WHERE JobID = 41 AND SubscriberID = 411"))
        .containsExactly("example.com,cart");
  }

  @Test
  void resolvesAndMergesProducersEventsWithoutWriteOperation() throws IOException {
    load(
        "sent",
        ALL_IDS.replace("\n", ",Domain\n") + "51,2,1,511,jo,2026-01-05T09:00:00Z,example.com\n");
    String event =
        "{\"JobID\": 51, \"SubscriberKey\": \"jo\", \"EventDate\": \"2026-01-05T09:00:00Z\"%s}";
    String ids = ", \"ListID\": 2, \"BatchID\": 1, \"SubscriberID\": 511, \"AccountID\": 7";
    MetadataStore metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
    long lastLoadId = WriteOperation.getLastId(metadataStore);
    ProducerFixture producer = new ProducerFixture(history);

    producer.sendEvents(
        Map.of(
            "sent",
            List.of(event.formatted(ids), event.formatted("")),
            "clicks",
            List.of(event.formatted(""))));
    producer.sendEvents(
        Map.of(
            "sent", List.of(event.formatted(ids.replace("\"AccountID\": 7", "\"ClientID\": 8")))));
    producer.reconcileEvents();

    assertThat(query("SELECT AccountID, Domain FROM sent WHERE JobID = 51"))
        .containsExactly("7,example.com");
    assertThat(query("SELECT ListID, BatchID, SubscriberID FROM clicks WHERE JobID = 51"))
        .containsExactly("2,1,511");
    assertThat(WriteOperation.getLastId(metadataStore)).isEqualTo(lastLoadId);
  }

  @Test
  void countsProvisionalRowsInAnswers() throws IOException {
    load("subscribers", "SubscriberID,SubscriberKey\n911,ned\n912,ned\n");
    load(
        "sent",
        ALL_IDS
            + "91,2,1,912,ned,2026-01-05T09:00:00Z\n92,,,,ned,2026-01-06T09:00:00Z\n92,,,,ned,2026-01-07T09:00:00Z\n");
    load(
        "opens",
        ALL_IDS
            + "92,,,,ned,2026-01-06T10:00:00Z\n92,,,,ned,2026-01-06T11:00:00Z\n92,,,,ned,2026-01-07T10:00:00Z\n");

    assertThat(query("SELECT sent, unique_opens FROM send_summary WHERE JobID = 92"))
        .containsExactly("2,2");
    assertThat(
            query(
                "SELECT SubscriberID, sends, day(last_open) FROM subscriber_summary WHERE SubscriberKey = 'ned'"))
        .containsExactly("912,3,7");
    assertThat(
            query("SELECT count(*) FROM engagement WHERE SubscriberKey = 'ned' AND event = 'sent'"))
        .containsExactly("3");
    assertThat(
            query(
                "SELECT count(*) FROM opens JOIN sent USING (JobID, ListID, BatchID, SubscriberID) WHERE JobID = 92"))
        .containsExactly("2");
  }

  @Test
  void resolvesAndCountsVariantsOfOneKeyAsOnePerson() throws IOException {
    load(
        "opens",
        ALL_IDS
            + "95,,,,zoe\u0308,2026-01-05T10:00:00Z\n95,,,,\"ZO\u00CB \",2026-01-05T10:00:00Z\n");
    load(
        "sent",
        ALL_IDS
            + "95,2,1,951,zo\u00EB,2026-01-05T09:00:00Z\n96,2,1,952,Zoe\u0308,2026-01-06T09:00:00Z\n");

    assertThat(query("SELECT SubscriberID FROM open_events WHERE JobID = 95"))
        .containsExactly("951");
    assertThat(query("SELECT sends, opens FROM subscriber_summary WHERE SubscriberKey ILIKE 'zo%'"))
        .containsExactly("2,1");
  }

  @Test
  void completesReplacementAfterInterruptedLoad() throws IOException {
    load("sent", ALL_IDS + "71,,,,kim,2026-01-05T09:00:00Z\n");
    Row send =
        history
            .createRow("sent")
            .with("JobID", 71)
            .with("ListID", 2)
            .with("BatchID", 1)
            .with("SubscriberID", 711)
            .with("SubscriberKey", "kim")
            .with("EventDate", Instant.parse("2026-01-05T09:00:00Z"));
    assertThatThrownBy(() ->
            new Loader(history.getRuntime(), Progress.NONE)
                .run(
                    WriteOperation.LOAD,
                    writer -> {
                      writer.accept(send);
                      writer.flush();
                      throw new LongviewException("interrupted");
                    }))
        .hasMessage("interrupted");

    history.load(List.of());

    assertThat(query("SELECT SubscriberID FROM sent WHERE JobID = 71")).containsExactly("711");
  }

  @Test
  void replacesFillersThatFormat1Stored() {
    new Loader(history.getRuntime(), Progress.NONE)
        .run(
            WriteOperation.LOAD,
            writer -> {
              for (String table : List.of("opens", "last_opens")) {
                writer.overwrite(
                    history
                        .createRow(table)
                        .with("JobID", 97)
                        .with("ListID", 0)
                        .with("BatchID", 0)
                        .with("SubscriberID", 971)
                        .with("SubscriberKey", "pat")
                        .with("EventDate", Instant.parse("2026-01-05T09:00:00Z")),
                    null);
              }
            });

    for (String table : List.of("opens", "open_events", "last_opens")) {
      assertThat(query("SELECT ListID, BatchID, SubscriberID FROM " + table + " WHERE JobID = 97"))
          .containsExactly("-1,-1,971");
    }
  }

  @Test
  void migratesIncompleteEventsOfFormat1() throws IOException {
    KafkaMetadataStore metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
    String entry =
        """
        {"table": "bounces", "reason": "SEND_NOT_FOUND", "kept_at": "2026-01-06T00:00:00Z",
         "values": {"JobID": "81", "BatchID": "1", "EventDate": "1767690000000", "%s": "%s"}}
        """;
    metadataStore.putAll(
        MetadataTypes.INCOMPLETE_EVENT,
        Map.of(
            "a", Json.read(entry.formatted("SubscriberKey", "lee"), IncompleteEvent.class),
            "b", Json.read(entry.formatted("SubscriberKey", "max"), IncompleteEvent.class),
            "c", Json.read(entry.formatted("BounceType", "keyless"), IncompleteEvent.class)));

    load("sent", ALL_IDS + "81,2,1,811,lee,2026-01-05T09:00:00Z\n");

    assertThat(query("SELECT SubscriberKey, ListID FROM bounces WHERE JobID = 81"))
        .containsExactlyInAnyOrder("lee,2", "max,-1");
    assertThat(metadataStore.getAll(MetadataTypes.INCOMPLETE_EVENT)).isEmpty();
    assertThat(history.run("rejects", "--format=json").out()).contains("keyless");
  }

  private static JsonNode load(String table, String csv) throws IOException {
    Path file =
        Files.writeString(
            Files.createTempDirectory(directory, "input").resolve(table + ".csv"), csv);
    return history
        .run("load", file.toString(), "--zone=-06:00", "--format=json")
        .expectStatus(0)
        .parseJson();
  }

  private static List<String> query(String sql) {
    return history
        .run("sql", sql, "--format=csv", "--exact")
        .expectStatus(0)
        .out()
        .lines()
        .skip(1)
        .toList();
  }

  private static String formatCounts(JsonNode summary) {
    return Stream.of("inserted", "updated", "duplicate")
        .map(name -> summary.required(name) + " " + name)
        .collect(Collectors.joining(", "));
  }
}
