package dev.longview.service.coverage.reconciliation;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A job of which {@code table} holds fewer events than it must.
 *
 * @param name the email's name; null if {@code jobs} has none
 * @param expectedCount the source's total; for {@link Cause#RESPONSES_WITHOUT_SENDS}, the minimum
 *     number of sends that the responses imply
 * @param from the start of the period in which the missing events would lie
 * @param to the end of that period, exclusive
 */
public record JobDifference(
    long jobId,
    @Nullable String name,
    @Nullable Long businessUnit,
    String table,
    Cause cause,
    long expectedCount,
    long storedCount,
    Instant from,
    Instant to) {

  /** The evidence that events are missing. */
  public enum Cause {
    /** The job's total in {@code jobs} exceeds the stored count. */
    SOURCE_TOTAL,
    /** The job has opens, clicks or bounces, and too few sends to account for them. */
    RESPONSES_WITHOUT_SENDS
  }
}
