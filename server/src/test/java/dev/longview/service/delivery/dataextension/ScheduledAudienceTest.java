package dev.longview.service.delivery.dataextension;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.interop.TestEnvironment;
import dev.longview.service.destination.DestinationStatus;
import dev.longview.source.soap.fake.FakeDataExtensionApi;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the service with a derived table that is refreshed daily and delivered to a data extension.
 */
class ScheduledAudienceTest {
  private static final String HEADER =
      "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate\n";

  private final LocalDate today = LocalDate.now(ZoneOffset.UTC).minusDays(1);
  private final Instant start = today.atTime(12, 0).toInstant(ZoneOffset.UTC);

  @TempDir Path directory;

  @Test
  void holdsAudienceDuringGapAndStillDeliversErasure() throws IOException {
    try (FakeDataExtensionApi api = new FakeDataExtensionApi();
        TestHistory history = new TestHistory(directory, formatSettings(api))) {
      history.setClock(start);
      loadOpens(history, today.minusDays(40), today.minusDays(21), "old");
      loadOpens(history, today.minusDays(20), today.minusDays(11), "middle");
      loadOpens(history, today.minusDays(10), today, "recent");
      long middleLoadId =
          history.getLongview().getFileLoadService().listLoads().value().get(1).id();
      // The fake serves no events, so the service's pull must not be due.
      history
          .getRuntime()
          .getKafkaRuntime()
          .getMetadataStore()
          .put(MetadataTypes.LAST_TASK_SUCCESS, "pull", start);

      try (RunningService _ = RunningService.start(history, directory)) {
        awaitAudience(api, "old", "middle", "recent");

        history.run("undo", Long.toString(middleLoadId), "--confirm").expectStatus(0);
        loadOpens(history, today.minusDays(1), today, "newcomer");
        history.setClock(start.plus(Duration.ofMinutes(90)));
        awaitState(history, DestinationStatus.State.HELD);
        assertThat(history.run("status").out())
            .containsIgnoringWhitespaces("The refresh of openers was refused");
        assertThat(
                history
                    .getRuntime()
                    .getReadModel()
                    .<Long>read(snapshot -> snapshot.queryLong("SELECT count(*) FROM openers")))
            .isEqualTo(3);
        assertThat(api.getDataExtension("Openers").listValues("SubscriberKey"))
            .containsExactlyInAnyOrder("old", "middle", "recent");

        history.run("erase", "old").expectStatus(0);
        awaitAudience(api, "middle", "recent");

        loadOpens(history, today.minusDays(40), today, "middle");
        history.setClock(start.plus(Duration.ofHours(3)));
        awaitAudience(api, "middle", "recent", "newcomer");
        awaitState(history, DestinationStatus.State.CURRENT);
      }
      checkErasureWithoutDeclarations(api, history);
    }
  }

  private void checkErasureWithoutDeclarations(FakeDataExtensionApi api, TestHistory history) {
    String settings =
        formatSettings(api)
            .replace(
                "destinations: {",
                """
                  codes: {query: 'SELECT reverse(SubscriberKey) AS code FROM openers', identity: [code]}
                destinations: {
                  codes: {tables: [codes], data_extension: {key: Codes}},
                  code_file: {tables: [codes], directory: {path: %1$s, contents: table}},
                  opener_file: {tables: [openers], directory: {path: %1$s, contents: table}},
                """
                        .formatted(directory.resolve("out"))
                    + "  ");
    history.restart(settings);
    history.run("refresh").expectStatus(0);
    history.run("deliver").expectStatus(0);

    history.restart("zone: UTC");
    history.run("erase", "middle").expectStatus(0);
    history.restart(settings);
    assertThat(history.run("deliver").expectStatus(2).err())
        .containsIgnoringWhitespaces("remove 3 of the 3 rows", "emptied the derived table codes");
    awaitAudience(api, "recent", "newcomer");
    assertThat(directory.resolve("out/openers.csv"))
        .content()
        .hasLineCount(3)
        .contains("recent", "newcomer");
    assertThat(api.getDataExtension("Codes").listRows()).hasSize(3);
    assertThat(directory.resolve("out/codes.csv")).content().hasLineCount(4);

    history.run("refresh").expectStatus(0);
    history.run("deliver").expectStatus(0);
    assertThat(api.getDataExtension("Codes").listValues("code"))
        .containsExactlyInAnyOrder("tnecer", "remocwen");
    assertThat(directory.resolve("out/codes.csv"))
        .content()
        .hasLineCount(3)
        .doesNotContain("elddim");
  }

  private static String formatSettings(FakeDataExtensionApi api) {
    return """
    zone: UTC
    sources: {soap: %s}
    tables:
      openers:
        query: SELECT DISTINCT SubscriberKey FROM opens
        identity: [SubscriberKey]
        requires: {period: 30 days}
        refresh: 1 hour
    destinations: {audience: {tables: [openers], data_extension: {key: Openers}}}
    """
        .formatted(api.formatSettings());
  }

  /** Loads one open by {@code key} for each day, and declares those days complete. */
  private static void loadOpens(TestHistory history, LocalDate from, LocalDate to, String key) {
    String rows =
        from.datesUntil(to.plusDays(1))
            .map(day ->
                "%d,7,1,%d,%s,%sT00:00:00\n"
                    .formatted(day.toEpochDay(), key.chars().sum(), key, day))
            .collect(Collectors.joining());
    history
        .runWithInput(
            (HEADER + rows).getBytes(UTF_8),
            "load",
            "-",
            "--table",
            "opens",
            "--from",
            from.toString(),
            "--to",
            to.toString())
        .expectStatus(0);
  }

  private static void awaitAudience(FakeDataExtensionApi api, String... expectedKeys) {
    TestEnvironment.await().until(() -> api.getDataExtensions().containsKey("Openers"));
    TestEnvironment.await()
        .untilAsserted(() ->
            assertThat(api.getDataExtension("Openers").listValues("SubscriberKey"))
                .containsExactlyInAnyOrder(expectedKeys));
  }

  private static void awaitState(TestHistory history, DestinationStatus.State expectedState) {
    TestEnvironment.await()
        .untilAsserted(() ->
            assertThat(
                    history
                        .getLongview()
                        .getDeliveryService()
                        .listDestinations()
                        .value()
                        .getFirst()
                        .state())
                .isEqualTo(expectedState));
  }
}
