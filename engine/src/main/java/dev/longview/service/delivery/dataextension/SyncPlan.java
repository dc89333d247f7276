package dev.longview.service.delivery.dataextension;

import dev.longview.service.delivery.ChangeCounts;
import java.nio.file.Path;
import java.util.Map;

/**
 * The requests that would make a data extension equal to a table. Each file has one JSON object for
 * each row, with the names and values to send.
 *
 * @param erasedFile the primary keys of the rows of erased people
 * @param unattributedFile those that an erasure removed from a derived table, although they name no
 *     erased person
 * @param rewrittenFile the rows that an erasure has rewritten, and that the data extension has with
 *     other values
 * @param deleteFile the other primary keys to delete, including those whose spelling changes
 * @param counts includes {@code erasedCount} and {@code unattributedCount} in its deletes, and
 *     {@code rewrittenCount} in its updates
 * @param invalidCounts the number of rows that can't be sent, by reason
 */
record SyncPlan(
    Path erasedFile,
    Path unattributedFile,
    Path rewrittenFile,
    Path deleteFile,
    Path upsertFile,
    ChangeCounts counts,
    long erasedCount,
    long unattributedCount,
    long rewrittenCount,
    Map<String, Long> invalidCounts) {
  long countErasures() {
    return erasedCount + unattributedCount;
  }

  long countChanges() {
    return counts.inserted() + counts.updated() + counts.deleted();
  }
}
