package dev.longview.service.coverage.volume;

import static java.util.Objects.requireNonNull;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/** Builds the hourly counts of a test history that runs from 2025-09-01 until 2026-11-01. */
final class HistoryBuilder {
  static final ZoneId ZONE = ZoneId.of("America/Chicago");
  static final LocalDate FIRST_DAY = LocalDate.parse("2025-09-01");
  static final LocalDate END_DAY = LocalDate.parse("2026-11-01");

  private static final long FIRST_HOUR = toEpochHour(FIRST_DAY.atStartOfDay());
  private static final int HOUR_COUNT = toIndex(END_DAY.atStartOfDay());
  private static final int MAX_DELAY_DAYS = 60;

  private final Map<SeriesKey, int[]> counts = new LinkedHashMap<>();
  private final CountSampler sampler;

  HistoryBuilder(long seed) {
    sampler = new CountSampler(seed);
  }

  /** Parses two local times, such as {@code 2026-08-03} or {@code 2026-08-03T12}. */
  static TimeRange parseRange(String from, String to) {
    return TimeRange.ofEpochHours(toEpochHour(parseTime(from)), toEpochHour(parseTime(to)));
  }

  /** Adds each day's count to a series, evenly from {@code firstHour} until {@code endHour}. */
  HistoryBuilder addDailyCounts(
      SeriesKey key, int firstHour, int endHour, ToIntFunction<LocalDate> countByDay) {
    int[] values = getCounts(key);
    int length = endHour - firstHour;
    for (LocalDate day : FIRST_DAY.datesUntil(END_DAY).toList()) {
      int count = countByDay.applyAsInt(day);
      for (int hour = 0; hour < length; hour++) {
        values[toIndex(day.atTime(firstHour + hour, 0))] +=
            (hour + 1) * count / length - hour * count / length;
      }
    }
    return this;
  }

  /** Adds a send at 10:00 on each day of {@code profile}, and responses that decay for 60 days. */
  HistoryBuilder addSender(long unit, SenderProfile profile) {
    double[] responders = new double[HOUR_COUNT];
    double[] bounces = new double[HOUR_COUNT];
    double[] delayShares = new double[MAX_DELAY_DAYS * 24];
    Arrays.setAll(delayShares, delay -> 0.075 / Math.pow(1 + delay / 16.0, 2.2));
    for (LocalDate day : FIRST_DAY.minusDays(MAX_DELAY_DAYS).datesUntil(END_DAY).toList()) {
      int count = profile.sampleSendCount(day, sampler);
      int index = toIndex(day.atTime(10, 0));
      if (index >= 0) {
        getCounts(new SeriesKey("sent", unit))[index] = count;
        bounces[index] = count;
      }
      for (int hour = Math.max(0, index);
          count > 0 && hour < Math.min(HOUR_COUNT, index + delayShares.length);
          hour++) {
        responders[hour] += count * delayShares[hour - index];
      }
    }
    Arrays.setAll(
        getCounts(new SeriesKey("opens", unit)),
        hour -> sampler.samplePoisson(0.3 * responders[hour]));
    Arrays.setAll(
        getCounts(new SeriesKey("clicks", unit)),
        hour -> sampler.samplePoisson(0.02 * responders[hour]));
    Arrays.setAll(
        getCounts(new SeriesKey("bounces", unit)),
        hour -> sampler.samplePoisson(0.004 * bounces[hour]));
    Arrays.setAll(
        getCounts(new SeriesKey("unsubscribes", unit)),
        hour -> sampler.samplePoisson(0.001 * responders[hour]));
    Arrays.setAll(
        getCounts(new SeriesKey("complaints", unit)), _ -> sampler.samplePoisson(0.1 / 24));
    return this;
  }

  HistoryBuilder setCount(SeriesKey key, String time, int count) {
    getCounts(key)[toIndex(parseTime(time))] = count;
    return this;
  }

  /** Removes the events of {@code range} from every series. */
  HistoryBuilder removeEvents(TimeRange range) {
    counts.keySet().forEach(key -> removeEvents(key, range));
    return this;
  }

  HistoryBuilder removeEvents(SeriesKey key, TimeRange range) {
    return scaleCounts(key, range, 0);
  }

  HistoryBuilder scaleCounts(SeriesKey key, TimeRange range, double factor) {
    int[] values = requireNonNull(counts.get(key));
    for (long hour = range.getFirstEpochHour(); hour < range.getEndEpochHour(); hour++) {
      int index = (int) (hour - FIRST_HOUR);
      values[index] = (int) Math.round(values[index] * factor);
    }
    return this;
  }

  long sumCounts(SeriesKey key, TimeRange range) {
    return new HourlyCounts(FIRST_HOUR, getCounts(key)).sumCounts(range);
  }

  /** Fits the model, with {@code confirmed} in every series. */
  VolumeModel fitModel(TimeRange... confirmed) {
    List<Series> series = new ArrayList<>();
    counts.forEach((key, values) ->
        series.add(new Series(key, new HourlyCounts(FIRST_HOUR, values), List.of(confirmed))));
    return VolumeModel.fit(series, ZONE);
  }

  /** Returns the deficits and implausible edges of each series that has any. */
  Map<SeriesKey, List<TimeRange>> listGaps() {
    VolumeModel model = fitModel();
    Map<SeriesKey, List<TimeRange>> gaps = new LinkedHashMap<>();
    counts.keySet().forEach(key -> gaps.put(key, listGaps(model, key)));
    gaps.values().removeIf(List::isEmpty);
    return gaps;
  }

  private static List<TimeRange> listGaps(VolumeModel model, SeriesKey key) {
    TimeRange history = TimeRange.ofEpochHours(FIRST_HOUR, FIRST_HOUR + HOUR_COUNT);
    TimeRange span = model.getSpan(key);
    List<TimeRange> gaps = new ArrayList<>();
    model.listDeficits(key).forEach(deficit -> gaps.add(deficit.range()));
    for (TimeRange edge :
        List.of(
            new TimeRange(history.from(), span.from()), new TimeRange(span.to(), history.to()))) {
      if (!model.isPlausibleSilence(key, edge)) {
        gaps.add(edge);
      }
    }
    return gaps;
  }

  private int[] getCounts(SeriesKey key) {
    return counts.computeIfAbsent(key, _ -> new int[HOUR_COUNT]);
  }

  private static LocalDateTime parseTime(String time) {
    return LocalDateTime.parse(time.contains("T") ? time + ":00" : time + "T00:00");
  }

  private static long toEpochHour(LocalDateTime time) {
    return time.atZone(ZONE).toEpochSecond() / 3600;
  }

  private static int toIndex(LocalDateTime time) {
    return (int) (toEpochHour(time) - FIRST_HOUR);
  }
}
