package dev.longview.service.ingest.soap;

import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.service.ingest.identity.ProvisionalRows;
import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.source.soap.fake.FakeRequest;
import dev.longview.storage.metadata.Days;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests how a pull interacts with coverage, retention and erasure, in a history first loaded from
 * files.
 */
class PullRulesTest {
  private static final Instant TODAY = Instant.parse("2026-06-01T06:00:00Z");

  @TempDir static Path directory;
  private static FakeMarketingCloud cloud;
  private static TestHistory history;

  @BeforeAll
  static void openHistory() throws IOException {
    cloud = new FakeMarketingCloud();
    String retention = "retention: 90 days\ntables: {bounces: {retention: 5 days}}\n";
    history =
        new TestHistory(directory, retention + AccountFixtures.formatSettings(cloud.getUrl()));
  }

  @AfterAll
  static void closeHistory() {
    history.close();
    cloud.close();
  }

  @Test
  void fillsGapLeftByFilesAndRequestsNoExpiredDays() throws IOException {
    List<FakeEvent> exportedEvents = new ArrayList<>();
    for (int day = -60; day < 0; day++) {
      for (int subscriberId = 1; subscriberId <= 20; subscriberId++) {
        FakeEvent send = FakeEvent.createSentEvent(100L + day, subscriberId, getInstantOnDay(day));
        cloud.addEvents(send);
        if (day < -30 || day >= -20) {
          exportedEvents.add(send);
        }
      }
    }
    history.setClock(getInstantOnDay(0));
    history
        .run(
            "load",
            AccountFixtures.writeDataViewCopies(exportedEvents, directory.resolve("in")).toString())
        .expectStatus(0);
    runPull("--from=2026-05-31");
    assertThat(history.listGaps("sent"))
        .contains(new Days(LocalDate.of(2026, 5, 2), LocalDate.of(2026, 5, 11)));

    assertThat(runPull().get("inserted").asInt()).isEqualTo(200);

    history.run("status").expectStatus(0);
    cloud.resetFaultsAndRequests();
    runPull("--from=2020-01-01");
    assertThat(
            cloud.getRequests().stream()
                .filter(FakeRequest::isForEvents)
                .map(FakeRequest::from)
                .min(Comparator.naturalOrder()))
        .contains(TODAY.minus(90, DAYS));
  }

  @Test
  void appliesErasureAndRetentionToIncompleteEvents() {
    cloud.addEvents(
        FakeEvent.createSentEvent(1, 71, getInstantOnDay(-9))
            .withKey("Leaver")
            .toOpenEvent(getInstantOnDay(-1)));
    cloud.addEvents(
        FakeEvent.createSentEvent(1, 72, getInstantOnDay(-9))
            .toBounceEvent(getInstantOnDay(-1), "550"));
    history.setClock(getInstantOnDay(0));
    assertThat(runPull("--from=2026-05-31").get("incomplete").asInt()).isEqualTo(2);

    history.run("erase", "LEAVER").expectStatus(0);

    assertThat(listTablesWithIncompleteEvents()).containsExactly("bounces");
    JsonNode secondPull = runPull("--from=2026-05-31");
    assertThat(secondPull.get("erased").asInt()).isEqualTo(1);
    assertThat(secondPull.get("rejected").asInt()).isZero();
    assertThat(listTablesWithIncompleteEvents()).containsExactly("bounces");

    history.setClock(getInstantOnDay(5)).run("purge", "--confirm").expectStatus(0);
    assertThat(listTablesWithIncompleteEvents()).isEmpty();
  }

  private static JsonNode runPull(String... options) {
    String[] command =
        Stream.concat(Stream.of("pull", "--format=json"), Stream.of(options))
            .toArray(String[]::new);
    return history.run(command).expectStatus(0).parseJson();
  }

  private static List<String> listTablesWithIncompleteEvents() {
    return List.copyOf(
        history.getRuntime().getReadModel().read(ProvisionalRows::countByTable).keySet());
  }

  private static Instant getInstantOnDay(int dayOffset) {
    return TODAY.plus(dayOffset, DAYS).plusSeconds(36_000);
  }
}
