package dev.longview.schema.parse;

/** What a record does to its row. */
public enum RecordKind {
  /** Stores the row in the record's value. */
  ROW,
  /** Deletes the row whose primary key is in the record's value. */
  DELETE,
  /**
   * Deletes the row whose primary key is in the record's key. Connect's {@code JsonConverter}
   * writes a null value that has a schema as a JSON null or a null payload.
   */
  TOMBSTONE;

  /** Returns the kind of a change event that has a value. */
  public static RecordKind of(boolean isDelete) {
    return isDelete ? DELETE : ROW;
  }
}
