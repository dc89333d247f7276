package dev.longview.service.coverage;

import dev.longview.service.coverage.volume.HourlyCounts;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Map;
import java.util.TreeMap;

/** Collects counts in any order into the {@link CoverageInput#countsByUnit} of one table. */
public final class HourlyCountsBuilder {
  /** The pairs of epoch hour and count of each unit. */
  private final Long2ObjectMap<LongArrayList> pairsByUnit = new Long2ObjectOpenHashMap<>();

  /** Adds {@code count} events to one hour of {@code unit}. */
  public void addCount(long unit, long epochHour, long count) {
    LongArrayList pairs = pairsByUnit.computeIfAbsent(unit, (long _) -> new LongArrayList());
    pairs.add(epochHour);
    pairs.add(count);
  }

  public Map<Long, HourlyCounts> build() {
    Map<Long, HourlyCounts> countsByUnit = new TreeMap<>();
    pairsByUnit.forEach((unit, pairs) -> countsByUnit.put(unit, toCounts(pairs)));
    return countsByUnit;
  }

  private static HourlyCounts toCounts(LongArrayList pairs) {
    long firstHour = Long.MAX_VALUE;
    long lastHour = Long.MIN_VALUE;
    for (int index = 0; index < pairs.size(); index += 2) {
      firstHour = Math.min(firstHour, pairs.getLong(index));
      lastHour = Math.max(lastHour, pairs.getLong(index));
    }
    int[] counts = new int[Math.toIntExact(lastHour - firstHour + 1)];
    for (int index = 0; index < pairs.size(); index += 2) {
      counts[(int) (pairs.getLong(index) - firstHour)] += Math.toIntExact(pairs.getLong(index + 1));
    }
    return new HourlyCounts(firstHour, counts);
  }
}
