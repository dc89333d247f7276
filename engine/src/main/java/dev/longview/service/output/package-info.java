/** Writes results as a table, CSV, JSON or Parquet, or passes their rows to a callback. */
@NullMarked
package dev.longview.service.output;

import org.jspecify.annotations.NullMarked;
