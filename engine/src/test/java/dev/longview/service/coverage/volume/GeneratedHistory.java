package dev.longview.service.coverage.volume;

import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The hourly counts of a history, by series. Index 0 of each array is {@code firstEpochHour}. */
record GeneratedHistory(
    ZoneId zone,
    long firstEpochHour,
    int hourCount,
    Map<SeriesKey, int[]> counts,
    Map<SeriesKey, JobEvents> jobEvents) {
  /** The history begins with responses to the sends of this many earlier hours. */
  static final int WARM_UP_HOURS = UnitGenerator.MAX_DELAY_HOURS;

  private static final List<String> RECONCILED_TABLES =
      List.of("sent", "opens", "clicks", "bounces");
  private static final List<String> ZONES =
      List.of("-06:00", "America/Chicago", "Europe/Berlin", "Asia/Kolkata");

  /** Generates a complete history: 90 to 730 days, 1 to 20 units, 200 to 1,000,000 events a day. */
  static GeneratedHistory generate(long seed) {
    CountSampler sampler = new CountSampler(seed);
    ZoneId zone = ZoneId.of(ZONES.get(sampler.sampleIndex(ZONES.size())));
    LocalDate firstDay = LocalDate.of(2024, 1, 1).plusDays(sampler.sampleIndex(365));
    long firstEpochHour = firstDay.atStartOfDay(zone).toEpochSecond() / 3600;
    int hourCount = 24 * (90 + sampler.sampleIndex(641));
    // The history ends in the middle of a schedule.
    GeneratedCalendar calendar =
        new GeneratedCalendar(firstEpochHour - WARM_UP_HOURS, WARM_UP_HOURS + hourCount + 48, zone);
    double eventsPerDay = sampler.sampleLogUniform(200, 1_000_000);
    double[] unitWeights = new double[(int) sampler.sampleLogUniform(1, 21)];
    Arrays.setAll(unitWeights, _ -> sampler.sampleFactor(1));
    double weightSum = Arrays.stream(unitWeights).sum();

    Map<SeriesKey, int[]> counts = new LinkedHashMap<>();
    Map<SeriesKey, JobEvents> jobEvents = new LinkedHashMap<>();
    // The attribution has its own sampler, so that it does not affect the hourly counts.
    CountSampler jobSampler = new CountSampler(seed ^ Long.MIN_VALUE);
    for (int unit = 0; unit < unitWeights.length; unit++) {
      long businessUnit = 100L + unit;
      UnitGenerator generator = new UnitGenerator(sampler, calendar);
      generator
          .generateCounts(eventsPerDay * unitWeights[unit] / weightSum)
          .forEach((table, values) -> {
            SeriesKey key = new SeriesKey(table, businessUnit);
            counts.put(key, values);
            if (RECONCILED_TABLES.contains(table)) {
              jobEvents.put(key, new JobEvents(key, values, generator.listJobs(), jobSampler));
            }
          });
    }
    if (sampler.sampleBoolean(1.0 / 3)) {
      counts.put(new SeriesKey("orders", null), generateOrders(sampler, calendar, eventsPerDay));
    }
    counts.replaceAll(
        (_, values) -> Arrays.copyOfRange(values, WARM_UP_HOURS, WARM_UP_HOURS + hourCount));
    counts.values().removeIf(values -> Arrays.stream(values).allMatch(count -> count == 0));
    return new GeneratedHistory(zone, firstEpochHour, hourCount, counts, jobEvents);
  }

  /** Generates a user's table, which may have date-only times, or rows on working days only. */
  private static int[] generateOrders(
      CountSampler sampler, GeneratedCalendar calendar, double eventsPerDay) {
    double ordersPerHour = eventsPerDay * sampler.sampleLogUniform(0.005, 0.2) / 24;
    boolean dateOnly = sampler.sampleBoolean(0.3);
    boolean workingDaysOnly = sampler.sampleBoolean(0.3);
    double[] activity = calendar.sampleActivity(sampler);
    int[] counts = new int[activity.length];
    int midnight = 0;
    for (int hour = 0; hour < counts.length; hour++) {
      LocalDate day = calendar.getLocalTime(hour).toLocalDate();
      midnight = calendar.getLocalTime(hour).getHour() == 0 ? hour : midnight;
      boolean closed = day.getDayOfWeek().getValue() > 5 || GeneratedCalendar.isHoliday(day);
      if (!(workingDaysOnly && closed)) {
        counts[dateOnly ? midnight : hour] +=
            sampler.samplePoisson(ordersPerHour * activity[hour] * sampler.sampleFactor(0.25));
      }
    }
    return counts;
  }

  TimeRange toRange(int fromHour, int toHour) {
    return TimeRange.ofEpochHours(firstEpochHour + fromHour, firstEpochHour + toHour);
  }
}
