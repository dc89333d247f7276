package dev.longview.service.dataview;

import java.util.List;

/**
 * The SQL Query activity that copies one data view to a data extension.
 *
 * @param perUnit whether it must run in every business unit, because it returns only that unit's
 *     rows
 * @param fileName a file naming pattern for the extract, from which {@code load} infers {@code
 *     table}
 * @param dateFields the fields of the data extension that have the type Date; all others are Text
 */
public record DataViewQuery(
    String table,
    String dataView,
    boolean perUnit,
    String fileName,
    List<String> fields,
    List<String> dateFields,
    String query) {}
