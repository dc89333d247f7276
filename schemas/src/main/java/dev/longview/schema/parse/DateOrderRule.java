package dev.longview.schema.parse;

import org.jspecify.annotations.Nullable;

/**
 * Resolves the day and month order of a date. Not called for dates that are the same in both
 * orders.
 */
@FunctionalInterface
public interface DateOrderRule {
  /** Resolves each date independently, from its own text. */
  DateOrderRule PER_VALUE =
      hint ->
          switch (hint) {
            case DAY_FIRST -> DateOrder.DMY;
            case MONTH_FIRST, MARKETING_CLOUD -> DateOrder.MDY;
            case NONE -> null;
          };

  /** Returns the order, or null if it is ambiguous, in which case the date is rejected. */
  @Nullable DateOrder resolveOrder(DateOrderHint hint);

  /**
   * Called for a date that is the same in both orders but is not in Marketing Cloud's format, such
   * as {@code 9/09/2026 3:04:07 PM}.
   */
  default void recordOtherFormat() {}
}
