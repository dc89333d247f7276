package dev.longview.schema.table;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Generates random tables and rows, biased towards the boundary values of each encoding. */
public final class RandomTables {
  // The two lowest bytes are the key encoding's escape and terminator.
  private static final List<String> CHARACTERS = List.of("\0", "\1", "a", "b", "ÿ", "語", "😀");
  private static final List<Double> SPECIAL_DOUBLES =
      List.of(Double.NaN, Double.NEGATIVE_INFINITY, -0.0, Double.MIN_VALUE);

  private final Random random;

  public RandomTables(long seed) {
    random = new Random(seed);
  }

  /**
   * Creates a table with one to three primary key columns of {@code keyTypes}, among optional
   * columns of any type.
   */
  public TableDefinition createTable(ColumnType... keyTypes) {
    List<Column> columns = new ArrayList<>();
    List<String> primaryKey = new ArrayList<>();
    for (int count = random.nextInt(8); count > 0; count--) {
      columns.add(createOptionalColumn("c" + count));
    }
    for (int count = random.nextInt(1, 4); count > 0; count--) {
      primaryKey.add("k" + count);
      columns.add(random.nextInt(columns.size() + 1), createColumn("k" + count, true, keyTypes));
    }
    return TableDefinition.of("made_up", columns, primaryKey, MergeRule.LAST_LOADED);
  }

  public Column createOptionalColumn(String name) {
    return createColumn(name, false, ColumnType.values());
  }

  public Row createRow(TableDefinition table) {
    Row row = new Row(table);
    for (Column column : table.columns()) {
      row.with(
          column.name(), column.required() || random.nextInt(4) > 0 ? generateValue(column) : null);
    }
    return row;
  }

  private Column createColumn(String name, boolean required, ColumnType... types) {
    ColumnType type = types[random.nextInt(types.length)];
    int scale = type == ColumnType.DECIMAL ? random.nextInt(19) : 0;
    return new Column(name, type, scale, required, false, null);
  }

  private Object generateValue(Column column) {
    return switch (column.type()) {
      case STRING -> generateText();
      case LONG -> generateLong();
      case DECIMAL -> {
        BigDecimal magnitude =
            new BigDecimal(new BigInteger(random.nextInt(126), random), column.scale());
        yield random.nextBoolean() ? magnitude : magnitude.negate();
      }
      case DOUBLE -> random.nextInt(4) == 0 ? pickRandom(SPECIAL_DOUBLES) : random.nextGaussian();
      case BOOLEAN -> random.nextBoolean();
      case DATE -> LocalDate.ofEpochDay(random.nextInt(-700_000, 700_000));
      case TIMESTAMP -> Instant.ofEpochMilli(generateLong() >> 16);
    };
  }

  /**
   * Returns a long whose bit length is uniformly distributed. Half of the values are within one of
   * a power of two.
   */
  private long generateLong() {
    long bits = random.nextBoolean() ? random.nextLong() : Long.MIN_VALUE;
    long value = (bits >> random.nextInt(Long.SIZE)) + random.nextInt(-1, 2);
    return random.nextBoolean() ? value : ~value;
  }

  private String generateText() {
    StringBuilder text = new StringBuilder();
    for (int length = random.nextInt(1, random.nextInt(8) == 0 ? 100 : 4); length > 0; length--) {
      text.append(pickRandom(CHARACTERS));
    }
    return text.toString();
  }

  private <T> T pickRandom(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
