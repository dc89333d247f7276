package dev.longview.streams.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.table.Row;
import dev.longview.testing.Events;
import dev.longview.testing.Events.Event;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Tests rebuild and restore on an external broker and schema registry. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(300)
class ClusterRecoveryTest {
  private static final List<Event> EVENTS = Events.generateRandom(new Random(12), 1000);

  private final RegistryEndpoint registry = new RegistryEndpoint(new LocalSchemaRegistry(), 0);
  private EmbeddedBroker broker;
  private Path directory;

  @BeforeAll
  void startCluster(@TempDir Path tempDirectory) {
    directory = tempDirectory;
    broker = EmbeddedBroker.start(directory.resolve("broker"));
    try (TestHistory history = openInstance("first", "original.")) {
      history.load(listRows());
    }
  }

  @AfterAll
  void stopCluster() {
    registry.close();
    broker.close();
  }

  @Test
  void completesInterruptedRebuildOnInstanceWithStaleState() {
    try (TestHistory interrupted = openInstance("second", "original.")) {
      InterruptedRebuild.simulate(interrupted.getRuntime());
    }

    try (TestHistory history = openInstance("first", "original.")) {
      assertHistoryComplete(history);
    }
  }

  @Test
  void pausesRunningInstanceForRebuildAndResumes() {
    try (TestHistory running = openInstance("first", "original.");
        TestHistory rebuilding = openInstance("second", "original.")) {
      running.load(List.of());

      rebuilding.run("rebuild").expectStatus(0);

      assertHistoryComplete(running);
    }
  }

  @Test
  void restoresBackupOnlyUnderNewPrefix() {
    String backup = directory.resolve("backup").toString();
    try (TestHistory original = openInstance("first", "original.")) {
      original.run("backup", backup).expectStatus(0);
      assertThat(original.run("restore", backup).expectStatus(2).err()).contains("topics.prefix");
    }

    try (TestHistory restored = openInstance("third", "restored.")) {
      restored.run("restore", backup).expectStatus(0);

      assertHistoryComplete(restored);
    }
  }

  private TestHistory openInstance(String name, String prefix) {
    return new TestHistory(
        directory.resolve(name),
        """
        kafka: {bootstrap.servers: "%s"}
        registry: {url: "%s"}
        topics: {prefix: %s, partitions: 2}
        """
            .formatted(broker.getBootstrapServers(), registry.getUrl(), prefix));
  }

  private static void assertHistoryComplete(TestHistory history) {
    assertThat(history.load(listRows()).sumCounts().duplicate()).isEqualTo(EVENTS.size());
    Events.assertHistory(EVENTS, history::queryRows);
  }

  private static List<Row> listRows() {
    return EVENTS.stream().map(Event::toRow).toList();
  }
}
