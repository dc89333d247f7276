package dev.longview.streams.deserialization;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.table.InvalidRowException;
import org.apache.avro.Schema;

/**
 * Skips an Avro value. Avro's own skip trusts the item counts that it reads, so a corrupt record
 * could make it loop almost indefinitely; here the work is bounded by the record's size.
 */
final class AvroSkipper {
  private static final int MAX_DEPTH = 32;

  private final ByteInput in;
  private long remainingSteps;

  private AvroSkipper(ByteInput in) {
    this.in = in;
    remainingSteps = 1000 + 8L * in.remaining();
  }

  static void skip(Schema schema, ByteInput in) {
    new AvroSkipper(in).skip(schema, 0);
  }

  private void skip(Schema schema, int depth) {
    if (depth > MAX_DEPTH || remainingSteps-- == 0) {
      throw new InvalidRowException(
          "it nests deeper than " + MAX_DEPTH + " levels, or has more items than its size allows");
    }
    switch (schema.getType()) {
      case NULL -> {}
      case BOOLEAN, INT, LONG, ENUM -> in.readLong();
      case FLOAT -> in.skip(Float.BYTES);
      case DOUBLE -> in.skip(Double.BYTES);
      case FIXED -> in.skip(schema.getFixedSize());
      case STRING, BYTES -> in.skip(in.readLength());
      case UNION -> skip(schema.getTypes().get(Math.toIntExact(in.readLong())), depth);
      case RECORD -> schema.getFields().forEach(field -> skip(field.schema(), depth + 1));
      case ARRAY -> skipItems(() -> skip(schema.getElementType(), depth + 1));
      case MAP ->
          skipItems(() -> {
            in.skip(in.readLength());
            skip(schema.getValueType(), depth + 1);
          });
    }
  }

  private void skipItems(Runnable skipItem) {
    for (long count = in.readLong(); count != 0; count = in.readLong()) {
      if (count < 0) {
        in.skip(in.readLength());
      }
      for (long item = 0; item < count; item++) {
        skipItem.run();
      }
    }
  }
}
