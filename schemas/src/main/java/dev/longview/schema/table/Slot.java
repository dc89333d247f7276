package dev.longview.schema.table;

/**
 * The value of one column of a {@link Row}. It also holds the column's type information, so that
 * per-row loops read a single object.
 */
final class Slot {
  private static final byte ABSENT = 0;
  private static final byte NULL = 1;
  private static final byte VALUE = 2;
  private static final byte[] EMPTY_BYTES = {};

  final ColumnType type;
  final ColumnType.Encoding encoding;
  final boolean required;

  /**
   * The value of every type except text and decimals: a long, epoch days, epoch milliseconds, a
   * double's bits, or a boolean as 0 or 1.
   */
  long number;

  /**
   * Text as UTF-8, or a decimal as two's complement. References the source buffer without copying.
   */
  byte[] array = EMPTY_BYTES;

  int offset;
  int length;

  private byte state = ABSENT;
  private byte[] scratchBuffer = EMPTY_BYTES;

  Slot(Column column) {
    type = column.getStoredType();
    encoding = type.getEncoding();
    required = column.required();
  }

  boolean isNull() {
    return state != VALUE;
  }

  boolean isAbsent() {
    return state == ABSENT;
  }

  void setAbsent() {
    state = ABSENT;
  }

  void setNull() {
    state = NULL;
  }

  void setNumber(long value) {
    state = VALUE;
    number = value;
  }

  void setBytes(byte[] source, int from, int count) {
    state = count == 0 ? NULL : VALUE;
    array = source;
    offset = from;
    length = count;
  }

  byte[] getScratchBuffer(int minLength) {
    if (scratchBuffer.length < minLength) {
      scratchBuffer = new byte[2 * minLength];
    }
    return scratchBuffer;
  }

  void copyFrom(Slot other) {
    state = other.state;
    number = other.number;
    array = other.array;
    offset = other.offset;
    length = other.length;
  }

  @SuppressWarnings("ReferenceEquality") // Identity comparison is intended: only the scratchBuffer
  // instance is overwritten later.
  Slot duplicate(Column column) {
    Slot copy = new Slot(column);
    copy.copyFrom(this);
    if (array == scratchBuffer && length > 0) {
      copy.array = array.clone();
    }
    return copy;
  }
}
