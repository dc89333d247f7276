package dev.longview.service.backup;

import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OutputGuard;
import dev.longview.runtime.config.BackupSettings;
import dev.longview.service.Progress;
import dev.longview.service.coverage.OpenLosses;
import dev.longview.storage.metadata.BackupRecord;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** Creates backups and records them, with rotation for those in the configured directory. */
public final class BackupRunner {

  private final HistoryRuntime runtime;
  private final OutputGuard guard;
  private final BackupRecords records;
  private final Consumer<Notice> noticeListener;

  /** {@code noticeListener} receives the warnings about each backup. */
  public BackupRunner(HistoryRuntime runtime, OutputGuard guard, Consumer<Notice> noticeListener) {
    this.noticeListener = noticeListener;
    this.runtime = runtime;
    this.guard = guard;
    records = new BackupRecords(runtime);
  }

  /** Writes a backup into {@code directory}, which must be new or empty. Deletes nothing. */
  BackupResult createBackup(Path directory, Progress progress) {
    Path path = guard.checkPath(directory);
    Manifest manifest = Backup.create(runtime, path, progress, noticeListener);
    BackupDirectory backup = new BackupDirectory(path);
    try {
      records.write(
          new BackupRecord(
              readHistoryId(backup),
              path.toString(),
              backup.computeId(),
              manifest.createdAt(),
              null),
          noticeListener);
    } catch (IOException e) {
      throw new LongviewException("Can't read back the backup in %s (%s).".formatted(path, e), e);
    }
    new ErasureRecorder(runtime).updateReachableBackups();
    return new BackupResult(path, manifest);
  }

  /** Writes a backup into the configured directory, verifies it, and then deletes the oldest. */
  public BackupResult createRotatedBackup(BackupSettings settings, Progress progress) {
    Path root = guard.checkPath(settings.directory());
    try {
      prepareDirectory(root, settings);
      try (RotationDirectory directory = RotationDirectory.lock(root, runtime::printMessage)) {
        directory.deletePartials();
        try {
          return writeAndRotate(directory, settings, progress);
        } finally {
          directory.deletePartials();
        }
      }
    } catch (IOException e) {
      throw new LongviewException(
          "Can't write or rotate the backups in %s (%s). Check its owner and its disk."
              .formatted(root, e),
          e);
    }
  }

  /**
   * Whether {@code record} describes a backup that rotation wrote in the directory of {@code
   * settings}.
   */
  public static boolean isInDirectory(BackupRecord record, BackupSettings settings) {
    return settings.directory().normalize().toString().equals(record.rotationDirectory());
  }

  private BackupResult writeAndRotate(
      RotationDirectory directory, BackupSettings settings, Progress progress) throws IOException {
    BackupDirectory partial = new BackupDirectory(directory.createPartialPath());
    Manifest manifest = Backup.create(runtime, partial.getRoot(), progress, noticeListener);
    partial.verify();
    String historyId = readHistoryId(partial);
    Path path = directory.commitBackup(partial.getRoot(), historyId, manifest.createdAt());
    records.write(
        new BackupRecord(
            historyId,
            path.toString(),
            new BackupDirectory(path).computeId(),
            manifest.createdAt(),
            settings.directory().normalize().toString()),
        noticeListener);
    if (runtime.findDamage().isPresent() || hasOpenRepairLoss(new BackupDirectory(path))) {
      noticeListener.accept(
          Notice.note("The history is damaged or has lost rows, so no older backup was deleted."));
    } else {
      ErasureDeadlines deadlines =
          new ErasureDeadlines(runtime, runtime.getReadModel().getMetadataStore());
      directory.deleteOldBackups(historyId, settings, deadlines, noticeListener);
    }
    new ErasureRecorder(runtime).updateReachableBackups();
    return new BackupResult(path, manifest);
  }

  private boolean hasOpenRepairLoss(BackupDirectory backup) throws IOException {
    return OpenLosses.find(
            MetadataStore.of(backup.readMetadata()),
            runtime.getSettings().zone(),
            runtime.getClock().instant())
        .stream()
        .anyMatch(openLoss -> openLoss.loss().cause() == DataLoss.Cause.REPAIR);
  }

  /** Creates {@code root} on first use, and throws if its volume appears not to be mounted. */
  private void prepareDirectory(Path root, BackupSettings settings) throws IOException {
    Path marker = root.resolve(RotationDirectory.MARKER_FILE);
    boolean markerExists = Files.exists(marker);
    List<BackupRecord> previousBackups =
        (markerExists || runtime.getSettings().kafka().isEmbedded()
                ? records.readLocal()
                : records.readAll(runtime.getReadModel().getMetadataStore()))
            .stream().filter(record -> isInDirectory(record, settings)).toList();
    if (markerExists
        && previousBackups.stream().anyMatch(record -> Files.exists(Path.of(record.path())))) {
      return;
    }
    if (!markerExists && !previousBackups.isEmpty()) {
      throw new LongviewException(
          "No backup was made: %s held this history's backups, and its marker file is missing. Mount its disk. If you emptied or replaced it, create the directory and the empty file %s."
              .formatted(settings.directory(), marker));
    }
    if (!Files.isDirectory(root)) {
      if (!Files.isDirectory(root.resolve("..").normalize())) {
        throw new LongviewException(
            "No backup was made: the parent of backup.directory, %s, doesn't exist. Mount its disk, or create it."
                .formatted(root.getParent()));
      }
      Files.createDirectories(root);
    }
    Path dataRoot = runtime.getDataDirectory().getRoot();
    if (Files.exists(dataRoot)
        && Files.getAttribute(root, "unix:dev").equals(Files.getAttribute(dataRoot, "unix:dev"))) {
      noticeListener.accept(
          Notice.warning(
              "%s is on the same file system as the data directory, so one disk failure would lose both."
                  .formatted(root),
              "Mount another disk there, or change backup.directory."));
    }
  }

  /** Reads the id from the backup, because Kafka may be stopped or damaged. */
  private static String readHistoryId(BackupDirectory backup) throws IOException {
    return HistoryManifest.of(backup.readMetadata(List.of(MetadataTypes.MANIFEST)))
        .orElseThrow()
        .id();
  }
}
