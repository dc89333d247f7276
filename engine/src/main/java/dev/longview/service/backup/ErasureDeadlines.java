package dev.longview.service.backup;

import dev.longview.config.StorageRetentionConfig;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;

/**
 * Decides when rotation deletes a backup that holds erased rows, regardless of {@code backup.keep}:
 * at the latest, one maintenance interval before {@code topics.delete_within} has elapsed.
 */
public final class ErasureDeadlines {
  private final List<ErasureRequest> requests;
  private final Duration maxAge;
  private final Instant now;

  public ErasureDeadlines(HistoryRuntime runtime, MetadataStore metadataStore) {
    requests =
        metadataStore.getAll(MetadataTypes.ERASURE_REQUEST).stream()
            .filter(request -> request.completedAt() != null || request.isFromFormat1())
            .toList();
    StorageRetentionConfig retention = runtime.getSettings().storageRetention();
    maxAge = retention.deleteWithin().minus(retention.getCompactionStep());
    now = runtime.getClock().instant();
  }

  /** Whether an erasure after the backup at {@code lastBackupAt} has reached its deadline. */
  public boolean requiresBackup(Instant lastBackupAt) {
    return requests.stream()
        .anyMatch(request ->
            lastBackupAt.isBefore(
                    Objects.requireNonNullElse(request.completedAt(), request.getErasedAt()))
                && lastBackupAt.isBefore(getDeadline(request))
                && !now.isBefore(getDeadline(request)));
  }

  /** Whether {@code backup} holds rows of an erasure whose deadline is within {@code interval}. */
  boolean isExpiring(Path backup, Duration interval) throws IOException {
    List<ErasureRequest> dueRequests =
        requests.stream()
            .filter(request -> !now.plus(interval).isBefore(getDeadline(request)))
            .toList();
    return !dueRequests.isEmpty()
        && dueRequests.stream().anyMatch(new BackupErasures(new BackupDirectory(backup))::predates);
  }

  private Instant getDeadline(ErasureRequest request) {
    return request.getErasedAt().plus(maxAge);
  }
}
