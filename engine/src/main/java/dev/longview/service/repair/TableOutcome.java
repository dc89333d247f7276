package dev.longview.service.repair;

import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The repair statistics of one table. */
final class TableOutcome {
  private static final int MAX_EXAMPLES = 100;

  final TableDefinition table;
  final List<String> lostRowExamples = new ArrayList<>();
  final NavigableSet<LocalDate> lostDays = new TreeSet<>();

  /** The row count of each day before the damage: surviving rows plus lost rows. */
  final NavigableMap<LocalDate, Long> expectedRowCounts = new TreeMap<>();

  /**
   * The number of rows that are deleted in the state store, but are retained because no tombstone
   * survives.
   */
  long undeletedRowCount;

  long rowCount;
  long restoredRowCount;
  long lostRowCount;

  /**
   * The first day that may have lost rows that no copy lists; {@link LocalDate#MIN} if any day may
   * have.
   */
  @Nullable LocalDate unknownLossStartDay;

  TableOutcome(TableDefinition table) {
    this.table = table;
  }

  void addLostRow(byte[] key, LocalDate day) {
    lostDays.add(day);
    expectedRowCounts.merge(day, 1L, Long::sum);
    if (lostRowCount++ < MAX_EXAMPLES) {
      lostRowExamples.add(new KeyCodec(table).formatKey(key));
    }
  }

  /** Returns the ranges of consecutive days that become gaps. */
  List<DataLoss> listLosses(long lastLoadId, Instant now, LocalDate today) {
    String tableName = Objects.requireNonNullElse(table.sourceTable(), table.name());
    List<DataLoss> losses = new ArrayList<>();
    if (unknownLossStartDay != null) {
      LocalDate firstDay =
          expectedRowCounts.headMap(today).isEmpty() ? today : expectedRowCounts.firstKey();
      LocalDate from = unknownLossStartDay.equals(LocalDate.MIN) ? firstDay : unknownLossStartDay;
      losses.add(
          new DataLoss(tableName, from, today, DataLoss.Cause.REPAIR, lastLoadId, now, Map.of()));
    }
    for (Days dayRange : Days.groupConsecutive(lostDays)) {
      losses.add(
          new DataLoss(
              tableName,
              dayRange.from(),
              dayRange.to(),
              DataLoss.Cause.REPAIR,
              lastLoadId,
              now,
              getExpectedRowCounts(dayRange)));
    }
    return losses;
  }

  /**
   * Returns no counts for a secondary table, because they do not apply to its source table. For a
   * table without an event time, each day has the table's total.
   */
  private Map<LocalDate, Long> getExpectedRowCounts(Days dayRange) {
    Map<LocalDate, Long> counts = new TreeMap<>();
    if (table.sourceTable() == null) {
      long totalRowCount = expectedRowCounts.values().stream().mapToLong(Long::longValue).sum();
      dayRange.stream()
          .forEach(day ->
              counts.put(
                  day,
                  table.eventTime() == null
                      ? totalRowCount
                      : expectedRowCounts.getOrDefault(day, 1L)));
    }
    return counts;
  }
}
