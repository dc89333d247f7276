package dev.longview.readmodel;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Estimates the heap bytes of a row, for code that buffers rows or limits their size. */
public final class RowSize {
  /** A buffer of rows stops growing at this size. */
  public static final int MAX_BUFFER_BYTES = 4 << 20;

  private static final int VALUE_OVERHEAD_BYTES = 32;

  private RowSize() {}

  /** Counts one byte for each character, and a fixed overhead for each value and element. */
  public static long estimateBytes(@Nullable Object[] row) {
    long bytes = 0;
    for (Object value : row) {
      bytes += estimateValueBytes(value);
    }
    return bytes;
  }

  private static long estimateValueBytes(@Nullable Object value) {
    return VALUE_OVERHEAD_BYTES
        + switch (value) {
          case String text -> text.length();
          case List<?> list -> estimateBytes(list.toArray());
          case Map<?, ?> map ->
              estimateBytes(map.keySet().toArray()) + estimateBytes(map.values().toArray());
          case null, default -> 0;
        };
  }
}
