package dev.longview.storage.metadata;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Records that a backup was completed.
 *
 * @param historyId the id of the history that it is a copy of
 * @param path the backup's own directory
 * @param manifestSha256 distinguishes it from another backup at the same path
 * @param rotationDirectory the value of {@code backup.directory}; null if the user named the path
 */
public record BackupRecord(
    String historyId,
    String path,
    String manifestSha256,
    Instant createdAt,
    @Nullable String rotationDirectory) {
  private static final Duration MAX_CLOCK_SKEW = Duration.ofMinutes(5);

  /** Whether the clock is wrong or was wrong, so that the backup's age is unknown. */
  public boolean isDatedAfter(Instant now) {
    return createdAt.isAfter(now.plus(MAX_CLOCK_SKEW));
  }
}
