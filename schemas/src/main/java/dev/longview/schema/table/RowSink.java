package dev.longview.schema.table;

/** Receives the rows of one load from a source. Called by one thread at a time. */
public interface RowSink {
  /**
   * Consumes {@code row} without retaining it, so the caller may reuse it.
   *
   * @throws InvalidRowException if the row can't be stored; the caller then calls {@link #reject},
   *     since only the caller knows the row's source location
   */
  void accept(Row row);

  void reject(Rejection rejection);
}
