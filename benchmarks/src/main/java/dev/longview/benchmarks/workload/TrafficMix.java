package dev.longview.benchmarks.workload;

/**
 * The parameters of a sender's traffic.
 *
 * @param maxEmailsPerDay the maximum number of emails that the daily campaigns send in a day
 * @param idGap the mean distance between two subscriber ids
 * @param dormantRate the fraction of subscribers who never open
 * @param openRate the fraction of emails that are opened
 * @param repeatRate the fraction of opens, and of clicks, that occur a second time
 * @param clickRate the fraction of opened emails that are clicked
 * @param missingColumnRate the fraction of deliveries that lack a column
 */
public record TrafficMix(
    long seed,
    int subscriberCount,
    int maxEmailsPerDay,
    int jobsPerDay,
    int idGap,
    double dormantRate,
    double openRate,
    double repeatRate,
    double clickRate,
    double missingColumnRate) {

  public static final TrafficMix TUNING =
      new TrafficMix(1, 500_000, 100_000, 1, 400, 0.30, 0.30, 0.40, 0.20, 0.01);

  /** For reported results only. Do not use it for profiling or tuning. */
  public static final TrafficMix HELD_OUT =
      new TrafficMix(7_340_033, 2_000_000, 150_000, 3, 900, 0.20, 0.42, 0.30, 0.12, 0.02);

  public TrafficMix withSeed(long newSeed) {
    return new TrafficMix(
        newSeed,
        subscriberCount,
        maxEmailsPerDay,
        jobsPerDay,
        idGap,
        dormantRate,
        openRate,
        repeatRate,
        clickRate,
        missingColumnRate);
  }

  double getStoredRowsPerEmail() {
    return getEventsPerEmail() - openRate * repeatRate;
  }

  double getEventsPerEmail() {
    return 1 + openRate * (1 + clickRate) * (1 + repeatRate);
  }
}
