package dev.longview.schema.avro;

import dev.longview.common.errors.LongviewException;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/** The Avro schema of a table: one flat record, whose optional columns are unions with null. */
public final class AvroSchemas {
  /** The schema property that lists the primary key columns, so that a reader can decode keys. */
  public static final String PRIMARY_KEY_PROPERTY = "longview.identity";

  private static final String NAMESPACE = "dev.longview.history";

  private AvroSchemas() {}

  public static Schema of(TableDefinition table) {
    List<Schema.Field> fields = table.columns().stream().map(AvroSchemas::toField).toList();
    Schema record = Schema.createRecord(table.name(), null, NAMESPACE, false, fields);
    record.addProp(PRIMARY_KEY_PROPERTY, table.primaryKey());
    return record;
  }

  /**
   * The inverse of {@link #of}: returns a table with the stored columns and primary key of {@code
   * schema}.
   */
  public static TableDefinition toTableDefinition(Schema schema) {
    if (!(schema.getObjectProp(PRIMARY_KEY_PROPERTY) instanceof List<?> primaryKey)) {
      throw new LongviewException(schema.getFullName() + " is not the schema of a Longview table.");
    }
    return TableDefinition.of(
        schema.getName(),
        schema.getFields().stream().map(AvroSchemas::toColumn).toList(),
        primaryKey.stream().map(Object::toString).toList(),
        MergeRule.LAST_LOADED);
  }

  private static Column toColumn(Schema.Field field) {
    boolean required = !field.schema().isUnion();
    Schema valueSchema = required ? field.schema() : field.schema().getTypes().get(1);
    ColumnType type =
        switch (valueSchema.getType()) {
          case STRING -> ColumnType.STRING;
          case LONG ->
              valueSchema.getLogicalType() == null ? ColumnType.LONG : ColumnType.TIMESTAMP;
          case DOUBLE -> ColumnType.DOUBLE;
          case BOOLEAN -> ColumnType.BOOLEAN;
          case INT -> ColumnType.DATE;
          case BYTES -> ColumnType.DECIMAL;
          default -> throw new LongviewException("No Longview column has the type " + valueSchema);
        };
    int scale = valueSchema.getLogicalType() instanceof LogicalTypes.Decimal d ? d.getScale() : 0;
    return new Column(field.name(), type, scale, required, false, null);
  }

  private static Schema.Field toField(Column column) {
    Schema type = toValueSchema(column);
    if (column.required()) {
      return new Schema.Field(column.name(), type);
    }
    Schema nullable = Schema.createUnion(Schema.create(Schema.Type.NULL), type);
    return new Schema.Field(column.name(), nullable, null, JsonProperties.NULL_VALUE);
  }

  private static Schema toValueSchema(Column column) {
    return switch (column.getStoredType()) {
      case STRING -> Schema.create(Schema.Type.STRING);
      case LONG -> Schema.create(Schema.Type.LONG);
      case DOUBLE -> Schema.create(Schema.Type.DOUBLE);
      case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
      case DATE -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
      case TIMESTAMP -> LogicalTypes.timestampMillis().addToSchema(Schema.create(Schema.Type.LONG));
      case DECIMAL ->
          LogicalTypes.decimal(ColumnType.DECIMAL_PRECISION, column.scale())
              .addToSchema(Schema.create(Schema.Type.BYTES));
    };
  }
}
