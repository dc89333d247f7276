package dev.longview.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.runtime.DataDirectory;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import dev.longview.testing.CommandRunner;
import dev.longview.testing.Events;
import dev.longview.testing.Exports;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NoHistoryTest {
  private static final List<String> COMMANDS =
      List.of(
          "status --out result.json",
          "backup backups/first",
          "erase m-1",
          "purge",
          "verify",
          "rebuild",
          "undo 1 --confirm",
          "truncate opens --confirm",
          "export opens exported",
          "delta opens --since 0",
          "pin first");

  @TempDir Path directory;

  @Test
  void exitsWithStatus3AndCreatesNoFiles() {
    CommandRunner runner = new CommandRunner(directory);

    assertNoHistory(runner);
    for (String command :
        List.of("sql SUMMARIZE(opens)", "loads", "subscriber m-1", "keys rotate")) {
      assertThat(runner.run(command.split(" ")).expectStatus(3).err()).contains("no history");
    }

    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void treatsHistoryAsAbsentUntilFirstLoad() throws IOException {
    CommandRunner runner = new CommandRunner(directory);
    try (TestHistory emptyHistory = new TestHistory(directory, "")) {
      emptyHistory.getRuntime().startWriting();
      assertThat(emptyHistory.run("status").expectStatus(3).out())
          .contains("The history is empty.");
      emptyHistory.run("backup", "empty-backup").expectStatus(0);
      emptyHistory.run("erase", "m-9").expectStatus(0);
    }

    assertNoHistory(runner);
    assertThat(directory.toFile().list())
        .containsExactlyInAnyOrder("longview-data", "empty-backup");

    Files.writeString(directory.resolve("Sent.csv"), Exports.of(1, 3));
    runner.run("load", "Sent.csv").expectStatus(0);
    assertThat(
            runner
                .run("backup", "backup", "--format=json")
                .expectStatus(0)
                .parseJson()
                .at("/rows/sent")
                .asInt())
        .isEqualTo(3);
  }

  @Test
  void treatsDamagedHistoryAsPresent() throws IOException {
    Path dataDirectory = directory.resolve("longview-data");
    try (TestHistory history = new TestHistory(directory, "")) {
      history.load(List.of(Events.createOpen(1, 1, 0).toRow()));
    }
    DataDirectory.deleteTree(dataDirectory.resolve("kafka"));
    assertThat(new CommandRunner(directory).run("status").err()).doesNotContain("no history");

    Path markerOnlyDirectory = Files.createDirectory(directory.resolve("marked-only"));
    Files.createFile(markerOnlyDirectory.resolve("damaged"));
    assertThat(new CommandRunner(directory).run("--data", "marked-only", "status").err())
        .doesNotContain("no history");
  }

  @Test
  void createsNoTopicsInClusterMode(@TempDir Path brokerDirectory) throws IOException {
    CommandRunner runner = new CommandRunner(directory);
    try (EmbeddedBroker broker = EmbeddedBroker.start(brokerDirectory);
        RegistryEndpoint registry = new RegistryEndpoint(new LocalSchemaRegistry(), 0);
        KafkaClients kafkaClients =
            new KafkaClients(
                Map.of("bootstrap.servers", broker.getBootstrapServers()),
                new Topics("longview."))) {
      Files.writeString(
          directory.resolve("longview.yaml"),
          "{kafka: {bootstrap.servers: '%s'}, registry: {url: '%s'}, topics: {partitions: 1}}"
              .formatted(broker.getBootstrapServers(), registry.getUrl()));

      assertNoHistory(runner);
      assertThat(KafkaClients.await(kafkaClients.getAdmin().listTopics().names())).isEmpty();
      assertThat(directory.toFile().list()).containsExactly("longview.yaml");

      try (HistoryRuntime emptyHistory =
          new HistoryRuntime(
              directory.resolve("longview-data"),
              RuntimeSettings.read(directory.resolve("longview.yaml"), Map.of()),
              InstantSource.system(),
              _ -> {})) {
        emptyHistory.getKafkaRuntime();
      }
      assertNoHistory(runner);

      Files.writeString(directory.resolve("Sent.csv"), Exports.of(1, 3));
      runner.run("load", "Sent.csv").expectStatus(0);
      assertThat(
              runner
                  .run("--data", "second", "backup", "backup", "--format=json")
                  .expectStatus(0)
                  .parseJson()
                  .at("/rows/sent")
                  .asInt())
          .isEqualTo(3);
    }
  }

  private void assertNoHistory(CommandRunner runner) {
    for (String command : COMMANDS) {
      TestHistory.Result result = runner.run(command.split(" ")).expectStatus(3);
      assertThat(result.err())
          .as(command)
          .contains("no history in " + directory.resolve("longview-data"));
      assertThat(result.out()).as(command).isEmpty();
    }
  }
}
