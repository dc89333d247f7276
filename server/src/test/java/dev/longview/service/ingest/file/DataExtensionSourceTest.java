package dev.longview.service.ingest.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.config.Secrets;
import dev.longview.interop.TestEnvironment;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.source.soap.fake.FakeDataExtension;
import dev.longview.source.soap.fake.FakeDataExtension.Field;
import dev.longview.source.soap.fake.FakeDataExtensionApi;
import dev.longview.storage.metadata.MetadataTypes;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataExtensionSourceTest {
  @TempDir static Path directory;
  private static FakeDataExtensionApi api;
  private static TestHistory history;

  @BeforeAll
  static void openHistory() throws IOException {
    api = new FakeDataExtensionApi();
    api.setPageSize(2);
    history =
        new TestHistory(
            directory,
            """
            zone: UTC
            sources:
              soap: %s
              data_extensions:
                members: {key: 8F2C-GUID, table: members, map: {Nom: name}, snapshot: true, interval: 1 day}
            tables:
              members: {columns: {id: long, name: string}, identity: [id]}
            service: {tokens: {loader: {role: write, sha256: "%s"}}}
            """
                .formatted(
                    api.formatSettings().replace("}", ", zone: '-06:00'}"),
                    Secrets.computeSha256("loader-token")));
  }

  @AfterAll
  static void closeHistory() {
    history.close();
    api.close();
  }

  @Test
  void loadsEventsLikeFileAndStoresNothingIfCountDiffers() {
    LocalDate day = LocalDate.now(ZoneOffset.UTC).minusDays(3);
    FakeDataExtension archive =
        api.createDataExtension(
            "Opens_Archive",
            Field.ofKey("SubscriberKey"),
            Field.of("SubscriberID", "Number"),
            Field.of("JobID", "Text"),
            Field.of("ListID", "Number"),
            Field.of("BatchID", "Number"),
            Field.of("EventDate", "Date"),
            Field.of("IsUnique", "Boolean"),
            Field.of("Domain", "Text"),
            Field.of("LoadDate", "Date"));
    for (int index = 1; index <= 5; index++) {
      archive.upsertRow(
          Map.of(
              "SubscriberKey",
              "00" + index,
              "SubscriberID",
              "" + index,
              "JobID",
              index == 5 ? "n/a" : "11",
              "ListID",
              "7",
              "BatchID",
              "1",
              "EventDate",
              day + "T13:04:05",
              "IsUnique",
              "true",
              "LoadDate",
              day.toString()));
    }

    api.setCountError(1);
    assertThat(history.run("load", "--data-extension", "Opens_Archive").expectStatus(1).err())
        .contains("reported 6 rows", "but returned 5");
    api.setCountError(0);
    history.run("load", "--data-extension", "Opens_Archive", "--dry-run").expectStatus(0);
    history.getRuntime().startWriting();
    assertThat(history.queryRows("opens")).isEmpty();

    assertThat(history.run("load", "--data-extension", "Opens_Archive").expectStatus(4).err())
        .contains("loaddate");
    assertThat(history.queryRows("opens"))
        .hasSize(4)
        .allSatisfy(row ->
            assertThat(row)
                .containsEntry("SubscriberKey", "00" + row.get("SubscriberID"))
                .containsEntry("EventDate", day.atTime(19, 4, 5).toInstant(ZoneOffset.UTC))
                .containsEntry("IsUnique", true)
                .doesNotContainKey("Domain"));
    assertThat(history.run("rejects").expectStatus(0).out()).contains("n/a");
    assertThat(history.run("load", "--data-extension", "Opens_Archive").expectStatus(0).err())
        .contains("already loaded");
  }

  @Test
  void loadsConfiguredSourceByCommandScheduleAndRoute() {
    FakeDataExtension members =
        api.createDataExtension("8F2C-GUID", Field.ofKey("ID"), Field.of("Nom", "Text"));
    IntStream.rangeClosed(1, 4)
        .forEach(id -> members.upsertRow(Map.of("ID", "" + id, "Nom", "Zoé \"Z\",\n" + id)));
    history.run("load", "--source", "members").expectStatus(0);
    assertThat(history.queryRows("members"))
        .hasSize(4)
        .contains(Map.of("id", 2L, "name", "Zoé \"Z\",\n2"));

    members.deleteRow(Map.of("ID", "2"));
    // The fake serves no events, so the service's pull must not be due.
    history
        .getRuntime()
        .getKafkaRuntime()
        .getMetadataStore()
        .put(MetadataTypes.LAST_TASK_SUCCESS, "pull", Instant.now());
    try (RunningService service = RunningService.start(history, directory)) {
      TestEnvironment.await().until(() -> history.queryRows("members").size() == 3);

      members.upsertRow(Map.of("ID", "9"));
      String token = "loader-token";
      assertThat(service.post(token, "api/data-extension-loads?source=members", "").statusCode())
          .isEqualTo(200);
      assertThat(history.queryRows("members")).hasSize(4).contains(Map.of("id", 9L));
      assertThat(service.post(token, "api/data-extension-loads?source=sftp", "").body())
          .contains("There is no source sftp");
    }
  }

  @Test
  void refusesUnusableRequests() {
    api.createDataExtension("Empty", Field.ofKey("id"));

    assertThat(history.run("load", "--data-extension", "Missing").expectStatus(1).err())
        .contains("no data extension with the external key Missing");
    assertThat(history.run("load", "--data-extension", "Empty").expectStatus(0).err())
        .contains("is empty");
    assertThat(history.run("load", "a.csv", "--source", "members").expectStatus(2).err())
        .contains("on its own");
    assertThatThrownBy(() ->
            RuntimeSettings.parse("sources: {files: {a: {root: .}}, data_extensions: {a: {}}}"))
        .hasMessageContainingAll("has the name of another source", "key: is missing");
  }
}
