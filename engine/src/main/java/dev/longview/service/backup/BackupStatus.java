package dev.longview.service.backup;

import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.BackupSettings;
import dev.longview.storage.metadata.BackupRecord;
import dev.longview.storage.metadata.MetadataStore;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The state of the last backup. All other components are null in the state {@code NONE}.
 *
 * @param ageSeconds also null if the backup is missing, or is dated in the future
 */
public record BackupStatus(
    State state, @Nullable Instant createdAt, @Nullable String path, @Nullable Long ageSeconds) {
  /** What is known about the last backup. */
  public enum State {
    OK,
    NONE,
    /** It is older than one and a half times {@code backup.every}, or is dated in the future. */
    OVERDUE,
    /** Its manifest or one of its files is no longer at its path. */
    GONE,
    /** Another instance made it, at a path where this instance doesn't find it. */
    UNVERIFIED
  }

  public static BackupStatus read(HistoryRuntime runtime, MetadataStore metadataStore) {
    Instant now = runtime.getClock().instant();
    BackupRecords records = new BackupRecords(runtime);
    List<BackupRecord> localRecords = records.readLocal();
    Optional<BackupRecord> latest =
        records.readAll(metadataStore).stream()
            .max(
                Comparator.comparing((BackupRecord record) -> !record.isDatedAfter(now))
                    .thenComparing(BackupRecord::createdAt));
    if (latest.isEmpty()) {
      return new BackupStatus(State.NONE, null, null, null);
    }
    BackupRecord last = latest.get();
    boolean present = new BackupDirectory(Path.of(last.path())).isPresent(last.manifestSha256());
    if (!present && localRecords.contains(last)) {
      return new BackupStatus(State.GONE, last.createdAt(), last.path(), null);
    }
    if (last.isDatedAfter(now)) {
      return new BackupStatus(State.OVERDUE, last.createdAt(), last.path(), null);
    }
    long ageSeconds = Math.max(0, Duration.between(last.createdAt(), now).toSeconds());
    State state = present ? State.OK : State.UNVERIFIED;
    if (getMaxAge(runtime).filter(maxAge -> ageSeconds > maxAge.toSeconds()).isPresent()) {
      state = State.OVERDUE;
    }
    return new BackupStatus(state, last.createdAt(), last.path(), ageSeconds);
  }

  /** Returns the age above which a backup is overdue; empty without the {@code backup} setting. */
  public static Optional<Duration> getMaxAge(HistoryRuntime runtime) {
    return runtime
        .getRuntimeSettings()
        .service()
        .backup()
        .map(BackupSettings::interval)
        .map(interval -> interval.plus(interval.dividedBy(2)));
  }
}
