package dev.longview.service.erasure;

import dev.longview.config.Settings;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.ErasureRequest;
import dev.longview.storage.metadata.MetadataStore;
import dev.longview.streams.policy.ErasureLog;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One erasure of a person, as the audit log records it.
 *
 * @param receipt null if the erasure was stored in format 1, as are {@code user} and {@code
 *     completedAt}
 * @param matchedAs the kind of identifier under which the erasure recorded the given text
 * @param completedAt when a check found none of the person's rows; null if it was interrupted
 * @param physicalDeletionDeadline null if it was interrupted
 * @param physicallyDeletedAt when a check found the rows removed from the disks; null until then
 */
public record SubjectErasure(
    @Nullable Long receipt,
    Instant erasedAt,
    @Nullable String user,
    @Nullable String reference,
    Kind matchedAs,
    @Nullable Instant completedAt,
    @Nullable LocalDate physicalDeletionDeadline,
    @Nullable Instant physicallyDeletedAt) {

  /** Lists the erasures that recorded {@code text} as a key or an address, oldest first. */
  static List<SubjectErasure> listAll(MetadataStore metadataStore, Settings settings, String text) {
    ErasureLog erasureLog = new ErasureLog(metadataStore);
    Map<ErasureRequest, Kind> kindsByRequest = new HashMap<>();
    for (Kind kind : List.of(Kind.KEY, Kind.EMAIL_ADDRESS, Kind.MOBILE_NUMBER)) {
      erasureLog.findRequests(kind, text).forEach(request -> kindsByRequest.put(request, kind));
    }
    List<SubjectErasure> erasures = new ArrayList<>();
    kindsByRequest.forEach((request, kind) -> {
      Instant deletionStart =
          request.isFromFormat1() ? request.getErasedAt() : request.completedAt();
      erasures.add(
          new SubjectErasure(
              request.receipt(),
              request.getErasedAt(),
              erasureLog.findAuditEntry(request).map(AuditEntry::user).orElse(null),
              request.reference(),
              kind,
              request.completedAt(),
              deletionStart == null
                  ? null
                  : Eraser.computeDeletionDeadline(settings, deletionStart),
              erasureLog.findDeletionTime(request).orElse(null)));
    });
    erasures.sort(Comparator.comparing(SubjectErasure::erasedAt));
    return erasures;
  }

  /** Whether it was recorded, but has not passed the check that no row remains. */
  public boolean isIncomplete() {
    return receipt != null && completedAt == null;
  }
}
