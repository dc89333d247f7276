package dev.longview.service.erasure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.Notice;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Rejection;
import dev.longview.schema.table.Row;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.service.retention.ExpiryPreview;
import dev.longview.service.retention.RetentionPreviewRequest;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.DiskSearch;
import dev.longview.testing.Events;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests retention, erasure and secure columns through the command line, on the embedded broker. */
class PrivacyTest {
  private static final String CLAIMS_CONFIG =
      """
      zone: UTC
      topics: {partitions: 2}
      tables:
        claims:
          columns: {id: string, member: string, diagnosis: string, amount: decimal(2)}
          identity: [id]
          subject: member
          secure: [diagnosis, amount]
      """;
  private static final long SECONDS_PER_DAY = 86_400;
  private static final RetentionPreviewRequest OPENS_PREVIEW =
      RetentionPreviewRequest.defaults().withTable("opens");

  @TempDir Path directory;

  @Test
  void requiresConfirmationForShorterRetentionAndClockJump() {
    String thirtyDayConfig =
        CLAIMS_CONFIG + "retention: {period: 30 days, purpose: Win-back | <b>}";
    try (TestHistory history =
        new TestHistory(directory, CLAIMS_CONFIG).setClock(getInstantOnDay(20))) {
      List<Row> rows =
          List.of(
              createOpen(1, 0),
              createOpen(2, 15),
              createSubscriber(history, 1),
              createSubscriber(history, 2));
      history.load(rows);
      assertThat(readStatusNotices(history))
          .anyMatch(notice -> notice.text().startsWith("No retention policy"));

      history.setClock(getInstantOnDay(40)).restart(thirtyDayConfig);
      history.load(List.of(createSubscriber(history, 2)));
      assertThat(history.run("purge").expectStatus(2).err()).contains("opens", "purge --confirm");
      assertThat(history.queryRows("opens")).hasSize(2);
      assertThat(previewRetention(history, OPENS_PREVIEW))
          .extracting(ExpiryPreview::cutoff, ExpiryPreview::rowCount, ExpiryPreview::state)
          .containsExactly(LocalDate.parse("2026-06-11"), 1L, ExpiryPreview.State.UNCONFIRMED);
      RetentionPreviewRequest laterSubscribers =
          RetentionPreviewRequest.defaults()
              .withTable("subscribers")
              .withDay(LocalDate.parse("2026-07-30"));
      assertThat(previewRetention(history, laterSubscribers).rowCount())
          .as("expiring subscribers, after one of two was reloaded")
          .isEqualTo(1);

      JsonNode purged =
          history.run("purge", "--confirm", "--format", "json").expectStatus(0).parseJson();
      assertThat(purged.get("tables").toString())
          .isEqualTo("{\"last_opens\":1,\"open_events\":1,\"opens\":1}");
      assertThat(history.load(rows).sumCounts()).isEqualTo(new Counts(0, 0, 3, 1, 0, 0, 0));

      history.setClock(getInstantOnDay(4000)).restart(thirtyDayConfig);
      assertThat(history.load(rows).sumCounts())
          .as("after a restart")
          .isEqualTo(new Counts(0, 0, 3, 1, 0, 0, 0));
      assertThat(history.run("purge").expectStatus(2).err()).contains("The clock says 2037");
      assertThat(history.queryRows("opens")).hasSize(1);

      history.setClock(getInstantOnDay(46));
      assertThat(history.load(List.of()).countDeletedRowsByTable())
          .as("rows deleted by the purge pass that a load completes")
          .containsEntry("opens", 1L);
      assertThat(history.run("retention", "--record").expectStatus(0).out())
          .contains(
              "| opens | 0 | SubscriberID, SubscriberKey, Domain |  | Win-back \\| \\<b\\> | 30 days from the event |")
          .contains("Last complete purge: 2026-07-17");
      assertThat(history.getLongview().getAdminService().listAuditEntries().value())
          .anyMatch(
              entry -> entry.user().equals("tester") && entry.action().equals("confirm retention"));
    }
  }

  @Test
  void keepsEffectiveRetentionWhenCommandHasNoConfiguration() {
    try (TestHistory history =
        new TestHistory(directory, "retention: 30 days").setClock(getInstantOnDay(20))) {
      history.load(List.of(createOpen(1, 0), createOpen(2, 15)));

      // Restart before advancing the clock; otherwise the running topology would purge the row
      // before the preview.
      history.restart("");
      history.setClock(getInstantOnDay(40));
      assertThat(previewRetention(history, OPENS_PREVIEW).rowCount()).isEqualTo(1);
      history.run("purge", "--confirm").expectStatus(0);
      assertThat(history.load(List.of(createOpen(3, 0))).sumCounts().expired()).isEqualTo(1);
      assertThat(history.queryRows("opens")).hasSize(1);
      assertThat(readStatusNotices(history))
          .noneMatch(notice -> notice.text().startsWith("No retention policy"));

      history.restart("retention: forever");
      assertThat(history.load(List.of(createOpen(3, 0))).sumCounts().inserted())
          .as("rows inserted after retention is explicitly set to forever")
          .isEqualTo(1);
    }
  }

  @Test
  void removesErasedSubjectFromEveryVersionAndFiltersReloads() {
    try (TestHistory history = new TestHistory(directory, CLAIMS_CONFIG)) {
      List<Row> rows =
          List.of(
              createOpen(1, 5),
              createOpen(2, 5),
              Events.createOpen(9, 1, 0).toRow().with("SubscriberKey", null),
              createSubscriber(history, 1),
              createClaim(history, "c1", "M-1", "flu"));
      Runnable loadWithReject =
          () ->
              new Loader(history.getRuntime(), Progress.NONE)
                  .run(
                      "load",
                      writer -> {
                        rows.forEach(writer::accept);
                        writer.reject(
                            new Rejection(
                                "opens", "a.csv", 2, "bad", Map.of("SubscriberKey", "m-1"), null));
                        writer.reject(
                            new Rejection("opens", "a.csv", 3, "bad", Map.of(), "7,m-11,x"));
                      });
      loadWithReject.run();
      history.load(List.of(createOpen(1, 2)));

      JsonNode receipt =
          history.run("erase", "M-1", "--format", "json").expectStatus(0).parseJson();

      assertThat(receipt.get("tables").toString())
          .isEqualTo(
              "{\"claims\":1,\"last_opens\":1,\"open_events\":3,\"opens\":2,\"subscribers\":1}");
      assertThat(receipt.get("dead_letters").asLong()).isEqualTo(1);
      assertThat(receipt.toString()).doesNotContainIgnoringCase("m-1");
      assertThat(countRows(history, Revisions.ALL.buildSubquery(BuiltInTables.OPENS))).isEqualTo(1);

      history.restart(CLAIMS_CONFIG);
      loadWithReject.run();
      List<WriteOperation> loads =
          WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore());
      assertThat(loads.getLast().sumCounts()).isEqualTo(new Counts(0, 0, 1, 0, 5, 1, 0));
      assertThat(countRows(history, Snapshot.DEAD_LETTERS_TABLE)).isEqualTo(1);

      Row later = createOpen(1, 0).with("EventDate", Instant.now().plusSeconds(60));
      assertThat(history.load(List.of(later)).sumCounts().inserted())
          .as("dated after the erasure")
          .isEqualTo(1);
    }
  }

  @Test
  void storesSecureColumnsOnlyAsCiphertextAndAuditsReveal() throws IOException {
    Path keyring = directory.resolve("longview-data/keyring.json");
    try (TestHistory history = new TestHistory(directory, CLAIMS_CONFIG)) {
      List<Row> claims =
          List.of(
              createClaim(history, "c1", "m-1", "influenza-b"),
              createClaim(history, "c2", "m-2", "influenza-b"));
      history.load(claims);
      List<Map<String, Object>> stored = history.queryRows("claims");
      assertThat(stored).extracting(row -> row.get("diagnosis")).doesNotHaveDuplicates();
      assertThat(Files.getPosixFilePermissions(keyring))
          .isEqualTo(PosixFilePermissions.fromString("rw-------"));

      String beforeRotation = Files.readString(keyring);
      assertThat(
              history
                  .getLongview()
                  .getAdminService()
                  .rotateKey("tester", Progress.NONE)
                  .value()
                  .reencryptedRows())
          .isEqualTo(2);
      assertThat(history.queryRows("claims")).doesNotContainAnyElementsOf(stored);
      assertThat(history.load(claims).sumCounts().duplicate()).isEqualTo(2);
      assertThat(
              history
                  .load(List.of(createClaim(history, "c1", "m-1", "influenza-a")))
                  .sumCounts()
                  .updated())
          .isEqualTo(1);

      String query = "SELECT diagnosis, amount FROM claims WHERE id = 'c1'";
      assertThat(history.run("sql", query, "--format", "csv").expectStatus(0).out())
          .contains("****,****");
      assertThat(history.run("sql", query, "--format", "csv", "--reveal").expectStatus(0).out())
          .contains("influenza-a,12.5");
      assertThat(history.run("audit", "--format", "json").parseJson().get(1).toString())
          .contains(
              "\"user\":\"tester\",\"action\":\"reveal\",\"table\":\"claims\",\"columns\":[\"amount\",\"diagnosis\"],\"rows\":[\"c1\"]");

      Files.writeString(keyring, beforeRotation);
      assertThatThrownBy(() -> history.load(claims))
          .hasMessageContaining("before the last rotation");
      Files.delete(keyring);
      assertThatThrownBy(() -> history.load(claims)).hasMessageContaining("is missing");
      assertThat(keyring).doesNotExist();
    }
    assertThat(DiskSearch.findFilesContaining(directory, "influenza".getBytes(UTF_8))).isEmpty();
    assertThat(DiskSearch.findFilesContaining(directory, "m-2".getBytes(UTF_8))).isNotEmpty();
  }

  private static ExpiryPreview previewRetention(
      TestHistory history, RetentionPreviewRequest request) {
    return history.getLongview().getRetentionService().preview(request).value().getFirst();
  }

  private static List<Notice> readStatusNotices(TestHistory history) {
    return history.getLongview().getStatusService().getStatus().value().notices();
  }

  private static long countRows(TestHistory history, String relation) {
    return history
        .getRuntime()
        .getReadModel()
        .read(model -> model.queryLong("SELECT count(*) FROM " + relation));
  }

  private static Instant getInstantOnDay(int day) {
    return Events.START.plusSeconds(day * SECONDS_PER_DAY + 3600);
  }

  private static Row createOpen(long subscriberId, int day) {
    return Events.createOpen(1, subscriberId, day * SECONDS_PER_DAY).toRow();
  }

  private static Row createSubscriber(TestHistory history, long id) {
    return history
        .createRow("subscribers")
        .with("SubscriberID", id)
        .with("SubscriberKey", "m-" + id);
  }

  private static Row createClaim(TestHistory history, String id, String member, String diagnosis) {
    return history
        .createRow("claims")
        .with("id", id)
        .with("member", member)
        .with("diagnosis", diagnosis)
        .with("amount", new BigDecimal("12.50"));
  }
}
