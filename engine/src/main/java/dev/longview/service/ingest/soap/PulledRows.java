package dev.longview.service.ingest.soap;

import static java.util.Objects.requireNonNull;

import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import java.util.LinkedHashMap;
import java.util.Map;

/** Passes rows from the API to a sink. */
final class PulledRows {
  private PulledRows() {}

  static void stageOrReject(RowSink sink, Row row) {
    try {
      sink.accept(row);
    } catch (InvalidRowException e) {
      rejectRow(sink, row, requireNonNull(e.getMessage()));
    }
  }

  static void rejectRow(RowSink sink, Row row, String reason) {
    Map<String, String> fields = new LinkedHashMap<>();
    row.toMap().forEach((column, value) -> fields.put(column, value.toString()));
    sink.reject(new Rejection(row.getTable().name(), "SOAP", 0, reason, fields, null));
  }
}
