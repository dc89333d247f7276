package dev.longview.service.delivery.dataextension;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.json.Json;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.service.delivery.ChangeCounts;
import dev.longview.service.destination.DestinationStatus;
import dev.longview.source.soap.fake.FakeDataExtension;
import dev.longview.source.soap.fake.FakeDataExtension.Field;
import dev.longview.source.soap.fake.FakeDataExtensionApi;
import dev.longview.source.soap.fake.FakeDataExtensionApi.Call;
import dev.longview.source.soap.fake.FakeDataExtensionApi.Failure;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each test has a destination and a data extension of its own, and replaces the table's rows. */
class DataExtensionDeliveryTest {
  private static final String HEADER =
      "SubscriberKey,score,rate,amount,mailable,joined,seen,note\n";
  private static final List<String> AUDIENCE_DESTINATIONS =
      List.of(
          "typed",
          "spelling",
          "errors",
          "rejected",
          "guarded",
          "erasing",
          "existing",
          "drift",
          "pending",
          "lost",
          "mismatched");

  @TempDir static Path directory;
  private static FakeDataExtensionApi api;
  private static TestHistory history;

  @BeforeAll
  static void openHistory() throws IOException {
    api = new FakeDataExtensionApi();
    history =
        new TestHistory(
            directory,
            """
            sources: {soap: %s}
            tables:
              audience:
                columns: {SubscriberKey: string, score: long, rate: double, amount: decimal(2), mailable: boolean, joined: date, seen: timestamp, note: string}
                identity: [SubscriberKey]
                subject: SubscriberKey
              claims: {columns: {id: long, member: string}, identity: [id], subject: member}
            destinations:
              claims: {tables: [claims], data_extension: {key: claims}}
            """
                    .formatted(api.formatSettings())
                + AUDIENCE_DESTINATIONS.stream()
                    .map(name ->
                        "  %1$s: {tables: [audience], data_extension: {key: %1$s, timeout: %2$s}}\n"
                            .formatted(name, name.equals("pending") ? "1 second" : "1 minute"))
                    .collect(Collectors.joining()));
  }

  @AfterAll
  static void closeHistory() {
    history.close();
    api.close();
  }

  @AfterEach
  void resetFaults() {
    api.getQueue().failRows(_ -> false, false);
    api.getQueue().setInterimStatuses();
    api.getQueue().setPaused(false);
    history.setClock(Instant.now());
  }

  @Test
  void createsSendableDataExtensionAndThenSendsOnlyChanges() {
    String typedRow =
        "007,9007199254740993,0.125,12.50,true,2026-02-03,2026-07-01T05:30:15.250Z,\"a,\"\"b\"\"\"\n";
    loadRows(typedRow + formatKeys(listKeys(0, 3000)));
    assertThat(deliver("typed", 3001, 0, 0).err()).contains("sendable by SubscriberKey");
    FakeDataExtension dataExtension = api.getDataExtension("typed");
    assertThat(dataExtension.getSendableField()).isEqualTo("SubscriberKey");
    assertThat(dataExtension.listRows())
        .hasSize(3001)
        .contains(
            Map.of(
                "SubscriberKey",
                "007",
                "score",
                "9007199254740993",
                "rate",
                "0.12500000",
                "amount",
                "12.50",
                "mailable",
                "True",
                "joined",
                "2/3/2026 12:00:00 AM",
                "seen",
                "6/30/2026 11:30:15 PM",
                "note",
                "a,\"b\""));

    long upsertCount = api.getQueue().getSubmittedRowCount();
    long deleteCount = api.getRequestedDeleteCount();
    deliver("typed", 0, 0, 0, "--full");
    int pageCount = api.countCalls(Call.READ_PAGE);
    loadRows(formatKeys(List.of("007")) + formatKeys(listKeys(60, 3010)));
    deliver("typed", 10, 1, 60);
    deliver("typed", 0, 0, 0);

    assertThat(api.getQueue().getSubmittedRowCount() - upsertCount).isEqualTo(11);
    assertThat(api.getRequestedDeleteCount() - deleteCount).isEqualTo(60);
    assertThat(api.countCalls(Call.READ_PAGE)).isEqualTo(pageCount);
    assertThat(dataExtension.listValues("note")).containsOnly("");
    assertConverged("typed");
  }

  @Test
  void deliversKeysExactlyAsStored() {
    loadKeys(List.of("ada", "Bob", "bob", "=1+1", "é<&>😀", "1e3"));
    assertThat(deliver("spelling", 5, 0, 0).err()).contains("omits 1 of the rows");
    assertThat(listDeliveredKeys("spelling"))
        .containsExactlyInAnyOrder("ada", "Bob", "=1+1", "é<&>😀", "1e3");

    loadKeys(List.of("ADA", "bob", "=1+1", "1e3"));
    deliver("spelling", 0, 2, 1);
    assertConverged("spelling");
  }

  @Test
  void convergesDespiteThrottlingAndTransientErrors() {
    loadKeys(listKeys(0, 100));
    api.injectFailures(Call.UPSERT, Failure.ERROR_IN_HTTP_200);
    deliver("errors", 100, 0, 0);

    loadKeys(listKeys(10, 110));
    Set<String> failingKeys = new HashSet<>(listKeys(103, 105));
    api.getQueue().failRows(row -> failingKeys.remove(row.get("SubscriberKey")), false);
    api.getQueue().setInterimStatuses("NotFound");
    api.injectFailures(Call.UPSERT, Failure.THROTTLED);
    api.injectFailures(Call.DELETE, Failure.RESPONSE_LOST);
    api.injectFailures(Call.STATUS, Failure.TOKEN_EXPIRED);
    deliver("errors", 10, 0, 10);

    assertThat(failingKeys).isEmpty();
    assertThat(api.countRemainingFailures()).isZero();
    assertConverged("errors");
  }

  @Test
  void isolatesRejectedRowAndKeepsCursorAndPrivacy() {
    List<String> keys = listKeys(0, 200);
    loadKeys(Stream.concat(keys.stream(), Stream.of("private-key")).toList());
    api.getQueue().failRows(row -> row.containsValue("private-key"), true);
    assertThat(history.run("deliver", "rejected").expectStatus(1).err())
        .contains("did not confirm 1 of")
        .doesNotContain("private-key");
    assertThat(listDeliveredKeys("rejected")).containsExactlyInAnyOrderElementsOf(keys);

    api.getQueue().failRows(_ -> false, false);
    loadKeys(
        Stream.concat(
                keys.stream(),
                Stream.of("private-key", "private-" + "x".repeat(250), "private\u001Bkey"))
            .toList());
    assertThat(history.run("deliver", "rejected").expectStatus(1).err())
        .contains("SubscriberKey exceeds the field's 254 characters", "control character");
    assertThat(listDeliveredKeys("rejected")).hasSize(201);
    assertThat(history.getRuntime().getKafkaRuntime().getMetadataStore().listRecords().toString())
        .doesNotContain("private");
    assertThat(history.getLongview().getDeliveryService().listDestinations().value())
        .filteredOn(status -> status.name().equals("rejected"))
        .extracting(DestinationStatus::deliveredVersion)
        .containsExactly(0L);

    loadKeys(keys);
    deliver("rejected", 0, 0, 1);
    assertConverged("rejected");
  }

  @Test
  void holdsImplausibleChangeButNotErasure() {
    List<String> keys =
        Stream.concat(listKeys(0, 100).stream(), Stream.of("Leaver", "Stayer")).toList();
    loadKeys(keys);
    deliver("guarded", 102, 0, 0);
    loadKeys(Stream.concat(listKeys(0, 50).stream(), Stream.of("Stayer")).toList());
    assertThat(history.run("deliver", "guarded").expectStatus(2).err())
        .contains("remove 51 of the 102 rows");
    assertThat(listDeliveredKeys("guarded")).containsExactlyInAnyOrderElementsOf(keys);

    history.run("erase", "leaver", "stayer").expectStatus(0);
    history.run("deliver", "guarded").expectStatus(2);
    assertThat(listDeliveredKeys("guarded")).containsExactlyInAnyOrderElementsOf(listKeys(0, 100));
    deliver("guarded", 0, 0, 50, "--confirm");

    loadKeys(listKeys(0, 71));
    assertThat(history.run("deliver", "guarded").expectStatus(2).err()).contains("add 21");
    loadKeys(listKeys(0, 70));
    deliver("guarded", 20, 0, 0);
    assertConverged("guarded");
  }

  @Test
  void deletesErasedRowsByDigestAndByPlainKey() {
    loadKeys(List.of("Erased@example.com", "kept"));
    history
        .runWithInput(
            "id,member\n1,erased@example.com\n2,erased@example.com\n".getBytes(UTF_8),
            "load",
            "-",
            "--table",
            "claims")
        .expectStatus(0);
    api.createDataExtension("claims", new Field("ID", "Number", 0, 0, true));
    assertThat(deliver("claims", 2, 0, 0).err())
        .contains("no field for these columns of claims: member");
    deliver("erasing", 2, 0, 0);

    history.run("erase", "erased@example.com").expectStatus(0);
    deliver("erasing", 0, 0, 1);
    deliver("claims", 0, 0, 2);
    assertThat(listDeliveredKeys("erasing")).containsExactly("kept");
    assertThat(api.getDataExtension("claims").listRows()).isEmpty();
  }

  @Test
  void convergesFromRowsOfExistingDataExtension() {
    FakeDataExtension dataExtension =
        api.createDataExtension(
            "existing",
            Field.ofKey("SubscriberKey"),
            Field.of("SCORE", "Number"),
            Field.of("Own", "Text"));
    dataExtension.upsertRow(Map.of("SubscriberKey", "foreign"));
    loadRows("same,1,,,,,,x\nstale,2,,,,,,\nrespelled,3,,,,,,\nnew,4,,,,,,\n");
    assertThat(history.run("deliver", "existing").expectStatus(2).err())
        .contains("remove 1 of the 1 rows");

    dataExtension.upsertRow(Map.of("SubscriberKey", "same", "SCORE", "1", "Own", "kept"));
    dataExtension.upsertRow(Map.of("SubscriberKey", "stale", "SCORE", "9"));
    dataExtension.upsertRow(Map.of("SubscriberKey", "RESPELLED", "SCORE", "3"));
    deliver("existing", 1, 2, 1);
    assertConverged("existing");
    assertThat(dataExtension.listValues("SCORE")).containsExactlyInAnyOrder("1", "2", "3", "4");

    dataExtension.addField(Field.of("note", "Text"));
    deliver("existing", 0, 1, 0);
    assertThat(dataExtension.listRows())
        .contains(Map.of("SubscriberKey", "same", "SCORE", "1", "Own", "kept", "note", "x"));
  }

  @Test
  void refusesOtherPrimaryKey() {
    loadKeys(List.of("a"));
    FakeDataExtension dataExtension =
        api.createDataExtension("mismatched", Field.of("SubscriberKey", "Text"));

    assertThat(history.run("deliver", "mismatched").expectStatus(1).err())
        .contains("is missing, and that of audience is SubscriberKey");
    assertThat(dataExtension.listRows()).isEmpty();
  }

  @Test
  void correctsChangesThatOthersMade() {
    loadKeys(listKeys(0, 50));
    deliver("drift", 50, 0, 0);
    api.getDataExtension("drift").deleteRow(Map.of("SubscriberKey", "k1"));
    deliver("drift", 1, 0, 0);

    api.getDataExtension("drift").upsertRow(Map.of("SubscriberKey", "k1", "note", "edited"));
    history.setClock(Instant.now().plus(Duration.ofHours(25)));
    deliver("drift", 0, 1, 0);

    api.getDataExtensions().remove("drift");
    deliver("drift", 50, 0, 0);
    assertConverged("drift");
  }

  @Test
  void waitsForPendingUpsertBeforeDeletingItsKey() {
    loadKeys(List.of("kept", "urgent"));
    deliver("pending", 2, 0, 0);
    api.getQueue().setPaused(true);
    loadKeys(List.of("kept", "urgent", "transient"));
    assertThat(history.run("deliver", "pending").expectStatus(1).err())
        .contains("has not finished");

    loadKeys(List.of("kept", "urgent"));
    history.run("erase", "urgent").expectStatus(0);
    history.run("deliver", "pending").expectStatus(1);
    assertThat(listDeliveredKeys("pending")).containsExactly("kept");

    api.getQueue().setPaused(false);
    deliver("pending", 0, 0, 1);
    api.getQueue().executeAll();
    assertConverged("pending");
  }

  @Test
  void correctsLateUpsertWhoseResponseWasLost() {
    loadRows("a,1,,,,,,\n");
    api.injectFailures(Call.UPSERT, Failure.RESPONSE_LOST);
    deliver("lost", 1, 0, 0);
    loadRows("a,2,,,,,,\n");
    assertThat(deliver("lost", 0, 1, 0).err()).contains("may still apply an earlier upsert");

    api.getQueue().executeAll();
    assertThat(api.getDataExtension("lost").listValues("score")).containsExactly("1");
    history.setClock(Instant.now().plus(Duration.ofHours(7)));
    assertThat(deliver("lost", 0, 1, 0).err()).doesNotContain("may still apply");
    assertThat(api.getDataExtension("lost").listValues("score")).containsExactly("2");
  }

  @Test
  void refusesInvalidSettings() {
    assertThatThrownBy(() ->
            RuntimeSettings.parse(
                "destinations: {a: {tables: [sent, opens], data_extension: {max_change: 0.3}}}"))
        .hasMessageContainingAll(
            "must name one table", "key: is missing", "a percentage such as 40%");
    assertThatThrownBy(() -> FieldMapping.defineFields(BuiltInTables.CLICKS))
        .hasMessageContaining("its primary key is a digest");
  }

  private static TestHistory.Result deliver(
      String destination, long inserted, long updated, long deleted, String... options) {
    TestHistory.Result result =
        history
            .run(
                Stream.concat(
                        Stream.of("deliver", destination, "--format", "json"), Stream.of(options))
                    .toArray(String[]::new))
            .expectStatus(0);
    assertThat(Json.read(result.out(), ChangeCounts.class))
        .isEqualTo(new ChangeCounts(inserted, updated, deleted));
    return result;
  }

  private static void assertConverged(String key) {
    assertThat(listDeliveredKeys(key).stream().sorted())
        .containsExactlyElementsOf(
            history.queryRows("audience").stream()
                .map(row -> String.valueOf(row.get("SubscriberKey")))
                .sorted()
                .toList());
  }

  private static List<String> listDeliveredKeys(String key) {
    return api.getDataExtension(key).listValues("SubscriberKey");
  }

  private static List<String> listKeys(int start, int end) {
    return IntStream.range(start, end).mapToObj(index -> "k" + index).toList();
  }

  private static String formatKeys(List<String> keys) {
    return keys.stream().map(key -> key + ",,,,,,,\n").collect(Collectors.joining());
  }

  private static void loadKeys(List<String> keys) {
    loadRows(formatKeys(keys));
  }

  private static void loadRows(String csv) {
    history
        .runWithInput(
            (HEADER + csv).getBytes(UTF_8),
            "load",
            "-",
            "--table",
            "audience",
            "--snapshot",
            "--confirm")
        .expectStatus(0);
  }
}
