package dev.longview.connect;

import static dev.longview.schema.table.BuiltInTables.CLICKS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.LongviewException;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.SchemaId;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.registry.WriterSchema;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.errors.RetriableException;
import org.junit.jupiter.api.Test;

class LongviewConverterTest {
  private static final String TOPIC = "history.things";
  private static final Instant TIMESTAMP = Instant.parse("2024-03-10T08:30:00.123Z");
  private static final TableDefinition ALL_TYPES_TABLE =
      TableDefinition.of(
          "things",
          List.of(
              Column.required("name", ColumnType.STRING),
              Column.required("count", ColumnType.LONG),
              new Column("price", ColumnType.DECIMAL, 2, false, false, null),
              Column.optional("ratio", ColumnType.DOUBLE),
              Column.optional("flag", ColumnType.BOOLEAN),
              Column.optional("day", ColumnType.DATE),
              Column.required("at", ColumnType.TIMESTAMP)),
          List.of("count", "name"),
          MergeRule.ofLowest("at"));

  private final LocalSchemaRegistry registry = new LocalSchemaRegistry();
  private final Row sampleRow =
      new Row(ALL_TYPES_TABLE)
          .with("name", "a\0b")
          .with("count", -7)
          .with("price", new BigDecimal("19.9"))
          .with("ratio", 0.25)
          .with("flag", true)
          .with("day", LocalDate.of(1969, 12, 31))
          .with("at", TIMESTAMP);

  @Test
  void convertsEveryColumnTypeToConnectType() {
    Struct value = convertToStruct(createConverter(false, Map.of()), encodeValue(sampleRow));

    value.validate();
    assertThat(value.schema().fields())
        .map(value::get)
        .containsExactly(
            "a\0b",
            -7L,
            new BigDecimal("19.90"),
            0.25,
            true,
            Date.from(Instant.parse("1969-12-31T00:00:00Z")),
            Date.from(TIMESTAMP));
  }

  @Test
  void appliesZonedTimestampAndNulReplacementOptions() {
    Map<String, String> options = Map.of("timestamps.zoned", "true", "nul.replacement", "?");
    Struct value = convertToStruct(createConverter(false, options), encodeValue(sampleRow));
    Struct key =
        convertToStruct(
            createConverter(true, options), new KeyCodec(ALL_TYPES_TABLE).encode(sampleRow));

    assertThat(value.get("at")).isEqualTo("2024-03-10T08:30:00.123Z");
    assertThat(value.schema().field("at").schema().name())
        .isEqualTo("io.debezium.time.ZonedTimestamp");
    assertThat(value.get("name")).isEqualTo(key.get("name")).isEqualTo("a?b");
  }

  @Test
  void decodesKeyUsingValueSubjectOfTopic() {
    Row click = new Row(CLICKS).with("EventDate", TIMESTAMP).with("URL", "https://example.com/");
    List.of("JobID", "ListID", "BatchID", "SubscriberID").forEach(id -> click.with(id, 5000));
    Struct value = convertToStruct(createConverter(false, Map.of()), encodeValue(click.complete()));
    Struct key =
        convertToStruct(createConverter(true, Map.of()), new KeyCodec(CLICKS).encode(click));

    assertThat(key.schema().fields()).map(Field::name).isEqualTo(CLICKS.primaryKey());
    assertThat(CLICKS.primaryKey()).allMatch(name -> key.get(name).equals(value.get(name)));
  }

  @Test
  void convertsTombstoneToNull() {
    assertThat(convertToStruct(createConverter(false, Map.of()), null)).isNull();
  }

  @Test
  void throwsDataExceptionForInvalidRecords() {
    LongviewConverter valueConverter = createConverter(false, Map.of());
    byte[] validValue = encodeValue(sampleRow);
    int foreignSchemaId =
        registry.register("other", SchemaBuilder.record("r").fields().endRecord());

    for (byte[] invalidValue :
        List.of(
            new byte[] {'{', '}'},
            new byte[] {0, 0, 0, 0, 99},
            new byte[] {0, 0, 0, 0, (byte) foreignSchemaId},
            Arrays.copyOf(validValue, validValue.length - 1),
            Arrays.copyOf(validValue, validValue.length + 1))) {
      assertThatThrownBy(() -> convertToStruct(valueConverter, invalidValue))
          .isInstanceOf(DataException.class);
    }
  }

  @Test
  void throwsRetriableExceptionOnRegistryOutage() {
    LongviewConverter converter = new LongviewConverter();
    converter.configure(createSettings(Map.of()), new UnavailableRegistry(), false);

    assertThatThrownBy(() -> convertToStruct(converter, encodeValue(sampleRow)))
        .isInstanceOf(RetriableException.class);
  }

  private byte[] encodeValue(Row row) {
    return WireFormat.encode(
        registry.register(TOPIC + "-value", AvroSchemas.of(row.getTable())), row);
  }

  private LongviewConverter createConverter(boolean isKey, Map<String, String> options) {
    LongviewConverter converter = new LongviewConverter();
    converter.configure(createSettings(options), registry, isKey);
    return converter;
  }

  private static ConverterSettings createSettings(Map<String, String> options) {
    Map<String, String> properties = new HashMap<>(options);
    properties.put("schema.registry.url", "http://unused.invalid");
    return new ConverterSettings(properties);
  }

  private static Struct convertToStruct(LongviewConverter converter, byte[] data) {
    return (Struct) converter.toConnectData(TOPIC, data).value();
  }

  private static final class UnavailableRegistry implements SchemaRegistry {
    @Override
    public int register(String subject, Schema schema) {
      throw new LongviewException("down");
    }

    @Override
    public Schema getSchema(int id) {
      throw new LongviewException("down");
    }

    @Override
    public WriterSchema getWriterSchema(SchemaId id, String subject, String probeSubject) {
      throw new LongviewException("down");
    }

    @Override
    public Schema getLatestSchema(String subject) {
      throw new LongviewException("down");
    }
  }
}
