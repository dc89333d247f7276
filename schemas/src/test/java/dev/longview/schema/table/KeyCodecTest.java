package dev.longview.schema.table;

import static dev.longview.schema.table.ColumnType.BOOLEAN;
import static dev.longview.schema.table.ColumnType.DATE;
import static dev.longview.schema.table.ColumnType.DECIMAL;
import static dev.longview.schema.table.ColumnType.DOUBLE;
import static dev.longview.schema.table.ColumnType.LONG;
import static dev.longview.schema.table.ColumnType.STRING;
import static dev.longview.schema.table.ColumnType.TIMESTAMP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.bytes.ByteInput;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The expected encodings must not change: existing rows would no longer be found by their keys. */
class KeyCodecTest {
  @ParameterizedTest
  @CsvSource({
    "0, 80",
    "111, ef",
    "112, f070",
    "255, f0ff",
    "256, f10100",
    "4294967296, f40100000000",
    "9223372036854775807, f77fffffffffffffff",
    "-1, 7fff",
    "-256, 7f00",
    "-257, 7efeff",
    "-9223372036854775808, 788000000000000000"
  })
  void keepsNumberEncodingStable(long number, String hex) {
    assertThat(encodeValueAsHex(LONG, number)).isEqualTo(hex);
  }

  @Test
  void keepsEncodingOfOtherTypesStable() {
    assertThat(encodeValueAsHex(STRING, "a\0é")).isEqualTo("6100ffc3a90001");
    assertThat(encodeValueAsHex(BOOLEAN, true)).isEqualTo("81");
    assertThat(encodeValueAsHex(DATE, LocalDate.of(1970, 9, 14))).isEqualTo("f10100");
    assertThat(encodeValueAsHex(TIMESTAMP, Instant.parse("1970-01-01T00:00:01Z")))
        .isEqualTo("f103e8");
    assertThat(encodeValueAsHex(DOUBLE, 1.0)).isEqualTo("f73ff0000000000000");
    assertThat(encodeValueAsHex(DECIMAL, new BigDecimal("2.56"))).isEqualTo("0100ff0001");
  }

  @Test
  void keepsEventKeyEncodingStable() {
    Row bounce =
        new Row(BuiltInTables.BOUNCES)
            .with("JobID", 0x012345)
            .with("ListID", 7)
            .with("BatchID", 0)
            .with("SubscriberID", 0x0abcdef0)
            .with("EventDate", Instant.parse("2023-11-14T22:13:20.999Z"))
            .with("SubscriberKey", "not in the key");

    assertThat(encodeKeyAsHex(bounce.complete()))
        .isEqualTo("f2012345" + "87" + "80" + "f30abcdef0" + "f5018bcfe56800");
  }

  @Test
  void rejectsKeyOf1700Bytes() {
    assertThat(encodeValueAsHex(STRING, "x".repeat(1697))).hasSize(2 * 1699);
    assertThatThrownBy(() -> encodeValueAsHex(STRING, "x".repeat(1698)))
        .isInstanceOf(InvalidRowException.class)
        .hasMessageContaining("1700");
  }

  @Property(seed = "1", tries = 500)
  void decodesPrimaryKeyWithoutReadingTrailingBytes(@ForAll long seed) {
    RandomTables random = new RandomTables(seed);
    TableDefinition table = random.createTable(ColumnType.values());
    Row row = random.createRow(table);
    byte[] key = new KeyCodec(table).encode(row);
    ByteInput inputWithTrailingBytes = new ByteInput(Arrays.copyOf(key, key.length + 3));

    Row decoded = new KeyCodec(table).read(inputWithTrailingBytes, new Row(table));

    assertThat(decoded.toMap()).containsOnlyKeys(table.primaryKey());
    assertThat(row.toMap()).containsAllEntriesOf(decoded.toMap());
    assertThat(inputWithTrailingBytes.remaining()).isEqualTo(3);
  }

  @Property(seed = "2", tries = 200)
  void preservesSortOrderOfValues(@ForAll long seed) {
    RandomTables random = new RandomTables(seed);
    TableDefinition table = random.createTable(STRING, LONG, BOOLEAN, DATE, TIMESTAMP);
    KeyCodec codec = new KeyCodec(table);
    for (int pair = 0; pair < 50; pair++) {
      Row left = random.createRow(table);
      Row right = random.createRow(table);

      assertThat(Integer.signum(Arrays.compareUnsigned(codec.encode(left), codec.encode(right))))
          .as("%s against %s", left, right)
          .isEqualTo(Integer.signum(compareValues(left, right)));
    }
  }

  private static int compareValues(Row left, Row right) {
    for (String name : left.getTable().primaryKey()) {
      int column = left.getTable().indexOf(name);
      int comparison =
          left.getType(column) == STRING
              ? Arrays.compare(
                  left.getString(column).codePoints().toArray(),
                  right.getString(column).codePoints().toArray())
              : Long.compare(left.getLong(column), right.getLong(column));
      if (comparison != 0) {
        return comparison;
      }
    }
    return 0;
  }

  private static String encodeValueAsHex(ColumnType type, Object value) {
    Column column = new Column("k", type, type == DECIMAL ? 2 : 0, true, false, null);
    var table = TableDefinition.of("t", List.of(column), List.of("k"), MergeRule.LAST_LOADED);
    return encodeKeyAsHex(new Row(table).with("k", value));
  }

  private static String encodeKeyAsHex(Row row) {
    return HexFormat.of().formatHex(new KeyCodec(row.getTable()).encode(row));
  }
}
