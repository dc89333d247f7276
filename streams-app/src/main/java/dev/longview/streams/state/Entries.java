package dev.longview.streams.state;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.config.RetentionPolicy.Basis;
import java.util.Arrays;

/**
 * A list of entries in two flat arrays. Modifying one entry of a block decodes and encodes all the
 * others, and this layout avoids allocating an object for each.
 */
final class Entries {
  private static final int KEY_END = 0;
  private static final int VALUE_END = 1;
  private static final int EVENT_SECOND = 2;
  private static final int LOAD_BUCKET = 3;
  private static final int COLUMN_MASK = 4;
  private static final int CHECKSUM = 5;
  private static final int FIELDS_PER_ENTRY = 6;

  private final boolean fullRows;
  private final ByteOutput bytes = new ByteOutput();
  private long[] fields = new long[16 * FIELDS_PER_ENTRY];
  private int size;

  Entries(boolean fullRows) {
    this.fullRows = fullRows;
  }

  boolean hasFullRows() {
    return fullRows;
  }

  int size() {
    return size;
  }

  Entries clear() {
    bytes.clear();
    size = 0;
    return this;
  }

  /** Returns the buffer that holds each entry's key followed by its value, contiguously. */
  ByteOutput getBytes() {
    return bytes;
  }

  /** Adds the entry whose key and value have just been appended to {@link #getBytes}. */
  void add(int keyEnd, long eventSecond, long loadBucket, long columnMask, int checksum) {
    ensureCapacity(1);
    int offset = size++ * FIELDS_PER_ENTRY;
    fields[offset + KEY_END] = keyEnd;
    fields[offset + VALUE_END] = bytes.size();
    fields[offset + EVENT_SECOND] = eventSecond;
    fields[offset + LOAD_BUCKET] = loadBucket;
    fields[offset + COLUMN_MASK] = columnMask;
    fields[offset + CHECKSUM] = checksum;
  }

  /** Adds {@code entry}, with {@code storedValue} as either its value or its row fingerprint. */
  void add(Entry entry, byte[] storedValue) {
    int keyEnd = bytes.write(entry.key()).size();
    if (fullRows) {
      bytes.write(storedValue);
    }
    add(keyEnd, entry.eventSecond(), entry.loadBucket(), entry.columnMask(), entry.checksum());
  }

  void addAll(Entries source, int from, int to) {
    if (from == to) {
      return;
    }
    int start = source.getKeyStart(from);
    int shift = bytes.size() - start;
    bytes.write(source.bytes.getArray(), start, source.getKeyStart(to) - start);
    ensureCapacity(to - from);
    System.arraycopy(
        source.fields,
        from * FIELDS_PER_ENTRY,
        fields,
        size * FIELDS_PER_ENTRY,
        (to - from) * FIELDS_PER_ENTRY);
    for (int end = size + to - from; size < end; size++) {
      fields[size * FIELDS_PER_ENTRY + KEY_END] += shift;
      fields[size * FIELDS_PER_ENTRY + VALUE_END] += shift;
    }
  }

  void removeFirst(int count) {
    int end = size;
    clear().addAll(this, count, end);
  }

  Entry get(int index) {
    byte[] value =
        fullRows
            ? Arrays.copyOfRange(bytes.getArray(), getKeyEnd(index), getKeyStart(index + 1))
            : Entry.NO_VALUE;
    boolean isRowFingerprint = value.length > 0 && value[0] == Entry.ROW_FINGERPRINT_TAG;
    return new Entry(
        getKey(index),
        getEventSecond(index),
        getLoadBucket(index),
        getColumnMask(index),
        getChecksum(index),
        isRowFingerprint ? Entry.NO_VALUE : value,
        isRowFingerprint ? value : Entry.NO_VALUE);
  }

  byte[] getKey(int index) {
    return Arrays.copyOfRange(bytes.getArray(), getKeyStart(index), getKeyEnd(index));
  }

  int compareKey(int index, byte[] key) {
    return Arrays.compareUnsigned(
        bytes.getArray(), getKeyStart(index), getKeyEnd(index), key, 0, key.length);
  }

  /**
   * Returns the offset of the entry's key. That is also the end of the previous entry, so {@code
   * index} may equal {@code size}.
   */
  int getKeyStart(int index) {
    return index == 0 ? 0 : (int) fields[(index - 1) * FIELDS_PER_ENTRY + VALUE_END];
  }

  int getKeyEnd(int index) {
    return (int) fields[index * FIELDS_PER_ENTRY + KEY_END];
  }

  int getKeyLength(int index) {
    return getKeyEnd(index) - getKeyStart(index);
  }

  int getValueLength(int index) {
    return getKeyStart(index + 1) - getKeyEnd(index);
  }

  long getEventSecond(int index) {
    return fields[index * FIELDS_PER_ENTRY + EVENT_SECOND];
  }

  long getLoadBucket(int index) {
    return fields[index * FIELDS_PER_ENTRY + LOAD_BUCKET];
  }

  long getColumnMask(int index) {
    return fields[index * FIELDS_PER_ENTRY + COLUMN_MASK];
  }

  int getChecksum(int index) {
    return (int) fields[index * FIELDS_PER_ENTRY + CHECKSUM];
  }

  /**
   * Returns the earliest {@link TimeBuckets time bucket}, by {@code basis}, of the entries at
   * indexes {@code from} (inclusive) to {@code to} (exclusive).
   */
  long computeEarliestBucket(Basis basis, int from, int to) {
    int field = basis == Basis.EVENT ? EVENT_SECOND : LOAD_BUCKET;
    long earliest = Long.MAX_VALUE;
    for (int index = from; index < to; index++) {
      earliest = Math.min(earliest, fields[index * FIELDS_PER_ENTRY + field]);
    }
    return basis == Basis.EVENT ? TimeBuckets.ofSeconds(earliest) : earliest;
  }

  private void ensureCapacity(int additionalCount) {
    if ((size + additionalCount) * FIELDS_PER_ENTRY > fields.length) {
      fields = Arrays.copyOf(fields, 2 * (size + additionalCount) * FIELDS_PER_ENTRY);
    }
  }
}
