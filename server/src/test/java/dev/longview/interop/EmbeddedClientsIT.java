package dev.longview.interop;

import static dev.longview.interop.Extracts.LAST_WEEK;
import static dev.longview.interop.Extracts.formatJsonEvent;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.testing.ExternalClient;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests third-party clients against a running embedded service, using the output of {@code
 * client-config}.
 */
class EmbeddedClientsIT {
  @TempDir private static Path directory;
  private static TestHistory history;
  private static RunningService service;

  @BeforeAll
  static void startService() {
    history = new TestHistory(directory, "");
    service = RunningService.start(history, directory);
  }

  @AfterAll
  static void stopService() {
    service.close();
    history.close();
  }

  @Test
  void connectsKcatOnlyWithPrintedConfig() throws IOException {
    String kcat = TestEnvironment.findProgram("kcat");
    String config = writeClientConfig("kcat");
    String broker = ExternalClient.loadSettings(history).get("bootstrap.servers");
    List<String> event = List.of(formatJsonEvent(1, 1, LAST_WEEK));

    TestProcess.runWithInput(
        directory, event, kcat, "-F", config, "-P", "-t", "longview.input.opens");

    TestEnvironment.await().until(() -> history.queryRows("opens").size() == 1);
    String topic = "longview.history.opens";
    assertThat(
            TestProcess.runWithInput(
                directory, List.of(), kcat, "-F", config, "-Ce", "-t", topic, "-f%t\\n"))
        .containsExactly(topic);
    try (TestProcess anonymous =
        new TestProcess(directory, Map.of(), List.of(kcat, "-L", "-m2", "-b", broker))) {
      assertThat(anonymous.awaitExit()).isNotZero();
    }
  }

  @Test
  void registersSchemaFromConfluentClientWithPrintedProperties() throws IOException {
    Topics topics = new Topics("longview.");
    List<String> encoded =
        TestProcess.runWithInput(
            directory,
            List.of(formatJsonEvent(1, 7, LAST_WEEK)),
            TestEnvironment.findProgram("node"),
            TestEnvironment.findConfluentScript(),
            "encode",
            writeClientConfig("java"),
            topics.getInputTopic("sent"));
    byte[] value = Json.read(encoded.getFirst(), JsonNode.class).get("value").binaryValue();

    try (KafkaClients kafkaClients =
            new KafkaClients(ExternalClient.loadSettings(history), topics);
        var producer = kafkaClients.createProducer()) {
      KafkaClients.await(producer.send(new ProducerRecord<>(topics.getInputTopic("sent"), value)));
    }

    TestEnvironment.await().until(() -> !history.queryRows("sent").isEmpty());
    assertThat(history.queryRows("sent").getFirst()).containsEntry("SubscriberID", 7L);
  }

  private static String writeClientConfig(String client) throws IOException {
    String output = history.run("client-config", "--client", client).expectStatus(0).out();
    return Files.writeString(Files.createTempFile(directory, client, ".conf"), output).toString();
  }
}
