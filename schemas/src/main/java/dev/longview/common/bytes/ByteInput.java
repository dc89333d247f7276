package dev.longview.common.bytes;

import java.util.Arrays;
import java.util.Objects;

/**
 * A read cursor over a range of a byte array: the counterpart of {@link ByteOutput}. Reading past
 * the end of the range throws {@link IndexOutOfBoundsException}.
 */
public final class ByteInput {
  private byte[] bytes = {};
  private int position;
  private int end;

  public ByteInput() {}

  public ByteInput(byte[] bytes) {
    wrap(bytes, 0, bytes.length);
  }

  public ByteInput wrap(byte[] source, int from, int to) {
    bytes = source;
    position = from;
    end = to;
    return this;
  }

  public byte[] getArray() {
    return bytes;
  }

  public int getPosition() {
    return position;
  }

  public int remaining() {
    return end - position;
  }

  public boolean hasRemaining() {
    return position < end;
  }

  /** Reads one byte as a number from 0 to 255. */
  public int readByte() {
    return bytes[Objects.checkIndex(position++, end)] & 0xFF;
  }

  public long readBigEndian(int byteCount) {
    int start = skip(byteCount);
    return Words.getZeroPadded(bytes, start, position) >>> (Long.SIZE - Byte.SIZE * byteCount);
  }

  /** Reads an Avro long. */
  public long readLong() {
    long zigzag = bytes[position];
    if (zigzag >= 0) {
      position = Objects.checkIndex(position, end) + 1;
    } else {
      zigzag = readMultiByteVarint();
    }
    return zigzag >>> 1 ^ -(zigzag & 1);
  }

  private long readMultiByteVarint() {
    long word = position + Long.BYTES <= bytes.length ? Varints.readWord(bytes, position) : -1;
    long terminatorBits = ~word & Varints.CONTINUATION_BITS;
    if (terminatorBits == 0) {
      return readVarintByteByByte();
    }
    position =
        Objects.checkIndex(position + (Long.numberOfTrailingZeros(terminatorBits) >> 3), end) + 1;
    return Varints.gatherBits(word & (terminatorBits ^ (terminatorBits - 1)));
  }

  private long readVarintByteByByte() {
    long zigzag = 0;
    for (int shift = 0, nextByte = 0x80; nextByte >= 0x80; shift += 7) {
      nextByte = readByte();
      zigzag |= (long) (nextByte & 0x7F) << shift;
    }
    return zigzag;
  }

  /** Reads a length prefix, and checks that at least that many bytes remain. */
  public int readLength() {
    return (int) Objects.checkIndex(readLong(), remaining() + 1L);
  }

  /** Skips {@code length} bytes, and returns the offset of the first of them. */
  public int skip(int length) {
    int start = Objects.checkFromIndexSize(position, length, end);
    position += length;
    return start;
  }

  public byte[] readBytes(int length) {
    int start = skip(length);
    return Arrays.copyOfRange(bytes, start, position);
  }
}
