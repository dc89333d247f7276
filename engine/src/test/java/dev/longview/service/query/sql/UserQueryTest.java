package dev.longview.service.query.sql;

import static dev.longview.storage.record.Provenance.Change.INSERT;
import static dev.longview.storage.record.Provenance.Change.UPDATE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.config.SettingsFile;
import dev.longview.embedded.broker.EmbeddedBroker;
import dev.longview.readmodel.ColumnMasking;
import dev.longview.readmodel.DirectHistoryWriter;
import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.indexer.ReadModelIndexer;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.output.Format;
import dev.longview.service.output.Output;
import dev.longview.storage.metadata.RetainedVersions;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs queries on a read model that is open for writing, as it is in the service. */
class UserQueryTest {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);
  private static final TableDefinition CLAIMS =
      SettingsFile.parse(
              """
              tables:
                claims:
                  columns: {id: long, version: long, diagnosis: string}
                  identity: [id]
                  secure: [diagnosis]
              """)
          .getTable("claims")
          .definition();

  @TempDir static Path directory;
  private static ReadModel model;

  @BeforeAll
  static void populateReadModel() {
    model = ReadModel.openForWriting(directory.resolve("model"), ZoneOffset.UTC, () -> {});
    try (EmbeddedBroker broker = EmbeddedBroker.start(directory.resolve("kafka"));
        DirectHistoryWriter history = new DirectHistoryWriter(broker);
        ReadModelIndexer indexer = history.createIndexer(model)) {
      history.defineTable(CLAIMS);
      history.writeRecord(INSERT, 1, new Row(CLAIMS).with("id", 1L).with("version", 7L));
      history.commitVersion(1);
      history.writeRecord(
          UPDATE, 2, new Row(CLAIMS).with("id", 1L).with("diagnosis", "ciphertext"));
      history.commitVersion(2);
      indexer.catchUp();
    }
  }

  @AfterAll
  static void closeReadModel() {
    model.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "DELETE FROM claims",
        "DROP VIEW claims",
        "CREATE TEMP TABLE t AS SELECT 1",
        "SELECT 1; SELECT 2",
        "COMMIT",
        "CHECKPOINT",
        "SET max_execution_time = 0",
        "PRAGMA database_list",
        "ATTACH 'DIRECTORY/other.db'",
        "COPY claims TO 'DIRECTORY/copy.csv'",
        "LOAD json",
        "EXPLAIN ANALYZE DELETE FROM stored.claims",
        "WITH gone AS (DELETE FROM claims RETURNING *) FROM gone",
        "FROM read_text('DIRECTORY/kafka/meta.properties')",
        "FROM 'DIRECTORY/kafka/meta.properties'",
        "SELECT (SELECT count(*) FROM glob('DIRECTORY/*'))",
        "FROM stored.claims",
        "FROM query('FROM stored.claims')",
        "SELECT json_serialize_plan('FROM stored.claims')",
        "FROM duckdb_secrets()",
        "FROM pg_settings",
        "FROM pg_settings, (WITH pg_settings AS (SELECT 1) FROM pg_settings)",
        "WITH pg_settings AS (FROM pg_settings) FROM pg_settings",
        "SELECT 'temp_directory'.CURRENT_SETTING()",
        "SHOW temp_directory",
        "FROM incoming_rows()",
        "SELECT ?",
        "SELEC 1",
        "SELECT nonsense FROM claims"
      })
  void rejectsEverythingExceptReadsOfViews(String sql) {
    assertThatThrownBy(() -> queryCsv(sql.replace("DIRECTORY", directory.toString())))
        .isInstanceOf(InvalidInputException.class);
  }

  @Test
  void enforcesReadOnlyAndSandboxInDatabase() {
    Map.of(
            "DELETE FROM stored.claims",
            "read-only",
            "SET enable_external_access = true",
            "locked",
            "FROM read_text('" + directory + "/kafka/meta.properties')",
            "Permission Error")
        .forEach((sql, expectedMessage) ->
            assertThatThrownBy(() -> model.read(snapshot -> snapshot.execute(sql)))
                .hasMessageContaining(expectedMessage));
  }

  @Test
  void executesOrdinaryQueries() {
    assertThat(queryCsv("SELECT COUNT(*) AS n FROM \"Claims\"; -- all")).isEqualTo("n\n1\n");
    assertThat(
            queryCsv(
                """
                WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 3),
                claims AS (FROM claims, up) SELECT sum(n) AS n FROM claims, range(2)
                """))
        .isEqualTo("n\n12\n");
    assertThat(queryCsv("DESCRIBE claims")).contains("diagnosis,VARCHAR").doesNotContain("_offset");
    assertThat(queryCsv("show tables")).contains("claims_versioned", "table_versions");
    assertThat(
            queryCsv(
                "SELECT version, offset, 'offset' AS t FROM table_versions WHERE offset = 1 OFFSET 0"))
        .isEqualTo("version,offset,t\n1,1,offset\n");
  }

  @Test
  void preservesColumnsAndRowOrderOfAnyResult() {
    assertThat(
            queryCsv("SELECT NULL, (1, 'a')::TEXT AS pair, 2 AS n, 3 AS n, count(*) FROM claims"))
        .isEqualTo("NULL,pair,n,n_1,count_star()\n,\"(1, a)\",2,3,1\n");
    assertThat(
            queryCsv("FROM range(300000) ORDER BY 1 DESC")
                .lines()
                .skip(1)
                .map(Long::valueOf)
                .toList())
        .hasSize(300_000)
        .isSortedAccordingTo(Comparator.reverseOrder());
  }

  @Test
  void reportsCauseOfRuntimeError() {
    assertThatThrownBy(() -> queryCsv("SELECT ('x' || id)::INTEGER FROM claims"))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("'x1'")
        .hasMessageNotContaining("_result");
  }

  @Test
  void masksSecureColumnsInEveryView() {
    assertThat(queryCsv("FROM claims")).isEqualTo("id,version,diagnosis\n1,,****\n");
    assertThat(queryCsv("FROM claims WHERE diagnosis LIKE 'c%'")).hasLineCount(1);
    assertThat(queryCsv("FROM claims_versioned ORDER BY _version"))
        .isEqualTo("id,version,diagnosis,_version\n1,7,,1\n1,,****,2\n");
    assertThat(queryCsv("SELECT diagnosis FROM claims", ColumnMasking.STORED_TEXT))
        .contains("ciphertext");
  }

  @Test
  void listsReferencedTables() {
    assertThat(
            withQuery("FROM claims_versioned", ColumnMasking.MASKED, UserQuery::getTablesRead)
                .toArray())
        .containsExactly("claims");
    assertThat(
            withQuery(
                    "WITH claims AS (SELECT 1) FROM claims",
                    ColumnMasking.MASKED,
                    UserQuery::getTablesRead)
                .toArray())
        .isEmpty();
  }

  @Test
  void writesParquetDespiteASemicolon() {
    Output file =
        Output.to(
            directory.resolve("a.parquet"),
            Format.PARQUET,
            ZoneOffset.UTC,
            Output.FormulaEscaping.EXACT);
    long rowCount =
        withQuery(
            "FROM claims_versioned WHERE 'a' = 'a';",
            ColumnMasking.MASKED,
            query -> query.writeTo(file));
    assertThat(rowCount).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"SELECT max(hash(range)) FROM range(1e15::BIGINT)", "FROM range(1e15::BIGINT)"})
  void cancelsQueryAtTimeout(String sql) {
    Output nullOutput = createCsvOutput(OutputStream.nullOutputStream());
    assertThatThrownBy(() ->
            withQuery(
                sql,
                ColumnMasking.MASKED,
                Duration.ofMillis(300),
                query -> query.writeTo(nullOutput)))
        .hasMessageContaining("sql.timeout");
  }

  @Test
  void cancelsQueryOverMemoryLimitAndKeepsReadModelUsable() {
    assertThatThrownBy(() -> queryCsv("SELECT len(list(range)) FROM range(1e10::BIGINT)"))
        .hasMessageContaining("more memory");
    assertThat(queryCsv("FROM claims")).hasLineCount(2);
  }

  @Test
  void cancelsQueryBeforeItExhaustsWriterMemory() {
    // The query needs 720 MB, which cannot spill to disk and is below DuckDB's limit of 900 MB.
    assertThatThrownBy(() -> queryCsv("SELECT median(range) FROM range(90000000)"))
        .hasMessageContaining("more memory");
    assertThat(queryCsv("SELECT median(range) AS m FROM range(1000001)"))
        .isEqualTo("m\n500000.0\n");
  }

  @Test
  void returnsSameValuesFromChildProcessAsInProcess() {
    String sql =
        """
        SELECT *, 1.50 AS price, 2::HUGEINT AS big, DATE '2026-01-02' AS day, INTERVAL 1 DAY AS gap,
          TIMESTAMPTZ '2026-01-02 03:04:05+01' AS instant, [1, NULL] AS numbers, NULL AS rowid, %s AS text
        FROM claims_versioned ORDER BY _version
        """;

    assertThat(queryCsv(sql.formatted("repeat('x', 2)")))
        .isEqualTo(queryCsv(sql.formatted("'xx'")))
        .contains("****")
        .hasLineCount(3);
    assertThat(directory.resolve("model/scratch"))
        .isDirectoryNotContaining("regex:.*/[0-9a-f-]{36}");
  }

  @Test
  void writesParquetFromChildProcess() {
    Path file = directory.resolve("lists.parquet");
    Output output = Output.to(file, Format.PARQUET, ZoneOffset.UTC, Output.FormulaEscaping.EXACT);

    long rowCount =
        withQuery(
            "SELECT list(id) FROM claims_versioned GROUP BY _version",
            ColumnMasking.MASKED,
            query -> query.writeTo(output));

    assertThat(rowCount).isEqualTo(2);
    assertThat(file).content(ISO_8859_1).startsWith("PAR1").endsWith("PAR1");
  }

  @Test
  void writesCompleteResultWithLargeChunks() {
    String value = "x".repeat(6000);

    assertThat(queryCsv("SELECT '" + value + "' AS v FROM range(3000)").lines().skip(1))
        .hasSize(3000)
        .containsOnly(value);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {"'xx' | true", "repeat('x', 2) | false"})
  void stopsAtRowLimit(String textExpression, boolean inProcess) {
    String sql = "SELECT range AS n, " + textExpression + " AS text FROM range(1e15::BIGINT)";
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Output output = createCsvOutput(bytes);
    output.setRowLimit(2);

    long rowCount = withQuery(sql, ColumnMasking.MASKED, query -> query.writeTo(output));

    assertThat(fitsInProcess(sql)).isEqualTo(inProcess);
    assertThat(rowCount).isEqualTo(2);
    assertThat(bytes.toString(UTF_8)).isEqualTo("n,text\n0,xx\n1,xx\n");
    assertThat(output.isTruncated()).isTrue();
    assertThat(directory.resolve("model/scratch"))
        .isDirectoryNotContaining("regex:.*/[0-9a-f-]{36}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT range AS n, 1 AS n FROM range(300000) ORDER BY 1 DESC",
        "FROM range(300000) ORDER BY 1 DESC LIMIT 10 OFFSET 5; -- comment",
        "DESCRIBE claims"
      })
  void returnsFirstRowsOfUnlimitedResultAtRowLimit(String sql) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Output output = createCsvOutput(bytes);
    output.setRowLimit(2);

    withQuery(sql, ColumnMasking.MASKED, query -> query.writeTo(output));

    assertThat(bytes.toString(UTF_8).lines())
        .containsExactlyElementsOf(queryCsv(sql).lines().limit(3).toList());
  }

  @ParameterizedTest
  @CsvSource({"1, 1", "4611686018427387903, 2", "9223372036854775807, 2"})
  void appliesRowLimitToParquet(long rowLimit, long expectedRowCount) {
    Output output =
        Output.to(
            directory.resolve("limited.parquet"),
            Format.PARQUET,
            ZoneOffset.UTC,
            Output.FormulaEscaping.EXACT);
    output.setRowLimit(rowLimit);

    long rowCount =
        withQuery("FROM claims_versioned", ColumnMasking.MASKED, query -> query.writeTo(output));

    assertThat(rowCount).isEqualTo(expectedRowCount);
  }

  @Test
  void killsChildProcessAtTimeout() {
    Output nullOutput = createCsvOutput(OutputStream.nullOutputStream());
    String sql = "SELECT max(repeat('x', range % 3)) FROM range(1e15::BIGINT)";

    assertThatThrownBy(() ->
            withQuery(
                sql,
                ColumnMasking.MASKED,
                Duration.ofSeconds(2),
                query -> query.writeTo(nullOutput)))
        .hasMessageContaining("sql.timeout");
    assertThat(ProcessHandle.current().children())
        .noneMatch(child -> child.info().commandLine().orElse("").contains("QueryWorker"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT EventDate::DATE AS day, count(*) AS opens FROM opens GROUP BY day ORDER BY opens",
        "SELECT JobID, count(DISTINCT SubscriberKey) FROM sent JOIN opens USING (JobID) GROUP BY ALL ORDER BY ALL",
        "SELECT lower(split_part(Email, '@', 2)) || '/' || Status, round(100.0 * a / nullif(b, 0), 1) FROM s",
        "SELECT CASE n WHEN 1 THEN 'a' WHEN 2 THEN 'b' END, strftime(d, '%Y-%m'), replace(u, 'a', '') FROM s",
        "FROM sent WHERE EventDate BETWEEN now() - INTERVAL 7 DAY AND TIMESTAMPTZ '2027-01-01' AND k LIKE 'a%'",
        "WITH l AS (SELECT *, row_number() OVER (PARTITION BY k ORDER BY d) AS n FROM s) FROM l WHERE n IN (1, 2)",
        "SELECT extract(year FROM d), date_trunc('month', d), coalesce(a, 0), count_if(b), median(c) FROM s",
        "FROM a WHERE NOT EXISTS (FROM b WHERE b.k = a.k) UNION ALL FROM (VALUES (1), (2)) AS v(k)",
        "SUMMARIZE sent"
      })
  void runsOrdinaryQueryInProcess(String sql) {
    assertThat(fitsInProcess(sql)).isTrue();
  }

  static Stream<String> listExpandingQueries() {
    return Stream.of(
        "SELECT lpad('', 1000000000, 'x')",
        "SELECT printf('%1000000000d', 1)",
        "SELECT len(range(1000000000))",
        "SELECT max(id, 999999) FROM claims",
        "SELECT NULL::INT[100000][100000]",
        "SELECT replace(a, 'x', a) FROM t",
        "SELECT " + "replace(".repeat(9) + "'x'" + ", 'x', 'xxxxxxxxxx')".repeat(9),
        "SELECT " + "nullif(".repeat(30) + "a" + ", 1)".repeat(30),
        "SELECT a || a FROM (".repeat(30) + "SELECT 'x' AS a" + ") AS t(a)".repeat(30),
        "SELECT l + l FROM (".repeat(35) + "SELECT [1]" + ") AS t(l)".repeat(35),
        "WITH RECURSIVE t(l) AS (SELECT [1] UNION ALL SELECT l + l FROM t) FROM t",
        "SELECT *, * FROM (".repeat(30) + "SELECT 1" + ")".repeat(30),
        "SELECT t, t FROM (".repeat(30) + "SELECT 1" + ") AS t".repeat(30),
        "SELECT 1 AS a0" + repeatWithIndex(", a%1$d + a%1$d AS a%2$d"),
        "WITH t0 AS (SELECT 1)"
            + repeatWithIndex(", t%2$d AS (FROM t%1$d a, t%1$d b)")
            + " FROM t30",
        "WITH RECURSIVE t(a) AS (SELECT 'x' UNION ALL SELECT a || a FROM t) FROM t",
        "WITH RECURSIVE t(a) AS (SELECT 'x' UNION ALL SELECT t::TEXT FROM t) FROM t",
        "SELECT length('" + "x".repeat(200_000) + "' || range) FROM range(2048)");
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("listExpandingQueries")
  void doesNotRunExpandingQueryInProcess(String sql) {
    assertThat(fitsInProcess(sql)).isFalse();
  }

  private static String repeatWithIndex(String template) {
    return IntStream.range(0, 30)
        .mapToObj(index -> template.formatted(index, index + 1))
        .collect(Collectors.joining());
  }

  private static boolean fitsInProcess(String sql) {
    return model.read(
        snapshot -> QueryParser.parseInProcess(snapshot, sql).orElseThrow().fitsInProcess());
  }

  private static String queryCsv(String sql) {
    return queryCsv(sql, ColumnMasking.MASKED);
  }

  private static String queryCsv(String sql, ColumnMasking columnMasking) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    withQuery(sql, columnMasking, query -> query.writeTo(createCsvOutput(bytes)));
    return bytes.toString(UTF_8);
  }

  private static Output createCsvOutput(OutputStream stream) {
    return Output.to(stream, Format.CSV, ZoneOffset.UTC, Output.FormulaEscaping.EXACT, false);
  }

  private static <T> T withQuery(
      String sql, ColumnMasking columnMasking, Function<UserQuery, T> action) {
    return withQuery(sql, columnMasking, DEFAULT_TIMEOUT, action);
  }

  private static <T> T withQuery(
      String sql, ColumnMasking columnMasking, Duration timeout, Function<UserQuery, T> action) {
    try (Snapshot snapshot = model.openSnapshot()) {
      RetainedVersions retainedVersions =
          new RetainedVersions(
              snapshot.getMetadataStore(),
              SettingsFile.createDefaults().storageRetention(),
              Instant.now());
      Views views =
          new Views(snapshot, List.of(), retainedVersions, Revisions.CURRENT, columnMasking);
      return action.apply(new UserQuery(snapshot, views, sql, timeout));
    }
  }
}
