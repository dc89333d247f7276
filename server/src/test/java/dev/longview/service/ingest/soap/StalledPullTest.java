package dev.longview.service.ingest.soap;

import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.source.soap.fake.Fault;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests commands that run while a pull, which has stored its sends, is blocked on the API. */
class StalledPullTest {
  private static final Instant NOW = Instant.parse("2026-06-01T16:00:00Z");
  private static final Instant YESTERDAY = NOW.minus(1, DAYS);

  private FakeMarketingCloud cloud;
  private TestHistory history;

  @BeforeEach
  void openHistory(@TempDir Path directory) throws IOException {
    cloud = new FakeMarketingCloud();
    history =
        new TestHistory(directory, AccountFixtures.formatSettings(cloud.getUrl())).setClock(NOW);
    for (int subscriberId = 1; subscriberId <= 2; subscriberId++) {
      FakeEvent send =
          FakeEvent.createSentEvent(1, subscriberId, YESTERDAY).withKey("person" + subscriberId);
      cloud.addEvents(send, send.toOpenEvent(YESTERDAY.plusSeconds(60)));
      // The API doesn't have this open's send, so the open is incomplete.
      cloud.addEvents(
          FakeEvent.createSentEvent(2, subscriberId, YESTERDAY)
              .withKey("person" + subscriberId)
              .toOpenEvent(YESTERDAY));
    }
  }

  @AfterEach
  void closeHistory() {
    history.close();
    cloud.close();
  }

  @Test
  void erasesWithoutWaitingAndFiltersEventsAlreadyFetched() {
    JsonNode summary = runDuringStalledPull("erase", "person1").expectStatus(0).parseJson();

    for (String table : List.of("sent", "opens", "last_opens")) {
      assertThat(history.queryRows(table))
          .extracting(row -> row.get("SubscriberKey"))
          .containsOnly("person2");
    }
    assertThat(history.queryRows("opens")).hasSize(2);
    assertThat(summary.get("inserted").asInt()).isEqualTo(4);
    assertThat(summary.get("erased").asInt()).isEqualTo(2);
    List<WriteOperation> loads =
        WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore());
    assertThat(loads)
        .extracting(load -> load.command() + " " + load.outcome())
        .containsExactly("pull PARTIAL", "erase SUCCEEDED", "pull SUCCEEDED");
    assertThat(loads.getFirst().windows())
        .extracting(WriteOperation.Window::table)
        .containsOnly("jobs", "sent");
    assertThat(loads.getLast().windows())
        .extracting(WriteOperation.Window::table)
        .containsOnly(
            "opens",
            "clicks",
            "bounces",
            "unsubscribes",
            "not_sent",
            "status_changes",
            "list_subscribers",
            "subscribers");
  }

  @Test
  void failsPullOnUndoOfStoredPartAndRefetchesOnNextPull() {
    assertThat(runDuringStalledPull("undo", "1", "--confirm").expectStatus(1).err())
        .contains("Load 2 (`undo`) removed rows of sent during this pull");
    assertThat(WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore()))
        .allMatch(load -> load.windows().isEmpty());

    history.run("pull", "--from=2026-05-31").expectStatus(0);

    assertThat(history.queryRows("sent")).hasSize(2);
    assertThat(history.queryRows("opens")).hasSize(4);
  }

  /**
   * Runs {@code command} to completion while the API blocks the pull's request for clicks, and
   * returns the pull's result.
   */
  private TestHistory.Result runDuringStalledPull(String... command) {
    CompletableFuture<Boolean> stalled = new CompletableFuture<>();
    CompletableFuture<Boolean> resumed = new CompletableFuture<>();
    cloud.injectFault(
        Fault.ERROR_STATUS,
        1,
        request -> {
          if (request.objectType().equals("ClickEvent")) {
            stalled.complete(true);
            resumed.join();
          }
          return false;
        });
    CompletableFuture<TestHistory.Result> pull =
        runAsync("pull", "--from=2026-05-31", "--format=json");
    try {
      stalled.orTimeout(2, TimeUnit.MINUTES).join();
      runAsync(command).orTimeout(1, TimeUnit.MINUTES).join().expectStatus(0);
    } finally {
      resumed.complete(true);
    }
    return pull.join();
  }

  private CompletableFuture<TestHistory.Result> runAsync(String... command) {
    return CompletableFuture.supplyAsync(() -> history.run(command), Thread.ofPlatform()::start);
  }
}
