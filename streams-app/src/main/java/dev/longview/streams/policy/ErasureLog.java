package dev.longview.streams.policy;

import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.Erasure;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.HistoryManifest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataBatch;
import dev.longview.storage.metadata.MetadataRecord;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Records erasure requests in the metadata store, and finds them by an identifier of a subject. It
 * stores keyed digests, and never the identifiers. An instance reads the requests when it is
 * created. Not thread-safe.
 */
public final class ErasureLog {
  /**
   * A request to record.
   *
   * @param id a random id. Recording it again adds identifiers, extends the bounds and replaces the
   *     audit entry.
   * @param receipt the id of the write operation that deletes the rows
   * @param identifiers by kind, normalized or not; values that are invalid for their kind are
   *     ignored
   * @param bounds the time of the erasure, and later times for tables with rows dated after it
   */
  public record NewRequest(
      UUID id,
      long receipt,
      Map<Kind, ? extends Collection<String>> identifiers,
      Erasure bounds,
      @Nullable String reference,
      AuditEntry auditEntry) {}

  private final MetadataStore metadataStore;
  private final SubjectDigests digests;
  private final ErasureIndex index;

  public ErasureLog(MetadataStore metadataStore) {
    this.metadataStore = metadataStore;
    digests = new SubjectDigests(HistoryManifest.of(metadataStore).orElseThrow());
    index = new ErasureIndex(metadataStore);
  }

  /**
   * Stores the request, its digests and its audit entry atomically. Each partition rejects the
   * subjects' rows from its next control message on. The caller must hold the writer lock.
   */
  public static void recordRequest(KafkaMetadataStore metadataStore, NewRequest request) {
    metadataStore.write(new ErasureLog(metadataStore).createRequestBatch(request));
  }

  /**
   * Stores that a check at {@code completedAt} found no row of the request's subjects, and replaces
   * its audit entry, atomically. Only a completed request is ever recorded as physically deleted.
   */
  public static void recordCompletion(
      KafkaMetadataStore metadataStore, UUID id, Instant completedAt, AuditEntry auditEntry) {
    ErasureRequest request = metadataStore.get(MetadataTypes.ERASURE_REQUEST, id).orElseThrow();
    metadataStore.write(
        new MetadataBatch()
            .put(MetadataTypes.ERASURE_REQUEST, id, request.withCompletedAt(completedAt))
            .put(MetadataTypes.AUDIT, id, auditEntry));
  }

  /**
   * Lists the entries that make up {@code request}: itself first, its audit entry and its digests.
   */
  public static List<MetadataRecord> listRecords(
      MetadataStore metadataStore, ErasureRequest request) {
    MetadataBatch batch =
        new MetadataBatch().put(MetadataTypes.ERASURE_REQUEST, request.id(), request);
    List<MetadataRecord> records = new ArrayList<>(batch.toRecords());
    String auditJson = metadataStore.getJsonById(MetadataTypes.AUDIT.name()).get(request.id());
    if (auditJson != null) {
      records.add(new MetadataRecord(MetadataTypes.AUDIT.name(), request.id(), auditJson));
    }
    Map<String, String> chunks = metadataStore.getJsonById(MetadataTypes.ERASURE_DIGESTS.name());
    for (int setIndex = 0; setIndex < request.shardBits().size(); setIndex++) {
      for (int shard = 0; shard < 1 << request.shardBits().get(setIndex); shard++) {
        String chunkId = request.formatChunkId(setIndex, shard);
        String json = chunks.get(chunkId);
        if (json == null) {
          throw ErasureRequest.createLostChunkException(chunkId);
        }
        records.add(new MetadataRecord(MetadataTypes.ERASURE_DIGESTS.name(), chunkId, json));
      }
    }
    return records;
  }

  /** Returns the changes that {@link #recordRequest} writes. */
  public MetadataBatch createRequestBatch(NewRequest newRequest) {
    String id = newRequest.id().toString();
    Optional<ErasureRequest> stored = metadataStore.get(MetadataTypes.ERASURE_REQUEST, id);
    DigestChunks chunks =
        new DigestChunks(
            newRequest.identifiers().values().stream().mapToInt(Collection::size).sum());
    newRequest
        .identifiers()
        .forEach((kind, values) -> {
          for (String value : values) {
            byte[] digest = digests.computeDigest(kind, value);
            if (digest != null
                && (stored.isEmpty() || !index.anyMatch(digest, other -> other.id().equals(id)))) {
              chunks.add(digest);
            }
          }
        });
    ErasureRequest request =
        new ErasureRequest(
            id,
            newRequest.receipt(),
            newRequest.reference(),
            stored
                .map(ErasureRequest::bounds)
                .map(newRequest.bounds()::mergeWith)
                .orElse(newRequest.bounds()),
            stored.map(ErasureRequest::shardBits).orElse(List.of()),
            null);
    MetadataBatch batch = new MetadataBatch();
    ErasureRequest extendedRequest = chunks.isEmpty() ? request : chunks.appendTo(request, batch);
    return batch
        .put(MetadataTypes.ERASURE_REQUEST, id, extendedRequest)
        .put(MetadataTypes.AUDIT, id, newRequest.auditEntry());
  }

  /** Returns the requests that contain the identifier {@code value}, oldest first. */
  public List<ErasureRequest> findRequests(Kind kind, String value) {
    Set<ErasureRequest> requests =
        new TreeSet<>(
            Comparator.comparing(ErasureRequest::getErasedAt).thenComparing(ErasureRequest::id));
    digests.anyMatch(
        index,
        kind,
        value,
        request -> {
          requests.add(request);
          return false;
        });
    return List.copyOf(requests);
  }

  /** Returns the audit entry of {@code request}; empty if it is from format 1. */
  public Optional<AuditEntry> findAuditEntry(ErasureRequest request) {
    return metadataStore.get(MetadataTypes.AUDIT, request.id());
  }

  /**
   * Returns when a check found that the rows of {@code request} had been physically deleted; empty
   * if no check has found that yet.
   */
  public Optional<Instant> findDeletionTime(ErasureRequest request) {
    return metadataStore.get(MetadataTypes.ERASURE_DELETION, request.id());
  }
}
