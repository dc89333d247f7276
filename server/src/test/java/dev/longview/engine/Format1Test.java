package dev.longview.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import dev.longview.interop.TestEnvironment;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.config.FileSource;
import dev.longview.server.scheduler.DirectoryPoller;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Exports;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Opens a data directory and a backup that release 0.1.0 wrote. See format-1/README.md. */
class Format1Test {
  /** Shortly after the fixture was written. The tests set Longview's clock to it. */
  private static final Instant NOW = Instant.parse("2027-01-08T01:00:00Z");

  private static final FileTime WATCHED_FILE_TIME =
      FileTime.from(Instant.parse("2027-01-07T00:00:00Z"));

  private record ExpectedResult(List<String> command, boolean inBackup, List<JsonNode> rows) {}

  @TempDir Path directory;
  private String yaml;

  @BeforeEach
  void extractFixture() throws IOException {
    Path archive = directory.resolve("files.zip");
    try (InputStream content = openResource("files.zip")) {
      Files.copy(content, archive);
    }
    try (FileSystem zip = FileSystems.newFileSystem(archive);
        Stream<Path> entries = Files.walk(zip.getPath("/"))) {
      for (Path entry : entries.skip(1).toList()) {
        Files.copy(entry, directory.resolve(entry.toString().substring(1)));
      }
    }
    yaml =
        Files.readString(directory.resolve("longview.yaml"))
            .replace("root: incoming", "root: \"" + directory.resolve("incoming") + "\"");
  }

  @Test
  void readsSameRowsVersionsAndErasuresFromDataDirectory() throws IOException {
    try (TestHistory history = new TestHistory(directory, yaml).setClock(NOW)) {
      assertThat(history.getRuntime().getReadModel().read(Snapshot::listMetadataRecords))
          .map(MetadataRecord::kind)
          .contains(
              """
              acceptance audit clock cursor dropped_column erasure former_cutoff founding \
              incomplete keyring live_marker load lost-input pin registry retention schedule \
              sftp_file state table version watch.incoming\
              """
                  .split(" "));
      assertResults(history, readExpectedResults());
      assertOpenEventsAreSeeded(history);
      assertThat(
              history
                  .getRuntime()
                  .getReadModel()
                  .getMetadataStore()
                  .get(MetadataTypes.TABLE, "open_events"))
          .as("the table, which no query may create")
          .isEmpty();
      history.run("verify").expectStatus(0);
      history.run("rebuild").expectStatus(0);
      assertResults(history, readExpectedResults());
      assertReplayStoresNothing(history);
      assertOpenEventsAreStored(history);

      // Load 2 wrote five of the opens. Another was an incomplete event before the upgrade.
      history.run("undo", "2", "--confirm").expectStatus(0);
      assertThat(history.queryRows("open_events"))
          .hasSize(2)
          .containsExactlyInAnyOrderElementsOf(history.queryRows("opens"));
      history.run("verify").expectStatus(0);
      MetadataStore migrated = history.getRuntime().getKafkaRuntime().getMetadataStore();
      assertThat(migrated.getAll(MetadataTypes.ERASURE)).isEmpty();
      assertThat(migrated.getAll(MetadataTypes.ERASURE_REQUEST)).isNotEmpty();
    }
  }

  @Test
  void doesNotReloadWatchedFiles() throws IOException {
    Path incoming = directory.resolve("incoming");
    Files.setLastModifiedTime(incoming.resolve("Sent_kept.csv"), WATCHED_FILE_TIME);
    Files.setLastModifiedTime(incoming.resolve("Sent_undone.csv"), WATCHED_FILE_TIME);
    // The oldest file is loaded first, so the other two would precede this one.
    Files.writeString(
        incoming.resolve("Sent_new.csv"), Exports.HEADER + "9,12,1,1,m-1,2027-01-07 09:00:00\n");
    Files.setLastModifiedTime(incoming.resolve("Sent_new.csv"), FileTime.from(NOW));

    try (TestHistory history = new TestHistory(directory, yaml).setClock(NOW)) {
      long lastLoadId =
          WriteOperation.getLastId(history.getRuntime().getKafkaRuntime().getMetadataStore());
      FileSource source =
          history.getRuntime().getRuntimeSettings().fileSources().get("incoming").get();
      DirectoryPoller poller = new DirectoryPoller(history.getRuntime(), "incoming", source);
      TestEnvironment.await().pollInSameThread().until(poller::runOnce);

      assertThat(WriteOperation.listAll(history.getRuntime().getKafkaRuntime().getMetadataStore()))
          .filteredOn(load -> load.id() > lastLoadId)
          .flatMap(WriteOperation::sources)
          .map(WriteOperation.Source::name)
          .containsExactly(incoming.resolve("Sent_new.csv").toString());
    }
  }

  @Test
  void restoresBackupWithSameRowsAndErasures() throws IOException {
    Path target = Files.createDirectory(directory.resolve("target"));
    try (TestHistory history = new TestHistory(target, yaml).setClock(NOW)) {
      assertRestores(history, target);
    }
  }

  @Test
  void completesInterruptedRestore() throws IOException {
    Path target = Files.createDirectory(directory.resolve("target"));
    Files.move(directory.resolve("interrupted-restore"), target.resolve("longview-data"));
    try (TestHistory history = new TestHistory(target, yaml).setClock(NOW)) {
      assertThat(history.run("sql", "FROM sent").expectStatus(1).err())
          .contains("longview restore");
      history.restart(yaml);
      assertRestores(history, target);
    }
  }

  private void assertRestores(TestHistory history, Path target) throws IOException {
    history.run("restore", directory.resolve("backup").toString()).expectStatus(0);
    Files.copy(
        directory.resolve("longview-data/keyring.json"),
        target.resolve("longview-data/keyring.json"));

    assertResults(
        history, readExpectedResults().stream().filter(ExpectedResult::inBackup).toList());
    assertThat(history.run("cursors", "--format", "json").parseJson().findValuesAsText("cursor"))
        .containsExactly("warehouse");
    assertOpenEventsAreStored(history);
    assertReplayStoresNothing(history);
  }

  /** In the fixture, each person's last open is also the first open of an email. */
  private static void assertOpenEventsAreSeeded(TestHistory history) {
    for (String options : List.of("--format=json", "--format=json --version=8")) {
      List<String> optionList = List.of(options.split(" "));
      TestHistory.Result result =
          runSql(history, "FROM open_events WHERE ListID > 0 ORDER BY ALL", optionList);
      assertThat(result.parseJson())
          .hasSize(6)
          .isEqualTo(
              runSql(history, "FROM opens WHERE ListID > 0 ORDER BY ALL", optionList).parseJson());
      assertThat(result.err()).contains("open_events is complete only from");
    }
    assertThat(
            history
                .run("subscriber", "m-2", "--format=json")
                .expectStatus(0)
                .parseJson()
                .findValuesAsText("event"))
        .contains("open");
    history.run("inactive", "--allow-gaps").expectStatus(0);
    assertThat(
            EffectiveRetention.getPolicy(
                    history.getRuntime().getReadModel().getMetadataStore(), "open_events")
                .describe())
        .startsWith("24 months");
  }

  private static void assertOpenEventsAreStored(TestHistory history) {
    assertOpenEventsAreSeeded(history);
    assertThat(history.queryRows("open_events"))
        .containsExactlyInAnyOrderElementsOf(history.queryRows("opens"));
  }

  private static TestHistory.Result runSql(
      TestHistory history, String query, List<String> options) {
    return history
        .run(Stream.concat(Stream.of("sql", query), options.stream()).toArray(String[]::new))
        .expectStatus(0);
  }

  private static void assertReplayStoresNothing(TestHistory history) {
    String sends =
        Exports.HEADER + "1,12,1,2,m-2,2026-12-20 09:00:00\n1,12,1,3,m-3,2026-12-20 09:00:00\n";
    JsonNode counts =
        history
            .runWithInput(sends.getBytes(UTF_8), "load", "-", "--table", "sent", "--format", "json")
            .expectStatus(0)
            .parseJson();

    assertThat(counts.get("duplicate").asInt()).isEqualTo(1);
    assertThat(counts.get("erased").asInt()).isEqualTo(1);
    assertThat(history.run("audit", "--format", "json").parseJson().findValuesAsText("action"))
        .contains("erase", "reveal");
  }

  /** A later release may add fields to a result, so only the fields of 0.1.0 are compared. */
  private static void assertResults(TestHistory history, List<ExpectedResult> results) {
    for (ExpectedResult expected : results) {
      List<String> arguments = new ArrayList<>(expected.command());
      arguments.addAll(List.of("--format", "json"));
      JsonNode actual = history.run(arguments.toArray(String[]::new)).expectStatus(0).parseJson();
      Set<String> fields = new TreeSet<>();
      expected.rows().forEach(row -> row.fieldNames().forEachRemaining(fields::add));

      assertThat(actual.valueStream().map(row -> selectFields(row, fields)))
          .as(String.join(" ", expected.command()))
          .containsExactlyInAnyOrderElementsOf(
              expected.rows().stream().map(row -> selectFields(row, fields)).toList());
    }
  }

  private static List<Map.Entry<String, String>> selectFields(JsonNode row, Set<String> fields) {
    return fields.stream()
        .filter(row::hasNonNull)
        .map(field -> Map.entry(field, row.get(field).toString()))
        .toList();
  }

  private static List<ExpectedResult> readExpectedResults() throws IOException {
    try (InputStream content = openResource("expected.jsonl")) {
      return new String(content.readAllBytes(), UTF_8)
          .lines()
          .map(line -> Json.read(line, ExpectedResult.class))
          .toList();
    }
  }

  private static InputStream openResource(String name) {
    return Format1Test.class.getResourceAsStream("/format-1/" + name);
  }
}
