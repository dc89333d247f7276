package dev.longview.storage.metadata;

import dev.longview.config.HistorySettings;
import dev.longview.schema.table.Column;
import java.time.Instant;

/**
 * Every type of metadata entry. The names, and the JSON of the value classes, are part of the
 * storage format.
 */
public final class MetadataTypes {
  public static final MetadataType<AuditEntry> AUDIT =
      new MetadataType<>("audit", AuditEntry.class);

  public static final MetadataType<BackupRecord> BACKUP =
      new MetadataType<>("backup", BackupRecord.class);

  public static final MetadataType<ChangelogIdentity> CHANGELOG_IDENTITY =
      new MetadataType<>("state", ChangelogIdentity.class);

  public static final MetadataType<ClockGuardState> CLOCK =
      new MetadataType<>("clock", ClockGuardState.class);

  /** The version that a consumer of deltas last acknowledged. */
  public static final MetadataType<VersionRef> CURSOR =
      new MetadataType<>("cursor", VersionRef.class);

  /** By the data extension's key and business unit. */
  public static final MetadataType<DataExtensionState> DATA_EXTENSION =
      new MetadataType<>("data_extension", DataExtensionState.class);

  public static final MetadataType<DataLoss> DATA_LOSS =
      new MetadataType<>("data_loss", DataLoss.class);

  /**
   * A destination's cursors and last attempts, by its name. A restore omits them, because the
   * destination may have received later versions than the backup has.
   */
  public static final MetadataType<DeliveryState> DELIVERY =
      new MetadataType<>("delivery", DeliveryState.class);

  /** Kafka still has a dropped column's values, so its name stays bound to its type. */
  public static final MetadataType<Column> DROPPED_COLUMN =
      new MetadataType<>("dropped_column", Column.class);

  /** The erasures of format 1, by the digest of an identifier. */
  public static final MetadataType<Erasure> ERASURE = new MetadataType<>("erasure", Erasure.class);

  /** When a check found that a request's rows had been physically deleted, by the request's id. */
  public static final MetadataType<Instant> ERASURE_DELETION =
      new MetadataType<>("erasure_deletion", Instant.class);

  /** Sorted digests in Base64, by {@link ErasureRequest#formatChunkId}. An entry never changes. */
  public static final MetadataType<String> ERASURE_DIGESTS =
      new MetadataType<>("erasure_digests", String.class);

  /**
   * The progress of the check for {@link #ERASURE_DELETION}. It is valid only for the current
   * topics.
   */
  public static final MetadataType<ErasureRequest.Offsets> ERASURE_OFFSETS =
      new MetadataType<>("erasure_offsets", ErasureRequest.Offsets.class);

  public static final MetadataType<ErasureRequest> ERASURE_REQUEST =
      new MetadataType<>("erasure_request", ErasureRequest.class);

  public static final MetadataType<GapAcknowledgement> GAP_ACKNOWLEDGEMENT =
      new MetadataType<>("acceptance", GapAcknowledgement.class);

  public static final MetadataType<IncompleteEvent> INCOMPLETE_EVENT =
      new MetadataType<>("incomplete", IncompleteEvent.class);

  public static final MetadataType<KeyringFingerprint> KEYRING =
      new MetadataType<>("keyring", KeyringFingerprint.class);

  /** When a periodic task last succeeded, by its name. */
  public static final MetadataType<Instant> LAST_TASK_SUCCESS =
      new MetadataType<>("schedule", Instant.class);

  /** A table's latest live event time, persisted before an operation can delete that event. */
  public static final MetadataType<Instant> LIVE_WATERMARK =
      new MetadataType<>("live_marker", Instant.class);

  public static final MetadataType<LostInput> LOST_INPUT =
      new MetadataType<>("lost-input", LostInput.class);

  public static final MetadataType<HistoryManifest> MANIFEST =
      new MetadataType<>("founding", HistoryManifest.class);

  public static final MetadataType<PendingUndo> PENDING_UNDO =
      new MetadataType<>("pending_undo", PendingUndo.class);

  /** A version that a user has pinned to read later. */
  public static final MetadataType<VersionRef> PIN = new MetadataType<>("pin", VersionRef.class);

  public static final MetadataType<PullStatus> PULL_STATUS =
      new MetadataType<>("pull_status", PullStatus.class);

  /** The embedded registry's schemas and subjects. */
  public static final MetadataType<String> REGISTRY = new MetadataType<>("registry", String.class);

  public static final MetadataType<ReconciledPosition> RECONCILED_POSITION =
      new MetadataType<>("reconciled", ReconciledPosition.class);
  public static final MetadataType<RefreshState> REFRESH_STATE =
      new MetadataType<>("refresh_state", RefreshState.class);

  public static final MetadataType<Reload> RELOAD = new MetadataType<>("reload", Reload.class);

  public static final MetadataType<RepairEntry> REPAIR =
      new MetadataType<>("repair", RepairEntry.class);

  public static final MetadataType<RestoreMarker> RESTORE_MARKER =
      new MetadataType<>("restoration", RestoreMarker.class);

  public static final MetadataType<EffectiveRetention> RETENTION =
      new MetadataType<>("retention", EffectiveRetention.class);

  public static final MetadataType<RetentionCutoff> RETENTION_CUTOFF =
      new MetadataType<>("former_cutoff", RetentionCutoff.class);

  public static final MetadataType<HistorySettings> SETTINGS =
      new MetadataType<>("settings", HistorySettings.class);

  /** The id of the load that loaded an SFTP file, by the fingerprint of that file. */
  public static final MetadataType<Long> SFTP_FILE = new MetadataType<>("sftp_file", Long.class);

  public static final MetadataType<StoredTable> TABLE =
      new MetadataType<>("table", StoredTable.class);

  public static final MetadataType<TableSeed> TABLE_SEED =
      new MetadataType<>("table_seed", TableSeed.class);
  public static final MetadataType<Version> VERSION = new MetadataType<>("version", Version.class);

  public static final MetadataType<WriteOperation> WRITE_OPERATION =
      new MetadataType<>("load", WriteOperation.class);

  private MetadataTypes() {}

  /**
   * The fingerprint of each file that a directory poller has processed, by its relative path.
   *
   * @param taskName the poller's name, {@code watch.NAME}
   */
  public static MetadataType<String> createWatchedFileType(String taskName) {
    return new MetadataType<>(taskName, String.class);
  }
}
