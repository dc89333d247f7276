package dev.longview.service.ingest.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.Notice;
import dev.longview.service.Progress;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import dev.longview.testing.TestHistory.Result;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests the load commands on one shared history. Each test uses its own JobID. */
class LoadCommandTest {
  private static final String HEADER = "JobID,ListID,BatchID,SubscriberID,EventDate";
  private static final LocalDateTime EVENT_TIME = LocalDateTime.parse("2025-05-20T08:00:07");

  @TempDir static Path directory;
  private static TestHistory history;
  private static long modifiedTimeMinutes;

  @BeforeAll
  static void openHistory() {
    history =
        new TestHistory(
            directory,
            """
            sources:
              files:
                crm:
                  root: %s
                  pattern: "*.txt"
                  table: complaints
                  zone: UTC
                  date_order: dmy
                  map: {Quand: EventDate}
            """
                .formatted(directory.resolve("crm")));
  }

  @AfterAll
  static void closeHistory() {
    history.close();
  }

  @Test
  void detectsNewFilesByContentAndSettings() throws IOException {
    writeFile("nightly/opens.csv", createEventsCsv(1, 2, n -> EVENT_TIME));
    assertCounts(runLoad("nightly"), 2, 2);
    writeFile("nightly/opens_copy.csv", createEventsCsv(1, 2, n -> EVENT_TIME));
    writeFile("nightly/unsubs.csv", createEventsCsv(1, 2, n -> EVENT_TIME));
    writeFile("nightly/opens.csv", createEventsCsv(1, 3, n -> EVENT_TIME));
    FileLoadResult second = getService().load(createRequest("nightly"), Progress.NONE).value();
    assertThat(second.load().sumCounts().countRowsRead()).isEqualTo(5);
    assertThat(second.load().sumCounts().inserted()).isEqualTo(3);
    assertThat(second.inspectionReport().alreadyLoaded())
        .containsExactly(directory.resolve("nightly/opens_copy.csv").toString());
    assertCounts(runLoad("nightly", "--range", "all", "--pattern", "opens*"), 5, 0);
    assertCounts(runLoad("nightly", "--pattern", "*.zip"), 0, 0);
    assertThat(runLoad("nightly/none.csv").expectStatus(2).err()).contains("none.csv");
  }

  @Test
  void loadsOldestFileFirstAndAllowsRevertedValuesInLastLoadedTable() throws IOException {
    writeFile("people/z_subscribers.csv", "SubscriberID,Status\n1,held");
    writeFile("people/a_subscribers.csv", "SubscriberID,Status\n1,active");
    runLoad("people").expectStatus(0);
    assertThat(history.queryRows("subscribers").getFirst()).containsEntry("Status", "active");
    writeFile("people/m_subscribers.csv", "SubscriberID,Status\n1,held");
    assertCounts(runLoad("people"), 1, 0);
    assertThat(history.queryRows("subscribers").getFirst()).containsEntry("Status", "held");

    Path lateFile = writeFile("people/late_subscribers.csv", "SubscriberID,Status\n1,bounced");
    Files.setLastModifiedTime(lateFile, FileTime.fromMillis(0));
    runLoad("people").expectStatus(0);
    assertThat(history.queryRows("subscribers").getFirst()).containsEntry("Status", "held");
  }

  @Test
  void rejectsEntireLoadIfOneFileIsAmbiguous() throws IOException {
    writeFile("mixed/opens_1.csv", createEventsCsv(2, 2, n -> EVENT_TIME));
    writeFile("mixed/opens_2.csv", HEADER + "\n2,1,1,9,03/04/2025 10:00:00");
    assertThat(runLoad("mixed").expectStatus(2).err()).contains("opens_2.csv", "--date-order");
    assertThat(queryRows("opens", 2)).isEmpty();
    assertThat(listLoads().getLast().outcome()).isEqualTo(WriteOperation.Outcome.REFUSED);
  }

  @Test
  void rereadsStandardInputWhenDayFirstOrderIsDetected() {
    String rows = HEADER + "\n3,1,1,1,3/4/2025 1:00:00 AM\n3,1,1,,\n3,1,1,2,25/4/2025 1:00:00 AM";
    Result result =
        history.runWithInput(
            rows.getBytes(UTF_8), "load", "-", "--table", "opens", "--format", "json");
    assertThat(result.expectStatus(4).parseJson().get("read").asInt()).isEqualTo(3);
    assertThat(queryEventDates("opens", 3))
        .containsOnly("2025-04-03T07:00:00Z", "2025-04-25T07:00:00Z");
  }

  @Test
  void reloadsCorrectedRejectedRows() throws IOException {
    writeFile(
        "clicks.csv",
        HEADER
            + """
            ,LinkName
            4,1,1,1,25/04/2025 10:00:00,a
            4,1,1,2,25/04/2025 10:00:00,b
            4,1,1,3,25/04/2025 10:00:00,c
            4,1,1,oops,03/04/2025 10:00:00,=1+1
            4,1,1,5,2025-04-05 10:00,'@home
            """);
    Result first = runLoad("clicks.csv", "--zone", "+02:00").expectStatus(4);
    assertThat(first.err()).contains("line 5: SubscriberID is not a whole number");
    history
        .run("rejects", "--load", first.parseJson().get("load").asText(), "--out", "rejects.csv")
        .expectStatus(0);

    String rejectsCsv = Files.readString(directory.resolve("rejects.csv"));
    assertThat(rejectsCsv).contains("clicks.csv,5,", ",'=1+1,");
    writeFile("fixed.csv", rejectsCsv.replace("oops", "4").replace("05 10:00", "05 10:00:09"));
    assertCounts(runLoad("fixed.csv"), 2, 2);
    assertThat(queryRows("clicks", 4))
        .extracting(row -> row.get("LinkName") + " " + row.get("EventDate"))
        .contains("=1+1 2025-04-03T08:00:00Z", "'@home 2025-04-05T08:00:09Z");
  }

  @Test
  void printsDetectedSettingsAndWritesNothingOnDryRun() throws IOException {
    writeFile(
        "dry/bounces.csv",
        HEADER + ",Extra\n5,1,1,1,25.04.2025 10:00:00,x\n5,1,1,1,25.04.2925 10:00:00,x");
    int loadCount = listLoads().size();
    assertThat(getService().dryRun(createRequest("dry"), Progress.NONE).value().parts())
        .singleElement()
        .satisfies(part -> {
          assertThat(part.table()).isEqualTo("bounces");
          assertThat(part.ignoredColumns()).containsExactly("Extra");
          assertThat(part.minEventTime()).isEqualTo(Instant.parse("2025-04-25T16:00:00Z"));
          assertThat(part.rejectedCount()).isEqualTo(1);
        });
    assertThat(history.run("load", "dry", "--dry-run").expectStatus(0).out())
        .contains("bounces", "Extra", "-06:00", "day first", "more than a day ahead");

    assertThat(listLoads()).hasSize(loadCount);
    assertThat(queryRows("bounces", 5)).isEmpty();
  }

  @Test
  void countsRowsThatRetentionWouldDiscardOnDryRun(@TempDir Path otherDirectory)
      throws IOException {
    LocalDateTime now = LocalDateTime.now(ZoneOffset.UTC).withNano(0);
    Path file =
        writeFile("old/opens.csv", createEventsCsv(10, 5, n -> now.minusYears(n).minusDays(2)));
    try (TestHistory limited = new TestHistory(otherDirectory, "retention: {period: 30 months}")) {
      Result result = limited.run("load", file.toString(), "--dry-run", "--format", "json");
      assertThat(result.expectStatus(0).err()).contains("would discard 2 of the 5 rows for opens");
      assertThat(result.parseJson().at("/expired/0/rows").asInt()).isEqualTo(2);
    }
  }

  @Test
  void showsInvalidValueToCallerWithoutStoringIt() throws IOException {
    writeFile("invalid/opens.csv", HEADER + "\n11,1,1,ada@example.com,2025-04-25 10:00:00\n");
    assertThat(runLoad("invalid").expectStatus(2).err()).contains("Found: ada@example.com");
    assertThat(listLoads().getLast().error())
        .contains("SubscriberID is not a whole number")
        .doesNotContain("ada@");
  }

  @Test
  void appliesSourceSettingsAndRecordsDeclaredWindow() throws IOException {
    writeFile("crm/a.txt", HEADER.replace("EventDate", "Quand") + "\n6,1,1,1,03/04/2025 10:00:00");
    writeFile("crm/b.csv", "not for this source");
    assertCounts(runLoad("--source", "crm", "--from", "2025-04-01", "--to", "2025-04-30"), 1, 1);
    assertThat(queryEventDates("complaints", 6)).containsExactly("2025-04-03T10:00:00Z");
    assertThat(listLoads().getLast().windows())
        .containsExactly(
            new WriteOperation.Window(
                "complaints",
                Instant.parse("2025-04-01T06:00:00Z"),
                Instant.parse("2025-05-01T06:00:00Z")));
    assertThat(runLoad("--source", "crm", "..").expectStatus(2).err())
        .contains("outside the source's root");
    assertThat(runLoad("--source", "crm", "-").expectStatus(2).err()).contains("without --source");
  }

  @Test
  void rejectsNearMatchesInZoneOrBatchUnlessOverridden() throws IOException {
    String sends = createEventsCsv(7, 20_000, EVENT_TIME::plusSeconds);
    writeFile("sent.csv", sends);
    runLoad("sent.csv").expectStatus(0);
    assertThat(runLoad("sent.csv", "--zone", "UTC").expectStatus(2).err())
        .contains("6 hours earlier", "--zone", "--allow-near-matches");

    writeFile(
        "sent.csv",
        createEventsCsv(7, 50, EVENT_TIME::plusSeconds).replace("\n7,1,1,", "\n7,1,0,"));
    assertThat(runLoad("sent.csv").expectStatus(2).err())
        .contains("50 of the 50", "only in BatchID");
    assertCounts(runLoad("sent.csv", "--allow-near-matches"), 50, 50);

    String resend = createEventsCsv(7, 50, n -> EVENT_TIME.plusHours(1).plusSeconds(n));
    writeFile("sent.csv", resend.replace("\n7,1,1,", "\n7,1,2,"));
    assertCounts(runLoad("sent.csv"), 50, 50);
  }

  @Test
  void acceptsRepeatOpensInNearMatchCheck() throws IOException {
    writeFile(
        "first/opens.csv",
        addIsUniqueColumn(createEventsCsv(8, 30, EVENT_TIME::plusSeconds), true));
    runLoad("first").expectStatus(0);
    IntFunction<LocalDateTime> anHourLater = n -> EVENT_TIME.plusHours(1).plusSeconds(n);
    writeFile("again/opens.csv", createEventsCsv(8, 2, anHourLater));
    runLoad("again", "--dry-run").expectStatus(0);
    writeFile(
        "again/opens.csv", createEventsCsv(8, 30, n -> anHourLater.apply(n < 10 ? n : 17 * n)));
    runLoad("again", "--dry-run").expectStatus(0);
    writeFile("again/opens.csv", addIsUniqueColumn(createEventsCsv(8, 30, anHourLater), false));
    runLoad("again", "--dry-run").expectStatus(0);
    writeFile("again/opens.csv", addIsUniqueColumn(createEventsCsv(8, 30, anHourLater), true));
    assertThat(runLoad("again", "--dry-run").expectStatus(2).err()).contains("1 hour later");
  }

  @Test
  void escapesLineBreakOfFileNameInNotice() {
    byte[] csv = (HEADER + ",Extra\n9,1,1,1,2025-04-25 10:00:00,x").getBytes(UTF_8);
    LoadInput input =
        new LoadInput.NamedStream("two\nlines/opens.csv", new ByteArrayInputStream(csv));

    assertThat(getService().load(LoadRequest.of(FileSelection.of(input)), Progress.NONE).notices())
        .containsExactly(Notice.note("Ignored columns of two\\nlines/opens.csv: Extra"));
  }

  private static FileLoadService getService() {
    return history.getLongview().getFileLoadService();
  }

  private static LoadRequest createRequest(String path) {
    return LoadRequest.of(FileSelection.ofPaths(directory.resolve(path)));
  }

  private static List<WriteOperation> listLoads() {
    return getService().listLoads().value();
  }

  private static String createEventsCsv(
      int jobId, int subscriberCount, IntFunction<LocalDateTime> timeBySubscriber) {
    return IntStream.range(0, subscriberCount)
        .mapToObj(n ->
            jobId
                + ",1,1,"
                + (n + 1)
                + ","
                + DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(timeBySubscriber.apply(n)))
        .collect(Collectors.joining("\n", HEADER + "\n", "\n"));
  }

  private static String addIsUniqueColumn(String events, boolean isUnique) {
    return events.replace("\n", "," + isUnique + "\n").replaceFirst("true|false", "IsUnique");
  }

  /** Writes a file whose modification time is one minute after that of the previous file. */
  private static Path writeFile(String name, String text) throws IOException {
    Path file = directory.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
    return Files.setLastModifiedTime(file, FileTime.fromMillis(++modifiedTimeMinutes * 60_000));
  }

  private static Result runLoad(String... arguments) {
    return history.run(
        Stream.concat(Stream.of("load", "--format", "json"), Stream.of(arguments))
            .toArray(String[]::new));
  }

  private static void assertCounts(
      Result result, int expectedReadCount, int expectedInsertedCount) {
    JsonNode counts = result.expectStatus(0).parseJson();
    assertThat(List.of(counts.get("read").asInt(), counts.get("inserted").asInt()))
        .containsExactly(expectedReadCount, expectedInsertedCount);
  }

  private static List<Map<String, Object>> queryRows(String table, long jobId) {
    return history.queryRows(table).stream().filter(row -> row.get("JobID").equals(jobId)).toList();
  }

  private static List<String> queryEventDates(String table, long jobId) {
    return queryRows(table, jobId).stream().map(row -> row.get("EventDate").toString()).toList();
  }
}
