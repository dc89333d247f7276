package dev.longview.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The life cycle of the on-demand tables in an embedded history. */
class OnDemandTablesTest {
  private static final Instant NOW = Instant.parse("2026-07-01T12:00:00Z");
  private static final String YAML = "topics: {partitions: 1}\n";
  private static final String SMS_HEADER =
      "MobileMessageTrackingID,CreateDateTime,ModifiedDateTime,MID,Mobile,SubscriberKey,MessageText,Delivered\n";
  private static final String SMS =
      SMS_HEADER
          + """
          1,2026-06-01 10:00:00,2026-06-01 10:00:00,9,447700900123,ada,Hello Ada,False
          2,2026-06-02 10:00:00,2026-06-02 10:00:00,9,+44 7700 900123,,STOP,True
          3,2026-06-02 10:00:00,2026-06-02 10:00:00,9,447700900456,bob,Hello Bob,False
          4,2026-06-03 10:00:00,2026-06-03 10:00:00,9,447700900789,,Who is this,True
          5,2024-06-03 10:00:00,2024-06-03 10:00:00,9,447700900456,bob,Expired,True
          """;

  @TempDir Path directory;

  @Test
  void addsTablesAtFirstWriteAndTreatsThemLikeOthers() throws IOException {
    Path files = Files.createDirectory(directory.resolve("files"));
    Files.writeString(directory.resolve("Jobs.csv"), "JobID,EmailName\n7,Winter\n");
    Files.writeString(files.resolve("a.csv"), SMS);
    Files.writeString(
        files.resolve("b.csv"),
        """
        MessageID,DeviceId,DateTimeSend,ContactKey
        31,D1,2026-06-01 10:00:00,ADA
        31,D2,2026-06-01 10:00:00,bob
        """);
    Files.writeString(
        files.resolve("c.csv"),
        """
        ListID,SubscriberKey,EmailAddress,Status
        2,ada,ada@example.com,active
        2,bob,bob@example.com,active
        """);
    Files.writeString(
        files.resolve("NotSent.csv"),
        """
        JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate,Reason
        7,2,1,,ada,2026-06-01 10:00:07,Held
        """);
    try (TestHistory history =
        new TestHistory(directory, YAML + "retention: 12 months").setClock(NOW)) {
      history.run("load", "Jobs.csv").expectStatus(0);
      checkUnusedTables(history);

      // The policy was stored while the tables were unused.
      history.restart(YAML);
      JsonNode load = history.run("load", "files", "--format", "json").expectStatus(0).parseJson();
      assertThat(load.get("inserted").asInt()).isEqualTo(9);
      assertThat(load.get("expired").asInt()).isEqualTo(1);
      assertThat(listTopics(history))
          .contains("longview.history.sms_messages")
          .doesNotContain("longview.input.sms_messages", "longview.history.journeys");
      assertThat(history.getLongview().getStatusService().getStatus().value().isHealthy()).isTrue();

      history
          .run("load", "files/NotSent.csv", "--from", "2026-01-01", "--to", "2026-07-01")
          .expectStatus(0);
      assertThat(
              history
                  .getLongview()
                  .getStatusService()
                  .getStatus()
                  .value()
                  .getTable("not_sent")
                  .coveredDays())
          .isEqualTo(new Days(LocalDate.of(2026, 5, 3), LocalDate.of(2026, 6, 29)));

      checkUndo(history);
      checkErasure(history);
      history.run("verify").expectStatus(0);
      history.run("backup", "backup").expectStatus(0);
    }
    try (TestHistory restored =
        new TestHistory(
                Files.createDirectory(directory.resolve("restored")),
                "topics: {partitions: 1, inputs: [journeys]}")
            .setClock(NOW)) {
      restored.run("restore", directory.resolve("backup").toString()).expectStatus(0);
      assertThat(query(restored, "SELECT MessageText FROM sms_messages ORDER BY 1"))
          .containsExactly("Hello Bob", "Welcome back");

      restored
          .getRuntime()
          .getKafkaRuntime()
          .getTopologyClient()
          .send(
              new ProducerRecord<>(
                  "longview.input.journeys",
                  "{\"VersionID\":\"v1\"}".getBytes(StandardCharsets.UTF_8)));
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() ->
              assertThat(query(restored, "SELECT VersionID FROM journeys")).containsExactly("v1"));
    }
  }

  private static void checkUnusedTables(TestHistory history) {
    assertThat(query(history, "SELECT count(*) FROM sms_messages")).containsExactly("0");
    assertThat(
            history
                .run("delta", "not_sent", "--since", "0", "--format", "json")
                .expectStatus(0)
                .parseJson())
        .isEmpty();
    history.run("export", "journeys", "export").expectStatus(0);
    assertThat(history.run("truncate", "journeys", "--confirm").expectStatus(2).err())
        .contains("Nothing has been written");
    history.run("load", "files", "--dry-run").expectStatus(0);

    for (TableDefinition table : BuiltInTables.ON_DEMAND) {
      assertThat(listTopics(history)).noneMatch(topic -> topic.endsWith("." + table.name()));
      assertThat(history.getRuntime().getReadModel().read(Snapshot::listTables))
          .doesNotContain(table);
      assertThat(
              history
                  .getRuntime()
                  .getKafkaRuntime()
                  .getMetadataStore()
                  .getAllById(MetadataTypes.REGISTRY)
                  .toString())
          .contains("history.jobs")
          .doesNotContain("history." + table.name());
    }
  }

  private void checkUndo(TestHistory history) throws IOException {
    Files.writeString(
        directory.resolve("receipts.csv"),
        SMS_HEADER + "3,2026-06-02 10:00:00,2026-06-02 11:00:00,9,,,,True\n");
    String loadId =
        history
            .run("load", "receipts.csv", "--format", "json")
            .expectStatus(0)
            .parseJson()
            .get("load")
            .asText();
    String sql = "SELECT Delivered FROM sms_messages WHERE SubscriberKey = 'bob'";
    assertThat(query(history, sql)).containsExactly("true");

    history.run("undo", loadId, "--confirm").expectStatus(0);
    assertThat(query(history, sql)).containsExactly("false");
  }

  private void checkErasure(TestHistory history) throws IOException {
    JsonNode export = history.run("export-subject", "ada@example.com").expectStatus(0).parseJson();
    assertThat(export.get("sms_messages").findValuesAsText("MessageText"))
        .containsExactlyInAnyOrder("Hello Ada", "STOP");

    JsonNode receipt =
        history
            .run("erase", "ada@example.com", "+44 7700 900789", "--format", "json")
            .expectStatus(0)
            .parseJson();
    assertThat(receipt.get("tables"))
        .isEqualTo(
            Json.read(
                """
                {"list_subscribers": 1, "not_sent": 1, "push_messages": 1, "sms_messages": 3}
                """,
                JsonNode.class));
    assertThat(query(history, "SELECT DISTINCT MessageText FROM sms_messages_versioned"))
        .containsExactly("Hello Bob");

    Files.writeString(
        directory.resolve("later.csv"),
        SMS_HEADER + "6,2026-07-01 08:00:00,,9,447700900123,ada,Welcome back,True\n");
    JsonNode reload =
        history
            .run("load", "files", "later.csv", "--range", "all", "--format", "json")
            .expectStatus(0)
            .parseJson();
    assertThat(reload.get("erased").asInt()).isEqualTo(6);
    assertThat(reload.get("inserted").asInt()).isEqualTo(1);
  }

  @Test
  void keepsDeclaredTableWithNameOfUnusedTable() throws IOException {
    Files.writeString(directory.resolve("Jobs.csv"), "JobID,EmailName\n7,Winter\n");
    Files.writeString(directory.resolve("sms_messages.csv"), "id,text\n1,mine\n");
    Files.writeString(directory.resolve("tracking.csv"), SMS);
    try (TestHistory history =
        new TestHistory(directory, YAML + "retention: 12 months").setClock(NOW)) {
      history.run("load", "Jobs.csv").expectStatus(0);

      // The policy of the built-in table, which counts from the event, must not expire undated
      // rows.
      history.restart(YAML + "tables: {sms_messages: {columns: {id: long, text: string}}}");
      history.run("load", "sms_messages.csv").expectStatus(0);
      assertThat(query(history, "FROM sms_messages")).containsExactly("1,mine");

      history.restart(YAML + "retention: 12 months");
      history.run("load", "Jobs.csv", "--range", "all").expectStatus(0);
      assertThat(history.run("load", "tracking.csv").expectStatus(2).err())
          .contains("is your own", "tables.sms_messages");
      assertThat(query(history, "FROM sms_messages")).containsExactly("1,mine");
    }
  }

  private static Set<String> listTopics(TestHistory history) {
    return KafkaClients.await(
        history.getRuntime().getKafkaRuntime().getKafkaClients().getAdmin().listTopics().names());
  }

  private static List<String> query(TestHistory history, String sql) {
    return history
        .run("sql", sql, "--format", "csv")
        .expectStatus(0)
        .out()
        .lines()
        .skip(1)
        .toList();
  }
}
