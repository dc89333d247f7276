package dev.longview.service.coverage.volume;

import org.jspecify.annotations.Nullable;

/**
 * Identifies the events of one business unit in one table.
 *
 * @param businessUnit null for the rows that have no unit, which are all rows of a table without
 *     unit columns
 */
public record SeriesKey(String table, @Nullable Long businessUnit) {}
