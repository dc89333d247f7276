package dev.longview.connect;

import dev.longview.common.errors.LongviewException;
import dev.longview.schema.registry.RestSchemaRegistry;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.registry.UnknownSchemaException;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.errors.RetriableException;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;

/**
 * Converts the keys and values of history topics to structs for sink connectors. A tombstone stays
 * null, which sinks treat as a delete.
 *
 * <p>A registry outage throws {@link RetriableException}, and only an undecodable record throws
 * {@link DataException}, so a sink that skips bad records doesn't immediately skip records during
 * an outage.
 */
public final class LongviewConverter implements Converter, Versioned {
  // Debezium's sink fails on a null value without a schema if it has not yet created its table.
  private static final SchemaAndValue TOMBSTONE =
      new SchemaAndValue(
          SchemaBuilder.struct().name("dev.longview.Tombstone").optional().build(), null);

  private @Nullable HistoryRecordDecoder recordDecoder;
  private boolean convertsKeys;

  @Override
  public void configure(Map<String, ?> configs, boolean isKey) {
    ConverterSettings settings = new ConverterSettings(configs);
    configure(settings, new RestSchemaRegistry(settings.createRegistrySettings()), isKey);
  }

  void configure(ConverterSettings settings, SchemaRegistry registry, boolean isKey) {
    recordDecoder = new HistoryRecordDecoder(registry, settings);
    convertsKeys = isKey;
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte @Nullable [] data) {
    if (data == null) {
      return convertsKeys ? SchemaAndValue.NULL : TOMBSTONE;
    }
    HistoryRecordDecoder decoder =
        Objects.requireNonNull(recordDecoder, "configure() must be called before toConnectData()");
    try {
      Struct struct = convertsKeys ? decoder.decodeKey(topic, data) : decoder.decodeValue(data);
      return new SchemaAndValue(struct.schema(), struct);
    } catch (UnknownSchemaException | IndexOutOfBoundsException e) {
      throw new DataException(
          "A %s of %s is not Longview history: %s"
              .formatted(convertsKeys ? "key" : "value", topic, e.getMessage()),
          e);
    } catch (LongviewException e) {
      throw new RetriableException(e.getMessage(), e);
    }
  }

  /** Always throws: a record that bypassed deduplication would corrupt the history. */
  @Override
  public byte[] fromConnectData(String topic, Schema schema, Object value) {
    throw new DataException(
        "Only Longview writes history. Have a source connector write to a table's input topic,"
            + " with an Avro converter or with JsonConverter and schemas.enable=false.");
  }

  @Override
  public ConfigDef config() {
    return ConverterSettings.DEFINITION;
  }

  @Override
  public String version() {
    return Objects.requireNonNullElse(getClass().getPackage().getImplementationVersion(), "0");
  }
}
