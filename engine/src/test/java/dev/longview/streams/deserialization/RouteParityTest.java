package dev.longview.streams.deserialization;

import static dev.longview.testing.ProducerRecords.encodeAvro;
import static dev.longview.testing.ProducerRecords.encodeJson;
import static dev.longview.testing.ProducerRecords.formatField;
import static dev.longview.testing.ProducerRecords.formatRecordSchema;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SettingsFile;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.RowSink;
import dev.longview.schema.table.TableDefinition;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.file.RowFileReader;
import dev.longview.storage.kafka.Topics;
import dev.longview.testing.ProducerRecords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The same untidy record gives the same row, or is rejected, from a file and from a producer. */
class RouteParityTest {
  private static final ZoneId ZONE = ZoneId.of("America/Chicago");
  private static final int SHAPE_COUNT = 12;
  private static final int RECORDS_PER_SHAPE = 40;
  private static final Map<String, Object> REJECTED = Map.of();

  private static final TableDefinition ORDERS =
      SettingsFile.parse(
              """
              tables:
                orders:
                  columns: {id: string, customer: string, amount: decimal(2), qty: long, ordered: date, paid_at: timestamp}
                  identity: [id]
              """)
          .getTable("orders")
          .definition();

  /** The first two values of each type are valid, and are chosen most often. */
  private static final Map<ColumnType, List<String>> VALUES_BY_TYPE =
      Map.of(
          ColumnType.STRING,
              List.of(
                  "m-96",
                  "member-1234567",
                  "Zoë",
                  "NULL",
                  "N/A",
                  " padded ",
                  "2.15E+09",
                  "_x_y_z_",
                  ""),
          ColumnType.LONG,
              List.of("7", "3000000001", " 12 ", "501.0", "NULL", "2.15E+09", "seven", "0", ""),
          ColumnType.DECIMAL, List.of("12.5", "-3", "1.2345E3", "0.0001", "null", "1 234,50", ""),
          ColumnType.BOOLEAN, List.of("True", "0", "yes", "maybe", "NULL", ""),
          ColumnType.DATE,
              List.of(
                  "2026-01-15",
                  "2026-01-15 00:00:00",
                  "2026-02-30",
                  "2026-01-15T10:00:00",
                  "NULL",
                  ""),
          ColumnType.TIMESTAMP,
              List.of(
                  "2026-01-15T15:04:07",
                  "2026-01-15 15:04:07.250Z",
                  "1/15/2026 3:04:07 PM",
                  "2026-01-15T15:04-06:00",
                  "2026-01-15 15:04",
                  "2026-03-08T02:30:00",
                  "2025-11-02T01:30:00",
                  "2026-01-15",
                  "NULL",
                  ""));

  private final LocalSchemaRegistry registry = new LocalSchemaRegistry();
  private final Random random = new Random(20270108);

  @TempDir private Path directory;

  @Test
  void givesSameRowsThroughFilesJsonAndAvro() throws IOException {
    List<Map<String, Object>> outcomes = new ArrayList<>();
    for (int shape = 0; shape < SHAPE_COUNT; shape++) {
      outcomes.addAll(
          compareRoutes(
              List.of(ORDERS, BuiltInTables.CLICKS, BuiltInTables.SUBSCRIBERS).get(shape % 3)));
    }

    assertThat(outcomes)
        .filteredOn(REJECTED::equals)
        .hasSizeBetween(outcomes.size() / 10, outcomes.size() / 2);
  }

  @Test
  void unwrapsEnvelopesInFileAndRejectsDeletes() throws IOException {
    List<String> lines =
        List.of(
            "{'id': 'C2', 'paidAt': '2026-01-15T15:04:07'}",
            "{'before': null, 'after': {'id': {'string': 'C2'}, 'paidAt': '2026-01-15T15:04:07'}, 'op': 'c'}",
            "{'id': 'C2', 'paidAt': null, '__deleted': 'true'}");
    Map<String, Object> order =
        Map.of("id", "C2", "paid_at", Instant.parse("2026-01-15T21:04:07Z"));

    assertThat(readFile(ORDERS, "rows.jsonl", lines)).containsExactly(order, order, REJECTED);
  }

  /** Compares every route for one random header, and returns the outcome of each record. */
  private List<Map<String, Object>> compareRoutes(TableDefinition table) throws IOException {
    List<Column> columns = new ArrayList<>(table.listVisibleColumns());
    columns.removeIf(column ->
        !column.required() && !column.name().equals(table.subject()) && random.nextInt(3) == 0);
    Collections.shuffle(columns, random);
    List<String> names = columns.stream().map(column -> respellName(column.name())).toList();
    List<String> csvLines = new ArrayList<>(List.of(String.join("\t", names)));
    List<String> jsonLines = new ArrayList<>();
    for (int index = 0; index < RECORDS_PER_SHAPE; index++) {
      // A file's first row is valid, so that its format is detected.
      boolean isTidy = index == 0;
      List<String> values =
          columns.stream().map(column -> chooseValue(column.type(), isTidy)).toList();
      // Spaces around an unquoted cell are not part of its value.
      csvLines.add(
          values.stream()
              .map(value -> value.startsWith(" ") ? "'" + value + "'" : value)
              .collect(Collectors.joining("\t")));
      jsonLines.add(
          IntStream.range(0, names.size())
              .mapToObj(field -> "'%s': '%s'".formatted(names.get(field), values.get(field)))
              .collect(Collectors.joining(", ", "{", "}")));
    }
    String avroSchema =
        formatRecordSchema(
            "Row",
            names.stream().map(name -> formatField(name, "'string'")).toArray(String[]::new));
    Map<String, Function<String, byte[]>> encodersByFormat =
        Map.of(
            "JSON", ProducerRecords::encodeJson,
            "envelopes",
                json ->
                    encodeJson(
                        "{'schema': null, 'payload': {'after': %s, 'op': 'u'}}".formatted(json)),
            "Avro", json -> encodeAvro(registry, avroSchema, json));

    List<Map<String, Object>> expected = readFile(table, "rows.tsv", csvLines);

    assertThat(readFile(table, "rows.jsonl", jsonLines))
        .as("JSON Lines with %s", names)
        .isEqualTo(expected);
    EventReader reader = new EventReader(table, new Topics("longview."), registry, ZONE);
    encodersByFormat.forEach((format, encoder) ->
        assertThat(jsonLines.stream().map(encoder).map(value -> readRecord(reader, value)))
            .as("%s with %s", format, names)
            .containsExactlyElementsOf(expected));
    return expected;
  }

  private String respellName(String name) {
    String snakeCase = name.replaceAll("(?<=[a-z])(?=[A-Z])", "_");
    return switch (random.nextInt(5)) {
      case 0 -> snakeCase.toLowerCase(Locale.ROOT);
      case 1 -> snakeCase.toUpperCase(Locale.ROOT);
      case 2 -> name.replace("_", "");
      case 3 -> snakeCase.replace('_', ' ');
      default -> name.equals("LinkName") ? "Alias" : name;
    };
  }

  private String chooseValue(ColumnType type, boolean isTidy) {
    List<String> values = requireNonNull(VALUES_BY_TYPE.get(type));
    return values.get(random.nextInt(isTidy || random.nextInt(4) > 0 ? 2 : values.size()));
  }

  private static Map<String, Object> readRecord(EventReader reader, byte[] value) {
    try {
      return requireNonNull(reader.readRow(value, new RecordHeaders())).complete().toMap();
    } catch (InvalidRowException e) {
      return REJECTED;
    }
  }

  private List<Map<String, Object>> readFile(TableDefinition table, String name, List<String> lines)
      throws IOException {
    Path file = Files.write(directory.resolve(name), encodeJson(String.join("\n", lines) + "\n"));
    List<Map<String, Object>> outcomes = new ArrayList<>();
    RowSink sink =
        new RowSink() {
          @Override
          public void accept(Row row) {
            outcomes.add(row.complete().toMap());
          }

          @Override
          public void reject(Rejection rejection) {
            outcomes.add(REJECTED);
          }
        };
    ReadOptions options =
        new ReadOptions(table.name(), ZONE, null, null, List.of(), Map.of(), false);
    new RowFileReader(List.of(table), Set.of(), ZONE, options, directory)
        .read(InputFile.of(file), sink, _ -> {});
    return outcomes;
  }
}
