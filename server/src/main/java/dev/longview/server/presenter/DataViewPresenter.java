package dev.longview.server.presenter;

import dev.longview.readmodel.Rows;
import dev.longview.service.dataview.DataViewQuery;
import dev.longview.service.output.Output;
import java.util.List;
import java.util.stream.Collectors;

/** Writes the results of {@link dev.longview.service.dataview.DataViewService}. */
public final class DataViewPresenter {
  private DataViewPresenter() {}

  public static void writeQueries(List<DataViewQuery> queries, Output output) {
    output.write(
        Rows.from(queries)
            .addColumn("table", DataViewQuery::table)
            .addColumn("data_view", DataViewQuery::dataView)
            .addColumn("per_unit", DataViewQuery::perUnit)
            .addColumn("file_name", DataViewQuery::fileName)
            .addColumn("fields", DataViewQuery::fields)
            .addColumn("date_fields", DataViewQuery::dateFields)
            .addColumn("query", DataViewQuery::query));
  }

  /** Formats each query after a comment that describes its data extension and its file. */
  public static String formatAsSql(List<DataViewQuery> queries) {
    return queries.stream().map(DataViewPresenter::formatQuery).collect(Collectors.joining("\n\n"));
  }

  private static String formatQuery(DataViewQuery query) {
    return """
    /* Table:       %s%s
       File name:   %s
       Date fields: %s */
    %s\
    """
        .formatted(
            query.table(),
            query.perUnit() ? " (run it in every business unit)" : "",
            query.fileName(),
            query.dateFields().isEmpty() ? "none" : String.join(", ", query.dateFields()),
            query.query());
  }
}
