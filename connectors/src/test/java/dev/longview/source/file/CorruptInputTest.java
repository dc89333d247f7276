package dev.longview.source.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.schema.table.Rejection;
import dev.longview.source.file.format.Records;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Corrupt input is never stored: either the row or the entire file is rejected. */
class CorruptInputTest {
  private static final String HEADER = "JobID,ListID,BatchID,SubscriberID,EventDate,URL,LinkName\n";
  private static final String VALID_ROW = "1,1,1,1,25/11/2026 10:00:07,https://example.com,\n";
  private static final String VALID_FILE = HEADER + VALID_ROW + VALID_ROW;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2.15E+09,1,1,1,25/11/2026 10:00:07,u,n  | JobID is in scientific notation
          1,1,1,1,25/11/2026 10:00,u,n            | EventDate has no seconds
          1,1,1,1,25/11/2026,u,n                  | EventDate is a date with no time
          1,1,1,,25/11/2026 10:00:07,u,n          | SubscriberID is missing
          1,1,1,1,25/11/2026 10:00:07,u?x=1,2,    | the row has 8 fields for 7 columns
          1,1,1,1,25/11/2026 10:00:07,https://exa | the row has 6 fields for 7 columns
          """)
  void rejectsInvalidRowAndLoadsOtherRows(String row, String expectedReason) {
    TestFileReader reader =
        new TestFileReader().readFile("clicks.csv", HEADER + VALID_ROW + row + "\n" + VALID_ROW);
    assertThat(reader.rows).hasSize(2);
    assertThat(reader.rejections).hasSize(1);
    Rejection rejection = reader.rejections.getFirst();
    assertThat(rejection.source() + ":" + rejection.line()).isEqualTo("clicks.csv:3");
    assertThat(rejection.reason()).startsWith(expectedReason);
  }

  @Test
  void preservesFieldsNeededToReloadRejectedRow() {
    TestFileReader reader =
        new TestFileReader()
            .zone("UTC")
            .readFile(
                "clicks.csv",
                VALID_FILE
                    + VALID_ROW
                    + "x,1,1,1,03/11/2026 10:00:07,u,\n1,1,1,1,soon,u,\n1,\"a,b\"\n");
    assertThat(reader.rejections.getFirst().fields())
        .contains(Map.entry("JobID", "x"), Map.entry("EventDate", "2026-11-03T10:00:07Z"));
    assertThat(reader.rejections.get(1).fields()).containsEntry("_zone", "UTC");
    assertThat(reader.rejections.get(2).raw()).isEqualTo("1,\"a,b\"");
  }

  @Test
  void rejectsMalformedJsonLine() {
    TestFileReader reader =
        new TestFileReader().readFile("claims.jsonl", "{\"id\":1}\n{\"id\":\n{\"id\":3}\n");
    assertThat(reader.getColumnValues("id")).containsExactly("1", "3");
    assertThat(reader.rejections).extracting(Rejection::raw).containsExactly("{\"id\":");
  }

  @Test
  void rejectsFileWithMajorityOfInvalidRows() {
    assertFileRejected(
        HEADER + VALID_ROW + VALID_ROW.replace(":07", "").repeat(2),
        "2 of 3 rows",
        "line 3",
        "no seconds");
  }

  @Test
  void rejectsUndecodableBytesWithLineNumber() {
    assertFileRejected(
        (VALID_FILE + VALID_ROW.replace("example", "café")).getBytes(ISO_8859_1),
        "line 4",
        "--encoding");
    assertFileRejected(VALID_FILE.getBytes(UTF_16LE), "--encoding UTF-16LE");
    byte[] utf16 = ("\uFEFF" + VALID_FILE).getBytes(UTF_16LE);
    assertFileRejected(Arrays.copyOf(utf16, utf16.length - 1), "not text in its encoding");
  }

  @Test
  void rejectsUnclosedQuote() {
    assertFileRejected(
        HEADER + VALID_ROW.replace("https", "\"https") + VALID_ROW, "line 2", "--no-quotes");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"\"15\" laptop\"", "\"new 15\" laptop bag\"", "\"laptop 15\"\"", "\"Best\" offer"})
  void rejectsOnlyRowsWithStrayQuote(String linkName) {
    String quotedRow = "1,1,1,1,25/11/2026 10:00:07,\"u\",\"two\r\nlines\"\r\n";
    String badRow = "1,1,1,2,25/11/2026 10:00:07,\"u\"," + linkName;
    String block = quotedRow + badRow + "\r\n" + quotedRow;
    TestFileReader reader =
        new TestFileReader().readFile("clicks.csv", "Title\n" + HEADER + block + block);
    assertThat(reader.formatRows("URL", "LinkName"))
        .hasSize(4)
        .containsOnly("clicks u two\r\nlines");
    assertThat(reader.rejections)
        .extracting(rejection -> rejection.line() + " " + rejection.raw())
        .containsExactly("5 " + badRow, "10 " + badRow);
    assertThat(reader.rejections).allMatch(rejection -> rejection.reason().contains("quote"));
  }

  @Test
  void storesNoKeyWithLiteralQuotes() {
    String csv = "JobID,SubscriberKey,EventDate\n1,\"k-1\",2026-01-20 10:00:07\n";
    assertThat(new TestFileReader().plainQuotes().readRefusal("opens.csv", csv))
        .contains("SubscriberKey is enclosed in literal quotes");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          12/15/2026 8:00:30 AM     | 12/15/2026 9:15:02 PM
          2026-12-15T08:00:30+01:00 | 2026-12-15T21:15:02+01:00
          2026-12-15T08:00:30.25Z   | 2026-12-15T21:15:02.125Z
          2026-12-15T08:00:30       | 2026-12-15T21:15:02
          "2026-12-15 08:00:30"     | "2026-12-15 21:15:02"
          """)
  void rejectsLastTimestampCutAtAnyOffset(String firstTime, String lastTime) {
    String prefix = "JobID,SubscriberKey,EventDate\n1,ada," + firstTime + "\n1,bob,";
    for (int length = 0; length <= lastTime.length(); length++) {
      String csv = prefix + lastTime.substring(0, length);
      TestFileReader reader = new TestFileReader().readFile("opens.csv", csv);
      assertThat(reader.rejections).as(csv).hasSize(length < lastTime.length() ? 1 : 0);
      assertThat(reader.rows).as(csv).hasSize(length < lastTime.length() ? 1 : 2);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "example.com, exam",
    "1234567, 123",
    "2026-01-15, 2026-01-1",
    "9.50, 1250",
    "example.com, ''"
  })
  void rejectsLastValueCutOffUnlessLineBreakFollows(String completeValue, String cutValue) {
    String csv = "id,note\n" + ("a," + completeValue + "\n").repeat(10) + "b," + cutValue;
    assertThat(new TestFileReader().readFile("claims.csv", csv).rejections)
        .singleElement()
        .satisfies(rejection -> assertThat(rejection.reason()).contains("cut off"));
    assertThat(new TestFileReader().readFile("claims.csv", csv + "\n").rows).hasSize(11);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Total,12.50,",
        "GRAND TOTAL:,,",
        ",Total,12.50",
        "Subtotal (2 rows),12.50,",
        "(2 rows affected)",
        "Generated 2026-01-20,,",
        "All amounts are in euros,,",
        "----,----,----"
      })
  void rejectsTotalsAndFooters(String line) {
    TestFileReader reader =
        new TestFileReader()
            .readFile("claims.csv", "id,amount,note\nTotal,1,oil\n" + (line + "\n").repeat(2));
    assertThat(reader.formatRows("id", "note")).containsExactly("claims Total oil");
    assertThat(reader.rejections).hasSize(2).allMatch(row -> row.reason().endsWith("not data"));
  }

  @Test
  void namesXmlAndItsRemedy() {
    String xml = "<?xml version=\"1.0\"?>\n<Opens><Open><SendID>1</SendID></Open></Opens>";
    for (byte[] zip :
        List.of(
            TestFileReader.zip("Opens.xml", xml),
            TestFileReader.zip("Lists.xml", xml, "Attributes.xml", xml))) {
      assertThat(new TestFileReader().readRefusal("Tracking.zip", zip))
          .contains("is XML", "format to CSV")
          .doesNotContain("--columns");
    }
  }

  @Test
  void quotesFoundTextOnlyOutsideStoredMessage() {
    String csv = HEADER + VALID_ROW.replaceFirst("1", "ada@example.com");
    assertThat(new TestFileReader().readRefusal("clicks.csv", csv))
        .contains("JobID is not a whole number", "Found: ada@example.com");
    assertThatThrownBy(() -> new TestFileReader().readFile("clicks.csv", csv))
        .hasMessageNotContaining("ada@");
    assertThat(new TestFileReader().readRefusal("opens.csv", "Envoi;Abonné\n1;a\n"))
        .contains("Its first line is: Envoi;Abonné", "JobID, SubscriberKey and EventDate");
    assertThat(new TestFileReader().readRefusal("opens.csv", "JobID,SubscriberKey,Quand\n"))
        .contains("lacks EventDate", "JobID, SubscriberKey, Quand");
  }

  @ParameterizedTest
  @ValueSource(strings = {"visit_no,diagnosis\nasthma,1\n", "1,asthma\n"})
  void quotesNoValueOfTableWithSecureColumns(String csv) {
    assertThat(new TestFileReader().readRefusal("visits.csv", csv)).doesNotContain("asthma");
  }

  @Test
  void rejectsSecondHeaderWithDifferentColumns() {
    assertFileRejected(
        VALID_FILE + HEADER.replace("JobID,ListID", "ListID,JobID") + VALID_ROW,
        "second header",
        "line 4");
  }

  @Test
  void doesNotSkipDataRowsAsTitleLines() {
    assertFileRejected(VALID_ROW + VALID_FILE, "row at line 1, above its header");
    assertFileRejected(
        VALID_FILE + HEADER.replace("URL", "URL,Domain") + VALID_ROW, "second header");
  }

  @Test
  void rejectsArchiveTruncatedAtAnyOffset() {
    for (byte[] archive :
        new byte[][] {
          TestFileReader.gzip(VALID_FILE.getBytes(UTF_8)),
          TestFileReader.zip("clicks.csv", VALID_FILE)
        }) {
      for (int length = 4; length < archive.length; length++) {
        assertFileRejected(Arrays.copyOf(archive, length), "cut-off");
      }
    }
  }

  @Test
  void rejectsZipEntryWithChecksumMismatch() {
    byte[] zip = TestFileReader.zip("clicks.csv", VALID_FILE);
    zip[findCentralDirectoryOffset(zip) + 16] ^= 1;
    assertFileRejected(zip, "damaged");
  }

  @Test
  void rejectsDocumentsAndTruncatedParquet() {
    assertFileRejected(TestFileReader.zip("[Content_Types].xml", "<Types/>"), "workbook");
    assertFileRejected("PAR1 and no more", "cut-off Parquet");
  }

  @Test
  void rejectsInputThatExceedsLimits() {
    assertFileRejected(
        VALID_FILE + "x".repeat(Records.MAX_FIELD_CHARACTERS + 1), "a field of more", "line 4");
    assertFileRejected(VALID_FILE + "\"" + "x".repeat(5_000_000), "a field of more");
    assertFileRejected(VALID_FILE + ",".repeat(Records.MAX_COLUMNS), "more than 2,000 columns");
    assertFileRejected(VALID_FILE + ("x".repeat(200_000) + ",").repeat(3), "a row of more");
    assertFileRejected(
        TestFileReader.gzip(
            TestFileReader.gzip(
                TestFileReader.gzip(TestFileReader.gzip(VALID_FILE.getBytes(UTF_8))))),
        "nests archives");
  }

  @Test
  void rejectsArchiveThatExceedsExpansionLimit() {
    byte[] zip = TestFileReader.zip("clicks.csv", VALID_FILE);
    ByteBuffer.wrap(zip)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(findCentralDirectoryOffset(zip) + 24, 1 << 30);
    assertFileRejected(zip, "expands to more than");

    ByteArrayOutputStream gzip = new ByteArrayOutputStream();
    gzip.writeBytes(TestFileReader.gzip(VALID_FILE.getBytes(UTF_8)));
    byte[] blankMebibyte =
        TestFileReader.gzip((" ".repeat(1023) + "\n").repeat(1024).getBytes(UTF_8));
    for (int count = 0; count < 300; count++) {
      gzip.writeBytes(blankMebibyte);
    }
    assertFileRejected(gzip.toByteArray(), "expands to more than");
  }

  private static int findCentralDirectoryOffset(byte[] zip) {
    return new String(zip, ISO_8859_1).lastIndexOf("PK\1\2");
  }

  private static void assertFileRejected(String content, String... expectedFragments) {
    assertFileRejected(content.getBytes(UTF_8), expectedFragments);
  }

  private static void assertFileRejected(byte[] content, String... expectedFragments) {
    assertThatThrownBy(() -> new TestFileReader().readFile("clicks.csv", content))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageStartingWith("clicks.csv")
        .hasMessageContainingAll(expectedFragments);
  }
}
