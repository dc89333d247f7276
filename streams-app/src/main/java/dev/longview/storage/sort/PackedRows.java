package dev.longview.storage.sort;

import dev.longview.common.bytes.ByteOutput;
import dev.longview.common.bytes.Words;
import dev.longview.storage.batch.PackedRow;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;

/** An in-memory buffer of packed rows that can be drained in key order. */
public final class PackedRows {
  /**
   * Each row is sorted as one long: this many key bytes in the high bits, and the row index in the
   * low {@link #INDEX_BITS} bits.
   */
  private static final int BYTES_PER_PASS = 5;

  private static final int INDEX_BITS = 23;
  private static final int MIN_RADIX_SORT_ROWS = 200;
  private static final int PREFETCH_ROW_COUNT = 128;

  private final ByteOutput rows = new ByteOutput();
  private final IntArrayList rowOffsets = new IntArrayList();

  // A contiguous copy of the keys, for cache locality, since sorting reads them several times.
  private final ByteOutput keys = new ByteOutput();
  private final IntArrayList keyOffsets = IntArrayList.of(0);

  @SuppressWarnings("UnusedVariable") // Prevents the JIT compiler from eliminating the reads in
  // prefetchRows.
  private int prefetchSink;

  public void add(PackedRow rowIndex) {
    Objects.checkIndex(getRowCount(), 1 << INDEX_BITS);
    rowOffsets.add(rows.size());
    rowIndex.copyTo(rows);
    rowIndex.copyKeyTo(keys);
    keyOffsets.add(keys.size());
  }

  public int getRowCount() {
    return rowOffsets.size();
  }

  public int getByteCount() {
    return rows.size();
  }

  /**
   * Passes the rows to {@code action} in key order, with equal keys in insertion order, and then
   * clears this buffer.
   */
  public void drainSorted(Consumer<PackedRow> action) {
    long[] sortEntries = new long[getRowCount()];
    Arrays.setAll(sortEntries, index -> index);
    sortRange(sortEntries, 0, sortEntries.length, 0, new long[sortEntries.length]);
    rowOffsets.add(rows.size());
    PackedRow cursor = new PackedRow();
    for (int next = 0; next < sortEntries.length; next++) {
      if (next % PREFETCH_ROW_COUNT == 0) {
        prefetchRows(sortEntries, next);
      }
      action.accept(
          cursor.read(rows.getArray(), rowOffsets.getInt(getRowIndex(sortEntries[next]))));
    }
    rows.clear();
    rowOffsets.clear();
    keys.clear();
    keyOffsets.size(1);
  }

  /**
   * Loads the next {@link #PREFETCH_ROW_COUNT} rows into the CPU cache. Each is likely a cache
   * miss, and a loop that only reads them lets the processor overlap the misses.
   */
  private void prefetchRows(long[] sortEntries, int from) {
    int[] offsets = rowOffsets.elements();
    byte[] bytes = rows.getArray();
    int sum = 0;
    for (int position = from, to = Math.min(sortEntries.length, from + PREFETCH_ROW_COUNT);
        position < to;
        position++) {
      int start = offsets[getRowIndex(sortEntries[position])];
      int last = offsets[getRowIndex(sortEntries[position]) + 1] - 1;
      sum += bytes[start] + bytes[(start + last) >>> 1] + bytes[last];
    }
    prefetchSink = sum;
  }

  /**
   * Sorts by the first key bytes that differ, then recursively sorts each range in which those
   * bytes are equal.
   */
  private void sortRange(
      long[] sortEntries, int from, int to, int knownPrefixLength, long[] scratch) {
    int prefixLength =
        to - from < 2 ? -1 : computeCommonPrefixLength(sortEntries, from, to, knownPrefixLength);
    if (prefixLength < 0) {
      return;
    }
    for (int position = from; position < to; position++) {
      int rowIndex = getRowIndex(sortEntries[position]);
      long keyBytes =
          getKeyWord(rowIndex, prefixLength) >>> (Long.SIZE - Byte.SIZE * BYTES_PER_PASS);
      sortEntries[position] = (keyBytes << INDEX_BITS) | rowIndex;
    }
    if (to - from < MIN_RADIX_SORT_ROWS) {
      Arrays.sort(sortEntries, from, to);
    } else {
      radixSort(sortEntries, from, to, scratch);
    }
    for (int first = from, next; first < to; first = next) {
      next = first + 1;
      while (next < to && ((sortEntries[next] ^ sortEntries[first]) >>> INDEX_BITS) == 0) {
        next++;
      }
      sortRange(sortEntries, first, next, prefixLength + BYTES_PER_PASS, scratch);
    }
  }

  /**
   * Returns the length of the keys' common prefix, or -1 if all keys are equal. No key is a prefix
   * of another.
   */
  private int computeCommonPrefixLength(
      long[] sortEntries, int from, int to, int knownPrefixLength) {
    int first = getRowIndex(sortEntries[from]);
    int length = keyOffsets.getInt(first + 1) - keyOffsets.getInt(first);
    for (int keyOffset = knownPrefixLength; keyOffset < length; keyOffset += Long.BYTES) {
      long expected = getKeyWord(first, keyOffset);
      long differences = 0;
      for (int position = from + 1; position < to; position++) {
        differences |= expected ^ getKeyWord(getRowIndex(sortEntries[position]), keyOffset);
      }
      if (differences != 0) {
        return keyOffset + Long.numberOfLeadingZeros(differences) / Byte.SIZE;
      }
    }
    return -1;
  }

  /** Least-significant-byte-first radix sort, which has no comparison branches to mispredict. */
  private static void radixSort(long[] sortEntries, int from, int to, long[] scratch) {
    for (int pass = 0; pass < BYTES_PER_PASS; pass++) {
      int shift = INDEX_BITS + Byte.SIZE * pass;
      int[] buckets = new int[1 << Byte.SIZE];
      for (int position = from; position < to; position++) {
        buckets[(int) (sortEntries[position] >>> shift) & 0xFF]++;
      }
      if (buckets[(int) (sortEntries[from] >>> shift) & 0xFF] == to - from) {
        continue;
      }
      for (int digit = 0, next = 0; digit < buckets.length; digit++) {
        next += buckets[digit];
        buckets[digit] = next - buckets[digit];
      }
      for (int position = from; position < to; position++) {
        scratch[buckets[(int) (sortEntries[position] >>> shift) & 0xFF]++] = sortEntries[position];
      }
      System.arraycopy(scratch, 0, sortEntries, from, to - from);
    }
  }

  private long getKeyWord(int rowIndex, int keyOffset) {
    return Words.getZeroPadded(
        keys.getArray(), keyOffsets.getInt(rowIndex) + keyOffset, keyOffsets.getInt(rowIndex + 1));
  }

  private static int getRowIndex(long sortEntry) {
    return (int) sortEntry & ((1 << INDEX_BITS) - 1);
  }
}
