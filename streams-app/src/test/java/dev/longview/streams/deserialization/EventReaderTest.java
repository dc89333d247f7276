package dev.longview.streams.deserialization;

import static dev.longview.testing.ProducerRecords.addPrefix;
import static dev.longview.testing.ProducerRecords.encodeAvro;
import static dev.longview.testing.ProducerRecords.encodeAvroBody;
import static dev.longview.testing.ProducerRecords.encodeJson;
import static dev.longview.testing.ProducerRecords.formatField;
import static dev.longview.testing.ProducerRecords.formatRecordSchema;
import static dev.longview.testing.ProducerRecords.parseAvroSchema;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.config.SettingsFile;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.WriterSchema;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.Topics;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventReaderTest {
  private static final TableDefinition ORDERS =
      SettingsFile.parse(
              """
              tables:
                orders:
                  columns: {id: string, customer: string, amount: decimal(2), qty: long, ordered: date, paid_at: timestamp}
                  identity: [id]
              """)
          .getTable("orders")
          .definition();
  private static final Instant TIME = Instant.parse("2026-01-15T21:04:07Z");
  private static final long WALL_CLOCK_MILLIS =
      Instant.parse("2026-01-15T15:04:07Z").toEpochMilli();
  private static final Map<String, Object> ORDER =
      Map.of(
          "id",
          "A1",
          "amount",
          new BigDecimal("1234.50"),
          "ordered",
          LocalDate.of(2026, 1, 15),
          "paid_at",
          TIME);
  private static final String ID_FIELD = formatField("id", "'string'");

  private final LocalSchemaRegistry registry = new LocalSchemaRegistry();
  private final EventReader reader =
      new EventReader(ORDERS, new Topics("longview."), registry, ZoneId.of("America/Chicago"));

  @ParameterizedTest
  @ValueSource(strings = {"BASE64", "NUMERIC"})
  @SuppressWarnings("JavaUtilDate") // Connect's time types are java.util.Date.
  void readsLogicalTypesThatJsonConverterWrites(String decimalFormat) {
    Struct order =
        new Struct(
            SchemaBuilder.struct()
                .field("id", SchemaBuilder.string().build())
                .field("amount", Decimal.schema(3))
                .field("ordered", org.apache.kafka.connect.data.Date.SCHEMA)
                .field("paidAt", org.apache.kafka.connect.data.Timestamp.SCHEMA)
                .build());
    order
        .put("id", "A1")
        .put("amount", new BigDecimal("1234.500"))
        .put("ordered", java.util.Date.from(Instant.parse("2026-01-15T00:00:00Z")))
        .put("paidAt", java.util.Date.from(TIME));

    assertThat(readRow(convertToJson(order, Map.of("decimal.format", decimalFormat))))
        .isEqualTo(ORDER);
  }

  @Test
  void readsDebeziumEnvelopeThatJsonConverterWrites() {
    assertThat(readRow(convertToJson(createChangeEvent(), Map.of()))).isEqualTo(ORDER);
  }

  @Test
  void rejectsZonelessNumberOfChangeEventWithoutSchema() {
    assertThatThrownBy(() ->
            readRow(
                encodeJson(
                    "{'after': {'id': 'A1', 'paid_at': %d}, 'op': 'c'}"
                        .formatted(WALL_CLOCK_MILLIS))))
        .hasMessageStartingWith("paid_at is a number whose unit and zone no schema declares");
    assertThatThrownBy(
            () -> readRow(convertToJson(createChangeEvent(), Map.of("schemas.enable", false))))
        .isInstanceOf(InvalidRowException.class);
    assertThat(readRow(encodeJson("{'after': {'id': 'A1', 'qty': 1768489447000}, 'op': 'c'}")))
        .containsEntry("qty", 1768489447000L);
  }

  @Test
  void readsAvroDecimalsAndIsoTimesOfDebezium() {
    String schema =
        formatRecordSchema(
            "my-server.shop.Value",
            ID_FIELD,
            formatField(
                "amount",
                formatRecordSchema(
                    "io.debezium.data.VariableScaleDecimal",
                    formatField("scale", "'int'"),
                    formatField("value", "'bytes'"))),
            formatField(
                "ordered", "{'type': 'string', 'connect.name': 'io.debezium.time.IsoDate'}"),
            formatField(
                "paid_at", "{'type': 'string', 'connect.name': 'io.debezium.time.IsoTimestamp'}"));
    // The characters 0 and 9 are the bytes of 12345.
    String value =
        "{'id': 'A1', 'amount': {'scale': %d, 'value': '09'}, 'ordered': '2026-01-15Z', 'paid_at': '2026-01-15T15:04:07Z'}";

    assertThat(readRow(encodeAvro(registry, schema, value.formatted(1)))).isEqualTo(ORDER);
    assertThatThrownBy(
            () -> readRow(encodeAvro(registry, schema, value.formatted(Integer.MIN_VALUE))))
        .hasMessage("amount is a decimal whose length or scale is out of range");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'long'                                                     | 1768511047          | not a plausible
          {'type': 'long', 'logicalType': 'local-timestamp-millis'} | 1772937000000       | clocks skipped
          {'type': 'long', 'logicalType': 'timestamp-millis'}       | 9223372036854775807 | paid_at
          {'type': 'long', 'logicalType': 'time-micros'}            | 1                   | is an Avro time-micros
          """)
  void rejectsAvroTimeThatFileWouldReject(String type, long value, String expectedReason) {
    byte[] record =
        encodeAvro(
            registry,
            formatRecordSchema("Order", formatField("paid_at", type)),
            "{'paid_at': %d}".formatted(value));

    assertThatThrownBy(() -> readRow(record))
        .isInstanceOf(InvalidRowException.class)
        .hasMessageContaining(expectedReason);
  }

  @Test
  void prefersExactNameAndRejectsEqualMatches() {
    String schema = formatRecordSchema("Order", formatField("_id", "'string'"), ID_FIELD);
    assertThat(readRow(encodeAvro(registry, schema, "{'_id': 'other', 'id': 'A1'}")))
        .isEqualTo(Map.of("id", "A1"));
    assertThat(readRow(encodeJson("{'_id': {'$oid': 'other'}, 'id': 'A1', 'i-d': 'other'}")))
        .isEqualTo(Map.of("id", "A1"));

    String ambiguousSchema = formatRecordSchema("Order", formatField("ID", "'string'"), ID_FIELD);
    assertThatThrownBy(
            () -> readRow(encodeAvro(registry, ambiguousSchema, "{'ID': 'a', 'id': 'b'}")))
        .hasMessage("id is given twice");
  }

  @Test
  void readsRowThatHasEnvelopeNamesAmongItsFields() {
    assertThat(readRow(encodeJson("{'op': 'd', 'before': {'id': 'other'}, 'id': 'A1'}")))
        .isEqualTo(Map.of("id", "A1"));
    assertThat(readRow(encodeJson("{'schema': {}, 'payload': {'id': 'other'}, 'id': 'A1'}")))
        .isEqualTo(Map.of("id", "A1"));
  }

  @Test
  void readsJsonFramedWithJsonSchema() {
    String schema =
        """
        {'type': 'object', 'definitions': {'day': {'type': 'integer', 'title': 'io.debezium.time.Date'}},
         'properties': {
          'id': {'type': 'string', 'title': 'date'},
          'amount': {'type': 'string', 'title': 'org.apache.kafka.connect.data.Decimal', 'connect.parameters': {'scale': '1'}},
          'ordered': {'$ref': '#/definitions/day'},
          'paid_at': {'oneOf': [{'type': 'null'}, {'type': 'integer', 'title': 'io.debezium.time.Timestamp'}]}}}
        """;
    int id =
        registry.addVersion("orders", WriterSchema.parse("JSON", schema.replace('\'', '"'))).id();
    String order =
        "{'id': 'A1', 'amount': 'MDk=', 'ordered': 20468, 'paid_at': %d}"
            .formatted(WALL_CLOCK_MILLIS);

    assertThat(readRow(addPrefix(id, encodeJson(order)))).isEqualTo(ORDER);
  }

  @Test
  void readsFramedJsonWithUnknownSchemaUnlessItsTimeIsNumeric() {
    assertThat(
            readRow(addPrefix(99, encodeJson("{'id': 'A1', 'paid_at': '2026-01-15T21:04:07Z'}"))))
        .containsEntry("paid_at", TIME);
    assertThatThrownBy(
            () -> readRow(addPrefix(99, encodeJson("{'id': 'A1', 'paid_at': 1768511047000}"))))
        .hasMessageContaining("no schema declares");
  }

  @Test
  void readsIdOrGuidFromHeaderOrPrefix() {
    Schema schema = parseAvroSchema(formatRecordSchema("Order", ID_FIELD));
    byte[] body = encodeAvroBody(schema, "{'id': 'A1'}");
    UUID guid = LocalSchemaRegistry.computeGuid(new WriterSchema.AvroSchema(schema));
    byte[] idBytes = addPrefix(registry.register("orders", schema), new byte[0]);
    byte[] guidBytes =
        ByteBuffer.allocate(17)
            .put((byte) 1)
            .putLong(guid.getMostSignificantBits())
            .putLong(guid.getLeastSignificantBits())
            .array();

    for (byte[] schemaId : List.of(idBytes, guidBytes)) {
      byte[] prefixed =
          ByteBuffer.allocate(schemaId.length + body.length).put(schemaId).put(body).array();
      assertThat(readRow(prefixed)).isEqualTo(Map.of("id", "A1"));
      assertThat(readRow(prefixed, createSchemaHeader(null))).isEqualTo(Map.of("id", "A1"));
      assertThat(readRow(body, createSchemaHeader(schemaId))).isEqualTo(Map.of("id", "A1"));
    }
    assertThatThrownBy(() -> readRow(body, createSchemaHeader(new byte[] {2})))
        .hasMessageContaining("holds no schema id or GUID");
  }

  private static Headers createSchemaHeader(byte @Nullable [] value) {
    return new RecordHeaders().add(WireFormat.VALUE_SCHEMA_HEADER, value);
  }

  private static Struct createChangeEvent() {
    Struct amount =
        new Struct(
            SchemaBuilder.struct()
                .name("io.debezium.data.VariableScaleDecimal")
                .field("scale", SchemaBuilder.int32().build())
                .field("value", SchemaBuilder.bytes().build())
                .build());
    amount.put("scale", 1).put("value", BigInteger.valueOf(12345).toByteArray());
    Struct order =
        new Struct(
            SchemaBuilder.struct()
                .optional()
                .field("id", SchemaBuilder.string().build())
                .field("customer", SchemaBuilder.string().build())
                .field("amount", amount.schema())
                .field("ordered", SchemaBuilder.int32().name("io.debezium.time.Date").build())
                .field(
                    "paid_at", SchemaBuilder.int64().name("io.debezium.time.NanoTimestamp").build())
                .build());
    order
        .put("id", "A1")
        .put("customer", "__debezium_unavailable_value")
        .put("amount", amount)
        .put("ordered", 20468)
        .put("paid_at", WALL_CLOCK_MILLIS * 1_000_000);
    Struct event =
        new Struct(
            SchemaBuilder.struct()
                .field("before", order.schema())
                .field("after", order.schema())
                .field("op", SchemaBuilder.string().build())
                .field("ts_ms", SchemaBuilder.int64().optional().build())
                .build());
    return event.put("after", order).put("op", "u");
  }

  private static byte[] convertToJson(Struct value, Map<String, ?> settings) {
    try (JsonConverter converter = new JsonConverter(false)) {
      converter.configure(settings, false);
      return converter.fromConnectData("orders", value.schema(), value);
    }
  }

  private Map<String, Object> readRow(byte[] value) {
    return readRow(value, new RecordHeaders());
  }

  private Map<String, Object> readRow(byte[] value, Headers headers) {
    return requireNonNull(reader.readRow(value, headers)).toMap();
  }
}
