package dev.longview.service.coverage.volume;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.MonthDay;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The local times of a generated history's hours, and how active people are in each. */
final class GeneratedCalendar {
  private static final Set<MonthDay> HOLIDAYS =
      Stream.of(
              "01-01", "04-03", "04-06", "05-25", "07-03", "09-07", "11-26", "11-27", "12-24",
              "12-25")
          .map(day -> MonthDay.parse("--" + day))
          .collect(Collectors.toUnmodifiableSet());

  /** Relative activity by local hour; the mean is about 1. */
  private static final double[] HOURLY_ACTIVITY = {
    0.4, 0.25, 0.15, 0.12, 0.15, 0.3, 0.7, 1.1, 1.5, 1.7, 1.7, 1.6, 1.6, 1.5, 1.4, 1.4, 1.3, 1.2,
    1.2, 1.2, 1.2, 1.1, 0.8, 0.6
  };

  private final LocalDateTime[] localTimes;

  GeneratedCalendar(long firstEpochHour, int hourCount, ZoneId zone) {
    localTimes = new LocalDateTime[hourCount];
    Arrays.setAll(
        localTimes,
        hour ->
            LocalDateTime.ofInstant(Instant.ofEpochSecond((firstEpochHour + hour) * 3600), zone));
  }

  static boolean isHoliday(LocalDate day) {
    return HOLIDAYS.contains(MonthDay.from(day));
  }

  int getHourCount() {
    return localTimes.length;
  }

  LocalDateTime getLocalTime(int hour) {
    return localTimes[hour];
  }

  /** Samples an audience's activity in each hour, with its own weekend level and daily noise. */
  double[] sampleActivity(CountSampler sampler) {
    double weekendFactor = sampler.sampleUniform(0.35, 1.1);
    double holidayFactor = weekendFactor * sampler.sampleUniform(0.6, 1);
    double rhythmExponent = sampler.sampleUniform(0.6, 1.3);
    double[] rhythm =
        Arrays.stream(HOURLY_ACTIVITY).map(value -> Math.pow(value, rhythmExponent)).toArray();
    double[] activity = new double[localTimes.length];
    double dayFactor = 1;
    for (int hour = 0; hour < activity.length; hour++) {
      LocalDateTime time = localTimes[hour];
      if (time.getHour() == 0) {
        double weekdayFactor = time.getDayOfWeek().getValue() > 5 ? weekendFactor : 1;
        dayFactor =
            sampler.sampleFactor(0.15)
                * (isHoliday(time.toLocalDate()) ? holidayFactor : weekdayFactor);
      }
      activity[hour] = dayFactor * rhythm[time.getHour()];
    }
    return activity;
  }
}
