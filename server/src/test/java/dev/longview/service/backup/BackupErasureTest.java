package dev.longview.service.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.maintenance.StorageMaintenance;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ProvisionalKey;
import dev.longview.service.Progress;
import dev.longview.storage.metadata.IncompleteEvent;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.testing.DiskSearch;
import dev.longview.testing.Exports;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Erases a person after several backups, and restores them. */
class BackupErasureTest {
  private static final String CONFIG = "topics: {partitions: 1}\n";

  /**
   * SubscriberID 1 has passed from bob, whose open lacks a ListID, to ann. The last two rows are
   * rejected.
   */
  private static final String OPENS =
      Exports.HEADER
          + """
          1,,1,1,bob-key,2026-06-01 09:00:00
          2,1,1,1,ann-key,2026-06-02 09:00:00
          2,1,1,3,cy-key,2026-06-02 09:00:00
          x,1,1,4,dee-key,2026-06-02 09:00:00
          "3;1;1;1;ann-key",1,1,5,2026-06-02 09:00:00,
          """;

  @TempDir static Path directory;
  private static String erasureMessages;
  private static Collection<Instant> deletionTimes;
  private static String rejectsAfterErasure;
  private static Path rotatedBeforeErasure;
  private static Path rotatedAfterErasure;
  private static final List<Boolean> oldBackupPresence = new ArrayList<>();
  private static final List<Boolean> earlyBackupRequirement = new ArrayList<>();

  @BeforeAll
  static void eraseAfterBackups() throws IOException {
    Instant start = Instant.now();
    Files.writeString(directory.resolve("Opens_ann-key.csv"), OPENS);
    String config = CONFIG + "backup: {directory: \"%s\"}".formatted(directory.resolve("rotated"));
    try (TestHistory history = new TestHistory(directory, config)) {
      history.run("load", "Opens_ann-key.csv").expectStatus(4);
      history.run("ack", "warehouse", "1").expectStatus(0);
      storeIncompleteEvents(history);
      history.run("backup", "mounted/backup").expectStatus(0);
      history.run("backup", "unmounted/backup").expectStatus(0);
      Files.move(directory.resolve("unmounted"), directory.resolve("offsite"));
      BackupService service = history.getLongview().getBackupService();
      rotatedBeforeErasure = service.createRotatedBackup(Progress.NONE).value().path();

      erasureMessages = history.run("erase", "ann-key").expectStatus(0).err();

      assertMissingIdsOfReplacementRow(history);
      rejectsAfterErasure = history.run("rejects", "--format", "json").expectStatus(0).out();
      for (int day : List.of(26, 29)) {
        history.setClock(start.plus(Duration.ofDays(day)));
        earlyBackupRequirement.add(
            new ErasureDeadlines(
                    history.getRuntime(), history.getRuntime().getKafkaRuntime().getMetadataStore())
                .requiresBackup(start));
        Path backup = service.createRotatedBackup(Progress.NONE).value().path();
        rotatedAfterErasure = day == 26 ? backup : rotatedAfterErasure;
        oldBackupPresence.add(Files.exists(rotatedBeforeErasure));
      }
      new StorageMaintenance(history.getRuntime(), () -> {}).runCleanup();
      deletionTimes =
          history
              .getRuntime()
              .getKafkaRuntime()
              .getMetadataStore()
              .getAll(MetadataTypes.ERASURE_DELETION);
    }
  }

  @Test
  void namesUpdatedAndUnreachableBackups() {
    assertThat(erasureMessages.lines())
        .anySatisfy(line ->
            assertThat(line)
                .contains(
                    "is recorded in",
                    "/mounted/backup",
                    rotatedBeforeErasure.getFileName().toString()))
        .anySatisfy(line ->
            assertThat(line)
                .contains("could not be recorded", "/unmounted/backup")
                .doesNotContain("/mounted/"));
  }

  @Test
  void deletesMisSplitRejectAndRedactsFileNameOfOtherReject() {
    assertThat(rejectsAfterErasure)
        .contains("dee-key", "Opens_[erased].csv")
        .doesNotContain("ann-key");
  }

  /** Only Longview's clock has advanced, so the broker has compacted nothing. */
  @Test
  void recordsNoDeletionWhileLogsHoldErasedRows() {
    assertThat(deletionTimes).isEmpty();
  }

  @Test
  void rotatesOutOnlyBackupWithErasedRowsBeforeDeadline() {
    assertThat(earlyBackupRequirement).containsExactly(false, true);
    assertThat(oldBackupPresence).containsExactly(true, false);
    assertThat(rotatedAfterErasure).isDirectory();
  }

  @Test
  void appliesErasureThatWasRecordedInBackup(@TempDir Path target) throws IOException {
    try (TestHistory history = new TestHistory(target, CONFIG)) {
      history.run("restore", directory.resolve("mounted/backup").toString()).expectStatus(0);

      assertOnlyErasedPersonIsMissing(history);
      assertThat(
              history
                  .run("delta", "opens", "--cursor", "warehouse", "--format", "json")
                  .expectStatus(0)
                  .parseJson())
          .extracting(
              change -> change.get("_change").asText(), change -> change.get("JobID").asInt())
          .containsExactly(tuple("delete", 2));
      assertThat(DiskSearch.findFilesContaining(target, "ann-key".getBytes(StandardCharsets.UTF_8)))
          .isEmpty();

      String replay = directory.resolve("Opens_ann-key.csv").toString();
      history.run("load", replay, "--range", "all").expectStatus(4);
      assertThat(history.run("rejects", "--format", "json").out())
          .contains("dee-key")
          .doesNotContain("ann-key");
      assertOnlyErasedPersonIsMissing(history);
      assertThat(history.queryRows("bounces"))
          .extracting(row -> row.get("SubscriberKey"))
          .containsExactly("cy-key");
    }
  }

  @Test
  void appliesErasureOfNewerBackup(@TempDir Path target) {
    try (TestHistory history = new TestHistory(target, CONFIG)) {
      history
          .run(
              "restore",
              directory.resolve("offsite/backup").toString(),
              "--erasures-from",
              rotatedAfterErasure.toString())
          .expectStatus(0);

      assertOnlyErasedPersonIsMissing(history);
    }
  }

  @Test
  void refusesBackupWithDamagedErasureFile(@TempDir Path target) throws IOException {
    Path source = directory.resolve("mounted/backup");
    try (Stream<Path> paths = Files.walk(source)) {
      for (Path path : paths.toList()) {
        Path copy = Files.copy(path, target.resolve("copy").resolve(source.relativize(path)));
        if (copy.toString().endsWith(".gz")) {
          Files.write(copy, Arrays.copyOf(Files.readAllBytes(copy), (int) Files.size(copy) - 10));
        }
      }
    }
    try (TestHistory history = new TestHistory(target, CONFIG)) {
      assertThat(history.run("restore", "copy").expectStatus(2).err())
          .contains("is damaged: erasures/");
    }
  }

  /** Stores entries as format 1 did, which the next write operation moves to {@code bounces}. */
  private static void storeIncompleteEvents(TestHistory history) {
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    for (String key : List.of("ann-key", "cy-key")) {
      kafkaRuntime
          .getMetadataStore()
          .put(
              MetadataTypes.INCOMPLETE_EVENT,
              UUID.randomUUID(),
              new IncompleteEvent(
                  "bounces",
                  Map.of(
                      "JobID",
                      "9",
                      "BatchID",
                      "1",
                      "EventDate",
                      "1780400000000",
                      "SubscriberKey",
                      key)));
    }
    kafkaRuntime.getIndexer().catchUp();
  }

  private static void assertMissingIdsOfReplacementRow(TestHistory history) {
    try (Snapshot snapshot = history.getRuntime().getReadModel().openSnapshot()) {
      assertThat(
              snapshot.queryLong(
                  "SELECT _missing_ids FROM %s WHERE SubscriberID = 1"
                      .formatted(Revisions.getCurrentTableName(BuiltInTables.LAST_OPENS))))
          .isEqualTo(ProvisionalKey.LIST_ID_BIT);
    }
  }

  private static void assertOnlyErasedPersonIsMissing(TestHistory history) {
    assertMissingIdsOfReplacementRow(history);
    for (String table : List.of("opens", "last_opens")) {
      assertThat(history.queryRows(table))
          .extracting(row -> row.get("SubscriberKey"))
          .containsExactlyInAnyOrder("bob-key", "cy-key");
    }
    assertThat(history.run("loads", "--format", "json").out())
        .contains("Opens_[erased].csv")
        .doesNotContain("ann-key");
    assertThat(history.run("audit", "--format", "json").parseJson().findValuesAsText("action"))
        .contains("erase");
  }
}
