package dev.longview.storage.batch;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.common.bytes.Words;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A reusable cursor over one packed row: a header, the key, the optional fields that the flags
 * indicate, then the Avro body. The key starts with the table number, so rows of all tables can be
 * sorted together.
 */
public final class PackedRow {
  static final int OPERATION_MASK = 0b11;
  static final int HAS_LOAD_TIME = 0b100;
  static final int HAS_ABSENT_COLUMNS = 0b1000;

  /**
   * Only {@link Operation#MERGE} has absent columns, so the other operations reuse that bit as the
   * precondition flag.
   */
  static final int HAS_PRECONDITION = HAS_ABSENT_COLUMNS;

  static final int ROUTING_HASH_BITS = 16;
  static final int HEADER_BYTES = Long.BYTES;

  /** The upper four bits of the flags count additional identical copies of the row. */
  private static final int COPY_COUNT_UNIT = 0b1_0000;

  // The header is one 64-bit word: flags, routing hash, key length, and the length of everything
  // after the key.
  private static final int FLAGS_SHIFT = 56;
  private static final int ROUTING_HASH_SHIFT = 40;
  private static final int KEY_LENGTH_SHIFT = 24;

  private static final VarHandle SCHEMA_ID =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

  private final ByteInput sliceInput = new ByteInput();
  private byte[] array = {};
  private int start;
  private int end;
  private int flags;
  private int routingHash;
  private int keyStart;
  private int keyEnd;
  private long loadTime;
  private int absentColumnsStart;
  private int expectedBodyStart;
  private int bodyStart;

  /**
   * Clears {@code out} and starts a row. The caller then writes the key and the remaining fields.
   */
  public static ByteOutput beginRow(ByteOutput out, long tableNumber) {
    KeyCodec.writeNumber(tableNumber, out.clear().writeBigEndian(0, HEADER_BYTES));
    return out;
  }

  /** Writes the header of the row in {@code out}, and positions this cursor on that row. */
  public PackedRow finishRow(ByteOutput out, int rowFlags, int rowRoutingHash, int endOfKey) {
    long keyLength =
        Objects.checkIndex(endOfKey - HEADER_BYTES, 1 << (ROUTING_HASH_SHIFT - KEY_LENGTH_SHIFT));
    long remainingLength = Objects.checkIndex(out.size() - endOfKey, 1 << KEY_LENGTH_SHIFT);
    long header = (long) rowFlags << FLAGS_SHIFT | (long) rowRoutingHash << ROUTING_HASH_SHIFT;
    Words.set(out.getArray(), 0, header | keyLength << KEY_LENGTH_SHIFT | remainingLength);
    return read(out.getArray(), 0);
  }

  /** Positions this cursor on the next row of {@code in}, and advances {@code in} past it. */
  public PackedRow read(ByteInput in) {
    in.skip(read(in.getArray(), in.getPosition()).size());
    return this;
  }

  public PackedRow read(byte[] bytes, int offset) {
    long header = Words.get(bytes, offset);
    array = bytes;
    start = offset;
    flags = (int) (header >>> FLAGS_SHIFT);
    routingHash = (char) (header >>> ROUTING_HASH_SHIFT);
    keyStart = offset + HEADER_BYTES;
    keyEnd = keyStart + (char) (header >>> KEY_LENGTH_SHIFT);
    bodyStart = keyEnd;
    end = keyEnd + ((int) header & ((1 << KEY_LENGTH_SHIFT) - 1));
    if ((flags & (HAS_LOAD_TIME | HAS_ABSENT_COLUMNS)) != 0) {
      readOptionalFields();
    }
    return this;
  }

  private void readOptionalFields() {
    ByteInput in = sliceInput.wrap(array, keyEnd, end);
    if ((flags & HAS_LOAD_TIME) != 0) {
      loadTime = in.readLong();
    }
    if (hasPrecondition()) {
      expectedBodyStart = in.skip(in.readLength());
    } else if ((flags & HAS_ABSENT_COLUMNS) != 0) {
      absentColumnsStart = in.skip(in.readLength());
    }
    bodyStart = in.getPosition();
  }

  public Operation getOperation() {
    return Operation.of(flags & OPERATION_MASK);
  }

  /** Returns the number of identical rows that this packed row represents. */
  public int getCopyCount() {
    return 1 + flags / COPY_COUNT_UNIT;
  }

  /**
   * Adds this row's copy count to the packed row in {@code other}, if the rows are identical and
   * the sum fits in the flags. Returns whether it did.
   */
  boolean tryCoalesceInto(byte[] other, int from, int to) {
    int otherFlags = other[from] & 0xFF;
    int combinedFlags = otherFlags + getCopyCount() * COPY_COUNT_UNIT;
    boolean canCoalesce =
        otherFlags % COPY_COUNT_UNIT == flags % COPY_COUNT_UNIT
            && combinedFlags <= 0xFF
            && Arrays.equals(array, start + 1, end, other, from + 1, to);
    if (canCoalesce) {
      other[from] = (byte) combinedFlags;
    }
    return canCoalesce;
  }

  public int computePartition(int partitionCount) {
    return routingHash % partitionCount;
  }

  public long getTableNumber() {
    return KeyCodec.readNumber(sliceInput.wrap(array, keyStart, keyEnd));
  }

  /** Returns the history key: the packed key without the table number. */
  public byte[] getHistoryKey() {
    getTableNumber();
    return sliceInput.readBytes(sliceInput.remaining());
  }

  /** Returns the Avro body, which is valid until this cursor is used again. */
  public ByteInput getBody() {
    return sliceInput.wrap(array, bodyStart, end);
  }

  /**
   * Returns the row's original load time in epoch millis if it has one, as a row from a backup
   * does; otherwise {@code now}.
   */
  public long getLoadTimeOrDefault(long now) {
    return hasLoadTime() ? loadTime : now;
  }

  /**
   * Returns the columns that the source lacked; null if there are none or the merge rule ignores
   * them.
   */
  public @Nullable BitSet getAbsentColumns() {
    return hasBitSet() && absentColumnsStart < bodyStart
        ? BitSet.valueOf(ByteBuffer.wrap(array, absentColumnsStart, bodyStart - absentColumnsStart))
        : null;
  }

  /**
   * Whether the row is an event with {@linkplain Row#hasClientId a client id}, which an empty bit
   * set indicates.
   */
  public boolean hasClientId() {
    return hasBitSet() && absentColumnsStart == bodyStart;
  }

  private boolean hasBitSet() {
    return (flags & HAS_ABSENT_COLUMNS) != 0 && !hasPrecondition();
  }

  /** Whether the row has an original load time, unlike a row from a source. */
  public boolean hasLoadTime() {
    return (flags & HAS_LOAD_TIME) != 0;
  }

  /** Whether the operation applies only if the stored row is {@link #getExpectedValue}. */
  public boolean hasPrecondition() {
    return (flags & HAS_PRECONDITION) != 0 && getOperation() != Operation.MERGE;
  }

  /** Returns the precondition's row as a history value, or null if the key must have no row. */
  public byte @Nullable [] getExpectedValue(int schemaId) {
    return expectedBodyStart == bodyStart
        ? null
        : copyValue(schemaId, expectedBodyStart, bodyStart);
  }

  /** Returns the row as a history value, framed with {@code schemaId}. */
  public byte[] toHistoryValue(int schemaId) {
    return copyValue(schemaId, bodyStart, end);
  }

  private byte[] copyValue(int schemaId, int from, int to) {
    byte[] value = new byte[WireFormat.PREFIX_BYTES + to - from];
    SCHEMA_ID.set(value, 1, schemaId);
    System.arraycopy(array, from, value, WireFormat.PREFIX_BYTES, to - from);
    return value;
  }

  public int size() {
    return end - start;
  }

  public void copyTo(ByteOutput out) {
    out.write(array, start, size());
  }

  public int compareKeys(PackedRow other) {
    return Arrays.compareUnsigned(
        array, keyStart, keyEnd, other.array, other.keyStart, other.keyEnd);
  }

  public long getKeyWord(int keyOffset) {
    return Words.getZeroPadded(array, keyStart + keyOffset, keyEnd);
  }

  public void copyKeyTo(ByteOutput out) {
    out.write(array, keyStart, keyEnd - keyStart);
  }
}
