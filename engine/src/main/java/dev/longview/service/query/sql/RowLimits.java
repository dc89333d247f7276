package dev.longview.service.query.sql;

import java.util.Optional;
import java.util.OptionalLong;

/** Translates the row limit of an output to SQL. */
public final class RowLimits {
  /** DuckDB rejects a LIMIT above this. */
  private static final long MAX_LIMIT = 1L << 62;

  private RowLimits() {}

  /**
   * Returns the clause that stops a query one row after {@code rowLimit}, which shows that the
   * result is truncated; empty if there is no effective limit.
   */
  public static Optional<String> buildLimitClause(OptionalLong rowLimit) {
    return rowLimit.isPresent() && rowLimit.getAsLong() < MAX_LIMIT
        ? Optional.of(" LIMIT " + (rowLimit.getAsLong() + 1))
        : Optional.empty();
  }
}
