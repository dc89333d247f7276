package dev.longview.schema.table;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.common.bytes.Varints;
import dev.longview.schema.table.ColumnType.Encoding;
import org.apache.avro.io.BinaryData;

/** Encodes and decodes a row as the binary body of an Avro record with its table's schema. */
public final class AvroBody {
  // The zigzag-encoded branch indexes of an optional column's union.
  private static final byte NULL_BRANCH = 0;
  private static final byte VALUE_BRANCH = 2;

  private AvroBody() {}

  /** Writes a row on which {@link Row#complete} has been called. */
  public static void write(Row row, ByteOutput out) {
    Slot[] slots = row.getSlots();
    long maxBytes = 0;
    for (Slot slot : slots) {
      maxBytes += 1 + Varints.MAX_BYTES + (slot.isNull() ? 0 : slot.length);
    }
    byte[] buffer = out.reserve(Math.toIntExact(maxBytes));
    int position = out.size();
    for (Slot slot : slots) {
      if (!slot.required) {
        buffer[position++] = slot.isNull() ? NULL_BRANCH : VALUE_BRANCH;
        if (slot.isNull()) {
          continue;
        }
      }
      switch (slot.encoding) {
        case VARINT -> position = Varints.write(slot.number, buffer, position);
        case BYTES -> {
          position = Varints.write(slot.length, buffer, position);
          System.arraycopy(slot.array, slot.offset, buffer, position, slot.length);
          position += slot.length;
        }
        case ONE_BYTE -> buffer[position++] = (byte) slot.number;
        case EIGHT_BYTES ->
            position +=
                BinaryData.encodeDouble(Double.longBitsToDouble(slot.number), buffer, position);
      }
    }
    out.extendTo(position);
  }

  /**
   * Decodes the output of {@link #write} into {@code row}. Text is not copied: the row references
   * the array of {@code in}.
   */
  public static Row read(ByteInput in, Row row) {
    for (Slot slot : row.getSlots()) {
      if (!slot.required && in.readByte() == NULL_BRANCH) {
        slot.setNull();
      } else if (slot.encoding == Encoding.VARINT) {
        slot.setNumber(in.readLong());
      } else if (slot.encoding == Encoding.BYTES) {
        int length = in.readLength();
        slot.setBytes(in.getArray(), in.skip(length), length);
      } else if (slot.encoding == Encoding.ONE_BYTE) {
        slot.setNumber(in.readByte());
      } else {
        slot.setNumber(Long.reverseBytes(in.readBigEndian(Long.BYTES)));
      }
    }
    return row;
  }
}
