package dev.longview.service.coverage;

import static dev.longview.service.version.Commands.runForCsvLines;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.service.output.Output;
import dev.longview.service.query.SqlRequest;
import dev.longview.service.status.Status;
import dev.longview.storage.metadata.DataLoss;
import dev.longview.storage.metadata.KafkaMetadataStore;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.SharedHistoryFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DataLossTest extends SharedHistoryFixture {
  private static final String HEADER = "JobID,ListID,BatchID,SubscriberID,EventDate\n";
  private static final Instant NOW = Instant.parse("2026-06-06T12:00:00Z");

  DataLossTest() {
    super(
        """
        zone: UTC
        tables:
          members: {columns: {id: long}, identity: [id]}
          orders: {columns: {id: long, day: date}, identity: [id], event_time: day}
          visits:
            columns: {id: long, day: date}
            identity: [id]
            event_time: day
            retention: {period: 30 days, basis: event}
        """);
  }

  @BeforeEach
  void setClock() {
    if (history.getRuntime().getClock().instant().isAfter(NOW.plus(Duration.ofHours(1)))) {
      history.setClock(NOW);
    }
  }

  @Test
  void reportsLostDaysAsGapsUntilSameFileIsReloaded() throws IOException {
    writeEvents("Sent.csv", 1, 1, 5);
    writeEvents("Sent_other.csv", 2, 1, 5);
    String[] loadArguments = {"load", "Sent.csv", "--table", "sent"};
    history.run(loadArguments).expectStatus(0);
    history
        .run(
            "load",
            "Sent_other.csv",
            "--table",
            "sent",
            "--from",
            "2026-06-01",
            "--to",
            "2026-06-05")
        .expectStatus(0);
    recordLoss("sent", 2, 3);

    assertThat(getGaps("sent")).containsExactly("2026-06-02/2026-06-03");
    history.run("status").expectStatus(3);
    assertThat(history.listOpenLossCauses("sent")).containsExactly(DataLoss.Cause.REPAIR);
    assertThat(runForCsvLines(history, "coverage", "sent")).contains("sent,2026-06-02,6,gap,,,");
    assertThat(
            history
                .getLongview()
                .getQueryService()
                .runSql(SqlRequest.of("SELECT count(*) FROM sent"), Output.to(_ -> {}))
                .value()
                .gaps())
        .extracting(Gap::table)
        .containsExactly("sent");

    Files.writeString(directory.resolve("late.csv"), HEADER + "9,1,1,9,2026-06-02 08:00:00\n");
    history.run("load", "late.csv", "--table", "sent").expectStatus(0);
    assertThat(getGaps("sent")).containsExactly("2026-06-02/2026-06-03");

    history.run(loadArguments).expectStatus(0);
    assertThat(getGaps("sent")).isEmpty();
  }

  @Test
  void closesLossPerDayOnlyByLaterLoadOrAcknowledgement() throws IOException {
    writeEvents("bounces.csv", 1, 1, 5);
    history.run("load", "bounces.csv", "--table", "bounces").expectStatus(0);
    acceptDays("bounces", "2026-06-01", "2026-06-05");
    LocalDate first = LocalDate.of(2026, 6, 1);
    recordLoss("bounces", first, first.plusDays(3), Map.of(first.plusDays(2), 3L));
    assertThat(getGaps("bounces")).containsExactly("2026-06-01/2026-06-04");

    acceptDays("bounces", "2026-06-02", "2026-06-02");
    writeEvents("third.csv", 1, 3, 3);
    history.run("load", "third.csv", "--table", "bounces").expectStatus(0);
    long reloadId =
        WriteOperation.getLastId(history.getRuntime().getReadModel().getMetadataStore());
    assertThat(getGaps("bounces"))
        .containsExactly("2026-06-01/2026-06-01", "2026-06-04/2026-06-04");

    Files.writeString(directory.resolve("empty.csv"), HEADER);
    history
        .run(
            "load", "empty.csv", "--table", "bounces", "--from", "2026-06-01", "--to", "2026-06-01")
        .expectStatus(0);
    history.run("undo", "" + reloadId, "--confirm").expectStatus(0);
    assertThat(getGaps("bounces")).containsExactly("2026-06-03/2026-06-04");

    history.run("truncate", "bounces", "--confirm").expectStatus(0);
    assertThat(getGaps("bounces")).isEmpty();
  }

  @Test
  void reportsGapUntilDayReachesExpectedRowCount() throws IOException {
    LocalDate day = LocalDate.of(2026, 6, 2);
    recordLoss("complaints", day, day.plusDays(1), Map.of(day, 6L));

    writeEvents("late.csv", 1, 2, 3);
    history.run("load", "late.csv", "--table", "complaints").expectStatus(0);
    assertThat(getGaps("complaints")).containsExactly("2026-06-02/2026-06-03");

    writeEvents("rest.csv", 2, 2, 2);
    history.run("load", "rest.csv", "--table", "complaints").expectStatus(0);
    assertThat(getGaps("complaints")).containsExactly("2026-06-03/2026-06-03");
  }

  @Test
  void reportsGapsInNonEventTables() throws IOException {
    Files.writeString(directory.resolve("members.csv"), "id\n1\n2\n");
    Files.writeString(directory.resolve("orders.csv"), "id,day\n1,2026-06-01\n");
    history.run("load", "members.csv", "orders.csv").expectStatus(0);
    recordLoss("members", 6, 6);
    recordLoss("orders", 1, 2);
    assertThat(history.run("sql", "FROM members").err())
        .contains("members has a partial gap")
        .doesNotContain("orders");
    assertThat(readStatus().listNextSteps())
        .anyMatch(step -> step.startsWith("Load the files of members again"));

    history.run("load", "members.csv", "orders.csv").expectStatus(0);
    assertThat(getGaps("members")).isEmpty();
    assertThat(getGaps("orders")).containsExactly("2026-06-02/2026-06-02");
    acceptDays("orders", "2026-06-02", "2026-06-02");
    assertThat(getGaps("orders")).isEmpty();
  }

  @Test
  void excludesExpiredDaysFromGaps() {
    LocalDate first = LocalDate.parse("2026-01-01");
    recordLoss("visits", first, first.plusMonths(5));
    assertThat(getGaps("visits")).containsExactly("2026-05-07/2026-06-01");
  }

  @Test
  void reportsLossInLastOpensAsGapInOpensEvenWithoutRows() {
    recordLoss("last_opens", 2, 2);
    assertThat(getGaps("opens")).containsExactly("2026-06-02/2026-06-02");
    Coverage coverage =
        history.getRuntime().getReadModel().read(snapshot -> CoverageReader.read(snapshot, NOW));
    assertThat(coverage.listMissingCoverage("opens", LocalDate.parse("2026-06-02"), NOW))
        .extracting(MissingCoverage::cause)
        .contains(MissingCoverage.Cause.GAP);
    assertThat(coverage.listRecoverableGaps("opens")).hasSize(1);
  }

  private void acceptDays(String table, String from, String to) {
    history
        .run("coverage", "accept", table, "--from", from, "--to", to, "--reason", "test")
        .expectStatus(0);
  }

  private void writeEvents(String file, int jobId, int firstDay, int lastDay) throws IOException {
    StringBuilder csv = new StringBuilder(HEADER);
    for (int day = firstDay; day <= lastDay; day++) {
      for (int index = 0; index < 3; index++) {
        csv.append("%d,1,1,%d%d,2026-06-0%d 10:00:00\n".formatted(jobId, day, index, day));
      }
    }
    Files.writeString(directory.resolve(file), csv);
  }

  private void recordLoss(String table, int firstDay, int lastDay) {
    recordLoss(table, LocalDate.of(2026, 6, firstDay), LocalDate.of(2026, 6, lastDay));
  }

  private void recordLoss(String table, LocalDate from, LocalDate to) {
    recordLoss(table, from, to, Map.of());
  }

  private void recordLoss(
      String table, LocalDate from, LocalDate to, Map<LocalDate, Long> expectedRowCounts) {
    KafkaMetadataStore metadataStore = history.getRuntime().getKafkaRuntime().getMetadataStore();
    DataLoss loss =
        new DataLoss(
            table,
            from,
            to,
            DataLoss.Cause.REPAIR,
            WriteOperation.getLastId(metadataStore),
            history.getRuntime().getClock().instant(),
            expectedRowCounts);
    metadataStore.put(MetadataTypes.DATA_LOSS, loss.getId(), loss);
  }

  private List<String> getGaps(String table) {
    return readStatus().getTable(table).gaps().stream()
        .map(gap -> gap.days().from() + "/" + gap.days().to())
        .toList();
  }

  private Status readStatus() {
    return history.getLongview().getStatusService().getStatus().value();
  }
}
