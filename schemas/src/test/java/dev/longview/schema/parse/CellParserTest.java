package dev.longview.schema.parse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.ColumnType;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.MergeRule;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CellParserTest {
  private static final CellParser PARSER_WITHOUT_DATE_ORDER =
      new CellParser(ZoneOffset.ofHours(-6), null);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          TIMESTAMP | 2026-12-20 09:15:02                 | 2026-12-20T15:15:02Z
          TIMESTAMP | 2026-12-20T09:15:02.5Z              | 2026-12-20T09:15:02.500Z
          TIMESTAMP | 2026-12-20T09:15:02,1234567+01:00   | 2026-12-20T08:15:02.123Z
          TIMESTAMP | 2026/12/20 09:15:02 -0530           | 2026-12-20T14:45:02Z
          TIMESTAMP | 2026-12-20 09:15:02+00              | 2026-12-20T09:15:02Z
          TIMESTAMP | 2026-12-20 09:15:02 UTC             | 2026-12-20T09:15:02Z
          TIMESTAMP | 20261220T091502Z                    | 2026-12-20T09:15:02Z
          TIMESTAMP | 3/4/2026 12:06:37 AM                | 2026-03-04T06:06:37Z
          TIMESTAMP | 3/4/2026 12:06:37.250 PM            | 2026-03-04T18:06:37.250Z
          TIMESTAMP | Mar 4 2026 1:06:37:250PM            | 2026-03-04T19:06:37.250Z
          TIMESTAMP | Jan  5 2026  3:04PM                 | 2026-01-05T21:04:00Z
          TIMESTAMP | 2026-01-05 15:04                    | 2026-01-05T21:04:00Z
          TIMESTAMP | 2026-01-05                          | 2026-01-05T06:00:00Z
          LONG      | 5.01E+02                            | 501
          STRING    | NULL                                | NULL
          DECIMAL   | 1.2345E+03                          | 1234.50
          DECIMAL   | 1,2345E+03                          | 1234.50
          TIMESTAMP | 12/20/2026, 4:06:37 p.m. -05:00     | 2026-12-20T21:06:37Z
          TIMESTAMP | 20.12.2026 09:15:02                 | 2026-12-20T15:15:02Z
          TIMESTAMP | 20-12-2026 09.15.02                 | 2026-12-20T15:15:02Z
          TIMESTAMP | 04/04/2026 09:15:02                 | 2026-04-04T15:15:02Z
          TIMESTAMP | 03-Dec-2026 09:15:02                | 2026-12-03T15:15:02Z
          TIMESTAMP | Sunday, December 6, 2026 9:15:02 AM | 2026-12-06T15:15:02Z
          DATE      | 2024-02-29                          | 2024-02-29
          DATE      | 3/4/2026 12:00:00 AM                | 2026-03-04
          LONG      | ' 3000000001 '                      | 3000000001
          LONG      | -9223372036854775808                | -9223372036854775808
          LONG      | 501.0                               | 501
          LONG      | 1,234,567                           | 1234567
          LONG      | NULL                                | null
          DECIMAL   | 1.234,5                             | 1234.50
          DECIMAL   | -12,25                              | -12.25
          DOUBLE    | 1,234.5                             | 1234.5
          DOUBLE    | 2.5e-3                              | 0.0025
          BOOLEAN   | True                                | true
          BOOLEAN   | N                                   | false
          STRING    | zoé 😀                              | zoé 😀
          STRING    | ''                                  | null
          """)
  void parsesValidValues(ColumnType type, String text, String expected) {
    assertThat(String.valueOf(parseCell(PARSER_WITHOUT_DATE_ORDER, type, text)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          TIMESTAMP | 03/04/2026 09:15:02     | could be day first or month first
          TIMESTAMP | 12/20/26 09:15:02       | has a short year
          TIMESTAMP | 2026-02-29 09:15:02     | is not a day of the calendar
          TIMESTAMP | 2026-12-20 24:15:02     | is not a time of day
          TIMESTAMP | 2026-12-20 09:15:02 CST | ends in a zone
          TIMESTAMP | 46376.385               | is a spreadsheet
          DATE      | 2026-12-20 09:15:02     | has a time of day
          LONG      | 2.15E+09                | is in scientific notation
          STRING    | 2,15E+11                | is in scientific notation
          LONG      | 9223372036854775808     | is not a whole number
          LONG      | 1.5                     | is not a whole number
          LONG      | -                       | is not a whole number
          LONG      | 1.000                   | has a separator that could mark thousands
          DECIMAL   | 1,234                   | has a separator that could mark thousands
          DECIMAL   | 1.239                   | holds up to 36 digits
          DECIMAL   | 1e999999999             | is out of range
          DOUBLE    | NaN                     | is not a number
          BOOLEAN   | maybe                   | is neither true nor false
          """)
  void rejectsInvalidValues(ColumnType type, String text, String expectedReason) {
    assertThatThrownBy(() -> parseCell(PARSER_WITHOUT_DATE_ORDER, type, text))
        .isInstanceOf(InvalidRowException.class)
        .hasMessageStartingWith("Cell " + expectedReason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          opens       | EventDate     | 2026-01-15T15:04-06:00 | 2026-01-15T21:04:00Z
          opens       | EventDate     | 2026-01-15T15:04       | 2026-01-15T21:04:00Z
          opens       | SubscriberKey | NULL                   | null
          opens       | SubscriberKey | None                   | null
          opens       | Domain        | \\N                    | null
          opens       | ListID        | NaN                    | null
          clicks      | LinkName      | None                   | None
          subscribers | DateJoined    | 1/15/2026 15:04        | 2026-01-15T21:04:00Z
          subscribers | DateJoined    | 0001-01-01T00:00:00    | null
          """)
  void parsesValuesOfBuiltInTables(String table, String column, String text, String expected) {
    assertThat(String.valueOf(parseBuiltInCell(table, column, text))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"12/20/2026 9:15, has no seconds", "2026-12-20, is a date with no time"})
  void rejectsRoundedEventDate(String text, String expectedReason) {
    assertThatThrownBy(() -> parseBuiltInCell("opens", "EventDate", text))
        .hasMessageStartingWith("EventDate " + expectedReason);
  }

  private static Object parseBuiltInCell(String tableName, String column, String text) {
    Row row = new Row(BuiltInTables.findByName(tableName).orElseThrow());
    PARSER_WITHOUT_DATE_ORDER.parseInto(row, row.getTable().indexOf(column), text);
    return row.get(row.getTable().indexOf(column));
  }

  @Test
  void prefersExplicitDateOrderOverFormat() {
    CellParser dayFirst = new CellParser(ZoneOffset.UTC, DateOrder.DMY);
    assertThat(parseCell(dayFirst, ColumnType.TIMESTAMP, "3/4/2026 1:00:00 AM"))
        .isEqualTo(Instant.parse("2026-04-03T01:00:00Z"));
    assertThatThrownBy(() -> parseCell(dayFirst, ColumnType.DATE, "12/20/2026"))
        .hasMessage("Cell is not a date when read day first");
  }

  @Test
  void handlesDaylightSavingTransitions() {
    ZoneId zone = ZoneId.of("America/Chicago");
    CellParser parser = new CellParser(zone, null);
    for (int step = -18_000; step < 18_000; step++) {
      LocalDateTime local = LocalDateTime.of(2026, 1, 1, 0, 0).plusMinutes(30L * Math.abs(step));
      String text = local.format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
      if (zone.getRules().getValidOffsets(local).isEmpty()) {
        assertThatThrownBy(() -> parseCell(parser, ColumnType.TIMESTAMP, text))
            .hasMessageContaining("clocks skipped");
      } else {
        assertThat(parseCell(parser, ColumnType.TIMESTAMP, text))
            .isEqualTo(local.atZone(zone).toInstant());
      }
    }
  }

  private static Object parseCell(CellParser parser, ColumnType type, String text) {
    Column column = new Column("Cell", type, 2, false, false, null);
    Row row =
        new Row(TableDefinition.of("t", List.of(column), List.of("Cell"), MergeRule.LAST_LOADED));
    parser.parseInto(row, 0, text);
    return row.get(0);
  }
}
