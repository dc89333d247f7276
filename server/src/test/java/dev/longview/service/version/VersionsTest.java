package dev.longview.service.version;

import static dev.longview.service.version.Commands.runForCsvLines;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.engine.Longview;
import dev.longview.schema.table.Row;
import dev.longview.service.output.Output;
import dev.longview.service.query.SqlRequest;
import dev.longview.testing.SharedHistoryFixture;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/**
 * Tests versions through the command line and {@link VersionService}. Each test uses its own
 * tables.
 */
class VersionsTest extends SharedHistoryFixture {
  private static final String CONFIG =
      """
      zone: UTC
      versions: {keep: 4}
      tables:
        claims:
          columns: {id: string, date: date, measure: long}
          identity: [id, date]
          latest: {per: [id], by: date}
          partition_by: date
        best_claims:
          columns: {id: string, date: date, measure: long}
          identity: [id]
          keep: {by: date, order: desc}
        customers: {columns: {id: long, address: string}, identity: [id]}
        members: {columns: {id: long, address: string}, identity: [id]}
        leads: {columns: {id: long, address: string}, identity: [id]}
        orders: {columns: {id: long, due: date}, identity: [id]}
      """;
  private static final LocalDate AUGUST_16 = LocalDate.of(2016, 8, 16);

  VersionsTest() {
    super(CONFIG);
  }

  @Test
  void showsOnlyLatestRowPerClaim() throws SQLException {
    long firstVersion =
        loadRows(
            createRow("claims", "001", AUGUST_16, 1000),
            createRow("best_claims", "001", AUGUST_16.plusDays(1), 2000));
    loadRows(
        createRow("claims", "001", AUGUST_16.plusDays(1), 2000),
        createRow("best_claims", "001", AUGUST_16, 1000));

    assertThat(runSql("FROM claims")).containsExactly("001,2016-08-17,2000");
    assertThat(runSql("FROM best_claims")).containsExactly("001,2016-08-17,2000");
    assertThat(runSql("FROM claims_all ORDER BY date"))
        .containsExactly("001,2016-08-16,1000", "001,2016-08-17,2000");
    assertThat(runSql("SELECT measure FROM claims_versioned ORDER BY version"))
        .containsExactly("1000", "2000");
    assertThat(runForCsvLines(history, "delta", "claims", "--since", "" + firstVersion))
        .containsExactly("update," + (firstVersion + 1) + ",001,2016-08-17,2000");
    assertThat(runForCsvLines(history, "delta", "claims_all", "--offset", "1"))
        .containsExactly("insert," + (firstVersion + 1) + ",001,2016-08-17,2000");

    history.run("export", "claims", "then", "--version", "" + firstVersion).expectStatus(0);
    history.run("export", "claims", "then").expectStatus(2);
    history.run("export", "best_claims", "whole").expectStatus(0);
    assertThat(directory.resolve("then").toFile().list()).containsExactly("date=2016-08-16");
    assertThat(queryFirstParquetRow("then/*/*.parquet", "id, date, measure"))
        .isEqualTo("001 2016-08-16 1000");
    assertThat(queryFirstParquetRow("whole/best_claims.parquet", "measure")).isEqualTo("2000");
  }

  @Test
  void findsAddressesChangedSinceYesterday() throws SQLException {
    Instant yesterday = advanceToNextNoon();
    long previousVersion =
        loadRows(createRow("customers", 1, "1 Elm St"), createRow("customers", 2, "2 Oak St"));
    advanceToNextNoon();
    loadRows(
        createRow("customers", 1, "1 Elm St"),
        createRow("customers", 2, "9 Ash St"),
        createRow("customers", 3, "3 Fir St"));
    String day = LocalDate.ofInstant(yesterday, ZoneOffset.UTC).toString();

    assertThat(
            runSql(
                """
                WITH yesterday AS (
                  FROM customers_versioned WHERE version = (
                    SELECT version FROM table_versions WHERE created_at >= DATE '%s'
                    ORDER BY created_at LIMIT 1))
                SELECT id, yesterday.address, today.address
                FROM customers AS today JOIN yesterday USING (id)
                WHERE today.address <> yesterday.address
                """
                    .formatted(day)))
        .containsExactly("2,2 Oak St,9 Ash St");
    assertThat(
            runSql(
                """
                FROM customers EXCEPT
                SELECT old.* EXCLUDE (version) FROM customers_versioned AS old
                JOIN table_versions USING (version) WHERE table_name = 'customers' AND offset = 1
                """))
        .containsExactlyInAnyOrder("2,9 Ash St", "3,3 Fir St");
    assertThat(runForCsvLines(history, "sql", "FROM customers ORDER BY id", "--as-of", day))
        .containsExactly("1,1 Elm St", "2,2 Oak St");
    String createdAt = runForCsvLines(history, "versions").get(1).split(",", -1)[2];
    assertThat(
            runForCsvLines(history, "sql", "SELECT count(*) FROM customers", "--as-of", createdAt))
        .containsExactly("2");
    assertThat(
            runForCsvLines(
                history, "delta", "customers", "--since", "" + previousVersion, "--previous"))
        .containsExactly(
            "insert," + (previousVersion + 1) + ",3,3 Fir St,,",
            "update," + (previousVersion + 1) + ",2,9 Ash St,2,2 Oak St");
    history.run("delta", "customers", "--offset", "1", "--out", "delta.parquet").expectStatus(0);
    assertThat(queryFirstParquetRow("delta.parquet", "_change, id")).isEqualTo("insert 3");
  }

  @Test
  void includesManualLoadsInNextCursorDelta() {
    long firstVersion = loadRows(createRow("members", 1, "a"));
    assertThat(runForCsvLines(history, "delta", "members", "--cursor", "crm"))
        .containsExactly("insert," + firstVersion + ",1,a");
    assertThat(runForCsvLines(history, "delta", "members", "--cursor", "crm")).hasSize(1);
    history.run("ack", "crm", "" + firstVersion).expectStatus(0);
    history.run("pin", "delivered").expectStatus(0);

    loadRows(createRow("members", 2, "manual"), createRow("members", 1, "for a while"));
    loadRows(createRow("members", 1, "a"));
    loadRows();
    loadRows();
    long lastVersion = loadRows(createRow("members", 3, "nightly"));

    assertThat(runForCsvLines(history, "delta", "members", "--cursor", "crm"))
        .containsExactly(
            "insert," + lastVersion + ",2,manual", "insert," + lastVersion + ",3,nightly");
    assertThat(
            runForCsvLines(
                history, "delta", "members", "--cursor", "crm", "--until", "" + (lastVersion - 1)))
        .hasSize(1);
    history.run("sql", "FROM members", "--version", "" + (firstVersion + 1)).expectStatus(3);
    history.run("ack", "crm", "" + lastVersion).expectStatus(0);
    assertThat(runForCsvLines(history, "delta", "members", "--cursor", "crm")).isEmpty();
    assertThat(runForCsvLines(history, "sql", "FROM members", "--version", "delivered"))
        .containsExactly("1,a");
    assertThat(history.run("ack", "crm", "" + firstVersion).expectStatus(2).err())
        .contains("--rewind");
    history.run("pin", "delivered", "--remove").expectStatus(0);
    history.run("sql", "FROM members", "--version", "" + firstVersion).expectStatus(3);
  }

  @Test
  void rejectsExpiredCursorUntilResynchronized() {
    history.run("ack", "slow", "" + loadRows(createRow("leads", 1, "a"))).expectStatus(0);
    history
        .setClock(history.getRuntime().getClock().instant().plus(Duration.ofDays(14)))
        .confirmClock();
    long currentVersion = loadRows(createRow("leads", 2, "b"));

    TestHistory.Result expiredResult =
        history.run("delta", "leads", "--cursor", "slow").expectStatus(3);
    assertThat(expiredResult.out()).isEmpty();
    assertThat(history.getLongview().getVersionService().listCursors().value())
        .anyMatch(cursor -> cursor.name().equals("slow") && cursor.expired());
    assertThat(history.run("status").out()).contains("Cursor slow");
    assertThat(expiredResult.err()).contains("has expired", "--since 0", "ack slow");
    assertThat(runForCsvLines(history, "delta", "leads", "--since", "0")).hasSize(2);
    history.run("ack", "slow", "" + currentVersion).expectStatus(0);
    assertThat(runForCsvLines(history, "delta", "leads", "--cursor", "slow")).isEmpty();
    assertThat(runForCsvLines(history, "cursors"))
        .anyMatch(line -> line.startsWith("slow," + currentVersion));
    assertThat(runForCsvLines(history, "cursors", "--remove", "slow"))
        .noneMatch(line -> line.startsWith("slow"));
  }

  @Test
  void passesTypedRowsToEmbeddingProgram() {
    Longview longview = history.getLongview();
    VersionService service = longview.getVersionService();
    long firstVersion = loadRows(createRow("orders", 1, AUGUST_16));
    long secondVersion = loadRows(createRow("orders", 1, AUGUST_16.plusDays(1)));
    loadRows(createRow("orders", 2, AUGUST_16));
    VersionInfo firstInfo = service.listVersions().value().get(2);
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    Output output = Output.to(rows::add);

    DeltaRequest request =
        DeltaRequest.of("orders", new DeltaRequest.Offset(2))
            .withUntil("" + secondVersion)
            .withPreviousValues();
    DeltaSummary summary = service.readDelta(request, output).value();
    service.exportTable("orders", new VersionSelector.AsOf(firstInfo.createdAt()), output);
    longview
        .getQueryService()
        .runSql(
            SqlRequest.of("FROM orders")
                .withVersion(new VersionSelector.NumberOrPin("" + secondVersion)),
            output);

    assertThat(summary).isEqualTo(new DeltaSummary(firstVersion, secondVersion, 1, 1));
    assertThat(rows)
        .containsExactly(
            Map.of(
                "_change",
                "update",
                "_version",
                secondVersion,
                "id",
                1L,
                "due",
                AUGUST_16.plusDays(1),
                "_previous_id",
                1L,
                "_previous_due",
                AUGUST_16),
            Map.of("id", 1L, "due", AUGUST_16),
            Map.of("id", 1L, "due", AUGUST_16.plusDays(1)));
    Path insideDataDirectory = directory.resolve("longview-data/export");
    assertThatThrownBy(() ->
            service.exportTableToDirectory(
                "orders", new VersionSelector.Current(), insideDataDirectory))
        .isInstanceOf(InvalidInputException.class);
    assertThat(insideDataDirectory).doesNotExist();
  }

  @Test
  void rejectsInvalidArguments() {
    loadRows();
    history.run("delta", "leads").expectStatus(2);
    history.run("delta", "nowhere", "--since", "0").expectStatus(2);
    history.run("delta", "leads", "--since", "999").expectStatus(3);
    history.run("delta", "leads", "--offset", "99").expectStatus(3);
    history.run("ack", "crm", "999").expectStatus(3);
    history.run("ack", "12", "1").expectStatus(2);
    history.run("sql", "SELECT 1", "--as-of", "last week").expectStatus(2);
    history.run("sql", "SELECT 1", "--as-of", "2026-01-01", "--version", "1").expectStatus(2);
    history.run("sql", "SELECT 1", "--as-of", "2001-01-01 08:00").expectStatus(3);
    history.run("sql", "SELECT 1", "--format", "parquet").expectStatus(2);
  }

  /** Advances the clock to noon of the next day, and returns that time. */
  private Instant advanceToNextNoon() {
    Instant noon =
        history
            .getRuntime()
            .getClock()
            .instant()
            .truncatedTo(ChronoUnit.DAYS)
            .plus(Duration.ofHours(36));
    history.setClock(noon);
    return noon;
  }

  private Row createRow(String table, Object... values) {
    return Commands.createRow(history, table, values);
  }

  private long loadRows(Row... rows) {
    return history.load(List.of(rows)).version();
  }

  private List<String> runSql(String query) {
    return runForCsvLines(history, "sql", query);
  }

  private String queryFirstParquetRow(String fileGlob, String columns) throws SQLException {
    try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = duckdb.createStatement();
        ResultSet resultSet =
            statement.executeQuery(
                "SELECT concat_ws(' ', %s) FROM '%s/%s'".formatted(columns, directory, fileGlob))) {
      return resultSet.next() ? resultSet.getString(1) : "";
    }
  }
}
