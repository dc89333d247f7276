package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;

/**
 * Applies the changes to one table in one transaction to the {@link Rollups} and the {@link
 * KeyIndex}.
 */
final class RollupChanges {
  private final boolean isEventTable;
  private final boolean affectsSubscribers;

  /** The index of JobID; -1 unless the table is a source of the rollups. */
  private final int jobColumnIndex;

  private final Long2LongOpenHashMap changeCountsByJob = new Long2LongOpenHashMap();
  private final LongSet deletedSubscriberIds = new LongOpenHashSet();
  private long minDeletedVersion = Long.MAX_VALUE;

  RollupChanges(TableDefinition table) {
    isEventTable = table.isEventTable();
    jobColumnIndex = Rollups.isAmong(table, JobRollup.SOURCE_TABLES) ? table.indexOf("JobID") : -1;
    affectsSubscribers = Rollups.isAmong(table, SubscriberRollup.SOURCE_TABLES);
  }

  boolean isSourceTable() {
    return jobColumnIndex >= 0;
  }

  void addInsertedRow(Row row) {
    if (isSourceTable()) {
      changeCountsByJob.addTo(row.getLong(jobColumnIndex), 1);
    }
  }

  void addDeletedRow(long jobId, long subscriberId, long version) {
    changeCountsByJob.addTo(jobId, 1);
    minDeletedVersion = Math.min(minDeletedVersion, version);
    if (deletedSubscriberIds.size() <= SubscriberRollup.MAX_RECOMPUTED_IDS) {
      deletedSubscriberIds.add(subscriberId);
    }
  }

  void save(Transaction transaction, long minInsertedVersion, boolean hasTombstones) {
    if (isEventTable) {
      KeyIndex.excludeVersion(transaction, minInsertedVersion);
    }
    if (changeCountsByJob.isEmpty()) {
      return;
    }
    JobRollup.markStale(transaction, changeCountsByJob);
    if (affectsSubscribers) {
      SubscriberRollup.applyChanges(
          transaction, minInsertedVersion, minDeletedVersion, deletedSubscriberIds, hasTombstones);
    }
  }
}
