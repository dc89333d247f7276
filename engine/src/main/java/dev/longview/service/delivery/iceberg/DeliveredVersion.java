package dev.longview.service.delivery.iceberg;

import dev.longview.common.json.Json;
import dev.longview.config.Secrets;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.Version;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * The state of the history that an Iceberg snapshot holds. It is stored in the snapshot's summary.
 *
 * @param history the id of the history
 * @param operation the id of the write operation that committed {@code version}
 * @param operationStartedAt tells that operation from one with the same id in a copy of the
 *     history; null if the metadata store has lost it
 * @param repairs the ids of the history's repairs, each of which changes the rows' offsets
 * @param erasureCount the number of completed erasures, each of which modifies every version
 * @param layout a digest; if it changes, no data file can be kept
 * @param content for a table of the history, its number of stored rows; for coverage, a digest
 */
record DeliveredVersion(
    String history,
    long version,
    Instant versionCreatedAt,
    long operation,
    @Nullable Instant operationStartedAt,
    List<String> repairs,
    long erasureCount,
    Instant deliveredAt,
    String layout,
    String content) {
  private static final String VERSION_PROPERTY = "longview.version";
  private static final String STATE_PROPERTY = "longview.state";

  /** Describes {@code version}, which must be retained, without the fields of one table. */
  static DeliveredVersion create(MetadataStore metadataStore, long version, Instant now) {
    Version stored = metadataStore.get(MetadataTypes.VERSION, version).orElseThrow();
    return new DeliveredVersion(
        HistoryManifest.of(metadataStore).orElseThrow().id(),
        version,
        stored.createdAt(),
        stored.load(),
        findOperationStart(metadataStore, stored.load()).orElse(null),
        metadataStore.getJsonById(MetadataTypes.REPAIR.name()).keySet().stream().sorted().toList(),
        metadataStore.getAll(MetadataTypes.ERASURE_REQUEST).stream()
            .filter(request -> request.completedAt() != null)
            .count(),
        now,
        "",
        "");
  }

  /** Empty if another program committed {@code snapshot}. */
  static Optional<DeliveredVersion> read(Snapshot snapshot) {
    return Optional.ofNullable(snapshot.summary().get(STATE_PROPERTY))
        .map(json -> Json.read(json, DeliveredVersion.class));
  }

  static Optional<DeliveredVersion> readCurrent(Table table) {
    return Optional.ofNullable(table.currentSnapshot()).flatMap(DeliveredVersion::read);
  }

  DeliveredVersion withTable(String newLayout, String newContent) {
    return new DeliveredVersion(
        history,
        version,
        versionCreatedAt,
        operation,
        operationStartedAt,
        repairs,
        erasureCount,
        deliveredAt,
        Secrets.computeSha256(newLayout),
        newContent);
  }

  Map<String, String> toSummary() {
    return Map.of(VERSION_PROPERTY, Long.toString(version), STATE_PROPERTY, Json.write(this));
  }

  /** Returns the name of the Iceberg tag of this version. */
  String formatTag() {
    return "v" + version;
  }

  /** Whether the data files of {@code previous} can be part of this state. */
  boolean canExtend(DeliveredVersion previous) {
    return history.equals(previous.history)
        && version >= previous.version
        && repairs.equals(previous.repairs)
        && layout.equals(previous.layout);
  }

  boolean hasSameContent(DeliveredVersion previous) {
    return canExtend(previous)
        && version == previous.version
        && erasureCount == previous.erasureCount
        && content.equals(previous.content);
  }

  /** Whether the history in {@code metadataStore} committed this version. */
  boolean isKnownTo(MetadataStore metadataStore) {
    return HistoryManifest.of(metadataStore).orElseThrow().id().equals(history)
        && version <= Version.getCurrentNumber(metadataStore)
        && Objects.equals(
            operationStartedAt, findOperationStart(metadataStore, operation).orElse(null));
  }

  private static Optional<Instant> findOperationStart(MetadataStore metadataStore, long id) {
    return metadataStore.get(MetadataTypes.WRITE_OPERATION, id).map(WriteOperation::startedAt);
  }
}
