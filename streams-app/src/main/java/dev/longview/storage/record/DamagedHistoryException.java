package dev.longview.storage.record;

import dev.longview.common.Notice;
import dev.longview.common.errors.LongviewException;

/** Kafka has lost records or can't serve them. Nothing may be written to it. */
public final class DamagedHistoryException extends LongviewException {
  public static final String REMEDY =
      "Stop `longview run` if it is running, then run `longview repair`. `longview backup DIR` works meanwhile.";

  private final String problem;

  /** {@code problem} describes the damage in complete sentences. */
  public DamagedHistoryException(String problem) {
    super(describe(problem) + "\nLongview writes nothing to it, and keeps every copy. " + REMEDY);
    this.problem = problem;
  }

  public String getProblem() {
    return problem;
  }

  public Notice toNotice() {
    return Notice.problem(describe(problem), REMEDY);
  }

  private static String describe(String problem) {
    return "Kafka's copy of the history is damaged. " + problem;
  }
}
