package dev.longview.service.coverage.volume;

import static java.util.Objects.requireNonNullElse;

import dev.longview.service.coverage.Coverage;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** Scores {@link Coverage} on generated histories, first complete and then with each loss. */
public final class CorpusScore {
  private static final int LARGE_LOSS_COUNT = 1000;

  private record Outcome(LossKind kind, long lostCount, boolean nearEdge, boolean found) {}

  private final List<Outcome> outcomes = new ArrayList<>();
  private final List<String> errors = new ArrayList<>();
  private final int historyCount;
  private int falseGapHistoryCount;

  /** Scores the histories of {@code historyCount} consecutive seeds, with one loss of each kind. */
  public CorpusScore(long firstSeed, int historyCount) {
    this.historyCount = historyCount;
    for (long seed = firstSeed; seed < firstSeed + historyCount; seed++) {
      GeneratedHistory history = GeneratedHistory.generate(seed);
      scoreCompleteHistory(seed, history);
      CountSampler sampler = new CountSampler(~seed);
      for (LossKind kind : LossKind.values()) {
        for (InjectedLoss loss : InjectedLoss.sample(history, kind, sampler).stream().toList()) {
          scoreLoss(seed, loss);
        }
      }
    }
  }

  private void scoreCompleteHistory(long seed, GeneratedHistory history) {
    List<HistoryCoverage.Finding> findings = new HistoryCoverage(history).listFindings();
    for (HistoryCoverage.Finding finding : findings) {
      errors.add(
          "Seed %d: false gap (%s) in %s of unit %s, %s"
              .formatted(
                  seed,
                  finding.cause(),
                  finding.table(),
                  requireNonNullElse(finding.businessUnit(), "all"),
                  finding.days()));
    }
    falseGapHistoryCount += findings.isEmpty() ? 0 : 1;
  }

  private void scoreLoss(long seed, InjectedLoss loss) {
    boolean found = loss.isFound();
    outcomes.add(new Outcome(loss.kind(), loss.lostCount(), loss.isNearEdge(), found));
    if (!found) {
      SeriesKey key = loss.keys().getFirst();
      errors.add(
          "Seed %d: missed %s, %d events in %s of unit %s, %s to %s"
              .formatted(
                  seed,
                  loss.kind(),
                  loss.lostCount(),
                  loss.kind().singleTable || loss.keys().size() == 1 ? key.table() : "all tables",
                  loss.kind().singleUnit ? key.businessUnit() : "all",
                  loss.range().from(),
                  loss.range().to()));
    }
  }

  int getFalseGapHistoryCount() {
    return falseGapHistoryCount;
  }

  /** Returns the share of the complete losses that were found. */
  double computeFoundShare() {
    return (double) countOutcomes(outcome -> isComplete(outcome) && outcome.found())
        / countOutcomes(CorpusScore::isComplete);
  }

  /** Returns the figures as a Markdown table, followed by every false gap and missed loss. */
  public String toMarkdown() {
    StringBuilder report =
        new StringBuilder("| Loss | Injected | Missed | Found |\n| --- | ---: | ---: | ---: |\n");
    for (LossKind kind : LossKind.values()) {
      if (kind != LossKind.PARTIAL_DAY) {
        report.append(formatRow(kind.description, outcome -> outcome.kind() == kind));
      }
    }
    report
        .append(formatRow("All of the above", CorpusScore::isComplete))
        .append(
            formatRow(
                "Of which under 1,000 events",
                outcome -> isComplete(outcome) && outcome.lostCount() < LARGE_LOSS_COUNT))
        .append(
            formatRow(
                "Of which 1,000 events or more",
                outcome -> isComplete(outcome) && outcome.lostCount() >= LARGE_LOSS_COUNT))
        .append(
            formatRow(
                "Of which in the first or last 48 hours",
                outcome -> isComplete(outcome) && outcome.nearEdge()))
        .append(formatRow(LossKind.PARTIAL_DAY.description, outcome -> !isComplete(outcome)))
        .append(
            "\nComplete histories with a false gap: %d of %d.\n\n"
                .formatted(falseGapHistoryCount, historyCount));
    errors.forEach(error -> report.append("- ").append(error).append('\n'));
    return report.toString();
  }

  private String formatRow(String label, Predicate<Outcome> filter) {
    long injectedCount = countOutcomes(filter);
    long foundCount = countOutcomes(filter.and(Outcome::found));
    return String.format(
        Locale.ROOT,
        "| %s | %,d | %,d | %.1f%% |\n",
        label,
        injectedCount,
        injectedCount - foundCount,
        100.0 * foundCount / injectedCount);
  }

  private long countOutcomes(Predicate<Outcome> filter) {
    return outcomes.stream().filter(filter).count();
  }

  private static boolean isComplete(Outcome outcome) {
    return outcome.kind() != LossKind.PARTIAL_DAY;
  }
}
