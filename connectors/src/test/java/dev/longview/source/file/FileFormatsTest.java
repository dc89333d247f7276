package dev.longview.source.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.longview.schema.table.Rejection;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every common variant of a file produces the same rows as the canonical CSV. */
class FileFormatsTest {
  private static final String HEADER = "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate";
  private static final String FIRST_ROW = "3000000007,4,1,21,léa-21,2026-11-19 08:30:15";
  private static final String SECOND_ROW = "3000000007,4,1,22,k-22,2026-11-03 21:05:00";
  private static final String CANONICAL_CSV = joinLines(HEADER, FIRST_ROW, SECOND_ROW);
  private static final List<Map<String, Object>> EXPECTED_ROWS =
      List.of(
          createOpenEvent(21, "léa-21", "2026-11-19T14:30:15Z"),
          createOpenEvent(22, "k-22", "2026-11-04T03:05:00Z"));
  private static final String JSON =
      """
      {"jobid":3000000007,"ListID":"4","BatchID":1,"subscriber_id":21,"SubscriberKey":"léa-21","EventDate":"2026-11-19T14:30:15Z"}

      {"EventDate":1793761500000,"SubscriberKey":"k-22","jobid":3000000007,"ListID":4,"BatchID":1,"subscriber_id":22,"tags":[1]}
      """;

  static Stream<Named<byte[]>> createFormatVariants() {
    return Stream.of(
        createTextVariant("clean", CANONICAL_CSV),
        createTextVariant("UTF-8 with a BOM", "\uFEFF" + CANONICAL_CSV),
        named("UTF-16LE", ("\uFEFF" + CANONICAL_CSV).getBytes(UTF_16LE)),
        named("UTF-16BE", ("\uFEFF" + CANONICAL_CSV).getBytes(UTF_16BE)),
        createTextVariant("semicolons", CANONICAL_CSV.replace(',', ';')),
        createTextVariant("tabs", CANONICAL_CSV.replace(',', '\t')),
        createTextVariant("pipes", CANONICAL_CSV.replace(',', '|')),
        createTextVariant("CRLF", CANONICAL_CSV.replace("\n", "\r\n")),
        createTextVariant("CR", CANONICAL_CSV.replace('\n', '\r')),
        createTextVariant("no trailing newline", CANONICAL_CSV.strip()),
        createTextVariant("all quoted", CANONICAL_CSV.replaceAll("[^,\n]+", "\"$0\"")),
        createTextVariant("spaces after separators", CANONICAL_CSV.replace(",", ", ")),
        createTextVariant(
            "spaces and quotes", CANONICAL_CSV.replaceAll("[^,\n]+", "\"$0\"").replace(",", ", ")),
        createTextVariant(
            "header in capitals",
            joinLines(HEADER.toUpperCase(Locale.ROOT), FIRST_ROW, SECOND_ROW)),
        createTextVariant(
            "header as words",
            joinLines(HEADER.replace("ID", " Id ").replace("Key", "_key"), FIRST_ROW, SECOND_ROW)),
        createTextVariant(
            "columns in another order", CANONICAL_CSV.replaceAll("(?m)^([^,\n]+),(.*)$", "$2,$1")),
        createTextVariant("titles", "sep=,\n\"Opens, by JobID\nListID,4\n\n" + CANONICAL_CSV),
        createTextVariant(
            "empty rows", joinLines(HEADER, "", FIRST_ROW, ",,,,,", "  ", SECOND_ROW, ",,")),
        createTextVariant(
            "an extra column",
            joinLines("Note," + HEADER, "\"a,\nb\"," + FIRST_ROW, "," + SECOND_ROW)),
        createTextVariant("trailing separator", CANONICAL_CSV.replace("\n", ",\n")),
        createTextVariant(
            "two files joined",
            joinLines("\uFEFF" + HEADER, FIRST_ROW, "\uFEFF" + HEADER, SECOND_ROW)),
        createDateVariant("AM and PM", "11/19/2026 8:30:15 AM", "11/3/2026 9:05:00 PM"),
        createDateVariant("US, 24 hours", "11/19/2026 08:30:15", "11/03/2026 21:05:00"),
        createDateVariant("day first", "19/11/2026 08:30:15", "03/11/2026 21:05:00"),
        createDateVariant(
            "dots and fractional seconds", "19.11.2026 08:30:15.999", "3.11.2026 21:05:00.1"),
        createDateVariant(
            "dashes and an offset", "19-11-2026 15:30:15 +01:00", "04-11-2026 03:05:00Z"),
        named("gzip", TestFileReader.gzip(CANONICAL_CSV.getBytes(UTF_8))),
        named("two gzips joined", createConcatenatedGzip()),
        named(
            "zip",
            TestFileReader.zip(
                "export/Opens.csv", CANONICAL_CSV, "README.txt", "Hello", "__MACOSX/._x", "\0")),
        named("zip, named by the archive", TestFileReader.zip("data.csv", CANONICAL_CSV)),
        named(
            "gzip in zip",
            TestFileReader.zip("Opens.csv.gz", TestFileReader.gzip(CANONICAL_CSV.getBytes(UTF_8)))),
        createTextVariant("JSON Lines", JSON),
        named("JSON Lines in UTF-16", ("\uFEFF" + JSON).getBytes(UTF_16LE)));
  }

  @ParameterizedTest
  @MethodSource("createFormatVariants")
  void parsesEveryVariantToSameRows(byte[] content) {
    assertExpectedRows(new TestFileReader().readFile("Opens_20261120", content));
  }

  @Test
  void usesExplicitEncoding() {
    assertExpectedRows(
        new TestFileReader()
            .encoding(ISO_8859_1)
            .readFile("opens.csv", CANONICAL_CSV.getBytes(ISO_8859_1)));
    assertExpectedRows(
        new TestFileReader()
            .encoding(UTF_16LE)
            .readFile("opens.csv", CANONICAL_CSV.getBytes(UTF_16LE)));
  }

  @Test
  void usesExplicitColumnsForHeaderlessFile() {
    TestFileReader reader = new TestFileReader().columns(("-," + HEADER).split(","));
    assertExpectedRows(
        reader.readFile(
            "opens.csv", joinLines("x," + FIRST_ROW, "y," + SECOND_ROW).replace(',', '|')));
  }

  @Test
  void appliesColumnRenames() {
    String renamed = CANONICAL_CSV.replace("EventDate", "Opened at").replace("JobID", "Envoi");
    assertExpectedRows(
        new TestFileReader()
            .renameColumn("opened at", "EventDate")
            .renameColumn("Envoi", "jobid")
            .readFile("opens", renamed));
  }

  @Test
  void readsParquet(@TempDir Path directory) throws SQLException, IOException {
    Path file = directory.resolve("opens [it's].parquet");
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = connection.createStatement()) {
      statement.execute(
          """
          COPY (SELECT 3000000007 AS jobid, 4.0::DOUBLE AS ListID, 1::DECIMAL(9, 3) AS BatchID, [1] AS tags, *
                FROM (VALUES (21, 'léa-21', TIMESTAMPTZ '2026-11-19 14:30:15.5Z', NULL::VARCHAR),
                             (22, 'k-22', TIMESTAMPTZ '2026-11-04 03:05:00Z', NULL))
                     AS t(SubscriberID, SubscriberKey, EventDate, Domain))
          TO '%s'
          """
              .formatted(file.toString().replace("'", "''")));
    }
    assertExpectedRows(new TestFileReader().readFile(InputFile.of(file)));
    assertExpectedRows(
        new TestFileReader()
            .readFile("opens.zip", TestFileReader.zip("opens.parquet", Files.readAllBytes(file))));
  }

  @Test
  void preservesQuotedTextAndCountsItsLines() {
    TestFileReader reader =
        new TestFileReader()
            .readFile(
                "claims.csv", "Title\r\nid,note\r\na,\" x \"\"y\"\"\r\nz\"\r\n,lost\r\nb,'=1\r\n");
    assertThat(reader.getColumnValues("note")).containsExactly(" x \"y\"\r\nz", "'=1");
    assertThat(reader.rejections).extracting(Rejection::line).containsExactly(5L);
  }

  @Test
  void treatsQuotesAsLiteralsWhenConfigured() {
    TestFileReader reader =
        new TestFileReader().plainQuotes().readFile("claims.csv", "id,note\na,\"Best\" offer\n");
    assertThat(reader.getColumnValues("note")).containsExactly("\"Best\" offer");
  }

  @Test
  void distinguishesAbsentColumnFromEmptyCell() {
    TestFileReader reader = new TestFileReader().readFile("claims.csv", "id;amount;day\na;12,5;\n");
    assertThat(reader.getColumnValues("amount")).containsExactly("12.50");
    assertThat(reader.getColumnValues("day")).containsExactly("null");
    assertThat(reader.absentColumns).containsExactly(List.of("note"));
  }

  @Test
  void detectsJsonFieldFirstSeenAfterSampledLines() {
    TestFileReader reader =
        new TestFileReader()
            .readFile("claims.jsonl", "{\"id\":1}\n".repeat(200) + "{\"note\":\"late\",\"id\":2}");
    assertThat(reader.rows.get(200)).isEqualTo(Map.of("id", "2", "note", "late"));
    assertThat(reader.absentColumns.getFirst()).contains("note");
  }

  @Test
  void reportsFormatIgnoredColumnsAndTimeRange() {
    String file =
        joinLines(HEADER + ",Loaded", FIRST_ROW + ",x", SECOND_ROW + ",y").replace(',', ';');
    FileReport.Part part =
        new TestFileReader().readFile("opens.csv", file).report.parts().getFirst();
    assertThat(part.format()).isEqualTo("semicolon-separated UTF-8");
    assertThat(part.ignoredColumns()).containsExactly("Loaded");
    assertThat(part.minEventTime()).isEqualTo("2026-11-04T03:05:00Z");
    assertThat(part.maxEventTime()).isEqualTo("2026-11-19T14:30:15Z");
  }

  private static void assertExpectedRows(TestFileReader reader) {
    assertThat(reader.rejections).isEmpty();
    assertThat(reader.rows).isEqualTo(EXPECTED_ROWS);
    assertThat(reader.tables).containsOnly("opens");
  }

  private static byte[] createConcatenatedGzip() {
    ByteArrayOutputStream concatenated = new ByteArrayOutputStream();
    concatenated.writeBytes(TestFileReader.gzip(joinLines(HEADER, FIRST_ROW).getBytes(UTF_8)));
    concatenated.writeBytes(TestFileReader.gzip(joinLines(SECOND_ROW).getBytes(UTF_8)));
    return concatenated.toByteArray();
  }

  private static Named<byte[]> createDateVariant(String name, String first, String second) {
    return createTextVariant(
        name,
        CANONICAL_CSV.replace("2026-11-19 08:30:15", first).replace("2026-11-03 21:05:00", second));
  }

  private static Named<byte[]> createTextVariant(String name, String content) {
    return named(name, content.getBytes(UTF_8));
  }

  private static String joinLines(String... lines) {
    return String.join("\n", lines) + "\n";
  }

  private static Map<String, Object> createOpenEvent(long subscriberId, String key, String time) {
    return Map.of(
        "JobID",
        3_000_000_007L,
        "ListID",
        4L,
        "BatchID",
        1L,
        "SubscriberID",
        subscriberId,
        "SubscriberKey",
        key,
        "EventDate",
        Instant.parse(time));
  }
}
