package dev.longview.service.coverage;

import static java.util.Objects.requireNonNull;

import dev.longview.common.text.TextWrapper;
import dev.longview.storage.metadata.Days;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A part of a queried period that a table does not cover, and the cause.
 *
 * @param days the uncovered days of the period
 * @param firstCoveredDay the day on which the table's history begins; null for a gap, and if the
 *     table was never loaded
 * @param gap null unless {@code cause} is {@code GAP}
 */
public record MissingCoverage(
    String table, Cause cause, Days days, @Nullable LocalDate firstCoveredDay, @Nullable Gap gap) {
  /** Why the days are not covered. */
  public enum Cause {
    NEVER_LOADED,
    BEFORE_HISTORY,
    EXPIRED,
    GAP,
    NOT_LOADED_YET
  }

  /** Returns the part of {@code gap} that is on {@code days}. */
  public static MissingCoverage ofGap(Gap gap, Days days) {
    return new MissingCoverage(gap.table(), Cause.GAP, days, null, gap);
  }

  /** Formats the days and the remedy as a list, with one item for all tables that share them. */
  public static String formatList(List<MissingCoverage> missingCoverage, LocalDate today) {
    Map<String, StringJoiner> tableNamesByText = new LinkedHashMap<>();
    for (MissingCoverage missing : missingCoverage) {
      tableNamesByText
          .computeIfAbsent(missing.describeProblemAndRemedy(today), _ -> new StringJoiner(", "))
          .add(missing.table);
    }
    StringJoiner lines = new StringJoiner("\n");
    tableNamesByText.forEach(
        (text, names) -> lines.add(TextWrapper.wrap("- ", names + ": " + text)));
    return lines.toString();
  }

  private String describeProblemAndRemedy(LocalDate today) {
    String deadlines = Gap.findDeadlines(table, days, today).map(text -> " " + text).orElse("");
    return switch (cause) {
      case NEVER_LOADED -> "never loaded. Load " + days + ".";
      case BEFORE_HISTORY ->
          "the history begins on %s. Load %s.%s".formatted(firstCoveredDay, days, deadlines);
      case EXPIRED -> "retention has deleted " + days + ". Ask about a shorter or later period.";
      case GAP ->
          "a %s, %s. Load it, or run `coverage accept` if no events are missing.%s"
              .formatted(requireNonNull(gap).formatKind(), days, deadlines);
      case NOT_LOADED_YET ->
          "nothing is loaded for %s. Load those days, or ask about an earlier period."
              .formatted(days);
    };
  }
}
