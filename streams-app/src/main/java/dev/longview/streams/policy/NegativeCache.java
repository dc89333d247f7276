package dev.longview.streams.policy;

import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Row;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the hashes of identifiers that no erasure contains, because a subscriber has many rows
 * and a digest costs several times as much as a hash. It is direct-mapped, and is allocated only
 * after many insertions. The chance that a lookup matches another value is 2^-43. Thread-safe.
 */
final class NegativeCache {
  private static final int SLOT_BITS = 21;
  private static final int INSERTIONS_BEFORE_ALLOCATION = 20_000;
  private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

  private final long seed = ThreadLocalRandom.current().nextLong();
  private final AtomicInteger insertionCount = new AtomicInteger();
  private volatile @Nullable AtomicLongArray slots;

  /** Hashes the values of {@code columns}, whose meaning {@code layoutHash} identifies. */
  long computeHash(Row row, int[] columns, int layoutHash) {
    long hash = mix(seed, layoutHash);
    for (int column : columns) {
      if (row.isNull(column)) {
        hash = mix(hash, -1);
      } else if (row.getType(column) == ColumnType.STRING) {
        byte[] bytes = row.getArray(column);
        int end = row.getOffset(column) + row.getLength(column);
        hash = mix(hash, row.getLength(column));
        for (int offset = row.getOffset(column); offset < end; offset++) {
          hash = mix(hash, bytes[offset]);
        }
      } else {
        hash = mix(mix(hash, -2), row.getLong(column));
      }
    }
    return hash;
  }

  boolean contains(long hash) {
    AtomicLongArray allocated = slots;
    return allocated != null && hash != 0 && allocated.getOpaque(computeSlot(hash)) == hash;
  }

  void add(long hash) {
    AtomicLongArray allocated = slots;
    if (allocated != null) {
      allocated.setOpaque(computeSlot(hash), hash);
    } else if (insertionCount.incrementAndGet() == INSERTIONS_BEFORE_ALLOCATION) {
      slots = new AtomicLongArray(1 << SLOT_BITS);
    }
  }

  private static int computeSlot(long hash) {
    return (int) (hash >>> (Long.SIZE - SLOT_BITS));
  }

  private static long mix(long hash, long value) {
    long product = (hash ^ value) * MULTIPLIER;
    return product ^ (product >>> Integer.SIZE);
  }
}
