package dev.longview.readmodel;

import dev.longview.readmodel.duckdb.Transaction;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Maintains the {@link CountTable}s in the transaction that changes the rows, so that coverage
 * needs no table scan. An instance accumulates the changes of one table in one transaction.
 */
public final class EventCounts {
  private final TableDefinition table;
  private final BusinessUnits businessUnits;
  private final int timeColumnIndex;
  private final int jobColumnIndex;

  private final Deltas timeDeltas = new Deltas(CountTable.BY_TIME);
  private final Deltas jobDeltas = new Deltas(CountTable.BY_JOB);

  /**
   * The events of one job and business unit in one table.
   *
   * @param businessUnit null for the events that have none
   * @param firstDay the day of the first event, in UTC
   * @param lastDay the day of the last event, in UTC
   */
  public record JobCount(
      long jobId,
      @Nullable Long businessUnit,
      LocalDate firstDay,
      LocalDate lastDay,
      long eventCount) {}

  /** The pending changes to one count table. Consecutive rows usually belong to the same group. */
  private static final class Deltas {
    final CountTable countTable;
    final Map<CountTable.Group, Long2LongOpenHashMap> byGroup = new HashMap<>();
    private CountTable.@Nullable Group lastGroup;
    private Long2LongOpenHashMap lastBuckets = new Long2LongOpenHashMap();

    Deltas(CountTable countTable) {
      this.countTable = countTable;
    }

    void add(long jobId, long unit, long epochMillis, int delta) {
      if (lastGroup == null || lastGroup.jobId() != jobId || lastGroup.unit() != unit) {
        lastGroup = new CountTable.Group(jobId, unit);
        lastBuckets = byGroup.computeIfAbsent(lastGroup, _ -> new Long2LongOpenHashMap(2));
      }
      lastBuckets.addTo(Math.floorDiv(epochMillis, countTable.bucketMillis), delta);
    }
  }

  EventCounts(TableDefinition table) {
    this.table = table;
    businessUnits = new BusinessUnits(table);
    timeColumnIndex = CountTable.isCounted(table) ? table.indexOf(table.eventTime()) : -1;
    jobColumnIndex = table.isEventTable() ? table.indexOf("JobID") : -1;
  }

  /**
   * Creates the count tables and fills them from the rows, unless they exist. The read model of
   * format version 1 has other counts, which are dropped.
   */
  static void createTables(Transaction transaction) {
    if (ReadModelProperty.COUNTED.get(transaction).isEmpty()) {
      transaction.execute("DROP TABLE IF EXISTS model.event_counts");
      for (CountTable countTable : CountTable.values()) {
        countTable.create(transaction);
      }
      TableStore.readAll(transaction).forEach(store -> recount(transaction, store.table()));
      ReadModelProperty.COUNTED.set(transaction, true);
    }
  }

  /** Replaces the counts of {@code table} with those of a scan. */
  static void recount(Transaction transaction, TableDefinition table) {
    for (CountTable countTable : CountTable.values()) {
      countTable.clear(transaction, table);
    }
    for (CountTable countTable : CountTable.listFor(table)) {
      countTable.insert(transaction, table, countTable.buildScanQuery(table));
    }
  }

  void addInsertedRow(Row row) {
    if (timeColumnIndex >= 0 && !row.isNull(timeColumnIndex)) {
      addDelta(
          jobColumnIndex < 0 ? 0 : row.getLong(jobColumnIndex),
          businessUnits.getUnit(row),
          row.getEpochMillis(timeColumnIndex),
          1);
    }
  }

  void addDeletedRow(long jobId, long unit, long epochMillis) {
    if (timeColumnIndex >= 0) {
      addDelta(jobId, unit, epochMillis, -1);
    }
  }

  void save(Transaction transaction) {
    for (Deltas deltas : List.of(timeDeltas, jobDeltas)) {
      deltas.countTable.appendDeltas(transaction, table, deltas.byGroup);
    }
  }

  private void addDelta(long jobId, long unit, long epochMillis, int delta) {
    timeDeltas.add(0, unit, epochMillis, delta);
    if (jobColumnIndex >= 0) {
      jobDeltas.add(jobId, unit, epochMillis, delta);
    }
  }
}
