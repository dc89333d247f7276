package dev.longview.streams.dedup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SettingsFile;
import dev.longview.schema.avro.AvroSchemas;
import dev.longview.schema.avro.RowDecoder;
import dev.longview.schema.avro.WireFormat;
import dev.longview.schema.registry.LocalSchemaRegistry;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.storage.metadata.StoredTable;
import dev.longview.streams.state.Entry;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Compares the decisions on a stored fingerprint with those on the full row of format 1. */
class RowFingerprintsTest {
  private static final byte[] KEY = {1};

  private static final List<String> ORDER_TYPES =
      List.of("string", "long", "double", "boolean", "date", "timestamp", "decimal");

  private final LocalSchemaRegistry registry = new LocalSchemaRegistry();
  private int tableCount;

  @Property(tries = 100, seed = "20270108")
  void decidesAsWithFullRowsAfterAnyChangeOfColumns(@ForAll long seed) {
    Random random = new Random(seed);
    String orderType = ORDER_TYPES.get(random.nextInt(ORDER_TYPES.size()));
    String order = random.nextBoolean() ? "asc" : "desc";
    List<StoredTable> tables =
        Stream.generate(() -> registerTable(generateColumns(orderType, random), order))
            .limit(2)
            .toList();
    StoredTable currentTable = tables.getLast();
    MergeStrategy strategy = MergeStrategy.of(currentTable, registry);
    RowDecoder decoder = new RowDecoder(currentTable.definition(), registry);

    for (int round = 0; round < 100; round++) {
      // Each row is in either schema, and the stored one may have been merged under either.
      StoredTable storedSchema = tables.get(random.nextInt(2));
      StoredTable incomingSchema = tables.get(random.nextInt(2));
      Row storedRow = generateRow(storedSchema, null, random);
      byte[] storedValue = WireFormat.encode(storedSchema.schemaId(), storedRow);
      byte[] incomingValue =
          WireFormat.encode(
              incomingSchema.schemaId(), generateRow(incomingSchema, storedRow, random));
      byte[] fingerprint = createEntry(tables.get(random.nextInt(2)), storedValue).rowFingerprint();
      Entry fingerprinted = new Entry(KEY, 0, 0, 0, 0, new byte[0], fingerprint);
      Entry full = new Entry(KEY, 0, 0, 0, 0, storedValue);
      Row incomingRow = decoder.decode(incomingValue);
      Entry incoming = strategy.createEntry(KEY, incomingRow, incomingValue, 0);

      assertThat(strategy.addRowFingerprint(full).rowFingerprint()).isEqualTo(fingerprint);
      assertThat(strategy.merge(fingerprinted, incoming, incomingRow))
          .isSameAs(
              strategy.merge(full, incoming, incomingRow).equals(full) ? fingerprinted : incoming);
      boolean isEquivalent = strategy.isEquivalent(full, incoming);
      if (strategy.mayDiffer(fingerprinted, incoming)) {
        assertThat(storedRow.toMap().keySet())
            .anyMatch(name -> currentTable.definition().indexOf(name) < 0);
        assertThat(strategy.isEquivalent(fingerprinted, incoming) || !isEquivalent)
            .as("an equal row satisfies a precondition")
            .isTrue();
      } else {
        assertThat(strategy.isEquivalent(fingerprinted, incoming)).isEqualTo(isEquivalent);
        assertThat(strategy.isEquivalent(incoming, fingerprinted)).isEqualTo(isEquivalent);
      }
    }
  }

  @Test
  void keepsStoredLayoutUnchanged() {
    StoredTable table = registerTable(List.of("id: long", "note: string", "position: long"), "asc");
    Row row = new Row(table.definition()).with("id", 1).with("position", 5);

    // The Avro body is 02 00 0a. The checksum is its CRC-32C and the low half of its CRC-32.
    assertThat(
            HexFormat.of()
                .formatHex(
                    createEntry(table, WireFormat.encode(table.schemaId(), row)).rowFingerprint()))
        .isEqualTo("010205" + "44e9d94fe462" + "0000000000000005");
  }

  private Entry createEntry(StoredTable table, byte[] value) {
    Row row = new RowDecoder(table.definition(), registry).decode(value);
    return MergeStrategy.of(table, registry).createEntry(KEY, row, value, 0);
  }

  private StoredTable registerTable(List<String> columns, String order) {
    String yaml =
        "tables: {t: {columns: {%s}, identity: [id], keep: {by: position, order: %s}}}"
            .formatted(String.join(", ", columns), order);
    TableDefinition table = SettingsFile.parse(yaml).getTable("t").definition();
    return new StoredTable(
        table, registry.register("subject" + tableCount++, AvroSchemas.of(table)));
  }

  private static List<String> generateColumns(String orderType, Random random) {
    List<String> columns = new ArrayList<>(List.of("id: long", "position: " + orderType));
    for (int index = 0; index < 10; index++) {
      if (random.nextInt(10) > 0) {
        columns.add("c" + index + ": " + ORDER_TYPES.get(index % ORDER_TYPES.size()));
      }
    }
    Collections.shuffle(columns, random);
    return columns;
  }

  /** Generates a row that has most of the values of {@code template}, if that is not null. */
  private static Row generateRow(StoredTable table, @Nullable Row template, Random random) {
    Row row = new Row(table.definition());
    for (int index = 0; index < row.size(); index++) {
      Column column = table.definition().columns().get(index);
      if (template != null && random.nextInt(10) > 0) {
        row.set(index, template.toMap().get(column.name()));
      } else if (column.required() || random.nextBoolean()) {
        int number = random.nextInt(-1, 2);
        row.set(
            index,
            switch (column.type()) {
              case STRING -> "x".repeat(2 + number);
              case LONG, DOUBLE -> number;
              case DECIMAL -> BigDecimal.valueOf(number);
              case BOOLEAN -> number > 0;
              case DATE -> LocalDate.ofEpochDay(number);
              case TIMESTAMP -> Instant.ofEpochMilli(number);
            });
      }
    }
    return row;
  }
}
