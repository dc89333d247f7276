package dev.longview.service.dataview;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.text.TextWrapper;
import dev.longview.runtime.HistoryPresence.Requirement;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.service.OperationResult;
import dev.longview.service.Operations;
import dev.longview.service.coverage.Gap;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Generates the queries that copy Marketing Cloud's data views. No operation opens the history. */
public final class DataViewService {
  public static final int DEFAULT_DAYS = 7;

  private final HistoryRuntime runtime;

  public DataViewService(HistoryRuntime runtime) {
    this.runtime = runtime;
  }

  /**
   * Returns a query for each of {@code names}, or for every data view if it is empty.
   *
   * @param names the names of tables or of their data views, in any case
   * @param days the number of days of events that a query selects
   * @param childUnit the MID of the child business unit that runs the queries; null for the parent
   * @throws InvalidInputException if a name has no data view, or a number is out of range
   */
  public OperationResult<List<DataViewQuery>> listQueries(
      List<String> names, int days, @Nullable Long childUnit) {
    return Operations.run(
        runtime,
        Requirement.NONE,
        result -> {
          if (days < 1 || days > Gap.DATA_VIEW_RETENTION_DAYS) {
            throw new InvalidInputException(
                "The number of days must be from 1 to %d, which is how long a data view retains events, not %d."
                    .formatted(Gap.DATA_VIEW_RETENTION_DAYS, days));
          }
          if (childUnit != null && childUnit <= 0) {
            throw new InvalidInputException(
                "The child unit must be a positive MID, not " + childUnit + ".");
          }
          List<DataView> views =
              names.isEmpty()
                  ? List.of(DataView.values())
                  : names.stream().map(DataViewService::getView).distinct().toList();
          List<DataViewQuery> queries =
              views.stream().map(view -> createQuery(view, days, childUnit)).toList();
          List<String> perUnitTables =
              queries.stream().filter(DataViewQuery::perUnit).map(DataViewQuery::table).toList();
          if (childUnit == null && !perUnitTables.isEmpty()) {
            result.addNotice(
                new Notice(
                    Notice.Level.NOTE,
                    "The queries for %s return only the rows of the business unit that runs them."
                        .formatted(String.join(", ", perUnitTables)),
                    "In each child unit, also run those of `longview data-views %s --child-unit MID`."
                        .formatted(String.join(" ", perUnitTables))));
          }
          return queries;
        });
  }

  private static DataView getView(String name) {
    return Stream.of(DataView.values())
        .filter(view ->
            view.table.name().equalsIgnoreCase(name) || view.viewName.equalsIgnoreCase(name))
        .findAny()
        .orElseThrow(() ->
            new InvalidInputException(
                "No data view supplies %s. The tables that have one are %s. not_sent comes from a Tracking Extract or the API, and push_messages from the MobilePush Detail Extract Report."
                    .formatted(
                        name,
                        Stream.of(DataView.values())
                            .map(view -> view.table.name())
                            .collect(Collectors.joining(", ")))));
  }

  private static DataViewQuery createQuery(DataView view, int days, @Nullable Long childUnit) {
    List<String> fields = view.listColumns().stream().map(Column::name).toList();
    StringJoiner query = new StringJoiner("\n");
    query.add(TextWrapper.wrap("SELECT ", String.join(", ", fields)));
    query.add(
        "FROM "
            + (childUnit != null && view.scope == DataView.Scope.ENTERPRISE ? "ENT." : "")
            + view.viewName);
    if (!view.listFilterColumns().isEmpty()) {
      query.add(
          view.listFilterColumns().stream()
              .map(column -> "%s >= DATEADD(day, -%d, GETDATE())".formatted(column, days))
              .collect(Collectors.joining("\n   OR ", "WHERE ", "")));
    }
    // The units share one SFTP directory, so their files need distinct names.
    String fileName =
        view.filePrefix
            + (childUnit == null ? "" : "_" + childUnit)
            + "_%%Year%%%%Month%%%%Day%%.csv";
    return new DataViewQuery(
        view.table.name(),
        view.viewName,
        view.scope == DataView.Scope.OWN_UNIT,
        fileName,
        fields,
        view.listColumns().stream()
            .filter(column -> column.type() == ColumnType.TIMESTAMP)
            .map(Column::name)
            .toList(),
        query.toString());
  }
}
