package dev.longview.service.backup;

import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;
import dev.longview.readmodel.ParquetRevisions;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.Progress;
import dev.longview.service.coverage.Watermarks;
import dev.longview.service.ingest.Loader;
import dev.longview.service.verify.VerificationReport;
import dev.longview.service.verify.Verifier;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.storage.record.DamagedHistoryException;
import dev.longview.streams.policy.ErasureRedactor;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Backs up the current version, with the metadata store as of that version. Loads may run
 * concurrently.
 */
final class Backup {
  private static final Logger LOG = LoggerFactory.getLogger(Backup.class);

  private Backup() {}

  static Manifest create(
      HistoryRuntime runtime, Path target, Progress progress, Consumer<Notice> noticeListener) {
    BackupDirectory backupDirectory = new BackupDirectory(target);

    try {
      backupDirectory.create();
      try {
        return verifyAndWrite(runtime, backupDirectory, progress, noticeListener);
      } catch (IOException | RuntimeException e) {
        backupDirectory.clear();
        throw e;
      }
    } catch (IOException e) {
      throw new LongviewException(
          "Can't write the backup in %s (%s). Check its owner and its disk."
              .formatted(backupDirectory.getRoot(), e),
          e);
    }
  }

  /** A damaged history is backed up from the read model, which is then the more complete copy. */
  private static Manifest verifyAndWrite(
      HistoryRuntime runtime,
      BackupDirectory backupDirectory,
      Progress progress,
      Consumer<Notice> noticeListener)
      throws IOException {
    Optional<DamagedHistoryException> unrecordedDamage = Optional.empty();
    boolean damaged = true;
    try {
      VerificationReport report = Verifier.verify(runtime, progress);
      unrecordedDamage = report.findDamage();
      damaged = unrecordedDamage.isPresent();
      if (!damaged && report.differences() > 0) {
        noticeListener.accept(
            Notice.warning(
                "The copies of the history differ, so the backup is taken from the history topics.",
                "Run `longview verify`."));
        runtime.getKafkaRuntimeWithoutApplyingSettings().getIndexer().requestRebuild();
      }
    } catch (DamagedHistoryException e) {
      LOG.debug("The backup is taken from the read model", e);
    }
    try (Snapshot snapshot =
        damaged
            ? runtime.getReadModel().openSnapshot()
            : openSnapshotAtVersion(runtime, progress)) {
      return writeBackup(
          snapshot, damaged, backupDirectory, runtime.getClock().instant(), progress);
    } finally {
      // Recording the damage stops a running service, so it is deferred until the backup is
      // written.
      unrecordedDamage.ifPresent(damage ->
          noticeListener.accept(runtime.getDamageGuard().recordDamage(damage).toNotice()));
    }
  }

  /**
   * Opens a snapshot that ends at a committed version. If rows have changed since the last version,
   * commits a new one first so that the backup includes them.
   */
  private static Snapshot openSnapshotAtVersion(HistoryRuntime runtime, Progress progress) {
    Snapshot snapshot = runtime.getReadModel().openSnapshot();
    boolean reusable = false;
    try {
      reusable = isAtCommittedVersion(snapshot);
    } finally {
      if (!reusable) {
        snapshot.close();
      }
    }
    if (reusable) {
      return snapshot;
    }
    Loader loader = new Loader(runtime, progress);
    try (var _ = runtime.getKafkaRuntime().getWriterLock().acquire()) {
      loader.run("backup", writer -> {});
      return runtime.getReadModel().openSnapshot();
    }
  }

  private static boolean isAtCommittedVersion(Snapshot snapshot) {
    long version = Version.getCurrentNumber(snapshot.getMetadataStore());
    return version > 0
        && WriteOperation.listAll(snapshot.getMetadataStore()).stream()
            .noneMatch(load -> load.outcome() == WriteOperation.Outcome.RUNNING)
        && snapshot.listTables().stream()
            .noneMatch(table -> hasChangesAfter(version, table, snapshot));
  }

  private static boolean hasChangesAfter(long version, TableDefinition table, Snapshot snapshot) {
    String changeCountQuery =
        """
        SELECT (SELECT count(*) FROM %1$s WHERE _version > %3$d OR _until > %3$d)
          + (SELECT count(*) FROM %2$s WHERE _version > %3$d)
        """;
    return snapshot.queryLong(
            changeCountQuery.formatted(
                Revisions.ALL.buildSubquery(table), Revisions.getErasedTableName(table), version))
        > 0;
  }

  private static Manifest writeBackup(
      Snapshot snapshot,
      boolean damaged,
      BackupDirectory backupDirectory,
      Instant now,
      Progress progress)
      throws IOException {
    long version = Version.getCurrentNumber(snapshot.getMetadataStore());
    if (damaged && !isAtCommittedVersion(snapshot)) {
      // A damaged history can't commit a version, so changes since the last one are backed up as
      // the next version.
      version++;
    }
    Revisions revisions = damaged ? Revisions.CURRENT : Revisions.ofVersion(version);
    List<TableDefinition> tables = snapshot.listTables();
    Map<String, Long> rowCounts = new TreeMap<>();
    for (TableDefinition table : tables) {
      progress.update("Writing " + table.name(), rowCounts.size(), tables.size());
      rowCounts.put(
          table.name(),
          ParquetRevisions.write(
              snapshot, table, revisions, backupDirectory.getTablePath(table.name())));
    }
    // Restored rows aren't marked as live input, so the live watermarks must be saved as metadata
    // records.
    Map<String, MetadataRecord> metadataRecords = new TreeMap<>();
    Stream.concat(
            snapshot.listMetadataRecords().stream(),
            new Watermarks(snapshot).createLiveWatermarkBatch().toRecords().stream())
        .forEach(record -> metadataRecords.put(record.formatKey(), record));
    // A load since the last maintenance may have named an erased person.
    List<MetadataRecord> records = List.copyOf(metadataRecords.values());
    backupDirectory.writeMetadata(
        new ErasureRedactor(MetadataStore.of(records)).redactRecords(records));
    List<String> secureTables =
        tables.stream()
            .filter(TableDefinition::hasSecureColumns)
            .map(TableDefinition::name)
            .toList();
    Manifest manifest =
        new Manifest(
            Manifest.FORMAT,
            version,
            now,
            snapshot.getZone().getId(),
            rowCounts,
            secureTables,
            backupDirectory.syncFiles(rowCounts.keySet()));
    backupDirectory.writeManifest(manifest);
    return manifest;
  }
}
