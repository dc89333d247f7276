package dev.longview.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.embedded.registry.RegistryEndpoint;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.table.Row;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.testing.Events;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The time zone and the storage retention settings are stored with the history, and a command that
 * doesn't set them uses the stored values.
 */
class StoredSettingsTest {
  private static final String SETTINGS =
      """
      zone: Asia/Tokyo
      versions: {keep: 2, max_age: 40 days, every: 6 hours}
      topics: {partitions: 1, delete_within: 90 days}
      """;
  private static final List<Row> ROWS = List.of(Events.createOpen(1, 1, 0).toRow());

  @TempDir Path directory;

  @Test
  void usesStoredSettingsForQueriesWritesAndRestores() throws IOException {
    Path dataDirectory = directory.resolve("longview-data");
    String backup = directory.resolve("backup").toString();
    try (TestHistory history = new TestHistory(directory, SETTINGS)) {
      history.load(ROWS);

      history.restart("");
      assertThat(queryHour(history)).isEqualTo(9);
      assertThat(dataDirectory.resolve("settled")).as("no broker was started").exists();

      history.restart("sql: {timeout: 1 minute}");
      Files.delete(dataDirectory.resolve("settings.json"));
      assertThat(queryHour(history)).as("without the cache file").isEqualTo(9);
      assertThat(dataDirectory.resolve("settled")).as("no broker was started").exists();
      history.load(ROWS);
      history.load(ROWS);
      assertThat(history.run("versions", "--format", "json").parseJson()).hasSize(2);
      assertThat(listAuditDetails(history)).isEmpty();
      history.run("backup", backup).expectStatus(0);
    }
    try (TestHistory restored =
        new TestHistory(directory.resolve("restored"), "topics: {partitions: 1}")) {
      restored.run("restore", backup).expectStatus(0);
      assertThat(queryHour(restored)).isEqualTo(9);
      restored.restart("");
      assertThat(queryHour(restored)).isEqualTo(9);
      assertThat(restored.getRuntime().getSettings().storageRetention().deleteWithin()).hasDays(90);
      assertThat(restored.getRuntime().getRuntimeSettings().service().versionInterval())
          .hasHours(6);
    }
  }

  @Test
  void storesAndAuditsExplicitChangeOnWriteButNotOnQuery() {
    try (TestHistory history = new TestHistory(directory, SETTINGS)) {
      history.load(ROWS);

      history.restart("zone: UTC");
      assertThat(queryHour(history)).isEqualTo(0);
      history.restart("versions: {max_age: 100 days}");
      assertThat(history.run("versions").expectStatus(2).err())
          .contains("topics.delete_within=90 days", "must be longer than versions.max_age");

      // This versions.max_age is valid only with the stored topics.delete_within.
      history.restart("versions: {max_age: 50 days}");
      history.load(ROWS);
      history.restart("");
      assertThat(history.getRuntime().getSettings().storageRetention().maxVersionAge())
          .isEqualTo(Duration.ofDays(50));
      assertThat(queryHour(history)).isEqualTo(9);
      assertThat(listAuditDetails(history))
          .containsExactly("versions.max_age: from 40 days to 50 days");
    }
  }

  @Test
  void rejectsWritesWithFormat1MarkerUntilSettingsAreStored() throws IOException {
    Path dataDirectory = directory.resolve("longview-data");
    Files.createDirectories(dataDirectory);
    Files.createFile(dataDirectory.resolve("lock"));
    Files.createFile(dataDirectory.resolve("configured"));
    try (TestHistory history = new TestHistory(directory, "topics: {partitions: 1}")) {
      assertThatThrownBy(() -> history.load(ROWS)).hasMessageContaining("--config FILE");

      history.restart(SETTINGS);
      history.load(ROWS);
      assertThat(dataDirectory.resolve("configured")).doesNotExist();
    }
  }

  @Test
  void sharesStoredSettingsBetweenClusterInstances() {
    try (EmbeddedBroker broker = EmbeddedBroker.start(directory.resolve("broker"));
        RegistryEndpoint registry = new RegistryEndpoint(new LocalSchemaRegistry(), 0)) {
      String clusterConfig =
          """
          kafka: {bootstrap.servers: "%s"}
          registry: {url: "%s"}
          """
              .formatted(broker.getBootstrapServers(), registry.getUrl());
      try (TestHistory first =
              new TestHistory(directory.resolve("first"), clusterConfig + SETTINGS);
          TestHistory second = new TestHistory(directory.resolve("second"), clusterConfig)) {
        first.load(ROWS);
        assertThat(queryHour(second)).isEqualTo(9);

        second.restart(clusterConfig + "zone: Europe/Paris");
        second.load(ROWS);
        assertThatThrownBy(() -> first.load(ROWS))
            .hasMessageContaining("Another process has changed the history's settings");
        second.restart(clusterConfig);
        assertThat(second.getRuntime().getSettings().zone()).isEqualTo(ZoneId.of("Europe/Paris"));
      }
    }
  }

  private static int queryHour(TestHistory history) {
    return history
        .run("sql", "SELECT hour(EventDate) AS event_hour FROM opens", "--format", "json")
        .expectStatus(0)
        .parseJson()
        .get(0)
        .get("event_hour")
        .asInt();
  }

  private static List<String> listAuditDetails(TestHistory history) {
    return AuditEntry.listAll(history.getRuntime().getReadModel().getMetadataStore()).stream()
        .map(AuditEntry::detail)
        .toList();
  }
}
