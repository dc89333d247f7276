package dev.longview.service.coverage.volume;

/** Evidence is the negative natural logarithm of the probability of a count in complete data. */
final class Evidence {
  /** The evidence at which a range is a deficit. */
  static final double THRESHOLD = 14;

  private Evidence() {}

  /** Returns the evidence that {@code observed} is too low; 0 unless it is below {@code mean}. */
  static double computeDeficit(long observed, double mean, double shape) {
    return observed < mean ? computeTail(observed, mean, shape) : 0;
  }

  /** Returns the evidence that {@code observed} is too high; 0 unless it is above {@code mean}. */
  static double computeSurplus(long observed, double mean, double shape) {
    return observed > mean ? computeTail(observed, mean, shape) : 0;
  }

  /**
   * Computes the Chernoff bound on a tail of the negative binomial distribution whose variance is
   * {@code mean + mean * mean / shape}. It is exact if {@code observed} is 0, and otherwise
   * understates the evidence.
   */
  private static double computeTail(long observed, double mean, double shape) {
    return (observed == 0 ? 0 : observed * Math.log(observed / mean))
        - (observed + shape) * Math.log((observed + shape) / (mean + shape));
  }
}
