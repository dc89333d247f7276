package dev.longview.service.delivery.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.json.Json;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import dev.longview.testing.WarehouseFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each test has a table, and a destination and a local warehouse of the same name. */
class IcebergDestinationTest {
  private static final List<String> TABLES =
      List.of(
          "incremental",
          "newest",
          "altered",
          "shared",
          "moved",
          "damaged",
          "expired",
          "pending",
          "erased",
          "coverage",
          "taken");

  private static final Map<String, JdbcCatalog> CATALOGS = new HashMap<>();

  @TempDir private static Path directory;
  private static TestHistory history;

  @BeforeAll
  static void openHistory() {
    history = new TestHistory(directory, formatConfiguration(""));
  }

  @AfterAll
  static void closeHistory() {
    CATALOGS.values().forEach(JdbcCatalog::close);
    history.close();
  }

  @Test
  void replacesOnlyFilesWithChangedRows() throws IOException {
    loadRows(
        "incremental",
        "1,a,1969-12-31T23:59:59.999Z",
        "2,b,1970-01-01T00:00:00Z",
        "3,c,2024-02-29T23:59:59.999Z",
        "4,d,2024-03-01T00:00:00Z");
    assertThat(deliverRows("incremental")).isEqualTo(new ChangeCounts(4, 0, 0));
    List<String> firstFiles = listDataFiles("incremental");

    loadRows("incremental", "3,changed,2024-02-29T23:59:59.999Z", "5,e,2024-05-01T00:00:00Z");

    assertThat(deliverRows("incremental")).isEqualTo(new ChangeCounts(1, 1, 0));
    assertThat(listDataFiles("incremental")).hasSize(5).filteredOn(firstFiles::contains).hasSize(3);
    assertThat(deliverRows("incremental")).isEqualTo(ChangeCounts.NONE);
    assertThat(loadTable("incremental").snapshots()).hasSize(2);
    for (String time :
        List.of("1969-12-31T23:59:59.999Z", "1970-01-01T00:00:00Z", "2024-02-29T23:59:59.999Z")) {
      try (CloseableIterable<FileScanTask> tasks =
          loadTable("incremental")
              .newScan()
              .includeColumnStats()
              .filter(Expressions.equal("seen", time))
              .planFiles()) {
        assertThat(tasks)
            .singleElement()
            .satisfies(task -> assertThat(task.file().lowerBounds()).containsOnlyKeys(3));
      }
    }
    assertThat(deliverRows("incremental", "--full")).isEqualTo(new ChangeCounts(5, 0, 0));
    assertThat(listDataFiles("incremental")).doesNotContainAnyElementsOf(firstFiles);
  }

  @Test
  void restoresOlderRowOfLatestTableAlthoughRowCountIsUnchanged() throws IOException {
    loadRows("newest", "1,a,2024-01-01T00:00:00Z", "2,b,2024-01-01T00:00:00Z");
    long loadId = loadRows("newest", "3,a,2024-01-01T01:00:00Z");
    assertThat(deliverRows("newest")).isEqualTo(new ChangeCounts(2, 0, 0));

    history.run("undo", Long.toString(loadId), "--confirm").expectStatus(0);

    assertThat(deliverRows("newest")).isEqualTo(new ChangeCounts(0, 1, 0));
  }

  @Test
  void addsColumnWithoutRewriteAndRemovesValuesOfDroppedColumn() throws IOException {
    loadRows("altered", "1,a,2024-01-01T00:00:00Z");
    deliverRows("altered");
    List<String> firstFiles = listDataFiles("altered");

    history.restart(formatConfiguration(", note: string"));
    history
        .runWithInput(
            "id,seen,note\n2,2024-02-01T00:00:00Z,remark\n".getBytes(UTF_8),
            "load",
            "-",
            "--table",
            "altered")
        .expectStatus(0);
    deliverRows("altered");
    assertThat(listDataFiles("altered")).hasSize(2).containsAll(firstFiles);
    assertThat(IcebergSchemas.listNames(loadTable("altered").schema()))
        .containsExactly("id", "label", "seen", "note");

    history.restart(formatConfiguration(""));
    deliverRows("altered");
    assertThat(IcebergSchemas.listNames(loadTable("altered").schema()))
        .containsExactly("id", "label", "seen");

    history.restart(formatConfiguration(", note: string"));
    deliverRows("altered");
    assertThat(readRows("altered")).anyMatch(row -> row.contains("remark"));
  }

  @Test
  void replacesRowsOfRestoredHistoryOnlyAfterConfirmation(@TempDir Path otherDirectory)
      throws IOException {
    loadRows("shared", "1,a,2024-01-01T00:00:00Z");
    String backup = otherDirectory.resolve("backup").toString();
    history.run("backup", backup).expectStatus(0);
    loadRows("shared", "2,b,2024-01-01T00:00:00Z");
    deliverRows("shared");

    try (TestHistory restored =
        new TestHistory(
            otherDirectory,
            "topics: {partitions: 1}\ndestinations: {" + formatDestination("shared") + "}")) {
      restored.run("restore", backup).expectStatus(0);
      TestHistory.Result refusal = restored.run("deliver", "shared");
      assertThat(refusal.status()).isNotZero();
      assertThat(refusal.err()).contains("belongs to another history");
      assertThat(readRows("shared")).hasSize(2);

      restored.run("deliver", "shared", "--confirm").expectStatus(0);
      assertThat(readRows("shared")).hasSize(1);
    }
    assertThat(history.run("deliver", "shared").err()).contains("belongs to another history");
  }

  @Test
  void refusesVersionFromCopyOfDataDirectoryAndTableOfOtherProgram() throws IOException {
    loadRows("taken", "1,a,2024-01-01T00:00:00Z");
    deliverRows("taken");
    Table table = loadTable("taken");
    String state = table.currentSnapshot().summary().get("longview.state");

    table
        .newAppend()
        .set("longview.state", state.replaceFirst("(operation_started_at\":\")\\d{4}", "$11999"))
        .commit();
    assertThat(history.run("deliver", "taken").err()).contains("that this history did not commit");

    table.updateProperties().remove(Warehouse.HISTORY_PROPERTY).commit();
    assertThat(history.run("deliver", "taken", "--confirm").expectStatus(1).err())
        .contains("Longview did not create");
  }

  @Test
  void writesCopiedWarehouseAgainAndLeavesOriginalUnchanged() throws IOException {
    loadRows("moved", "1,a,2024-01-01T00:00:00Z");
    deliverRows("moved");
    Path original = directory.resolve("moved");
    List<Path> originalFiles = WarehouseFiles.listFiles(original);
    for (Path file : originalFiles) {
      Path copy = directory.resolve("copied").resolve(original.relativize(file));
      Files.createDirectories(copy.getParent());
      Files.copy(file, copy);
    }

    assertThat(history.run("deliver", "copied").err()).contains("as after a move");
    history.run("deliver", "copied", "--confirm").expectStatus(0);

    assertThat(WarehouseFiles.listFiles(original)).isEqualTo(originalFiles);
    assertThat(TableMirror.listDataFiles(loadTable("copied", "moved")))
        .singleElement()
        .matches(file -> file.location().contains("/copied/"));
  }

  @Test
  void repairsLostFileAndForeignChangeAndDropsUndeliveredTable() throws IOException {
    loadRows("damaged", "1,a,2024-01-01T00:00:00Z", "2,b,2024-02-01T00:00:00Z");
    deliverRows("damaged");

    new LocalFileIO().deleteFile(listDataFiles("damaged").getFirst());
    deliverRows("damaged");

    loadTable("damaged").newDelete().deleteFile(listDataFiles("damaged").getFirst()).commit();
    assertThat(history.run("deliver", "damaged").expectStatus(0).err())
        .contains("Another program changed");
    assertThat(readRows("damaged")).hasSize(2);

    Path formerFile =
        Files.createDirectories(directory.resolve("damaged/longview/former/data"))
            .resolve("a.parquet");
    Files.writeString(formerFile, "rows");
    Table table = loadTable("damaged");
    JdbcCatalog catalog = openCatalog("damaged");
    catalog
        .buildTable(TableIdentifier.of("longview", "former"), table.schema())
        .withProperties(table.properties())
        .create();
    assertThat(history.run("deliver", "damaged").expectStatus(0).err())
        .contains("Dropped the Iceberg table former");
    assertThat(catalog.tableExists(TableIdentifier.of("longview", "former"))).isFalse();
    assertThat(formerFile).doesNotExist();
  }

  @Test
  void findsChangedFilesAfterDeliveredVersionHasExpired() throws IOException {
    loadRows("expired", "1,a,2024-01-01T00:00:00Z", "2,b,2024-02-01T00:00:00Z");
    deliverRows("expired");
    List<String> firstFiles = listDataFiles("expired");
    long deliveredVersion =
        DeliveredVersion.readCurrent(loadTable("expired")).orElseThrow().version();

    advanceClock(Duration.ofDays(15));
    loadRows("expired", "1,changed,2024-01-01T00:00:00Z");
    history
        .run("sql", "FROM expired", "--version", Long.toString(deliveredVersion))
        .expectStatus(3);
    deliverRows("expired");

    assertThat(listDataFiles("expired")).filteredOn(firstFiles::contains).hasSize(1);
    assertThat(WarehouseFiles.listFiles(directory.resolve("expired/longview/expired/data")))
        .hasSize(2);
  }

  @Test
  void removesErasedPersonFromEarlierSnapshotsOnceQueriesHaveFinished() throws IOException {
    Pattern person = Pattern.compile("ada-lovelace");
    loadRows("erased", "1,ada-lovelace,2024-01-01T00:00:00Z", "2,b,2024-01-01T00:00:00Z");
    deliverRows("erased");
    loadRows("erased", "1,ada-lovelace,2024-02-01T00:00:00Z", "3,c,2024-01-01T00:00:00Z");
    history.run("erase", "ada-lovelace").expectStatus(0);

    assertThat(deliverRows("erased")).isEqualTo(new ChangeCounts(1, 0, 1));
    assertThat(WarehouseFiles.findMatches(directory.resolve("erased"), person)).isNotEmpty();
    advanceClock(Duration.ofHours(1));
    deliverRows("erased");

    assertThat(WarehouseFiles.findMatches(directory.resolve("erased"), person)).isEmpty();
  }

  @Test
  void publishesNoCoverageForRowsOutsideTheVersion() throws IOException {
    LocalDate day =
        LocalDate.ofInstant(history.getRuntime().getClock().instant(), ZoneOffset.UTC).minusDays(4);
    loadRows("pending", "1,a," + day + "T12:00:00Z");
    Row row = history.createRow("pending");
    row.set(0, 2L);
    row.set(2, Instant.parse(day.plusDays(1) + "T12:00:00Z"));
    new Loader(history.getRuntime(), Progress.NONE)
        .run(WriteOperation.PICK_UP, writer -> writer.accept(row));

    history.run("deliver", "pending").expectStatus(0);

    assertThat(readRows("pending")).hasSize(1);
    long version = DeliveredVersion.readCurrent(loadTable("pending")).orElseThrow().version();
    String format =
        "{\"table_name\":\"pending\",\"day\":\"%s\",\"events\":%s,\"state\":\"%s\",\"evidence\":%s,\"version\":%d}";
    assertThat(readRows(loadTable("pending", "coverage")))
        .contains(
            format.formatted(day, 1, "events", "\"statistics\"", version),
            format.formatted(day.plusDays(1), null, "pending", null, version));
  }

  @Test
  void leavesNameCoverageToDeclaredTable() throws IOException {
    loadRows("coverage", "1,a,2024-01-01T00:00:00Z");

    deliverRows("coverage");

    assertThat(readRows(loadTable("coverage", "_coverage")))
        .isNotEmpty()
        .allMatch(row -> row.contains("\"table_name\":\"coverage\""));
  }

  private static void advanceClock(Duration duration) {
    history.setClock(history.getRuntime().getClock().instant().plus(duration)).confirmClock();
  }

  /** Returns the id of the load. */
  private static long loadRows(String table, String... lines) {
    history
        .runWithInput(
            ("id,label,seen\n" + String.join("\n", lines) + "\n").getBytes(UTF_8),
            "load",
            "-",
            "--table",
            table)
        .expectStatus(0);
    return WriteOperation.getLastId(history.getRuntime().getKafkaRuntime().getMetadataStore());
  }

  /** Delivers, and asserts that the data files then have the rows that {@code sql} shows. */
  private static ChangeCounts deliverRows(String table, String... options) throws IOException {
    String report =
        history
            .run(
                Stream.concat(Stream.of("deliver", table, "--format", "json"), Stream.of(options))
                    .toArray(String[]::new))
            .expectStatus(0)
            .out();
    assertThat(readRows(table))
        .isEqualTo(WarehouseFiles.readOutput(history, directory, "sql", "FROM " + table));
    return Json.read(report, ChangeCounts.class);
  }

  private static List<String> readRows(String table) throws IOException {
    return readRows(loadTable(table));
  }

  private static List<String> readRows(Table table) {
    return WarehouseFiles.queryRows(
        TableMirror.listDataFiles(table).stream()
            .map(file -> "FROM " + Sql.quoteLiteral(file.location().replace("file://", "")))
            .collect(Collectors.joining(" UNION ALL BY NAME ")));
  }

  private static List<String> listDataFiles(String table) throws IOException {
    return TableMirror.listDataFiles(loadTable(table)).stream().map(DataFile::location).toList();
  }

  private static Table loadTable(String table) {
    return loadTable(table, table);
  }

  private static Table loadTable(String warehouse, String table) {
    return openCatalog(warehouse).loadTable(TableIdentifier.of("longview", table));
  }

  private static JdbcCatalog openCatalog(String warehouse) {
    return CATALOGS.computeIfAbsent(
        warehouse,
        _ -> {
          JdbcCatalog catalog = new JdbcCatalog();
          Path path = directory.resolve(warehouse);
          catalog.initialize(
              "longview",
              Map.of(
                  "uri",
                  "jdbc:sqlite:" + path.resolve("catalog.db"),
                  "warehouse",
                  "file://" + path,
                  "io-impl",
                  LocalFileIO.class.getName()));
          return catalog;
        });
  }

  private static String formatConfiguration(String addedColumn) {
    StringBuilder yaml = new StringBuilder("topics: {partitions: 1}\ntables:\n");
    for (String table : TABLES) {
      yaml.append(
          "  %s: {columns: {id: long, label: string, seen: timestamp%s}, identity: [id], event_time: seen, subject: label%s}\n"
              .formatted(
                  table,
                  table.equals("altered") ? addedColumn : "",
                  table.equals("newest") ? ", latest: {per: [label], by: seen}" : ""));
    }
    return yaml
        + "destinations: {copied: {tables: [moved], iceberg: {warehouse: \"%s\"}}, %s}"
            .formatted(
                directory.resolve("copied"),
                TABLES.stream()
                    .map(IcebergDestinationTest::formatDestination)
                    .collect(Collectors.joining(", ")));
  }

  private static String formatDestination(String table) {
    return "%1$s: {tables: [%1$s], iceberg: {warehouse: \"%2$s\"}}"
        .formatted(table, directory.resolve(table));
  }
}
