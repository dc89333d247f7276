package dev.longview.service.status;

import static dev.longview.service.status.StatusFixture.CONFIG;
import static dev.longview.service.status.StatusFixture.NOW;
import static dev.longview.service.status.StatusFixture.WATERMARK;
import static dev.longview.service.status.StatusFixture.createEvents;
import static dev.longview.service.status.StatusFixture.parseDays;
import static dev.longview.service.status.StatusFixture.readGapDays;
import static dev.longview.service.status.StatusFixture.readStatus;
import static dev.longview.service.status.StatusFixture.readTableStatus;
import static dev.longview.service.status.StatusFixture.runLoad;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.Row;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Days that retention has purged never count as covered, although a load declared them complete.
 */
class PurgedDaysTest {
  private static final List<String> TABLES = List.of("sent", "opens", "clicks");

  @TempDir Path directory;

  @Test
  void keepsPurgedDaysUncoveredUnderLongerRetention() {
    // The new policy of clicks also changes the anchor, so it takes effect only when `purge` runs.
    String shortRetentionConfig =
        """
        retention: {period: 3 months}
        tables: {clicks: {retention: {anchor: last-load}}}
        """;
    try (TestHistory history =
        new TestHistory(directory, CONFIG + shortRetentionConfig).setClock(NOW)) {
      runLoad(
          history,
          loadWriter -> {
            for (String table : TABLES) {
              createEvents(table, "2026-04-01", "2026-10-31").forEach(loadWriter::accept);
              loadWriter.declareCompleteWindow(
                  new WriteOperation.Window(table, Instant.parse("2026-04-01T06:00:00Z"), NOW));
            }
          });
      history.restart(CONFIG + "retention: {period: 24 months, anchor: clock}");
      history.run("purge", "--confirm").expectStatus(0);

      assertThat(readStatus(history).value().isHealthy()).isTrue();
      for (String table : List.of("opens", "clicks")) {
        assertThat(readFirstCoveredDay(history, table)).as(table).isEqualTo("2026-08-01");
      }
      assertThat(history.run("inactive", "--months", "6").expectStatus(3).err())
          .contains("retention has deleted 2026-05-01 to 2026-07-31");

      assertOldEventLeavesGap(history);
      assertPurgeDuringTruncateKeepsOtherWatermarks(history);
    }
  }

  @Test
  void keepsPurgedDaysUncoveredAfterLateEventUnderLoadTimeRetention() {
    String config = CONFIG + "tables: {unsubscribes: {retention: {period: 30 days, basis: load}}}";
    try (TestHistory history = new TestHistory(directory, config).setClock(NOW)) {
      runLoad(
          history,
          loadWriter -> {
            createEvents("unsubscribes", "2026-09-01", "2026-10-31").forEach(loadWriter::accept);
            loadWriter.declareCompleteWindow(
                new WriteOperation.Window(
                    "unsubscribes", Instant.parse("2026-08-01T06:00:00Z"), NOW));
          });
      assertThat(readFirstCoveredDay(history, "unsubscribes")).isEqualTo("2026-09-01");

      history.setClock(NOW.plus(Duration.ofDays(20)));
      history.load(createEvents("unsubscribes", "2026-08-15", "2026-08-15"));
      history.setClock(NOW.plus(Duration.ofDays(35)));
      history.load(createEvents("unsubscribes", "2026-11-06", "2026-12-05"));

      assertThat(history.queryRows("unsubscribes")).hasSize(2 + 60);
      assertThat(readFirstCoveredDay(history, "unsubscribes")).isEqualTo("2026-11-06");
    }
  }

  /** Loads events on the cutoff day of the 24-month policy. */
  private static void assertOldEventLeavesGap(TestHistory history) {
    List<Row> oldRows =
        TABLES.stream()
            .flatMap(table -> createEvents(table, "2024-11-01", "2024-11-01").stream())
            .toList();
    assertThat(history.load(oldRows).sumCounts().inserted()).isEqualTo(oldRows.size());

    assertThat(readGapDays(history, "opens"))
        .containsExactly(parseDays("2024-11-02", "2026-07-31"));
    history.run("inactive", "--months", "6").expectStatus(3);
  }

  /** A day later those events have expired, and the truncate of another table purges them. */
  private static void assertPurgeDuringTruncateKeepsOtherWatermarks(TestHistory history) {
    history.setClock(NOW.plus(Duration.ofDays(1)));
    history.run("truncate", "bounces", "--confirm").expectStatus(0);

    WriteOperation truncate =
        WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore()).getLast();
    assertThat(truncate.countDeletedRowsByTable()).containsKey("opens");
    assertThat(truncate.retracted()).containsExactly("bounces");
    assertThat(readStatus(history).value().isHealthy()).isTrue();
    assertThat(readTableStatus(history, "opens").watermark()).isEqualTo(WATERMARK);
  }

  private static LocalDate readFirstCoveredDay(TestHistory history, String table) {
    return requireNonNull(readTableStatus(history, table).coveredDays()).from();
  }
}
