package dev.longview.common.bytes;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Accesses eight bytes at a time as big-endian words, whose unsigned order equals the lexicographic
 * order of the bytes.
 */
public final class Words {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  private Words() {}

  public static long get(byte[] bytes, int offset) {
    return (long) WORDS.get(bytes, offset);
  }

  public static void set(byte[] bytes, int offset, long word) {
    WORDS.set(bytes, offset, word);
  }

  /** Returns the word at {@code offset}. Bytes at or after {@code end} are read as zero. */
  public static long getZeroPadded(byte[] bytes, int offset, int end) {
    int length = end - offset;
    if (length <= 0) {
      return 0;
    }
    long word =
        offset + Long.BYTES <= bytes.length
            ? get(bytes, offset)
            : get(Arrays.copyOfRange(bytes, offset, offset + Long.BYTES), 0);
    return length >= Long.BYTES ? word : word & ~(-1L >>> (Byte.SIZE * length));
  }
}
