package dev.longview.service.coverage.volume;

import java.util.ArrayList;
import java.util.List;

/** The expected count of each hour of a range, and the runs in which the actual counts differ. */
final class ExpectedCounts {
  /** A low run is one that this multiple of the expected counts fits better than they do. */
  private static final double LOW_RATIO = 0.05;

  /** A low run continues across stray events until its score is this far below its maximum. */
  private static final double MAX_SCORE_DECLINE = 12;

  private final Hours hours;
  private final int firstHour;
  private final double[] cumulativeCounts;

  /** Element {@code i} of {@code cumulativeCounts} is the sum over the first {@code i} hours. */
  ExpectedCounts(int firstHour, double[] cumulativeCounts) {
    this.firstHour = firstHour;
    this.cumulativeCounts = cumulativeCounts;
    hours = new Hours(firstHour, firstHour + cumulativeCounts.length - 1);
  }

  double sumCounts(int fromHour, int toHour) {
    return countEventsBefore(toHour) - countEventsBefore(fromHour);
  }

  private double countEventsBefore(int hour) {
    int index = hour - firstHour;
    return index <= 0 ? 0 : cumulativeCounts[Math.min(index, cumulativeCounts.length - 1)];
  }

  /** Returns the number of equal hours that would be as concentrated as {@code range} is. */
  double countEffectiveHours(Hours range) {
    Hours common = range.intersect(hours);
    double sumOfSquares = 0;
    for (int index = common.from() - firstHour, end = common.to() - firstHour;
        index < end;
        index++) {
      double count = cumulativeCounts[index + 1] - cumulativeCounts[index];
      sumOfSquares += count * count;
    }
    double sum = sumCounts(range.from(), range.to());
    return sumOfSquares > 0 ? sum * sum / sumOfSquares : 1;
  }

  /**
   * Lists the low runs of {@code span} in order. The score of a run is its Poisson log-likelihood
   * ratio, which is about its expected count if it is empty.
   */
  List<Hours> listLowRuns(EventSpan span, double minScore) {
    Hours common = span.hours.intersect(hours);
    long[] observed = span.cumulativeCounts;
    double[] expected = cumulativeCounts;
    int offset = firstHour - span.hours.from();
    double scorePerEvent = Math.log(LOW_RATIO);
    List<Hours> runs = new ArrayList<>();
    int start = common.from() - firstHour;
    int end = start;
    double score = 0;
    double maxScore = 0;
    for (int index = start, last = common.to() - firstHour - 1; index <= last; index++) {
      score +=
          (1 - LOW_RATIO) * (expected[index + 1] - expected[index])
              + scorePerEvent * (observed[index + offset + 1] - observed[index + offset]);
      if (score >= maxScore) {
        maxScore = score;
        end = index + 1;
      }
      if (score < 0 || score < maxScore - MAX_SCORE_DECLINE || index == last) {
        if (maxScore >= minScore) {
          runs.add(new Hours(firstHour + start, firstHour + end));
        }
        start = index + 1;
        score = 0;
        maxScore = 0;
      }
    }
    return runs;
  }

  /**
   * Returns the part of {@code range} in which {@code ratio} times the expected counts fit {@code
   * span} best, relative to the expected counts; empty if they fit better nowhere.
   *
   * @param anchored whether the part must begin where {@code range} does
   */
  Hours findSurplus(EventSpan span, Hours range, double ratio, boolean anchored) {
    Hours common = range.intersect(span.hours).intersect(hours);
    long[] observed = span.cumulativeCounts;
    int offset = firstHour - span.hours.from();
    double scorePerEvent = Math.log(ratio);
    int start = common.from() - firstHour;
    int bestStart = start;
    int bestEnd = start;
    double score = 0;
    double maxScore = 0;
    for (int index = start, end = common.to() - firstHour; index < end; index++) {
      score +=
          (1 - ratio) * (cumulativeCounts[index + 1] - cumulativeCounts[index])
              + scorePerEvent * (observed[index + offset + 1] - observed[index + offset]);
      if (score > maxScore) {
        maxScore = score;
        bestStart = start;
        bestEnd = index + 1;
      } else if (score < 0 && !anchored) {
        score = 0;
        start = index + 1;
      }
    }
    return new Hours(firstHour + bestStart, firstHour + bestEnd);
  }
}
