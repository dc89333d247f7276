package dev.longview.service.derived;

import static java.util.Objects.requireNonNull;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.common.text.TerminalEscaper;
import dev.longview.config.DerivedTableSettings;
import dev.longview.config.SegmentDefinition;
import dev.longview.config.TableDeclaration;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Digest;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.query.sql.UserQuery;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.StoredTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Some derived tables and those that they read, with their queries checked and bound. It reads no
 * rows and stores nothing. A table that can't be planned doesn't affect those that don't read it.
 */
final class RefreshPlan {
  private static final Revisions NO_ROWS = new Revisions("false", null);

  private final HistoryRuntime runtime;
  private final Instant now;
  private final Map<String, DerivedTable> tables = new LinkedHashMap<>();
  private final Map<String, LongviewException> failures = new LinkedHashMap<>();
  private final Map<String, List<Notice>> warnings = new HashMap<>();

  /** The tables that are being planned. Each reads the next. */
  private final List<String> path = new ArrayList<>();

  RefreshPlan(HistoryRuntime runtime, Collection<String> tableNames, Instant now) {
    this.runtime = runtime;
    this.now = now;
    tableNames.forEach(this::addTable);
  }

  /** Lists the valid tables, each after those that it reads. */
  List<DerivedTable> listTables() {
    return List.copyOf(tables.values());
  }

  /** Returns why each of the other tables is invalid. */
  Map<String, LongviewException> getFailures() {
    return failures;
  }

  /** Returns the warnings about the views that {@code table} reads. */
  List<Notice> getWarnings(DerivedTable table) {
    return warnings.getOrDefault(table.getName(), List.of());
  }

  /** Returns the failure of a table that reads {@code dependency}, of the same kind as its own. */
  static LongviewException createDependentFailure(String dependency, LongviewException cause) {
    String message =
        "It reads %s, which can't be refreshed. %s".formatted(dependency, cause.getMessage());
    return switch (cause) {
      case DataUnavailableException _ -> new DataUnavailableException(message);
      case InvalidInputException _ -> new InvalidInputException(message);
      default -> new LongviewException(message);
    };
  }

  private void addTable(String name) {
    if (tables.containsKey(name) || failures.containsKey(name)) {
      return;
    }
    path.add(name);
    try {
      tables.put(name, planTable(getSettings(name)));
    } catch (LongviewException e) {
      failures.put(name, e);
    } finally {
      path.removeLast();
    }
  }

  private DerivedTableSettings getSettings(String name) {
    return runtime
        .getSettings()
        .findDerivedTable(name)
        .orElseThrow(() ->
            new InvalidInputException(
                "The configuration doesn't declare the derived table %s.".formatted(name)));
  }

  private DerivedTable planTable(DerivedTableSettings settings) {
    Set<String> dependencies = new TreeSet<>();
    Map<String, TableDefinition> sourceTables = new TreeMap<>();
    for (TableDefinition table : listTablesRead(settings)) {
      if (table.derived()) {
        dependencies.add(table.name());
        sourceTables.putAll(planDependency(table.name()).sourceTables());
      } else {
        sourceTables.put(table.name(), table);
      }
    }
    checkRequirement(settings, sourceTables.keySet());
    List<TableDefinition> planned = tables.values().stream().map(DerivedTable::definition).toList();
    List<ResultColumn> columns =
        runtime
            .getReadModel()
            .read(snapshot ->
                new DerivedQueries(runtime, snapshot, now, planned, NO_ROWS)
                    .describeQuery(settings));
    TableDefinition definition = buildDefinition(settings, columns);
    runtime.getKafkaRuntime().getTableDefiner().checkDefinition(definition);
    return new DerivedTable(settings, definition, columns, dependencies, sourceTables);
  }

  private DerivedTable planDependency(String name) {
    // An undeclared table fails only its reader, because it has no outcome of its own.
    var _ = getSettings(name);
    if (path.contains(name)) {
      throw new InvalidInputException(
          "The queries form a cycle: %s reads %s. Remove one of these references."
              .formatted(
                  String.join(" reads ", path.subList(path.indexOf(name), path.size())), name));
    }
    addTable(name);
    LongviewException failure = failures.get(name);
    if (failure != null) {
      throw createDependentFailure(name, failure);
    }
    return requireNonNull(tables.get(name));
  }

  /** Parses the query without binding it, so the derived tables need no real columns yet. */
  private List<TableDefinition> listTablesRead(DerivedTableSettings settings) {
    List<Column> anyColumn = List.of(Column.optional("unbound", ColumnType.LONG));
    List<TableDefinition> unboundTables =
        runtime.getSettings().derivedTables().stream()
            .map(table -> TableDefinition.ofDerived(table.name(), anyColumn, List.of(), null))
            .toList();
    try (Snapshot snapshot = runtime.getReadModel().openSnapshot()) {
      DerivedQueries queries =
          new DerivedQueries(runtime, snapshot, now, unboundTables, Revisions.CURRENT);
      UserQuery query = queries.prepareQuery(settings);
      for (String name : query.getNamesRead()) {
        if (name.endsWith("_versioned")) {
          throw new InvalidInputException(
              "A derived table can't read %s, because it would keep rows after their versions expire."
                  .formatted(name));
        }
      }
      if (settings.source() instanceof DerivedTableSettings.Query) {
        warnings.put(settings.name(), queries.listWarnings());
      }
      return queries.listTablesRead();
    }
  }

  private static void checkRequirement(DerivedTableSettings settings, Set<String> sourceTables) {
    DerivedTableSettings.Requirement requirement = settings.requirement();
    if (requirement != null && !sourceTables.containsAll(requirement.tables())) {
      throw new InvalidInputException(
          "requires.tables is %s, but the query's source tables are %s. Name only those."
              .formatted(requirement.tables(), sourceTables));
    }
  }

  private TableDefinition buildDefinition(
      DerivedTableSettings settings, List<ResultColumn> resultColumns) {
    if (resultColumns.size() > TableDeclaration.MAX_COLUMNS) {
      throw new InvalidInputException(
          "The query has %,d columns, and a table can have %,d."
              .formatted(resultColumns.size(), TableDeclaration.MAX_COLUMNS));
    }
    Map<String, String> columnNames = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    List<Column> columns = new ArrayList<>();
    for (ResultColumn column : resultColumns) {
      columns.add(
          column.toColumn(
              settings.primaryKey().stream().anyMatch(column.name()::equalsIgnoreCase)));
      if (columnNames.put(column.name(), column.name()) != null) {
        throw new InvalidInputException(
            "The query has two columns named %s. Rename one with AS.".formatted(column.name()));
      }
    }
    List<String> primaryKey = new ArrayList<>();
    for (String name : settings.primaryKey()) {
      if (!columnNames.containsKey(name)) {
        throw new InvalidInputException(
            "identity names %s, but the query's columns are %s."
                .formatted(
                    TerminalEscaper.escapeLine(name), String.join(", ", columnNames.values())));
      }
      primaryKey.add(columnNames.get(name));
    }
    if (primaryKey.isEmpty()) {
      columns.add(Column.computed(TableDeclaration.KEY_DIGEST, Digest.ofFullValues()));
      primaryKey.add(TableDeclaration.KEY_DIGEST);
    }
    // A table that was once a query may still have that query's rows in earlier versions.
    boolean hasOnlySegmentRows =
        settings.source() instanceof DerivedTableSettings.Segment
            && findStoredTable(settings.name())
                .filter(TableDefinition::needsReevaluationOnErasure)
                .isEmpty();
    return TableDefinition.ofDerived(
        settings.name(),
        columns,
        primaryKey,
        hasOnlySegmentRows ? SegmentDefinition.SUBJECT : null);
  }

  private Optional<TableDefinition> findStoredTable(String name) {
    return runtime
        .getKafkaRuntime()
        .getMetadataStore()
        .get(MetadataTypes.TABLE, name)
        .map(StoredTable::definition);
  }
}
