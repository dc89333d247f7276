package dev.longview.service.verify;

/**
 * One inconsistency found by verification.
 *
 * @param row the row's primary key, the metadata entry's key, or a day
 */
public record Difference(String table, String row, Problem problem) {
  /** The type of inconsistency. */
  public enum Problem {
    DOUBLED_IN_HISTORY("the history topic has it inserted twice"),
    LOST_FROM_HISTORY("the read model has a record of it that Kafka has lost"),
    ONLY_IN_STATE("the state has it, and Kafka and the read model have lost it"),
    DELETE_LOST_FROM_HISTORY("Kafka has lost the record that deleted it"),
    MISSING_FROM_STATE("the state lacks it"),
    EXTRA_IN_STATE("the state has it, and the history topic doesn't"),
    DIFFERS_IN_STATE("the state has other values for it"),
    MISSING_FROM_READ_MODEL("the read model lacks it"),
    EXTRA_IN_READ_MODEL("the read model has it, and Kafka doesn't"),
    DOUBLED_IN_READ_MODEL("the read model has it twice"),
    DIFFERS_IN_READ_MODEL("the read model has other values for it"),
    MISCOUNTED_IN_READ_MODEL("the read model has miscounted its events");

    private final String description;

    Problem(String description) {
      this.description = description;
    }

    /**
     * Returns whether this shows that Kafka has lost a record, in which case no derived copy may be
     * discarded.
     */
    boolean isLossInKafka() {
      return this == LOST_FROM_HISTORY || this == ONLY_IN_STATE || this == DELETE_LOST_FROM_HISTORY;
    }

    public String getDescription() {
      return description;
    }
  }
}
