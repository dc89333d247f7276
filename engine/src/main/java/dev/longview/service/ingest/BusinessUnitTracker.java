package dev.longview.service.ingest;

import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tracks the business units of the rows that it forwards to a sink. */
public final class BusinessUnitTracker implements RowSink {
  private final RowSink sink;
  private final Map<String, EventSpan> spansByTable = new HashMap<>();

  public BusinessUnitTracker(RowSink sink) {
    this.sink = sink;
  }

  @Override
  public void accept(Row row) {
    sink.accept(row);
    EventSpan span = spansByTable.get(row.getTable().name());
    if (span == null) {
      span = new EventSpan(row.getTable());
      spansByTable.put(row.getTable().name(), span);
    }
    span.addRow(row);
  }

  @Override
  public void reject(Rejection rejection) {
    sink.reject(rejection);
  }

  /** Lists the business units of the rows of {@code table}; null if they could be of any unit. */
  public @Nullable List<Long> listBusinessUnits(String table) {
    EventSpan span = spansByTable.get(table);
    return span == null ? null : span.listUnits();
  }
}
