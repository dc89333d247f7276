package dev.longview.service.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.config.SettingsFile;
import dev.longview.engine.Longview;
import dev.longview.readmodel.ParquetRevisions;
import dev.longview.readmodel.Revisions;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Events;
import dev.longview.testing.Events.Event;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Backs up a real history, and restores it into another whose configuration doesn't define its
 * tables.
 */
class BackupTest {
  private static final String CLAIMS_CONFIG =
      """
      retention: {period: 10 years}
      tables:
        claims:
          columns: {id: string, member: string, day: date, paid: double, ok: boolean, diagnosis: string}
          identity: [id]
          subject: member
          secure: [diagnosis]
      """;
  private static final Instant NOW = Events.START.plus(Duration.ofDays(5));
  private static final List<Event> EVENTS = Events.generateRandom(new Random(11), 3000);
  private static final Event ERASED_EVENT = Events.createOpen(1, 77, 1);

  @TempDir static Path directory;
  private static Path backup;
  private static OperationResult<BackupResult> backupResult;
  private static List<Map<String, Object>> expectedClaims;
  private static JsonNode originalStatus;
  private static long versionAfterBackup;

  @BeforeAll
  static void createBackup() throws IOException {
    backup = directory.resolve("backup [1]");
    try (TestHistory history =
        new TestHistory(Files.createDirectory(directory.resolve("old")), CLAIMS_CONFIG)
            .setClock(NOW)) {
      new Loader(history.getRuntime(), Progress.NONE)
          .run(
              WriteOperation.LOAD,
              loadWriter -> {
                loadWriter.addSource(new WriteOperation.Source("test", null, List.of()));
                Stream.concat(EVENTS.stream(), Stream.of(ERASED_EVENT))
                    .map(Event::toRow)
                    .forEach(loadWriter::accept);
                loadWriter.declareCompleteWindow(
                    new WriteOperation.Window("sent", Instant.parse("2015-01-01T00:00:00Z"), NOW));
              });
      history.run("ack", "behind", "1").expectStatus(0);
      history.load(
          List.of(
              history
                  .createRow("claims")
                  .with("id", "c1")
                  .with("member", "m-1")
                  .with("day", LocalDate.of(2026, 5, 1))
                  .with("paid", 1.5)
                  .with("ok", true)
                  .with("diagnosis", "whooping cough")));
      history.run("erase", "m-77").expectStatus(0);
      history.run("ack", "level", "3").expectStatus(0);
      expectedClaims = history.queryRows("claims");
      originalStatus = history.run("status", "--format", "json").parseJson();
      backupResult = new BackupService(history.getRuntime()).createBackup(backup, Progress.NONE);
      history.run("backup", backup.toString()).expectStatus(2);
      Path nested = history.getRuntime().getDataDirectory().getRoot().resolve("nested");
      assertThatThrownBy(
              () -> new BackupService(history.getRuntime()).createBackup(nested, Progress.NONE))
          .isInstanceOf(InvalidInputException.class);
      versionAfterBackup = history.load(List.of(Events.createOpen(1, 79, 1).toRow())).version();
      assertThat(history.run("restore", backup.toString()).expectStatus(2).err())
          .contains("already holds data");
    }
  }

  @Test
  void resumesInterruptedRestoreWithDifferentPartitionCount(@TempDir Path target) {
    try (TestHistory history = new TestHistory(target, "topics: {partitions: 3}").setClock(NOW)) {
      assertThatThrownBy(() ->
              new BackupService(history.getRuntime())
                  .restoreBackup(backup, createProgressFailingAfterRowsAreSent()))
          .hasMessage("Interrupted");
      history.restart("topics: {partitions: 3}");
      assertThat(history.run("sql", "FROM sent").expectStatus(1).err())
          .contains("longview restore " + backup);
      history.restart("topics: {partitions: 3}");

      OperationResult<RestoreResult> restored =
          new BackupService(history.getRuntime()).restoreBackup(backup, Progress.NONE);

      assertThat(restored.value())
          .isEqualTo(new RestoreResult(3, backupResult.value().manifest().rows()));
      assertThat(restored.notices())
          .map(Notice::formatMessage)
          .anyMatch(message -> message.contains("keyring.json"));
      Events.assertHistory(EVENTS, history::queryRows);
      assertThat(readStoredClaims(history)).isEqualTo(expectedClaims);
      assertThat(history.run("status", "--format", "json").parseJson().findValues("marker"))
          .startsWith(originalStatus.findValues("marker").subList(0, 3).toArray(JsonNode[]::new));
      assertThat(
              history
                  .run("status", "--format", "json")
                  .parseJson()
                  .findValuesAsText("covered_from"))
          .as("nothing before the cutoff of the backup's policy")
          .contains("2016-06-05")
          .allMatch(day -> day.compareTo("2016-06-05") >= 0);
      assertThat(history.run("delta", "opens", "--cursor", "behind").expectStatus(3).err())
          .contains("resynchronise");
      assertThat(history.run("undo", "1").expectStatus(3).err()).contains("backup");

      List<Event> replayedEvents =
          Stream.concat(EVENTS.stream(), Stream.of(ERASED_EVENT, Events.createOpen(1, 78, 1)))
              .toList();
      assertThat(history.load(replayedEvents.stream().map(Event::toRow).toList()).sumCounts())
          .isEqualTo(new Counts(1, 0, EVENTS.size(), 0, 1, 0, 0));
      JsonNode delta =
          history
              .run("delta", "opens", "--cursor", "level", "--format", "json")
              .expectStatus(0)
              .parseJson();
      assertThat(delta.findValuesAsText("SubscriberKey")).containsExactly("m-78");
      assertThat(
              history
                  .run("delta", "opens", "--since", "" + versionAfterBackup)
                  .expectStatus(3)
                  .err())
          .as("a version that the original history committed after the backup")
          .contains("resynchronise");
      history.run("verify").expectStatus(0);
    }
  }

  @Test
  void keepsSecureColumnsEncryptedAndReportsKeyringFile() {
    TableDefinition table = SettingsFile.parse(CLAIMS_CONFIG).getTable("claims").definition();
    List<String> rows = new ArrayList<>();
    ParquetRevisions.read(
        backup.resolve("tables/claims.parquet"),
        table,
        table,
        (row, loadedAt) -> rows.add(row.toString()));

    assertThat(rows)
        .singleElement()
        .asString()
        .contains("m-1", "diagnosis")
        .doesNotContain("whooping");
    assertThat(backupResult.value().manifest().secureTables()).containsExactly("claims");
    assertThat(backupResult.notices())
        .map(Notice::text)
        .singleElement()
        .asString()
        .contains("claims", "keyring.json");
  }

  @Test
  void rejectsBackupOfMissingHistoryWithoutCreatingFiles(@TempDir Path target) {
    try (Longview longview = Longview.builder().dataDirectory(target.resolve("data")).build()) {
      assertThatThrownBy(() ->
              longview.getBackupService().createBackup(target.resolve("backup"), Progress.NONE))
          .isInstanceOf(DataUnavailableException.class);
    }
    assertThat(target).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"tables/opens.parquet", "ledger.jsonl", "manifest.json", "manifest.sha256"})
  void rejectsModifiedOrMissingFileBeforeStartup(String name, @TempDir Path target)
      throws IOException {
    Path copy = copyBackup(target);
    byte[] bytes = Files.readAllBytes(copy.resolve(name));
    bytes[bytes.length / 2] ^= 1;
    Files.write(copy.resolve(name), bytes);
    try (TestHistory history = new TestHistory(target, "")) {
      assertThat(history.run("restore", "copy").expectStatus(2).err()).contains("is damaged");
      Files.delete(copy.resolve(name));
      assertThat(history.run("restore", "copy").expectStatus(2).err()).contains(name);
    }
    assertThat(target.resolve("longview-data")).doesNotExist();
  }

  @Test
  void rejectsNewerFormat(@TempDir Path target) throws IOException {
    new BackupDirectory(target)
        .writeManifest(new Manifest(3, 1, NOW, "Z", Map.of(), List.of(), Map.of()));

    assertThatThrownBy(() -> new BackupDirectory(target).verify())
        .hasMessageContainingAll("format 3", "Upgrade");
  }

  private static Progress createProgressFailingAfterRowsAreSent() {

    return (step, done, total) -> {
      if (step.equals("Deduplicating")) {
        throw new LongviewException("Interrupted");
      }
    };
  }

  private static List<Map<String, Object>> readStoredClaims(TestHistory history) {
    List<Map<String, Object>> rows = new ArrayList<>();
    history
        .getRuntime()
        .getReadModel()
        .read(model ->
            model.forEachRevision(
                SettingsFile.parse(CLAIMS_CONFIG).getTable("claims").definition(),
                Revisions.CURRENT,
                "true",
                stored -> rows.add(stored.row().toMap())));
    return rows;
  }

  private static Path copyBackup(Path target) throws IOException {
    Path copy = target.resolve("copy");
    try (Stream<Path> paths = Files.walk(backup)) {
      for (Path path : paths.toList()) {
        Files.copy(path, copy.resolve(backup.relativize(path)));
      }
    }
    return copy;
  }
}
