package dev.longview.service.subject;

import dev.longview.readmodel.KeyIndex;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.streams.policy.SubjectNames;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Searches every retained revision of every table for identifiers. It remembers the stored form of
 * the values that it finds, so that later queries can select their rows by equality.
 */
final class LinkScanner {
  private static final PersonColumn EVENT_KEY_COLUMN =
      new PersonColumn(BuiltInTables.SUBSCRIBER_KEY, Kind.KEY, true);

  /** The limit for one cached result. One person has far fewer combinations of identifiers. */
  private static final int MAX_CACHED_GROUPS = 100;

  /** A query for a long list of keys has many megabytes. */
  private static final int MAX_CACHED_QUERY_LENGTH = 10_000;

  /** The rows of a table that have the same {@code texts} in its person columns. */
  private record RowGroup(List<@Nullable String> texts, Link.@Nullable Period period) {}

  private final Snapshot snapshot;
  private final List<TableDefinition> tables;

  /** The stored values that SQL cannot normalize. */
  private final IdentifierSet variants = new IdentifierSet();

  private final Set<String> blankKeys = new HashSet<>();

  /** The search for a key and the search for its SubscriberIDs usually run the same queries. */
  private final Map<String, List<RowGroup>> groupsByQuery = new HashMap<>();

  LinkScanner(Snapshot snapshot) {
    this.snapshot = snapshot;
    tables = snapshot.listTables().stream().filter(SubjectNames::hasPersonColumn).toList();
  }

  /** Returns the tables that have a person column, sorted by name. */
  List<TableDefinition> getTables() {
    return tables;
  }

  /** Passes each link that has one of {@code searched} to {@code action}, which must not query. */
  void forEachLink(IdentifierSet searched, Consumer<Link> action) {
    IdentifierSet eventCandidates = replaceKeysWithIds(searched);
    for (TableDefinition table : tables) {
      scanCandidates(table, table.isEventTable() ? eventCandidates : searched, searched, action);
    }
  }

  void forEachLink(TableDefinition table, IdentifierSet searched, Consumer<Link> action) {
    scanCandidates(
        table, table.isEventTable() ? replaceKeysWithIds(searched) : searched, searched, action);
  }

  /** Returns every stored identifier that satisfies {@code predicate}. It reads all rows. */
  IdentifierSet findIdentifiers(Predicate<Identifier> predicate) {
    IdentifierSet matches = new IdentifierSet();
    for (TableDefinition table : tables) {
      scanTable(
          table,
          "true",
          predicate,
          link -> link.identifiers().stream().filter(predicate).forEach(matches::add));
    }
    return matches;
  }

  /** Returns the irregular stored variants of {@code values}, which must have been searched for. */
  List<String> listIrregularVariants(Kind kind, Set<String> values) {
    return variants.getValues(kind).stream()
        .filter(variant -> values.contains(SubjectNames.normalize(kind, variant)))
        .toList();
  }

  /** Returns the keys of the links found so far that consist only of white space. */
  Set<String> getBlankKeys() {
    return blankKeys;
  }

  /**
   * Returns the date of a row of {@code table} in epoch milliseconds, as the erasure filter reads
   * it.
   */
  static String buildTimeExpression(TableDefinition table) {
    String column = SubjectNames.findDateColumn(table);
    return column == null ? "NULL::BIGINT" : "epoch_ms(" + Sql.quoteIdentifier(column) + ")";
  }

  /**
   * Returns SubscriberIDs that select at least the events that {@code searched} selects, because a
   * scan for ids is about twenty times as fast as one for keys. Without a {@link KeyIndex}, it
   * returns {@code searched}.
   */
  private IdentifierSet replaceKeysWithIds(IdentifierSet searched) {
    Set<String> keys = searched.getValues(Kind.KEY);
    Optional<String> keyRelation =
        keys.isEmpty() ? Optional.empty() : KeyIndex.findRelation(snapshot);
    if (keyRelation.isEmpty()) {
      return searched;
    }
    IdentifierSet ids = new IdentifierSet();
    ids.addAll(searched.selectKinds(Kind.SUBSCRIBER_ID));
    snapshot.forEach(
        "SELECT DISTINCT SubscriberID::VARCHAR, SubscriberKey FROM %s WHERE %s"
            .formatted(keyRelation.get(), EVENT_KEY_COLUMN.buildNarrowCandidateCondition(keys)),
        row -> {
          if (keys.contains(SubjectNames.normalize(Kind.KEY, row.getString(2)))) {
            ids.add(new Identifier(Kind.SUBSCRIBER_ID, row.getString(1)));
          }
        });
    return ids;
  }

  private void scanCandidates(
      TableDefinition table,
      IdentifierSet candidates,
      IdentifierSet searched,
      Consumer<Link> action) {
    String condition =
        Conditions.buildOr(
            PersonColumn.listAll(table).stream()
                .map(column ->
                    // The search for an event's SubscriberID finds its blank key.
                    table.isEventTable()
                        ? column.buildNarrowCandidateCondition(candidates.getValues(column.kind()))
                        : column.buildCandidateCondition(candidates.getValues(column.kind()))));
    if (!condition.equals(Conditions.FALSE)) {
      scanTable(table, condition, searched::contains, action);
    }
  }

  private void scanTable(
      TableDefinition table,
      String condition,
      Predicate<Identifier> isSearched,
      Consumer<Link> action) {
    List<PersonColumn> columns = PersonColumn.listAll(table);
    // The conversion to text follows the aggregation, which leaves far fewer rows.
    String sql =
        "SELECT %1$s, min(%2$s), max(%2$s) FROM %3$s WHERE %4$s GROUP BY %5$s"
            .formatted(
                columns.stream()
                    .map(PersonColumn::buildTextExpression)
                    .collect(Collectors.joining(", ")),
                buildTimeExpression(table),
                Revisions.ALL.buildSubquery(table),
                condition,
                Sql.quoteIdentifiers(columns.stream().map(PersonColumn::name).distinct().toList()));
    // A query can put different people's identifiers in one row, so a derived table links nothing.
    forEachGroup(
        sql,
        columns.size(),
        group ->
            readLink(group, columns, isSearched).filter(_ -> !table.derived()).ifPresent(action));
  }

  private void forEachGroup(String sql, int columnCount, Consumer<RowGroup> action) {
    List<RowGroup> cachedGroups = groupsByQuery.get(sql);
    if (cachedGroups != null) {
      cachedGroups.forEach(action);
      return;
    }
    List<RowGroup> groups = new ArrayList<>();
    long groupCount =
        snapshot.forEach(
            sql,
            row -> {
              RowGroup group = readGroup(row, columnCount);
              if (groups.size() < MAX_CACHED_GROUPS) {
                groups.add(group);
              }
              action.accept(group);
            });
    if (groupCount == groups.size() && sql.length() <= MAX_CACHED_QUERY_LENGTH) {
      groupsByQuery.put(sql, groups);
    }
  }

  private static RowGroup readGroup(ResultSet row, int columnCount) throws SQLException {
    List<@Nullable String> texts = new ArrayList<>();
    for (int column = 1; column <= columnCount; column++) {
      texts.add(row.getString(column));
    }
    Link.Period period =
        new Link.Period(row.getLong(columnCount + 1), row.getLong(columnCount + 2));
    return new RowGroup(texts, row.wasNull() ? null : period);
  }

  private Optional<Link> readLink(
      RowGroup group, List<PersonColumn> columns, Predicate<Identifier> isSearched) {
    List<String> ownKeys = new ArrayList<>();
    List<String> subscriberKeys = new ArrayList<>();
    List<Identifier> identifiers = new ArrayList<>();
    boolean matches = false;
    for (int index = 0; index < columns.size(); index++) {
      PersonColumn column = columns.get(index);
      String text = group.texts().get(index);
      if (text == null) {
        continue;
      }
      Identifier identifier = Identifier.parse(column.kind(), text).orElse(null);
      if (identifier == null) {
        if (column.isOwnKey()) {
          blankKeys.add(text);
        }
        continue;
      }
      identifiers.add(identifier);
      if (column.isOwnKey()) {
        ownKeys.add(identifier.value());
      }
      if (column.isSubscriberKey()) {
        subscriberKeys.add(identifier.value());
      }
      if (isSearched.test(identifier)) {
        matches = true;
        if (!column.isRegularVariant(text, identifier.value())) {
          variants.getValues(column.kind()).add(text);
        }
      }
    }
    return matches
        ? Optional.of(new Link(ownKeys, subscriberKeys, identifiers, group.period()))
        : Optional.empty();
  }
}
