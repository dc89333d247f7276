package dev.longview.streams.processor;

/**
 * The limit on the bytes of rows that a partition buffers for one commit. A larger buffer lets more
 * rows share each block, but modified blocks stay on the heap until the commit, and rows that are
 * scattered over a large state modify one block each. So the limit starts low, and adapts to the
 * bytes that each commit writes.
 */
final class AdaptiveBufferLimit {
  /** The limit for all partitions together. Merging more could exceed the transaction timeout. */
  private static final int MAX_TOTAL_BYTES = 128 << 20;

  private static final int MAX_BYTES = 32 << 20;
  private static final int INITIAL_BYTES = 2 << 20;
  private static final int MIN_BYTES = 256 << 10;

  private final int maxBytes;
  private final long blockBudgetBytes;
  private int limitBytes;

  AdaptiveBufferLimit(int partitionCount, long heapBytes) {
    maxBytes = Math.min(MAX_BYTES, Integer.highestOneBit(MAX_TOTAL_BYTES / partitionCount));
    blockBudgetBytes = heapBytes / 4 / partitionCount;
    limitBytes = Math.min(INITIAL_BYTES, maxBytes);
  }

  /**
   * Returns the upper bound of the limit. It is a power of two, so the row buffer's capacity
   * reaches it exactly as it grows.
   */
  int getMaxBytes() {
    return maxBytes;
  }

  /**
   * Returns true above 7/8 of the limit, which leaves room for the batches that arrive before a
   * requested commit runs.
   */
  boolean isLimitReached(int bufferedBytes) {
    return bufferedBytes > limitBytes - limitBytes / 8;
  }

  /**
   * Adapts the limit after a commit that merged {@code mergedBytes} of rows and wrote {@code
   * writtenBytes} of blocks.
   */
  void adjustLimit(long mergedBytes, long writtenBytes) {
    if (mergedBytes == 0) {
      return;
    }
    double headroom = (double) blockBudgetBytes / Math.max(1, writtenBytes);
    if (headroom < 1) {
      setLimit(mergedBytes * headroom);
    } else if (mergedBytes > limitBytes / 2) {
      setLimit(limitBytes * Math.min(2, headroom));
    } else if (mergedBytes < limitBytes / 32 && limitBytes > INITIAL_BYTES) {
      // The commit used less than 1/32 of limitBytes, so the backlog has ended. The next one may
      // have a different key distribution.
      setLimit(limitBytes / 2.0);
    }
  }

  private void setLimit(double requestedBytes) {
    limitBytes = (int) Math.min(maxBytes, Math.max(MIN_BYTES, requestedBytes));
  }
}
