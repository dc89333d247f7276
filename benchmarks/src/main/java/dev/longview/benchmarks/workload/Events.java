package dev.longview.benchmarks.workload;

import dev.longview.schema.table.Row;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A sequence of indexed slots, each empty or containing a row. Not thread-safe, because row objects
 * are reused.
 */
public record Events(long slotCount, LongFunction<@Nullable Row> rowAt) {
  /** Passes every row to {@code action}, and returns the row count. */
  public long forEach(Consumer<Row> action) {
    long rowCount = 0;
    for (long slot = 0; slot < slotCount; slot++) {
      Row row = rowAt.apply(slot);
      if (row != null) {
        action.accept(row);
        rowCount++;
      }
    }
    return rowCount;
  }

  /** Returns the first {@code rowCount} rows, or all rows if there are fewer. */
  public Events limit(long rowCount) {
    long end = 0;
    for (long foundCount = 0; foundCount < rowCount && end < slotCount; end++) {
      foundCount += rowAt.apply(end) == null ? 0 : 1;
    }
    return new Events(end, rowAt);
  }

  public Events concat(Events next) {
    return new Events(
        slotCount + next.slotCount,
        slot -> slot < slotCount ? rowAt.apply(slot) : next.rowAt.apply(slot - slotCount));
  }

  Events shuffle(StatelessRandom random) {
    return new Events(slotCount, slot -> rowAt.apply(random.permute(slot, slotCount)));
  }

  /**
   * Returns each day's slots from {@code original}, preceded by the previous day's slots from
   * {@code redelivered}, as overlapping nightly exports deliver them.
   */
  static Events withDailyRedelivery(Events original, Events redelivered, long dayCount) {
    long slotsPerDay = original.slotCount / dayCount;
    return new Events(
        (2 * dayCount - 1) * slotsPerDay,
        slot -> {
          long delivery = slot / slotsPerDay;
          long sourceSlot = delivery / 2 * slotsPerDay + slot % slotsPerDay;
          return (delivery % 2 == 0 ? original : redelivered).rowAt.apply(sourceSlot);
        });
  }
}
