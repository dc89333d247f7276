package dev.longview.benchmarks.harness;

import dev.longview.common.errors.LongviewException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/**
 * A report of each contender's times for each measure. The times are valid only if all contenders
 * produced the same result.
 */
public final class ComparisonReport {
  private final Map<String, Map<String, List<Sample>>> samplesByMeasure = new LinkedHashMap<>();
  private final Map<String, Map.Entry<String, Fingerprint>> firstResults = new HashMap<>();

  /**
   * Adds one round's sample. Ratios are relative to the first contender of {@code measure}.
   *
   * @throws LongviewException if an earlier sample of {@code measure} had a different result
   */
  public void add(String measure, String contender, Sample sample) {
    System.err.printf(
        Locale.ROOT,
        "%s, %s: %s%.2f s%n",
        measure,
        contender,
        sample.isTimedOut() ? "over " : "",
        sample.seconds());
    Fingerprint result = sample.result();
    if (result != null) {
      Map.Entry<String, Fingerprint> first =
          firstResults.computeIfAbsent(measure, _ -> Map.entry(contender, result));
      if (!first.getValue().equals(result)) {
        throw new LongviewException(
            "The results of %s differ: %s gave %s; %s gave %s."
                .formatted(measure, first.getKey(), first.getValue(), contender, result));
      }
    }
    samplesByMeasure
        .computeIfAbsent(measure, _ -> new LinkedHashMap<>())
        .computeIfAbsent(contender, _ -> new ArrayList<>())
        .add(sample);
  }

  public String toMarkdown() {
    StringBuilder table =
        new StringBuilder(
            """
            | Measure | Contender | Median s | Range | Rows/s | Time ratio | Peak MB | State B/event | Compacted | Result |
            | --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | --- |
            """);
    samplesByMeasure.forEach((measure, contenders) -> {
      List<Sample> baseline = contenders.values().iterator().next();
      contenders.forEach((name, samples) ->
          table.append(
              "| " + measure + " | " + name + " | " + formatCells(samples, baseline) + " |\n"));
    });
    return table.toString();
  }

  private static String formatCells(List<Sample> samples, List<Sample> baseline) {
    SummaryStatistics seconds = SummaryStatistics.of(samples, Sample::seconds);
    String ratio = formatRatio(samples, baseline);
    String peak = formatCell("%,.0f", SummaryStatistics.of(samples, Sample::peakBytes).max() / 1e6);
    List<Sample> finished = samples.stream().filter(sample -> !sample.isTimedOut()).toList();
    if (isMedianTimedOut(samples)) {
      double completedFraction =
          SummaryStatistics.of(
                  samples, sample -> Objects.requireNonNullElse(sample.completedFraction(), 1.0))
              .median();
      return String.format(
          Locale.ROOT,
          "over %.0f s |  |  | %s | %s |  |  | stopped with %.0f%% of the input committed",
          seconds.median(),
          ratio,
          peak,
          Math.floor(100 * completedFraction));
    }
    Fingerprint result = finished.getFirst().result();
    return String.join(
        " | ",
        seconds.formatCells("%.2f") + (finished.size() < samples.size() ? " (stopped)" : ""),
        formatCell("%,.0f", finished.getFirst().rowCount() / seconds.median()),
        ratio,
        peak,
        formatBytesPerStoredRow(finished, sample -> sample.state().uncompactedBytes()),
        formatBytesPerStoredRow(finished, sample -> sample.state().compactedBytes()),
        Objects.toString(result, ""));
  }

  private static String formatBytesPerStoredRow(
      List<Sample> samples, ToDoubleFunction<Sample> bytes) {
    Fingerprint result = samples.getFirst().result();
    return result == null
        ? ""
        : formatCell(
            "%.1f", SummaryStatistics.of(samples, bytes).median() / Math.max(1, result.rowCount()));
  }

  /**
   * The time of a run that timed out is only a lower bound, so a ratio computed from it is also
   * only a bound.
   */
  private static String formatRatio(List<Sample> samples, List<Sample> baseline) {
    double ratio =
        SummaryStatistics.of(samples, Sample::seconds).median()
            / SummaryStatistics.of(baseline, Sample::seconds).median();
    if (isMedianTimedOut(baseline)) {
      return isMedianTimedOut(samples) ? "" : formatCell("under %.2f", ratio);
    }
    return formatCell(isMedianTimedOut(samples) ? "over %.2f" : "%.2f", ratio);
  }

  private static boolean isMedianTimedOut(List<Sample> samples) {
    return 2 * samples.stream().filter(Sample::isTimedOut).count() >= samples.size();
  }

  private static String formatCell(String format, double value) {
    return value == 0 ? "" : String.format(Locale.ROOT, format, value);
  }
}
