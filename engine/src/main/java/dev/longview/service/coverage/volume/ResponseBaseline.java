package dev.longview.service.coverage.volume;

import java.util.Arrays;
import java.util.List;

/** Compares a unit's responses in one table with the count that its earlier sends predict. */
final class ResponseBaseline {
  /** The first hours of a history also have responses to sends that precede it. */
  private static final int WARM_UP_HOURS = 2 * Hours.PER_WEEK;

  /** The span of fewer events says little about the period in which they could have occurred. */
  private static final int MIN_DENSE_EVENT_COUNT = 50;

  /** The shape of the least variable count that is assumed: a deviation of about 20%. */
  private static final double MAX_SHAPE = 24;

  /** The shape if too few days have enough events to estimate it. */
  private static final double DEFAULT_SHAPE = 6;

  /** The shape of one hour's count, which varies more than that of a day. */
  private static final double SHAPE_PER_HOUR = 4;

  /** The number of events with which a local response rate is shrunk toward the fitted one. */
  private static final double PRIOR_EVENT_COUNT = 15;

  /** A send up to this many hours before a range counts as inside it. */
  private static final int RECENT_SEND_HOURS = 2;

  /** The activity on a holiday, relative to the quietest day of the week. */
  private static final double HOLIDAY_RATIO = 0.85;

  private static final int MAX_HOLIDAY_HOURS = 2 * Hours.PER_DAY;

  final ResponseTable table;
  final EventSpan span;

  /** The negative binomial shape of a day's count around its expected count. */
  private final double dailyShape;

  private final Hours hours;
  private final EventSpan sent;
  private final ResponseRegression regression;
  private final ExpectedCounts expected;

  /** Fits {@code span}, for which {@link #selectFittedHours} must not be empty. */
  ResponseBaseline(ResponseTable table, EventSpan span, RecentSends sends) {
    this.table = table;
    this.span = span;
    hours = sends.hours;
    sent = sends.sent;
    Hours fitted = selectFittedHours(span, sends);
    regression = new ResponseRegression(sends, span, fitted, table.maxSampleCount);
    expected = regression.predictCounts(table.maxDelayHours);
    dailyShape = estimateShape(fitted);
  }

  /** Returns the hours in which both tables have data; empty if a fit is impossible. */
  static Hours selectFittedHours(EventSpan span, RecentSends sends) {
    int from = sends.sent.hours.from();
    Hours common = span.hours.intersect(new Hours(from, sends.sent.hours.to() + Hours.PER_WEEK));
    if (!common.isEmpty() && span.getTotalCount() < MIN_DENSE_EVENT_COUNT) {
      return common.extendToInclude(sends.sent.hours);
    }
    return common.length() < 4 * WARM_UP_HOURS
        ? common
        : new Hours(Math.max(common.from(), from + WARM_UP_HOURS), common.to());
  }

  /** Finds the shape under which nine days in ten are within the nominal 90% interval. */
  private double estimateShape(Hours fitted) {
    double[] dispersions = new double[fitted.length() / Hours.PER_DAY];
    double meanDailyCount = estimateCount(fitted) / Math.max(1, dispersions.length);
    int dayCount = 0;
    int size = 0;
    for (int from = fitted.from(); from + Hours.PER_DAY <= fitted.to(); from += Hours.PER_DAY) {
      double mean = expected.sumCounts(from, from + Hours.PER_DAY);
      if (mean >= 3) {
        double residual = (span.sumCounts(from, from + Hours.PER_DAY) - mean) / 1.645;
        // A surplus on a day with few expected events says little about how low a count can be.
        boolean ignored = residual > 0 && mean < meanDailyCount / 4;
        dispersions[size] = ignored ? 0 : (residual * residual - mean) / (mean * mean);
        size += dispersions[size] > 1 / MAX_SHAPE ? 1 : 0;
        dayCount++;
      }
    }
    if (dayCount < 10) {
      return DEFAULT_SHAPE;
    }
    Arrays.sort(dispersions, 0, size);
    int index = size - 1 - Math.ceilDiv(dayCount, 10);
    return index < 0 ? MAX_SHAPE : 1 / dispersions[index];
  }

  /** Whether the responses depend on the sends enough to show a pause in sending. */
  boolean followsSends() {
    return regression.computeSlowShare(1) < 0.7;
  }

  /** Whether responses continue for days after a send, so that a pause would contain some. */
  boolean hasLateResponses() {
    return regression.computeSlowShare(3) > 0.03;
  }

  List<Hours> listLowRuns(double minScore) {
    return expected.listLowRuns(span, minScore);
  }

  double estimateCount(Hours range) {
    return expected.sumCounts(range.from(), range.to());
  }

  /**
   * Whether {@code range} is the rest of a day whose events are all in the hour before it, as they
   * are where a source supplied dates without times.
   */
  boolean followsDailyBatch(Hours range) {
    int from = range.from();
    long batchCount = span.sumCounts(from - 1, from);
    if (range.length() > Hours.PER_DAY || batchCount < estimateCount(range) / 4) {
      return false;
    }
    boolean isolated =
        range.length() >= Hours.PER_DAY - 2
            && span.sumCounts(from - Hours.PER_DAY + 2, from - 1) == 0;
    return isolated
        || batchCount >= estimateCount(range) / 2 + 3 * expected.sumCounts(from - 1, from);
  }

  /** Returns the expected count of {@code range} if the sends inside it have no responses. */
  double estimateLateResponses(Hours range) {
    return regression.predictLateResponses(range.intersect(hours), RECENT_SEND_HOURS);
  }

  /**
   * Returns the number of equal days that would be as concentrated as the sends in {@code range}.
   */
  double countSendDays(Hours range) {
    double sumOfSquares = 0;
    for (int from = range.from(); from < range.to(); from += Hours.PER_DAY) {
      double count = (double) sent.sumCounts(from, Math.min(range.to(), from + Hours.PER_DAY));
      sumOfSquares += count * count;
    }
    double sum = (double) sent.sumCounts(range);
    return sum == 0 ? 0 : sum * sum / sumOfSquares;
  }

  /** Returns the negative binomial shape of the count of {@code range}. */
  double computeShape(Hours range) {
    return Math.min(dailyShape, SHAPE_PER_HOUR * expected.countEffectiveHours(range));
  }

  /** Returns the ratio of the count of {@code range} with holidays to its usual count. */
  double computeHolidayRatio(Hours range) {
    double holidayShare = Math.min(1, (double) MAX_HOLIDAY_HOURS / range.length());
    double ratio = HOLIDAY_RATIO * regression.computeQuietestDayRatio(range.intersect(hours));
    return 1 - holidayShare * (1 - ratio);
  }

  /** Returns the lowest ratio of observed to expected counts around {@code range}, at most 1. */
  double computeMinLocalRatio(Hours range) {
    return Math.min(
        Math.min(
            Math.min(1, computeRatioAfter(range)), computeRatioBefore(range, 2 * Hours.PER_WEEK)),
        Math.min(computeRatioBefore(range, 3 * Hours.PER_DAY), computeRatioBefore(range, 12)));
  }

  private double computeMaxLocalRatio(Hours range) {
    return Math.max(
        Math.max(1, computeRatioAfter(range)),
        Math.max(computeRatioBefore(range, 2 * Hours.PER_WEEK), computeRatioBefore(range, 12)));
  }

  private double computeRatioBefore(Hours range, int hourCount) {
    return computeRatio(new Hours(range.from() - hourCount, range.from()));
  }

  private double computeRatioAfter(Hours range) {
    return computeRatio(new Hours(range.to(), range.to() + 2 * Hours.PER_WEEK));
  }

  private double computeRatio(Hours range) {
    Hours common = range.intersect(span.hours).intersect(hours);
    return (span.sumCounts(common) + PRIOR_EVENT_COUNT)
        / (estimateCount(common) + PRIOR_EVENT_COUNT);
  }

  /** Returns the evidence that the sends inside {@code range} have responses on the next day. */
  double computeResumptionEvidence(Hours range) {
    Hours next =
        new Hours(range.to(), range.to() + Hours.PER_DAY).intersect(span.hours).intersect(hours);
    if (next.isEmpty()) {
      return 0;
    }
    double dueToEarlierSends =
        estimateLateResponses(range.extendToInclude(next)) - estimateLateResponses(range);
    double dueToLaterSends =
        Math.max(0, estimateCount(next) - regression.predictLateResponses(next, 0));
    return Evidence.computeSurplus(
        span.sumCounts(next), dueToEarlierSends + dueToLaterSends + 1, dailyShape);
  }

  /**
   * Returns the part of {@code range} that has the most responses beyond those of the known sends,
   * with the evidence that they are responses to other sends.
   *
   * @param anchored whether the part must begin where {@code range} does
   */
  Candidate findSurplus(Hours range, boolean anchored) {
    Hours searched = new Hours(Math.max(range.from(), hours.from() + Hours.PER_DAY), range.to());
    Candidate moderate = assessSurplus(expected.findSurplus(span, searched, 3, anchored));
    if (moderate.range().isEmpty()) {
      return moderate;
    }
    // A large campaign that is opened a little more than usual can hide a clearer surplus.
    Candidate large = assessSurplus(expected.findSurplus(span, searched, 12, anchored));
    return large.evidence() > moderate.evidence() ? large : moderate;
  }

  private Candidate assessSurplus(Hours run) {
    if (run.isEmpty()) {
      return new Candidate(run, 0);
    }
    // A daily batch may be an hour from its expected time, if the source has another time zone.
    Hours surplus =
        new Hours(
            run.from() - (span.sumCounts(run.from() - 1, run.from()) == 0 ? 1 : 0),
            run.to() + (span.sumCounts(run.to(), run.to() + 1) == 0 ? 1 : 0));
    // Allow for a share of the mean rate: briefly at any time, and for longer during the warm-up.
    double warmUpHours =
        surplus.intersect(new Hours(hours.from(), hours.from() + WARM_UP_HOURS)).length();
    double ageDays = (double) (surplus.from() - hours.from()) / Hours.PER_DAY;
    double toleratedCount =
        1
            + 0.5
                * (1 + warmUpHours / Math.sqrt(ageDays))
                * span.getTotalCount()
                / span.hours.length();
    double mean = (estimateCount(surplus) + toleratedCount) * computeMaxLocalRatio(surplus);
    return new Candidate(
        surplus, Evidence.computeSurplus(span.sumCounts(surplus), mean, computeShape(surplus)));
  }
}
