package dev.longview.schema.avro;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.schema.registry.SchemaId;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.Row;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Confluent's framing of a value: a zero byte, a four-byte schema id, then the Avro body. */
public final class WireFormat {
  public static final int PREFIX_BYTES = 5;

  /** The record header that may hold the value's schema id in place of the prefix. */
  public static final String VALUE_SCHEMA_HEADER = "__value_schema_id";

  /** The record header that may hold the key's schema id in place of the prefix. */
  public static final String KEY_SCHEMA_HEADER = "__key_schema_id";

  private static final int GUID_PREFIX_BYTES = 1 + 2 * Long.BYTES;

  private WireFormat() {}

  public static void write(int schemaId, Row row, ByteOutput out) {
    out.writeByte(0).writeBigEndian(schemaId, Integer.BYTES);
    AvroBody.write(row, out);
  }

  public static byte[] encode(int schemaId, Row row) {
    ByteOutput out = new ByteOutput();
    write(schemaId, row, out);
    return out.toByteArray();
  }

  public static boolean isFramed(byte[] value) {
    return value.length >= PREFIX_BYTES && value[0] == 0;
  }

  /** Reads the prefix, and advances {@code in} to the Avro body. */
  public static int readSchemaId(ByteInput in) {
    in.skip(1);
    return (int) in.readBigEndian(Integer.BYTES);
  }

  /**
   * Reads a producer's prefix or schema header: the byte 0 and a four-byte id, or the byte 1 and a
   * GUID. If {@code in} starts with neither, returns null and leaves its position unchanged.
   */
  public static @Nullable SchemaId tryReadSchemaId(ByteInput in) {
    if (in.remaining() < PREFIX_BYTES) {
      return null;
    }
    int magicByte = in.getArray()[in.getPosition()];
    if (magicByte == 0) {
      return new SchemaId.Numeric(readSchemaId(in));
    }
    if (magicByte != 1 || in.remaining() < GUID_PREFIX_BYTES) {
      return null;
    }
    in.skip(1);
    return new SchemaId.Guid(new UUID(in.readBigEndian(Long.BYTES), in.readBigEndian(Long.BYTES)));
  }
}
