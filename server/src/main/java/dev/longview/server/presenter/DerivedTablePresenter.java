package dev.longview.server.presenter;

import dev.longview.readmodel.ItemRows;
import dev.longview.readmodel.Rows;
import dev.longview.service.derived.DerivedTableService;
import dev.longview.service.derived.DerivedTableStatus;
import dev.longview.service.derived.RefreshResult;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Writes the results of {@link DerivedTableService} as rows or JSON. */
public final class DerivedTablePresenter {
  /**
   * The fields of a load's response, summed over the refreshed tables, and each table's outcome.
   *
   * @param read the rows of the queries' results
   * @param duplicate those that were stored already, and were not written again
   * @param load null if no table was refreshed
   */
  public record RefreshResponse(
      long read,
      long inserted,
      long updated,
      long duplicate,
      long expired,
      long erased,
      long rejected,
      long deleted,
      long version,
      @Nullable Long load,
      List<RefreshResult.Table> tables) {}

  private DerivedTablePresenter() {}

  /** Writes {@code result} as one JSON object, or as a row for each table. */
  public static void writeRefresh(RefreshResult result, Output output) {
    if (output.getFormat() == Format.JSON) {
      output.writeObject(createResponse(result));
      return;
    }
    output.write(
        Rows.from(result.tables())
            .addColumn("table", RefreshResult.Table::table)
            .addColumn("outcome", RefreshResult.Table::outcome)
            .addColumn("rows", RefreshResult.Table::rows)
            .addColumn("inserted", RefreshResult.Table::inserted)
            .addColumn("updated", RefreshResult.Table::updated)
            .addColumn("deleted", RefreshResult.Table::deleted));
  }

  /** Writes a row for each table. Only JSON has the problem's text and the history of sizes. */
  public static void writeTables(List<DerivedTableStatus> tables, Output output) {
    ItemRows<DerivedTableStatus> rows =
        Rows.from(tables)
            .addColumn("table", DerivedTableStatus::table)
            .addColumn("state", DerivedTableStatus::state)
            .addColumn("rows", DerivedTableStatus::rowCount)
            .addColumn(
                "refreshed_at",
                table -> table.lastSuccess() == null ? null : table.lastSuccess().at())
            .addColumn(
                "version",
                table -> table.lastSuccess() == null ? null : table.lastSuccess().version());
    if (output.getFormat() == Format.JSON) {
      rows.addColumn(
              "refresh_seconds",
              table -> table.refreshInterval() == null ? null : table.refreshInterval().toSeconds())
          .addColumn("last_problem", DerivedTableStatus::lastProblem)
          .addColumn("history", DerivedTableStatus::history);
    }
    output.write(rows);
  }

  private static RefreshResponse createResponse(RefreshResult result) {
    long rowCount = sumCounts(result, RefreshResult.Table::rows);
    long insertedCount = sumCounts(result, RefreshResult.Table::inserted);
    long updatedCount = sumCounts(result, RefreshResult.Table::updated);
    return new RefreshResponse(
        rowCount,
        insertedCount,
        updatedCount,
        rowCount - insertedCount - updatedCount,
        0,
        0,
        0,
        sumCounts(result, RefreshResult.Table::deleted),
        result.version(),
        result.load(),
        result.tables());
  }

  private static long sumCounts(
      RefreshResult result, ToLongFunction<RefreshResult.Table> getCount) {
    return result.tables().stream().mapToLong(getCount).sum();
  }
}
