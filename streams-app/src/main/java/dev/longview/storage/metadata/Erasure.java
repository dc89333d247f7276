package dev.longview.storage.metadata;

import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/**
 * The erasure of one subject name or SubscriberID, stored under its keyed digest. The subject's
 * rows are rejected if they are dated up to {@code upTo}, or have no date.
 *
 * @param ahead a later bound for each table in which an erased row was dated in the future
 */
public record Erasure(Instant upTo, Map<String, Instant> ahead) {

  private static final BinaryOperator<Instant> MAX_INSTANT =
      BinaryOperator.maxBy(Instant::compareTo);

  /**
   * Whether a row of {@code table} dated {@code epochMillis} is within this erasure's time bound.
   */
  public boolean covers(String table, long epochMillis) {
    return epochMillis <= MAX_INSTANT.apply(upTo, ahead.getOrDefault(table, upTo)).toEpochMilli();
  }

  /** Returns an erasure that rejects every row that this one or {@code other} rejects. */
  public Erasure mergeWith(Erasure other) {
    Map<String, Instant> mergedBounds = new TreeMap<>(ahead);
    other.ahead.forEach((table, bound) -> mergedBounds.merge(table, bound, MAX_INSTANT));
    return new Erasure(MAX_INSTANT.apply(upTo, other.upTo), mergedBounds);
  }
}
