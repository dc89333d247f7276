package dev.longview.service.query.sql;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Rollups;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.UnusedTables;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.query.view.AnalystView;
import dev.longview.service.query.view.EngagementQuery;
import dev.longview.service.query.view.OpenEvents;
import dev.longview.service.query.view.SendSummaries;
import dev.longview.storage.metadata.RetainedVersions;
import dev.longview.storage.metadata.Version;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The views that a query can read, at one version or at the current state. A view is created in the
 * snapshot on first use, and shadows the read model's view of the same name.
 */
public final class Views {

  private static final String TABLE_VERSIONS_VIEW = "table_versions";

  /**
   * @param table the table that it reads directly, if any
   */
  private record View(@Nullable String table, Supplier<String> query) {}

  private final Snapshot snapshot;
  private final RetainedVersions retainedVersions;
  private final Revisions visibleRevisions;
  private final ColumnMasking columnMasking;
  private final Map<String, TableDefinition> storedTables = new TreeMap<>();
  private final Map<String, View> views = new TreeMap<>();

  /** The views that read other views, and so read the same version as the user's query. */
  private final Set<String> computedViews = new HashSet<>();

  private final Map<String, TableDefinition> tablesByName = new TreeMap<>();

  /**
   * The built-in tables that a created view would read if a user's table didn't have their name.
   */
  private final Set<String> omittedTables = new TreeSet<>();

  /**
   * The views that the query reads, directly or through other views, each after those that it
   * reads.
   */
  private final Set<String> usedViews = new LinkedHashSet<>();

  /** A used view is not created if only a view that reads a rollup uses it. */
  private final Set<String> createdViews = new HashSet<>();

  private final Set<String> tablesRead = new TreeSet<>();

  /**
   * Registers the views, without creating them.
   *
   * @param configuredTables definitions that take precedence over the stored ones, even if no
   *     command has stored them yet
   */
  public Views(
      Snapshot snapshot,
      List<TableDefinition> configuredTables,
      RetainedVersions retainedVersions,
      Revisions visibleRevisions,
      ColumnMasking columnMasking) {
    this.snapshot = snapshot;
    this.retainedVersions = retainedVersions;
    this.visibleRevisions = visibleRevisions;
    this.columnMasking = columnMasking;
    snapshot.listTables().forEach(table -> storedTables.put(table.name(), table));
    configuredTables.forEach(table -> tablesByName.put(table.name(), table));
    // A name belongs to the stored table, whether that is the built-in one or a user's.
    storedTables.forEach((name, stored) ->
        tablesByName.merge(
            name,
            stored,
            (configured, _) ->
                BuiltInTables.isBuiltIn(configured) == BuiltInTables.isBuiltIn(stored)
                    ? configured
                    : stored));
    List<TableDefinition> tables = List.copyOf(tablesByName.values());
    for (TableDefinition table : tables) {
      String name = table.name();
      String rowsSql = selectVisibleRevisions(visibleRevisions, table);
      views.put(
          name,
          new View(
              name,
              () ->
                  columnMasking.buildSelect(
                      table, ColumnMasking.buildLatestRowsRelation(table, rowsSql))));
      views.put(name + "_versioned", new View(name, () -> buildVersionedQuery(table)));
      if (table.latest() != null) {
        views.put(name + "_all", new View(name, () -> columnMasking.buildSelect(table, rowsSql)));
      }
    }
    views.put(TABLE_VERSIONS_VIEW, new View(null, () -> buildTableVersionsQuery(tables)));

    for (AnalystView view : AnalystView.values()) {
      // A user's table may be older than the view of the same name.
      if (!views.containsKey(view.getViewName())) {
        addView(view.getViewName(), view.getQuery());
      }
    }
  }

  /**
   * Registers one of Longview's own queries on the built-in tables as the view {@code name}. Like
   * an analyst view, it doesn't count towards the estimated cost of a query that reads it.
   *
   * @param name in lower case, and not the name of a registered view
   */
  public void addView(String name, String query) {
    views.put(name, new View(null, () -> bindBuiltInTables(query)));
    computedViews.add(name);
  }

  Set<String> getViewNames() {
    return views.keySet();
  }

  /** Returns the tables that the views created so far read. */
  Set<String> getTablesRead() {
    return tablesRead;
  }

  /**
   * Creates the view {@code name}, and the views that it reads, in the snapshot.
   *
   * @throws InvalidInputException if no view has that name
   */
  void createView(String name) {
    recordUse(name);
    if (createdViews.add(name)) {
      Optional<String> rollupQuery = findRollupQuery(name);
      (rollupQuery.isPresent() ? Set.of(BuiltInTables.JOBS.name()) : listSourceViews(name))
          .forEach(this::createView);
      snapshot.execute(
          "CREATE TEMP VIEW "
              + Sql.quoteIdentifier(name)
              + " AS "
              + rollupQuery.orElseGet(requireNonNull(views.get(name)).query()));
    }
  }

  private void recordUse(String name) {
    View view = views.get(name);
    if (view == null) {
      throw new InvalidInputException(
          "There is no table %s. `SHOW TABLES` lists what a query can read."
              .formatted(TerminalEscaper.escapeLine(name)));
    }
    if (!usedViews.contains(name)) {
      listSourceViews(name).forEach(this::recordUse);
      usedViews.add(name);
      if (view.table() != null) {
        tablesRead.add(view.table());
      }
    }
  }

  /** Returns the views that the query of the view {@code name} reads directly. */
  private Set<String> listSourceViews(String name) {
    if (!computedViews.contains(name)) {
      return Set.of();
    }
    String query = requireNonNull(views.get(name)).query().get();
    return snapshot.getCached(
        "source views/" + name,
        List.of(query),
        () -> QueryParser.parseInProcess(snapshot, query).orElseThrow().names());
  }

  /**
   * Returns a faster query for the view {@code name}, which only this snapshot can run. The only
   * view that it reads is {@code jobs}.
   */
  private Optional<String> findRollupQuery(String name) {
    return name.equals(AnalystView.SEND_SUMMARY.getViewName())
            && computedViews.contains(name)
            && visibleRevisions.equals(Revisions.CURRENT)
        ? Rollups.findJobTotalsQuery(snapshot).map(SendSummaries::buildJobQuery)
        : Optional.empty();
  }

  /**
   * Exports the rows of the views created so far to Parquet files, and returns the statements that
   * recreate those views and the time zone in another database.
   */
  List<String> exportViews(Function<String, Path> exportToParquet) {
    List<String> statements = new ArrayList<>();
    String zone =
        snapshot
            .queryFirst("SELECT current_setting('TimeZone')", row -> row.getString(1))
            .orElseThrow();
    statements.add("SET GLOBAL TimeZone = " + Sql.quoteLiteral(zone));
    for (String name : usedViews) {
      // An analyst view is computed from the copies, since Parquet lacks some of its types.
      String query;
      if (computedViews.contains(name)) {
        query = requireNonNull(views.get(name)).query().get();
      } else {
        createView(name);
        Path file = exportToParquet.apply(name);
        query =
            "FROM read_parquet(%s, hive_partitioning = false)".formatted(Sql.quoteLiteral(file));
      }
      statements.add("CREATE TEMP VIEW " + Sql.quoteIdentifier(name) + " AS " + query);
    }
    return statements;
  }

  /**
   * Returns the SQL for the {@code revisions} of {@code table}. A column that isn't stored yet is
   * NULL, and a table that isn't stored yet is empty.
   */
  private String selectRevisions(Revisions revisions, TableDefinition table) {
    TableDefinition stored = storedTables.get(table.name());
    String missingColumns =
        table.columns().stream()
            .filter(column -> stored == null || stored.indexOf(column.name()) < 0)
            .map(column ->
                ", NULL::%s AS %s"
                    .formatted(Sql.toSqlType(column), Sql.quoteIdentifier(column.name())))
            .collect(Collectors.joining());
    if (stored == null) {
      return "(SELECT 0::BIGINT AS _version, 0::BIGINT AS _until, now() AS _loaded_at%s LIMIT 0)"
          .formatted(missingColumns);
    }
    return missingColumns.isEmpty()
        ? revisions.buildSubquery(stored)
        : "(SELECT *%s FROM %s)".formatted(missingColumns, revisions.buildSubquery(stored));
  }

  private String selectVisibleRevisions(Revisions revisions, TableDefinition table) {
    Optional<String> seededRows =
        table.equals(BuiltInTables.OPEN_EVENTS)
            ? OpenEvents.findSeededSubquery(snapshot, revisions)
            : Optional.empty();
    return seededRows.orElseGet(() -> selectRevisions(revisions, table));
  }

  /** Returns the warnings about rows that the views created so far may lack, other than gaps. */
  public List<Notice> listWarnings() {
    Set<String> builtInViews = new HashSet<>(usedViews);
    builtInViews.removeIf(name -> tablesByName.containsKey(name) && isUserTable(name));
    return Stream.concat(
            OpenEvents.findWarning(snapshot, visibleRevisions, builtInViews).stream(),
            omittedTables.stream()
                .map(name ->
                    Notice.warning(
                        "The built-in views don't read your own table %s, which has the name of a built-in table."
                            .formatted(name),
                        "Query that table directly.")))
        .toList();
  }

  /** Returns the definitions of {@link #getTablesRead}, whether or not they are stored yet. */
  public List<TableDefinition> listTablesRead() {
    return tablesRead.stream().map(name -> requireNonNull(tablesByName.get(name))).toList();
  }

  private boolean isUserTable(String name) {
    return !BuiltInTables.isBuiltIn(requireNonNull(tablesByName.get(name)));
  }

  /**
   * Returns {@code query} with an empty relation for each built-in table that a user's table
   * replaces, and for each unused channel, so that its coverage is not required.
   */
  private String bindBuiltInTables(String query) {
    String boundQuery = query;
    for (TableDefinition table : BuiltInTables.ON_DEMAND) {
      String name = table.name();
      if (Pattern.compile("\\bFROM " + name + "\\b").matcher(query).find()) {
        boolean isReplaced = tablesByName.containsKey(name) && isUserTable(name);
        if (isReplaced) {
          omittedTables.add(name);
        }
        if (isReplaced
            || (EngagementQuery.isOptionalSource(table) && !storedTables.containsKey(name))) {
          boundQuery =
              "WITH %s AS %s FROM (%s)"
                  .formatted(name, UnusedTables.buildRelation(snapshot, table), boundQuery);
        }
      }
    }
    return tablesByName.containsValue(BuiltInTables.OPEN_EVENTS)
        ? boundQuery
        : OpenEvents.bindFirstAndLastOpens(boundQuery);
  }

  private String buildVersionedQuery(TableDefinition table) {
    String rowsSql =
        """
        (FROM %s JOIN (SELECT version AS _shown_in FROM %s)
          ON _version <= _shown_in AND _shown_in < coalesce(_until, %d))\
        """
            .formatted(
                selectRevisions(Revisions.ALL, table),
                buildRetainedVersionsQuery(),
                Long.MAX_VALUE);
    String column = table.indexOf("version") < 0 ? "version" : "_version";
    return columnMasking.buildSelect(
        table,
        ColumnMasking.buildLatestRowsRelation(table, rowsSql, "_shown_in"),
        "_shown_in AS " + column);
  }

  private String buildTableVersionsQuery(List<TableDefinition> tables) {
    String names =
        tables.stream().map(t -> Sql.quoteLiteral(t.name())).collect(Collectors.joining(", "));
    return "FROM unnest([%s]::VARCHAR[]) AS tables(table_name), %s ORDER BY \"offset\", table_name"
        .formatted(names, buildRetainedVersionsQuery());
  }

  private String buildRetainedVersionsQuery() {
    StringJoiner versionRows = new StringJoiner(", ");
    List<Version> versions = retainedVersions.listAll();
    for (int offset = 0; offset < versions.size(); offset++) {
      Version version = versions.get(offset);
      versionRows.add(
          "(%d, %d, '%s')"
              .formatted(version.number(), offset, RetainedVersions.getCreatedAtToMillis(version)));
    }
    return """
    (SELECT unnest([%s]::STRUCT(version BIGINT, "offset" BIGINT, created_at TIMESTAMPTZ)[],
      recursive := true))\
    """
        .formatted(versionRows);
  }
}
