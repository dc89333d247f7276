package dev.longview.readmodel;

import java.sql.ResultSet;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A forward-only cursor over the rows to write. */
public interface Rows {
  /**
   * One column.
   *
   * @param type the DuckDB type name
   */
  record Field(String name, String type) {}

  List<Field> getFields();

  /** Copies the next row into {@code values}, or returns false after the last row. */
  boolean next(@Nullable Object[] values);

  /** Returns the remaining rows of {@code result}. */
  static Rows of(ResultSet result) {
    return new ResultRows(result);
  }

  /**
   * Returns one row for each item, as in {@code Rows.from(loads).column("id", WriteOperation::id)}.
   */
  static <T> ItemRows<T> from(Collection<T> items) {
    return new ItemRows<>(items);
  }
}
