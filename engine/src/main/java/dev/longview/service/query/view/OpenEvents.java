package dev.longview.service.query.view;

import static dev.longview.schema.table.BuiltInTables.OPEN_EVENTS;

import dev.longview.common.Notice;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.SeedRows;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.storage.metadata.MetadataTypes;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gives the built-in queries every known open under the name {@code open_events}, also if that
 * table is not seeded yet, or a user's table has replaced it.
 */
public final class OpenEvents {
  private OpenEvents() {}

  /** Whether the stored table named {@code open_events} is a user's table. */
  static boolean isReplaced(Snapshot snapshot) {
    return snapshot
        .getMetadataStore()
        .get(MetadataTypes.TABLE, OPEN_EVENTS.name())
        .filter(stored -> !BuiltInTables.isBuiltIn(stored.definition()))
        .isPresent();
  }

  /** Returns {@code query} with {@code open_events} bound to the snapshot's current opens. */
  public static String bindCurrentRows(Snapshot snapshot, String query) {
    return isReplaced(snapshot)
        ? bindFirstAndLastOpens(query)
        : findSeededSubquery(snapshot, Revisions.CURRENT)
            .map(relation -> bindRelation(relation, query))
            .orElse(query);
  }

  /**
   * Returns {@code query} with {@code open_events} bound to the opens in the views {@code opens}
   * and {@code last_opens}, for a history in which a user's table has that name.
   */
  public static String bindFirstAndLastOpens(String query) {
    return bindRelation(
        addMissingColumns(
            "(FROM opens UNION ALL FROM last_opens ANTI JOIN opens USING (%s))"
                .formatted(Sql.quoteIdentifiers(OPEN_EVENTS.primaryKey()))),
        query);
  }

  /** Returns a warning if one of {@code viewNames} shows or counts opens that may be missing. */
  public static Optional<Notice> findWarning(
      Snapshot snapshot, Revisions revisions, Set<String> viewNames) {
    boolean countsOpens =
        Stream.of(AnalystView.SEND_SUMMARY, AnalystView.SUBSCRIBER_SUMMARY)
            .anyMatch(view -> viewNames.contains(view.getViewName()));
    boolean showsOpens =
        viewNames.contains(AnalystView.FLAGGED_OPENS.getViewName())
            || ((viewNames.contains("open_events") || viewNames.contains("open_events_versioned"))
                && !isReplaced(snapshot));
    if (!countsOpens && !showsOpens) {
      return Optional.empty();
    }
    String consequence = countsOpens ? "total_opens may be too low" : "Opens may be missing";
    return MissingOpens.find(snapshot, revisions)
        .map(missing -> missing.toWarning(consequence, snapshot.getZone()));
  }

  /** Returns {@link SeedRows#findSeededSubquery} with every visible column of the table. */
  public static Optional<String> findSeededSubquery(Snapshot snapshot, Revisions revisions) {
    return SeedRows.findSeededSubquery(snapshot, revisions).map(OpenEvents::addMissingColumns);
  }

  /** The stored tables of opens get their newer columns only from the first command that writes. */
  private static String addMissingColumns(String relation) {
    return OPEN_EVENTS.listVisibleColumns().stream()
        .map(column -> "NULL::%s AS %s".formatted(Sql.toSqlType(column), column.name()))
        .collect(
            Collectors.joining(
                ", ", "(FROM " + relation + " UNION ALL BY NAME (SELECT ", " LIMIT 0))"));
  }

  private static String bindRelation(String relation, String query) {
    return "WITH open_events AS NOT MATERIALIZED (%s) FROM (%s)"
        .formatted(ColumnMasking.MASKED.buildSelect(OPEN_EVENTS, relation), query);
  }
}
