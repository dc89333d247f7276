package dev.longview.service.coverage.volume;

import java.util.ArrayList;
import java.util.List;

/** Compares a range of a series with the same hours of its {@link ReferenceDays}. */
final class WeeklyBaseline {
  /** The weight of another weekday relative to the same weekday, which allows for holidays. */
  private static final double OTHER_WEEKDAY_WEIGHT = 0.025;

  /** The negative binomial shape of a count around that of one reference day. */
  private static final double REFERENCE_SHAPE = 8;

  /** Up to this share of the reference days may be other losses, and is ignored if it is low. */
  private static final double MAX_LOST_REFERENCE_SHARE = 0.05;

  /** A batch may be this many hours early or late. */
  private static final int MAX_DISPLACEMENT_HOURS = 6;

  /** Events in more hours of a day than this may be a steady flow, rather than one batch. */
  private static final int MAX_BATCH_HOURS = 3;

  /** A silence is implausible if it is this many times as long as every other. */
  private static final double MAX_SILENCE_RATIO = 3.5;

  /** The weight of each hour's evidence, since consecutive hours are not independent. */
  private static final double HOUR_INDEPENDENCE = 0.7;

  private static final double MIN_RUN_SCORE = 3;
  private static final double MIN_SUSPECT_EVIDENCE = 9;

  final EventSpan span;

  private final boolean skippable;
  private final Hours maxSilence;
  private List<Hours> suspectRuns = List.of();

  /**
   * Creates the baseline of {@code span}.
   *
   * @param skippable whether a sender decides on each day's rows, so that one empty day explains
   *     another
   */
  WeeklyBaseline(EventSpan span, boolean skippable) {
    this.span = span;
    this.skippable = skippable;
    maxSilence = span.findLongestSilence(span.hours);
  }

  /**
   * Lists the implausible runs. A run with more than {@code maxObservedShare} of its expected count
   * is reduced to its longest silence.
   */
  List<Hours> listImplausibleRuns(double maxObservedShare) {
    List<Hours> runs = new ArrayList<>();
    for (Hours lowRun : listLowRuns()) {
      boolean tooMany =
          maxObservedShare < 1 && span.sumCounts(lowRun) > maxObservedShare * estimateCount(lowRun);
      Hours run = tooMany ? span.findLongestSilence(lowRun) : lowRun;
      if (computeEvidence(run) >= MIN_SUSPECT_EVIDENCE) {
        runs.add(run);
      }
    }
    // One loss makes a nearby one look plausible, so the suspects are tested without each other.
    suspectRuns = runs;
    List<Hours> implausibleRuns =
        runs.stream().filter(run -> computeEvidence(run) >= Evidence.THRESHOLD).toList();
    suspectRuns = List.of();
    return implausibleRuns.stream().map(this::trimIdleHours).toList();
  }

  /** Lists the runs that are low relative to the mean of each hour in the neighboring weeks. */
  List<Hours> listLowRuns() {
    long[] totals = span.cumulativeCounts;
    int hourCount = span.hours.length();
    int radius = ReferenceDays.SIDE_HOURS;
    double[] expected = new double[hourCount + 1];
    long[] sums = new long[Hours.PER_WEEK];
    int[] weekCounts = new int[Hours.PER_WEEK];
    for (int index = -radius, hourOfWeek = 0; index < hourCount; index++) {
      if (index + radius < hourCount) {
        sums[hourOfWeek] += totals[index + radius + 1] - totals[index + radius];
        weekCounts[hourOfWeek]++;
      }
      if (index >= 0) {
        double otherSum = (double) (sums[hourOfWeek] - (totals[index + 1] - totals[index]));
        expected[index + 1] =
            expected[index] + (otherSum == 0 ? 0 : otherSum / (weekCounts[hourOfWeek] - 1));
      }
      if (index >= radius) {
        sums[hourOfWeek] -= totals[index - radius + 1] - totals[index - radius];
        weekCounts[hourOfWeek]--;
      }
      hourOfWeek = hourOfWeek == Hours.PER_WEEK - 1 ? 0 : hourOfWeek + 1;
    }
    return new ExpectedCounts(span.hours.from(), expected).listLowRuns(span, MIN_RUN_SCORE);
  }

  /** Returns the mean count of the same hours and weekdays in the reference days. */
  double estimateCount(Hours range) {
    ReferenceDays reference = new ReferenceDays(span, range);
    double estimate = 0;
    for (int from = range.from(); from < range.to(); from += Hours.PER_DAY) {
      Hours day = new Hours(from, Math.min(range.to(), from + Hours.PER_DAY));
      long[] counts = reference.listCounts(day, Hours.PER_WEEK);
      if (counts.length == 0) {
        counts = reference.listCounts(day, Hours.PER_DAY);
      }
      estimate += counts.length == 0 ? span.sumCounts(day) : (double) sum(counts) / counts.length;
    }
    return estimate;
  }

  double getMeanDailyCount() {
    return (double) span.getTotalCount() / Math.ceilDiv(span.hours.length(), Hours.PER_DAY);
  }

  /** Removes the hours from both ends of {@code range} that are empty in every reference week. */
  Hours trimIdleHours(Hours range) {
    ReferenceDays reference = new ReferenceDays(span, range);
    int from = range.from();
    int to = range.to();
    while (from < to && sum(reference.listCounts(new Hours(from, from + 1), Hours.PER_WEEK)) == 0) {
      from++;
    }
    while (from < to && sum(reference.listCounts(new Hours(to - 1, to), Hours.PER_WEEK)) == 0) {
      to--;
    }
    return from == to || isLongSilence(range) ? range : new Hours(from, to);
  }

  /** Returns the evidence that {@code range} has too few events, up to the threshold. */
  double computeEvidence(Hours range) {
    if (isLongSilence(range)) {
      return Evidence.THRESHOLD;
    }
    if (isSteadyFlow(range)
        || isSteadyFlow(
            new Hours(Math.max(range.from(), range.to() - Hours.PER_DAY), range.to()))) {
      return isDisplaced(range) ? 0 : computeVolumeEvidence(range);
    }
    return computeVolumeEvidence(
        new Hours(range.from() + MAX_DISPLACEMENT_HOURS, range.to() - MAX_DISPLACEMENT_HOURS));
  }

  /** Returns the evidence from the counts of {@code range}, without allowing for a late batch. */
  double computeVolumeEvidence(Hours range) {
    ReferenceDays reference =
        new ReferenceDays(span, range).excludeBusierSide().excludeRanges(suspectRuns);
    int daysPerDecision = skippable ? 1 : countDaysPerDecision(range, reference);
    double evidence = 0;
    for (int from = range.from();
        from < range.to() && evidence < Evidence.THRESHOLD;
        from += Hours.PER_DAY) {
      Hours day = new Hours(from, Math.min(range.to(), from + Hours.PER_DAY));
      evidence -= Math.log(computeProbability(day, reference)) / daysPerDecision;
    }
    return Math.min(evidence, Evidence.THRESHOLD);
  }

  /** Whether the first day of {@code range} usually has events hour after hour. */
  boolean isSteadyFlow(Hours range) {
    return computeContinuityEvidence(range) >= Evidence.THRESHOLD / 2;
  }

  /**
   * Returns the evidence against a silence on the first day of {@code range} from how seldom each
   * of its hours is empty. It is high for a steady flow, and low for batches of any size.
   */
  double computeContinuityEvidence(Hours range) {
    int length = Math.min(range.length(), Hours.PER_DAY);
    int nextWeek = range.from() + Hours.PER_WEEK * Math.ceilDiv(range.length(), Hours.PER_WEEK);
    if (countActiveHours(range.from() - Hours.PER_WEEK, length) <= MAX_BATCH_HOURS
        && countActiveHours(nextWeek, length) <= MAX_BATCH_HOURS) {
      return 0;
    }
    ReferenceDays reference = new ReferenceDays(span, range);
    double probability = 1;
    for (int hour = range.from(); hour < range.from() + length; hour++) {
      long[] counts = reference.listCounts(new Hours(hour, hour + 1), Hours.PER_WEEK);
      probability *= (countAtMost(counts, 0) + 0.5) / (counts.length + 0.5);
    }
    return -HOUR_INDEPENDENCE * Math.log(probability);
  }

  /**
   * Whether the weeks on both sides of {@code range} have events in more hours than batches fill.
   */
  boolean isSpreadOverDays(Hours range) {
    int activeHourCount =
        countActiveHours(range.from() - Hours.PER_WEEK, Hours.PER_WEEK)
            + countActiveHours(range.to(), Hours.PER_WEEK);
    return activeHourCount > MAX_BATCH_HOURS * 2 * Hours.PER_WEEK / Hours.PER_DAY;
  }

  private int countActiveHours(int fromHour, int length) {
    int activeHourCount = 0;
    for (int hour = fromHour; hour < fromHour + length; hour++) {
      activeHourCount += span.sumCounts(hour, hour + 1) > 0 ? 1 : 0;
    }
    return activeHourCount;
  }

  /** Whether {@code range} contains a silence that no weekly, monthly or other cadence explains. */
  private boolean isLongSilence(Hours range) {
    if (!range.overlaps(span.hours)) {
      // A silence at an edge has no events beyond it, so less is enough to make it implausible.
      return span.getTotalCount() >= 10
          && range.length() > Math.max(Hours.PER_DAY, MAX_SILENCE_RATIO * maxSilence.length());
    }
    if (range.length() < 2 * Hours.PER_WEEK
        || !range.overlaps(maxSilence)
        || span.getTotalCount() < 30) {
      return false;
    }
    int otherLength =
        Math.max(
            span.findLongestSilence(new Hours(span.hours.from(), maxSilence.from())).length(),
            span.findLongestSilence(new Hours(maxSilence.to(), span.hours.to())).length());
    // Without a weekly or slower cadence in the history, a monthly one remains possible.
    int cadenceHours = otherLength < 5 * Hours.PER_DAY ? 10 * Hours.PER_DAY : otherLength;
    return range.intersect(maxSilence).length() > MAX_SILENCE_RATIO * cadenceHours;
  }

  /**
   * Whether the hour on each side of {@code range} has most of the events that it lacks, as it does
   * where a source supplied dates without times.
   */
  private boolean isDisplaced(Hours range) {
    Hours widened = new Hours(range.from() - 1, range.to() + 1);
    return estimateCount(widened) - span.sumCounts(widened)
        < (estimateCount(range) - span.sumCounts(range)) / 2;
  }

  /**
   * Returns the probability that a day like a reference day has at most the count of {@code day}.
   */
  private double computeProbability(Hours day, ReferenceDays reference) {
    long observed = span.sumCounts(day);
    long[] sameWeekdays = reference.listComparableCounts(day, Hours.PER_WEEK);
    if (sameWeekdays.length == 0) {
      return 1;
    }
    long[] allDays = reference.listComparableCounts(day, Hours.PER_DAY);
    boolean ignoresLowDays =
        !skippable && countAtMost(allDays, observed) <= MAX_LOST_REFERENCE_SHARE * allDays.length;
    return (sumProbabilities(observed, sameWeekdays, ignoresLowDays)
            + OTHER_WEEKDAY_WEIGHT * sumProbabilities(observed, allDays, ignoresLowDays))
        / (sameWeekdays.length + OTHER_WEEKDAY_WEIGHT * allDays.length);
  }

  private static double sumProbabilities(long observed, long[] counts, boolean ignoresLowDays) {
    double sum = 0;
    for (long count : counts) {
      if (count > observed) {
        sum += Math.exp(-Evidence.computeDeficit(observed, (double) count, REFERENCE_SHAPE));
      } else if (!ignoresLowDays) {
        sum++;
      }
    }
    return sum;
  }

  /**
   * Returns how many days of {@code range} count as one observation: 1 for a steady series, and up
   * to 7 for one whose events come in bursts, where one skipped burst explains several low days.
   */
  private static int countDaysPerDecision(Hours range, ReferenceDays reference) {
    long[] counts =
        reference.listCounts(new Hours(range.from(), range.from() + Hours.PER_DAY), Hours.PER_DAY);
    double pairCount = 0;
    for (long count : counts) {
      pairCount += count * (count - 1.0);
    }
    double total = Math.max(1, sum(counts));
    // This ratio is 1 for a Poisson process, and 2 if the events fill half of the days.
    boolean hasBursts = counts.length * pairCount / (total * total) >= 2;
    return hasBursts ? Math.clamp(Math.ceilDiv(range.length(), Hours.PER_DAY), 1, 7) : 1;
  }

  private static int countAtMost(long[] counts, long limit) {
    int lowCount = 0;
    for (long count : counts) {
      lowCount += count <= limit ? 1 : 0;
    }
    return lowCount;
  }

  private static long sum(long[] counts) {
    long sum = 0;
    for (long count : counts) {
      sum += count;
    }
    return sum;
  }
}
