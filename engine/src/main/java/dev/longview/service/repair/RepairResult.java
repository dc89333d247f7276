package dev.longview.service.repair;

import dev.longview.storage.metadata.DataLoss;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of a repair. As in a load, the totals exclude the rows of secondary tables.
 *
 * @param damage a description of the damage; null if none was found, and nothing was changed
 * @param restoredRows the number of rows that Kafka had lost and that were restored from the read
 *     model
 * @param lostRows the number of rows that the state store lists and that are in no copy
 * @param gaps the days of the lost rows, which are gaps until they are loaded again
 * @param otherLosses a message for each other actual or possible loss
 */
public record RepairResult(
    @Nullable String damage,
    long restoredRows,
    long lostRows,
    List<Table> tables,
    List<DataLoss> gaps,
    List<String> otherLosses) {
  static final RepairResult NO_DAMAGE =
      new RepairResult(null, 0, 0, List.of(), List.of(), List.of());

  /**
   * One table after the repair.
   *
   * @param lostIdentities the primary keys of the first 100 lost rows
   */
  public record Table(
      String table, long rows, long restoredRows, long lostRows, List<String> lostIdentities) {}

  public boolean hasLosses() {
    return !gaps.isEmpty() || !otherLosses.isEmpty();
  }
}
