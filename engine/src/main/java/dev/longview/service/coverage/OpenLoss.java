package dev.longview.service.coverage;

import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.Days;

/**
 * Consecutive days of a {@link DataLoss} that are still a gap.
 *
 * @param loss for an unfinished load, its {@code lastLoadId} is the id of that load
 * @param table the table to load; for a loss in a secondary table, its source table
 */
public record OpenLoss(TableDefinition table, Days days, DataLoss loss) {}
