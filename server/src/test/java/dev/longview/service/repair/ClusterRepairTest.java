package dev.longview.service.repair;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.embedded.Ports;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.interop.TestEnvironment;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.table.Row;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.storage.record.DamagedHistoryException;
import dev.longview.testing.Events;
import dev.longview.testing.Events.Event;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests the repair of a cluster that has lost records, and commands that must not modify a cluster.
 */
@Timeout(300)
@Tag("slow")
class ClusterRepairTest {
  private static final List<Event> EVENTS = Events.generateRandom(new Random(19), 600);

  private final RegistryEndpoint registry = new RegistryEndpoint(new LocalSchemaRegistry(), 0);
  private final int port = Ports.findFree();
  @TempDir Path directory;
  private EmbeddedBroker broker;

  @BeforeEach
  void writeHistory() {
    broker = EmbeddedBroker.start(directory.resolve("broker"), port, Map.of());
    try (TestHistory history = openInstance("first", "retention: 100 years")) {
      history.load(listRows(EVENTS.subList(0, 300)));
    }
  }

  @AfterEach
  void stopCluster() {
    registry.close();
    broker.close();
  }

  @Test
  void repairsRolledBackLogsFromEachReadModel() throws IOException {
    // The broker later restarts from this copy of its files, which simulates an unclean leader
    // election.
    broker.close();
    try (Stream<Path> files = Files.walk(directory.resolve("broker"))) {
      for (Path file : files.toList()) {
        Files.copy(
            file,
            directory
                .resolve("older")
                .resolve(directory.resolve("broker").relativize(file))
                .normalize());
      }
    }
    broker = EmbeddedBroker.start(directory.resolve("broker"), port, Map.of());
    try (TestHistory second = openInstance("second", "")) {
      second.load(listRows(EVENTS.subList(300, 450)));
    }
    try (TestHistory first = openInstance("first", "")) {
      first.load(listRows(EVENTS.subList(450, 600)));
    }
    broker.close();
    broker = EmbeddedBroker.start(directory.resolve("older"), port, Map.of());

    for (String name : List.of("second", "first")) {
      try (TestHistory history = openInstance(name, "")) {
        assertThatThrownBy(() -> history.load(List.of()))
            .isInstanceOf(DamagedHistoryException.class);
        // The changelog was rolled back too, so neither repair can prove that no other rows are
        // lost.
        JsonNode result = history.run("repair", "--format", "json").expectStatus(3).parseJson();
        assertThat(result.get("restored_rows").asInt()).isPositive();
        assertThat(result.get("lost_rows").asInt()).isZero();
        assertThat(result.get("gaps")).isNotEmpty();
      }
    }

    try (TestHistory history = openInstance("third", "")) {
      Events.assertHistory(EVENTS, history::queryRows);
      assertThat(history.load(listRows(EVENTS)).sumCounts().duplicate()).isEqualTo(EVENTS.size());
    }
  }

  @Test
  void restoresDeletedHistoryTopic() {
    try (KafkaClients kafkaClients = createKafkaClients()) {
      KafkaClients.await(
          kafkaClients.getAdmin().deleteTopics(List.of("longview.history.opens")).all());
      TestEnvironment.await()
          .until(() ->
              !KafkaClients.await(kafkaClients.getAdmin().listTopics().names())
                  .contains("longview.history.opens"));
    }

    try (TestHistory history = openInstance("first", "")) {
      assertThat(history.run("verify").expectStatus(1).err()).contains("longview repair");
      JsonNode result = history.run("repair", "--format", "json").expectStatus(0).parseJson();

      List<Event> loaded = EVENTS.subList(0, 300);
      assertThat(result.get("restored_rows").asInt())
          .isEqualTo(Events.computeExpectedRows(loaded, "opens").size());
      Events.assertHistory(loaded, history::queryRows);
    }
  }

  @Test
  void rejectsRepairWithoutClusterConfiguration() {
    try (TestHistory history = new TestHistory(directory.resolve("first"), "")) {
      assertThat(history.run("repair").expectStatus(2).err()).contains("a history on a cluster");
    }
    try (TestHistory history = openInstance("first", "")) {
      history.run("verify").expectStatus(0);
    }
  }

  @Test
  void leavesTopicsTablesAndPoliciesUnchangedByQueries() {
    String otherSettings =
        """
        retention: forever
        versions: {max_age: 2 days}
        tables: {notes: {columns: {id: long}}}
        """;
    List<Object> before = describeCluster();

    try (TestHistory analyst = openInstance("analyst", otherSettings)) {
      assertThat(analyst.run("sql", "FROM notes", "--format", "json").expectStatus(0).parseJson())
          .isEmpty();
      assertThat(analyst.run("status", "--format", "json").parseJson().findValuesAsText("table"))
          .contains("sent", "notes");
      analyst.run("retention").expectStatus(0);
      analyst.run("versions").expectStatus(0);
      analyst.run("undo", "1").expectStatus(0);
    }

    assertThat(describeCluster()).isEqualTo(before);
  }

  @Test
  void leavesTopicsUnchangedWhenRestoreIsRejected() {
    String backup = directory.resolve("backup").toString();
    try (TestHistory other =
        new TestHistory(directory.resolve("other"), "versions: {max_age: 1 day}")) {
      other.load(listRows(EVENTS.subList(0, 1)));
      other.run("backup", backup).expectStatus(0);
    }
    List<Object> before = describeCluster();

    try (TestHistory history = openInstance("first", "")) {
      assertThat(history.run("restore", backup).expectStatus(2).err())
          .contains("already holds data");
    }

    assertThat(describeCluster().getLast()).isEqualTo(before.getLast());
  }

  private List<Object> describeCluster() {
    try (KafkaClients kafkaClients = createKafkaClients()) {
      Set<String> topics = KafkaClients.await(kafkaClients.getAdmin().listTopics().names());
      List<ConfigResource> resources =
          topics.stream()
              .map(topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic))
              .toList();
      return List.of(
          kafkaClients.fetchEndOffsets(kafkaClients.listPartitions(topics)),
          KafkaClients.await(kafkaClients.getAdmin().describeConfigs(resources).all()));
    }
  }

  private KafkaClients createKafkaClients() {
    return new KafkaClients(
        Map.of("bootstrap.servers", broker.getBootstrapServers()), new Topics("longview."));
  }

  private TestHistory openInstance(String name, String otherSettings) {
    return new TestHistory(
        directory.resolve(name),
        """
        kafka: {bootstrap.servers: "%s"}
        registry: {url: "%s"}
        topics: {partitions: 2}
        %s
        """
            .formatted(broker.getBootstrapServers(), registry.getUrl(), otherSettings));
  }

  private static List<Row> listRows(List<Event> events) {
    return events.stream().map(Event::toRow).toList();
  }
}
