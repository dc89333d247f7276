package dev.longview.source.file;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.file.format.Cells;
import dev.longview.source.file.format.Records;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Routes each record of one file to its tables: the file's single table, the table that the
 * record's selector column names, or each table for which a joined report's record has a timestamp.
 */
final class RecordRouter {
  private static final int MAX_CACHED_SELECTOR_VALUES = 100;

  /** A value of this form is a word, and so is not personal data that a reason must omit. */
  private static final Pattern QUOTABLE_VALUE = Pattern.compile("[\\p{L} _-]{1,40}|\\d{1,3}");

  /**
   * The destination of a record.
   *
   * @param mappers empty if the record is skipped
   * @param bounceCategory the BounceCategory of a bounce that has none
   * @param skippedType the EventType for which the record is skipped
   */
  record Route(
      List<RowMapper> mappers, @Nullable String bounceCategory, @Nullable String skippedType) {
    static Route of(List<RowMapper> mappers) {
      return new Route(mappers, null, null);
    }
  }

  private final InputFile file;
  private final Records records;
  private final ReadContext context;
  private final TableResolver tableResolver;
  private final RowMappers mappers;
  private final Map<String, Route> routesBySelectorValue = new HashMap<>();
  private Header header;
  private @Nullable JoinedReport joinedReport;
  private @Nullable IgnoredColumnCheck ignoredColumnCheck;

  /** The index of the column that names each record's table; -1 if there is none. */
  private int selectorIndex = -1;

  private @Nullable Route lastRoute;
  private char[] lastSelectorValue = {};

  RecordRouter(InputFile file, Records records, ReadContext context) {
    this.file = file;
    this.records = records;
    this.context = context;
    tableResolver = context.tableResolver();
    mappers = new RowMappers(file, records, context);
    header = context.createHeader(records);
    if (header.isRejectsFile()) {
      selectorIndex = header.getNames().indexOf(RejectsFile.TABLE);
      return;
    }
    List<TableDefinition> onDemandTables = tableResolver.resolveOnDemandTables(file, header);
    if (!onDemandTables.isEmpty()) {
      lastRoute =
          Route.of(
              onDemandTables.stream().map(table -> mappers.getOrCreate(table, header)).toList());
      return;
    }
    tableResolver.checkLoadable(file, header);
    if (tableResolver.routesByEventType(file, header)) {
      selectorIndex = header.indexOf(Header.EVENT_TYPE);
    } else if (!tryRouteAsJoinedReport()) {
      TableDefinition table = tableResolver.resolveTable(file, header);
      RowMapper mapper = mappers.getOrCreate(table, header);
      if (tableResolver.isInferredFromColumns(file, table)) {
        mapper.requireTableEvidence();
      }
      if (tableResolver.getExplicitTable() == null && table.isEventTable()) {
        ignoredColumnCheck =
            new IgnoredColumnCheck(file.name(), mapper, header, context.eventTypes());
      }
      lastRoute = Route.of(List.of(mapper));
    }
  }

  private boolean tryRouteAsJoinedReport() {
    Optional<JoinedReport> detected = tableResolver.findJoinedReport(file, header);
    if (detected.isPresent()) {
      JoinedReport report = detected.get();
      joinedReport = report;
      lastRoute =
          Route.of(
              BuiltInTables.EVENTS.stream()
                  .filter(report.dateColumns()::containsKey)
                  .map(table -> mappers.getOrCreate(table, report.createHeader(header, table)))
                  .toList());
    }
    return detected.isPresent();
  }

  Header getHeader() {
    return header;
  }

  boolean routesOnlyTo(TableDefinition table) {
    return selectorIndex < 0
        && mappers.listAll().stream().map(RowMapper::getTable).toList().equals(List.of(table));
  }

  boolean routesByEventType() {
    return selectorIndex >= 0 && !header.isRejectsFile();
  }

  /** Returns whether the record's EventType names a table that this load accepts. */
  boolean matchesRequestedTable(Cells cells) {
    return findMeaning(cells.get(selectorIndex))
        .map(EventTypes.Meaning::table)
        .flatMap(this::findAcceptedTable)
        .isPresent();
  }

  /**
   * Returns the route of the current record.
   *
   * @throws InvalidRowException if the record names no table that this load accepts
   */
  Route selectRoute(Cells cells) {
    if (records.getColumnNames().size() != header.getNames().size()) {
      updateHeader();
    }
    if (ignoredColumnCheck != null) {
      ignoredColumnCheck.checkRecord(cells);
    }
    if (lastRoute != null && selectorIndex < 0) {
      return joinedReport != null && joinedReport.sparse()
          ? selectJoinedRoute(cells, lastRoute.mappers())
          : lastRoute;
    }
    if (lastRoute != null && cells.contentEquals(selectorIndex, lastSelectorValue)) {
      return lastRoute;
    }
    String selectorValue = cells.get(selectorIndex);
    Route route = routesBySelectorValue.get(selectorValue);
    if (route == null) {
      route = createRoute(selectorValue);
      if (routesBySelectorValue.size() < MAX_CACHED_SELECTOR_VALUES) {
        routesBySelectorValue.put(selectorValue, route);
      }
    }
    lastRoute = route;
    lastSelectorValue = selectorValue.toCharArray();
    return route;
  }

  /** A JSON record has added a column. In a joined report, it can be another table's timestamp. */
  private void updateHeader() {
    header = context.createHeader(records);
    if (joinedReport == null || !tryRouteAsJoinedReport()) {
      joinedReport = null;
      List.copyOf(mappers.listAll())
          .forEach(mapper -> mappers.getOrCreate(mapper.getTable(), header));
    }
  }

  private Route selectJoinedRoute(Cells cells, List<RowMapper> candidates) {
    List<RowMapper> selected = new ArrayList<>(candidates.size());
    for (RowMapper mapper : candidates) {
      if (mapper.hasEventTime(cells)) {
        selected.add(mapper);
      }
    }
    // A record without any timestamp is passed to the first mapper, which rejects it.
    return Route.of(
        selected.isEmpty() && candidates.size() > 1 ? candidates.subList(0, 1) : selected);
  }

  /** Most copies of the API lack the ids that identify a not-sent event, which is then skipped. */
  private Optional<EventTypes.Meaning> findMeaning(String selectorValue) {
    boolean acceptsNotSent =
        findAcceptedTable(BuiltInTables.NOT_SENT.name())
            .filter(table -> table.onDemand() && header.listMissingColumns(table, true).isEmpty())
            .isPresent();
    return context.eventTypes().findMeaning(selectorValue, acceptsNotSent);
  }

  private Route createRoute(String selectorValue) {
    Optional<EventTypes.Meaning> meaning =
        header.isRejectsFile()
            ? Optional.of(new EventTypes.Meaning(selectorValue, null))
            : findMeaning(selectorValue);
    if (meaning.isPresent() && meaning.get().table() == null) {
      return new Route(List.of(), null, RefusedFileException.abbreviate(selectorValue));
    }
    TableDefinition table =
        meaning
            .map(EventTypes.Meaning::table)
            .flatMap(this::findAcceptedTable)
            .orElseThrow(() -> createUnknownTableException(selectorValue));
    return new Route(
        List.of(mappers.getOrCreate(table, header)), meaning.orElseThrow().bounceCategory(), null);
  }

  /** Returns the mapper that counts the rejection of a record whose table is unknown. */
  RowMapper getFallbackMapper() {
    if (lastRoute != null && !lastRoute.mappers().isEmpty()) {
      return lastRoute.mappers().getFirst();
    }
    return mappers.listAll().stream()
        .findFirst()
        .orElseGet(
            () -> mappers.getOrCreate(findExpectedTable().orElse(BuiltInTables.SENT), header));
  }

  /**
   * Returns a mapper for every table that the file has rows for. For a file without rows, the table
   * is inferred from the options or the file's name.
   */
  RowMappers getMappers() {
    if (mappers.listAll().isEmpty() && routesByEventType()) {
      findExpectedTable().ifPresent(table -> mappers.getOrCreate(table, header));
    }
    return mappers;
  }

  private Optional<TableDefinition> findExpectedTable() {
    List<TableDefinition> namedTables = tableResolver.findEventTablesInFileName(file);
    return Optional.ofNullable(tableResolver.getExplicitTable())
        .or(() -> namedTables.size() == 1 ? Optional.of(namedTables.getFirst()) : Optional.empty());
  }

  private Optional<TableDefinition> findAcceptedTable(String name) {
    TableDefinition explicitTable = tableResolver.getExplicitTable();
    return tableResolver
        .findByName(name)
        .filter(table -> explicitTable == null || table.equals(explicitTable));
  }

  private InvalidRowException createUnknownTableException(String selectorValue) {
    String subject =
        header.getNames().get(selectorIndex)
            + (QUOTABLE_VALUE.matcher(selectorValue).matches() ? " \"" + selectorValue + "\"" : "");
    TableDefinition explicitTable = tableResolver.getExplicitTable();
    if (explicitTable != null) {
      return new InvalidRowException(subject + " doesn't name the table " + explicitTable.name());
    }
    return new InvalidRowException(
        header.isRejectsFile()
            ? subject + " names no table"
            : "%s is not %s; pass --map VALUE=TABLE to load it, or --map VALUE=- to skip it"
                .formatted(subject, EventTypes.ACCEPTED_VALUES));
  }
}
