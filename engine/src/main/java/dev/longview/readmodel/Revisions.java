package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.TableDefinition;
import org.jspecify.annotations.Nullable;

/**
 * A SQL selection of the revisions of a table's rows.
 *
 * <p>In addition to the table's columns, a revision has {@code _version}, the first version that
 * includes it; {@code _load} and {@code _loaded_at}; and {@code _offset}, which orders the
 * revisions of one key. A superseded revision also has {@code _until}, the first version that no
 * longer includes it, and {@code _until_load}, the id of the write operation that superseded it.
 */
public record Revisions(String currentCondition, @Nullable String pastCondition) {
  /** The current revisions. */
  public static final Revisions CURRENT = new Revisions("true", null);

  /** The current revisions, and every past revision that the read model retains. */
  public static final Revisions ALL = new Revisions("true", "true");

  public static Revisions ofVersion(long version) {
    return new Revisions(
        "_version <= " + version, "_version <= %1$d AND _until > %1$d".formatted(version));
  }

  /** Returns the name of the table of current revisions. */
  public static String getCurrentTableName(TableDefinition table) {
    return "stored." + Sql.quoteIdentifier(table.name());
  }

  /** Returns the name of the table of superseded revisions. */
  public static String getPastTableName(TableDefinition table) {
    return "past." + Sql.quoteIdentifier(table.name());
  }

  /**
   * Returns the name of the table of erased keys, which has the primary key columns and the {@code
   * _version} of the erasure.
   */
  public static String getErasedTableName(TableDefinition table) {
    return "erased." + Sql.quoteIdentifier(table.name());
  }

  /** Returns a subquery, in parentheses, with every column of the selected revisions. */
  public String buildSubquery(TableDefinition table) {
    String currentQuery =
        "SELECT *, NULL::BIGINT AS _until, NULL::BIGINT AS _until_load FROM %s WHERE %s"
            .formatted(getCurrentTableName(table), currentCondition);
    return pastCondition == null
        ? "(" + currentQuery + ")"
        : "(%s UNION ALL BY NAME SELECT * FROM %s WHERE %s)"
            .formatted(currentQuery, getPastTableName(table), pastCondition);
  }
}
