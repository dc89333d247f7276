package dev.longview.service.derived;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.text.TextWrapper;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.batch.RowPacker;
import java.util.List;
import java.util.stream.Collectors;

/** Checks that every row of a query's result can be stored, before any of them is. */
final class ResultCheck {
  /** An upper bound on the encoded size of a value, apart from the bytes of its text. */
  private static final int VALUE_OVERHEAD_BYTES = 20;

  /** The key codec's limit, which is also Marketing Cloud's. */
  private static final int KEY_LIMIT_BYTES = 1700;

  private ResultCheck() {}

  /**
   * Returns the row count of {@code relation}. Messages have only counts, since they are stored.
   *
   * @throws InvalidInputException if an identity is null or repeated, or a row or key is too large
   */
  static long checkRows(Snapshot snapshot, DerivedTable table, String relation) {
    TableDefinition definition = table.definition();
    boolean hasIdentity = !table.settings().primaryKey().isEmpty();
    List<String> identity = table.listIdentityColumns();
    String identityText = hasIdentity ? identity.toString() : "(all columns)";
    if (hasIdentity) {
      requireNoRows(
          snapshot,
          relation + " WHERE " + Sql.formatEach(identity, "%s IS NULL", " OR "),
          "The identity %s is null or empty in %%,d of the result's rows. Filter them out in the query."
              .formatted(identityText));
      // A key escapes each NUL character with a second byte.
      requireNoRows(
          snapshot,
          "%s WHERE %s >= %d"
              .formatted(
                  relation,
                  buildSizeExpression(definition.listKeyColumns(), "replace(%s, chr(0), '00')"),
                  KEY_LIMIT_BYTES),
          "The identity %s is too long in %%,d of the result's rows. It must take under %d bytes."
              .formatted(identityText, KEY_LIMIT_BYTES));
    }
    requireNoRows(
        snapshot,
        "%s WHERE %s + %d > %d"
            .formatted(
                relation,
                buildSizeExpression(definition.listVisibleColumns(), "%s"),
                2 * VALUE_OVERHEAD_BYTES,
                RowPacker.MAX_ROW_BYTES),
        "%,d of the result's rows exceed the limit of 1 MiB. Select smaller values.");
    requireNoRows(
        snapshot,
        "(SELECT 1 FROM %s GROUP BY %s HAVING count(*) > 1)"
            .formatted(relation, Sql.quoteIdentifiers(identity)),
        "The identity %s is not unique: %%,d of its values are in several rows of the result. Group the query by it, or add columns to `identity`."
            .formatted(identityText));
    return snapshot.queryLong("SELECT count(*) FROM " + relation);
  }

  private static String buildSizeExpression(List<Column> columns, String textPattern) {
    return columns.stream()
        .filter(column -> column.type() == ColumnType.STRING)
        .map(column -> textPattern.formatted(Sql.quoteIdentifier(column.name())))
        .map(text -> ", strlen(" + text + ")")
        .collect(
            Collectors.joining("", "list_sum([" + columns.size() * VALUE_OVERHEAD_BYTES, "])"));
  }

  private static void requireNoRows(Snapshot snapshot, String relation, String messageFormat) {
    long rowCount = snapshot.queryLong("SELECT count(*) FROM " + relation);
    if (rowCount > 0) {
      throw new InvalidInputException(TextWrapper.format(messageFormat, rowCount));
    }
  }
}
