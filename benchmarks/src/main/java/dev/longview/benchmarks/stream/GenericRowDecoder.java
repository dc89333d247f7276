package dev.longview.benchmarks.stream;

import dev.longview.benchmarks.workload.Tables;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.table.TableDefinition;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** Decodes a table's input with Avro's fast generic reader, into one reused record. */
final class GenericRowDecoder {
  private final GenericDatumReader<GenericRecord> reader;
  private @Nullable BinaryDecoder decoder;
  private @Nullable GenericRecord record;

  GenericRowDecoder(TableDefinition table) {
    Schema schema = AvroSchemas.of(Tables.toInputTable(table));
    reader = new GenericDatumReader<>(schema, schema, new GenericData().setFastReaderEnabled(true));
  }

  GenericRecord read(byte[] value) {
    int prefixLength = WireFormat.PREFIX_BYTES;
    decoder =
        DecoderFactory.get()
            .binaryDecoder(value, prefixLength, value.length - prefixLength, decoder);
    try {
      record = reader.read(record, decoder);
      return record;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
