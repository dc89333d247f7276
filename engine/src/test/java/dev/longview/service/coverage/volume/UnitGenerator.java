package dev.longview.service.coverage.volume;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Generates the hourly counts of the six event tables of one business unit. */
final class UnitGenerator {
  /** When a unit sends its campaigns. */
  enum Schedule {
    DAILY(7),
    WORKING_DAYS(5),
    WEEKLY(1),
    TWICE_WEEKLY(2),
    /** Daily for four months of the year, and weekly to half of the list otherwise. */
    SEASONAL(2.7);

    private final double sendsPerWeek;

    Schedule(double sendsPerWeek) {
      this.sendsPerWeek = sendsPerWeek;
    }
  }

  /** The hours after a send in which responses arrive. */
  static final int MAX_DELAY_HOURS = 90 * 24;

  private static final double[] BOUNCE_DELAY_SHARES = {0.7, 0.15, 0.04, 0.02};
  private static final int BOUNCE_RETRY_HOURS = 72;

  private final CountSampler sampler;
  private final GeneratedCalendar calendar;
  private final Schedule schedule;
  private final double openRate;
  private final double clickRate;
  private final double bounceRate;
  private final double unsubscribeRate;
  private final double[] delayShares = new double[MAX_DELAY_HOURS];
  private final int[] sent;
  private final double[] openMeans;
  private final double[] clickMeans;
  private final double[] unsubscribeMeans;
  private final double[] bounceMeans;
  private final List<GeneratedJob> jobs = new ArrayList<>();

  UnitGenerator(CountSampler sampler, GeneratedCalendar calendar) {
    this.sampler = sampler;
    this.calendar = calendar;
    List<Schedule> schedules = List.of(Schedule.values());
    schedule = schedules.get(sampler.sampleIndex(schedules.size()));
    openRate = sampler.sampleUniform(0.2, 0.6);
    clickRate = openRate * sampler.sampleUniform(0.05, 0.2);
    bounceRate = sampler.sampleLogUniform(0.002, 0.02);
    unsubscribeRate = sampler.sampleLogUniform(0.0005, 0.004);
    // Delays have a Lomax distribution: 12% to 45% of the responses arrive after the first day.
    double shape = sampler.sampleUniform(0.6, 1);
    double scaleHours = sampler.sampleUniform(3, 8);
    Arrays.setAll(
        delayShares,
        delay ->
            Math.pow(1 + Math.max(0, delay - 0.5) / scaleHours, -shape)
                - Math.pow(1 + (delay + 0.5) / scaleHours, -shape));
    int hourCount = calendar.getHourCount();
    sent = new int[hourCount];
    openMeans = new double[hourCount];
    clickMeans = new double[hourCount];
    unsubscribeMeans = new double[hourCount];
    bounceMeans = new double[hourCount];
  }

  /** Returns the counts by table, which average about {@code eventsPerDay} in total. */
  Map<String, int[]> generateCounts(double eventsPerDay) {
    double sendsPerDay = eventsPerDay / (1 + openRate + clickRate);
    double triggeredShare = sampler.sampleBoolean(0.5) ? sampler.sampleUniform(0.02, 0.3) : 0;
    addCampaigns(sendsPerDay * (1 - triggeredShare) * 7 / schedule.sendsPerWeek);
    if (triggeredShare > 0) {
      addTriggeredSends(calendar.sampleActivity(sampler), sendsPerDay * triggeredShare);
    }
    double[] activity = calendar.sampleActivity(sampler);
    Map<String, int[]> tables = new LinkedHashMap<>();
    tables.put("sent", sent);
    tables.put("opens", sampleCounts(openMeans, activity, 1));
    tables.put("clicks", sampleCounts(clickMeans, activity, 1));
    tables.put("unsubscribes", sampleCounts(unsubscribeMeans, activity, 1));
    tables.put("complaints", sampleCounts(unsubscribeMeans, activity, 0.08));
    Arrays.fill(activity, 1);
    tables.put("bounces", sampleCounts(bounceMeans, activity, 1));
    return tables;
  }

  /** Lists the jobs of the counts that {@link #generateCounts} returned. */
  List<GeneratedJob> listJobs() {
    return jobs;
  }

  private void addCampaigns(double meanSize) {
    DayOfWeek sendDay = DayOfWeek.of(1 + sampler.sampleIndex(5));
    int firstSeasonMonth = sampler.sampleIndex(12);
    double usualHour = sampler.sampleUniform(6, 18);
    double jitterHours = sampler.sampleUniform(0.2, 2.5);
    double sizeSigma = sampler.sampleUniform(0.1, 0.6);
    double skipProbability = sampler.sampleUniform(0.01, 0.1);
    double yearlyGrowth = sampler.sampleUniform(-0.3, 0.5);
    boolean observesHolidays = sampler.sampleBoolean(0.7);
    boolean closesAtChristmas = sampler.sampleBoolean(0.25);
    int durationHours = 1 + sampler.sampleIndex(3);
    int remainingPauseDays = 0;
    for (int hour = 0; hour < sent.length - 30; hour++) {
      LocalDateTime time = calendar.getLocalTime(hour);
      if (time.getHour() != 0) {
        continue;
      }
      LocalDate day = time.toLocalDate();
      // A pause of 5 to 21 days begins once in two years on average.
      remainingPauseDays =
          sampler.sampleBoolean(1.0 / 730) ? 5 + sampler.sampleIndex(17) : remainingPauseDays - 1;
      boolean inSeason = Math.floorMod(day.getMonthValue() - firstSeasonMonth, 12) < 4;
      if (!isScheduled(day.getDayOfWeek(), sendDay, inSeason)
          || remainingPauseDays > 0
          || sampler.sampleBoolean(skipProbability)
          || (observesHolidays && GeneratedCalendar.isHoliday(day))
          || (closesAtChristmas && (day.getDayOfYear() > 355 || day.getDayOfYear() < 3))) {
        continue;
      }
      double size =
          meanSize
              * sampler.sampleFactor(sizeSigma)
              * Math.exp(yearlyGrowth * (hour - sent.length / 2.0) / 8760)
              * (schedule == Schedule.SEASONAL && !inSeason ? 0.5 : 1);
      // One weekly campaign in 20 is a day late.
      int delayHours = schedule == Schedule.WEEKLY && sampler.sampleBoolean(0.05) ? 24 : 0;
      int hourOfDay = (int) Math.clamp(usualHour + sampler.sampleGaussian(jitterHours), 0, 23);
      addCampaign(hour + hourOfDay + delayHours, durationHours, size);
    }
  }

  private boolean isScheduled(DayOfWeek day, DayOfWeek sendDay, boolean inSeason) {
    return switch (schedule) {
      case DAILY -> true;
      case WORKING_DAYS -> day.getValue() <= 5;
      case WEEKLY -> day == sendDay;
      case TWICE_WEEKLY -> day == sendDay || day == sendDay.plus(3);
      case SEASONAL -> inSeason || day == sendDay;
    };
  }

  private void addCampaign(int firstHour, int durationHours, double size) {
    // One campaign in 50 goes to twice as many people, who are inactive. One in 50 has no links.
    boolean toInactive = sampler.sampleBoolean(0.02);
    double engagement = sampler.sampleFactor(0.2) * (toInactive ? 0.25 : 1);
    double clickFactor = sampler.sampleBoolean(0.02) ? 0 : engagement * sampler.sampleFactor(0.4);
    double unsubscribeFactor = sampler.sampleFactor(0.4);
    double bounceFactor = sampler.sampleFactor(0.4) * (toInactive ? 3 : 1);
    GeneratedJob job = new GeneratedJob(firstHour, firstHour + durationHours + MAX_DELAY_HOURS);
    jobs.add(job);
    for (int hour = firstHour; hour < Math.min(sent.length, firstHour + durationHours); hour++) {
      int count = sampler.samplePoisson(size * (toInactive ? 2 : 1) / durationHours);
      sent[hour] += count;
      job.getMeans("sent")[hour - job.firstHour] = count;
      addBounces(job, hour, count * bounceFactor);
      addResponses(
          job,
          hour,
          0,
          MAX_DELAY_HOURS,
          count * engagement,
          count * clickFactor,
          count * unsubscribeFactor);
    }
  }

  /** Adds sends that follow customers' activity, and have a higher response rate than campaigns. */
  private void addTriggeredSends(double[] activity, double sendsPerDay) {
    GeneratedJob job = new GeneratedJob(0, sent.length);
    jobs.add(job);
    double dailyCount = 0;
    for (int hour = 0; hour < sent.length; hour++) {
      int count =
          sampler.samplePoisson(sendsPerDay / 24 * activity[hour] * sampler.sampleFactor(0.25));
      sent[hour] += count;
      job.getMeans("sent")[hour - job.firstHour] = count;
      dailyCount += count;
      addBounces(job, hour, count);
      addResponses(job, hour, 0, 48, count * 1.5, count * 1.5, count * 0.2);
      // Late responses are added once a day, which is 24 times as fast.
      if (hour % 24 == 23) {
        addResponses(
            job,
            hour - 12,
            48,
            MAX_DELAY_HOURS,
            dailyCount * 1.5,
            dailyCount * 1.5,
            dailyCount * 0.2);
        dailyCount = 0;
      }
    }
  }

  private void addResponses(
      GeneratedJob job,
      int hour,
      int minDelay,
      int maxDelay,
      double openWeight,
      double clickWeight,
      double unsubscribeWeight) {
    double[] jobOpenMeans = job.getMeans("opens");
    double[] jobClickMeans = job.getMeans("clicks");
    for (int delay = minDelay; delay < Math.min(maxDelay, sent.length - hour); delay++) {
      openMeans[hour + delay] += openWeight * openRate * delayShares[delay];
      clickMeans[hour + delay] += clickWeight * clickRate * delayShares[delay];
      unsubscribeMeans[hour + delay] += unsubscribeWeight * unsubscribeRate * delayShares[delay];
      jobOpenMeans[hour + delay - job.firstHour] += openWeight * delayShares[delay];
      jobClickMeans[hour + delay - job.firstHour] += clickWeight * delayShares[delay];
    }
  }

  private void addBounces(GeneratedJob job, int hour, double weight) {
    double[] jobMeans = job.getMeans("bounces");
    for (int delay = 0; delay < Math.min(BOUNCE_RETRY_HOURS, sent.length - hour); delay++) {
      double share = delay < BOUNCE_DELAY_SHARES.length ? BOUNCE_DELAY_SHARES[delay] : 0.0013;
      bounceMeans[hour + delay] += weight * bounceRate * share;
      jobMeans[hour + delay - job.firstHour] += weight * share;
    }
  }

  private int[] sampleCounts(double[] means, double[] activity, double scale) {
    int[] counts = new int[means.length];
    Arrays.setAll(
        counts,
        hour ->
            sampler.samplePoisson(
                scale * means[hour] * activity[hour] * sampler.sampleFactor(0.25)));
    return counts;
  }
}
