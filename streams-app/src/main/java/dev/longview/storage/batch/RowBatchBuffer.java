package dev.longview.storage.batch;

import dev.longview.common.bytes.ByteOutput;

/**
 * A buffer of consecutive packed rows after a header. A duplicate of the last row can be stored by
 * incrementing that row's copy count.
 */
public final class RowBatchBuffer {
  private final byte[] header;
  private final ByteOutput bytes = new ByteOutput();
  private final PackedRow lastRow = new PackedRow();
  private int lastRowOffset;

  public RowBatchBuffer(byte[] header) {
    this.header = header;
    clear();
  }

  public ByteOutput getBytes() {
    return bytes;
  }

  public boolean isEmpty() {
    return bytes.size() == header.length;
  }

  public void add(PackedRow row) {
    lastRowOffset = bytes.size();
    row.copyTo(bytes);
  }

  /**
   * Adds the copy count of {@code row} to the last row if they are identical. Returns whether it
   * did.
   */
  public boolean tryCoalesce(PackedRow row) {
    return !isEmpty() && row.tryCoalesceInto(bytes.getArray(), lastRowOffset, bytes.size());
  }

  boolean endsWithKeyOf(PackedRow row) {
    return lastRow.read(bytes.getArray(), lastRowOffset).compareKeys(row) == 0;
  }

  public void clear() {
    bytes.clear().write(header);
  }
}
