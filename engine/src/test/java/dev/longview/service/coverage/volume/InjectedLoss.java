package dev.longview.service.coverage.volume;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The removal of events from some series of a history.
 *
 * @param keys the series that lost events
 * @param history the history after the loss
 */
record InjectedLoss(
    LossKind kind,
    List<SeriesKey> keys,
    TimeRange range,
    long lostCount,
    GeneratedHistory history) {
  private static final int MIN_LOST_COUNT = 200;
  private static final int MAX_ATTEMPTS = 20;

  /** Samples a loss of at least 200 events; empty if 20 attempts remove fewer. */
  static Optional<InjectedLoss> sample(
      GeneratedHistory complete, LossKind kind, CountSampler sampler) {
    List<SeriesKey> allKeys = List.copyOf(complete.counts().keySet());
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      SeriesKey chosen = allKeys.get(sampler.sampleIndex(allKeys.size()));
      List<SeriesKey> keys =
          allKeys.stream()
              .filter(key -> !kind.singleTable || key.table().equals(chosen.table()))
              .filter(key ->
                  !kind.singleUnit || Objects.equals(key.businessUnit(), chosen.businessUnit()))
              .toList();
      long[] totals = new long[complete.hourCount()];
      for (SeriesKey key : keys) {
        int[] counts = requireNonNull(complete.counts().get(key));
        Arrays.setAll(totals, hour -> totals[hour] + counts[hour]);
      }
      int midnight = 24 * sampler.sampleIndex(totals.length / 24);
      int from =
          switch (kind) {
            case BUSY_HOURS, BUSY_HOURS_OF_TABLE, BUSY_HOURS_OF_UNIT ->
                midnight + sampler.sampleIndex(24);
            default -> midnight;
          };
      int to =
          switch (kind) {
            case DAY_OF_UNIT, DAY_OF_UNIT_AND_TABLE, PARTIAL_DAY -> from + 24;
            case DAYS_OF_UNIT -> from + 24 * (2 + sampler.sampleIndex(13));
            default -> findEndOfBusyHours(totals, from, 6 + sampler.sampleIndex(7));
          };
      if (to <= totals.length && Arrays.stream(totals, from, to).sum() >= MIN_LOST_COUNT) {
        return Optional.of(removeEvents(complete, kind, keys, from, to, sampler));
      }
    }
    return Optional.empty();
  }

  /** A busy hour has more events than the median hour of the series that lose events. */
  private static int findEndOfBusyHours(long[] totals, int from, int busyHourCount) {
    long median = Arrays.stream(totals).sorted().toArray()[totals.length / 2];
    int remaining = busyHourCount;
    for (int hour = from; hour < totals.length; hour++) {
      if (totals[hour] > median && --remaining == 0) {
        return hour + 1;
      }
    }
    return Integer.MAX_VALUE;
  }

  private static InjectedLoss removeEvents(
      GeneratedHistory complete,
      LossKind kind,
      List<SeriesKey> keys,
      int from,
      int to,
      CountSampler sampler) {
    double retainedShare = kind == LossKind.PARTIAL_DAY ? 0.05 : 0;
    Map<SeriesKey, int[]> counts = new LinkedHashMap<>(complete.counts());
    long lostCount = 0;
    for (SeriesKey key : keys) {
      int[] values = requireNonNull(counts.get(key)).clone();
      for (int hour = from; hour < to; hour++) {
        int retained = Math.min(values[hour], sampler.samplePoisson(values[hour] * retainedShare));
        lostCount += values[hour] - retained;
        values[hour] = retained;
      }
      counts.put(key, values);
    }
    counts.values().removeIf(values -> Arrays.stream(values).allMatch(count -> count == 0));
    return new InjectedLoss(
        kind,
        keys.stream().filter(counts::containsKey).toList(),
        complete.toRange(from, to),
        lostCount,
        new GeneratedHistory(
            complete.zone(),
            complete.firstEpochHour(),
            complete.hourCount(),
            counts,
            complete.jobEvents()));
  }

  /** Whether the loss overlaps the first or the last 48 hours of the history. */
  boolean isNearEdge() {
    TimeRange interior = history.toRange(48, history.hourCount() - 48);
    return range.from().isBefore(interior.from()) || range.to().isAfter(interior.to());
  }

  /** Whether a series that lost events has a gap that overlaps the lost range. */
  boolean isFound() {
    return new HistoryCoverage(history).hasFinding(keys, range);
  }
}
