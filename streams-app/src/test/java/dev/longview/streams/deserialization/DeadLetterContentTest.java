package dev.longview.streams.deserialization;

import static dev.longview.testing.ProducerRecords.addPrefix;
import static dev.longview.testing.ProducerRecords.encodeAvro;
import static dev.longview.testing.ProducerRecords.encodeAvroBody;
import static dev.longview.testing.ProducerRecords.encodeJson;
import static dev.longview.testing.ProducerRecords.formatField;
import static dev.longview.testing.ProducerRecords.formatRecordSchema;
import static dev.longview.testing.ProducerRecords.parseAvroSchema;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SettingsFile;
import dev.longview.schema.table.Rejection;
import dev.longview.testing.Events;
import dev.longview.testkit.TableDriver;
import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A dead letter keeps its record, and erasure can identify the person in it. */
class DeadLetterContentTest {
  private static final String KEY = "zoé/1";
  private static final String KEY_SCHEMA =
      formatRecordSchema(
          "Open",
          formatField("EventDate", "'string'"),
          formatField("tags", "{'type': 'array', 'items': 'int'}"),
          formatField("SubscriberID", "'long'"),
          formatField("SubscriberKey", "'string'"),
          formatField("Domain", "'string'"));
  private static final String KEY_VALUE =
      "{'EventDate': 'soon', 'tags': [100], 'SubscriberID': 77, 'SubscriberKey': 'zoé/1', 'Domain': 'a-long-domain-name.example'}";

  private static TableDriver driver;

  @BeforeAll
  static void startDriver() {
    driver = new TableDriver(SettingsFile.createDefaults(), Events.START);
  }

  @AfterAll
  static void closeDriver() {
    driver.close();
  }

  @Test
  void keepsRecordAndTextOfEveryField() {
    String json =
        "{'after': {'job_id': 'x', 'EventDate': 1768511047000, 'SubscriberKey': 'm-1', 'extra': 5}, 'op': 'c'}";
    assertThat(sendInvalidRecord(encodeJson(json)).raw()).isEqualTo(json.replace('\'', '"'));
    assertThat(
            sendInvalidRecord(
                    encodeJson(
                        "{'job_id': 'x', 'EventDate': 1768511047000, 'SubscriberKey': 'm-1'}"))
                .fields())
        .isEqualTo(
            Map.of("JobID", "x", "EventDate", "2026-01-15T21:04:07Z", "SubscriberKey", "m-1"));
    assertThat(sendInvalidRecord(encodeJson("{'unrelated': 1}")).raw())
        .isEqualTo("{\"unrelated\": 1}");
  }

  @Test
  void keepsAvroBytesAndFieldsAfterInvalidValue() {
    byte[] avro = encodeAvro(driver.getRegistry(), KEY_SCHEMA, KEY_VALUE);

    Rejection rejection = sendInvalidRecord(avro);

    assertThat(requireNonNull(rejection.raw()).getBytes(ISO_8859_1)).isEqualTo(avro);
    assertThat(rejection.fields())
        .containsEntry("EventDate", "soon")
        .containsEntry("SubscriberID", "77")
        .containsEntry("SubscriberKey", KEY);
  }

  @Test
  void exposesKeyToErasureInEveryEncoding() {
    byte[] avroBody = encodeAvroBody(parseAvroSchema(KEY_SCHEMA), KEY_VALUE);
    byte[] protobuf =
        ByteBuffer.allocate(12)
            .put(new byte[] {0, 0x0A, 6})
            .put(KEY.getBytes(UTF_8))
            .put(new byte[] {'*', 1, 'a'})
            .array();
    Map<String, byte[]> recordsByEncoding =
        Map.of(
            "escaped JSON", encodeJson("{'recipient': 'zo\\u00e9\\/1'}"),
            "malformed JSON", encodeJson("{oops, 'SubscriberKey': 'zo\\u00E9/1', 'JobID"),
            "JSON in a string", encodeJson("{'document': '{\\'key\\': \\'zo\\\\u00e9/1\\'}'}"),
            "previous row",
                encodeJson(
                    "{'before': {'SubscriberKey': 'zoé/1'}, 'after': {'SubscriberKey': 'bob'}, 'op': 'u'}"),
            "UTF-16", "{oops 'zoé/1'}".getBytes(UTF_16LE),
            "Struct.toString", encodeJson("Struct{SubscriberID=1,SubscriberKey=zoé/1}"),
            "Avro with unknown schema", addPrefix(9999, avroBody),
            "free text", encodeJson("open by zoé/1 today"),
            "Protobuf", addPrefix(9999, protobuf),
            "key after truncation",
                encodeJson(
                    "{'padding': '%s', 'SubscriberKey': 'zoé/1'}".formatted("x".repeat(20_000))));

    recordsByEncoding.forEach((encoding, value) ->
        assertThat(sendInvalidRecord(value).extractSubjectCandidates("SubscriberKey"))
            .as(encoding)
            .contains(KEY));
  }

  @Test
  void findsShortNumericIdsInMalformedText() {
    assertThat(
            sendInvalidRecord(
                    encodeJson(
                        "{oops, 'ListID': 12, 'subscriber_id': {'long': 501}, 'SubscriberKey': '42'"))
                .fields())
        .isEqualTo(Map.of("SubscriberID", "501", "SubscriberKey", "42"));
  }

  @Test
  void doesNotMatchPartOfKnownKey() {
    assertThat(
            sendInvalidRecord(encodeJson("{'SubscriberKey': 'Ann Smith', 'ListID': 12}"))
                .extractSubjectCandidates("SubscriberKey"))
        .contains("Ann Smith")
        .doesNotContain("Ann", "12");
  }

  private static Rejection sendInvalidRecord(byte[] value) {
    int rejectionCount = driver.rejections().size();
    driver.send("opens", value, new RecordHeaders());
    assertThat(driver.rejections()).hasSize(rejectionCount + 1);
    return driver.rejections().getLast();
  }
}
