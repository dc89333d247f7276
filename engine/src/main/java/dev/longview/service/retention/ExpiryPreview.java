package dev.longview.service.retention;

import dev.longview.config.RetentionPolicy;
import java.time.LocalDate;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a policy would delete from one table.
 *
 * @param cutoff the first day that is retained; null if nothing expires
 */
public record ExpiryPreview(
    String table, RetentionPolicy policy, @Nullable LocalDate cutoff, long rowCount, State state) {

  /** Whether the policy is being applied. */
  public enum State {
    IN_FORCE,
    /** The policy is configured, but it or the current date awaits {@code purge --confirm}. */
    UNCONFIRMED,
    /** The policy differs from the configured one. */
    PROPOSED
  }

  public boolean isInForce() {
    return state == State.IN_FORCE;
  }

  ExpiryPreview withRowCount(long newRowCount) {
    return new ExpiryPreview(table, policy, cutoff, newRowCount, state);
  }
}
