package dev.longview.service.ingest;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.WriteOperation;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tracks the event times and the business units of the rows that a load stages for one table. */
final class EventSpan {
  private final TableDefinition table;
  private final int eventTimeIndex;
  private final BusinessUnits businessUnits;
  private final LongSet units = new LongOpenHashSet();
  private long latestMillis = Long.MIN_VALUE;
  private boolean hasPendingRows;
  private long firstPendingMillis = Long.MAX_VALUE;
  private long lastPendingMillis = Long.MIN_VALUE;

  EventSpan(TableDefinition table) {
    this.table = table;
    eventTimeIndex = table.indexOf(table.eventTime());
    businessUnits = new BusinessUnits(table);
  }

  void addRow(Row row) {
    hasPendingRows = true;
    if (eventTimeIndex >= 0 && !row.isNull(eventTimeIndex)) {
      long epochMillis = row.getEpochMillis(eventTimeIndex);
      firstPendingMillis = Math.min(firstPendingMillis, epochMillis);
      lastPendingMillis = Math.max(lastPendingMillis, epochMillis);
      latestMillis = Math.max(latestMillis, epochMillis);
      units.add(businessUnits.getUnit(row));
    }
  }

  Optional<Instant> findLatestEventTime() {
    return latestMillis == Long.MIN_VALUE
        ? Optional.empty()
        : Optional.of(Instant.ofEpochMilli(latestMillis));
  }

  /** Lists the units of the rows; null if there is no row, or a row could be of any unit. */
  @Nullable List<Long> listUnits() {
    return units.isEmpty() || units.contains(BusinessUnits.NONE)
        ? null
        : units.longStream().sorted().boxed().toList();
  }

  /**
   * Returns the span of the rows that were added since the previous call. It ends no later than
   * {@code now}, which also stands in for missing event times.
   */
  Optional<WriteOperation.Window> takePendingSpan(Instant now) {
    if (!hasPendingRows) {
      return Optional.empty();
    }
    long fromMillis = Math.min(firstPendingMillis, now.toEpochMilli());
    long toMillis = Math.clamp(lastPendingMillis, fromMillis, now.toEpochMilli()) + 1;
    hasPendingRows = false;
    firstPendingMillis = Long.MAX_VALUE;
    lastPendingMillis = Long.MIN_VALUE;
    return Optional.of(
        new WriteOperation.Window(
            table.name(),
            Instant.ofEpochMilli(fromMillis),
            Instant.ofEpochMilli(toMillis),
            listUnits()));
  }
}
