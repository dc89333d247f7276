package dev.longview.streams.deserialization;

import static dev.longview.testing.ProducerRecords.encodeAvro;
import static dev.longview.testing.ProducerRecords.encodeJson;
import static dev.longview.testing.ProducerRecords.formatField;
import static dev.longview.testing.ProducerRecords.formatRecordSchema;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SettingsFile;
import dev.longview.testing.Events;
import dev.longview.testkit.TableDriver;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Sends Connect's and Debezium's records through the topology. Each test uses its own keys. */
class ChangeEventTest {
  private static final String TABLES =
      """
      tables:
        orders:
          columns: {id: string, customer: string, amount: decimal(2), qty: long, ordered: date, paid_at: timestamp}
          identity: [id]
        visits:
          columns: {member: string, day: date, score: long}
          identity: [member]
          keep: {by: day, order: desc}
          subject: member
        notes:
          columns: {author: string, text: string}
      """;

  /** 15:04:07 on 15 January 2026 in the default zone, which is UTC-6. */
  private static final Instant TIME = Instant.parse("2026-01-15T21:04:07Z");

  private static final long WALL_CLOCK_MILLIS =
      Instant.parse("2026-01-15T15:04:07Z").toEpochMilli();
  private static final String ID_FIELD = formatField("id", "'string'");

  private static TableDriver driver;

  @BeforeAll
  static void startDriver() {
    driver = new TableDriver(SettingsFile.parse(TABLES), Events.START);
  }

  @AfterAll
  static void closeDriver() {
    driver.close();
  }

  @Test
  void storesOneOpenFromEveryEnvelope() {
    String open =
        "{'JobID': 96, 'ListID': 2, 'BatchID': 1, 'SubscriberID': 960, 'SubscriberKey': %s, 'EventDate': '2026-01-15T15:04:07'}";
    int rejectionCount = driver.rejections().size();

    sendJson(
        "opens",
        "{'schema': {'type': 'struct', 'fields': []}, 'payload': %s}"
            .formatted(open.formatted("'m-96'")));
    sendJson(
        "opens", "{'before': null, 'after': %s, 'op': 'c'}".formatted(open.formatted("'m-96'")));
    sendJson("opens", open.formatted("{'string': 'm-96'}"));
    sendJson(
        "opens",
        "{'job_id': 96, 'list_id': 2, 'batch_id': 1, 'subscriber_id': 960, 'event_date': '2026-01-15T15:04:07'}");

    assertThat(driver.rejections()).hasSize(rejectionCount);
    assertThat(findRows("opens", "JobID", 96L))
        .containsExactly(
            Map.of(
                "JobID",
                96L,
                "ListID",
                2L,
                "BatchID",
                1L,
                "SubscriberID",
                960L,
                "SubscriberKey",
                "m-96",
                "EventDate",
                TIME));
  }

  @Test
  void matchesFieldNamesIgnoringCaseAndPunctuation() {
    sendJson("orders", "{'id': 'C1', 'customer': 'Ann', 'paidAt': '2026-01-15T15:04:07'}");

    assertThat(findOrders("C1"))
        .containsExactly(Map.of("id", "C1", "customer", "Ann", "paid_at", TIME));
  }

  @Test
  void acceptsEventsWithoutIdsInJsonAndAvro() {
    sendJson(
        "clicks", "{'JobID': 41, 'SubscriberKey': 'm-41', 'EventDate': '2026-01-15T15:04:07'}");
    sendAvro(
        "clicks",
        formatRecordSchema(
            "Click",
            formatField("SendID", "'long'"),
            formatField("subscriber_key", "'string'"),
            formatField("event_date", "'long'")),
        "{'SendID': 42, 'subscriber_key': 'm-42', 'event_date': %d}"
            .formatted(TIME.toEpochMilli()));

    assertThat(findRows("clicks", "SubscriberKey", "m-41"))
        .singleElement()
        .extracting(row -> row.get("EventDate"))
        .isEqualTo(TIME);
    assertThat(findRows("clicks", "SubscriberKey", "m-42"))
        .singleElement()
        .extracting(row -> row.get("JobID"))
        .isEqualTo(42L);
  }

  @Test
  void readsDebeziumTimeTypesInAvro() {
    sendAvro(
        "opens",
        formatRecordSchema(
            "Value",
            formatField("JobID", "'long'"),
            formatField("ListID", "'long'"),
            formatField("BatchID", "'long'"),
            formatField("SubscriberID", "'long'"),
            formatField("EventDate", formatDebeziumType("long", "Timestamp"))),
        "{'JobID': 97, 'ListID': 2, 'BatchID': 1, 'SubscriberID': 970, 'EventDate': %d}"
            .formatted(WALL_CLOCK_MILLIS));
    sendAvro(
        "orders",
        formatRecordSchema(
            "Value", ID_FIELD, formatField("ordered", formatDebeziumType("int", "Date"))),
        "{'id': 'T1', 'ordered': 20468}");
    sendAvro(
        "orders",
        formatRecordSchema(
            "Value",
            ID_FIELD,
            formatField("paid_at", formatDebeziumType("long", "MicroTimestamp"))),
        "{'id': 'T1', 'paid_at': %d}".formatted(WALL_CLOCK_MILLIS * 1000));

    assertThat(findRows("opens", "JobID", 97L).getFirst()).containsEntry("EventDate", TIME);
    assertThat(findOrders("T1"))
        .containsExactly(Map.of("id", "T1", "ordered", LocalDate.of(2026, 1, 15), "paid_at", TIME));
  }

  @Test
  void deletesRowThatFlattenedEventMarksDeleted() {
    sendJson("orders", "{'id': 'D1', 'customer': 'Ann', 'qty': 2, '__deleted': 'false'}");
    assertThat(findOrders("D1")).containsExactly(Map.of("id", "D1", "customer", "Ann", "qty", 2L));

    sendJson("orders", "{'id': 'D1', 'customer': null, 'qty': null, '__deleted': 'true'}");
    assertThat(findOrders("D1")).isEmpty();

    String schema =
        formatRecordSchema(
            "Value",
            ID_FIELD,
            formatField("qty", "'string'"),
            formatField("__deleted", "['null', 'string']"));
    sendAvro("orders", schema, "{'id': 'D1', 'qty': '3', '__deleted': {'string': 'false'}}");
    assertThat(findOrders("D1")).containsExactly(Map.of("id", "D1", "qty", 3L));

    sendAvro("orders", schema, "{'id': 'D1', 'qty': 'invalid', '__deleted': {'string': 'true'}}");
    assertThat(findOrders("D1")).isEmpty();
  }

  @Test
  void appliesEachOperationOfAvroEnvelope() {
    String row =
        formatRecordSchema(
            "Value", ID_FIELD, formatField("customer", "'string'"), formatField("qty", "'long'"));
    String schema =
        formatRecordSchema(
            "Envelope",
            formatField("before", "['null', " + row + "]"),
            formatField("after", "['null', 'Value']"),
            formatField("source", formatRecordSchema("Source", formatField("db", "'string'"))),
            formatField("op", "'string'"));
    String event = "{'before': %s, 'after': %s, 'source': {'db': 'shop'}, 'op': '%s'}";
    String order = "{'Value': {'id': 'E1', 'customer': '%s', 'qty': %d}}";

    sendAvro("orders", schema, event.formatted("null", order.formatted("Ann", 1), "r"));
    sendAvro(
        "orders",
        schema,
        event.formatted(
            order.formatted("Ann", 1), order.formatted("__debezium_unavailable_value", 2), "u"));
    sendAvro("orders", schema, event.formatted("null", "null", "t"));
    assertThat(getLastReason()).contains("longview truncate");
    sendAvro("orders", schema, event.formatted("null", "null", "d"));
    assertThat(getLastReason()).isEqualTo("the change event has no row in before");
    assertThat(findOrders("E1")).containsExactly(Map.of("id", "E1", "customer", "Ann", "qty", 2L));

    sendAvro("orders", schema, event.formatted(order.formatted("", 0), "null", "d"));
    assertThat(findOrders("E1")).isEmpty();
  }

  @Test
  void deletesByHashedKeyWithoutOtherRequiredColumns() {
    sendJson("visits", "{'member': 'ada', 'day': '2026-01-15', 'score': 1}");
    sendJson("visits", "{'member': 'bob', 'day': '2026-01-15', 'score': 2}");

    sendJson("visits", "{'before': {'member': 'ada', 'day': null}, 'after': null, 'op': 'd'}");

    assertThat(driver.rows("visits")).extracting(row -> row.get("member")).containsExactly("bob");
  }

  @Test
  void requiresEveryColumnToDeleteFromTableWithoutPrimaryKey() {
    sendJson("notes", "{'author': 'ada'}");
    sendJson("notes", "{'author': 'ada', 'text': 'call'}");

    sendJson("notes", "{'before': {'author': 'ada'}, 'op': 'd'}");
    assertThat(getLastReason()).isEqualTo("text is missing");
    sendJson("notes", "{'before': {'author': 'ada', 'text': 'call'}, 'op': 'd'}");

    assertThat(driver.rows("notes")).containsExactly(Map.of("author", "ada"));
  }

  @Test
  void deletesRowOnlyIfTombstoneKeyNamesIt() {
    List.of("K1", "K2", "K3").forEach(id -> sendJson("orders", "{'id': '%s'}".formatted(id)));

    driver.send("orders", encodeJson("{'id': 'K1'}"), null, new RecordHeaders());
    driver.send(
        "orders",
        encodeAvro(driver.getRegistry(), formatRecordSchema("Key", ID_FIELD), "{'id': 'K2'}"),
        null,
        new RecordHeaders());
    driver.send("orders", encodeJson("K3"), null, new RecordHeaders());

    assertThat(findOrders("K1")).isEmpty();
    assertThat(findOrders("K2")).isEmpty();
    assertThat(findOrders("K3")).hasSize(1);
    assertThat(getLastReason()).contains("its key identifies no row");
    assertThat(driver.rejections().getLast().raw()).isEqualTo("K3");
  }

  @Test
  void readsJsonNullAndNullPayloadAsTombstones() {
    for (String value :
        List.of("null", "{'schema': {'type': 'struct', 'optional': true}, 'payload': null}")) {
      sendJson("orders", "{'id': 'N1'}");
      assertThat(findOrders("N1")).hasSize(1);

      driver.send(
          "orders",
          encodeJson("{'schema': {'type': 'struct'}, 'payload': {'id': 'N1'}}"),
          encodeJson(value),
          new RecordHeaders());

      assertThat(findOrders("N1")).isEmpty();
    }
  }

  @Test
  void neitherDeletesNorChangesRowsOfBuiltInTables() {
    sendJson("subscribers", "{'SubscriberID': 7, 'Status': 'active'}");

    sendJson("subscribers", "{'SubscriberID': 7, 'Status': null, '__deleted': true}");
    assertThat(getLastReason()).startsWith("the record is a delete; in a built-in table");
    sendJson("subscribers", "{'before': {'SubscriberID': 7}, 'after': null, 'op': 'd'}");
    driver.send("subscribers", encodeJson("{'SubscriberID': 7}"), null, new RecordHeaders());

    assertThat(driver.rows("subscribers"))
        .containsExactly(Map.of("SubscriberID", 7L, "Status", "active"));
    assertThat(driver.rejections())
        .filteredOn(rejection -> rejection.table().equals("subscribers"))
        .hasSize(3);
  }

  private static String formatDebeziumType(String avroType, String name) {
    return "{'type': '%s', 'connect.name': 'io.debezium.time.%s'}".formatted(avroType, name);
  }

  private static void sendJson(String table, String json) {
    driver.send(table, encodeJson(json), new RecordHeaders());
  }

  private static void sendAvro(String table, String schema, String value) {
    driver.send(table, encodeAvro(driver.getRegistry(), schema, value), new RecordHeaders());
  }

  private static List<Map<String, Object>> findOrders(String id) {
    return findRows("orders", "id", id);
  }

  private static List<Map<String, Object>> findRows(String table, String column, Object value) {
    return driver.rows(table).stream().filter(row -> value.equals(row.get(column))).toList();
  }

  private static String getLastReason() {
    return driver.rejections().getLast().reason();
  }
}
