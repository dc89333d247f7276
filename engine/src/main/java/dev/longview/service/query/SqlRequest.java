package dev.longview.service.query;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.DurationParser;
import dev.longview.service.version.VersionSelector;
import java.time.Period;
import org.jspecify.annotations.Nullable;

/**
 * The parameters of {@link QueryService#runSql}.
 *
 * @param sql one read-only query in DuckDB's dialect
 * @param revealingUser the user to whom secure columns are revealed, as the audit log records; null
 *     to mask them
 * @param requiredCoverage the period up to now that the tables read must cover; null for none
 */
public record SqlRequest(
    String sql,
    VersionSelector version,
    @Nullable String revealingUser,
    @Nullable Period requiredCoverage) {
  public SqlRequest {
    // A query that was read from a file may start with a byte order mark.
    sql = sql.startsWith("\uFEFF") ? sql.substring(1) : sql;
    if (requiredCoverage != null && !(version instanceof VersionSelector.Current)) {
      throw new InvalidInputException(
          "Coverage is known only for the current history, so --require-coverage can't be used with an earlier version.");
    }
  }

  /** Requests a query of everything that is committed, with secure columns masked. */
  public static SqlRequest of(String sql) {
    return new SqlRequest(sql, new VersionSelector.Current(), null, null);
  }

  public SqlRequest withVersion(VersionSelector selector) {
    return new SqlRequest(sql, selector, revealingUser, requiredCoverage);
  }

  /** Reveals secure columns. The caller must have authorized {@code user}. */
  public SqlRequest withReveal(String user) {
    return new SqlRequest(sql, version, user, requiredCoverage);
  }

  /**
   * Requires coverage of a period such as "12 months", or of none if {@code period} is null.
   *
   * @throws InvalidInputException if {@code period} is invalid
   */
  public SqlRequest withRequiredCoverage(@Nullable String period) {
    try {
      return new SqlRequest(
          sql, version, revealingUser, period == null ? null : DurationParser.parsePeriod(period));
    } catch (IllegalArgumentException _) {
      throw new InvalidInputException(
          "--require-coverage must be a period such as \"90 days\" or \"12 months\"; got \"%s\"."
              .formatted(period));
    }
  }
}
