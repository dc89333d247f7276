package dev.longview.service.destination;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.runtime.config.DestinationSettings;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.server.scheduler.ScheduledDeliveries;
import dev.longview.source.sftp.LocalSftpServer;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Tests the cursors and the file destinations, with a real broker and a real SFTP server. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DeliveryTest {
  private static final List<String> TABLES =
      List.of("changes", "retry", "expiry", "audience", "erasure", "scheduled", "repeated");

  private Path directory;
  private LocalSftpServer server;
  private TestHistory history;
  private int fileCount;

  @BeforeAll
  void openHistory(@TempDir Path tempDirectory) throws IOException {
    directory = tempDirectory;
    server = new LocalSftpServer(directory.resolve("server"));
    StringBuilder yaml = new StringBuilder("versions: {keep: 1}\ntables:\n");
    for (String table : TABLES) {
      yaml.append(
          "  %s: {columns: {member: string, tier: long}, identity: [member], subject: %s}\n"
              .formatted(table, table.equals("erasure") ? "member" : "none"));
    }
    yaml.append("destinations:\n");
    for (String table : List.of("changes", "retry", "expiry", "erasure", "scheduled", "repeated")) {
      yaml.append(
          "  %1$s: {tables: [%1$s], directory: {path: %2$s}}\n"
              .formatted(table, directory.resolve(table)));
    }
    yaml.append(
        """
          whole: {tables: [erasure], directory: {path: %s, contents: table, format: parquet}}
          drop:
            tables: [audience]
            sftp: {host: %s, port: %d, user: "%s", password: %s, host_key: "%s", path: /Export, contents: table}
        """
            .formatted(
                directory.resolve("whole"),
                server.getHost(),
                server.getPort(),
                LocalSftpServer.USER,
                LocalSftpServer.PASSWORD,
                server.getFingerprint()));
    history = new TestHistory(directory, yaml.toString());
  }

  @AfterAll
  void closeHistory() throws IOException {
    history.close();
    server.close();
  }

  @Test
  void sendsWholeTableThenOnlyChangesWithExactKeys() throws IOException {
    loadSnapshot("changes", "-Kx9,1", "007,1", "c,1", "d,1");
    assertThat(deliver("changes")).containsExactly(4L, 0L, 0L);
    loadSnapshot("changes", "-Kx9,2", "007,1", "d,1", "=e,1");
    // With versions.keep of 1, only the cursor retains its version.
    loadSnapshot("changes", "-Kx9,3", "007,1", "d,1", "=e,1");

    assertThat(deliver("changes")).containsExactly(1L, 1L, 1L);
    assertThat(deliver("changes")).containsExactly(0L, 0L, 0L);
    assertThat(listDataFiles("changes")).hasSize(2);
    assertThat(applyFiles("changes"))
        .isEqualTo(Map.of("-Kx9", "3", "007", "1", "d", "1", "=e", "1"));
  }

  @Test
  void correctsRowsOfUnconfirmedDeliveryThatChangedBack() throws IOException {
    loadSnapshot("retry", "a,1", "b,1", "c,1");
    deliver("retry");
    long version = loadSnapshot("retry", "a,2", "c,1", "temporary,1");
    // The data file arrives, and the manifest that follows it can't be written.
    Path obstacle =
        Files.createDirectory(directory.resolve("retry/_retry_%010d.json".formatted(version)));

    assertThat(history.run("deliver", "retry").expectStatus(1).err())
        .contains("The delivery to retry failed");
    assertThat(applyFiles("retry")).containsKey("temporary");
    DestinationStatus failed = getStatus("retry");
    assertThat(failed.state()).isEqualTo(DestinationStatus.State.FAILED);
    assertThat(failed.lagVersions()).isPositive();
    assertThat(history.run("status").err() + history.run("status").out())
        .contains("The delivery to retry failed");

    Files.delete(obstacle);
    loadSnapshot("retry", "a,1", "b,1", "c,1");
    assertThat(deliver("retry")).containsExactly(1L, 1L, 1L);
    assertThat(applyFiles("retry")).isEqualTo(Map.of("a", "1", "b", "1", "c", "1"));
    assertThat(getStatus("retry").state()).isEqualTo(DestinationStatus.State.CURRENT);
  }

  @Test
  void writesSeparateManifestForEachDeliveryOfOneVersion() throws IOException {
    loadSnapshot("repeated", "a,1");
    deliver("repeated");
    long version = loadSnapshot("repeated", "a,2");
    deliver("repeated");
    deliver("repeated");
    history.run("deliver", "repeated", "--full").expectStatus(0);
    Path obstacle =
        Files.createDirectory(
            directory.resolve("repeated/_repeated_%010d_3.json".formatted(version)));
    history.run("deliver", "repeated", "--full").expectStatus(1);
    Files.delete(obstacle);
    deliver("repeated");

    assertThat(directory.resolve("repeated/_repeated_%010d.json".formatted(version)))
        .content()
        .contains("repeated_%010d.csv".formatted(version));
    for (int number : List.of(2, 3)) {
      assertThat(directory.resolve("repeated/_repeated_%010d_%d.json".formatted(version, number)))
          .content()
          .contains("repeated_%010d_full.csv".formatted(version));
    }
  }

  @Test
  void sendsWholeTableAfterCursorHasExpired() throws IOException {
    loadSnapshot("expiry", "a,1", "b,1");
    deliver("expiry");
    loadSnapshot("expiry", "b,1", "c,1");
    history.setClock(Instant.now().plus(Duration.ofDays(15)));
    try {
      assertThat(deliver("expiry")).containsExactly(2L, 0L, 0L);
    } finally {
      history.setClock(Instant.now());
    }

    assertThat(listDataFiles("expiry").getLast().toString()).endsWith("_full.csv");
    assertThat(applyFiles("expiry")).containsOnlyKeys("b", "c");
  }

  @Test
  void replacesTableOnSftpServerOnlyWhenItChanged() throws IOException {
    Path file = server.getExportDirectory().resolve("audience.csv");
    loadSnapshot("audience", "a,1", "a-much-longer-key,1");
    deliver("drop");
    loadSnapshot("audience", "a,2");
    deliver("drop");
    deliver("drop");

    assertThat(Files.readAllLines(file)).containsExactly("member,tier", "a,2");
    assertThat(server.getExportDirectory().toFile().list()).containsExactly("audience.csv");
    assertThat(server.getPasswordAttemptCount()).isEqualTo(2);
  }

  @Test
  void deliversErasureWithoutErasedKey() throws IOException {
    loadSnapshot("erasure", "erased-member,1", "kept-member,1");
    deliver("erasure");
    deliver("whole");

    assertThat(history.run("erase", "erased-member").expectStatus(0).err())
        .contains("longview deliver");
    assertThat(deliver("erasure")).containsExactly(0L, 0L, 1L);
    assertThat(deliver("whole")).containsExactly(0L, 0L, 1L);

    assertThat(listDataFiles("erasure").getLast())
        .content()
        .contains("_key_digest", "delete")
        .doesNotContain("erased-member");
    assertThat(
            history
                .run(
                    "load",
                    directory.resolve("whole/erasure.parquet").toString(),
                    "--table=erasure",
                    "--format=json")
                .parseJson()
                .path("read")
                .asInt())
        .isOne();
  }

  @Test
  void deliversNewVersionOnSchedule() throws IOException {
    DestinationSettings settings =
        history.getRuntime().getRuntimeSettings().destinations().stream()
            .filter(destination -> destination.name().equals("scheduled"))
            .findAny()
            .orElseThrow();
    ScheduledDeliveries task = new ScheduledDeliveries(history.getRuntime(), settings);
    for (String row : List.of("a,1", "b,1")) {
      loadSnapshot("scheduled", row);
      task.runOnce();
    }

    assertThat(applyFiles("scheduled")).containsOnlyKeys("b");
  }

  @Test
  void refusesUnknownDestinationAndUnnamedConfirmation() throws IOException {
    loadSnapshot("scheduled", "b,1");

    assertThat(history.run("deliver", "other").expectStatus(2).err())
        .contains("There is no destination other");
    assertThat(history.run("deliver", "--confirm").expectStatus(2).err())
        .contains("Name the destinations");
  }

  @Test
  void refusesAmbiguousSettings() {
    assertThatThrownBy(() ->
            RuntimeSettings.parse(
                """
                destinations:
                  none: {tables: [sent]}
                  unlisted: {directory: {path: out}}
                  drop: {tables: [sent], sftp: {host: h, user: u, password: p, path: /Import}}
                """))
        .hasMessageContainingAll(
            "destinations.none: must have exactly one of",
            "destinations.unlisted.tables: is missing",
            "destinations.drop.sftp.contents: is missing",
            "destinations.drop.sftp.host_key: is missing");
  }

  /** Replaces the rows of {@code table}, and returns the new version. */
  private long loadSnapshot(String table, String... rows) throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("input-" + fileCount++ + ".csv"),
            "member,tier\n" + String.join("\n", rows) + "\n");
    return history
        .run(
            "load", file.toString(), "--table=" + table, "--snapshot", "--confirm", "--format=json")
        .expectStatus(0)
        .parseJson()
        .path("version")
        .asLong();
  }

  /** Returns the numbers of inserts, updates and deletes. */
  private List<Long> deliver(String destination) {
    JsonNode report =
        history.run("deliver", destination, "--format=json").expectStatus(0).parseJson();
    return Stream.of("inserted", "updated", "deleted")
        .map(field -> report.required(field).asLong())
        .toList();
  }

  private DestinationStatus getStatus(String name) {
    return history.getLongview().getDeliveryService().listDestinations().value().stream()
        .filter(status -> status.name().equals(name))
        .findAny()
        .orElseThrow();
  }

  private List<Path> listDataFiles(String destination) throws IOException {
    try (Stream<Path> files = Files.list(directory.resolve(destination))) {
      return files.filter(file -> file.toString().endsWith(".csv")).sorted().toList();
    }
  }

  /** Applies the files in name order, as a consumer does, and returns the tier of each member. */
  private Map<String, String> applyFiles(String destination) throws IOException {
    Map<String, String> tiers = new HashMap<>();
    for (Path file : listDataFiles(destination)) {
      if (file.toString().endsWith("_full.csv")) {
        tiers.clear();
      }
      List<String> lines = Files.readAllLines(file);
      assertThat(lines.getFirst()).isEqualTo("_change,_version,member,tier");
      for (String line : lines.subList(1, lines.size())) {
        String[] cells = line.split(",", -1);
        tiers.compute(cells[2], (_, _) -> cells[0].equals("delete") ? null : cells[3]);
      }
    }
    return tiers;
  }
}
