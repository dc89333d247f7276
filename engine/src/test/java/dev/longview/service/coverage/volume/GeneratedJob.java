package dev.longview.service.coverage.volume;

import java.util.HashMap;
import java.util.Map;

/** One campaign send, or all triggered sends of a unit, with its share of each hour's events. */
final class GeneratedJob {
  final int firstHour;
  final int endHour;

  private final Map<String, double[]> meansByTable = new HashMap<>();

  GeneratedJob(int firstHour, int endHour) {
    this.firstHour = firstHour;
    this.endHour = endHour;
  }

  /** Returns the mutable hourly means of {@code table}. Index 0 is {@link #firstHour}. */
  double[] getMeans(String table) {
    return meansByTable.computeIfAbsent(table, _ -> new double[endHour - firstHour]);
  }
}
