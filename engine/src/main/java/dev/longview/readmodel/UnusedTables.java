package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.ReplacedTables;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Makes a query see an on-demand table as empty if the read model lacks it: before its first write,
 * or because a user's table has its name.
 */
public final class UnusedTables {
  private UnusedTables() {}

  /** Returns the on-demand table {@code name}, ignoring case, if no stored table has that name. */
  public static Optional<TableDefinition> findByName(Snapshot snapshot, String name) {
    return BuiltInTables.findByName(name.toLowerCase(Locale.ROOT))
        .filter(table ->
            table.onDemand()
                && snapshot.listTables().stream()
                    .noneMatch(stored -> stored.name().equals(table.name())));
  }

  /**
   * Like {@link Snapshot#getTable}, but also returns an unused table. Pass a query on the result
   * through {@link #bindRevisions}.
   */
  public static TableDefinition getTable(Snapshot snapshot, String name) {
    return findByName(snapshot, name).orElseGet(() -> snapshot.getTable(name));
  }

  /** Returns a SQL relation with the visible columns and the current rows of {@code table}. */
  public static String buildRelation(Snapshot snapshot, TableDefinition table) {
    return isUnused(snapshot, table)
        ? buildEmptyRelation(table.listVisibleColumns(), "")
        : Sql.quoteIdentifier(table.name());
  }

  /**
   * Returns {@code query}, with empty relations for the {@link Revisions} of an unused {@code
   * table}.
   */
  public static String bindRevisions(Snapshot snapshot, TableDefinition table, String query) {
    if (!isUnused(snapshot, table)) {
      return query;
    }
    String provenance =
        ", 0::BIGINT AS _version, 0::BIGINT AS _load, now() AS _loaded_at, 0::BIGINT AS _offset";
    String current = buildEmptyRelation(table.columns(), provenance);
    String past =
        buildEmptyRelation(
            table.columns(), provenance + ", 0::BIGINT AS _until, 0::BIGINT AS _until_load");
    return query
        .replace(Revisions.getCurrentTableName(table), current)
        .replace(Revisions.getPastTableName(table), past)
        .replace(Revisions.getErasedTableName(table), current);
  }

  private static boolean isUnused(Snapshot snapshot, TableDefinition table) {
    return ReplacedTables.isUnused(snapshot.getMetadataStore(), table);
  }

  private static String buildEmptyRelation(List<Column> columns, String extraColumns) {
    return columns.stream()
        .map(column ->
            "NULL::%s AS %s".formatted(Sql.toSqlType(column), Sql.quoteIdentifier(column.name())))
        .collect(Collectors.joining(", ", "(SELECT ", extraColumns + " LIMIT 0)"));
  }
}
