package dev.longview.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.TableSeed;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.Exports;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code Format1Test} covers the upgrade itself, on files that the first release wrote. */
class OpenEventsSeederTest {
  private static final Instant NOW = Instant.parse("2026-11-01T00:00:00Z");
  private static final String YAML = "zone: UTC\n";
  private static final String OPENS =
      Exports.HEADER
          + """
          1,1,1,1,ada,2026-01-10 09:00:00
          1,1,1,1,ada,2026-05-10 09:00:00
          1,1,1,1,ada,2026-09-10 09:00:00
          """;
  private static final String[] PAST_SEGMENT =
      "inactive --months 1 --at 2026-06-01 --allow-gaps --format json".split(" ");

  @TempDir Path directory;

  @Test
  void resumesSeedingAndWarnsUntilFilesAreLoadedAgain() throws IOException {
    Files.writeString(directory.resolve("Opens.csv"), OPENS);
    Files.writeString(
        directory.resolve("Subscribers.csv"), "SubscriberID,SubscriberKey,Status\n1,ada,active\n");
    try (FileSystem zip =
        FileSystems.newFileSystem(directory.resolve("Tracking.zip"), Map.of("create", "true"))) {
      Files.writeString(
          zip.getPath("NotSent.csv"), Exports.HEADER + "2,1,1,1,ada,2026-10-10 09:00:00\n");
    }
    try (TestHistory history = new TestHistory(directory, YAML).setClock(NOW)) {
      history.run("load", "Opens.csv", "Subscribers.csv", "Tracking.zip").expectStatus(0);
      simulateInterruptedSeeding(history);
      history.restart(YAML);

      assertThat(queryMonths(history)).containsExactly("1", "9");
      assertThat(history.queryRows("open_events")).hasSize(1);
      history.getRuntime().getKafkaRuntime();
      assertThat(history.queryRows("open_events")).hasSize(2);
      TestHistory.Result incomplete = history.run(PAST_SEGMENT).expectStatus(0);
      assertThat(incomplete.parseJson()).hasSize(1);
      assertThat(incomplete.err()).contains("may list people", "only from 2026-09-10T09:00:01Z");
      assertThat(history.run("inactive", "--allow-gaps").err()).doesNotContain("open_events");
      assertThat(history.run("sql", "FROM send_summary").err())
          .contains("total_opens may be too low");

      TestHistory.Result reload =
          history.run("load", "Opens.csv", "Subscribers.csv", "--format", "json");
      assertThat(reload.expectStatus(0).parseJson().get("read").asInt()).isEqualTo(3);
      assertThat(queryMonths(history)).containsExactly("1", "5", "9");
      TestHistory.Result complete = history.run(PAST_SEGMENT).expectStatus(0);
      assertThat(complete.parseJson()).isEmpty();
      assertThat(complete.err()).doesNotContain("open_events");
      assertThat(countReadRows(history, "Opens.csv")).isZero();

      // Release 0.1.0 ignored the NotSent.csv of a zip file.
      assertThat(countReadRows(history, "Tracking.zip")).isEqualTo(1);
      assertThat(countReadRows(history, "Tracking.zip")).isZero();
    }
  }

  @Test
  void keepsDeclaredTableNamedOpenEvents() throws IOException {
    String yaml = YAML + "tables: {open_events: {columns: {venue: string, guests: long}}}";
    Files.writeString(directory.resolve("Opens.csv"), OPENS);
    Files.writeString(directory.resolve("open_events.csv"), "venue,guests\nhall,40\n");
    try (TestHistory history = new TestHistory(directory, yaml).setClock(NOW)) {
      TestHistory.Result load =
          history.run("load", "Opens.csv", "open_events.csv", "--format", "json");
      assertThat(load.expectStatus(0).parseJson().get("read").asInt()).isEqualTo(4);
      assertThat(history.run("sql", "FROM open_events", "--format", "csv").out().lines())
          .containsExactly("venue,guests", "hall,40");
      TestHistory.Result summary =
          history.run("sql", "SELECT total_opens FROM send_summary", "--format", "csv");
      assertThat(summary.out().lines()).containsExactly("total_opens", "2");
      assertThat(summary.err()).contains("your own table open_events");
      assertThat(history.run("subscriber", "ada", "--format", "json").parseJson()).hasSize(2);

      history.restart(YAML);
      String refusal = history.run("sql", "FROM opens").expectStatus(2).err();
      assertThat(refusal).contains("tables.open_events");

      history.restart(
          YAML + "\ntables:\n  open_events: " + refusal.substring(refusal.indexOf('{')));
      assertThat(history.run("sql", "FROM open_events", "--format", "csv").out().lines())
          .containsExactly("venue,guests", "hall,40");
    }
  }

  /** Leaves what a crash during seeding would: the first open, and a pending seed. */
  private static void simulateInterruptedSeeding(TestHistory history) {
    new Loader(history.getRuntime(), Progress.NONE)
        .run(
            WriteOperation.PURGE,
            writer -> {
              try (Snapshot snapshot = history.getRuntime().getReadModel().openSnapshot()) {
                snapshot.forEachRevision(
                    BuiltInTables.OPEN_EVENTS,
                    Revisions.CURRENT,
                    "month(EventDate) > 1",
                    stored -> writer.delete(stored.row()));
              }
            });
    history
        .getRuntime()
        .getKafkaRuntime()
        .getMetadataStore()
        .put(MetadataTypes.TABLE_SEED, TableSeed.ID, new TableSeed(2, null, null));
  }

  private static int countReadRows(TestHistory history, String fileName) {
    return history.run("load", fileName, "--format", "json").parseJson().get("read").asInt();
  }

  private static List<String> queryMonths(TestHistory history) {
    return history
        .run("sql", "SELECT month(EventDate) AS m FROM open_events ORDER BY m", "--format", "json")
        .expectStatus(0)
        .parseJson()
        .findValuesAsText("m");
  }
}
