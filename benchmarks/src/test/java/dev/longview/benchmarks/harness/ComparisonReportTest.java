package dev.longview.benchmarks.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class ComparisonReportTest {
  private static final Fingerprint RESULT = new Fingerprint(10, 0xAB);

  private final ComparisonReport report = new ComparisonReport();

  @Test
  void showsMediansRangesAndRatiosToTheFirstContender() {
    for (double seconds : new double[] {9, 1, 2}) {
      report.add(
          "load",
          "ours",
          createFinishedSample(seconds).withPeakBytes(5_000_000).withState(new StateSize(110, 95)));
      report.add("load", "theirs", createFinishedSample(3 * seconds));
    }
    assertThat(report.toMarkdown())
        .contains("| load | ours | 2.00 | 1.00 to 9.00 | 500 | 1.00 | 5 | 11.0 | 9.5 | 10 rows")
        .contains("| load | theirs | 6.00 | 3.00 to 27.00 | 167 | 3.00 |  |  |  | 10 rows");
  }

  @Test
  void rejectsContenderWithDifferentResult() {
    report.add("load", "ours", createFinishedSample(1));
    Sample other = Sample.of(1).withResult(new Fingerprint(10, 0xAC));
    assertThatThrownBy(() -> report.add("load", "theirs", other))
        .hasMessageContainingAll("differ", "ours", "theirs");
  }

  @Test
  void reportsTimeAndRatioOfTimedOutContenderAsLowerBounds() {
    report.add("load", "ours", createFinishedSample(40));
    report.add("load", "theirs", Sample.of(100).withCompletedFraction(0.625));
    assertThat(report.toMarkdown())
        .contains(
            "| load | theirs | over 100 s |  |  | over 2.50 |  |  |  | stopped with 62% of the input");
  }

  @Test
  void reportsRatiosAsUpperBoundsWhenFirstContenderTimedOut() {
    report.add("load", "ours", Sample.of(100).withCompletedFraction(0.5));
    report.add("load", "theirs", createFinishedSample(50));
    assertThat(report.toMarkdown())
        .contains("| load | ours | over 100 s |  |  |  |")
        .contains("| load | theirs | 50.00 | 50.00 to 50.00 | 20 | under 0.50 |");
  }

  @Test
  void reportsExactMedianWhenOneOfThreeRoundsTimedOut() {
    report.add("load", "ours", Sample.of(100).withCompletedFraction(0.9));
    report.add("load", "ours", createFinishedSample(40));
    report.add("load", "ours", createFinishedSample(50));
    assertThat(report.toMarkdown())
        .contains(
            "| load | ours | 50.00 | 40.00 to 100.00 (stopped) | 20 | 1.00 |  |  |  | 10 rows");
  }

  private static Sample createFinishedSample(double seconds) {
    return Sample.of(seconds).withRowCount(1000).withResult(RESULT);
  }
}
