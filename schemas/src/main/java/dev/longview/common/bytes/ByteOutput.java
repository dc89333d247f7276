package dev.longview.common.bytes;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.Arrays;

/**
 * A growable byte buffer. Its backing array is exposed so that rows can be copied without
 * allocation.
 */
public final class ByteOutput {
  private byte[] bytes;
  private int size;

  public ByteOutput() {
    this(256);
  }

  public ByteOutput(int capacity) {
    bytes = new byte[capacity];
  }

  /** The backing array, valid up to {@link #size()} and until the next write. */
  @JsonIgnore
  public byte[] getArray() {
    return bytes;
  }

  public int size() {
    return size;
  }

  public ByteOutput clear() {
    size = 0;
    return this;
  }

  public ByteOutput writeByte(int value) {
    reserve(1);
    bytes[size++] = (byte) value;
    return this;
  }

  /** Writes the low {@code byteCount} bytes of {@code value}, most significant first. */
  public ByteOutput writeBigEndian(long value, int byteCount) {
    reserve(Long.BYTES);
    Words.set(bytes, size, value << (Byte.SIZE * (Long.BYTES - byteCount)));
    size += byteCount;
    return this;
  }

  /** Writes an Avro long. */
  public ByteOutput writeLong(long value) {
    reserve(Varints.MAX_BYTES);
    size = Varints.write(value, bytes, size);
    return this;
  }

  public ByteOutput write(byte[] source) {
    return write(source, 0, source.length);
  }

  public ByteOutput write(byte[] source, int offset, int length) {
    reserve(length);
    System.arraycopy(source, offset, bytes, size, length);
    size += length;
    return this;
  }

  /** Writes Avro bytes: the length, then the content. */
  public ByteOutput writeLengthPrefixed(byte[] source, int offset, int length) {
    return writeLong(length).write(source, offset, length);
  }

  public ByteOutput writeLengthPrefixed(byte[] source) {
    return writeLengthPrefixed(source, 0, source.length);
  }

  public byte[] toByteArray() {
    return Arrays.copyOf(bytes, size);
  }

  /**
   * Ensures capacity for {@code additionalBytes} more bytes, and returns the backing array, which
   * the caller may write to directly.
   */
  public byte[] reserve(int additionalBytes) {
    if (additionalBytes > bytes.length - size) {
      bytes =
          Arrays.copyOf(bytes, Math.max(Math.addExact(size, additionalBytes), 2 * bytes.length));
    }
    return bytes;
  }

  /**
   * Sets the size to {@code end}, to include the bytes that the caller wrote directly to the
   * backing array.
   */
  public void extendTo(int end) {
    size = end;
  }
}
