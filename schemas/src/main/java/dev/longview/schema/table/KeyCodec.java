package dev.longview.schema.table;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import java.util.stream.Collectors;

/**
 * Encodes history keys: the primary key columns in order, with no schema id. The encoding must not
 * change. Keys sort in the order of their values, except for decimals and doubles, and no key is a
 * prefix of another.
 */
public final class KeyCodec {
  /** Marketing Cloud's own limit on the size of a primary key. Exclusive: a key must be shorter. */
  private static final int KEY_LIMIT_BYTES = 1700;

  private static final int ZERO_TAG = 0x80;
  private static final int LAST_ONE_BYTE_TAG = 0xEF;
  private static final int ESCAPED_ZERO = 0xFF;
  private static final int END_OF_TEXT = 0x01;

  private final TableDefinition table;
  private final int[] keyColumnIndexes;

  public KeyCodec(TableDefinition table) {
    this.table = table;
    keyColumnIndexes = table.primaryKey().stream().mapToInt(table::indexOf).toArray();
  }

  /**
   * Appends the key of a row on which {@link Row#complete} has been called.
   *
   * @throws InvalidRowException if the key is too long
   */
  public void write(Row row, ByteOutput out) {
    int start = out.size();
    for (int column : keyColumnIndexes) {
      if (row.getType(column).isBytes()) {
        writeBytes(row.getArray(column), row.getOffset(column), row.getLength(column), out);
      } else {
        writeNumber(row.getLong(column), out);
      }
    }
    int length = out.size() - start;
    if (length >= KEY_LIMIT_BYTES) {
      throw new InvalidRowException(
          "the primary key takes " + length + " bytes, and must take under " + KEY_LIMIT_BYTES);
    }
  }

  /** Formats the primary key that {@code key} encodes, as in {@code JobID=1 ListID=12}. */
  public String formatKey(byte[] key) {
    Row row = read(new ByteInput(key), new Row(table));
    return table.primaryKey().stream()
        .map(column -> column + "=" + row.get(table.indexOf(column)))
        .collect(Collectors.joining(" "));
  }

  public byte[] encode(Row row) {
    ByteOutput out = new ByteOutput();
    write(row, out);
    return out.toByteArray();
  }

  /** Sets the primary key columns of {@code row} from {@code key}. Other columns are unchanged. */
  public Row read(ByteInput key, Row row) {
    for (int column : keyColumnIndexes) {
      if (row.getType(column).isBytes()) {
        byte[] bytes = readBytes(key);
        row.setBytes(column, bytes, 0, bytes.length);
      } else {
        row.setLong(column, readNumber(key));
      }
    }
    return row;
  }

  /**
   * Writes 0 to 111 as one byte, and any other value as a tag byte that encodes sign and size,
   * followed by 1 to 8 bytes.
   */
  public static void writeNumber(long value, ByteOutput out) {
    if (value >= 0 && value <= LAST_ONE_BYTE_TAG - ZERO_TAG) {
      out.writeByte(ZERO_TAG + (int) value);
      return;
    }
    int bitCount = Long.SIZE - Long.numberOfLeadingZeros(value < 0 ? ~value : value);
    int byteCount = Math.max(1, (bitCount + 7) / 8);
    out.writeByte(value < 0 ? ZERO_TAG - byteCount : LAST_ONE_BYTE_TAG + byteCount);
    out.writeBigEndian(value, byteCount);
  }

  public static long readNumber(ByteInput in) {
    int tag = in.readByte();
    if (tag > LAST_ONE_BYTE_TAG) {
      return in.readBigEndian(tag - LAST_ONE_BYTE_TAG);
    }
    if (tag >= ZERO_TAG) {
      return (long) tag - ZERO_TAG;
    }
    int byteCount = ZERO_TAG - tag;
    long sign = byteCount == Long.BYTES ? 0 : -1L << (8 * byteCount);
    return sign | in.readBigEndian(byteCount);
  }

  private static void writeBytes(byte[] array, int offset, int length, ByteOutput out) {
    int runStart = offset;
    for (int position = offset; position < offset + length; position++) {
      if (array[position] == 0) {
        out.write(array, runStart, position + 1 - runStart).writeByte(ESCAPED_ZERO);
        runStart = position + 1;
      }
    }
    out.write(array, runStart, offset + length - runStart).writeByte(0).writeByte(END_OF_TEXT);
  }

  private static byte[] readBytes(ByteInput in) {
    ByteOutput bytes = new ByteOutput(in.remaining());
    for (int next = in.readByte();
        next != 0 || in.readByte() != END_OF_TEXT;
        next = in.readByte()) {
      bytes.writeByte(next);
    }
    return bytes.toByteArray();
  }
}
