package dev.longview.service.delivery.iceberg;

import dev.longview.config.StorageRetentionConfig;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.ManageSnapshots;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileInfo;

/**
 * Physically removes deleted rows from an Iceberg table: it expires snapshots, and deletes every
 * file that the remaining ones do not refer to. It lists the storage each time, so it also
 * completes the work of a run that was killed.
 *
 * @param current the version that every table has reached
 * @param isRetained whether Longview retains a version
 * @param keepReplaced how long a snapshot stays after it was replaced, for running queries
 */
record TableCleaner(
    DeliveredVersion current,
    LongPredicate isRetained,
    StorageRetentionConfig retention,
    Duration keepReplaced) {

  void cleanTable(Table table) throws IOException {
    expireSnapshots(table);
    TableFiles files = TableFiles.of(table);
    List<FileInfo> storedFiles = new ArrayList<>(files.listDataFiles());
    storedFiles.addAll(files.listMetadataFiles());
    table.refresh();
    files.updateVersionHint(
        ((HasTableOperations) table).operations().current().metadataFileLocation());
    Set<String> referencedNames = listReferencedNames(table);
    long cutoffMillis = computeOrphanCutoffMillis(table, storedFiles);
    files.deleteFiles(
        storedFiles.stream()
            .filter(file ->
                file.createdAtMillis() <= cutoffMillis
                    && !referencedNames.contains(TableFiles.getFileName(file.location())))
            .toList());
  }

  private void expireSnapshots(Table table) {
    List<Snapshot> snapshots = new ArrayList<>();
    table.snapshots().forEach(snapshots::add);
    snapshots.sort(Comparator.comparingLong(Snapshot::sequenceNumber));
    Set<Long> expiredIds = new HashSet<>();
    for (int index = 0; index < snapshots.size(); index++) {
      Snapshot snapshot = snapshots.get(index);
      Snapshot successor = snapshots.get(Math.min(index + 1, snapshots.size() - 1));
      if (snapshot.snapshotId() != table.currentSnapshot().snapshotId()
          && isExpired(table, snapshot, successor)) {
        expiredIds.add(snapshot.snapshotId());
      }
    }
    if (expiredIds.isEmpty()) {
      return;
    }
    var transaction = table.newTransaction();
    ManageSnapshots refs = transaction.manageSnapshots();
    table
        .refs()
        .forEach((name, ref) -> {
          if (expiredIds.contains(ref.snapshotId())) {
            var _ = ref.isTag() ? refs.removeTag(name) : refs.removeBranch(name);
          }
        });
    refs.commit();
    ExpireSnapshots expiry =
        transaction
            .expireSnapshots()
            .expireOlderThan(0)
            .cleanupLevel(ExpireSnapshots.CleanupLevel.NONE);
    expiredIds.forEach(expiry::expireSnapshotId);
    expiry.commit();
    transaction.commitTransaction();
  }

  /**
   * A snapshot stays while it equals a version that Longview retains. Any row in it was deleted
   * after its version was created, so {@code versions.max_age} bounds how long that row stays.
   */
  private boolean isExpired(Table table, Snapshot snapshot, Snapshot successor) {
    Optional<DeliveredVersion> state = DeliveredVersion.read(snapshot);
    Instant createdAt =
        state.map(DeliveredVersion::versionCreatedAt).orElseGet(() -> getCommitTime(snapshot));
    Instant now = current.deliveredAt();
    if (!now.isBefore(createdAt.plus(retention.maxVersionAge()))) {
      return true;
    }
    return state.filter(delivered -> equalsRetainedVersion(table, snapshot, delivered)).isEmpty()
        && !now.isBefore(getCommitTime(successor).plus(keepReplaced));
  }

  private boolean equalsRetainedVersion(Table table, Snapshot snapshot, DeliveredVersion state) {
    SnapshotRef tag = table.refs().get(state.formatTag());
    return tag != null
        && tag.snapshotId() == snapshot.snapshotId()
        && state.history().equals(current.history())
        && state.erasureCount() == current.erasureCount()
        && isRetained.test(state.version());
  }

  private static Instant getCommitTime(Snapshot snapshot) {
    return DeliveredVersion.read(snapshot)
        .map(DeliveredVersion::deliveredAt)
        .orElseGet(() -> Instant.ofEpochMilli(snapshot.timestampMillis()));
  }

  /**
   * Returns the time up to which an unreferenced file can't belong to a running delivery. One that
   * began before the current snapshot was written would fail to commit. That time is taken from the
   * storage, whose clock may differ from this machine's.
   */
  private long computeOrphanCutoffMillis(Table table, List<FileInfo> storedFiles) {
    String manifestListName =
        TableFiles.getFileName(table.currentSnapshot().manifestListLocation());
    return storedFiles.stream()
        .filter(file -> TableFiles.getFileName(file.location()).equals(manifestListName))
        .mapToLong(FileInfo::createdAtMillis)
        .reduce(
            current.deliveredAt().minus(retention.getCompactionStep()).toEpochMilli(), Math::max);
  }

  private static Set<String> listReferencedNames(Table table) throws IOException {
    Set<String> locations = new HashSet<>(ReachableFileUtil.metadataFileLocations(table, false));
    locations.addAll(ReachableFileUtil.statisticsFilesLocations(table));
    locations.add(TableFiles.VERSION_HINT_NAME);
    for (Snapshot snapshot : table.snapshots()) {
      locations.add(snapshot.manifestListLocation());
      for (ManifestFile manifest : snapshot.allManifests(table.io())) {
        if (locations.add(manifest.path())) {
          try (ManifestReader<? extends ContentFile<?>> reader =
              manifest.content() == ManifestContent.DATA
                  ? ManifestFiles.read(manifest, table.io(), table.specs())
                  : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
            reader.forEach(file -> locations.add(file.location()));
          }
        }
      }
    }
    return locations.stream().map(TableFiles::getFileName).collect(Collectors.toSet());
  }
}
