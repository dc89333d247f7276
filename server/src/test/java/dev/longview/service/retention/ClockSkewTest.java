package dev.longview.service.retention;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.coverage.CoverageRequest;
import dev.longview.service.coverage.DayState;
import dev.longview.service.ingest.Loader;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.control.ControlMessage;
import dev.longview.testing.Events;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Retention under a clock that is ahead, corrected or set back, on the real broker. */
class ClockSkewTest {
  private static final String BASE_CONFIG = "zone: UTC\ntopics: {partitions: 1}\n";
  private static final String SIXTY_DAY_CONFIG = BASE_CONFIG + "retention: 60 days\n";
  private static final int OPENS_PER_DAY = 10;

  @TempDir Path directory;

  @Test
  void expiresNothingWhenClockIsAhead() {
    try (TestHistory history =
        new TestHistory(directory, SIXTY_DAY_CONFIG).setClock(toEvening(59))) {
      history.load(createOpens(1, 0, 59));

      history.setClock(toEvening(99));
      history
          .getRuntime()
          .getKafkaRuntime()
          .getTopologyClient()
          .sendControlMessage(ControlMessage.createPurge());
      assertThat(history.queryRows("opens")).as("after the punctuator's pass").hasSize(600);

      Row outlier = Events.createOpen(3, 1, Duration.ofDays(99).toSeconds()).toRow();
      history.load(List.of(outlier));
      assertThat(history.load(createOpens(4, 5, 5)).sumCounts().inserted()).isEqualTo(10);
      assertThat(history.run("purge").expectStatus(2).err()).contains("Retention is held");
      assertThat(history.run("status").out()).contains("Retention is held");

      history.restart(SIXTY_DAY_CONFIG);
      for (int day = 100; day < 103; day++) {
        history.setClock(toEvening(day)).load(List.of());
      }
      assertThat(history.queryRows("opens")).hasSize(611);
    }
  }

  @Test
  void verifiesClockByCurrentEventsAndRejectsPurgedRowsAfterClockIsSetBack() {
    try (TestHistory history =
        new TestHistory(directory, SIXTY_DAY_CONFIG).setClock(toEvening(59))) {
      history.load(createOpens(1, 0, 59));
      int loadedThrough = 59;
      for (int day : new int[] {61, 68, 99, 160}) {
        history.setClock(toEvening(day)).load(createOpens(1, loadedThrough + 1, day - 1));
        loadedThrough = day - 1;
        assertThat(history.queryRows("opens")).as("on day %d", day).hasSize(600);
        assertThat(
                history
                    .getLongview()
                    .getRetentionService()
                    .preview(RetentionPreviewRequest.defaults().withTable("opens"))
                    .value())
            .allMatch(ExpiryPreview::isInForce);
      }

      history.setClock(toEvening(120));
      assertThat(history.load(createOpens(1, 70, 99)).sumCounts().expired()).isEqualTo(300);
    }
  }

  @Test
  void acceptsPurgedRowsAfterClockCorrectionAndReportsDaysUncoveredUntilReload() {
    try (TestHistory history =
        new TestHistory(directory, SIXTY_DAY_CONFIG).setClock(toEvening(59))) {
      loadDeclaredDays(history, 0, 59);
      assertThat(isCovered(history, 10)).isTrue();
      history.setClock(toEvening(99)).run("purge", "--confirm").expectStatus(0);
      assertThat(history.queryRows("opens")).hasSize(210);

      history.setClock(toEvening(62));
      assertThat(isCovered(history, 10)).as("before any write").isFalse();
      history.load(List.of());
      assertThat(isCovered(history, 10)).as("after a write").isFalse();

      WriteOperation reload = loadDeclaredDays(history, 0, 59);
      assertThat(reload.sumCounts().inserted()).isEqualTo(370);
      assertThat(reload.sumCounts().expired()).isEqualTo(20);
      assertThat(isCovered(history, 10)).isTrue();
    }
  }

  @Test
  void acceptsOldEventsUnderLoadTimeRetentionAfterClockCorrection() {
    String loadBasisConfig = BASE_CONFIG + "retention: {period: 30 days, basis: load}";
    try (TestHistory history =
        new TestHistory(directory, loadBasisConfig).setClock(toEvening(200))) {
      history.load(createOpens(1, 0, 9));
      history.setClock(toEvening(240)).run("purge", "--confirm").expectStatus(0);
      assertThat(history.load(createOpens(1, 0, 9)).sumCounts().expired()).isEqualTo(100);

      history.setClock(toEvening(200));
      assertThat(history.load(createOpens(1, 0, 9)).sumCounts().inserted()).isEqualTo(100);
    }
  }

  @Test
  void verifiesClockByDeclaredTableUnlessItHasFutureDates() {
    String yaml =
        SIXTY_DAY_CONFIG
            + """
            tables:
              appointments: {columns: {id: long, day: date}, identity: [id], event_time: day}
              visits: {columns: {id: long, day: date}, identity: [id], event_time: day}
            """;
    try (TestHistory history = new TestHistory(directory, yaml).setClock(toEvening(59))) {
      history.load(createOpens(1, 0, 59));

      history.setClock(toEvening(99)).load(createDatedRows(history, "appointments", 60, 150));
      assertThat(history.queryRows("opens")).hasSize(600);

      history.load(createDatedRows(history, "visits", 60, 99));
      assertThat(history.queryRows("opens")).hasSize(210);
    }
  }

  private static WriteOperation loadDeclaredDays(TestHistory history, int firstDay, int lastDay) {
    return new Loader(history.getRuntime(), Progress.NONE)
        .run(
            WriteOperation.LOAD,
            loadWriter -> {
              loadWriter.addSource(new WriteOperation.Source("test", null, List.of("opens")));
              createOpens(1, firstDay, lastDay).forEach(loadWriter::accept);
              loadWriter.declareCompleteWindow(
                  new WriteOperation.Window("opens", toMidnight(firstDay), toMidnight(lastDay)));
            });
  }

  private static boolean isCovered(TestHistory history, int day) {
    return history
        .getLongview()
        .getCoverageService()
        .getDailyCoverage(new CoverageRequest(List.of("opens"), toDate(day), toDate(day)))
        .value()
        .listTableDays()
        .stream()
        .anyMatch(
            tableDay -> tableDay.state() != DayState.OUTSIDE && tableDay.state() != DayState.GAP);
  }

  private static List<Row> createOpens(int jobId, int firstDay, int lastDay) {
    return IntStream.range(firstDay * OPENS_PER_DAY, (lastDay + 1) * OPENS_PER_DAY)
        .mapToObj(index -> {
          long second = Duration.ofDays(index / OPENS_PER_DAY).plusHours(12).toSeconds() + index;
          return Events.createOpen(jobId, index + 1, second).toRow();
        })
        .toList();
  }

  private static List<Row> createDatedRows(
      TestHistory history, String table, int firstDay, int lastDay) {
    return IntStream.rangeClosed(firstDay, lastDay)
        .mapToObj(day -> history.createRow(table).with("id", (long) day).with("day", toDate(day)))
        .toList();
  }

  private static LocalDate toDate(int day) {
    return LocalDate.ofInstant(toMidnight(day), ZoneOffset.UTC);
  }

  private static Instant toMidnight(int day) {
    return Events.START.plus(Duration.ofDays(day));
  }

  private static Instant toEvening(int day) {
    return toMidnight(day).plus(Duration.ofHours(20));
  }
}
