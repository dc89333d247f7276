package dev.longview.schema.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/**
 * The expected digests must not change, because stored keys contain them. They were computed with
 * Python's hashlib.
 */
class DigestTest {
  @Test
  void keepsUrlDigestsStable() {
    assertThat(computeUrlDigest(null)).isEqualTo("47DEQpj8HBSa-_TImW-5JA");
    assertThat(computeUrlDigest("https://example.com/é?a=1")).isEqualTo("v6ceECDvpYoeGq6h4mtGcw");
    assertThat(computeUrlDigest("x".repeat(900))).isEqualTo("LIrqY9KjLqvtyq2-y0cRTQ");
  }

  @Test
  void truncatesUrlToDataViewLength() {
    assertThat(computeUrlDigest("x".repeat(900) + "more"))
        .isEqualTo(computeUrlDigest("x".repeat(900)));
    assertThat(computeUrlDigest("x".repeat(899) + "y"))
        .isNotEqualTo(computeUrlDigest("x".repeat(900)));
  }

  @Test
  void keepsFullRowDigestStable() {
    Row row =
        new Row(
                createTable(
                    List.of(
                        Column.optional("name", ColumnType.STRING),
                        Column.optional("count", ColumnType.LONG),
                        new Column("price", ColumnType.DECIMAL, 4, false, false, null),
                        Column.optional("ratio", ColumnType.DOUBLE),
                        Column.optional("flag", ColumnType.BOOLEAN),
                        Column.optional("day", ColumnType.DATE),
                        Column.optional("at", ColumnType.TIMESTAMP))))
            .with("name", "Zoë")
            .with("count", -7)
            .with("price", new BigDecimal("19.90"))
            .with("ratio", 0.25)
            .with("flag", true)
            .with("day", LocalDate.ofEpochDay(19_000))
            .with("at", Instant.ofEpochMilli(1_700_000_000_123L));

    assertThat(computeDigest(Digest.ofFullValues(), row)).isEqualTo("LtG_8Us9c2R9KKfaK0o4og");
  }

  @Property(seed = "3", tries = 200)
  void ignoresAddedAndReorderedColumns(@ForAll long seed) {
    RandomTables random = new RandomTables(seed);
    Row before = random.createRow(random.createTable(ColumnType.values()));
    List<Column> columns = new ArrayList<>(before.getTable().columns());
    columns.add(random.createOptionalColumn("added"));
    Collections.shuffle(columns, new Random(seed));
    Row after = new Row(createTable(columns));
    before.toMap().forEach(after::with);

    assertThat(computeDigest(Digest.ofFullValues(), after))
        .isEqualTo(computeDigest(Digest.ofFullValues(), before));
  }

  private static TableDefinition createTable(List<Column> columns) {
    return TableDefinition.of("t", columns, List.of(), MergeRule.LAST_LOADED);
  }

  private static String computeUrlDigest(String url) {
    Digest digest = BuiltInTables.CLICKS.getColumn("URLDigest").digest();
    return computeDigest(digest, new Row(BuiltInTables.CLICKS).with("URL", url).with("JobID", 1));
  }

  private static String computeDigest(Digest digest, Row row) {
    return new String(digest.new Calculator(row.getTable()).computeDigest(row), UTF_8);
  }
}
