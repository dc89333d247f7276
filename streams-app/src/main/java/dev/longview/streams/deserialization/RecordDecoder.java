package dev.longview.streams.deserialization;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.parse.CellParser;
import dev.longview.schema.parse.JsonRowParser;
import dev.longview.schema.parse.JsonTypes;
import dev.longview.schema.parse.ParsedRecord;
import dev.longview.schema.registry.SchemaId;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.registry.UnknownSchemaException;
import dev.longview.schema.registry.WriterSchema;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.Topics;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the keys or the values of an input topic into rows of one table definition, whatever
 * their framing and format. Not thread-safe.
 */
final class RecordDecoder {

  private final String schemaHeader;
  private final Function<SchemaId, WriterSchema> schemaLookup;
  private final ZoneId zone;
  private final ParsedRecord result;
  private final JsonRowParser jsonParser;
  private final Map<SchemaId, Consumer<ByteInput>> decodersBySchemaId = new HashMap<>();
  private final ByteInput input = new ByteInput();

  static RecordDecoder createForValues(
      TableDefinition table, Topics topics, SchemaRegistry registry, ZoneId zone) {
    return new RecordDecoder(table, false, topics, registry, zone);
  }

  static RecordDecoder createForKeys(
      TableDefinition table, Topics topics, SchemaRegistry registry, ZoneId zone) {
    return new RecordDecoder(table, true, topics, registry, zone);
  }

  private RecordDecoder(
      TableDefinition table, boolean isKey, Topics topics, SchemaRegistry registry, ZoneId zone) {
    schemaHeader = isKey ? WireFormat.KEY_SCHEMA_HEADER : WireFormat.VALUE_SCHEMA_HEADER;
    String subject = topics.getInputTopic(table.name()) + (isKey ? "-key" : "-value");
    schemaLookup =
        id -> registry.getWriterSchema(id, subject, topics.getSchemaSubject(table.name()));
    this.zone = zone;
    result = new ParsedRecord(table);
    jsonParser = new JsonRowParser(result, new CellParser(zone, null));
  }

  /**
   * Returns a result that the next call reuses.
   *
   * @throws InvalidRowException if the framing or the structure of {@code bytes} is invalid
   */
  ParsedRecord decode(byte[] bytes, Headers headers) {
    input.wrap(bytes, 0, bytes.length);
    SchemaId schemaId = readSchemaId(headers);
    if (schemaId == null) {
      jsonParser.parseRecord(input, JsonTypes.PLAIN);
      return result;
    }
    Consumer<ByteInput> decoder = decodersBySchemaId.get(schemaId);
    if (decoder == null) {
      try {
        decoder = createDecoder(schemaLookup.apply(schemaId));
      } catch (UnknownSchemaException e) {
        decodeWithoutSchema(e);
        return result;
      }
      decodersBySchemaId.put(schemaId, decoder);
    }
    decoder.accept(input);
    return result;
  }

  /** Like {@link #decode}, but returns the values that precede an error instead of throwing it. */
  ParsedRecord decodeValidValues(byte[] bytes, Headers headers) {
    result.clear();
    try {
      return decode(bytes, headers);
    } catch (InvalidRowException e) {
      return result;
    }
  }

  /** Reads the id from the header or else the prefix, as Confluent's deserializers do. */
  private @Nullable SchemaId readSchemaId(Headers headers) {
    Header header = headers.lastHeader(schemaHeader);
    if (header == null || header.value() == null) {
      return WireFormat.tryReadSchemaId(input);
    }
    SchemaId schemaId = WireFormat.tryReadSchemaId(new ByteInput(header.value()));
    if (schemaId == null) {
      throw new InvalidRowException("its header " + schemaHeader + " holds no schema id or GUID");
    }
    return schemaId;
  }

  private Consumer<ByteInput> createDecoder(WriterSchema writerSchema) {
    return switch (writerSchema) {
      case WriterSchema.AvroSchema avro -> new AvroRowDecoder(result, avro.schema(), zone)::read;
      case WriterSchema.JsonSchema json -> {
        JsonTypes types = JsonTypes.fromJsonSchema(json.schema());
        yield in -> jsonParser.parseRecord(in, types);
      }
    };
  }

  /** JSON can be read without its schema, except for the values that have a logical type. */
  private void decodeWithoutSchema(UnknownSchemaException cause) {
    if (!input.hasRemaining() || input.getArray()[input.getPosition()] != '{') {
      throw new InvalidRowException("its schema is unavailable. " + cause.getMessage());
    }
    jsonParser.parseRecord(input, JsonTypes.UNKNOWN);
  }
}
