package dev.longview.schema.table;

import com.fasterxml.jackson.annotation.JsonIgnore;
import org.jspecify.annotations.Nullable;

/**
 * One column of a table.
 *
 * @param scale the number of fractional digits of a {@link ColumnType#DECIMAL}; 0 for other types
 * @param required whether a row without a value is rejected
 * @param secure whether values are stored encrypted, as text, regardless of {@code type}
 * @param digest non-null if Longview computes the column itself
 */
public record Column(
    String name,
    ColumnType type,
    int scale,
    boolean required,
    boolean secure,
    @Nullable Digest digest) {

  /**
   * The length of the keyed digest at the start of an encrypted value. Equal plaintexts have equal
   * digests.
   */
  public static final int SECURE_DIGEST_CHARACTERS = 22;

  /**
   * The last column of every event table: the {@linkplain ProvisionalKey#getMissingIds ids that no
   * source has supplied}, or null if there are none. A declared column can't have this name.
   */
  public static final Column MISSING_IDS = optional("_missing_ids", ColumnType.LONG);

  public static Column optional(String name, ColumnType type) {
    return new Column(name, type, 0, false, false, null);
  }

  public static Column required(String name, ColumnType type) {
    return new Column(name, type, 0, true, false, null);
  }

  /**
   * Creates a computed column that replaces, in a key, values that are too long or are personal
   * data.
   */
  public static Column computed(String name, Digest digest) {
    return new Column(name, ColumnType.STRING, 0, true, false, digest);
  }

  /** The type of the value in topics, state, read model and sinks. */
  @JsonIgnore
  public ColumnType getStoredType() {
    return secure ? ColumnType.STRING : type;
  }

  /**
   * Whether sources supply the column and queries return it; false for a computed or internal
   * column.
   */
  @JsonIgnore
  public boolean isVisible() {
    return digest == null && !isInternal();
  }

  /** Whether the column is stored and backed up, but left out of deltas and sinks. */
  @JsonIgnore
  public boolean isInternal() {
    return name.equals(MISSING_IDS.name());
  }
}
