package dev.longview.service.subject;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.streams.policy.DatedSubscriberId;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds the SQL conditions that select the rows of some subjects. A row that has its own key is
 * selected only by a key. The conditions use unqualified column names.
 */
public final class RowSelector {
  private final LinkScanner scanner;
  private final IdentifierSet identifiers;
  private final IdentifierSet sharedIdentifiers;
  private final Set<String> otherIds;
  private final SharedIdPeriods periods;

  /**
   * Creates a selector from the results of {@code scanner}.
   *
   * @param otherIds the SubscriberIDs of the subjects' rows that are not in {@code identifiers}
   */
  RowSelector(
      LinkScanner scanner,
      IdentifierSet identifiers,
      IdentifierSet sharedIdentifiers,
      Set<String> otherIds,
      SharedIdPeriods periods) {
    this.scanner = scanner;
    this.identifiers = identifiers;
    this.sharedIdentifiers = sharedIdentifiers;
    this.otherIds = otherIds;
    this.periods = periods;
  }

  /** Returns the tables that were searched, sorted by name. */
  public List<TableDefinition> getTables() {
    return scanner.getTables();
  }

  /** Selects the subjects' rows of {@code table}. */
  public String buildCondition(TableDefinition table) {
    String condition =
        Conditions.buildOr(
            buildMatchCondition(table, identifiers, Kind.KEY::equals),
            Conditions.buildAnd(
                buildKeylessCondition(table),
                Conditions.buildOr(
                    buildMatchCondition(table, identifiers, kind -> kind != Kind.KEY),
                    buildPeriodCondition(table))));
    if (!table.isEventTable()
        || identifiers.getValues(Kind.SUBSCRIBER_ID).size() + otherIds.size()
            > Conditions.MAX_LITERAL_COUNT) {
      return condition;
    }
    // Every event has a SubscriberID, and a scan for a few ids is much faster than one for keys.
    List<String> ids =
        Stream.concat(identifiers.getValues(Kind.SUBSCRIBER_ID).stream(), otherIds.stream())
            .toList();
    return Conditions.buildAnd(
        Conditions.buildIn(BuiltInTables.SUBSCRIBER_ID, "BIGINT", ids), condition);
  }

  /** Selects the rows without a key whose shared SubscriberID was a subject's at their time. */
  public String buildSharedIdCondition(TableDefinition table) {
    return Conditions.buildAnd(buildKeylessCondition(table), buildPeriodCondition(table));
  }

  /**
   * Passes the {@link DatedSubscriberId} of each row of {@link #buildSharedIdCondition} to {@code
   * action}.
   */
  public void forEachDatedId(Snapshot snapshot, Consumer<String> action) {
    for (TableDefinition table : getTables()) {
      for (PersonColumn column : streamIdColumns(table).toList()) {
        String id = column.buildIdExpression();
        String condition =
            Conditions.buildAnd(
                buildKeylessCondition(table),
                periods.buildCondition(id, LinkScanner.buildTimeExpression(table)));
        snapshot.forEach(
            "SELECT DISTINCT %s, %s FROM %s WHERE %s"
                .formatted(
                    id,
                    LinkScanner.buildTimeExpression(table),
                    Revisions.ALL.buildSubquery(table),
                    condition),
            row -> action.accept(DatedSubscriberId.formatKey(row.getString(1), row.getLong(2))));
      }
    }
  }

  /**
   * Returns the latest date of the subjects' rows in each table that has one after {@code time}.
   */
  public Map<String, Instant> findDatesAfter(Snapshot snapshot, Instant time) {
    Map<String, Instant> dates = new TreeMap<>();
    for (TableDefinition table : getTables()) {
      snapshot
          .queryFirst(
              "SELECT max(%1$s) FROM %2$s WHERE %1$s > %3$d AND %4$s HAVING count(*) > 0"
                  .formatted(
                      LinkScanner.buildTimeExpression(table),
                      Revisions.ALL.buildSubquery(table),
                      time.toEpochMilli(),
                      buildCondition(table)),
              row -> Instant.ofEpochMilli(row.getLong(1)))
          .ifPresent(date -> dates.put(table.name(), date));
    }
    return dates;
  }

  /**
   * Counts the current rows without a key that may be the subjects' or another person's, by table.
   * {@link #buildCondition} does not select them.
   */
  public Map<String, Long> countUnattributedRows(Snapshot snapshot) {
    return countRows(
        snapshot,
        table -> {
          String hasSharedIdentifier = buildMatchCondition(table, sharedIdentifiers, _ -> true);
          if (hasSharedIdentifier.equals(Conditions.FALSE)) {
            return Conditions.FALSE;
          }
          String isAttributed =
              Conditions.buildAnd(
                  LinkScanner.buildTimeExpression(table) + " IS NOT NULL",
                  Conditions.buildOr(
                      streamIdColumns(table)
                          .map(column -> column.buildExactCondition(periods.getAttributedIds()))));
          return Conditions.buildAnd(
              buildKeylessCondition(table),
              hasSharedIdentifier,
              Conditions.buildNot(isAttributed),
              Conditions.buildNot(buildCondition(table)));
        });
  }

  /** Counts the subjects' current rows in each table that has any. */
  public Map<String, Long> countRows(Snapshot snapshot) {
    return countRows(snapshot, this::buildCondition);
  }

  /** Like {@link #countRows(Snapshot)}, but omits the built-in event tables. */
  public Map<String, Long> countNonEventRows(Snapshot snapshot) {
    return countRows(
        snapshot, table -> table.isEventTable() ? Conditions.FALSE : buildCondition(table));
  }

  /** Describes row counts by table, as in {@code 2 in sent, 1 in opens}. */
  public static String formatRowCounts(Map<String, Long> rowCounts) {
    return rowCounts.entrySet().stream()
        .map(entry -> "%,d in %s".formatted(entry.getValue(), entry.getKey()))
        .collect(Collectors.joining(", "));
  }

  private Map<String, Long> countRows(
      Snapshot snapshot, Function<TableDefinition, String> conditionByTable) {
    Map<String, Long> rowCounts = new TreeMap<>();
    for (TableDefinition table : getTables()) {
      String condition = conditionByTable.apply(table);
      long rowCount =
          condition.equals(Conditions.FALSE)
              ? 0
              : snapshot.queryLong(
                  "SELECT count(*) FROM %s WHERE %s"
                      .formatted(Revisions.getCurrentTableName(table), condition));
      if (rowCount > 0) {
        rowCounts.put(table.name(), rowCount);
      }
    }
    return rowCounts;
  }

  private String buildMatchCondition(
      TableDefinition table, IdentifierSet values, Predicate<Kind> kinds) {
    return Conditions.buildOr(
        PersonColumn.listAll(table).stream()
            .filter(column -> kinds.test(column.kind()))
            .map(column ->
                column.buildMatchCondition(
                    values.getValues(column.kind()),
                    scanner.listIrregularVariants(
                        column.kind(), values.getValues(column.kind())))));
  }

  private String buildKeylessCondition(TableDefinition table) {
    return PersonColumn.listAll(table).stream()
        .filter(PersonColumn::isOwnKey)
        .map(column ->
            Conditions.buildOr(
                Sql.quoteIdentifier(column.name()) + " IS NULL",
                column.buildExactCondition(scanner.getBlankKeys())))
        .reduce(Conditions::buildAnd)
        .orElse("true");
  }

  private String buildPeriodCondition(TableDefinition table) {
    return Conditions.buildOr(
        streamIdColumns(table)
            .map(column ->
                periods.buildCondition(
                    column.buildIdExpression(), LinkScanner.buildTimeExpression(table))));
  }

  private static Stream<PersonColumn> streamIdColumns(TableDefinition table) {
    return PersonColumn.listAll(table).stream()
        .filter(column -> column.kind() == Kind.SUBSCRIBER_ID);
  }
}
