package dev.longview.benchmarks.harness;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A report of metrics other than the contenders' times. */
public final class MetricsReport {
  private final Map<String, List<Double>> valuesByName = new LinkedHashMap<>();

  public void add(String name, double value) {
    valuesByName.computeIfAbsent(name, _ -> new ArrayList<>()).add(value);
    System.err.printf(Locale.ROOT, "%s: %,.0f%n", name, value);
  }

  public String toMarkdown() {
    StringBuilder table = new StringBuilder("| Figure | Median | Range |\n| --- | ---: | ---: |\n");
    valuesByName.forEach((name, values) ->
        table.append(
            "| "
                + name
                + " | "
                + SummaryStatistics.of(values, value -> value).formatCells("%,.0f")
                + " |\n"));
    return table.toString();
  }
}
