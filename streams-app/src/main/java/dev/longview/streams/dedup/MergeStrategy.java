package dev.longview.streams.dedup;

import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Row;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.streams.state.Entry;

/**
 * Applies a table's {@link MergeRule}, and defines the state entry that the rule needs. Not
 * thread-safe.
 */
public sealed interface MergeStrategy permits EventMergeStrategy, FullRowMergeStrategy {
  static MergeStrategy of(StoredTable table, SchemaRegistry registry) {
    return table.definition().isEventTable()
        ? new EventMergeStrategy(table, registry)
        : new FullRowMergeStrategy(table, registry);
  }

  /** Creates the state entry of a row. {@code value} is the history record value of {@code row}. */
  Entry createEntry(byte[] key, Row row, byte[] value, long loadTimeBucket);

  /** Returns the entry to store: {@code current}, {@code incoming}, or a combination of the two. */
  Entry merge(Entry current, Entry incoming, Row incomingRow);

  /**
   * Whether the result of a merge depends on values of {@code current} that the state doesn't hold.
   * {@link #merge} then returns {@code current}, and the merge must be completed from the read
   * model.
   */
  default boolean needsStoredValues(Entry current, Entry incoming, Row incomingRow) {
    return false;
  }

  /**
   * Whether replacing {@code first} with {@code second} would change no query result, as far as the
   * entries show.
   */
  boolean isEquivalent(Entry first, Entry second);

  /**
   * Whether {@link #isEquivalent} could not compare all the values of {@code stored} and {@code
   * equivalent}, because the stored checksum covers a dropped column.
   */
  default boolean mayDiffer(Entry stored, Entry equivalent) {
    return false;
  }

  /**
   * Returns {@code stored} with the row fingerprint that {@link #createEntry} gives it. Format 1,
   * and a table with secure columns, store the value instead.
   */
  default Entry addRowFingerprint(Entry stored) {
    return stored;
  }
}
