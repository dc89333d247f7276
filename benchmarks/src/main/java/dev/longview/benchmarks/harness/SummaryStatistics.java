package dev.longview.benchmarks.harness;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** The median, minimum and maximum of one metric over the rounds. */
record SummaryStatistics(double median, double min, double max) {
  static <T> SummaryStatistics of(List<T> rounds, ToDoubleFunction<T> metric) {
    double[] sorted = rounds.stream().mapToDouble(metric).sorted().toArray();
    int lastIndex = sorted.length - 1;
    return new SummaryStatistics(
        (sorted[lastIndex / 2] + sorted[(lastIndex + 1) / 2]) / 2, sorted[0], sorted[lastIndex]);
  }

  /** Returns two cells of a Markdown table: the median and the range. */
  String formatCells(String format) {
    return String.format(Locale.ROOT, format + " | " + format + " to " + format, median, min, max);
  }
}
