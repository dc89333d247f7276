package dev.longview.streams.dedup;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.streams.state.Entry;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/**
 * Computes and compares the row fingerprints of a table that is kept by a column. A fingerprint
 * holds what that rule needs to know of a stored row, and is stored in this form:
 *
 * <pre>
 * tag, varint schema id, one bit for each non-null column, checksum, value of the order column
 * </pre>
 *
 * <p>It depends only on the history value, and refers to the columns of that value's schema, so it
 * stays valid when the table's columns change. Not thread-safe.
 */
final class RowFingerprints {
  private static final int CHECKSUM_BYTES = 6;

  private final TableDefinition table;
  private final SchemaRegistry registry;
  private final int orderColumnIndex;
  private final Row outline;
  private final Int2ObjectMap<WriterSchema> schemasById = new Int2ObjectOpenHashMap<>();
  private final ByteOutput output = new ByteOutput();
  private final CRC32C highChecksum = new CRC32C();
  private final CRC32 lowChecksum = new CRC32();

  /** A schema that the table has or had. */
  private final class WriterSchema {
    final int id;
    final Row row;
    final int orderIndex;

    /** For each column of {@code row}, its index in the table; -1 if it has been dropped. */
    final int[] tableIndexes;

    final boolean hasTableColumns;

    WriterSchema(int id) {
      TableDefinition definition = AvroSchemas.toTableDefinition(registry.getSchema(id));
      this.id = id;
      row = new Row(definition);
      orderIndex = definition.indexOf(table.mergeRule().by());
      tableIndexes =
          definition.columns().stream().map(Column::name).mapToInt(table::indexOf).toArray();
      hasTableColumns = Arrays.equals(tableIndexes, IntStream.range(0, outline.size()).toArray());
    }
  }

  RowFingerprints(TableDefinition table, SchemaRegistry registry) {
    this.table = table;
    this.registry = registry;
    orderColumnIndex = table.indexOf(table.mergeRule().by());
    outline = new Row(table);
  }

  /** Returns the fingerprint of the history value {@code value}, which decodes to {@code row}. */
  byte[] computeFingerprint(Row row, byte[] value) {
    ByteInput in = new ByteInput(value);
    WriterSchema schema = getSchema(WireFormat.readSchemaId(in));
    Row written = schema.hasTableColumns ? row : AvroBody.read(in, schema.row);

    output.clear().writeByte(Entry.ROW_FINGERPRINT_TAG).writeLong(schema.id);
    for (int first = 0; first < written.size(); first += Byte.SIZE) {
      int bits = 0;
      for (int column = first; column < Math.min(first + Byte.SIZE, written.size()); column++) {
        bits |= written.isNull(column) ? 0 : 1 << (column - first);
      }
      output.writeByte(bits);
    }
    output.writeBigEndian(computeChecksum(value), CHECKSUM_BYTES);
    int order = schema.orderIndex;
    if (written.getType(order).isBytes()) {
      output.write(written.getArray(order), written.getOffset(order), written.getLength(order));
    } else {
      output.writeBigEndian(written.getLong(order), Long.BYTES);
    }
    return output.toByteArray();
  }

  /**
   * Returns a row with the null columns and the order column of the fingerprinted row. Its other
   * values are meaningless. The next call reuses the row.
   */
  Row decodeOutline(byte[] fingerprint) {
    ByteInput in = new ByteInput(fingerprint);
    WriterSchema schema = readSchema(in);
    int bitsOffset = in.skip(Math.ceilDiv(schema.row.size(), Byte.SIZE) + CHECKSUM_BYTES);
    outline.clear();
    for (int column = 0; column < schema.row.size(); column++) {
      if (schema.tableIndexes[column] >= 0 && isBitSet(fingerprint, bitsOffset, column)) {
        outline.setLong(schema.tableIndexes[column], 0);
      }
    }
    if (outline.getType(orderColumnIndex).isBytes()) {
      outline.setBytes(orderColumnIndex, fingerprint, in.getPosition(), in.remaining());
    } else {
      outline.setLong(orderColumnIndex, in.readBigEndian(Long.BYTES));
    }
    return outline;
  }

  /** Whether the fingerprinted row has a value in a column that the table no longer has. */
  boolean coversDroppedColumn(byte[] fingerprint) {
    ByteInput in = new ByteInput(fingerprint);
    WriterSchema schema = readSchema(in);
    for (int column = 0; column < schema.row.size(); column++) {
      if (schema.tableIndexes[column] < 0 && isBitSet(fingerprint, in.getPosition(), column)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether {@code row} has the values of the fingerprinted row. If {@link #coversDroppedColumn},
   * the checksum can't be recomputed, so this compares only the outline.
   */
  boolean matchesRow(byte[] fingerprint, Row row) {
    decodeOutline(fingerprint);
    for (int column = 0; column < row.size(); column++) {
      if (row.isNull(column) != outline.isNull(column)) {
        return false;
      }
    }
    if (row.compareColumn(orderColumnIndex, outline) != 0) {
      return false;
    }
    if (coversDroppedColumn(fingerprint)) {
      return true;
    }

    WriterSchema schema = readSchema(new ByteInput(fingerprint));
    schema.row.clear();
    for (int column = 0; column < schema.row.size(); column++) {
      if (schema.tableIndexes[column] >= 0) {
        schema.row.copyColumn(column, row, schema.tableIndexes[column]);
      }
    }
    return Arrays.equals(
        fingerprint, computeFingerprint(row, WireFormat.encode(schema.id, schema.row)));
  }

  /** Combines two CRCs, which have different polynomials and are both computed in hardware. */
  private long computeChecksum(byte[] value) {
    int bodyBytes = value.length - WireFormat.PREFIX_BYTES;
    highChecksum.reset();
    highChecksum.update(value, WireFormat.PREFIX_BYTES, bodyBytes);
    lowChecksum.reset();
    lowChecksum.update(value, WireFormat.PREFIX_BYTES, bodyBytes);
    return highChecksum.getValue() << Short.SIZE | (char) lowChecksum.getValue();
  }

  /** Reads a fingerprint's tag and schema id, and advances {@code in} to its column bits. */
  private WriterSchema readSchema(ByteInput in) {
    in.skip(1);
    return getSchema((int) in.readLong());
  }

  private WriterSchema getSchema(int schemaId) {
    WriterSchema schema = schemasById.get(schemaId);
    if (schema == null) {
      schema = new WriterSchema(schemaId);
      schemasById.put(schemaId, schema);
    }
    return schema;
  }

  private static boolean isBitSet(byte[] bytes, int offset, int bitIndex) {
    return (bytes[offset + bitIndex / Byte.SIZE] & 1 << (bitIndex % Byte.SIZE)) != 0;
  }
}
