package dev.longview.service.retention;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.Row;
import dev.longview.storage.metadata.AuditEntry;
import dev.longview.storage.metadata.EffectiveRetention;
import dev.longview.testing.Events;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A stored retention policy changes only if the configuration sets the key explicitly. */
class PolicyChangeTest {
  private static final String UNRELATED_CONFIG = "topics: {partitions: 1}\n";
  private static final Instant NOW = Events.START.plus(Duration.ofDays(100));
  private static final List<Row> OLD_OPEN = List.of(Events.createOpen(1, 1, 0).toRow());

  @TempDir Path directory;

  @Test
  void keepsPolicyUnderUnrelatedConfigAndAuditsExplicitChange() {
    try (TestHistory history =
        new TestHistory(directory, UNRELATED_CONFIG + "retention: 30 days").setClock(NOW)) {
      assertThat(history.load(OLD_OPEN).sumCounts().expired()).isEqualTo(1);

      history.restart(UNRELATED_CONFIG);
      assertThat(history.load(OLD_OPEN).sumCounts().expired()).isEqualTo(1);
      assertThat(listAuditEntries(history)).isEmpty();

      history.restart(UNRELATED_CONFIG + "tables: {opens: {retention: forever}}");
      assertThat(history.load(OLD_OPEN).sumCounts().inserted()).isEqualTo(1);
      String change = ": from 30 days from the event to forever";
      String user = System.getProperty("user.name");
      assertThat(listAuditEntries(history))
          .containsExactlyInAnyOrder(
              user + " change retention opens" + change,
              user + " change retention last_opens" + change,
              user + " change retention open_events" + change);
      assertThat(describePolicy(history, "sent")).isEqualTo("30 days from the event");
    }
  }

  @Test
  void keepsValuesOfOmittedKeysAcrossLoadPurgeAndRestore() {
    String policy =
        "retention: {period: 1 year, precision: month, basis: load, anchor: last-load}\n";
    String otherKeys = " from loading, by month, up to the last load";
    String backup = directory.resolve("backup").toString();
    try (TestHistory history =
        new TestHistory(directory, UNRELATED_CONFIG + policy).setClock(NOW)) {
      history.load(OLD_OPEN);

      history.restart(UNRELATED_CONFIG + "retention: 2 years");
      history.load(OLD_OPEN);
      assertThat(describePolicy(history, "opens")).isEqualTo("2 years" + otherKeys);
      history.run("purge", "--confirm").expectStatus(0);
      assertThat(describePolicy(history, "opens")).isEqualTo("2 years" + otherKeys);
      history.run("backup", backup).expectStatus(0);
    }
    String yaml = UNRELATED_CONFIG + "tables: {sent: {retention: 3 years}}";
    try (TestHistory restored =
        new TestHistory(directory.resolve("restored"), yaml).setClock(NOW)) {
      restored.run("restore", backup).expectStatus(0);
      assertThat(describePolicy(restored, "opens")).isEqualTo("2 years" + otherKeys);
      assertThat(describePolicy(restored, "sent")).isEqualTo("3 years" + otherKeys);
      assertThat(listAuditEntries(restored))
          .filteredOn(entry -> entry.contains("3 years"))
          .singleElement()
          .asString()
          .endsWith("sent: from 2 years" + otherKeys + " to 3 years" + otherKeys);
    }
  }

  private static String describePolicy(TestHistory history, String table) {
    return EffectiveRetention.getPolicy(
            history.getRuntime().getReadModel().getMetadataStore(), table)
        .describe();
  }

  private static List<String> listAuditEntries(TestHistory history) {
    return AuditEntry.listAll(history.getRuntime().getReadModel().getMetadataStore()).stream()
        .map(e -> "%s %s %s: %s".formatted(e.user(), e.action(), e.table(), e.detail()))
        .toList();
  }
}
