package dev.longview.server;

import static dev.longview.interop.TestEnvironment.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.table.Row;
import dev.longview.server.metrics.Health;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.Exports;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.avro.Schema;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Tests services on an external broker and schema registry. Each test has its own topic prefix. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ClusterServiceTest {
  private static final String WATCH_LEADER_METRIC = "longview_duty_held{duty=\"watch.drop\"}";

  private final LocalSchemaRegistry schemas = new LocalSchemaRegistry();
  private RegistryEndpoint registry = new RegistryEndpoint(schemas, 0);
  private EmbeddedBroker broker;

  @BeforeAll
  void startBroker(@TempDir Path directory) {
    broker = EmbeddedBroker.start(directory);
  }

  @AfterAll
  void stopCluster() {
    registry.close();
    broker.close();
  }

  @Test
  void pollsDirectoryOnOneInstanceAndFailsOverToTheOther(@TempDir Path directory)
      throws IOException {
    Path watchedDirectory = Files.createDirectory(directory.resolve("drop"));
    String settings =
        formatSettings("pair.")
            + "sources: {files: {drop: {root: '%s'}}}\n".formatted(watchedDirectory)
            + "service: {watch: drop, settle: 1 second}";
    try (TestHistory secondHistory = new TestHistory(directory.resolve("two"), settings);
        TestHistory firstHistory = new TestHistory(directory.resolve("one"), settings);
        RunningService firstService = RunningService.start(firstHistory, directory)) {
      await().until(() -> firstService.readMetric(WATCH_LEADER_METRIC) == 1);
      try (RunningService secondService = RunningService.start(secondHistory, directory)) {
        Files.writeString(watchedDirectory.resolve("Sent_1.csv"), Exports.of(1, 3));
        await()
            .until(() ->
                WriteOperation.listAll(secondHistory.getRuntime().getReadModel().getMetadataStore())
                    .stream()
                    .anyMatch(WriteOperation::hasSucceeded));
        assertThat(
                firstService.readMetric(WATCH_LEADER_METRIC)
                    + secondService.readMetric(WATCH_LEADER_METRIC))
            .isEqualTo(1);

        firstService.close();
        firstHistory.close();
        Files.writeString(watchedDirectory.resolve("Sent_2.csv"), Exports.of(2, 4));

        await().until(() -> secondHistory.queryRows("sent").size() == 7);
        assertThat(secondService.readMetric(WATCH_LEADER_METRIC)).isEqualTo(1);
        assertThat(
                WriteOperation.listAll(
                    secondHistory.getRuntime().getReadModel().getMetadataStore()))
            .hasSize(2);
      }
    }
  }

  @Test
  void toleratesRegistryOutageButExitsWhenStreamsFails(@TempDir Path directory) {
    try (TestHistory history = new TestHistory(directory, formatSettings("alone."));
        RunningService service = RunningService.start(history, directory)) {
      KafkaClients kafkaClients = history.getRuntime().getKafkaRuntime().getKafkaClients();
      Row openRow = Events.createOpen(1, 1, 0).toRow();
      Schema producerSchema =
          new Schema.Parser().parse(AvroSchemas.of(openRow.getTable()).toString());
      producerSchema.addProp("producer", "another");
      int schemaId = schemas.register("producer-value", producerSchema);
      int port = registry.getUrl().getPort();

      registry.close();
      sendRecord(
          kafkaClients,
          kafkaClients.getTopics().getInputTopic("opens"),
          WireFormat.encode(schemaId, openRow));
      await().until(() -> service.get("", "health/ready").body().contains("schema registry"));
      assertThat(service.get("", "health/live").statusCode()).isEqualTo(200);
      assertThat(service.readMetric("longview_input_lag_records{topic=\"alone.input.opens\"}"))
          .isOne();
      registry = new RegistryEndpoint(schemas, port);

      await().ignoreExceptions().until(() -> history.queryRows("opens").size() == 1);
      await().until(() -> service.get("", "health/ready").statusCode() == 200);

      sendRecord(
          kafkaClients, kafkaClients.getTopics().getKeyedTopic(), "not a batch".getBytes(UTF_8));

      assertThat(service.awaitExit()).isEqualTo(1);
      assertThat(service.getOutput()).contains("The pipeline stopped");
      Health health = new Health(history.getRuntime().getDamageGuard());
      health.markStarted(history.getRuntime().getKafkaRuntime());
      assertThat(health.findLivenessFailure()).contains("Kafka Streams has stopped");
    }
  }

  private String formatSettings(String prefix) {
    return """
    kafka: {bootstrap.servers: "%s"}
    registry: {url: "%s"}
    topics: {prefix: %s, partitions: 2}
    """
        .formatted(broker.getBootstrapServers(), registry.getUrl(), prefix);
  }

  private static void sendRecord(KafkaClients kafkaClients, String topic, byte[] value) {
    try (KafkaProducer<byte[], byte[]> producer = kafkaClients.createProducer()) {
      KafkaClients.await(producer.send(new ProducerRecord<>(topic, value)));
    }
  }
}
