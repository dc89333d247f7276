package dev.longview.storage.metadata;

import com.fasterxml.jackson.annotation.JsonInclude;

/**
 * Row counts by outcome. Each row that was read has exactly one outcome; deletes don't count as
 * rows read.
 *
 * @param deleted rows that were removed from the table
 * @param removals delete and erase operations that were applied, whether or not the key had a row
 * @param conflicts operations that were skipped because their precondition did not hold
 */
public record Counts(
    long inserted,
    long updated,
    long duplicate,
    long expired,
    long erased,
    long rejected,
    long deleted,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) long removals,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) long conflicts) {
  public static final Counts NONE = new Counts(0, 0, 0, 0, 0, 0, 0);

  /** Creates counts without removals or conflicts. */
  public Counts(
      long inserted,
      long updated,
      long duplicate,
      long expired,
      long erased,
      long rejected,
      long deleted) {
    this(inserted, updated, duplicate, expired, erased, rejected, deleted, 0, 0);
  }

  public static Counts ofErased(long rowCount) {
    return new Counts(0, 0, 0, 0, rowCount, 0, 0);
  }

  public static Counts ofRejected(long rowCount) {
    return new Counts(0, 0, 0, 0, 0, rowCount, 0);
  }

  public static Counts ofDeleted(long rowCount) {
    return new Counts(0, 0, 0, 0, 0, 0, rowCount);
  }

  public long countRowsRead() {
    return inserted + updated + duplicate + expired + erased + rejected;
  }

  /** Counts every operation that was processed: rows read, removals and conflicts. */
  public long countOperations() {
    return countRowsRead() + removals + conflicts;
  }

  public Counts plus(Counts other) {
    return new Counts(
        inserted + other.inserted,
        updated + other.updated,
        duplicate + other.duplicate,
        expired + other.expired,
        erased + other.erased,
        rejected + other.rejected,
        deleted + other.deleted,
        removals + other.removals,
        conflicts + other.conflicts);
  }
}
