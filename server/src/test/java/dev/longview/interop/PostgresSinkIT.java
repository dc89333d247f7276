package dev.longview.interop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.connect.ConnectApi;
import dev.longview.connect.Database;
import dev.longview.connect.LocalWorker;
import dev.longview.connect.PostgresSink;
import dev.longview.connect.SinkSupervisor;
import dev.longview.embedded.Ports;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.RegistrySettings;
import dev.longview.schema.registry.RestSchemaRegistry;
import dev.longview.schema.registry.SchemaRegistry;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.KeyCodec;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.kafka.KafkaClients;
import dev.longview.storage.kafka.Topics;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.util.PSQLException;

/**
 * Tests the packaged converter and the sink's configuration, in a Connect worker against
 * PostgreSQL. The test writes the history topics itself, to cover cases that loads rarely produce.
 */
class PostgresSinkIT {
  private static final Topics TOPICS = new Topics("sink-test.");

  private static Stack stack;
  private static Postgres postgres;
  private static KafkaClients kafkaClients;
  private static SchemaRegistry registry;
  private static KafkaProducer<byte[], byte[]> producer;
  private static LocalWorker worker;
  private static ConnectApi connect;

  @BeforeAll
  static void startWorker(@TempDir Path directory) {
    stack = Stack.start(directory);
    postgres = stack.getPostgres();
    Map<String, String> kafka = Map.of("bootstrap.servers", stack.getBootstrapServers());
    kafkaClients = new KafkaClients(kafka, TOPICS);
    registry = new RestSchemaRegistry(RegistrySettings.of(stack.getRegistryUrl()));
    producer =
        new KafkaProducer<>(
            Map.of(
                "bootstrap.servers", stack.getBootstrapServers(), "transactional.id", "sink-test"),
            new ByteArraySerializer(),
            new ByteArraySerializer());
    producer.initTransactions();
    worker =
        LocalWorker.start(
            TestEnvironment.INSTALL_DIRECTORY,
            Ports.findFree(),
            kafka,
            Map.of(PostgresSink.PASSWORD_VARIABLE, postgres.password(), "TZ", "America/New_York"));
    connect = new ConnectApi(worker.getUrl(), worker.getUserInfo());
  }

  @AfterAll
  static void stopWorker() throws Exception {
    for (AutoCloseable resource : new AutoCloseable[] {worker, producer, kafkaClients, stack}) {
      if (resource != null) {
        resource.close();
      }
    }
  }

  @Test
  void preservesEveryColumnTypeAndReservedName() {
    TableDefinition table =
        defineTable(
            "order",
            Column.required("At", ColumnType.TIMESTAMP),
            Column.optional("user", ColumnType.STRING),
            Column.optional("MixedCase", ColumnType.LONG),
            new Column("select", ColumnType.DECIMAL, 9, false, false, null),
            Column.optional("ratio", ColumnType.DOUBLE),
            Column.optional("check", ColumnType.BOOLEAN),
            Column.optional("date", ColumnType.DATE),
            Column.optional("timestamp", ColumnType.TIMESTAMP));
    // In the worker's zone the first two instants have the same local time (a DST overlap), and the
    // third's UTC time of day falls in a DST gap.
    Row[] rows = {
      new Row(table).with("At", Instant.parse("2024-11-03T05:30:00Z")),
      new Row(table)
          .with("At", Instant.parse("2024-11-03T06:30:00Z"))
          .with("user", "Zoë '); -- 😀\n".repeat(30_000))
          .with("MixedCase", Long.MIN_VALUE)
          .with("select", new BigDecimal("-" + "9".repeat(29) + "." + "9".repeat(9)))
          .with("ratio", 0.1 + 0.2)
          .with("check", false)
          .with("date", LocalDate.of(1, 1, 1))
          .with("timestamp", Instant.parse("0001-01-01T00:00:00Z")),
      new Row(table)
          .with("At", Instant.parse("2024-03-10T02:30:00.001Z"))
          .with("ratio", Double.NaN)
          .with("check", true)
          .with("date", LocalDate.of(9999, 12, 31))
          .with("timestamp", Instant.parse("9999-12-31T23:59:59.999Z"))
    };

    startSink(table, "public");
    sendInTransaction(Stream.of(rows).map(PostgresSinkIT::createUpsertRecord).toList());
    awaitRows(table, "public", Stream.of(rows).map(Row::toMap).toList());

    sendInTransaction(List.of(createTombstone(rows[1])));
    awaitRows(table, "public", List.of(rows[0].toMap(), rows[2].toMap()));
  }

  @Test
  void escapesNulCharactersAndSystemColumnNames() {
    TableDefinition table =
        defineTable(
            "odd",
            Column.required("xmin", ColumnType.STRING),
            Column.optional("ctid", ColumnType.STRING));
    Row kept = new Row(table).with("xmin", "a\0").with("ctid", "\0b");
    Row deleted = new Row(table).with("xmin", "\0");

    startSink(table, "public");
    sendInTransaction(List.of(createUpsertRecord(kept), createUpsertRecord(deleted)));
    Map<String, Object> escaped = Map.of("_xmin", "a␀", "_ctid", "␀b");
    awaitRows(table, "public", List.of(escaped, Map.of("_xmin", "␀")));

    sendInTransaction(List.of(createTombstone(deleted)));
    awaitRows(table, "public", List.of(escaped));
  }

  @Test
  void handlesInitialDeleteAbortedTransactionAndNewColumn() {
    Column id = Column.required("id", ColumnType.LONG);
    Column rank = Column.required("rank", ColumnType.LONG);
    TableDefinition table = defineTable("growing", id, rank);
    TableDefinition extendedTable =
        defineTable("growing", id, Column.optional("Added", ColumnType.STRING), rank);
    Row old = new Row(table).with("id", 1).with("rank", 1);
    Row added = new Row(extendedTable).with("id", 2).with("rank", 2).with("Added", "new");
    Row aborted = new Row(table).with("id", 3).with("rank", 3);

    startSink(table, "public");
    sendInTransaction(List.of(createTombstone(old)));
    awaitRows(table, "public", List.of());

    producer.beginTransaction();
    KafkaClients.await(producer.send(createUpsertRecord(aborted)));
    producer.abortTransaction();
    sendInTransaction(
        List.of(
            createUpsertRecord(old),
            createTombstone(added),
            createUpsertRecord(added),
            createTombstone(old),
            createUpsertRecord(old)));
    awaitRows(table, "public", List.of(old.toMap(), added.toMap()));
  }

  @Test
  void appliesRepeatedUpsertsAndDeletesInOrderOfEachKey() {
    TableDefinition table =
        defineTable(
            "churn",
            Column.required("id", ColumnType.LONG),
            Column.optional("revision", ColumnType.LONG));
    startSink(table, "public");
    Random random = new Random(1);
    Map<Integer, Map<String, Object>> expectedRows = new HashMap<>();
    int schemaId = registry.register(TOPICS.getSchemaSubject(table.name()), AvroSchemas.of(table));
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (int revision = 0; revision < 25_000; revision++) {
      int id = random.nextInt(4000);
      Row row = new Row(table).with("id", id).with("revision", revision);
      if (random.nextInt(5) == 0) {
        records.add(createTombstone(row));
        expectedRows.remove(id);
      } else {
        records.add(createRecord(row, WireFormat.encode(schemaId, row)));
        expectedRows.put(id, row.toMap());
      }
    }

    sendInTransaction(records);

    awaitRows(table, "public", List.copyOf(expectedRows.values()));
  }

  @Test
  void reportsFailureWithoutRowDataAndResumesOnceFixed() throws IOException, SQLException {
    TableDefinition table = defineTable("strict", Column.required("id", ColumnType.STRING));
    Row row = new Row(table).with("id", "personal");
    postgres.execute(
        "CREATE SCHEMA \"Other\";"
            + " CREATE TABLE \"Other\".strict (id text PRIMARY KEY CONSTRAINT never CHECK (false))");
    List<String> messages = new ArrayList<>();
    SinkSupervisor watch =
        new SinkSupervisor(
            connect, List.of(startSink(table, "Other")), messages::add, (_, _) -> {});

    sendInTransaction(List.of(createUpsertRecord(row)));
    TestEnvironment.await().until(() -> connect.fetchStatus(table.name()).failure().isPresent());
    assertThat(fetchResponse("/connectors/strict/status", "Host: localhost"))
        .as("the stack trace, which the worker also logs")
        .contains("never")
        .doesNotContain("personal");
    watch.restartFailedSinks();
    postgres.execute("ALTER TABLE \"Other\".strict DROP CONSTRAINT never");
    TestEnvironment.await()
        .until(
            () -> runSinkCheck(watch) && !postgres.queryRows("TABLE \"Other\".strict").isEmpty());

    assertThat(messages).singleElement().asString().contains("never").doesNotContain("personal");
  }

  @Test
  void reportsAuthenticationFailureForUnknownUser() {
    TableDefinition table = defineTable("locked", Column.required("id", ColumnType.LONG));

    assertThatThrownBy(() -> startSink(table, new Database(postgres.url(), "stranger", "public")))
        .hasMessageContaining("password authentication failed");
  }

  @Test
  void rejectsForeignHostAndOriginHeaders() throws IOException {
    assertThat(fetchStatusLine("Host: localhost")).contains("200");
    assertThat(fetchStatusLine("Host: page.example")).contains("403");
    assertThat(fetchStatusLine("Host: localhost\r\nOrigin: https://page.example")).contains("403");
  }

  private static String fetchStatusLine(String headers) throws IOException {
    return fetchResponse("/connectors", headers).lines().findFirst().orElseThrow();
  }

  private static String fetchResponse(String path, String headers) throws IOException {
    try (Socket socket = new Socket(worker.getUrl().getHost(), worker.getUrl().getPort())) {
      String login =
          Base64.getEncoder().encodeToString(worker.getUserInfo().getBytes(StandardCharsets.UTF_8));
      String request =
          "GET "
              + path
              + " HTTP/1.0\r\nAuthorization: Basic "
              + login
              + "\r\n"
              + headers
              + "\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));
      return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  private static boolean runSinkCheck(SinkSupervisor watch) {
    watch.restartFailedSinks();
    return true;
  }

  /** Creates a table whose primary key is its first column. */
  private static TableDefinition defineTable(String name, Column... columns) {
    return TableDefinition.of(
        name, List.of(columns), List.of(columns[0].name()), MergeRule.LAST_LOADED);
  }

  private static String startSink(TableDefinition table, String schema) {
    return startSink(table, new Database(postgres.url(), postgres.user(), schema));
  }

  private static String startSink(TableDefinition table, Database database) {
    String topic = TOPICS.getHistoryTopic(table.name());
    KafkaClients.await(
        kafkaClients.getAdmin().createTopics(List.of(new NewTopic(topic, 2, (short) 1))).all());
    registry.register(TOPICS.getSchemaSubject(table.name()), AvroSchemas.of(table));
    PostgresSink sink = new PostgresSink(database, RegistrySettings.of(stack.getRegistryUrl()));
    connect.putConnector(sink.createConnector(table.name(), topic, table));
    connect.awaitRunning(table.name());
    return table.name();
  }

  private static ProducerRecord<byte[], byte[]> createUpsertRecord(Row row) {
    int schemaId =
        registry.register(
            TOPICS.getSchemaSubject(row.getTable().name()), AvroSchemas.of(row.getTable()));
    return createRecord(row, WireFormat.encode(schemaId, row));
  }

  private static ProducerRecord<byte[], byte[]> createTombstone(Row row) {
    return createRecord(row, null);
  }

  private static ProducerRecord<byte[], byte[]> createRecord(Row row, byte[] value) {
    byte[] key = new KeyCodec(row.getTable()).encode(row);
    var record = new ProducerRecord<>(TOPICS.getHistoryTopic(row.getTable().name()), key, value);
    record.headers().add("longview", new byte[] {0, -1, '{'});
    return record;
  }

  private static void sendInTransaction(List<ProducerRecord<byte[], byte[]>> records) {
    producer.beginTransaction();
    records.stream().map(producer::send).toList().forEach(KafkaClients::await);
    producer.commitTransaction();
  }

  private static void awaitRows(
      TableDefinition table, String schema, List<Map<String, Object>> expectedRows) {
    TestEnvironment.await()
        .failFast(() -> assertThat(connect.fetchStatus(table.name()).failure()).isEmpty())
        .ignoreException(PSQLException.class)
        .untilAsserted(() ->
            assertThat(postgres.queryRows("TABLE %s.\"%s\"".formatted(schema, table.name())))
                .containsExactlyInAnyOrderElementsOf(expectedRows));
  }
}
