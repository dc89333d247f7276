package dev.longview.readmodel.duckdb;

import dev.longview.common.errors.LongviewException;
import java.sql.SQLException;
import java.util.regex.Pattern;

/** A DuckDB statement failed. */
public final class QueryException extends LongviewException {
  /**
   * Also matches the error type, because other types of error quote the user's query or data, which
   * may contain any text.
   */
  private static final Pattern CORRUPTION_PATTERN =
      Pattern.compile(
          "(?s)\\A(Data Corruption|IO|FATAL|TransactionContext) Error: "
              + ".*(Corrupt database file|Could not read enough bytes from file)");

  private final String reason;
  private final boolean corruption;

  public QueryException(SQLException cause) {
    super(
        (isCorruption(cause)
                ? "The read model is damaged: %s%nIt is rebuilt from Kafka automatically. Run the command again."
                : "The read model failed: %s%nIf its files are damaged, `longview rebuild` recreates them.")
            .formatted(cause.getMessage()),
        cause);
    corruption = isCorruption(cause);
    reason = String.valueOf(cause.getMessage());
  }

  /**
   * Whether the cause is corruption of the read model's file, and not an error in the statement.
   */
  public boolean isCorruption() {
    return corruption;
  }

  /** Whether the statement exceeded DuckDB's memory limit or its limit for spilled data. */
  public boolean isOutOfMemory() {
    return reason.startsWith("Out of Memory Error");
  }

  private static boolean isCorruption(SQLException cause) {
    return CORRUPTION_PATTERN.matcher(String.valueOf(cause.getMessage())).find();
  }

  /** Returns DuckDB's error message. */
  public String getReason() {
    return reason;
  }
}
