package dev.longview.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import dev.longview.testing.WarehouseFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compares three warehouses with {@code sql} after each kind of change, through readers that are
 * not Longview's: pyiceberg, and Spark under {@code -Pspark}.
 */
@Tag("slow")
class IcebergIT {
  private static final String CONFIGURATION =
      """
      topics: {partitions: 2}
      retention: %s
      tables:
        claims:
          columns: {id: string, member: string, diagnosis: string, amount: "decimal(2)", score: double,
                    is_open: boolean, filed: date%s}
          identity: [id]
          event_time: filed
          subject: member
          secure: [diagnosis]
      destinations:
        local: {iceberg: {warehouse: "%s"}}
        jdbc:
          tables: [sent, subscribers]
          iceberg:
            warehouse: s3://%s/a
            catalog: {uri: "%s", user: %s, password: %s}
            s3: %8$s
        rest:
          tables: [sent, subscribers]
          iceberg:
            warehouse: s3://%9$s
            catalog: {uri: "%10$s"}
            s3: %8$s
            properties: {rest.auth.type: sigv4, rest.signing-name: s3, rest.signing-region: us-east-1,
                         rest.access-key-id: %11$s, rest.secret-access-key: %12$s}
      """;
  private static final List<String> LOCAL_TABLES =
      List.of(
          "sent",
          "opens",
          "clicks",
          "bounces",
          "last_opens",
          "open_events",
          "subscribers",
          "claims");
  private static final List<String> S3_TABLES = List.of("sent", "subscribers");
  private static final int PERSON_COUNT = 60;
  private static final int ERASED_PERSON = 14;
  private static final Pattern ERASED_PATTERN =
      Pattern.compile("(?i)member-14-key|987000014|member-14@");

  private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  @TempDir private Path directory;
  @AutoClose private LocalSeaweedFs storage;
  @AutoClose private LocalPostgres postgres;
  @AutoClose private IcebergReader pyiceberg;
  private IcebergReader spark;
  @AutoClose private TestHistory history;

  @AfterEach
  void stopSpark() {
    if (spark != null) {
      spark.close();
    }
  }

  @Test
  void showsReadersWhatSqlShows() throws Exception {
    pyiceberg = new IcebergReader(directory, "pyiceberg");
    storage = new LocalSeaweedFs(directory.resolve("seaweedfs"));
    postgres = new LocalPostgres();
    history = new TestHistory(directory, formatConfiguration("forever", ""));

    loadEvents();
    deliverChanges();
    if (Boolean.getBoolean("spark")) {
      spark =
          new IcebergReader(
              directory,
              "spark",
              TestEnvironment.PROJECT_ROOT.resolve("interop/target/spark").toString(),
              getLocalWarehouse().toString());
    }
    assertTablesMatch();
    assertInactiveSegmentsMatch();

    loadPeople();
    deliverChanges();
    assertTablesMatch();

    long loadId = loadUpdates();
    long updatedVersion = deliverChanges();
    assertTablesMatch();
    assertInactiveSegmentsMatch();

    history.run("undo", Long.toString(loadId), "--confirm").expectStatus(0);
    long revertedVersion = deliverChanges();
    assertTablesMatch();
    assertVersionMatches(updatedVersion);

    String configuration = formatConfiguration("{period: 400 days}", ", note: string");
    history.restart(configuration);
    int sendCount = querySql("FROM sent").size();
    history.run("purge", "--confirm").expectStatus(0);
    assertThat(querySql("FROM sent")).hasSizeLessThan(sendCount);
    loadFiles(Map.of("claims", "id,member,filed,note\nnew,member-3-key,2025-01-01,added"));
    List<Path> orphans = killDelivery(configuration);
    assertVersionMatches(revertedVersion, List.of("opens", "sent", "subscribers"));
    deliverChanges();
    assertTablesMatch();
    assertThat(orphans).isNotEmpty().noneMatch(Files::exists);

    assertThat(findErasedPerson()).allSatisfy(files -> assertThat(files).isNotEmpty());
    history.run("erase", formatKey(ERASED_PERSON)).expectStatus(0);
    deliverChanges();
    assertTablesMatch();
    assertInactiveSegmentsMatch();

    history.setClock(
        now.plus(history.getRuntime().getSettings().storageRetention().deleteWithin()));
    deliverChanges();
    assertTablesMatch();
    assertThat(findErasedPerson()).allSatisfy(files -> assertThat(files).isEmpty());
    assertThat(WarehouseFiles.findMatches(getLocalWarehouse(), Pattern.compile("asthma")))
        .isEmpty();
  }

  /** Person N opens every Nth send. Every seventh clicks, and every tenth reopens an old email. */
  private void loadEvents() throws IOException {
    StringBuilder sends = new StringBuilder(Extracts.EVENT_COLUMNS);
    StringBuilder opens = new StringBuilder(Extracts.EVENT_COLUMNS);
    StringBuilder clicks = new StringBuilder(Extracts.EVENT_COLUMNS + ",URL");
    for (int person = 1; person <= PERSON_COUNT; person++) {
      for (int job = 1; job <= (person % 9 == 0 ? 2 : 15); job++) {
        int ageDays = 475 - 30 * job;
        sends.append(formatEvent(job, person, ageDays));
        if (job % person == 0 || (job == 1 && person % 2 == 0)) {
          opens.append(formatEvent(job, person, ageDays - 1));
        }
      }
      opens.append(person % 10 == 0 ? formatEvent(1, person, 3) : "");
      clicks.append(
          person % 7 == 0 ? formatEvent(2, person, 300 + 2 * person) + ",https://a.example/é" : "");
    }
    loadFiles(Map.of("sent", sends, "opens", opens, "clicks", clicks));
  }

  /** The last five ids are second ids of other people, whose keys differ in case. */
  private void loadPeople() throws IOException {
    StringBuilder subscribers =
        new StringBuilder("SubscriberID,SubscriberKey,EmailAddress,Status,DateJoined");
    StringBuilder claims = new StringBuilder("id,member,diagnosis,amount,score,is_open,filed");
    for (int person = 1; person <= PERSON_COUNT + 5; person++) {
      String key =
          person > PERSON_COUNT
              ? formatKey(person - 39).toUpperCase(Locale.ROOT)
              : formatKey(person);
      subscribers.append(
          "\n%d,%s,member-%d@a.example,active,%s"
              .formatted(
                  987_000_000 + person,
                  key,
                  person,
                  person % 11 == 0 ? "" : now.minus(Duration.ofDays(person % 4 == 1 ? 20 : 600))));
      claims.append(
          "\nc%d,%s,asthma,-%d.25,%d.5,%b,%s"
              .formatted(
                  person,
                  key,
                  person,
                  person,
                  person % 2 == 0,
                  LocalDate.of(1969, 12, 1).plusDays(person)));
    }
    loadFiles(Map.of("subscribers", subscribers, "claims", claims));
  }

  /** Loads earlier dates of stored events, a late send, a new open and a new status. */
  private long loadUpdates() throws IOException {
    return loadFiles(
        Map.of(
            "sent", Extracts.EVENT_COLUMNS + formatEvent(15, 1, 70) + formatEvent(99, 2, 200),
            "opens", Extracts.EVENT_COLUMNS + formatEvent(15, 31, 2),
            "subscribers", "SubscriberID,Status\n987000003,held"));
  }

  private String formatEvent(int job, int person, int ageDays) {
    return "\n%d,1,1,%d,%s,%s"
        .formatted(
            job, 987_000_000 + person, formatKey(person), now.minus(Duration.ofDays(ageDays)));
  }

  private static String formatKey(int person) {
    return "member-" + person + "-key";
  }

  /** Loads a CSV file into each table, and returns the id of the load. */
  private long loadFiles(Map<String, CharSequence> csvByTable) throws IOException {
    Path inputDirectory = Files.createTempDirectory(directory, "input");
    for (Map.Entry<String, CharSequence> file : csvByTable.entrySet()) {
      Files.writeString(inputDirectory.resolve(file.getKey() + ".csv"), file.getValue() + "\n");
    }
    history.run("load", inputDirectory.toString(), "--range", "all").expectStatus(0);
    return WriteOperation.getLastId(history.getRuntime().getKafkaRuntime().getMetadataStore());
  }

  /** Delivers to every destination, and returns the version. */
  private long deliverChanges() {
    return history
        .run("deliver", "--format", "json")
        .expectStatus(0)
        .parseJson()
        .at("/destinations/0/version")
        .asLong();
  }

  /**
   * Kills a delivery while it commits {@code sent}, after it has committed {@code opens}. A trigger
   * in the catalog keeps that commit from ending. Returns the files that it had written for it.
   */
  private List<Path> killDelivery(String configuration) throws IOException, SQLException {
    history.close();
    Path tableDirectory = getLocalWarehouse().resolve("longview/sent");
    List<Path> earlierFiles = WarehouseFiles.listFiles(tableDirectory);
    executeInCatalog(
        """
        CREATE TRIGGER block_commit AFTER UPDATE ON iceberg_tables WHEN new.table_name = 'sent' BEGIN
          SELECT count(*) FROM (WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT n FROM endless);
        END\
        """);
    Files.writeString(directory.resolve("longview.yaml"), configuration);
    List<String> command =
        List.of(
            TestEnvironment.JAVA_EXECUTABLE,
            "-XX:TieredStopAtLevel=1",
            "-Xmx1g",
            "-cp",
            System.getProperty("java.class.path"),
            "dev.longview.cli.Main",
            "deliver",
            "local");
    try (TestProcess delivery = new TestProcess(directory, Map.of(), command)) {
      delivery.waitUntil(() ->
          WarehouseFiles.listFiles(tableDirectory).stream()
              .anyMatch(file ->
                  file.toString().endsWith(".metadata.json") && !earlierFiles.contains(file)));
      delivery.kill();
    }
    executeInCatalog("DROP TRIGGER block_commit");
    history = new TestHistory(directory, configuration);
    return WarehouseFiles.listFiles(tableDirectory).stream()
        .filter(file -> !earlierFiles.contains(file))
        .toList();
  }

  private void executeInCatalog(String sql) throws SQLException {
    try (Connection connection =
            DriverManager.getConnection(
                "jdbc:sqlite:" + getLocalWarehouse().resolve("catalog.db"));
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private void assertTablesMatch() throws IOException {
    List<Path> copies = new ArrayList<>(readLocalTables(LOCAL_TABLES, ""));
    for (Map<String, String> warehouse : listS3Warehouses()) {
      copies.add(pyiceberg.readTables(warehouse, S3_TABLES, ""));
    }
    for (String table : LOCAL_TABLES) {
      List<String> expectedRows = querySql("FROM " + table);
      for (Path copy : S3_TABLES.contains(table) ? copies : copies.subList(0, copies.size() - 2)) {
        // `sql` masks the ciphertext that the warehouse holds.
        assertThat(
                WarehouseFiles.readRows(copy.resolve(table + ".parquet")).stream()
                    .map(row ->
                        row.replaceFirst("\"diagnosis\":\"[^\"]{40,}\"", "\"diagnosis\":\"****\""))
                    .toList())
            .as("%s in copy %d", table, copies.indexOf(copy))
            .isEqualTo(expectedRows);
      }
    }
  }

  private void assertVersionMatches(long version) throws IOException {
    assertVersionMatches(version, LOCAL_TABLES.subList(0, 7));
  }

  private void assertVersionMatches(long version, List<String> tables) throws IOException {
    for (Path copy : readLocalTables(tables, "v" + version)) {
      for (String table : tables) {
        assertThat(WarehouseFiles.readRows(copy.resolve(table + ".parquet")))
            .as(table)
            .isEqualTo(
                WarehouseFiles.readOutput(
                    history,
                    directory,
                    "sql",
                    "FROM " + table,
                    "--version",
                    Long.toString(version)));
      }
    }
  }

  /** Runs the query of the manual. */
  private void assertInactiveSegmentsMatch() throws IOException {
    if (spark != null) {
      String manual = Files.readString(TestEnvironment.PROJECT_ROOT.resolve("docs/iceberg.md"));
      Matcher query = Pattern.compile("(?s)```sql\n(WITH bounds .*?)```").matcher(manual);
      assertThat(query.find()).isTrue();
      Path segment = Files.createTempDirectory(directory, "segment").resolve("inactive.parquet");
      history.run("inactive", "--allow-gaps", "--out", segment.toString()).expectStatus(0);
      assertThat(WarehouseFiles.readRows(spark.runQuery(query.group(1))))
          .hasSizeBetween(10, PERSON_COUNT - 10)
          .isEqualTo(
              WarehouseFiles.queryRows(
                  "SELECT SubscriberKey, SubscriberID, FirstSend, LastSend, SendsInWindow, LastOpen, LastClick FROM '%s'"
                      .formatted(segment)));
    }
  }

  private List<Path> readLocalTables(List<String> tables, String tag) throws IOException {
    Map<String, String> warehouse =
        Map.of("type", "sql", "uri", "sqlite:///" + getLocalWarehouse().resolve("catalog.db"));
    Path copy = pyiceberg.readTables(warehouse, tables, tag);
    return spark == null ? List.of(copy) : List.of(copy, spark.readTables(warehouse, tables, tag));
  }

  /** Returns, for each warehouse, the files that mention the erased person. */
  private List<List<Path>> findErasedPerson() throws IOException {
    List<List<Path>> matches =
        new ArrayList<>(List.of(WarehouseFiles.findMatches(getLocalWarehouse(), ERASED_PATTERN)));
    for (Map<String, String> warehouse : listS3Warehouses()) {
      matches.add(WarehouseFiles.findMatches(pyiceberg.downloadFiles(warehouse), ERASED_PATTERN));
    }
    return matches;
  }

  private List<String> querySql(String query) {
    return WarehouseFiles.readOutput(history, directory, "sql", query);
  }

  private Path getLocalWarehouse() {
    return directory.resolve("lake");
  }

  private List<Map<String, String>> listS3Warehouses() {
    return Stream.of(LocalSeaweedFs.BUCKET + "/a", LocalSeaweedFs.TABLE_BUCKET)
        .map(path ->
            Map.of(
                "warehouse",
                "s3://" + path,
                "s3.endpoint",
                storage.getS3Url(),
                "s3.region",
                "us-east-1",
                "s3.access-key-id",
                LocalSeaweedFs.ACCESS_KEY,
                "s3.secret-access-key",
                LocalSeaweedFs.SECRET_KEY))
        .toList();
  }

  private String formatConfiguration(String retention, String addedColumn) {
    Postgres database = postgres.getClient();
    String s3 =
        "{endpoint: \"%s\", region: us-east-1, access_key_id: %s, secret_access_key: %s}"
            .formatted(storage.getS3Url(), LocalSeaweedFs.ACCESS_KEY, LocalSeaweedFs.SECRET_KEY);
    return CONFIGURATION.formatted(
        retention,
        addedColumn,
        getLocalWarehouse(),
        LocalSeaweedFs.BUCKET,
        database.url(),
        database.user(),
        database.password(),
        s3,
        LocalSeaweedFs.TABLE_BUCKET,
        storage.getCatalogUrl(),
        LocalSeaweedFs.ACCESS_KEY,
        LocalSeaweedFs.SECRET_KEY);
  }
}
