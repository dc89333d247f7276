package dev.longview.server.scheduler;

import dev.longview.runtime.HistoryPresence;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.OutputGuard;
import dev.longview.runtime.config.BackupSettings;
import dev.longview.service.Progress;
import dev.longview.service.backup.BackupRecords;
import dev.longview.service.backup.BackupRunner;
import dev.longview.service.backup.ErasureDeadlines;
import dev.longview.storage.metadata.BackupRecord;
import dev.longview.storage.metadata.KafkaMetadataStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/**
 * Takes a rotated backup when the latest one, scheduled or manual, is {@code backup.every} old, or
 * holds erased rows that must now be deleted. The first is taken once the history has received
 * input.
 */
public final class ScheduledBackups implements ScheduledTask {
  private static final Duration MAX_CHECK_INTERVAL = Duration.ofSeconds(10);

  private final HistoryRuntime runtime;
  private final BackupSettings settings;
  private final BackupRunner runner;
  private long nextCheckNanos = System.nanoTime();

  /**
   * Prevents a backup loop if the {@link BackupRecord} couldn't be written to the metadata store.
   */
  private Instant lastBackupAt = Instant.EPOCH;

  public ScheduledBackups(HistoryRuntime runtime, BackupSettings settings, OutputGuard guard) {
    guard.checkPath(settings.directory());
    this.runtime = runtime;
    this.settings = settings;
    runner =
        new BackupRunner(runtime, guard, notice -> runtime.printMessage(notice.formatMessage()));
  }

  @Override
  public String getName() {
    return "backup";
  }

  @Override
  public boolean runOnce() {
    if (System.nanoTime() - nextCheckNanos < 0) {
      return false;
    }
    if (isDue() && runtime.getReadModel().read(HistoryPresence::hasInput)) {
      lastBackupAt = runner.createRotatedBackup(settings, Progress.NONE).manifest().createdAt();
    }
    Duration checkInterval =
        Collections.min(List.of(MAX_CHECK_INTERVAL, settings.interval().dividedBy(10)));
    nextCheckNanos = System.nanoTime() + checkInterval.toNanos();
    return false;
  }

  private boolean isDue() {
    Instant now = runtime.getClock().instant();
    Instant threshold = now.minus(settings.interval());
    KafkaMetadataStore metadataStore = runtime.getKafkaRuntime().getMetadataStore();
    Predicate<Instant> isRecent =
        time ->
            time.isAfter(threshold)
                && !new ErasureDeadlines(runtime, metadataStore).requiresBackup(time);
    if (!lastBackupAt.isAfter(now) && isRecent.test(lastBackupAt)) {
      return false;
    }
    metadataStore.refresh();
    return new BackupRecords(runtime)
        .readAll(metadataStore).stream()
            .filter(record -> BackupRunner.isInDirectory(record, settings))
            .filter(record -> !record.isDatedAfter(now))
            .map(BackupRecord::createdAt)
            .noneMatch(isRecent);
  }
}
