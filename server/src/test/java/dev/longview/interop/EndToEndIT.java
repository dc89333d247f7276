package dev.longview.interop;

import static dev.longview.interop.Extracts.EVENT_COLUMNS;
import static dev.longview.interop.Extracts.LAST_WEEK;
import static dev.longview.interop.Extracts.formatCsvLine;
import static dev.longview.interop.Extracts.writeCsv;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.embedded.Ports;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.util.PSQLException;

/** Tests the path from files, through the topology and a Connect worker, to PostgreSQL. */
class EndToEndIT {
  private static final int SUBSCRIBER_COUNT = 200;
  private static final List<String> TABLES =
      List.of("opens", "last_opens", "clicks", "subscribers", "claims");
  private static final String CLAIMS_CONFIG =
      """
      tables:
        claims:
          columns: {id: string, member: string, order: long, amount: decimal(2), day: date}
          identity: [id]
          subject: member
      """;

  @TempDir private Path directory;
  private TestHistory history;
  private Postgres postgres;

  @Test
  void matchesPostgresToReadModelAfterLoadReplayUpdatePurgeAndErasure() throws IOException {
    try (Stack stack = Stack.start(directory)) {
      postgres = stack.getPostgres();
      String yaml = Installation.formatConfig(stack) + CLAIMS_CONFIG;
      try (TestHistory opened = new TestHistory(directory, yaml)) {
        history = opened;
        List<String> files = writeInitialFiles();
        assertThat(loadFiles(files).path("inserted").asInt()).isEqualTo(5 * SUBSCRIBER_COUNT);

        // The claims sink is added to the running worker with `sink --register`; the others are
        // passed to `connect`.
        int port = Ports.findFree();
        String[] initialSinkTables = TABLES.subList(0, 4).toArray(String[]::new);
        try (var _ =
            new Installation(directory, yaml).startConnect(postgres, port, initialSinkTables)) {
          history
              .run(
                  "sink",
                  "claims",
                  "--database=" + postgres.url(),
                  "--user=" + postgres.user(),
                  "--register=http://127.0.0.1:" + port)
              .expectStatus(0);
          awaitPostgresMatchesReadModel(2 * SUBSCRIBER_COUNT, SUBSCRIBER_COUNT);

          assertThat(loadFiles(files).path("duplicate").asInt()).isEqualTo(5 * SUBSCRIBER_COUNT);
          assertThat(loadFiles(writeUpdateFiles()).path("updated").asInt()).isEqualTo(20);
          awaitPostgresMatchesReadModel(2 * SUBSCRIBER_COUNT, SUBSCRIBER_COUNT);

          history.restart(yaml + "retention: {period: 1 year}\n");
          history.run("purge", "--confirm").expectStatus(0);
          awaitPostgresMatchesReadModel(SUBSCRIBER_COUNT, SUBSCRIBER_COUNT);

          history.run("erase", "person-7").expectStatus(0);
          loadFiles(files);
          awaitPostgresMatchesReadModel(SUBSCRIBER_COUNT - 1, SUBSCRIBER_COUNT - 1);
        }
      }
    }
  }

  private List<String> writeInitialFiles() throws IOException {
    Instant expiredTime = LAST_WEEK.minus(Duration.ofDays(800));
    return List.of(
        writeCsv(
            directory.resolve("opens-old.csv"),
            EVENT_COLUMNS,
            SUBSCRIBER_COUNT,
            n -> formatCsvLine(1, n, expiredTime)),
        writeCsv(
            directory.resolve("opens-new.csv"),
            EVENT_COLUMNS,
            SUBSCRIBER_COUNT,
            n -> formatCsvLine(2, n, LAST_WEEK)),
        writeCsv(
            directory.resolve("clicks.csv"),
            EVENT_COLUMNS + ",URL",
            SUBSCRIBER_COUNT,
            n -> formatCsvLine(2, n, LAST_WEEK.plusSeconds(n)) + ",https://example.com/é/" + n),
        writeSubscribersCsv("subscribers.csv", SUBSCRIBER_COUNT, "active"),
        writeCsv(
            directory.resolve("claims.csv"),
            "id,member,order,amount,day",
            SUBSCRIBER_COUNT,
            n -> "c%d,person-%d,%d,%d.10,2024-02-29".formatted(n, n, -n, n)));
  }

  /** Writes files that move ten opens to an earlier time and unsubscribe ten subscribers. */
  private List<String> writeUpdateFiles() throws IOException {
    Instant earlier = LAST_WEEK.minusSeconds(60);
    return List.of(
        writeCsv(
            directory.resolve("opens-late.csv"),
            EVENT_COLUMNS,
            10,
            n -> formatCsvLine(2, n, earlier)),
        writeSubscribersCsv("subscribers-later.csv", 10, "unsubscribed"));
  }

  private String writeSubscribersCsv(String file, int subscriberCount, String status)
      throws IOException {
    return writeCsv(
        directory.resolve(file),
        "SubscriberID,SubscriberKey,EmailAddress,Status",
        subscriberCount,
        n -> "%d,person-%d,%d@example.com,%s".formatted(n, n, n, status));
  }

  private JsonNode loadFiles(List<String> files) {
    Stream<String> command = Stream.of("load", "--range=all", "--format=json");
    return history
        .run(Stream.concat(command, files.stream()).toArray(String[]::new))
        .expectStatus(0)
        .parseJson();
  }

  private void awaitPostgresMatchesReadModel(int expectedOpenCount, int expectedOtherRowCount) {
    for (String name : TABLES) {
      TableDefinition table = history.getRuntime().getSettings().getTable(name).definition();
      List<Map<String, Object>> expected = queryReadModel(table);

      assertThat(expected)
          .as(name)
          .hasSize(name.equals("opens") ? expectedOpenCount : expectedOtherRowCount);
      TestEnvironment.await()
          .ignoreException(PSQLException.class)
          .untilAsserted(
              () -> assertThat(queryPostgres(table)).containsExactlyInAnyOrderElementsOf(expected));
    }
  }

  private List<Map<String, Object>> queryPostgres(TableDefinition table) throws SQLException {
    String columns =
        table.listVisibleColumns().stream().map(c -> '"' + c.name() + '"').collect(joining(","));
    return postgres.queryRows("SELECT " + columns + " FROM " + table.name());
  }

  private List<Map<String, Object>> queryReadModel(TableDefinition table) {
    JsonNode rows =
        history.run("sql", "FROM " + table.name(), "--format=json").expectStatus(0).parseJson();
    return rows.valueStream().map(row -> convertFromJson(table, row)).toList();
  }

  private static Map<String, Object> convertFromJson(TableDefinition table, JsonNode row) {
    Map<String, Object> values = new HashMap<>();
    row.propertyStream()
        .filter(cell -> !cell.getValue().isNull())
        .forEach(cell ->
            values.put(
                cell.getKey(), convertFromJson(table.getColumn(cell.getKey()), cell.getValue())));
    return values;
  }

  private static Object convertFromJson(Column column, JsonNode value) {
    return switch (column.type()) {
      case STRING -> value.textValue();
      case LONG -> value.longValue();
      case DECIMAL -> new BigDecimal(value.asText()).setScale(column.scale());
      case DOUBLE -> value.doubleValue();
      case BOOLEAN -> value.booleanValue();
      case DATE -> LocalDate.parse(value.textValue());
      case TIMESTAMP -> OffsetDateTime.parse(value.textValue()).toInstant();
    };
  }
}
