package dev.longview.service.backup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.engine.Longview;
import dev.longview.runtime.DataDirectory;
import dev.longview.service.Progress;
import dev.longview.testing.CommandRunner;
import dev.longview.testing.Exports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class BackupRotationTest {
  private static final String CONFIG = "backup: {directory: mount/backups, every: 1 day, keep: 2}";

  @TempDir Path directory;
  private Path backupDirectory;
  private CommandRunner runner;

  @BeforeEach
  void createHistory() throws IOException {
    backupDirectory = Files.createDirectory(directory.resolve("mount")).resolve("backups");
    runner = new CommandRunner(directory);
    Files.writeString(directory.resolve("longview.yaml"), CONFIG);
    Files.writeString(directory.resolve("Sent.csv"), Exports.of(1, 3));
    runner.run("load", "Sent.csv").expectStatus(0);
  }

  @Test
  void deletesOnlyOwnOldestBackupsRegardlessOfClock() throws IOException {
    runner.run("--data", "other", "load", "Sent.csv").expectStatus(0);
    runner.run("--data", "other", "backup").expectStatus(0);
    runner.run("backup", "mount/backups/manual").expectStatus(0);
    Files.writeString(backupDirectory.resolve("notes.txt"), "");
    Files.move(takeBackup(0), backupDirectory.resolve("renamed"));
    Files.writeString(takeBackup(0).resolve("added.txt"), "");
    Files.delete(takeBackup(0).resolve("ledger.jsonl"));
    List<Path> expected = new ArrayList<>(listBackups());
    assertThat(expected).hasSize(7);
    Files.createDirectories(backupDirectory.resolve(".longview-partial-1/tables"));

    takeBackup(400);
    expected.add(takeBackup(0));
    expected.add(takeBackup(-400));

    assertThat(listBackups()).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(
            runner
                .run(
                    "--data", "restored", "restore", expected.getLast().toString(), "--format=json")
                .expectStatus(0)
                .parseJson()
                .at("/rows/sent")
                .asInt())
        .isEqualTo(3);

    Files.writeString(directory.resolve("longview.yaml"), CONFIG.replace("keep: 2", "keep: 1"));
    DataDirectory.deleteTree(directory.resolve("longview-data/kafka"));
    DataDirectory.deleteTree(directory.resolve("longview-data/read-model"));
    Files.writeString(directory.resolve("longview-data/read-model"), "not a directory");
    assertThat(runner.run("backup").status()).isNotZero();
    assertThat(listBackups()).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void keepsAllBackupsOfDamagedHistory() throws IOException {
    Path oldest = takeBackup(0);
    takeBackup(0);
    Files.createFile(directory.resolve("longview-data/damaged"));

    assertThat(runner.run("backup").err()).contains("no older backup was deleted");
    assertThat(oldest).isDirectory();
  }

  @Test
  void failsBackupWhenMountIsMissing() throws IOException {
    Path mount = backupDirectory.getParent();
    Files.delete(mount);
    assertThat(runner.run("backup").expectStatus(1).err()).contains("Mount its disk");
    assertThat(mount).doesNotExist();

    Files.createDirectory(mount);
    assertThat(runner.run("backup").expectStatus(0).err()).contains("same file system");
    assertThat(runner.run("backup").expectStatus(0).err()).isEmpty();

    Files.move(backupDirectory, directory.resolve("unmounted"));
    runner.run("backup").expectStatus(1);
    assertThat(backupDirectory).doesNotExist();
    Files.createDirectory(backupDirectory);
    assertThat(runner.run("backup").expectStatus(1).err()).contains(".longview-backups");
    assertThat(backupDirectory).isEmptyDirectory();

    Files.createFile(backupDirectory.resolve(".longview-backups"));
    runner.run("backup").expectStatus(0);
  }

  @Test
  void reportsLastBackupInStatus() throws IOException {
    assertBackupState(0, "none", "Last backup: none");

    runner.run("backup", "manual").expectStatus(0);
    assertBackupState(0, "ok", ", in " + directory.resolve("manual"));
    assertThat(
            createRunner(1)
                .run("status", "--format=json")
                .parseJson()
                .at("/backup/age_seconds")
                .asLong())
        .isBetween(86_400L, 90_000L);
    assertBackupState(2, "overdue", "A backup is overdue");
    assertBackupState(-1, "overdue", "dated in the future");

    Files.delete(takeBackup(0).resolve("tables/sent.parquet"));
    long brokerStartedAt = directory.resolve("longview-data/kafka.port").toFile().lastModified();
    assertBackupState(0, "gone", "The last backup is gone");
    assertThat(directory.resolve("longview-data/kafka.port").toFile().lastModified())
        .isEqualTo(brokerStartedAt);
  }

  @Test
  void excludesDefaultBackupDirectoryFromLoad() throws IOException {
    Files.delete(directory.resolve("longview.yaml"));
    assertThat(runner.run("backup").expectStatus(2).err()).contains("backup.directory");
    runner.run("init").expectStatus(0);

    assertThat(runner.run("backup").expectStatus(0).out())
        .contains("3 rows, to " + directory.resolve("longview-backups"));
    assertThat(runner.run("load", ".", "--dry-run", "--format=json").expectStatus(0).out())
        .contains("Sent.csv")
        .doesNotContain("parquet");
  }

  private void assertBackupState(int dayOffset, String expectedState, String expectedText) {
    CommandRunner shiftedRunner = createRunner(dayOffset);
    assertThat(
            shiftedRunner.run("status", "--format=json").parseJson().at("/backup/state").asText())
        .isEqualTo(expectedState);
    assertThat(shiftedRunner.run("status").out()).contains(expectedText);
  }

  private Path takeBackup(int dayOffset) {
    try (Longview longview =
        Longview.builder()
            .dataDirectory(directory.resolve("longview-data"))
            .configFile(directory.resolve("longview.yaml"))
            .clock(createClock(dayOffset))
            .build()) {
      return longview.getBackupService().createRotatedBackup(Progress.NONE).value().path();
    }
  }

  private CommandRunner createRunner(int dayOffset) {
    return new CommandRunner(directory, createClock(dayOffset));
  }

  private static InstantSource createClock(int dayOffset) {
    return InstantSource.offset(InstantSource.system(), Duration.ofDays(dayOffset));
  }

  private List<Path> listBackups() throws IOException {
    try (Stream<Path> entries = Files.list(backupDirectory)) {
      return entries.toList();
    }
  }
}
