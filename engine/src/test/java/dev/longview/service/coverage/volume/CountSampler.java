package dev.longview.service.coverage.volume;

import java.util.SplittableRandom;

/** The seeded distributions of the generated histories. */
final class CountSampler {
  private final SplittableRandom random;

  CountSampler(long seed) {
    random = new SplittableRandom(seed).split();
  }

  boolean sampleBoolean(double probability) {
    return random.nextDouble() < probability;
  }

  int sampleIndex(int bound) {
    return random.nextInt(bound);
  }

  double sampleUniform(double min, double max) {
    return random.nextDouble(min, max);
  }

  double sampleLogUniform(double min, double max) {
    return Math.exp(sampleUniform(Math.log(min), Math.log(max)));
  }

  double sampleGaussian(double standardDeviation) {
    return random.nextGaussian() * standardDeviation;
  }

  /** Returns a log-normal factor whose mean is 1. */
  double sampleFactor(double sigma) {
    return Math.exp(sampleGaussian(sigma) - sigma * sigma / 2);
  }

  int sampleBinomial(int trialCount, double probability) {
    if (probability > 0.5) {
      return trialCount - sampleBinomial(trialCount, 1 - probability);
    }
    double mean = trialCount * probability;
    if (mean > 20) {
      double deviation = sampleGaussian(Math.sqrt(mean * (1 - probability)));
      return Math.clamp(Math.round(mean + deviation), 0, trialCount);
    }
    // The number of trials until each success has a geometric distribution.
    double rate = -Math.log1p(-probability);
    int count = 0;
    for (double trial = Math.ceil(random.nextExponential() / rate);
        probability > 0 && trial <= trialCount;
        trial += Math.ceil(random.nextExponential() / rate)) {
      count++;
    }
    return count;
  }

  int samplePoisson(double mean) {
    if (mean > 50) {
      return (int) Math.max(0, Math.round(mean + sampleGaussian(Math.sqrt(mean))));
    }
    int count = 0;
    for (double remaining = mean - random.nextExponential();
        remaining > 0;
        remaining -= random.nextExponential()) {
      count++;
    }
    return count;
  }
}
