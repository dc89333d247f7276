package dev.longview.service.version;

import static java.util.Objects.requireNonNull;

import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.RetainedVersions;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The net inserts, updates and deletes of a table between two retained versions.
 *
 * <p>Revisions are stored in the order in which they began and ended, so the query reads those that
 * began or ended between the two versions, and skips the rest of the table.
 *
 * @param allRows whether to include every row of a table that normally shows only the latest of
 *     each group
 * @param withPrevious whether to include each column's previous value
 */
public record Delta(
    TableDefinition table,
    long fromVersion,
    long toVersion,
    boolean allRows,
    boolean withPrevious) {

  /**
   * The query for the delta: {@code _change}, {@code _version}, then the table's columns. A delete
   * has the row's last values, or only its key if it was erased. Deletes come first.
   */
  public String buildQuery(ColumnMasking columnMasking) {
    List<String> columnNames = table.listExternalColumns().stream().map(Column::name).toList();
    String query =
        """
        WITH ended AS %s, begun AS %s, before AS (FROM %s), after AS (FROM %s),
        erased AS (SELECT DISTINCT %s FROM %s WHERE %s)
        SELECT
          CASE WHEN after._offset IS NULL THEN 'delete'
            WHEN before._offset IS NULL THEN 'insert' ELSE 'update' END AS _change,
          %d::BIGINT AS _version, %s
        FROM before FULL JOIN after ON %s
        WHERE before._offset IS NULL OR after._offset IS NULL OR %s
        UNION ALL BY NAME
        SELECT 'delete' AS _change, %8$d::BIGINT AS _version, %s
        FROM erased ANTI JOIN after USING (%5$s)
        """
            .formatted(
                selectEndedRevisions().buildSubquery(table),
                selectBegunRevisions().buildSubquery(table),
                isLatestOnly() ? buildLatestOfChangedQuery(fromVersion) : "ended",
                isLatestOnly() ? buildLatestOfChangedQuery(toVersion) : "begun",
                Sql.quoteIdentifiers(table.primaryKey()),
                Revisions.getErasedTableName(table),
                fromVersion == RetainedVersions.EMPTY
                    ? "false"
                    : buildVersionRangePredicate("_version"),
                toVersion,
                buildSelectList(columnMasking),
                Sql.formatEach(
                    getJoinColumns(), "before.%1$s IS NOT DISTINCT FROM after.%1$s", " AND "),
                Sql.formatEach(columnNames, "before.%1$s IS DISTINCT FROM after.%1$s", " OR "),
                buildKeySelectList());

    // A delta from the empty version has only inserts, and sorting the entire table would be its
    // main cost.
    return fromVersion == RetainedVersions.EMPTY
        ? query
        : query + "ORDER BY _change, " + formatKeyColumns();
  }

  /**
   * The query for the deletes of the rows that were erased, with the columns of {@link
   * #buildQuery}.
   */
  public String buildErasureQuery(ColumnMasking columnMasking) {
    Delta emptyDelta = new Delta(table, toVersion, toVersion, allRows, withPrevious);
    return """
    (FROM (%s) LIMIT 0) UNION ALL BY NAME
    SELECT DISTINCT 'delete' AS _change, %d::BIGINT AS _version, %s
    FROM (FROM %s WHERE %s) AS erased ANTI JOIN %s AS present USING (%s)
    """
        .formatted(
            emptyDelta.buildQuery(columnMasking),
            toVersion,
            buildKeySelectList(),
            Revisions.getErasedTableName(table),
            buildVersionRangePredicate("_version"),
            Revisions.ofVersion(toVersion).buildSubquery(table),
            Sql.quoteIdentifiers(table.primaryKey()));
  }

  /**
   * The query for an update of each row whose key was erased and written again, with the columns of
   * {@link #buildQuery}.
   */
  public String buildRewriteQuery(ColumnMasking columnMasking) {
    return """
    SELECT 'update' AS _change, %d::BIGINT AS _version, %s
    FROM %s AS after SEMI JOIN (FROM %s WHERE %s) AS erased USING (%s)
    """
        .formatted(
            toVersion,
            table.listExternalColumns().stream()
                .map(column ->
                    columnMasking.buildColumnExpression("after", column)
                        + " AS "
                        + formatColumnAlias(column))
                .collect(Collectors.joining(", ")),
            Revisions.ofVersion(toVersion).buildSubquery(table),
            Revisions.getErasedTableName(table),
            buildVersionRangePredicate("_version"),
            Sql.quoteIdentifiers(table.primaryKey()));
  }

  /** Returns the primary key's columns as the query names them, quoted and separated by commas. */
  public String formatKeyColumns() {
    return streamKeyColumns().map(Delta::formatColumnAlias).collect(Collectors.joining(", "));
  }

  private String buildKeySelectList() {
    return streamKeyColumns()
        .map(column -> Sql.quoteIdentifier(column.name()) + " AS " + formatColumnAlias(column))
        .collect(Collectors.joining(", "));
  }

  /** Selects the revisions that are visible in {@code fromVersion} and not in {@code toVersion}. */
  private Revisions selectEndedRevisions() {
    return new Revisions(
        "false", "_version <= " + fromVersion + " AND " + buildVersionRangePredicate("_until"));
  }

  /** Selects the revisions that are visible in {@code toVersion} and not in {@code fromVersion}. */
  private Revisions selectBegunRevisions() {
    return new Revisions(
        buildVersionRangePredicate("_version"),
        buildVersionRangePredicate("_version") + " AND _until > " + toVersion);
  }

  private String buildVersionRangePredicate(String column) {
    return "%1$s > %2$d AND %1$s <= %3$d".formatted(column, fromVersion, toVersion);
  }

  private boolean isLatestOnly() {
    return table.latest() != null && !allRows;
  }

  private List<String> getJoinColumns() {
    return isLatestOnly() ? requireNonNull(table.latest()).per() : table.primaryKey();
  }

  /**
   * Returns the SQL for the latest row, at {@code version}, of each group in which any row changed.
   */
  private String buildLatestOfChangedQuery(long version) {
    return ColumnMasking.buildLatestRowsRelation(
        table,
        "(FROM %s AS revision SEMI JOIN (FROM ended UNION ALL FROM begun) AS changed ON %s)"
            .formatted(
                Revisions.ofVersion(version).buildSubquery(table),
                Sql.formatEach(
                    getJoinColumns(), "revision.%1$s IS NOT DISTINCT FROM changed.%1$s", " AND ")));
  }

  private String buildSelectList(ColumnMasking columnMasking) {
    StringJoiner values = new StringJoiner(", ");
    for (Column column : table.listExternalColumns()) {
      values.add(
          "CASE WHEN after._offset IS NULL THEN %s ELSE %s END AS %s"
              .formatted(
                  columnMasking.buildColumnExpression("before", column),
                  columnMasking.buildColumnExpression("after", column),
                  formatColumnAlias(column)));
    }
    if (withPrevious) {
      for (Column column : table.listVisibleColumns()) {
        values.add(
            columnMasking.buildColumnExpression("before", column)
                + " AS "
                + Sql.quoteIdentifier("_previous_" + column.name()));
      }
    }
    return values.toString();
  }

  private Stream<Column> streamKeyColumns() {
    return table.primaryKey().stream().map(table::getColumn);
  }

  /**
   * A hidden key digest is output as {@code _key_digest}, since nothing else identifies the row
   * that an erasure removed.
   */
  private static String formatColumnAlias(Column column) {
    return column.isVisible() ? Sql.quoteIdentifier(column.name()) : "_key_digest";
  }
}
