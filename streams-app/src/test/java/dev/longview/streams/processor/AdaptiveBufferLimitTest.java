package dev.longview.streams.processor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class AdaptiveBufferLimitTest {
  private static final int MIB = 1 << 20;
  private static final int PARTITION_COUNT = 4;
  private static final long HEAP_BYTES = 1024L * MIB;

  private final AdaptiveBufferLimit bufferLimit =
      new AdaptiveBufferLimit(PARTITION_COUNT, HEAP_BYTES);

  @Test
  void raisesLimitTowardsMaximumWhenRowsShareBlocks() {
    simulateBacklog(rowBytes -> rowBytes / 8);

    assertThat(measureLimitBytes()).isGreaterThan(bufferLimit.getMaxBytes() * 3 / 4);
  }

  @Test
  void keepsModifiedBlocksWithinHeapForScatteredRows() {
    assertThat(simulateBacklog(rowBytes -> rowBytes * 40) * PARTITION_COUNT)
        .isLessThan(HEAP_BYTES / 2);
  }

  @Test
  void startsBacklogWithLowLimitAfterLiveEvents() {
    simulateBacklog(rowBytes -> rowBytes / 8);
    for (int commit = 0; commit < 10; commit++) {
      bufferLimit.adjustLimit(1000, 5000);
    }

    assertThat(simulateBacklog(rowBytes -> rowBytes * 40) * PARTITION_COUNT)
        .isLessThan(HEAP_BYTES / 2);
  }

  /**
   * Simulates 20 commits that each fill the buffer, and returns the maximum number of bytes that
   * one commit wrote.
   */
  private long simulateBacklog(LongUnaryOperator toWrittenBytes) {
    long maxWrittenBytes = 0;
    for (int commit = 0; commit < 20; commit++) {
      long writtenBytes = toWrittenBytes.applyAsLong(measureLimitBytes());
      bufferLimit.adjustLimit(measureLimitBytes(), writtenBytes);
      maxWrittenBytes = Math.max(maxWrittenBytes, writtenBytes);
    }
    return maxWrittenBytes;
  }

  private int measureLimitBytes() {
    int bufferedBytes = 0;
    while (!bufferLimit.isLimitReached(bufferedBytes)) {
      bufferedBytes += 1024;
    }
    return bufferedBytes;
  }
}
