package dev.longview.common.bytes;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.apache.avro.io.BinaryData;

/**
 * Avro's long encoding: zigzag, then seven bits per byte. A row consists mostly of ids and dates of
 * four to six bytes, so varints of up to eight bytes are read and written as one 64-bit word.
 */
public final class Varints {
  public static final int MAX_BYTES = 10;

  /** Mask of the high bit of each byte, which is set when another byte follows. */
  static final long CONTINUATION_BITS = 0x8080808080808080L;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Varints() {}

  /**
   * Writes {@code value} at {@code offset}, and returns the offset after it. May overwrite up to
   * {@link #MAX_BYTES} bytes.
   */
  public static int write(long value, byte[] target, int offset) {
    long zigzag = (value << 1) ^ (value >> 63);
    if ((zigzag >>> 7) == 0) {
      target[offset] = (byte) zigzag;
      return offset + 1;
    }
    if ((zigzag >>> 56) != 0) {
      return offset + BinaryData.encodeLong(value, target, offset);
    }
    long word = spreadBits(zigzag);
    int bitsBeforeLastByte = (63 - Long.numberOfLeadingZeros(word)) & -Byte.SIZE;
    WORDS.set(target, offset, word | (CONTINUATION_BITS & ~(-1L << bitsBeforeLastByte)));
    return offset + 1 + bitsBeforeLastByte / Byte.SIZE;
  }

  static long readWord(byte[] source, int offset) {
    return (long) WORDS.get(source, offset);
  }

  /** Moves each 7-bit group of {@code bits} into its own byte. */
  private static long spreadBits(long bits) {
    long halves = (bits & 0x0FFFFFFFL) | ((bits << 4) & 0x0FFFFFFF00000000L);
    long quarters = (halves & 0x00003FFF00003FFFL) | ((halves << 2) & 0x3FFF00003FFF0000L);
    return (quarters & 0x007F007F007F007FL) | ((quarters << 1) & 0x7F007F007F007F00L);
  }

  /** The inverse of {@link #spreadBits}. */
  static long gatherBits(long word) {
    long quarters = (word & 0x007F007F007F007FL) | ((word & 0x7F007F007F007F00L) >>> 1);
    long halves = (quarters & 0x00003FFF00003FFFL) | ((quarters & 0x3FFF00003FFF0000L) >>> 2);
    return (halves & 0x0FFFFFFFL) | ((halves & 0x0FFFFFFF00000000L) >>> 4);
  }
}
