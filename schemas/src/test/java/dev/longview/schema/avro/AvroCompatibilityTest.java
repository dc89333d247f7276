package dev.longview.schema.avro;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.bytes.ByteInput;
import dev.longview.common.bytes.ByteOutput;
import dev.longview.schema.table.AvroBody;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.RandomTables;
import dev.longview.schema.table.Row;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.Utf8;

/**
 * {@link AvroBody} implements Avro's encoding itself, for speed. These tests use the Avro library
 * as the reference implementation.
 */
class AvroCompatibilityTest {
  private final GenericData avro = new GenericData();

  AvroCompatibilityTest() {
    avro.addLogicalTypeConversion(new Conversions.DecimalConversion());
    avro.addLogicalTypeConversion(new TimeConversions.DateConversion());
    avro.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
  }

  @Property(seed = "4", tries = 300)
  void writesBytesThatAvroLibraryDecodes(@ForAll long seed) throws IOException {
    Row row = createRandomRow(seed);
    Schema schema = AvroSchemas.of(row.getTable());
    BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(encodeRow(row), null);

    GenericRecord record =
        new GenericDatumReader<GenericRecord>(schema, schema, avro).read(null, decoder);

    assertThat(toValueMap(record)).isEqualTo(row.toMap());
    assertThat(decoder.isEnd()).isTrue();
  }

  @Property(seed = "5", tries = 300)
  void readsAndReproducesAvroLibraryOutput(@ForAll long seed) throws IOException {
    Row row = createRandomRow(seed);
    GenericRecord record = new GenericData.Record(AvroSchemas.of(row.getTable()));
    row.toMap().forEach(record::put);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    new GenericDatumWriter<GenericRecord>(record.getSchema(), avro)
        .write(record, EncoderFactory.get().directBinaryEncoder(out, null));

    Row decoded = AvroBody.read(new ByteInput(out.toByteArray()), new Row(row.getTable()));

    assertThat(decoded.toMap()).isEqualTo(row.toMap());
    assertThat(encodeRow(row)).isEqualTo(out.toByteArray());
  }

  private static Row createRandomRow(long seed) {
    RandomTables random = new RandomTables(seed);
    return random.createRow(random.createTable(ColumnType.values()));
  }

  private static byte[] encodeRow(Row row) {
    ByteOutput out = new ByteOutput(1);
    AvroBody.write(row, out);
    return out.toByteArray();
  }

  private static Map<String, Object> toValueMap(GenericRecord record) {
    Map<String, Object> values = new HashMap<>();
    for (Schema.Field field : record.getSchema().getFields()) {
      Object value = record.get(field.pos());
      if (value != null) {
        values.put(field.name(), value instanceof Utf8 text ? text.toString() : value);
      }
    }
    return values;
  }
}
