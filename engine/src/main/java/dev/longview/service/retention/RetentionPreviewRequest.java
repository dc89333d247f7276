package dev.longview.service.retention;

import java.time.LocalDate;
import org.jspecify.annotations.Nullable;

/**
 * The parameters of {@link RetentionService#preview}.
 *
 * @param day the day to count as of; null for now
 * @param table the table to preview, with its secondary tables; null for all tables
 * @param proposedPolicy the keys that replace those of each previewed table's configured policy
 */
public record RetentionPreviewRequest(
    @Nullable LocalDate day, @Nullable String table, ProposedPolicy proposedPolicy) {

  /** Returns a request for all tables, as of now, under their configured policies. */
  public static RetentionPreviewRequest defaults() {
    return new RetentionPreviewRequest(null, null, ProposedPolicy.NONE);
  }

  public RetentionPreviewRequest withDay(LocalDate newDay) {
    return new RetentionPreviewRequest(newDay, table, proposedPolicy);
  }

  public RetentionPreviewRequest withTable(String newTable) {
    return new RetentionPreviewRequest(day, newTable, proposedPolicy);
  }

  public RetentionPreviewRequest withProposedPolicy(ProposedPolicy newPolicy) {
    return new RetentionPreviewRequest(day, table, newPolicy);
  }
}
