package dev.longview.storage.batch;

/**
 * The operation that a packed row applies to the history. The codes are part of the stored format.
 */
public enum Operation {
  /** Stores the row if the table's merge rule, its retention and the erasures allow it. */
  MERGE(0),
  /** Stores the row, replacing any stored row with the same key. */
  OVERWRITE(1),
  DELETE(2),
  /** Deletes the row, including from earlier versions. */
  ERASE(3);

  private static final Operation[] ALL = values();

  private final int code;

  Operation(int code) {
    this.code = code;
  }

  public int getCode() {
    return code;
  }

  static Operation of(int code) {
    return ALL[code];
  }
}
