package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.readmodel.duckdb.Transaction;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/** The read model's key-value tables, each of which stores the latest value of each key. */
public enum KeyValueTable {
  FACTS("value"),
  /** The next offset to read, by {@code topic/partition}. */
  OFFSETS("value"),
  /** The {@link TableStore} of each table, as JSON. */
  TABLES("value"),
  /** The entries of the metadata store, by {@code kind/id}. */
  LEDGER("value"),
  /** The entries that {@link MetadataTables} keeps out of {@link #LEDGER}. */
  ERASURE_DIGESTS("value"),
  DEAD_LETTERS(
      """
      value,
      (value ->> 'rejected_at')::TIMESTAMPTZ AS rejected_at,
      (value ->> 'load')::BIGINT AS load,
      value ->> '$.rejection.table' AS table_name,
      value ->> '$.rejection.source' AS source,
      (value ->> '$.rejection.line')::BIGINT AS line,
      value ->> '$.rejection.reason' AS reason
      """);

  private static final String STAGING_TABLE = "staged";

  /**
   * Limits memory use: to extract the columns of dead letters, DuckDB needs many times their size.
   */
  private static final int MAX_SLICE_CHARACTERS = 2 << 20;

  /** The columns after the key, as SQL expressions over the value. */
  private final String columnExpressions;

  KeyValueTable(String columnExpressions) {
    this.columnExpressions = columnExpressions;
  }

  static void createAll(Transaction transaction) {
    transaction.execute("CREATE SCHEMA model");
    for (KeyValueTable keyValueTable : values()) {
      transaction.execute(
          "CREATE TABLE %s AS SELECT key, %s FROM (SELECT '' AS key, '{}' AS value) LIMIT 0"
              .formatted(keyValueTable.getTableName(), keyValueTable.columnExpressions));
    }
  }

  String getTableName() {
    return "model." + name().toLowerCase(Locale.ROOT);
  }

  Map<String, String> read(Transaction transaction) {
    return read(transaction, "");
  }

  /** Returns the values whose keys start with {@code prefix}, by the key without the prefix. */
  public Map<String, String> read(Transaction transaction, String prefix) {
    return transaction
        .queryList(
            "SELECT key, value FROM " + getTableName() + " WHERE starts_with(key, ?)",
            row -> Map.entry(row.getString(1).substring(prefix.length()), row.getString(2)),
            prefix)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** Upserts {@code changes}. A null value deletes its key. */
  public void applyChanges(
      Transaction transaction, Map<String, ? extends @Nullable String> changes) {
    Map<String, @Nullable String> slice = new HashMap<>();
    long sliceCharacters = 0;
    for (Map.Entry<String, ? extends @Nullable String> change : changes.entrySet()) {
      String value = change.getValue();
      slice.put(change.getKey(), value);
      sliceCharacters += value == null ? 0 : value.length();
      if (sliceCharacters >= MAX_SLICE_CHARACTERS) {
        applySlice(transaction, slice);
        slice.clear();
        sliceCharacters = 0;
      }
    }
    applySlice(transaction, slice);
  }

  private void applySlice(Transaction transaction, Map<String, @Nullable String> changes) {
    if (changes.isEmpty()) {
      return;
    }
    transaction.execute(
        "CREATE OR REPLACE TEMP TABLE " + STAGING_TABLE + " (key TEXT, value TEXT)");
    try (DuckDBAppender appender =
        transaction.getConnection().createAppender("temp", "main", STAGING_TABLE)) {
      for (Map.Entry<String, ? extends @Nullable String> change : changes.entrySet()) {
        appender.beginRow().append(change.getKey()).append(change.getValue()).endRow();
      }
      appender.flush();
    } catch (SQLException e) {
      throw new QueryException(e);
    }
    transaction.execute(
        "DELETE FROM %s WHERE key IN (SELECT key FROM %s)"
            .formatted(getTableName(), STAGING_TABLE));
    transaction.execute(
        "INSERT INTO %s SELECT key, %s FROM %s WHERE value IS NOT NULL"
            .formatted(getTableName(), columnExpressions, STAGING_TABLE));
  }
}
