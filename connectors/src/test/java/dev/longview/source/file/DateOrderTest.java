package dev.longview.source.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.parse.DateOrder;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The order of day and month is detected or explicit, never guessed. */
class DateOrderTest {
  private static final String MARCH_4 = "2026-03-04T07:00:00Z";
  private static final String APRIL_3 = "2026-04-03T07:00:00Z";

  @Test
  void detectsOrderFromLaterValue() {
    assertThat(readFirstDate(new TestFileReader(), "3/4/2026 01:00:00", "25/4/2026 01:00:00"))
        .isEqualTo(APRIL_3);
    assertThat(readFirstDate(new TestFileReader(), "3/4/2026 01:00:00", "4/25/2026 01:00:00"))
        .isEqualTo(MARCH_4);
  }

  @Test
  void parsesMarketingCloudFormatMonthFirstInOnePass() {
    TestFileReader ambiguous = new TestFileReader();
    TestFileReader iso = new TestFileReader();
    assertThat(readFirstDate(ambiguous, "3/4/2026 1:00:00 AM")).isEqualTo(MARCH_4);
    assertThat(readFirstDate(iso, "2026-03-04 01:00:00")).isEqualTo(MARCH_4);
    assertThat(ambiguous.openCount).isEqualTo(iso.openCount);
  }

  @Test
  void prefersUnambiguousValueOverMarketingCloudFormat() {
    TestFileReader reader = new TestFileReader();
    assertThat(readFirstDate(reader, "3/4/2026 1:00:00 AM", "25/4/2026 1:00:00 AM"))
        .isEqualTo(APRIL_3);
    assertThat(reader.rows).hasSize(2);
    assertThat(reader.report.parts().getFirst().dateOrder())
        .isEqualTo("day first, as its values show");
  }

  @Test
  void detectsOrderFromIgnoredColumn() {
    String file =
        createOpensCsv("3/4/2026 1:00:00 AM,25/4/2026 3:10:00 AM").replace("Date", "Date,Loaded");
    assertThat(new TestFileReader().readFile("opens.csv", file).getColumnValues("EventDate"))
        .containsExactly(APRIL_3);
  }

  @Test
  void sharesOrderAcrossTrackingExtractFiles() {
    String header = "ClientID,SendID,ListID,BatchID,SubscriberID,EventType,EventDate\n";
    byte[] extract =
        TestFileReader.zip(
            "Bounces.csv", header + "9,1,1,0,1,Bounce,3/4/2026 7:00:00 AM",
            "Sent.csv", header + "9,1,1,0,1,Sent,25/3/2026 7:00:00 AM");
    assertThat(
            new TestFileReader()
                .zone("UTC")
                .readFile("x.zip", extract)
                .getColumnValues("EventDate"))
        .containsExactly(APRIL_3, "2026-03-25T07:00:00Z");
  }

  @Test
  void requiresDateOrderOptionForAmbiguousFile() {
    assertThatThrownBy(() -> readFirstDate(new TestFileReader(), "03/04/2026 01:00:00"))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll("opens.csv, line 2", "03/04/2026 01:00:00", "--date-order");
    assertThat(readFirstDate(new TestFileReader().dateOrder(DateOrder.DMY), "03/04/2026 01:00:00"))
        .isEqualTo(APRIL_3);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "3/09/2026 3:04:07 PM",
        "03/09/2026 3:04:07 PM",
        "3/9/2026 03:04:07 PM",
        "3/9/2026 3:04:07 pm",
        "3/9/2026 3:04:07 P.M.",
        "3/9/2026, 3:04:07 PM",
        "9/09/2026 3:04:07 PM"
      })
  void assumesMonthFirstOnlyIfEveryDateIsInExactUsFormat(String otherDate) {
    String csv = createOpensCsv("3/10/2026 3:04:07 PM", "\"" + otherDate + "\"");
    assertThat(new TestFileReader().readRefusal("opens.csv", csv)).contains("--date-order");
  }

  @Test
  void rejectsFileWithMixedOrders() {
    assertThatThrownBy(
            () -> readFirstDate(new TestFileReader(), "25/4/2026 01:00:00", "4/25/2026 01:00:00"))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll("line 3", "others in the file are day first", "--date-order");
  }

  private static String readFirstDate(TestFileReader reader, String... dates) {
    return reader
        .readFile("opens.csv", createOpensCsv(dates))
        .getColumnValues("EventDate")
        .getFirst();
  }

  private static String createOpensCsv(String... dates) {
    return Arrays.stream(dates)
        .map(date -> "1,1,1,1," + date + "\n")
        .collect(Collectors.joining("", "JobID,ListID,BatchID,SubscriberID,EventDate\n", ""));
  }
}
