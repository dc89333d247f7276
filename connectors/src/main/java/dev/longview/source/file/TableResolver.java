package dev.longview.source.file;

import static dev.longview.source.file.NoRowsException.Category.UNRECOGNIZED;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Resolves a file's table from the {@code --table} option, the file's columns and its name. It
 * fails if the result is ambiguous.
 */
final class TableResolver {

  private final List<TableDefinition> tables;

  /** The tables that a file's name and its number of matching columns can identify. */
  private final List<TableDefinition> scoredTables;

  private final @Nullable TableDefinition explicitTable;
  private final Set<String> knownColumnNames = new HashSet<>();
  private final Set<String> onDemandColumnNames = new HashSet<>();
  private final ReadOptions options;

  TableResolver(List<TableDefinition> allTables, ReadOptions options) {
    this.options = options;
    tables = allTables.stream().filter(table -> table.sourceTable() == null).toList();
    scoredTables = tables.stream().filter(table -> !table.onDemand()).toList();
    explicitTable =
        options.table() == null ? null : resolveExplicitTable(allTables, options.table());
    for (TableDefinition table : tables) {
      (table.onDemand() && !table.equals(explicitTable) ? onDemandColumnNames : knownColumnNames)
          .addAll(Header.listNormalizedNames(table));
    }
    for (String target : options.renames().values()) {
      if (!target.equals(ReadOptions.IGNORE)
          && !isColumn(target)
          && !EventTypes.isEventTableName(target)
          && !JoinedReport.isDateColumn(target)) {
        throw new InvalidInputException(
            "Can't map a column to %s, which is no column of %s. The columns are %s."
                .formatted(
                    target,
                    explicitTable == null ? "any table" : explicitTable.name(),
                    (explicitTable == null ? tables : List.of(explicitTable))
                        .stream()
                            .flatMap(table -> table.listVisibleColumns().stream())
                            .map(Column::name)
                            .distinct()
                            .collect(Collectors.joining(", "))));
      }
    }
    options.renames().keySet().forEach(name -> knownColumnNames.add(Header.normalizeName(name)));
  }

  private boolean isColumn(String name) {
    String normalizedName = Header.normalizeName(name);
    return normalizedName.equals(Header.normalizeName(Header.EVENT_TYPE))
        || (explicitTable == null
            ? knownColumnNames.contains(normalizedName)
                || onDemandColumnNames.contains(normalizedName)
            : Header.listNormalizedNames(explicitTable).contains(normalizedName));
  }

  private TableDefinition resolveExplicitTable(List<TableDefinition> allTables, String name) {
    for (TableDefinition table : allTables) {
      if (table.name().equalsIgnoreCase(name)) {
        if (table.sourceTable() != null) {
          throw new InvalidInputException(
              "%s is made from %s. Pass --table %2$s."
                  .formatted(table.name(), table.sourceTable()));
        }
        return table;
      }
    }
    throw new InvalidInputException(
        "There is no table " + name + ". The tables are " + joinNames(tables, ", ") + ".");
  }

  @Nullable TableDefinition getExplicitTable() {
    return explicitTable;
  }

  /**
   * Scores how likely {@code cells} is a header, by counting known column names. A line with only
   * one known name may be a title, so it scores only if it has all required columns of a table.
   */
  int scoreHeader(List<String> cells) {
    Header header = new Header(cells, options.renames(), false);
    // Names such as Sent and Delivered are also common values in the rows of other files.
    boolean isOnDemandHeader = !OnDemandFiles.listTables("", header).isEmpty();
    long knownCount =
        cells.stream()
            .map(Header::normalizeName)
            .distinct()
            .filter(name ->
                knownColumnNames.contains(name)
                    || (isOnDemandHeader && onDemandColumnNames.contains(name)))
            .count();
    if (knownCount != 1) {
      return (int) knownCount;
    }
    return isOnDemandHeader
            || scoredTables.stream()
                .anyMatch(table -> header.listMissingColumns(table, true).isEmpty())
        ? 1
        : 0;
  }

  List<TableDefinition> findTablesInFileName(InputFile file) {
    return FileNames.findMentionedTables(file.getBaseName(), scoredTables);
  }

  /** Returns whether the file's name says nothing about its rows, as {@code data.csv} does. */
  boolean hasGenericName(InputFile file) {
    return findTablesInFileName(file).isEmpty() && !FileNames.isNonEventFile(file.getBaseName());
  }

  /** Returns a sentence on the columns that the file's probable table requires. */
  String describeRequiredColumns(InputFile file) {
    TableDefinition table =
        explicitTable != null
            ? explicitTable
            : findTablesInFileName(file).stream().findFirst().orElse(BuiltInTables.SENT);
    return table.isEventTable()
        ? "Events need JobID, SubscriberKey and EventDate."
        : "The columns of %s are %s."
            .formatted(
                table.name(),
                table.listVisibleColumns().stream()
                    .map(Column::name)
                    .collect(Collectors.joining(", ")));
  }

  Optional<TableDefinition> findByName(String name) {
    return tables.stream().filter(table -> table.name().equalsIgnoreCase(name)).findFirst();
  }

  List<TableDefinition> findEventTablesInFileName(InputFile file) {
    return findTablesInFileName(file).stream().filter(TableDefinition::isEventTable).toList();
  }

  /**
   * Lists the on-demand tables that receive every row of the file. A declared table that the
   * options, the file's name or its columns identify takes precedence.
   *
   * @throws NoRowsException if the file is theirs, but lacks a required column or is not requested
   */
  List<TableDefinition> resolveOnDemandTables(InputFile file, Header header) {
    List<TableDefinition> recognized =
        OnDemandFiles.listTables(file.getBaseName(), header).stream()
            .filter(tables::contains)
            .toList();
    if (recognized.isEmpty()) {
      return recognized;
    }
    if (explicitTable != null) {
      if (recognized.contains(explicitTable)) {
        return List.of(explicitTable);
      }
      if (file.discovered() && explicitTable.onDemand()) {
        throw NoRowsException.createUnrelated("holds " + joinNames(recognized, " and "));
      }
      return List.of();
    }
    if (matchesDeclaredTable(file, header)) {
      return List.of();
    }
    for (TableDefinition table : recognized) {
      List<String> missingColumns = header.listMissingColumns(table, true);
      if (!missingColumns.isEmpty()) {
        throw new NoRowsException(
                NoRowsException.Category.UNRELATED,
                "resembles %s, but lacks %s"
                    .formatted(table.name(), String.join(", ", missingColumns)),
                "Its columns are %s. Export the missing columns too, or pass --map NAME=%s or --table."
                    .formatted(header.formatNames(), missingColumns.getFirst()))
            .withOption(Option.MAP, header.getNames());
      }
    }
    return recognized;
  }

  private boolean matchesDeclaredTable(InputFile file, Header header) {
    List<TableDefinition> mentionedTables = findTablesInFileName(file);
    return listCandidates(file, header).stream()
        .anyMatch(table ->
            !FileNames.isBuiltIn(table)
                && header.listMissingColumns(table, true).isEmpty()
                && (mentionedTables.contains(table)
                    || isStrongColumnMatch(header, table, mentionedTables)));
  }

  /** Returns empty unless the file is a joined report, and is not for a declared table. */
  Optional<JoinedReport> findJoinedReport(InputFile file, Header header) {
    return acceptsEvents(file, header)
        ? JoinedReport.detect(file.name(), header, explicitTable, findEventTablesInFileName(file))
        : Optional.empty();
  }

  private boolean acceptsEvents(InputFile file, Header header) {
    return explicitTable != null
        ? explicitTable.isEventTable()
        : listCandidates(file, header).stream().allMatch(TableDefinition::isEventTable);
  }

  /**
   * Returns whether only the file's columns indicate the event table {@code table}, so that its
   * rows must have values in those columns.
   */
  boolean isInferredFromColumns(InputFile file, TableDefinition table) {
    return explicitTable == null
        && table.isEventTable()
        && !findEventTablesInFileName(file).equals(List.of(table));
  }

  /** Returns whether the file's EventType column determines each row's table. */
  boolean routesByEventType(InputFile file, Header header) {
    return header.hasColumn(Header.EVENT_TYPE)
        && (acceptsEvents(file, header) || BuiltInTables.NOT_SENT.equals(explicitTable));
  }

  /**
   * Throws {@link NoRowsException} for a file that must not be loaded even if its columns match a
   * table.
   */
  void checkLoadable(InputFile file, Header header) {
    if (explicitTable != null && !file.discovered()) {
      return;
    }
    boolean hasEventDate = header.hasColumn(BuiltInTables.EVENT_DATE);
    if (header.hasEventColumns() && acceptsEvents(file, header)) {
      OtherViews.checkHoldsEvents(
          file.getBaseName(), header, !findEventTablesInFileName(file).isEmpty());
    }
    List<TableDefinition> mentionedTables = findTablesInFileName(file);
    if (explicitTable == null || routesByEventType(file, header)) {
      return;
    }
    OtherViews.checkNoConflict(header, explicitTable);
    if (mentionedTables.contains(explicitTable)) {
      return;
    }
    if (!mentionedTables.isEmpty()) {
      throw NoRowsException.createUnrelated("is named for " + joinNames(mentionedTables, " and "));
    }
    if (header.hasColumn("ClientID")
        && FileNames.isBuiltIn(explicitTable)
        && !(hasEventDate && explicitTable.isEventTable())) {
      throw NoRowsException.createUnrelated(
          "has ClientID, and its name doesn't identify " + explicitTable.name());
    }
  }

  /** Resolves the single table of all the file's rows. */
  TableDefinition resolveTable(InputFile file, Header header) {
    if (explicitTable != null) {
      return explicitTable;
    }
    List<TableDefinition> candidates = listCandidates(file, header);
    List<TableDefinition> mentionedTables = findTablesInFileName(file);
    TableDefinition table = candidates.getFirst();
    boolean hasEventDate = header.hasColumn(BuiltInTables.EVENT_DATE);
    boolean matchesFileName = mentionedTables.contains(table);
    if (header.hasColumn("ClientID") && !hasEventDate && isOtherExtractFile(file, table)) {
      throw NoRowsException.createUnrelated("has ClientID and no EventDate, so no table holds it");
    }
    if (table.equals(BuiltInTables.JOBS) && ColumnAliases.isApiSend(header)) {
      return table;
    }
    if (candidates.size() == 1 || hasEventDate) {
      OtherViews.checkNoConflict(header, table);
    }
    if (candidates.size() == 1
        && (matchesFileName || isStrongColumnMatch(header, table, mentionedTables))) {
      if (!matchesFileName && table.equals(BuiltInTables.SUBSCRIBERS)) {
        OtherViews.checkIdentifiesSubscribers(file.name(), header);
      }
      return table;
    }
    if (!hasEventDate) {
      throw new NoRowsException(
              UNRECOGNIZED,
              "has no columns that identify its table",
              "Its columns are %s. Pass --table with one of %s."
                  .formatted(header.formatNames(), joinNames(tables, ", ")))
          .withOption(Option.TABLE, header.getNames());
    }
    throw new InvalidInputException(
        Option.TABLE.createProblem(
            "%s could hold %s, and its name doesn't identify which."
                .formatted(
                    file.name(),
                    joinNames(candidates.size() > 1 ? candidates : BuiltInTables.EVENTS, " or ")),
            header.getNames()),
        "Its columns are %s. Pass --table.".formatted(header.formatNames()));
  }

  private static boolean isOtherExtractFile(InputFile file, TableDefinition table) {
    return FileNames.isBuiltIn(table)
        && (!table.name().equals(BuiltInTables.JOBS.name())
            || FileNames.isNonEventFile(file.getBaseName()));
  }

  /**
   * Returns whether the columns alone identify {@code table}: too many match for a coincidence, and
   * the file's name mentions no event table.
   */
  private static boolean isStrongColumnMatch(
      Header header, TableDefinition table, List<TableDefinition> mentionedTables) {
    int matchedCount = ColumnAliases.apply(header, table).listMatchedColumns(table).size();
    return matchedCount >= 2
        && 2 * matchedCount >= Math.min(header.getNames().size(), table.listVisibleColumns().size())
        && mentionedTables.stream().noneMatch(TableDefinition::isEventTable);
  }

  /**
   * Returns the tables that best match the columns, narrowed to those that the file's name
   * mentions, if any.
   */
  private List<TableDefinition> listCandidates(InputFile file, Header header) {
    List<TableDefinition> mentionedTables = findTablesInFileName(file);
    List<TableDefinition> customTables =
        mentionedTables.stream()
            .filter(table ->
                !FileNames.isBuiltIn(table) && header.listMissingColumns(table, true).isEmpty())
            .toList();
    List<TableDefinition> bestMatches =
        findBestMatches(customTables.isEmpty() ? scoredTables : customTables, header);
    List<TableDefinition> bestMentionedMatches =
        bestMatches.stream().filter(mentionedTables::contains).toList();
    return bestMentionedMatches.isEmpty() ? bestMatches : bestMentionedMatches;
  }

  private static List<TableDefinition> findBestMatches(
      List<TableDefinition> candidates, Header header) {
    long maxScore =
        candidates.stream()
            .map(t -> scoreMatch(t, header))
            .max(Comparator.naturalOrder())
            .orElse(0L);
    return candidates.stream().filter(table -> scoreMatch(table, header) == maxScore).toList();
  }

  /**
   * Counts the matching columns. Users' queries mix the columns that event tables share, so those
   * columns count equally for every event table.
   */
  private static long scoreMatch(TableDefinition table, Header header) {
    // Queries join events to the columns of their job and their subscriber, which may be more.
    if ((table.equals(BuiltInTables.SUBSCRIBERS) && header.hasEventColumns())
        || (table.equals(BuiltInTables.JOBS)
            && header.hasAnyColumn(BuiltInTables.SUBSCRIBER_KEY, BuiltInTables.SUBSCRIBER_ID))) {
      return 0;
    }
    Header tableHeader = ColumnAliases.apply(header, table);
    Set<String> matchedColumns = new HashSet<>(tableHeader.listMatchedColumns(table));
    if (table.isEventTable()) {
      matchedColumns.addAll(tableHeader.listMatchedColumns(BuiltInTables.OPENS));
    }
    return matchedColumns.size();
  }

  private static String joinNames(List<TableDefinition> tables, String delimiter) {
    return String.join(delimiter, tables.stream().map(TableDefinition::name).toList());
  }
}
