package dev.longview.connect;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;

/**
 * Decodes history records into Connect structs, using only the schema registry. Not thread-safe:
 * each task has its own instance.
 */
final class HistoryRecordDecoder {
  private final SchemaRegistry registry;
  private final ConverterSettings settings;
  private final Map<String, KeyReader> keyReadersByTopic = new HashMap<>();
  private final Map<Integer, ValueReader> valueReadersBySchemaId = new HashMap<>();
  private final ByteInput input = new ByteInput();

  private record KeyReader(KeyCodec codec, Row row, StructLayout layout) {}

  private record ValueReader(Row row, StructLayout layout) {}

  HistoryRecordDecoder(SchemaRegistry registry, ConverterSettings settings) {
    this.registry = registry;
    this.settings = settings;
  }

  Struct decodeKey(String topic, byte[] key) {
    KeyReader reader = keyReadersByTopic.computeIfAbsent(topic, this::createKeyReader);
    reader.codec().read(input.wrap(key, 0, key.length), reader.row());
    checkInputConsumed();
    return reader.layout().toStruct(reader.row());
  }

  Struct decodeValue(byte[] value) {
    if (!WireFormat.isFramed(value)) {
      throw new DataException("The value is not in Confluent's wire format.");
    }
    int schemaId = WireFormat.readSchemaId(input.wrap(value, 0, value.length));
    ValueReader reader = valueReadersBySchemaId.computeIfAbsent(schemaId, this::createValueReader);
    AvroBody.read(input, reader.row());
    checkInputConsumed();
    return reader.layout().toStruct(reader.row());
  }

  // A record key has no schema id. A table's primary key never changes, so any schema version of
  // the table can decode it.
  private KeyReader createKeyReader(String topic) {
    TableDefinition table = toTableDefinition(registry.getLatestSchema(topic + "-value"));
    return new KeyReader(new KeyCodec(table), new Row(table), StructLayout.ofKey(table, settings));
  }

  private ValueReader createValueReader(int schemaId) {
    TableDefinition table = toTableDefinition(registry.getSchema(schemaId));
    return new ValueReader(new Row(table), StructLayout.ofValue(table, settings));
  }

  private static TableDefinition toTableDefinition(Schema schema) {
    if (schema.getObjectProp(AvroSchemas.PRIMARY_KEY_PROPERTY) == null) {
      throw new DataException(schema.getFullName() + " is not the schema of a history topic.");
    }
    return AvroSchemas.toTableDefinition(schema);
  }

  private void checkInputConsumed() {
    if (input.hasRemaining()) {
      throw new DataException("The record has trailing bytes after its table's last column.");
    }
  }
}
