package dev.longview.service.backup;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.streams.policy.ErasureLog;
import dev.longview.streams.policy.ErasureMigration;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The erasure list for a restore. It merges the backup's own erasures, those that were added to it
 * later, and those of other backups of the same history.
 */
final class RestoredErasures {
  private static final int RECORDS_PER_WRITE = 256;

  /** Orders the copies of one request, which grows until it is completed. */
  private static final Comparator<ErasureRequest> BY_PROGRESS =
      Comparator.comparingInt((ErasureRequest request) -> request.shardBits().size())
          .thenComparing(request -> request.completedAt() != null);

  private record StoredRequest(ErasureRequest request, List<MetadataRecord> records) {}

  private final BackupErasures backupErasures;
  private final Map<String, StoredRequest> requestsById = new HashMap<>();
  private final HistoryManifest manifest;

  /**
   * Reads the lists.
   *
   * @throws InvalidInputException if one of {@code otherBackups} is damaged or is of another
   *     history
   */
  RestoredErasures(BackupDirectory backup, MetadataStore backupMetadata, List<Path> otherBackups)
      throws IOException {
    manifest = HistoryManifest.of(backupMetadata).orElseThrow();
    backupErasures = new BackupErasures(backup);
    addRequests(backupMetadata);
    addRequests(MetadataStore.of(backupErasures.readAddedRecords()));
    for (Path path : otherBackups) {
      BackupDirectory other = new BackupDirectory(path);
      other.verifyMetadata();
      BackupErasures otherErasures = new BackupErasures(other);
      if (!otherErasures.getDigestKey().equals(manifest.digestKey())) {
        throw new InvalidInputException(
            "%s is a backup of another history, so its erasures can't be applied to %s."
                .formatted(other.getRoot(), backup.getRoot()));
      }
      addRequests(MetadataStore.of(other.readMetadata()));
      addRequests(MetadataStore.of(otherErasures.readAddedRecords()));
    }
  }

  /** Adds the requests of {@code source}, which may be in format 1. */
  void addRequests(MetadataStore source) {
    MetadataStore migrated = MetadataStore.memoize(ErasureMigration.createMigratedView(source));
    for (ErasureRequest request : migrated.getAll(MetadataTypes.ERASURE_REQUEST)) {
      StoredRequest known = requestsById.get(request.id());
      if (known == null || BY_PROGRESS.compare(request, known.request()) > 0) {
        requestsById.put(
            request.id(), new StoredRequest(request, ErasureLog.listRecords(migrated, request)));
      }
    }
  }

  /** Counts the requests whose rows the backup may still hold. */
  long countLaterRequests() {
    return requestsById.values().stream()
        .map(StoredRequest::request)
        .filter(backupErasures::predates)
        .count();
  }

  /**
   * Writes each request atomically with its digests.
   *
   * @param later selects either the requests whose rows the backup may still hold, or the others
   */
  void writeRequests(KafkaMetadataStore metadataStore, boolean later) {
    MetadataBatch batch = new MetadataBatch();
    int recordCount = 0;
    for (List<MetadataRecord> records : listRecords(later)) {
      batch.copyRecords(records);
      recordCount += records.size();
      if (recordCount >= RECORDS_PER_WRITE) {
        metadataStore.write(batch);
        batch = new MetadataBatch();
        recordCount = 0;
      }
    }
    metadataStore.write(batch);
  }

  private List<List<MetadataRecord>> listRecords(boolean later) {
    return requestsById.values().stream()
        .filter(stored -> backupErasures.predates(stored.request()) == later)
        .map(StoredRequest::records)
        .toList();
  }

  /** Returns a store with only the manifest and the requests whose rows the backup may hold. */
  MetadataStore createLaterRequestStore() {
    MetadataBatch batch =
        new MetadataBatch().put(MetadataTypes.MANIFEST, HistoryManifest.ID, manifest);
    listRecords(true).forEach(batch::copyRecords);
    return MetadataStore.of(batch.toRecords());
  }
}
