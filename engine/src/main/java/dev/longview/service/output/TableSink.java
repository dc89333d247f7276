package dev.longview.service.output;

import dev.longview.readmodel.Rows;

/** Receives the tables of a result that has several, one after another. */
public interface TableSink {
  /** Writes all of {@code rows} under {@code name}, and returns the row count. */
  long writeTable(String name, Rows rows);
}
