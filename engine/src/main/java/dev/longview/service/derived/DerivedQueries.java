package dev.longview.service.derived;

import dev.longview.common.Notice;
import dev.longview.config.DerivedTableSettings;
import dev.longview.config.SegmentDefinition;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.output.Output;
import dev.longview.service.query.SegmentQuery;
import dev.longview.service.query.sql.UserQuery;
import dev.longview.service.query.sql.Views;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Prepares the queries of derived tables in one snapshot, with the views and limits of `sql`. */
final class DerivedQueries {
  private final HistoryRuntime runtime;
  private final Snapshot snapshot;
  private final Instant now;
  private final Views views;
  private final Map<String, SegmentQuery> segments = new HashMap<>();

  /**
   * Registers the views. Secure columns are always masked.
   *
   * @param derivedTables definitions that take precedence over the stored ones
   */
  DerivedQueries(
      HistoryRuntime runtime,
      Snapshot snapshot,
      Instant now,
      Collection<TableDefinition> derivedTables,
      Revisions revisions) {
    this.runtime = runtime;
    this.snapshot = snapshot;
    this.now = now;
    views =
        new Views(
            snapshot,
            Stream.concat(runtime.getSettings().listDefinitions().stream(), derivedTables.stream())
                .toList(),
            runtime.getRetainedVersions(snapshot.getMetadataStore()),
            revisions,
            ColumnMasking.MASKED);
  }

  /** Returns the query for the rows of {@code table}. */
  UserQuery prepareQuery(DerivedTableSettings table) {
    return parseQuery(getText(table));
  }

  /** Returns the columns of the query, without reading any row. */
  List<ResultColumn> describeQuery(DerivedTableSettings table) {
    List<ResultColumn> columns = new ArrayList<>();
    parseQuery("DESCRIBE " + getText(table))
        .writeTo(
            Output.to(row ->
                columns.add(
                    new ResultColumn(
                        String.valueOf(row.get("column_name")),
                        String.valueOf(row.get("column_type"))))));
    return columns;
  }

  /** Returns the segment of the table {@code name}, which has {@code definition}. */
  SegmentQuery getSegment(String name, SegmentDefinition definition) {
    return segments.computeIfAbsent(
        name,
        _ -> {
          SegmentQuery segment = SegmentQuery.create(snapshot, definition, now);
          views.addView(formatSegmentView(name), segment.buildSql());
          return segment;
        });
  }

  /** Lists the warnings about rows that the queries so far may lack, other than gaps. */
  List<Notice> listWarnings() {
    return views.listWarnings();
  }

  /** Lists the tables that the queries so far read, whether or not they are stored. */
  List<TableDefinition> listTablesRead() {
    return views.listTablesRead();
  }

  private String getText(DerivedTableSettings table) {
    return switch (table.source()) {
      case DerivedTableSettings.Query(String sql) -> sql;
      case DerivedTableSettings.Segment(SegmentDefinition definition) -> {
        var _ = getSegment(table.name(), definition);
        yield "FROM " + formatSegmentView(table.name());
      }
    };
  }

  private static String formatSegmentView(String table) {
    return "_segment_" + table;
  }

  private UserQuery parseQuery(String text) {
    return new UserQuery(snapshot, views, text, runtime.getSettings().queryTimeout());
  }
}
