package dev.longview.streams.processor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SettingsFile;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.registry.WriterSchema;
import dev.longview.schema.table.Rejection;
import dev.longview.testing.Events;
import dev.longview.testkit.TableDriver;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class InputTest {
  private static final Schema PRODUCER_SCHEMA =
      new Schema.Parser()
          .parse(
              """
              {"type": "record", "name": "TheirOpen", "fields": [
                {"name": "tags", "type": {"type": "map", "values": {"type": "array", "items": "long"}}},
                {"name": "subscriberid", "type": "string"},
                {"name": "jobId", "type": "long"},
                {"name": "listId", "type": "int"},
                {"name": "batchId", "type": ["int", "null"]},
                {"name": "eventDate", "type": {"type": "long", "logicalType": "timestamp-micros"}},
                {"name": "subscriberKey", "type": "string"},
                {"name": "isUnique", "type": "boolean"}]}
              """);

  private final TableDriver driver =
      new TableDriver(SettingsFile.createDefaults(), Events.START.plusSeconds(3600));

  @AfterEach
  void closeDriver() {
    driver.close();
  }

  @Test
  void mapsProducerAvroSchemaByFieldName() throws IOException {
    driver.send("opens", addWireFormatPrefix(encodeOpenWithProducerSchema()), new RecordHeaders());

    assertThat(driver.rows("opens"))
        .containsExactly(
            Map.of(
                "JobID", 3_000_000_001L,
                "ListID", 12L,
                "BatchID", 1L,
                "SubscriberID", 501L,
                "EventDate", Events.START,
                "SubscriberKey", "zoé",
                "IsUnique", true));
  }

  @Test
  void findsTheSchemaByTheGuidInAHeader() throws IOException {
    driver.getRegistry().register("theirs", PRODUCER_SCHEMA);
    UUID guid = LocalSchemaRegistry.computeGuid(new WriterSchema.AvroSchema(PRODUCER_SCHEMA));
    byte[] header =
        ByteBuffer.allocate(17)
            .put((byte) 1)
            .putLong(guid.getMostSignificantBits())
            .putLong(guid.getLeastSignificantBits())
            .array();

    driver.send(
        "opens",
        encodeOpenWithProducerSchema(),
        new RecordHeaders().add(WireFormat.VALUE_SCHEMA_HEADER, header));

    assertThat(driver.rows("opens")).hasSize(1);
  }

  @Test
  void sendsInvalidRecordsToDeadLetterTopicAndContinues() {
    driver.send("opens", "not json");
    driver.send("opens", "{\"JobID\": 1}");
    driver.send("opens", null, new RecordHeaders());
    driver.send("opens", new byte[] {0, 0, 0, 3, 0, 2}, new RecordHeaders());
    driver.send("opens", Events.createOpen(1, 1, 2 * 86_400).toJson());
    driver.send("opens", Events.createOpen(1, 1, 0).toJson());

    assertThat(driver.rows("opens")).hasSize(1);
    assertThat(driver.rejections()).extracting(Rejection::line).containsExactly(0L, 1L, 2L, 3L, 4L);
    assertThat(driver.rejections().getFirst().raw()).isEqualTo("not json");
    assertThat(driver.rejections().get(1).reason()).isEqualTo("ListID is missing");
    assertThat(driver.rejections().get(2).reason()).contains("no value");
    assertThat(driver.rejections().get(3).reason()).contains("no schema 768");
    assertThat(driver.rejections().get(4).reason()).contains("more than a day ahead");
  }

  @Test
  void storesOrRejectsCorruptAvroWithoutStoppingStream() throws IOException {
    Random random = new Random(20270102);
    byte[] validBytes = addWireFormatPrefix(encodeOpenWithProducerSchema());
    for (int attempt = 0; attempt < 300; attempt++) {
      byte[] corruptBytes =
          Arrays.copyOf(
              validBytes,
              validBytes.length - random.nextInt(2) * random.nextInt(validBytes.length));
      corruptBytes[random.nextInt(corruptBytes.length)] = (byte) random.nextInt();
      driver.send("opens", corruptBytes, new RecordHeaders());
    }
    driver.send("opens", Events.createOpen(77, 1, 0).toJson());

    assertThat(driver.rejections()).hasSizeGreaterThan(150);
    assertThat(driver.rows("opens")).contains(Events.createOpen(77, 1, 0).toColumnMap());
    assertThat(driver.rows("opens").toString()).doesNotContain("\uFFFD");
  }

  private byte[] addWireFormatPrefix(byte[] body) {
    int id = driver.getRegistry().register("theirs", PRODUCER_SCHEMA);
    return ByteBuffer.allocate(5 + body.length).put((byte) 0).putInt(id).put(body).array();
  }

  private static byte[] encodeOpenWithProducerSchema() throws IOException {
    GenericData.Record open = new GenericData.Record(PRODUCER_SCHEMA);
    open.put("tags", Map.of("a", List.of(1L, 2L)));
    open.put("subscriberid", "501");
    open.put("jobId", 3_000_000_001L);
    open.put("listId", 12);
    open.put("batchId", 1);
    open.put("eventDate", Events.START.toEpochMilli() * 1000 + 999);
    open.put("subscriberKey", "zoé");
    open.put("isUnique", true);
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    Encoder encoder = EncoderFactory.get().directBinaryEncoder(body, null);
    new GenericDatumWriter<>(PRODUCER_SCHEMA).write(open, encoder);
    return body.toByteArray();
  }
}
