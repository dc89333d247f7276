package dev.longview.service.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Rows;
import dev.longview.readmodel.duckdb.QueryException;
import dev.longview.readmodel.duckdb.Sql;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutputTest {
  private static final ZoneId ZONE = ZoneOffset.ofHours(-6);
  private static final String ALL_TYPES_QUERY =
      """
      SELECT 1 AS n, 12000000.5::DOUBLE AS d, 1.50 AS m, true AS b, DATE '2026-01-02' AS day,
        TIMESTAMPTZ '2026-01-02 06:00:00Z' AS seen, NULL::VARCHAR AS missing, sum(2::BIGINT) AS n\
      """;

  @TempDir Path directory;
  private ReadModel model;

  record Summary(long rowsRead, Instant finishedAt, Long version, List<String> tables) {}

  @BeforeEach
  void openModel() {
    model = ReadModel.openForWriting(directory.resolve("model"), ZONE, () -> {});
  }

  @AfterEach
  void closeModel() {
    model.close();
  }

  @Test
  void formatsTypesConsistentlyAcrossTextFormats() {
    assertThat(formatQueryResult(Format.CSV, ALL_TYPES_QUERY))
        .isEqualTo(
            """
            n,d,m,b,day,seen,missing,n_1
            1,12000000.5,1.50,true,2026-01-02,2026-01-02T00:00:00-06:00,,2
            """);
    assertThat(formatQueryResult(Format.JSON, ALL_TYPES_QUERY))
        .isEqualTo(
            """
            [
            {"n":1,"d":12000000.5,"m":1.50,"b":true,"day":"2026-01-02",\
            "seen":"2026-01-02T00:00:00-06:00","missing":null,"n_1":2}
            ]
            """);
    assertThat(formatQueryResult(Format.TABLE, "FROM (VALUES ('a', 100), ('long', 2)) t(name, n)"))
        .isEqualTo("name    n\n----  ---\na     100\nlong    2\n");
    assertThat(formatQueryResult(Format.JSON, "SELECT 1 WHERE false")).isEqualTo("[]\n");
  }

  @Test
  void writesEveryRowOfLargeResultInOrder() {
    for (int rowCount : new int[] {2047, 2048, 2049, 4096, 9000}) {
      assertThat(formatQueryResult(Format.CSV, "FROM range(" + rowCount + ")").lines().skip(1))
          .containsExactlyElementsOf(
              IntStream.range(0, rowCount).mapToObj(String::valueOf).toList());
    }
  }

  @Test
  void propagatesQueryErrorAfterPartialOutput() {
    String sql = "SELECT if(range < 900000, range, error('too far')) FROM range(1000000)";

    assertThatThrownBy(() -> formatQueryResult(Format.CSV, sql))
        .isInstanceOf(QueryException.class)
        .hasMessageContaining("too far");
  }

  @Test
  void writesValidJsonForNestedAndSpecialValues() {
    String sql =
        """
        SELECT [{'t': to_timestamp(0)}, NULL] AS l, 'nan'::DOUBLE AS x, 'ab'::BLOB AS b,
          TIMESTAMP '2026-03-08 02:30:00' AS wall, NULL::TIMESTAMP AS never
        """;
    assertThat(formatQueryResult(Format.JSON, sql))
        .contains(
            """
            {"l":[{"t":"1969-12-31T18:00:00-06:00"},null],"x":"NaN","b":"6162",\
            "wall":"2026-03-08T02:30:00","never":null}\
            """);
  }

  @Test
  void escapesFormulasButNotNumbersInCsv() {
    List<Object> values = List.of("=1+1", "@x", "-2+3", "-2.5", -7, "a,\"b\"\nc");
    assertThat(
            captureOutput(Format.CSV, out -> out.write(Rows.from(values).addColumn("=v", v -> v))))
        .isEqualTo("'=v\n'=1+1\n'@x\n'-2+3\n-2.5\n-7\n\"a,\"\"b\"\"\nc\"\n");

    ByteArrayOutputStream exact = new ByteArrayOutputStream();
    Output.to(exact, Format.CSV, ZONE, Output.FormulaEscaping.EXACT, false)
        .write(Rows.from(List.of("=1\u001b")).addColumn("v", v -> v));
    assertThat(exact.toString(UTF_8)).isEqualTo("v\n=1\u001b\n");
  }

  @Test
  void escapesControlCharactersForTerminal() {
    String text = "a\u001b[2J\u009b\r\u007f" + (char) 0x202E;
    for (Format format : List.of(Format.TABLE, Format.CSV, Format.JSON)) {
      String printed =
          captureOutput(format, out -> out.write(Rows.from(List.of(text)).addColumn(text, v -> v)));
      assertThat(printed.replace("\n", "")).contains("[2J").matches("[ -~]+");
    }
  }

  @Test
  void streamsEveryRowOfLargeTable() {
    for (int rowCount : new int[] {999, 1000, 2500}) {
      assertThat(formatQueryResult(Format.TABLE, "FROM range(" + rowCount + ")"))
          .hasLineCount(rowCount + 2);
    }
  }

  @Test
  void writesObjectAsOneJsonDocumentOrCsvRow() {
    Summary summary = new Summary(3, Instant.parse("2026-01-02T06:00:00Z"), null, List.of("opens"));
    assertThat(captureOutput(Format.JSON, out -> out.writeObject(summary)))
        .isEqualToIgnoringWhitespace(
            """
            {"rows_read":3,"finished_at":"2026-01-02T00:00:00-06:00","version":null,"tables":["opens"]}
            """);
    assertThat(captureOutput(Format.CSV, out -> out.writeObject(summary)))
        .isEqualTo(
            "rows_read,finished_at,version,tables\n3,2026-01-02T00:00:00-06:00,,\"[\"\"opens\"\"]\"\n");
  }

  @Test
  void preservesTypesInDirectAndStagedParquet() throws SQLException {
    Path direct = directory.resolve("it's direct.parquet");
    Path staged = directory.resolve("staged.parquet");
    model.read(
        snapshot -> createFileOutput(direct).write(snapshot, ALL_TYPES_QUERY + " HAVING 1 = ?", 1));
    model.read(snapshot ->
        snapshot.query(ALL_TYPES_QUERY, result -> createFileOutput(staged).write(result)));

    for (Path file : List.of(direct, staged)) {
      try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:");
          Statement statement = duckdb.createStatement();
          ResultSet row =
              statement.executeQuery(
                  "SELECT concat_ws(' ', typeof(m), m, typeof(day), epoch_ms(seen), missing, b, n_1::INT) FROM "
                      + Sql.quoteLiteral(file))) {
        assertThat(row.next()).isTrue();
        assertThat(row.getString(1)).isEqualTo("DECIMAL(3,2) 1.50 DATE 1767333600000 true 2");
      }
    }
  }

  @Test
  void preservesExistingFileWhenQueryFails() throws IOException {
    Path file =
        Files.writeString(Files.createDirectory(directory.resolve("out")).resolve("a.csv"), "old");
    String sql = "SELECT if(range < 3000000, range, error('midway')) FROM range(4000000)";

    assertThatThrownBy(() -> model.read(snapshot -> createFileOutput(file).write(snapshot, sql)))
        .hasMessageContaining("midway");

    assertThat(file).hasContent("old");
    assertThat(file.getParent().toFile().list()).containsExactly("a.csv");
  }

  @Test
  void passesJavaValuesToRowConsumer() {
    List<SequencedMap<String, @Nullable Object>> rows = new ArrayList<>();
    String query = ALL_TYPES_QUERY + ", '=1' AS formula, [1, 2] AS numbers";

    long rowCount = model.read(snapshot -> Output.to(rows::add).write(snapshot, query));

    assertThat(rowCount).isEqualTo(1);
    assertThat(rows.getFirst())
        .containsExactly(
            entry("n", 1),
            entry("d", 12000000.5),
            entry("m", new BigDecimal("1.50")),
            entry("b", true),
            entry("day", LocalDate.of(2026, 1, 2)),
            entry("seen", Instant.parse("2026-01-02T06:00:00Z")),
            entry("missing", null),
            entry("n_1", BigInteger.TWO),
            entry("formula", "=1"),
            entry("numbers", List.of(1, 2)));
  }

  @Test
  void propagatesExceptionOfRowConsumer() {
    IllegalStateException failure = new IllegalStateException("The destination is full");
    Output output =
        Output.to(_ -> {
          throw failure;
        });

    assertThatThrownBy(() -> model.read(snapshot -> output.write(snapshot, "FROM range(100000)")))
        .isSameAs(failure);
  }

  @Test
  void reportsTruncationOnlyIfRowLimitOmitsRow() {
    List<Object> values = new ArrayList<>();
    Output output = Output.to(row -> values.addAll(row.values()));
    output.setRowLimit(2);

    model.read(snapshot -> output.write(snapshot, "FROM range(1e15::BIGINT)"));
    assertThat(output.isTruncated()).isTrue();
    model.read(snapshot -> output.write(snapshot, "FROM range(5, 7)"));
    assertThat(output.isTruncated()).isFalse();
    assertThat(values).containsExactly(0L, 1L, 5L, 6L);
  }

  private static Output createFileOutput(Path file) {
    return Output.to(file, Format.of(file), ZONE, Output.FormulaEscaping.ESCAPED);
  }

  private String formatQueryResult(Format format, String sql) {
    return captureOutput(format, output -> model.read(snapshot -> output.write(snapshot, sql)));
  }

  private static String captureOutput(Format format, Consumer<Output> writeAction) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    writeAction.accept(Output.to(bytes, format, ZONE, Output.FormulaEscaping.ESCAPED, true));
    return bytes.toString(UTF_8);
  }
}
