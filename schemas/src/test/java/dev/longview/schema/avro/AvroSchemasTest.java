package dev.longview.schema.avro;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.RandomTables;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.avro.Schema;
import org.apache.avro.SchemaFormatter;
import org.junit.jupiter.api.Test;

class AvroSchemasTest {
  private static final Path PUBLISHED_SCHEMA_DIRECTORY = Path.of("avro");

  @Test
  void matchesPublishedSchemaFiles() throws IOException {
    for (TableDefinition table : BuiltInTables.ALL) {
      Path file = PUBLISHED_SCHEMA_DIRECTORY.resolve(table.name() + ".avsc");
      if (Boolean.getBoolean("avro.rewrite")) {
        Files.writeString(
            file, SchemaFormatter.format("json/pretty", AvroSchemas.of(table)) + "\n");
      }

      assertThat(new Schema.Parser().parse(file.toFile()))
          .as("%s; after a deliberate change, run the tests with -Davro.rewrite=true", file)
          .isEqualTo(AvroSchemas.of(table));
    }
    assertThat(PUBLISHED_SCHEMA_DIRECTORY.toFile().list()).hasSameSizeAs(BuiltInTables.ALL);
  }

  @Property(seed = "7", tries = 200)
  void roundTripsTableThroughSchemaText(@ForAll long seed) {
    TableDefinition table = new RandomTables(seed).createTable(ColumnType.values());
    Schema parsed = new Schema.Parser().parse(AvroSchemas.of(table).toString());

    assertThat(AvroSchemas.toTableDefinition(parsed)).isEqualTo(table);
  }
}
