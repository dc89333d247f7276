package dev.longview.service.erasure;

import dev.longview.readmodel.Snapshot;
import dev.longview.service.subject.RequestedKey;
import dev.longview.service.subject.SubjectRequest;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.streams.policy.ErasureLog;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;

/**
 * The erasures of some of the requested keys that were recorded, but not completed. They may have
 * deleted the rows that link a key to its other identifiers, so their digests must find the rest.
 */
final class InterruptedErasures {
  private final ErasureLog erasureLog;
  private final Set<ErasureRequest> erasures = new HashSet<>();

  InterruptedErasures(MetadataStore metadataStore, SubjectRequest request) {
    erasureLog = new ErasureLog(metadataStore);
    if (metadataStore.getAll(MetadataTypes.ERASURE_REQUEST).stream()
        .anyMatch(InterruptedErasures::isInterrupted)) {
      for (RequestedKey key : request.getRequestedKeys()) {
        erasureLog.findRequests(key.kind(), key.text()).stream()
            .filter(InterruptedErasures::isInterrupted)
            .forEach(erasures::add);
      }
    }
  }

  static boolean isInterrupted(ErasureRequest erasure) {
    return erasure.completedAt() == null && !erasure.isFromFormat1();
  }

  /** Adds the stored identifiers that these erasures have recorded to {@code request}. */
  void extendRequest(Snapshot snapshot, SubjectRequest request) {
    if (!erasures.isEmpty()) {
      request.addStoredIdentifiers(
          snapshot,
          identifier ->
              erasureLog.findRequests(identifier.kind(), identifier.value()).stream()
                  .anyMatch(erasures::contains));
    }
  }

  /** Records that the erasure with the id {@code receipt} has completed these erasures. */
  void recordCompletion(KafkaMetadataStore metadataStore, long receipt, Instant completedAt) {
    for (ErasureRequest erasure : erasures) {
      AuditEntry entry = erasureLog.findAuditEntry(erasure).orElseThrow();
      String detail =
          "receipt %d: interrupted, and completed by receipt %d"
              .formatted(erasure.receipt(), receipt);
      ErasureLog.recordCompletion(
          metadataStore,
          UUID.fromString(erasure.id()),
          completedAt,
          AuditEntry.of(entry.at(), entry.user(), entry.action(), detail)
              .withReference(entry.reference()));
    }
  }
}
