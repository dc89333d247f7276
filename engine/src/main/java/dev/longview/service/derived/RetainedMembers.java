package dev.longview.service.derived;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.TableDefinition;
import dev.longview.streams.policy.SubjectNames;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the rows of other people that an erasure keeps in a derived table, although its query no
 * longer returns them or can't be run.
 *
 * <p>Any stored value may have been computed from an erased row. A value is <em>verified</em> if
 * the remaining data has it too: as a person's identifier, in a source column of the same name, or
 * in the same column of the query's result. A row is kept if it names a person of the source tables
 * and its identity is verified. Its unverified values become null.
 */
final class RetainedMembers {
  /**
   * The rows to keep.
   *
   * @param relation SQL for them, with the table's visible columns
   */
  record Rows(String relation, boolean hasClearedValues) {}

  private final Evaluation evaluation;
  private final TableDefinition table;
  private final String result;
  private final List<TableDefinition> sources;

  /**
   * @param result SQL for the rows that the query returns without the erased people
   * @param sourceNames the tables from which the stored rows were computed
   */
  RetainedMembers(
      Evaluation evaluation, TableDefinition table, String result, Set<String> sourceNames) {
    this.evaluation = evaluation;
    this.table = table;
    this.result = result;
    sources =
        evaluation.getSnapshot().listTables().stream()
            .filter(source -> sourceNames.contains(source.name()))
            .toList();
  }

  /**
   * Lists the columns that identify a member: those of {@code identity}, or else the person
   * columns.
   */
  static List<String> listMemberColumns(TableDefinition table) {
    return table.listKeyColumns().stream().allMatch(Column::isVisible)
        ? table.primaryKey()
        : Stream.of(Kind.values())
            .flatMap(kind -> SubjectNames.listColumns(table, kind).stream())
            .toList();
  }

  /** Returns the rows to keep, or empty if there is none. */
  Optional<Rows> findRows() {
    List<String> memberColumns = listMemberColumns(table);
    if (memberColumns.isEmpty()) {
      return Optional.empty();
    }
    String unmatched =
        TableChanges.buildJoin(
            Revisions.getCurrentTableName(table),
            "ANTI",
            result,
            TableChanges.buildJoinCondition(memberColumns));
    if (countRows(unmatched) == 0) {
      return Optional.empty();
    }
    String identifiers = evaluation.storeRows(buildIdentifierQuery());
    StringJoiner values = new StringJoiner(", ");
    StringJoiner namesPerson = new StringJoiner(" OR ", "(", ")");
    StringJoiner isIdentityVerified = new StringJoiner(" AND ");
    StringJoiner areValuesVerified = new StringJoiner(" AND ");
    for (Column column : table.listVisibleColumns()) {
      String name = Sql.quoteIdentifier(column.name());
      String isIdentifier = buildIdentifierCondition(column, identifiers);
      String isVerified =
          "(_row.%s IS NULL OR %s OR _row.%1$s IN (%s)) IS TRUE"
              .formatted(name, isIdentifier, buildValueQuery(column));
      values.add("CASE WHEN %s THEN _row.%s END AS %2$s".formatted(isVerified, name));
      boolean isMemberColumn = memberColumns.contains(column.name());
      (isMemberColumn ? isIdentityVerified : areValuesVerified).add(isVerified);
      if (isMemberColumn || SubjectNames.findKind(column.name()).isPresent()) {
        namesPerson.add(isIdentifier);
      }
    }
    String rows =
        evaluation.storeRows(
            "SELECT %s, %s AS _is_verified FROM %s AS _row WHERE %s AND %s"
                .formatted(
                    values,
                    areValuesVerified.setEmptyValue("true"),
                    unmatched,
                    namesPerson,
                    isIdentityVerified));
    String relation = "(SELECT DISTINCT * EXCLUDE (_is_verified) FROM %s)".formatted(rows);
    return countRows(rows) == 0
        ? Optional.empty()
        : Optional.of(new Rows(relation, countRows(rows + " WHERE NOT _is_verified") > 0));
  }

  /**
   * Selects the identifiers in every revision of the source tables, so also those of an undone
   * load.
   */
  private String buildIdentifierQuery() {
    StringJoiner query = new StringJoiner(" UNION ");
    query.add("SELECT '' AS identifier, false AS is_id WHERE false");
    for (TableDefinition source : sources) {
      for (Kind kind : Kind.values()) {
        for (String name : SubjectNames.listColumns(source, kind)) {
          query.add(
              "SELECT DISTINCT %s, %s FROM %s"
                  .formatted(
                      buildFoldedText(Sql.quoteIdentifier(name)),
                      kind == Kind.SUBSCRIBER_ID,
                      Revisions.ALL.buildSubquery(source)));
        }
      }
    }
    return query.toString();
  }

  /** A query can rename a key, so any text can be one. A number must be in a person column. */
  private static String buildIdentifierCondition(Column column, String identifiers) {
    Optional<Kind> kind = SubjectNames.findKind(column.name());
    return kind.isEmpty() && column.type() != ColumnType.STRING
        ? "false"
        : "%s IN (SELECT identifier FROM %s WHERE is_id = %s)"
            .formatted(
                buildFoldedText("_row." + Sql.quoteIdentifier(column.name())),
                identifiers,
                kind.equals(Optional.of(Kind.SUBSCRIBER_ID)));
  }

  /** Selects the values of {@code column} in the result and in the source tables. */
  private String buildValueQuery(Column column) {
    Stream<String> sourceRelations =
        sources.stream()
            .filter(source ->
                source.listVisibleColumns().stream()
                    .anyMatch(other ->
                        other.name().equalsIgnoreCase(column.name())
                            && other.type() == column.type()))
            .map(Revisions.ALL::buildSubquery);
    return Stream.concat(Stream.of(result), sourceRelations)
        .map(relation ->
            "SELECT _values.%s FROM %s AS _values"
                .formatted(Sql.quoteIdentifier(column.name()), relation))
        .collect(Collectors.joining(" UNION ALL "));
  }

  private static String buildFoldedText(String value) {
    return "lower(trim(%s::VARCHAR))".formatted(value);
  }

  private long countRows(String relation) {
    return evaluation.getSnapshot().queryLong("SELECT count(*) FROM " + relation);
  }
}
