package dev.longview.streams.state;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.IntToLongFunction;

/**
 * Encodes a block whose keys all have one length, and whose values do too, as with UUIDs and row
 * fingerprints. The entries form a matrix of bytes, which is written column by column. A constant
 * column takes one byte, and a column of lower-case hexadecimal digits takes four bits for each
 * entry. LZ4 can shorten neither random digits nor short constants.
 */
final class ColumnarBlockCodec {
  private static final int CONSTANT = 0;
  private static final int HEX_DIGITS = 1;
  private static final int VARIABLE = 2;

  /** Below this count, the column headers outweigh the savings. */
  private static final int MIN_ENTRY_COUNT = 8;

  private static final byte[] DIGITS = "0123456789abcdef".getBytes(StandardCharsets.US_ASCII);

  /** The value of each byte in {@code DIGITS}; -1 for any other byte. */
  private static final byte[] DIGIT_VALUES = new byte[1 << Byte.SIZE];

  static {
    Arrays.fill(DIGIT_VALUES, (byte) -1);
    for (byte value = 0; value < DIGITS.length; value++) {
      DIGIT_VALUES[DIGITS[value]] = value;
    }
  }

  private ColumnarBlockCodec() {}

  /** Whether the entries from {@code from} (inclusive) to {@code to} (exclusive) form a matrix. */
  static boolean canEncode(Entries entries, int from, int to) {
    if (!entries.hasFullRows() || to - from < MIN_ENTRY_COUNT) {
      return false;
    }
    for (int index = from; index < to; index++) {
      if (entries.getKeyLength(index) != entries.getKeyLength(from)
          || entries.getValueLength(index) != entries.getValueLength(from)
          || entries.getColumnMask(index) != 0) {
        return false;
      }
    }
    return true;
  }

  static void encode(Entries entries, int from, int to, ByteOutput out) {
    int keyLength = entries.getKeyLength(from);
    int width = keyLength + entries.getValueLength(from);
    out.writeLong(to - from).writeLong(keyLength).writeLong(width - keyLength);
    for (int column = 0; column < width; column++) {
      encodeColumn(
          entries.getBytes().getArray(), entries.getKeyStart(from) + column, width, to - from, out);
    }
    encodeNumbers(entries::getEventSecond, from, to, out);
    encodeNumbers(entries::getLoadBucket, from, to, out);
  }

  /** Decodes the block in {@code in}, and appends its entries to {@code entries}. */
  static void decode(ByteInput in, Entries entries) {
    int count = (int) in.readLong();
    int keyLength = (int) in.readLong();
    int width = keyLength + (int) in.readLong();
    ByteOutput bytes = entries.getBytes();
    int start = bytes.size();
    byte[] matrix = bytes.reserve(count * width);
    for (int column = 0; column < width; column++) {
      decodeColumn(in, matrix, start + column, width, count);
    }
    long[] eventSeconds = decodeNumbers(in, count);
    long[] loadBuckets = decodeNumbers(in, count);
    for (int index = 0; index < count; index++, start += width) {
      bytes.extendTo(start + width);
      entries.add(start + keyLength, eventSeconds[index], loadBuckets[index], 0, 0);
    }
  }

  /**
   * Encodes the {@code count} bytes of {@code matrix} that are {@code width} apart from {@code
   * start}.
   */
  private static void encodeColumn(byte[] matrix, int start, int width, int count, ByteOutput out) {
    int constantCount = 1;
    while (constantCount < count && matrix[start + constantCount * width] == matrix[start]) {
      constantCount++;
    }
    if (constantCount == count) {
      out.writeByte(CONSTANT).writeByte(matrix[start]);
      return;
    }

    byte[] target = out.reserve(1 + count);
    int offset = out.size() + 1;
    int pair = 0;
    int index = 0;
    // The pair is negative if either of its bytes is not a digit.
    for (; index < count && pair >= 0; index += 2) {
      pair =
          DIGIT_VALUES[matrix[start + index * width] & 0xFF] << 4
              | DIGIT_VALUES[matrix[start + Math.min(index + 1, count - 1) * width] & 0xFF];
      target[offset + index / 2] = (byte) pair;
    }
    if (pair >= 0) {
      out.writeByte(HEX_DIGITS).extendTo(offset + index / 2);
      return;
    }

    for (index = 0; index < count; index++) {
      target[offset + index] = matrix[start + index * width];
    }
    out.writeByte(VARIABLE).extendTo(offset + count);
  }

  private static void decodeColumn(ByteInput in, byte[] matrix, int start, int width, int count) {
    byte[] source = in.getArray();
    switch (in.readByte()) {
      case CONSTANT -> {
        byte constant = (byte) in.readByte();
        for (int index = 0; index < count; index++) {
          matrix[start + index * width] = constant;
        }
      }
      case HEX_DIGITS -> {
        int offset = in.skip(Math.ceilDiv(count, 2));
        for (int index = 0; index < count; index += 2) {
          int pair = source[offset + index / 2];
          matrix[start + Math.min(index + 1, count - 1) * width] = DIGITS[pair & 0xF];
          matrix[start + index * width] = DIGITS[pair >> 4 & 0xF];
        }
      }
      default -> {
        int offset = in.skip(count);
        for (int index = 0; index < count; index++) {
          matrix[start + index * width] = source[offset + index];
        }
      }
    }
  }

  private static void encodeNumbers(IntToLongFunction numbers, int from, int to, ByteOutput out) {
    long previous = numbers.applyAsLong(from);
    boolean isConstant = true;
    for (int index = from + 1; index < to && isConstant; index++) {
      isConstant = numbers.applyAsLong(index) == previous;
    }
    out.writeByte(isConstant ? CONSTANT : VARIABLE).writeLong(previous);
    for (int index = from + 1; index < to && !isConstant; index++) {
      long number = numbers.applyAsLong(index);
      out.writeLong(number - previous);
      previous = number;
    }
  }

  private static long[] decodeNumbers(ByteInput in, int count) {
    boolean isConstant = in.readByte() == CONSTANT;
    long[] numbers = new long[count];
    numbers[0] = in.readLong();
    for (int index = 1; index < count; index++) {
      numbers[index] = numbers[index - 1] + (isConstant ? 0 : in.readLong());
    }
    return numbers;
  }
}
