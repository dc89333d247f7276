package dev.longview.storage.metadata;

import java.time.LocalDate;

/**
 * The cutoff that a policy had purged up to when it was replaced.
 *
 * @param lastLoad the latest load id at that time, which orders the cutoff among loads
 *     independently of the clock
 */
public record RetentionCutoff(String table, LocalDate day, long lastLoad) {}
