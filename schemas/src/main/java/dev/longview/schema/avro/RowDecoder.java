package dev.longview.schema.avro;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Decodes Longview's own values, written with any earlier schema of the table, into rows of the
 * current definition. Columns added since then are absent, and dropped columns are skipped.
 *
 * <p>Not thread-safe. The returned row is reused by the next call.
 */
public final class RowDecoder {
  private final SchemaRegistry registry;
  private final Row row;
  private final Map<Integer, SchemaMapping> mappingsBySchemaId = new HashMap<>();
  private final ByteInput input = new ByteInput();
  private int lastSchemaId = -1;
  private SchemaMapping lastMapping;

  public RowDecoder(TableDefinition table, SchemaRegistry registry) {
    this.registry = registry;
    row = new Row(table);
    lastMapping = new SchemaMapping(row);
  }

  public Row decode(byte[] value) {
    return decode(input.wrap(value, 0, value.length));
  }

  /** Decodes one framed value, and advances {@code value} past it. */
  public Row decode(ByteInput value) {
    return decode(WireFormat.readSchemaId(value), value, null);
  }

  /**
   * Decodes an Avro body.
   *
   * @param absentColumns the indexes, in the writer schema, of the columns that are absent rather
   *     than null
   */
  public Row decode(int schemaId, ByteInput body, @Nullable BitSet absentColumns) {
    if (schemaId != lastSchemaId) {
      lastMapping =
          mappingsBySchemaId.computeIfAbsent(schemaId, id -> createMapping(registry.getSchema(id)));
      lastSchemaId = schemaId;
    }
    return lastMapping.readRow(body, absentColumns);
  }

  private SchemaMapping createMapping(Schema schema) {
    boolean isCurrentSchema = schema.equals(AvroSchemas.of(row.getTable()));
    return new SchemaMapping(
        isCurrentSchema ? row : new Row(AvroSchemas.toTableDefinition(schema)));
  }

  private final class SchemaMapping {
    private final Row writerRow;
    private final int[] writerColumnIndexes;

    SchemaMapping(Row writerRow) {
      this.writerRow = writerRow;
      writerColumnIndexes =
          row.getTable().columns().stream()
              .mapToInt(c -> writerRow.getTable().indexOf(c.name()))
              .toArray();
    }

    Row readRow(ByteInput body, @Nullable BitSet absentColumns) {
      AvroBody.read(body, writerRow);
      if (absentColumns != null) {
        absentColumns.stream().forEach(writerRow::setAbsent);
      }
      if (writerRow != row) {
        for (int column = 0; column < writerColumnIndexes.length; column++) {
          if (writerColumnIndexes[column] < 0) {
            row.setAbsent(column);
          } else {
            row.copyColumn(column, writerRow, writerColumnIndexes[column]);
          }
        }
      }
      return row;
    }
  }
}
