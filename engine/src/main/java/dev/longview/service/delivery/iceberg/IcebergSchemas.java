package dev.longview.service.delivery.iceberg;

import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Maps Longview's columns to Iceberg's. Every Iceberg column is optional. */
final class IcebergSchemas {
  private IcebergSchemas() {}

  /** Returns the schema of the visible columns. A catalog assigns its own field ids. */
  static Schema toSchema(TableDefinition table) {
    List<Types.NestedField> fields = new ArrayList<>();
    for (Column column : table.listVisibleColumns()) {
      fields.add(Types.NestedField.optional(fields.size() + 1, column.name(), toType(column)));
    }
    return new Schema(fields);
  }

  /** Whether {@code newSchema} has every column of {@code oldSchema}, with the same type. */
  static boolean keepsColumns(Schema oldSchema, Schema newSchema) {
    return oldSchema.columns().stream()
        .allMatch(field -> field.type().equals(newSchema.findType(field.name())));
  }

  static List<String> listAddedColumns(Schema oldSchema, Schema newSchema) {
    return listNames(newSchema).stream().filter(name -> oldSchema.findField(name) == null).toList();
  }

  static List<String> listNames(Schema schema) {
    return schema.columns().stream().map(Types.NestedField::name).toList();
  }

  /** Adds the columns that {@code oldSchema} lacks, and applies the order of {@code newSchema}. */
  static void evolveSchema(UpdateSchema update, Schema oldSchema, Schema newSchema) {
    listAddedColumns(oldSchema, newSchema)
        .forEach(name -> update.addColumn(name, newSchema.findType(name)));
    listNames(newSchema).reversed().forEach(update::moveFirst);
    update.commit();
  }

  private static Type toType(Column column) {
    return switch (column.getStoredType()) {
      case STRING -> Types.StringType.get();
      case LONG -> Types.LongType.get();
      case DECIMAL -> Types.DecimalType.of(ColumnType.DECIMAL_PRECISION, column.scale());
      case DOUBLE -> Types.DoubleType.get();
      case BOOLEAN -> Types.BooleanType.get();
      case DATE -> Types.DateType.get();
      case TIMESTAMP -> Types.TimestampType.withZone();
    };
  }
}
