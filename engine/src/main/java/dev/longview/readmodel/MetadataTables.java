package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.storage.metadata.MetadataTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The read model's copy of the metadata store. The digests of erasures have their own table,
 * because DuckDB would decompress all of them for each query of another type. A read model of
 * format 1 gets that table with its first digests.
 */
public final class MetadataTables {
  private static final String DIGEST_KEY_PREFIX = MetadataTypes.ERASURE_DIGESTS.formatKey("");

  private MetadataTables() {}

  /** Upserts {@code changes}, whose keys are {@code kind/id}. A null value deletes its key. */
  public static void applyChanges(Transaction transaction, Map<String, @Nullable String> changes) {
    Map<String, @Nullable String> digests = new HashMap<>();
    Map<String, @Nullable String> others = new HashMap<>();
    changes.forEach(
        (key, json) -> (key.startsWith(DIGEST_KEY_PREFIX) ? digests : others).put(key, json));
    KeyValueTable.LEDGER.applyChanges(transaction, others);
    if (!digests.isEmpty()) {
      transaction.execute(
          "CREATE TABLE IF NOT EXISTS %s (key TEXT, value TEXT)"
              .formatted(KeyValueTable.ERASURE_DIGESTS.getTableName()));
      KeyValueTable.ERASURE_DIGESTS.applyChanges(transaction, digests);
    }
  }

  /** Returns the JSON of the entries of the type {@code typeName}, by id. */
  static Map<String, String> readType(Transaction transaction, String typeName) {
    return typeName.equals(MetadataTypes.ERASURE_DIGESTS.name())
        ? readDigests(transaction, DIGEST_KEY_PREFIX)
        : KeyValueTable.LEDGER.read(transaction, typeName + "/");
  }

  /** Returns the JSON of all entries, by {@code kind/id}. */
  static Map<String, String> readAll(Transaction transaction) {
    Map<String, String> entries = new HashMap<>(KeyValueTable.LEDGER.read(transaction));
    entries.putAll(readDigests(transaction, ""));
    return entries;
  }

  private static Map<String, String> readDigests(Transaction transaction, String prefix) {
    long tableCount =
        transaction.queryLong(
            "SELECT count(*) FROM duckdb_tables() WHERE schema_name || '.' || table_name = ?",
            KeyValueTable.ERASURE_DIGESTS.getTableName());
    return tableCount == 0 ? Map.of() : KeyValueTable.ERASURE_DIGESTS.read(transaction, prefix);
  }

  /** Lists the numbers of the retained versions, in unspecified order. */
  public static List<Long> listVersionNumbers(Transaction transaction) {
    return KeyValueTable.LEDGER
        .read(transaction, MetadataTypes.VERSION.name() + "/")
        .keySet()
        .stream()
        .map(Long::valueOf)
        .toList();
  }
}
