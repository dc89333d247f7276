package dev.longview.benchmarks.coverage;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.service.coverage.volume.CorpusScore;

/** Counts the injected losses that coverage reports, and its false gaps in complete data. */
public final class CoverageSuite {
  private static final int HISTORY_COUNT = 400;

  private CoverageSuite() {}

  /** Scores the histories of consecutive seeds, from the seed of the traffic mix. */
  public static String run(BenchmarkContext context) {
    return new CorpusScore(context.getOptions().getTrafficMix().seed(), HISTORY_COUNT).toMarkdown();
  }

  /** Describes the input, for the heading of the report. */
  public static String describeInput(BenchmarkContext context) {
    return "%d histories from seed %d"
        .formatted(HISTORY_COUNT, context.getOptions().getTrafficMix().seed());
  }
}
