package dev.longview.service.output;

import dev.longview.readmodel.Rows;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The first rows of a result. It reads one more, to find out whether any were left out. */
final class LimitedRows implements Rows {
  private final Rows rows;
  private final Runnable onTruncation;
  private long remainingRowCount;

  LimitedRows(Rows rows, long rowLimit, Runnable onTruncation) {
    this.rows = rows;
    this.onTruncation = onTruncation;
    remainingRowCount = rowLimit;
  }

  @Override
  public List<Field> getFields() {
    return rows.getFields();
  }

  @Override
  public boolean next(@Nullable Object[] values) {
    if (!rows.next(values)) {
      return false;
    }
    if (remainingRowCount-- > 0) {
      return true;
    }
    onTruncation.run();
    return false;
  }
}
