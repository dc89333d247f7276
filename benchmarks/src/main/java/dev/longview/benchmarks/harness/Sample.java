package dev.longview.benchmarks.harness;

import org.jspecify.annotations.Nullable;

/**
 * One timed run. A metric that does not apply is 0.
 *
 * @param rowCount the number of input rows
 * @param result the fingerprint of the output, or null if the contender computes nothing to compare
 * @param completedFraction the fraction of the input that was processed if the run timed out,
 *     otherwise null
 */
public record Sample(
    double seconds,
    long rowCount,
    long peakBytes,
    StateSize state,
    @Nullable Fingerprint result,
    @Nullable Double completedFraction) {

  public static Sample of(double seconds) {
    return new Sample(seconds, 0, 0, StateSize.NONE, null, null);
  }

  public static Sample since(long startNanos) {
    return of((System.nanoTime() - startNanos) / 1e9);
  }

  public boolean isTimedOut() {
    return completedFraction != null;
  }

  public Sample withRowCount(long count) {
    return new Sample(seconds, count, peakBytes, state, result, completedFraction);
  }

  public Sample withPeakBytes(long bytes) {
    return new Sample(seconds, rowCount, bytes, state, result, completedFraction);
  }

  public Sample withState(StateSize size) {
    return new Sample(seconds, rowCount, peakBytes, size, result, completedFraction);
  }

  public Sample withResult(Fingerprint fingerprint) {
    return new Sample(seconds, rowCount, peakBytes, state, fingerprint, completedFraction);
  }

  public Sample withCompletedFraction(double fraction) {
    return new Sample(seconds, rowCount, peakBytes, state, result, fraction);
  }
}
