package dev.longview.schema.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowTest {
  private final Row priceRow =
      new Row(
          TableDefinition.of(
              "prices",
              List.of(new Column("price", ColumnType.DECIMAL, 2, true, false, null)),
              List.of("price"),
              MergeRule.LAST_LOADED));

  @Test
  void distinguishesAbsentFromNullAndTreatsEmptyTextAsNull() {
    Row job = new Row(BuiltInTables.JOBS).with("EmailName", "");
    int emptyColumn = BuiltInTables.JOBS.indexOf("EmailName");
    int absentColumn = BuiltInTables.JOBS.indexOf("FromName");

    assertThat(job.toMap()).isEmpty();
    assertThat(job.isAbsent(emptyColumn)).isFalse();
    assertThat(job.isAbsent(absentColumn)).isTrue();
    assertThat(job.clear().isAbsent(emptyColumn)).isTrue();
  }

  @Test
  void reportsMissingRequiredColumnOnComplete() {
    assertThatThrownBy(() -> new Row(BuiltInTables.JOBS).complete())
        .isInstanceOf(InvalidRowException.class)
        .hasMessage("JobID is missing");
  }

  @Test
  void truncatesEventDateToSecondsOnComplete() {
    Row sent = new Row(BuiltInTables.SENT).with("EventDate", Instant.ofEpochMilli(-1));
    BuiltInTables.SENT.primaryKey().forEach(id -> sent.with(id, 1));

    assertThat(sent.complete().toMap()).containsEntry("EventDate", Instant.ofEpochSecond(-1));
  }

  @Test
  void storesDecimalAtColumnScale() {
    assertThat(priceRow.with("price", new BigDecimal("1.5000")).get(0)).hasToString("1.50");
    assertThat(priceRow.with("price", new BigDecimal("9E35")).getDecimal(0).precision())
        .isEqualTo(38);
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.001", "1E36", "1E999999999", "1E-999999999"})
  void rejectsDecimalExceedingPrecisionOrScale(String value) {
    assertThatThrownBy(() -> priceRow.with("price", new BigDecimal(value)))
        .isInstanceOf(InvalidRowException.class)
        .hasMessageContaining("36 digits before the point and 2 after");
  }
}
