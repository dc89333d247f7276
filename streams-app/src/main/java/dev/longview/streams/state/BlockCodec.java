package dev.longview.streams.state;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import java.util.Arrays;

/**
 * Encodes a block's entries. Adjacent entries are similar, so each is delta-encoded against the
 * previous one. The common case is a small key delta and an event time delta.
 */
final class BlockCodec {
  private static final int FORMAT_FINGERPRINTS = 1;
  private static final int FORMAT_FULL_ROWS = 2;
  private static final int FORMAT_COLUMNAR = 3;

  // Flags for the fields that follow when an entry is not just a key delta. The key suffix length
  // is stored in the bits above them.
  private static final int NEW_LOAD_BUCKET = 0b100;
  private static final int NEW_COLUMNS = 0b010;
  private static final int NEW_KEY_LENGTH = 0b001;
  private static final int FLAG_BITS = 3;

  /**
   * Up to this suffix length, a key delta is never longer than the flags plus the literal suffix.
   */
  private static final int MAX_KEY_DELTA_BYTES = 6;

  private BlockCodec() {}

  /** Encodes the entries at indexes {@code from} (inclusive) to {@code to} (exclusive). */
  static void encode(Entries entries, int from, int to, ByteOutput out) {
    if (ColumnarBlockCodec.canEncode(entries, from, to)) {
      ColumnarBlockCodec.encode(entries, from, to, out.writeByte(FORMAT_COLUMNAR));
      return;
    }
    out.writeByte(entries.hasFullRows() ? FORMAT_FULL_ROWS : FORMAT_FINGERPRINTS)
        .writeLong(to - from);
    byte[] bytes = entries.getBytes().getArray();
    int previousKeyStart = 0;
    int previousKeyEnd = 0;
    long eventSecond = 0;
    long loadBucket = 0;
    long columnMask = 0;
    for (int index = from; index < to; index++) {
      int start = entries.getKeyStart(index);
      int end = entries.getKeyEnd(index);
      int sharedPrefixLength =
          Arrays.mismatch(bytes, previousKeyStart, previousKeyEnd, bytes, start, end);
      int suffixLength = end - start - sharedPrefixLength;
      int flags =
          (entries.getLoadBucket(index) == loadBucket ? 0 : NEW_LOAD_BUCKET)
              | (entries.getColumnMask(index) == columnMask ? 0 : NEW_COLUMNS)
              | (end - start == previousKeyEnd - previousKeyStart ? 0 : NEW_KEY_LENGTH);
      if (flags == 0 && suffixLength <= MAX_KEY_DELTA_BYTES) {
        out.writeLong(computeKeyDelta(bytes, previousKeyEnd, end, suffixLength));
      } else {
        out.writeLong(~(suffixLength << FLAG_BITS | flags));
        writeIf((flags & NEW_KEY_LENGTH) != 0, end - start, out);
        out.write(bytes, start + sharedPrefixLength, suffixLength);
      }
      out.writeLong(entries.getEventSecond(index) - eventSecond);
      writeIf((flags & NEW_LOAD_BUCKET) != 0, entries.getLoadBucket(index) - loadBucket, out);
      writeIf((flags & NEW_COLUMNS) != 0, entries.getColumnMask(index), out);
      if (entries.hasFullRows()) {
        out.writeLengthPrefixed(bytes, end, entries.getValueLength(index));
      } else {
        out.writeBigEndian(entries.getChecksum(index), Integer.BYTES);
      }
      previousKeyStart = start;
      previousKeyEnd = end;
      eventSecond = entries.getEventSecond(index);
      loadBucket = entries.getLoadBucket(index);
      columnMask = entries.getColumnMask(index);
    }
  }

  /** Decodes {@code block} and appends its entries to {@code entries}. */
  static void decode(byte[] block, Entries entries) {
    ByteInput in = new ByteInput(block);
    int format = in.readByte();
    if (format == FORMAT_COLUMNAR) {
      ColumnarBlockCodec.decode(in, entries);
      return;
    }
    boolean fullRows = format == FORMAT_FULL_ROWS;
    ByteOutput bytes = entries.getBytes();
    int previousKeyStart = 0;
    int keyLength = 0;
    long eventSecond = 0;
    long loadBucket = 0;
    long columnMask = 0;
    for (int remaining = in.readLength(); remaining > 0; remaining--) {
      long header = in.readLong();
      int flags = header < 0 ? (int) ~header : 0;
      int suffixLength = flags >>> FLAG_BITS;
      keyLength = (flags & NEW_KEY_LENGTH) == 0 ? keyLength : (int) in.readLong();
      int start = bytes.size();
      bytes.write(bytes.getArray(), previousKeyStart, keyLength - suffixLength);
      if (header < 0) {
        bytes.write(block, in.skip(suffixLength), suffixLength);
      } else {
        applyKeyDelta(header, bytes.getArray(), bytes.size());
      }
      int keyEnd = bytes.size();
      eventSecond += in.readLong();
      loadBucket += (flags & NEW_LOAD_BUCKET) == 0 ? 0 : in.readLong();
      columnMask = (flags & NEW_COLUMNS) == 0 ? columnMask : in.readLong();
      int checksum = 0;
      if (fullRows) {
        int length = in.readLength();
        bytes.write(block, in.skip(length), length);
      } else {
        checksum = (int) in.readBigEndian(Integer.BYTES);
      }
      entries.add(keyEnd, eventSecond, loadBucket, columnMask, checksum);
      previousKeyStart = start;
    }
  }

  /**
   * Returns the difference between two keys of equal length, as unsigned big-endian numbers that
   * differ only in their last {@code suffixLength} bytes.
   */
  private static long computeKeyDelta(byte[] keys, int previousKeyEnd, int end, int suffixLength) {
    long delta = 0;
    for (int offsetFromEnd = suffixLength; offsetFromEnd > 0; offsetFromEnd--) {
      delta =
          (delta << Byte.SIZE)
              + (keys[end - offsetFromEnd] & 0xFF)
              - (keys[previousKeyEnd - offsetFromEnd] & 0xFF);
    }
    return delta;
  }

  private static void applyKeyDelta(long delta, byte[] keys, int end) {
    for (long carry = delta; carry != 0; carry >>>= Byte.SIZE) {
      carry += keys[--end] & 0xFF;
      keys[end] = (byte) carry;
    }
  }

  private static void writeIf(boolean condition, long value, ByteOutput out) {
    if (condition) {
      out.writeLong(value);
    }
  }
}
