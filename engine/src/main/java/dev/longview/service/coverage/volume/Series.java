package dev.longview.service.coverage.volume;

import java.util.List;

/**
 * The hourly event counts of one business unit in one table.
 *
 * @param confirmed the ranges that a source window or a user vouches for, in any order; no deficit
 *     is reported inside them
 */
public record Series(SeriesKey key, HourlyCounts counts, List<TimeRange> confirmed) {}
