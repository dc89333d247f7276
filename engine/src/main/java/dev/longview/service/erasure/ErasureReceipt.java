package dev.longview.service.erasure;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The record of one erasure. It contains no erased key. {@link ErasurePreview} describes the
 * counts.
 *
 * @param receipt the id of the write operation that records it
 * @param tables the number of current rows deleted from each table
 * @param physicalDeletionDeadline the date by which the data will be physically deleted from
 *     Kafka's log files
 * @param unmatchedKeys null after {@link #withoutKeys}, as is {@code relatedKeys}
 */
public record ErasureReceipt(
    long receipt,
    Instant erasedAt,
    String by,
    @Nullable String reference,
    int keys,
    int matched,
    int unmatched,
    long rows,
    Map<String, Long> tables,
    long deadLetters,
    List<String> searchedTables,
    List<String> skippedTables,
    Map<String, Long> unattributedRows,
    long version,
    @JsonProperty("off_disks_by") LocalDate physicalDeletionDeadline,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<String> unmatchedKeys,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<String> relatedKeys) {

  /** Returns a copy that has no personal data, and can be filed. */
  public ErasureReceipt withoutKeys() {
    return new ErasureReceipt(
        receipt,
        erasedAt,
        by,
        reference,
        keys,
        matched,
        unmatched,
        rows,
        tables,
        deadLetters,
        searchedTables,
        skippedTables,
        unattributedRows,
        version,
        physicalDeletionDeadline,
        null,
        null);
  }
}
