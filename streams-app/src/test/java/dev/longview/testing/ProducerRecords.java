package dev.longview.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.registry.WriterSchema;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/** Encodes records as producers do. In schemas and values, an apostrophe stands for a quote. */
public final class ProducerRecords {
  private ProducerRecords() {}

  public static byte[] encodeJson(String json) {
    return json.replace('\'', '"').getBytes(UTF_8);
  }

  public static Schema parseAvroSchema(String schema) {
    return WriterSchema.createAvroParser().parse(schema.replace('\'', '"'));
  }

  /** Returns the schema of a record called {@code name}, given its fields' JSON. */
  public static String formatRecordSchema(String name, String... fields) {
    return "{'type': 'record', 'name': '%s', 'fields': [%s]}"
        .formatted(name, String.join(",", fields));
  }

  public static String formatField(String name, String type) {
    return "{'name': '%s', 'type': %s}".formatted(name, type);
  }

  /** Converts {@code value} from Avro's JSON encoding to its binary encoding. */
  public static byte[] encodeAvroBody(Schema schema, String value) {
    try {
      Object datum =
          new GenericDatumReader<>(schema)
              .read(null, DecoderFactory.get().jsonDecoder(schema, value.replace('\'', '"')));
      ByteArrayOutputStream body = new ByteArrayOutputStream();
      Encoder encoder = EncoderFactory.get().directBinaryEncoder(body, null);
      new GenericDatumWriter<>(schema).write(datum, encoder);
      return body.toByteArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Registers {@code schema} under a subject of its own, and encodes {@code value} with its id. */
  public static byte[] encodeAvro(SchemaRegistry registry, String schema, String value) {
    Schema parsedSchema = parseAvroSchema(schema);
    return addPrefix(registry.register(schema, parsedSchema), encodeAvroBody(parsedSchema, value));
  }

  public static byte[] addPrefix(int schemaId, byte[] body) {
    return ByteBuffer.allocate(WireFormat.PREFIX_BYTES + body.length)
        .put((byte) 0)
        .putInt(schemaId)
        .put(body)
        .array();
  }
}
