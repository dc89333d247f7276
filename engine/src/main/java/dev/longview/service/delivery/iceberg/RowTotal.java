package dev.longview.service.delivery.iceberg;

/**
 * The aggregate of a set of rows.
 *
 * @param checksum the XOR of the rows' keyed hashes; 0 if the {@link SourceTable} needs none
 */
record RowTotal(long rowCount, long checksum) {
  static final RowTotal EMPTY = new RowTotal(0, 0);

  RowTotal plus(RowTotal other) {
    return new RowTotal(rowCount + other.rowCount, checksum ^ other.checksum);
  }

  RowTotal minus(RowTotal other) {
    return new RowTotal(rowCount - other.rowCount, checksum ^ other.checksum);
  }
}
