package dev.longview.readmodel;

import dev.longview.schema.table.Row;
import java.time.Instant;

/**
 * One revision of a row, including its digest columns.
 *
 * @param row reused for the next revision
 * @param version the first version that includes it
 * @param offset the offset of its record in the history partition
 * @param untilVersion the first version that no longer includes it; 0 while it is current
 * @param untilLoadId the id of the write operation that updated or deleted it
 */
public record StoredRow(
    Row row,
    long version,
    long loadId,
    Instant loadedAt,
    long offset,
    long untilVersion,
    long untilLoadId) {
  /** Returns a copy whose {@code row} is not reused. */
  public StoredRow duplicate() {
    return new StoredRow(
        row.duplicate(), version, loadId, loadedAt, offset, untilVersion, untilLoadId);
  }

  /** False once it has been updated or deleted. */
  public boolean isCurrent() {
    return untilVersion == 0;
  }
}
