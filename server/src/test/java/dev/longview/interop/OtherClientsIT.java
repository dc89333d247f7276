package dev.longview.interop;

import static dev.longview.interop.Extracts.EVENT_COLUMNS;
import static dev.longview.interop.Extracts.LAST_WEEK;
import static dev.longview.interop.Extracts.formatCsvLine;
import static dev.longview.interop.Extracts.formatJsonEvent;
import static dev.longview.interop.Extracts.writeCsv;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.schema.avro.WireFormat;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.Counts;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests third-party producers and consumers of the topology's topics. Each test uses its own table.
 */
class OtherClientsIT {
  @TempDir private static Path directory;
  private static Stack stack;
  private static TestHistory history;
  private static KafkaClients kafkaClients;

  @BeforeAll
  static void startStack() {
    stack = Stack.start(directory);
    history = new TestHistory(directory, Installation.formatConfig(stack));
    kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
    history.getRuntime().getKafkaRuntime().getTopologyClient();
  }

  @AfterAll
  static void stopStack() {
    history.close();
    stack.close();
  }

  @Test
  void decodesHistoryWithConfluentClient() throws IOException {
    String file =
        writeCsv(
            directory.resolve("clicks.csv"),
            EVENT_COLUMNS + ",URL,IsUnique",
            20,
            n ->
                formatCsvLine(1, n, LAST_WEEK.plusSeconds(n))
                    + ",https://example.com/é😀"
                    + n
                    + ",True");
    history.run("load", file).expectStatus(0);
    String topic = kafkaClients.getTopics().getHistoryTopic("clicks");
    List<String> values =
        CommittedRecords.readAll(kafkaClients, topic).stream()
            .map(record -> Base64.getEncoder().encodeToString(record.value()))
            .toList();

    List<JsonNode> decoded = runConfluentClient("decode", topic, values);

    assertThat(decoded).hasSize(20);
    for (Map<String, Object> row : history.queryRows("clicks")) {
      assertThat(decoded)
          .filteredOn(click -> row.get("SubscriberID").equals(click.get("SubscriberID").asLong()))
          .singleElement()
          .satisfies(click -> assertDecodedEquals(row, click));
    }
  }

  @Test
  void acceptsConfluentRecordsBySchemaIdAndByGuid() throws IOException {
    String topic = kafkaClients.getTopics().getInputTopic("sent");
    List<JsonNode> byId =
        runConfluentClient("encode", topic, List.of(formatJsonEvent(1, 1, LAST_WEEK)));
    List<JsonNode> byGuid =
        runConfluentClient("encode-guid", topic, List.of(formatJsonEvent(1, 2, LAST_WEEK)));
    assertThat(byGuid.getFirst().has("header")).isTrue();

    try (var producer = kafkaClients.createProducer()) {
      for (JsonNode encoded : List.of(byId.getFirst(), byGuid.getFirst())) {
        var record = new ProducerRecord<byte[], byte[]>(topic, encoded.get("value").binaryValue());
        if (encoded.has("header")) {
          record.headers().add(WireFormat.VALUE_SCHEMA_HEADER, encoded.get("header").binaryValue());
        }
        KafkaClients.await(producer.send(record));
      }
    }

    TestEnvironment.await()
        .untilAsserted(() ->
            assertThat(history.queryRows("sent"))
                .containsExactlyInAnyOrder(
                    createExpectedRow(1, LAST_WEEK), createExpectedRow(2, LAST_WEEK)));
  }

  @Test
  void deduplicatesKcatEventsAgainstLoadedFiles() throws IOException {
    String kcat = TestEnvironment.findProgram("kcat");
    String file =
        writeCsv(
            directory.resolve("opens.csv"),
            EVENT_COLUMNS,
            100,
            n -> formatCsvLine(1, n, LAST_WEEK));
    history.run("load", file).expectStatus(0);
    // Subscribers 51 to 150, twice each, with record keys that librdkafka partitions by its own
    // hash.
    List<String> events =
        IntStream.range(0, 200)
            .mapToObj(n -> n + "|" + formatJsonEvent(1, 51 + n % 100, LAST_WEEK))
            .toList();
    String input = kafkaClients.getTopics().getInputTopic("opens");

    TestProcess.runWithInput(
        directory, events, kcat, "-P", "-b", stack.getBootstrapServers(), "-t", input, "-K|");

    assertThat(kafkaClients.fetchEndOffsets(kafkaClients.listPartitions(List.of(input))).values())
        .doesNotContain(0L);
    TestEnvironment.await()
        .until(() ->
            getOutcomeCounts("opens").countRowsRead() >= 300
                && history.queryRows("opens").size() >= 150);
    assertThat(history.queryRows("opens"))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.rangeClosed(1, 150).mapToObj(n -> createExpectedRow(n, LAST_WEEK)).toList());
    assertThat(
            CommittedRecords.readAll(
                kafkaClients, kafkaClients.getTopics().getHistoryTopic("opens")))
        .hasSize(150);
  }

  private static Counts getOutcomeCounts(String table) {
    return history
        .getRuntime()
        .getKafkaRuntime()
        .getTopologyClient()
        .getStreams()
        .getCountsByTable()
        .get(table);
  }

  private static Map<String, Object> createExpectedRow(long subscriberId, Instant eventTime) {
    return Map.of(
        "JobID",
        1L,
        "ListID",
        1L,
        "BatchID",
        1L,
        "SubscriberID",
        subscriberId,
        "SubscriberKey",
        "person-" + subscriberId,
        "EventDate",
        eventTime);
  }

  private static void assertDecodedEquals(Map<String, Object> row, JsonNode decoded) {
    decoded
        .propertyStream()
        .filter(cell -> !cell.getKey().equals("URLDigest"))
        .forEach(cell -> {
          Object expected = row.get(cell.getKey());
          assertThat(cell.getValue().asText())
              .as(cell.getKey())
              .isEqualTo(
                  String.valueOf(
                      expected instanceof Instant eventTime ? eventTime.toEpochMilli() : expected));
        });
    assertThat(decoded.fieldNames()).toIterable().containsAll(row.keySet());
  }

  private static List<JsonNode> runConfluentClient(String mode, String topic, List<String> lines) {
    String node = TestEnvironment.findProgram("node");
    String script = TestEnvironment.findConfluentScript();
    return TestProcess.runWithInput(
            directory, lines, node, script, mode, stack.getRegistryUrl().toString(), topic)
        .stream()
        .map(line -> Json.read(line, JsonNode.class))
        .toList();
  }
}
