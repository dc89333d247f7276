package dev.longview.schema.parse;

import static dev.longview.schema.table.BuiltInTables.CLICKS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.bytes.ByteInput;
import dev.longview.schema.table.InvalidRowException;
import dev.longview.schema.table.Row;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonRowParserTest {
  private final ParsedRecord result = new ParsedRecord(CLICKS);
  private final JsonRowParser parser =
      new JsonRowParser(result, new CellParser(ZoneOffset.UTC, null));

  @Test
  void distinguishesValuesNullsAndMissingFields() {
    parseRow("{\"Domain\": \"left.example\"}");
    Row row =
        parseRow(
            """
            {"JOBID": 7, "listid": "8", "EventDate": 1797758102000, "IsUnique": true,
             "SubscriberKey": 501, "URL": null, "URLDigest": "x", "other": {"JobID": [1]}}
            """);
    assertThat(row.toMap())
        .isEqualTo(
            Map.of(
                "JobID",
                7L,
                "ListID",
                8L,
                "EventDate",
                Instant.parse("2026-12-20T09:15:02Z"),
                "IsUnique",
                true,
                "SubscriberKey",
                "501"));
    assertThat(row.isAbsent(CLICKS.indexOf("URL"))).isFalse();
    assertThat(row.isAbsent(CLICKS.indexOf("Domain"))).isTrue();
    assertThat(row.isAbsent(CLICKS.indexOf("URLDigest"))).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"EventDate": 1797758102} | EventDate is a number, but not a plausible
          {"JobID": 1, "jobid": 2}  | JobID is given twice
          {"JobID": [1]}            | JobID is a list
          {"URL": "\\ud800"}        | URL contains a NUL or an unpaired surrogate
          {"JobID": 1               | not valid JSON
          {} {}                     | trailing content
          [1]                       | not an object
          ''                        | not an object
          """)
  void rejectsInvalidInput(String json, String expectedReason) {
    assertThatThrownBy(() -> parseRow(json))
        .isInstanceOf(InvalidRowException.class)
        .hasMessageContaining(expectedReason);
  }

  @Test
  void limitsSizeAndDepth() {
    assertThatThrownBy(() -> parseRow("{\"a\":" + "[".repeat(100))).hasMessageContaining("nests");
    assertThatThrownBy(() -> parseRow(" ".repeat(JsonFields.MAX_LENGTH + 1)))
        .hasMessageContaining("longer than");
  }

  private Row parseRow(String json) {
    parser.parseRecord(new ByteInput(json.getBytes(UTF_8)), JsonTypes.PLAIN);
    return result.requireValidRow();
  }
}
