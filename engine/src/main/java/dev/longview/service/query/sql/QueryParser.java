package dev.longview.service.query.sql;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.Snapshot;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;

/**
 * Parses a query in this process if its syntax tree is sure to be small, and else in a {@link
 * QueryProcess}. DuckDB's parser copies subtrees, so a tree can be exponential in its text.
 */
final class QueryParser {

  private static final int MAX_EXPANDED_CHARACTERS = 256 << 10;
  private static final int MAX_TREE_BYTES = 8 << 20;
  private static final Semaphore PARSER_PERMITS = new Semaphore(2, true);

  // These also match inside literals and comments, which can only raise the estimate.
  private static final Pattern SIMPLE_CASE = Pattern.compile("(?i)case(?![a-z_]|\\s+when[\\s(])");
  private static final Pattern WHEN = Pattern.compile("(?i)when");
  private static final Pattern NAMED_WINDOW = Pattern.compile("(?i)window(?![a-z_])");
  private static final Pattern OVER = Pattern.compile("(?i)over");
  private static final Pattern GROUPING_SETS = Pattern.compile("(?i)(cube|rollup|sets)(?![a-z_])");

  private QueryParser() {}

  static ParsedQuery parseQuery(Snapshot snapshot, String text, QueryLimits limits) {
    if (text.length() > UserQuery.MAX_TEXT_CHARACTERS) {
      throw new InvalidInputException(
          "A query can have up to %,d characters.".formatted(UserQuery.MAX_TEXT_CHARACTERS));
    }
    Optional<ParsedQuery> parsed =
        estimateExpandedLength(text) <= MAX_EXPANDED_CHARACTERS
            ? limits.runWithPermits(PARSER_PERMITS, 1, () -> parseInProcess(snapshot, text))
            : Optional.empty();
    return parsed.orElseGet(() -> {
      try (QueryProcess process = new QueryProcess(snapshot.createScratchPath(), limits)) {
        return process.sendRequest(new QueryWorker.Parse(text), ParsedQuery.class);
      }
    });
  }

  /** Returns empty if the syntax tree exceeds {@code MAX_TREE_BYTES}. */
  static Optional<ParsedQuery> parseInProcess(Snapshot snapshot, String text) {
    String query =
        "FROM (%s) AS t(tree) WHERE strlen(tree) <= %d"
            .formatted(ParsedQuery.SERIALIZE_SQL, MAX_TREE_BYTES);
    return ParsedQuery.parse(text, sql -> snapshot.queryFirst(query, row -> row.getString(1), sql));
  }

  private static double estimateExpandedLength(String text) {
    if (GROUPING_SETS.matcher(text).find()) {
      return Double.POSITIVE_INFINITY;
    }
    // CASE x copies x for each WHEN. The product is largest when the WHENs are spread evenly.
    double whenCount = countMatches(WHEN, text);
    double caseCopies = 1;
    long caseCount = countMatches(SIMPLE_CASE, text);
    for (long depth = 1; depth <= caseCount; depth++) {
      caseCopies = Math.max(caseCopies, Math.pow(whenCount / depth, (double) depth));
    }
    // Each OVER copies the named window, which can hold a subquery with further windows.
    double windowCopies =
        Math.pow(1.0 + countMatches(OVER, text), (double) countMatches(NAMED_WINDOW, text));
    return text.length() * caseCopies * windowCopies;
  }

  private static long countMatches(Pattern pattern, String text) {
    return pattern.matcher(text).results().count();
  }
}
