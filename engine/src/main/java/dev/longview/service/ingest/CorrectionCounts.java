package dev.longview.service.ingest;

import dev.longview.storage.metadata.Counts;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The outcomes of a load's corrections to stored rows. They are excluded from the load's counts, so
 * that those still add up to the rows that it read.
 */
final class CorrectionCounts {
  private final Map<String, Counts> countsByTable = new HashMap<>();

  /**
   * Adds the difference between the topology's counts {@code before} and {@code after} some
   * corrections.
   */
  void add(Map<String, Counts> before, Map<String, Counts> after) {
    after.forEach((table, counts) ->
        countsByTable.merge(
            table, subtract(counts, before.getOrDefault(table, Counts.NONE)), Counts::plus));
  }

  /**
   * Returns {@code totals} without the corrections. A row that replaced a provisional row, or that
   * added columns to a stored row, counts as updated.
   */
  Map<String, Counts> removeFrom(Map<String, Counts> totals) {
    Map<String, Counts> tables = new TreeMap<>(totals);
    countsByTable.forEach((table, corrections) ->
        tables.computeIfPresent(table, (_, total) -> computeSourceCounts(total, corrections)));
    return tables;
  }

  private static @Nullable Counts computeSourceCounts(Counts total, Counts corrections) {
    Counts source = subtract(total, corrections);
    if (source.equals(Counts.NONE)) {
      return null;
    }
    long replacedCount =
        Math.clamp(corrections.deleted() - corrections.inserted(), 0, source.inserted());
    long mergedCount = Math.min(corrections.updated(), source.duplicate());
    return source.plus(
        new Counts(-replacedCount, replacedCount + mergedCount, -mergedCount, 0, 0, 0, 0));
  }

  private static Counts subtract(Counts first, Counts second) {
    return new Counts(
        first.inserted() - second.inserted(),
        first.updated() - second.updated(),
        first.duplicate() - second.duplicate(),
        first.expired() - second.expired(),
        first.erased() - second.erased(),
        first.rejected() - second.rejected(),
        first.deleted() - second.deleted(),
        first.removals() - second.removals(),
        first.conflicts() - second.conflicts());
  }
}
