package dev.longview.benchmarks.workload;

import it.unimi.dsi.fastutil.HashCommon;

/** Pseudorandom numbers that are a pure function of a seed and an index, and so need no state. */
record StatelessRandom(long seed) {
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;
  private static final int FEISTEL_ROUNDS = 4;

  /**
   * Returns a generator that is independent of this one and of those derived with any other {@code
   * streamId}.
   */
  StatelessRandom derive(long streamId) {
    return new StatelessRandom(getLong(streamId));
  }

  long getLong(long index) {
    return HashCommon.murmurHash3(seed + (index + 1) * GOLDEN_RATIO);
  }

  long getBoundedLong(long index, long bound) {
    return Math.floorMod(getLong(index), bound);
  }

  double getDouble(long index) {
    return (getLong(index) >>> 11) * 0x1p-53;
  }

  /**
   * Returns the position of {@code number} in a pseudorandom permutation of 0 to {@code size - 1}.
   */
  long permute(long number, long size) {
    int halfBitCount = (Long.SIZE - Long.numberOfLeadingZeros(size) + 1) / 2;
    long mask = (1L << halfBitCount) - 1;
    long shuffled = number;
    do {
      for (int round = 0; round < FEISTEL_ROUNDS; round++) {
        long right = shuffled & mask;
        shuffled =
            right << halfBitCount
                | ((shuffled >>> halfBitCount ^ getLong(right * FEISTEL_ROUNDS + round)) & mask);
      }
    } while (shuffled >= size);
    return shuffled;
  }
}
