package dev.longview.service.derived;

import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of one refresh.
 *
 * @param version the version that it committed, or else the current version
 * @param load the id of its write operation; null if it committed no version
 * @param tables the refreshed tables, each after those that it reads, and then the others
 */
public record RefreshResult(long version, @Nullable Long load, List<Table> tables) {
  /** What happened to one table, in ascending order of severity. */
  public enum Outcome {
    REFRESHED,
    /** The coverage that it requires is missing. */
    REFUSED,
    /** Its query or its result is invalid. */
    INVALID,
    FAILED;

    static Outcome of(LongviewException problem) {
      return switch (problem) {
        case DataUnavailableException _ -> REFUSED;
        case InvalidInputException _ -> INVALID;
        default -> FAILED;
      };
    }
  }

  /**
   * One table's outcome. The counts are 0 unless it was refreshed.
   *
   * @param rows the row count of the query's result
   * @param reason why it was not refreshed
   */
  public record Table(
      String table,
      Outcome outcome,
      long rows,
      long inserted,
      long updated,
      long deleted,
      @Nullable String reason) {}

  public Table getTable(String name) {
    return tables.stream().filter(table -> table.table().equals(name)).findFirst().orElseThrow();
  }
}
