package dev.longview.service.coverage.volume;

import static dev.longview.service.coverage.volume.RecentSends.PREDICTOR_COUNT;

import java.util.Arrays;

/**
 * Fits the expected responses of an hour: a non-negative weighted sum of the {@link RecentSends},
 * times a factor for the hour of the day and one for the weekday. The fit alternates between the
 * factors and iteratively reweighted least squares for the weights.
 */
final class ResponseRegression {
  private static final int ITERATION_COUNT = 3;

  /** The negative binomial shape of an hourly count, which limits the weight of peak hours. */
  private static final double HOURLY_SHAPE = 4;

  /** The number of events with which each factor is shrunk toward 1. */
  private static final double PRIOR_EVENT_COUNT = 3;

  private static final double[] INITIAL_SHARES = {0.05, 0.25, 0.35, 0.2, 0.1, 0.05};

  private final RecentSends sends;
  private final double[] weights = new double[PREDICTOR_COUNT];
  private final double[] factors = new double[Hours.PER_WEEK];

  /** The index in {@code sends} of each sampled hour. */
  private final int[] indexes;

  private final float[] counts;

  /** The weighted sum of each sampled hour's predictors. */
  private final double[] levels;

  /**
   * Fits {@code responses} in {@code hours}, which must be non-empty and within those of {@code
   * sends}.
   */
  ResponseRegression(RecentSends sends, EventSpan responses, Hours hours, int maxSampleCount) {
    this.sends = sends;
    int stride = Math.ceilDiv(hours.length(), maxSampleCount);
    // A stride that is coprime with 168 samples every hour of the week.
    while (stride % 2 == 0 || stride % 3 == 0 || stride % 7 == 0) {
      stride++;
    }
    indexes = new int[Math.ceilDiv(hours.length(), stride)];
    counts = new float[indexes.length];
    levels = new double[indexes.length];
    for (int sample = 0, hour = hours.from(); sample < indexes.length; sample++, hour += stride) {
      indexes[sample] = hour - sends.hours.from();
      counts[sample] = responses.sumCounts(hour, hour + 1);
    }
    double responsesPerSend =
        (responses.sumCounts(hours) + 1.0) / hours.length() / sends.predictors[PREDICTOR_COUNT - 1];
    for (int predictor = 0; predictor < PREDICTOR_COUNT; predictor++) {
      weights[predictor] = responsesPerSend * INITIAL_SHARES[predictor];
    }
    Arrays.fill(factors, 1);
    updateLevels();
    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
      updateFactors();
      updateWeights();
      updateLevels();
    }
    updateFactors();
  }

  /** Predicts every hour of the sends; 0 if the last send is over {@code maxDelayHours} earlier. */
  ExpectedCounts predictCounts(int maxDelayHours) {
    short[] hoursOfWeek = sends.hoursOfWeek;
    float[] values = sends.predictors;
    double[] totals = new double[hoursOfWeek.length + 1];
    double total = 0;
    for (int index = 0, lastSendIndex = 0; index < hoursOfWeek.length; index++) {
      lastSendIndex = values[index * PREDICTOR_COUNT] > 0 ? index : lastSendIndex;
      if (index - lastSendIndex <= maxDelayHours) {
        total += computeLevel(index) * factors[hoursOfWeek[index]];
      }
      totals[index + 1] = total;
    }
    return new ExpectedCounts(sends.hours.from(), totals);
  }

  /** Returns the expected count of {@code range} if only the sends before it have responses. */
  double predictLateResponses(Hours range, int leadHours) {
    int first = range.from() - sends.hours.from();
    int last = first - 1 - leadHours;
    double sum = 0;
    for (int predictor = 0;
        last >= 0 && !range.isEmpty() && predictor < PREDICTOR_COUNT;
        predictor++) {
      double level = weights[predictor] * sends.predictors[last * PREDICTOR_COUNT + predictor];
      double decayFactor = RecentSends.DECAY_FACTORS[predictor];
      level *= Math.pow(decayFactor, leadHours);
      for (int index = first; index < first + range.length() && level > 1e-9; index++) {
        level *= decayFactor;
        sum += level * factors[sends.hoursOfWeek[index]];
      }
    }
    return sum;
  }

  /** Returns the share of the responses that the last {@code count} predictors account for. */
  double computeSlowShare(int count) {
    double slowSum = 0;
    double sum = 0;
    for (int sample = 0; sample < indexes.length; sample++) {
      double factor = factors[sends.hoursOfWeek[indexes[sample]]];
      for (int predictor = PREDICTOR_COUNT - count; predictor < PREDICTOR_COUNT; predictor++) {
        slowSum +=
            factor
                * weights[predictor]
                * sends.predictors[indexes[sample] * PREDICTOR_COUNT + predictor];
      }
      sum += factor * levels[sample];
    }
    return slowSum / sum;
  }

  /** Returns the ratio of the quietest weekday's factor to the mean factor of {@code range}. */
  double computeQuietestDayRatio(Hours range) {
    double quietestSum = 0;
    double sum = 0;
    int first = range.from() - sends.hours.from();
    for (int index = first; index < first + Math.min(range.length(), Hours.PER_WEEK); index++) {
      int hourOfWeek = sends.hoursOfWeek[index];
      sum += factors[hourOfWeek];
      double quietest = factors[hourOfWeek];
      for (int other = hourOfWeek % Hours.PER_DAY; other < Hours.PER_WEEK; other += Hours.PER_DAY) {
        quietest = Math.min(quietest, factors[other]);
      }
      quietestSum += quietest;
    }
    return sum > 0 ? quietestSum / sum : 1;
  }

  private double computeLevel(int index) {
    float[] values = sends.predictors;
    int offset = index * PREDICTOR_COUNT;
    return weights[0] * values[offset]
        + weights[1] * values[offset + 1]
        + weights[2] * values[offset + 2]
        + weights[3] * values[offset + 3]
        + weights[4] * values[offset + 4]
        + weights[5] * values[offset + 5];
  }

  private void updateLevels() {
    for (int sample = 0; sample < indexes.length; sample++) {
      levels[sample] = computeLevel(indexes[sample]);
    }
  }

  private void updateFactors() {
    double[] observed = new double[Hours.PER_WEEK];
    double[] expected = new double[Hours.PER_WEEK];
    for (int sample = 0; sample < indexes.length; sample++) {
      int hourOfWeek = sends.hoursOfWeek[indexes[sample]];
      double weight = HOURLY_SHAPE / (HOURLY_SHAPE + levels[sample] * factors[hourOfWeek]);
      observed[hourOfWeek] += weight * counts[sample];
      expected[hourOfWeek] += weight * levels[sample];
    }
    Arrays.fill(factors, 1);
    for (int hour = 0; hour < Hours.PER_DAY; hour++) {
      scaleFactors(observed, expected, hour, Hours.PER_DAY, 7);
    }
    for (int day = 0; day < 7; day++) {
      scaleFactors(observed, expected, day * Hours.PER_DAY, 1, Hours.PER_DAY);
    }
  }

  /** Scales {@code count} factors, {@code step} apart, by their ratio of observed to expected. */
  private void scaleFactors(double[] observed, double[] expected, int first, int step, int count) {
    double observedSum = 0;
    double expectedSum = 0;
    for (int index = first; index < first + step * count; index += step) {
      observedSum += observed[index];
      expectedSum += expected[index] * factors[index];
    }
    // Hours that never have events, as with dates without times, must not expect any.
    double priorCount =
        observedSum == 0
            ? PRIOR_EVENT_COUNT * Math.exp(-expectedSum / 2) + 1e-9
            : PRIOR_EVENT_COUNT;
    for (int index = first; index < first + step * count; index += step) {
      factors[index] *= (observedSum + priorCount) / (expectedSum + PRIOR_EVENT_COUNT);
    }
  }

  private void updateWeights() {
    double[][] products = new double[PREDICTOR_COUNT][PREDICTOR_COUNT];
    double[] targets = new double[PREDICTOR_COUNT];
    double[] sampleWeights = new double[indexes.length];
    double[] scaledCounts = new double[indexes.length];
    for (int sample = 0; sample < indexes.length; sample++) {
      double factor = factors[sends.hoursOfWeek[indexes[sample]]];
      double mean = levels[sample] * factor + 1e-3;
      sampleWeights[sample] = factor * factor / (mean * (HOURLY_SHAPE + mean));
      scaledCounts[sample] = counts[sample] / factor;
    }
    for (int row = 0; row < PREDICTOR_COUNT; row++) {
      targets[row] = sumProducts(row, sampleWeights, scaledCounts, products[row]);
    }
    solveNonNegative(products, targets);
  }

  /** Fills one row of the normal equations, and returns its right-hand side. */
  private double sumProducts(
      int row, double[] sampleWeights, double[] scaledCounts, double[] products) {
    float[] values = sends.predictors;
    double sum0 = 0;
    double sum1 = 0;
    double sum2 = 0;
    double sum3 = 0;
    double sum4 = 0;
    double sum5 = 0;
    double target = 0;
    for (int sample = 0; sample < indexes.length; sample++) {
      int offset = indexes[sample] * PREDICTOR_COUNT;
      double weighted = sampleWeights[sample] * values[offset + row];
      sum0 += weighted * values[offset];
      sum1 += weighted * values[offset + 1];
      sum2 += weighted * values[offset + 2];
      sum3 += weighted * values[offset + 3];
      sum4 += weighted * values[offset + 4];
      sum5 += weighted * values[offset + 5];
      target += weighted * scaledCounts[sample];
    }
    System.arraycopy(
        new double[] {sum0, sum1, sum2, sum3, sum4, sum5}, 0, products, 0, PREDICTOR_COUNT);
    return target;
  }

  /** Solves the normal equations by coordinate descent. */
  private void solveNonNegative(double[][] products, double[] targets) {
    for (int sweep = 0; sweep < 40; sweep++) {
      for (int row = 0; row < PREDICTOR_COUNT; row++) {
        double residual = targets[row];
        for (int column = 0; column < PREDICTOR_COUNT; column++) {
          residual -= products[row][column] * weights[column];
        }
        double diagonal = products[row][row];
        weights[row] = diagonal > 0 ? Math.max(0, weights[row] + residual / diagonal) : 0;
      }
    }
  }
}
