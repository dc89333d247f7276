package dev.longview.source.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkbookTest {
  private static final String HEADER = createTextRow("JobID", "SubscriberKey", "EventDate");

  /** 2026-01-20 10:00:07, in a format that does not display the seconds. */
  private static final String TIME_CELL = "<c s='1'><v>46042.416747685187</v></c>";

  private static final String OPEN_ROW =
      "<row><c><v>7</v></c><c t='s'><v>0</v></c>" + TIME_CELL + "</row>";

  @Test
  void readsStoredValuesBelowTitle() {
    String rows =
        createTextRow("Opens of January")
            + HEADER
            + OPEN_ROW
            + "<row/><row><c><f>3+4</f><v>7.0</v></c><c s='2'><v>42</v></c>"
            + TIME_CELL
            + "</row>"
            + HEADER;
    TestFileReader reader =
        new TestFileReader().readFile("Opens.xlsx", createWorkbook("Sheet1", rows, "Sheet2", ""));
    assertThat(reader.formatRows("JobID", "SubscriberKey", "EventDate"))
        .containsExactly("opens 7 ada 2026-01-20T16:00:07Z", "opens 7 00042 2026-01-20T16:00:07Z");
    assertThat(reader.rejections).isEmpty();
  }

  @Test
  void readsDecimalsAndDatesOfDeclaredTable() {
    String rows =
        createTextRow("id", "amount", "day")
            + "<row><c><v>1</v></c><c><v>0.30000000000000004</v></c><c s='3'><v>46042</v></c></row>"
            + "<row><c><v>2</v></c></row>";
    assertThat(
            new TestFileReader()
                .readFile("claims.xlsx", createWorkbook("Sheet1", rows))
                .formatRows("id", "amount", "day"))
        .containsExactly("claims 1 0.30 2026-01-20", "claims 2 null null");
  }

  @Test
  void selectsTableBySheetNameThenFileName() {
    byte[] workbook =
        createWorkbook(
            "Sheet1",
            HEADER + OPEN_ROW,
            "Sent",
            HEADER + OPEN_ROW,
            "Notes",
            createTextRow("Hello"),
            "Hidden",
            HEADER + OPEN_ROW);
    TestFileReader reader =
        new TestFileReader().readFile("x.zip", TestFileReader.zip("Opens.xlsx", workbook));
    assertThat(reader.tables).containsExactly("opens", "sent");
    assertThat(reader.report.ignored())
        .extracting(FileReport.SkippedFile::file)
        .containsExactly("x.zip/Opens.xlsx [Notes]", "x.zip/Opens.xlsx [Hidden]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          <c><v>7</v></c>          | <c><v>1.2345678901234501E+17</v></c> | JobID is in scientific notation
          <c t='s'><v>0</v></c>    | <c><v>1234567890123450</v></c>       | SubscriberKey is in scientific notation
          <c t='s'><v>0</v></c>    | <c t='e'><v>#REF!</v></c>            | SubscriberKey is a spreadsheet error
          <c t='s'><v>0</v></c>    | <c t='str'><f>A1</f></c>             | a formula without a result
          s='1'><v>46042.416747685187 | s='3'><v>46042                    | EventDate is a date with no time
          """)
  void rejectsCellThatLostItsValue(String validCell, String invalidCell, String expectedReason) {
    byte[] workbook = createWorkbook("Sheet1", HEADER + OPEN_ROW.replace(validCell, invalidCell));
    assertThat(new TestFileReader().readRefusal("Opens.xlsx", workbook)).contains(expectedReason);
  }

  @Test
  void refusesWorkbookOverLimits() {
    assertRefused("<row>" + "<c/>".repeat(200_000) + "</row>", "a row of more than 4 MiB");
    assertRefused("<!--" + "x".repeat(5 << 20) + "-->", "an XML token");
    assertRefused("<si/>".repeat(9_000_000), "shared strings and styles of more than 256 MiB");
    assertRefused("<row><c r='ZZZZZZ2'><v>1</v></c></row>", "damaged workbook");
    assertRefused("<row><c t='s'><v>9</v></c></row>", "damaged workbook");
    assertRefused("<row><c>", "damaged workbook");
  }

  @ParameterizedTest
  @CsvSource({"1073741824, expands to more than", "10, damaged"})
  void refusesEntryWhoseDeclaredSizeIsExcessiveOrFalse(int declaredSize, String expectedMessage) {
    byte[] workbook = createWorkbook("Sheet1", HEADER + OPEN_ROW);
    int entryOffset = new String(workbook, StandardCharsets.ISO_8859_1).lastIndexOf("PK\1\2");
    ByteBuffer.wrap(workbook).order(ByteOrder.LITTLE_ENDIAN).putInt(entryOffset + 24, declaredSize);
    assertThat(new TestFileReader().readRefusal("Opens.xlsx", workbook)).contains(expectedMessage);
  }

  private static void assertRefused(String rows, String expectedMessage) {
    assertThat(
            new TestFileReader().readRefusal("Opens.xlsx", createWorkbook("Sheet1", HEADER + rows)))
        .contains(expectedMessage);
  }

  private static String createTextRow(String... values) {
    return Stream.of(values)
        .map(value -> "<c t='inlineStr'><is><t>" + value + "</t></is></c>")
        .collect(Collectors.joining("", "<row>", "</row>"));
  }

  /** Creates a workbook. {@code sheets} alternates between a sheet's name and its rows as XML. */
  private static byte[] createWorkbook(String... sheets) {
    StringBuilder sheetList = new StringBuilder();
    StringBuilder relationships = new StringBuilder();
    List<Object> entries = new ArrayList<>();
    for (int index = 0; index < sheets.length; index += 2) {
      sheetList.append(
          "<sheet name='%s' r:id='r%d' state='%s'/>"
              .formatted(
                  sheets[index], index, sheets[index].equals("Hidden") ? "hidden" : "visible"));
      relationships.append("<Relationship Id='r%d' Target='sheet%1$d.xml'/>".formatted(index));
      entries.add("xl/sheet" + index + ".xml");
      entries.add("<worksheet><sheetData>" + sheets[index + 1] + "</sheetData></worksheet>");
    }
    Collections.addAll(
        entries,
        "[Content_Types].xml",
        """
        <Types><Override PartName='/xl/styles.xml' ContentType='%s.styles+xml'/>
        <Override PartName='/xl/strings.xml' ContentType='%1$s.sharedStrings+xml'/></Types>
        """
            .formatted("application/vnd.openxmlformats-officedocument.spreadsheetml"),
        "xl/workbook.xml",
        "<workbook xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'><sheets>"
            + sheetList
            + "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels",
        "<Relationships>" + relationships + "</Relationships>",
        "xl/strings.xml",
        "<sst><si><t>ada</t></si></sst>",
        "xl/media/image1.png",
        new byte[] {(byte) 0x89, 'P', 'N', 'G', 0, 0},
        "xl/styles.xml",
        """
        <styleSheet><numFmts><numFmt numFmtId='164' formatCode='00000'/></numFmts><cellXfs>
        <xf numFmtId='0'/><xf numFmtId='22'/><xf numFmtId='164'/><xf numFmtId='14'/></cellXfs></styleSheet>
        """);
    return TestFileReader.zip(entries.toArray());
  }
}
