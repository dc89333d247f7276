package dev.longview.service.retention;

import java.util.Map;

/**
 * The rows that one purge deleted.
 *
 * @param deleted the total number of rows
 * @param tables the number of rows for each table that had any
 * @param version the version that the purge committed
 */
public record PurgeResult(long deleted, Map<String, Long> tables, long version) {}
