package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Transaction;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;

/**
 * The properties that the read model stores about itself. The constant names are the stored keys.
 */
public enum ReadModelProperty {
  LAYOUT,
  /** Set once the {@link CountTable}s exist. */
  COUNTED,
  /**
   * Set once the tables of the {@link Rollups} exist. The latest version in {@link
   * SubscriberRollup}, or -1.
   */
  ROLLUP_VERSION,
  /** The latest version in {@link KeyIndex}; unset while that has no table. */
  KEY_INDEX_VERSION,
  /** Set once the read model has reached the end of the history. */
  FILLED,
  /**
   * Every record that the read model has not read was written after this instant, unless {@link
   * #FILLED} is unset.
   */
  READ_AT,
  UNSCRUBBED_SINCE;

  public Optional<String> get(Transaction transaction) {
    return Optional.ofNullable(KeyValueTable.FACTS.read(transaction).get(name()));
  }

  public void set(Transaction transaction, Object value) {
    KeyValueTable.FACTS.applyChanges(transaction, Map.of(name(), value.toString()));
  }

  public void setIfAbsent(Transaction transaction, Object value) {
    if (get(transaction).isEmpty()) {
      set(transaction, value);
    }
  }

  void clear(Transaction transaction) {
    KeyValueTable.FACTS.applyChanges(transaction, Collections.singletonMap(name(), null));
  }
}
