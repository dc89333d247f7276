package dev.longview.connect;

import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import java.util.List;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.jspecify.annotations.Nullable;

/** Maps a subset of a table's columns to a Connect struct. */
final class StructLayout {
  private static final String ZONED_TIMESTAMP = "io.debezium.time.ZonedTimestamp";
  private static final String PRECISION_PARAMETER = "connect.decimal.precision";

  private final boolean zonedTimestamps;
  private final @Nullable String nulReplacement;
  private final int[] columnIndexes;
  private final Schema schema;
  private final Field[] fields;

  private StructLayout(
      TableDefinition table,
      String nameSuffix,
      List<String> columnNames,
      ConverterSettings settings) {
    zonedTimestamps = settings.usesZonedTimestamps();
    nulReplacement = settings.getNulReplacement();
    columnIndexes = columnNames.stream().mapToInt(table::indexOf).toArray();
    SchemaBuilder struct =
        SchemaBuilder.struct().name("dev.longview." + table.name() + "." + nameSuffix);
    for (String name : columnNames) {
      SchemaBuilder type = createFieldSchema(table.getColumn(name));
      // A sink whose first record is a delete creates its table from the key schema only, and can
      // add only optional columns afterwards.
      struct.field(name, (table.primaryKey().contains(name) ? type : type.optional()).build());
    }
    schema = struct.build();
    fields = schema.fields().toArray(Field[]::new);
  }

  static StructLayout ofKey(TableDefinition table, ConverterSettings settings) {
    return new StructLayout(table, "Key", table.primaryKey(), settings);
  }

  static StructLayout ofValue(TableDefinition table, ConverterSettings settings) {
    List<String> columnNames = table.listExternalColumns().stream().map(Column::name).toList();
    return new StructLayout(table, "Value", columnNames, settings);
  }

  Struct toStruct(Row row) {
    Struct struct = new Struct(schema);
    for (int fieldIndex = 0; fieldIndex < fields.length; fieldIndex++) {
      if (!row.isNull(columnIndexes[fieldIndex])) {
        struct.put(fields[fieldIndex], convertValue(row, columnIndexes[fieldIndex]));
      }
    }
    return struct;
  }

  private SchemaBuilder createFieldSchema(Column column) {
    return switch (column.getStoredType()) {
      case STRING -> SchemaBuilder.string();
      case LONG -> SchemaBuilder.int64();
      case DECIMAL ->
          Decimal.builder(column.scale())
              .parameter(PRECISION_PARAMETER, Integer.toString(ColumnType.DECIMAL_PRECISION));
      case DOUBLE -> SchemaBuilder.float64();
      case BOOLEAN -> SchemaBuilder.bool();
      case DATE -> Date.builder();
      case TIMESTAMP ->
          zonedTimestamps ? SchemaBuilder.string().name(ZONED_TIMESTAMP) : Timestamp.builder();
    };
  }

  private Object convertValue(Row row, int columnIndex) {
    long number = row.getLong(columnIndex);
    return switch (row.getType(columnIndex)) {
      case STRING ->
          nulReplacement == null
              ? row.getString(columnIndex)
              : row.getString(columnIndex).replace("\0", nulReplacement);
      case LONG -> number;
      case DECIMAL -> row.getDecimal(columnIndex);
      case DOUBLE -> row.getDouble(columnIndex);
      case BOOLEAN -> number != 0;
      case DATE -> Date.toLogical(Date.SCHEMA, (int) number);
      case TIMESTAMP ->
          zonedTimestamps
              ? Instant.ofEpochMilli(number).toString()
              : Timestamp.toLogical(Timestamp.SCHEMA, number);
    };
  }
}
