package dev.longview.schema.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.UnknownSchemaException;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.RandomTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class RowDecoderTest {
  @Property(seed = "6", tries = 100)
  void decodesEarlierSchemasIntoCurrentColumns(@ForAll long seed) {
    Random random = new Random(seed);
    RandomTables generator = new RandomTables(random.nextLong());
    LocalSchemaRegistry registry = new LocalSchemaRegistry();
    TableDefinition table = generator.createTable(ColumnType.values());
    List<Row> rows = new ArrayList<>();
    for (int change = 0; change < 4; change++) {
      List<Column> columns = new ArrayList<>(table.columns());
      columns.removeIf(column -> !column.required() && random.nextInt(4) == 0);
      columns.add(generator.createOptionalColumn("added" + change));
      Collections.shuffle(columns, random);
      table = TableDefinition.of(table.name(), columns, table.primaryKey(), table.mergeRule());
      registry.register("subject", AvroSchemas.of(table));
      rows.addAll(List.of(generator.createRow(table), generator.createRow(table)));
    }
    Collections.shuffle(rows, random);
    RowDecoder decoder = new RowDecoder(table, registry);

    for (Row row : rows) {
      Map<String, Object> expected = row.toMap();
      expected.keySet().retainAll(table.columns().stream().map(Column::name).toList());
      int schemaId = registry.register("subject", AvroSchemas.of(row.getTable()));

      assertThat(decoder.decode(WireFormat.encode(schemaId, row)).toMap()).isEqualTo(expected);
    }
  }

  @Test
  void throwsOnUnknownSchemaId() {
    RowDecoder decoder = new RowDecoder(BuiltInTables.JOBS, new LocalSchemaRegistry());
    byte[] value = WireFormat.encode(258, new Row(BuiltInTables.JOBS).with("JobID", 1));

    assertThat(value).startsWith(0, 0, 0, 1, 2, 2);
    assertThatThrownBy(() -> decoder.decode(value))
        .isInstanceOf(UnknownSchemaException.class)
        .hasMessageContaining("258");
  }
}
