package dev.longview.source.file;

import static java.util.Objects.requireNonNull;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.OptionProblem.Option;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A file with one row per send and a timestamp column for each type of event, such as {@code
 * SentDate}, {@code OpenDate} and {@code ClickDate}. Each timestamp that is not null is one event.
 *
 * @param dateColumns the normalized name of each table's timestamp column
 * @param sparse whether the file has several such columns, so that a row need not have all
 */
record JoinedReport(Map<TableDefinition, String> dateColumns, boolean sparse) {
  private static final Map<TableDefinition, Pattern> DATE_COLUMN_PATTERNS = compilePatterns();

  /** Attributes of a subscriber, which do not belong to the row's send. */
  private static final Set<String> SUBSCRIBER_COLUMNS =
      Set.of("dateunsubscribed", "unsubscribeddate", "unsubdateutc");

  private static Map<TableDefinition, Pattern> compilePatterns() {
    Map<TableDefinition, Pattern> patterns = new LinkedHashMap<>();
    for (TableDefinition table : BuiltInTables.EVENTS) {
      String words = "(?:first)?(?:" + EventTypes.WORDS_BY_TABLE.get(table.name()) + ")";
      patterns.put(
          table,
          Pattern.compile(
              words + "(?:event)?(?:date|time|datetime|timestamp|at|on)|(?:event)?date" + words));
    }
    return patterns;
  }

  static boolean isDateColumn(String name) {
    return DATE_COLUMN_PATTERNS.values().stream()
        .anyMatch(pattern -> pattern.matcher(Header.normalizeName(name)).matches());
  }

  /**
   * Returns empty if the file is not a joined report.
   *
   * @param explicitTable the only table to load, if any
   * @param namedTables the event tables that the file's name mentions
   * @throws InvalidInputException if it is ambiguous which events a column holds
   */
  static Optional<JoinedReport> detect(
      String fileName,
      Header header,
      @Nullable TableDefinition explicitTable,
      List<TableDefinition> namedTables) {

    boolean hasEventDate = header.hasColumn(BuiltInTables.EVENT_DATE);
    if (!header.hasEventColumns() || (hasEventDate && explicitTable != null)) {
      return Optional.empty();
    }
    Map<TableDefinition, String> columns = findDateColumns(fileName, header);
    if (columns.isEmpty()) {
      return Optional.empty();
    }
    if (hasEventDate) {
      TableDefinition namedTable = namedTables.size() == 1 ? namedTables.getFirst() : null;
      if (namedTable != null
          && !columns.containsKey(namedTable)
          && !namedTable.equals(BuiltInTables.SENT)) {
        return Optional.empty();
      }
      if (!BuiltInTables.SENT.equals(namedTable)) {
        checkEventDateIsSendTime(fileName, header, columns, namedTables);
      }
      columns.put(BuiltInTables.SENT, BuiltInTables.EVENT_DATE);
    }
    boolean sparse = columns.size() > 1;
    if (explicitTable != null) {
      columns.keySet().retainAll(Set.of(explicitTable));
    } else if (!sparse
        && !namedTables.isEmpty()
        && Collections.disjoint(namedTables, columns.keySet())) {
      throw new InvalidInputException(
          Option.TABLE.createProblem(
              "%s is named for %s, but its timestamps are those of %s."
                  .formatted(
                      fileName,
                      namedTables.getFirst().name(),
                      columns.keySet().iterator().next().name()),
              header.getNames()),
          "Its columns are %s. Pass --table.".formatted(header.formatNames()));
    }
    return columns.isEmpty() ? Optional.empty() : Optional.of(new JoinedReport(columns, sparse));
  }

  private static Map<TableDefinition, String> findDateColumns(String fileName, Header header) {
    Map<TableDefinition, String> columns = new LinkedHashMap<>();
    DATE_COLUMN_PATTERNS.forEach((table, pattern) -> {
      for (String name : header.getNormalizedNames()) {
        if (!SUBSCRIBER_COLUMNS.contains(name) && pattern.matcher(name).matches()) {
          String otherName = columns.put(table, name);
          if (otherName != null && !header.hasColumn(BuiltInTables.EVENT_DATE)) {
            throw new InvalidInputException(
                Option.MAP.createProblem(
                    "%s has two timestamps for %s, %s and %s."
                        .formatted(
                            fileName,
                            table.name(),
                            header.getNames().get(header.indexOf(otherName)),
                            header.getNames().get(header.indexOf(name))),
                    header.getNames()),
                "Ignore one with --map NAME=-.");
          }
        }
      }
    });
    return columns;
  }

  /**
   * EventDate is the time of the send if the opens and another type of event have their own columns
   * and nothing suggests a different table.
   */
  private static void checkEventDateIsSendTime(
      String fileName,
      Header header,
      Map<TableDefinition, String> columns,
      List<TableDefinition> namedTables) {
    boolean impliedByColumns =
        columns.containsKey(BuiltInTables.OPENS)
            && columns.size() > 1
            && (columns.containsKey(BuiltInTables.CLICKS) || !header.hasColumn("URL"))
            && (columns.containsKey(BuiltInTables.BOUNCES) || !header.hasColumn("BounceCategory"))
            && namedTables.stream()
                .allMatch(table -> table.equals(BuiltInTables.SENT) || columns.containsKey(table));
    if (columns.containsKey(BuiltInTables.SENT) || !impliedByColumns) {
      throw new InvalidInputException(
          Option.MAP.createProblem(
              "%s has both EventDate and %s, so it is ambiguous which events EventDate holds."
                  .formatted(
                      fileName,
                      columns.values().stream()
                          .map(name -> header.getNames().get(header.indexOf(name)))
                          .collect(Collectors.joining(", "))),
              header.getNames()),
          "If it is the time of the send, pass --map EventDate=SentDate. To load only EventDate, pass --table.");
    }
  }

  /** Returns the header under which the file's rows are events of {@code table}. */
  Header createHeader(Header header, TableDefinition table) {
    String dateColumn = requireNonNull(dateColumns.get(table));
    // IsUnique could describe any of the row's events.
    Header result = sparse ? header.withoutColumn("IsUnique") : header;
    return dateColumn.equals(BuiltInTables.EVENT_DATE)
        ? result
        : result
            .withoutColumn(BuiltInTables.EVENT_DATE)
            .withAlias(dateColumn, BuiltInTables.EVENT_DATE);
  }
}
