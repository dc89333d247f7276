package dev.longview.service.coverage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Snapshot;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.schema.table.Row;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.testing.SharedHistoryFixture;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/**
 * Compares the coverage from a read model's cache with a new computation, after each kind of
 * change.
 */
class CoverageCacheTest extends SharedHistoryFixture {
  private static final Instant FIRST_SEND = Instant.parse("2026-03-01T12:00:00Z");
  private static final Instant NOW = Instant.parse("2026-04-11T12:00:00Z");
  private static final int SENDS_PER_DAY = 30;

  CoverageCacheTest() {
    super("zone: UTC\nretention: {period: 60 days, basis: event}\n");
  }

  @Test
  void reflectsEveryChangeOfContentAndTime() {
    history.setClock(NOW);
    history.load(createSends(day -> day < 10 || (day >= 15 && day < 40)));
    List<Object> withGap = describeCoverage(NOW);
    assertThat(readCoverage(NOW).listGaps("sent")).isNotEmpty();
    assertThat(readCoverage(NOW.plusSeconds(60)).listTables().getFirst())
        .isSameAs(readCoverage(NOW).listTables().getFirst());

    history.load(createSends(day -> day == 10));
    List<Object> afterLoad = assertChangedAndCurrent(withGap, NOW);

    history
        .run(
            "coverage",
            "accept",
            "sent",
            "--from",
            "2026-03-12",
            "--to",
            "2026-03-16",
            "--reason",
            "paused")
        .expectStatus(0);
    List<Object> afterAcceptance = assertChangedAndCurrent(afterLoad, NOW);

    history.load(
        List.of(
            history
                .createRow("jobs")
                .with("JobID", 30L)
                .with("NumberSent", 500L)
                .with("SchedTime", FIRST_SEND.plus(Duration.ofDays(30)))));
    List<Object> afterJobTotal = assertChangedAndCurrent(afterAcceptance, NOW);
    assertThat(readCoverage(NOW).listJobDifferences()).isNotEmpty();

    history.run("erase", "person-1").expectStatus(0);
    List<Object> afterErasure = assertChangedAndCurrent(afterJobTotal, NOW);

    sendLiveEvent();
    assertChangedAndCurrent(afterErasure, NOW);

    // A table with one event is stale as soon as the grace period ends.
    history.load(
        List.of(
            history
                .createRow("complaints")
                .with("JobID", 1L)
                .with("ListID", 1L)
                .with("BatchID", 1L)
                .with("SubscriberID", 2L)
                .with("EventDate", FIRST_SEND.plus(Duration.ofDays(2)))));
    // The last send is on April 10, so the grace period ends at the start of April 13.
    Instant graceEnd = Instant.parse("2026-04-13T00:00:00Z");
    assertChangedAndCurrent(describeCoverage(graceEnd), graceEnd.plusMillis(1));
    assertChangedAndCurrent(describeCoverage(NOW), NOW.plus(Duration.ofDays(25)));
    // The deficit of job 30 is reported only from one day after its send.
    Instant jobDue = FIRST_SEND.plus(Duration.ofDays(31));
    assertChangedAndCurrent(describeCoverage(jobDue.minusSeconds(60)), jobDue.plusSeconds(60));
  }

  @Test
  void sharesNoValueBetweenSnapshotsOfDifferentStates() {
    history.load(List.of(history.createRow("subscribers").with("SubscriberID", 901L)));
    ReadModel model = history.getRuntime().getReadModel();
    try (Snapshot resolvedBeforeCommit = model.openSnapshot();
        Snapshot resolvedAfterCommit = model.openSnapshot()) {
      assertThat(countSubscribers(resolvedBeforeCommit, "first")).isEqualTo(1);
      history.load(List.of(history.createRow("subscribers").with("SubscriberID", 902L)));
      history.getRuntime().getKafkaRuntime().getIndexer().catchUp();

      assertThat(countSubscribers(resolvedAfterCommit, "first")).isEqualTo(2);
      assertThat(countSubscribers(resolvedAfterCommit, "second")).isEqualTo(2);
      assertThat(countSubscribers(resolvedBeforeCommit, "second")).isEqualTo(1);
      assertThat(model.<Long>read(snapshot -> countSubscribers(snapshot, "second"))).isEqualTo(2);
    }
  }

  private static long countSubscribers(Snapshot snapshot, String cacheName) {
    return snapshot.getCached(
        cacheName, List.of(), () -> snapshot.queryLong("SELECT count(*) FROM subscribers"));
  }

  private List<Object> assertChangedAndCurrent(List<Object> previous, Instant now) {
    List<Object> cached = describeCoverage(now);
    // Every commit empties the cache.
    history.getRuntime().getReadModel().write(_ -> {});
    assertThat(cached).isNotEqualTo(previous).isEqualTo(describeCoverage(now));
    return cached;
  }

  private List<Object> describeCoverage(Instant now) {
    Coverage coverage = readCoverage(now);
    TableCoverage sends = coverage.findTable("sent").orElseThrow();
    long sendCount = sends.getInput().sumUnits().sumCounts(new TimeRange(Instant.EPOCH, NOW));
    return List.of(
        coverage.listGaps(),
        coverage.listJobDifferences(),
        coverage.listEvidence("sent"),
        sends.getCoveredDays(),
        coverage.listTables().stream().map(TableCoverage::isStale).toList(),
        sendCount);
  }

  private Coverage readCoverage(Instant now) {
    return history.getRuntime().getReadModel().read(snapshot -> CoverageReader.read(snapshot, now));
  }

  private List<Row> createSends(IntPredicate includesDay) {
    List<Row> rows = new ArrayList<>();
    for (int day = 0; day < 40; day++) {
      for (long id = 1; id <= SENDS_PER_DAY && includesDay.test(day); id++) {
        rows.add(
            history
                .createRow("sent")
                .with("JobID", (long) day)
                .with("ListID", 1L)
                .with("BatchID", 1L)
                .with("SubscriberID", id)
                .with("SubscriberKey", "person-" + id)
                .with("EventDate", FIRST_SEND.plus(Duration.ofDays(day))));
      }
    }
    return rows;
  }

  private void sendLiveEvent() {
    KafkaRuntime kafkaRuntime = history.getRuntime().getKafkaRuntime();
    String json =
        "{\"JobID\": 40, \"ListID\": 1, \"BatchID\": 1, \"SubscriberID\": 2, \"EventDate\": \"2026-04-10T12:00:00Z\"}";
    String topic = kafkaRuntime.getKafkaClients().getTopics().getInputTopic("sent");
    kafkaRuntime.getTopologyClient().send(new ProducerRecord<>(topic, json.getBytes(UTF_8)));
    await()
        .atMost(Duration.ofMinutes(2))
        .until(
            () -> history.queryRows("sent").stream().anyMatch(row -> row.get("JobID").equals(40L)));
  }
}
