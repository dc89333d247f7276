package dev.longview.schema.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.LongviewException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.Test;

class LocalSchemaRegistryTest {
  private static final Schema EMPTY_SCHEMA = SchemaBuilder.record("r").fields().endRecord();
  private static final Schema OPTIONAL_LONG_SCHEMA =
      SchemaBuilder.record("r").fields().optionalLong("a").endRecord();
  private static final Schema OPTIONAL_STRING_SCHEMA =
      SchemaBuilder.record("r").fields().optionalString("a").endRecord();
  private static final Schema REQUIRED_LONG_SCHEMA =
      SchemaBuilder.record("r").fields().requiredLong("b").endRecord();

  private final MapStorage storage = new MapStorage();
  private final LocalSchemaRegistry registry = new LocalSchemaRegistry(storage);

  @Test
  void assignsSameIdAcrossSubjects() {
    int id = registry.register("one", OPTIONAL_LONG_SCHEMA);

    assertThat(registry.register("one", OPTIONAL_LONG_SCHEMA)).isEqualTo(id);
    assertThat(registry.register("two", OPTIONAL_LONG_SCHEMA)).isEqualTo(id);
    assertThat(registry.listVersions("one")).hasSize(1);
  }

  @Test
  void rejectsDroppedColumnReaddedWithDifferentTypeAfterRestart() {
    registry.register("s", OPTIONAL_LONG_SCHEMA);
    registry.register("s", EMPTY_SCHEMA);

    assertThatThrownBy(() -> new LocalSchemaRegistry(storage).register("s", OPTIONAL_STRING_SCHEMA))
        .isInstanceOf(IncompatibleSchemaException.class)
        .hasMessageContaining("/fields/0/type");
  }

  @Test
  void checksDirectionOfEachCompatibilityLevel() {
    assertThat(
            Compatibility.BACKWARD.findIncompatibilities(
                OPTIONAL_STRING_SCHEMA, List.of(OPTIONAL_LONG_SCHEMA, EMPTY_SCHEMA)))
        .isEmpty();
    assertThat(
            Compatibility.BACKWARD.findIncompatibilities(
                REQUIRED_LONG_SCHEMA, List.of(EMPTY_SCHEMA)))
        .isNotEmpty();
    assertThat(
            Compatibility.FORWARD.findIncompatibilities(
                REQUIRED_LONG_SCHEMA, List.of(EMPTY_SCHEMA)))
        .isEmpty();
    assertThat(
            Compatibility.FORWARD.findIncompatibilities(
                EMPTY_SCHEMA, List.of(REQUIRED_LONG_SCHEMA)))
        .isNotEmpty();
    assertThat(
            Compatibility.FULL.findIncompatibilities(EMPTY_SCHEMA, List.of(REQUIRED_LONG_SCHEMA)))
        .isNotEmpty();
    assertThat(
            Compatibility.NONE.findIncompatibilities(
                OPTIONAL_STRING_SCHEMA, List.of(OPTIONAL_LONG_SCHEMA)))
        .isEmpty();
  }

  @Test
  void preservesIdsGuidsAndVersionsAcrossRestart() {
    int firstId = registry.register("s", OPTIONAL_LONG_SCHEMA);
    int secondId = registry.register("s", EMPTY_SCHEMA);
    LocalSchemaRegistry.Version jsonVersion =
        registry.addVersion("json", WriterSchema.parse("JSON", "{\"type\": \"string\"}"));

    LocalSchemaRegistry restarted = new LocalSchemaRegistry(storage);

    assertThat(restarted.listVersions("json")).containsExactly(jsonVersion);

    assertThat(restarted.listVersions("s")).isEqualTo(registry.listVersions("s"));
    assertThat(
            restarted.getWriterSchema(
                new SchemaId.Guid(
                    LocalSchemaRegistry.computeGuid(
                        new WriterSchema.AvroSchema(OPTIONAL_LONG_SCHEMA)))))
        .isEqualTo(new WriterSchema.AvroSchema(OPTIONAL_LONG_SCHEMA));
    assertThat(restarted.register("other", OPTIONAL_STRING_SCHEMA)).isNotIn(firstId, secondId);
  }

  @Test
  void doesNotExposeUnpersistedChanges() {
    storage.failWrites = true;

    assertThatThrownBy(
            () -> registry.addVersion("s", new WriterSchema.AvroSchema(OPTIONAL_LONG_SCHEMA)))
        .hasMessage("full");
    assertThatThrownBy(() -> registry.getSchema(1)).isInstanceOf(UnknownSchemaException.class);
    assertThat(registry.listSubjects()).isEmpty();
  }

  private static final class MapStorage implements LocalSchemaRegistry.Storage {
    private final Map<String, String> values = new HashMap<>();
    private boolean failWrites;

    @Override
    public Map<String, String> load() {
      return Map.copyOf(values);
    }

    @Override
    public void put(String key, String value) {
      if (failWrites) {
        throw new LongviewException("full");
      }
      values.put(key, value);
    }
  }
}
