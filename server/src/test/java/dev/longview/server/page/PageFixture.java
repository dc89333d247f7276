package dev.longview.server.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.config.Secrets;
import dev.longview.testing.Exports;
import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The browser, the service and the history that all page tests share. A test that changes the
 * history uses only its own rows: of {@code orders}, or of jobs and people that no other test has.
 *
 * <p>Job N was sent N days ago to 40 people, of whom the odd ones are in business unit 7001. People
 * 1 to 10 open every email, as a privacy proxy does. People 11 to 25 open every second one, 11 to
 * 15 click on those, and a scanner clicks for person 30.
 */
final class PageFixture implements AutoCloseable {
  static final String READ_ONLY_TOKEN = "a-token-that-only-reads-100%";
  static final String MARKUP = "<img src=x onerror=alert(1)>";
  static final String FORMULA_KEY = "-Kx9fQ2";
  static final String ORDER_HEADER = "OrderID,SubscriberKey,Quantity\n";
  static final int JOB_COUNT = 220;

  private static final String CONFIGURATION =
      """
      retention: {period: 24 months}
      service: {tokens: {reports: {sha256: "%s"}}}
      tables:
        orders:
          columns: {OrderID: string, SubscriberKey: string, Quantity: long}
          identity: [OrderID]
          subject: SubscriberKey
        large_orders: {query: "SELECT OrderID, SubscriberKey FROM orders WHERE Quantity >= 100", identity: [OrderID]}
        yearly_openers: {query: SELECT DISTINCT SubscriberKey FROM opens, requires: {period: 12 months}}
      destinations:
        exports: {tables: [large_orders], directory: {path: "%s"}}
        blocked: {tables: [jobs], directory: {path: "%s"}}
      """;
  private static final String EVENT_HEADER =
      "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate,OYBAccountID,Domain,TriggererSendDefinitionObjectID";
  private static final String JOURNEY_DEFINITION_ID = "0b7a4c1e-0000-4000-8000-000000000001";

  final LocalDate today = Exports.getToday();
  final Path directory;
  final Browser browser;
  final TestHistory history;
  final RunningService service;

  PageFixture(Path directory) {
    this.directory = directory;
    browser = new Browser(directory);
    // A file is in the way of the destination named blocked.
    Path blockedDirectory = writeFile("not-a-directory", "").resolve("out");
    history =
        new TestHistory(
            directory,
            CONFIGURATION.formatted(
                Secrets.computeSha256(READ_ONLY_TOKEN),
                directory.resolve("exports"),
                blockedDirectory));
    service = RunningService.start(history, directory);
    writeInitialFiles();
    history.run("load", "initial").expectStatus(0);
  }

  /** Writes a file, at a path relative to the fixture's directory. */
  Path writeFile(String name, String content) {
    try {
      Path file = directory.resolve(name);
      Files.createDirectories(file.getParent());
      return Files.writeString(file, content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Loads CSV lines into {@code orders}, and returns the load's JSON result. */
  JsonNode loadOrders(String lines) {
    return history
        .runWithInput(
            (ORDER_HEADER + lines).getBytes(UTF_8),
            "load",
            "-",
            "--table",
            "orders",
            "--format",
            "json")
        .parseJson();
  }

  /** Returns the values of the first column of a query's result. */
  List<String> queryValues(String sql) {
    return history
        .run("sql", sql, "--format", "json")
        .expectStatus(0)
        .parseJson()
        .valueStream()
        .map(row -> row.elements().next().asText())
        .toList();
  }

  private void writeInitialFiles() {
    // Jobs 71 to 75 lack most of their sent events, which is a partial gap.
    writeEvents("Sent.csv", "09:00:00", (job, person) -> job < 71 || job > 75 || person <= 4);
    writeEvents(
        "Opens.csv", "10:00:00", (job, person) -> person <= 10 || (person <= 25 && job % 2 == 0));
    writeEvents(
        "Clicks.csv", "10:05:00", (job, person) -> person >= 11 && person <= 15 && job % 2 == 0);
    writeEvents("Clicks-scanner.csv", "09:00:02", (_, person) -> person == 30);
    writeFile(
        "initial/Subscribers.csv",
        IntStream.rangeClosed(1, 40)
            .mapToObj(person ->
                "%d,%s,person%1$d@%s,%s,%s 08:00:00\n"
                    .formatted(
                        person,
                        getKey(person),
                        getDomain(person),
                        person == 39 ? "unsubscribed" : "active",
                        today.minusDays(400)))
            .collect(
                Collectors.joining(
                    "", "SubscriberID,SubscriberKey,EmailAddress,Status,DateJoined\n", "")));
    writeFile(
        "initial/Jobs.csv",
        IntStream.rangeClosed(1, JOB_COUNT)
            .mapToObj(job ->
                "%d,%s,Subject %1$d\n"
                    .formatted(job, job == 215 ? "Mother's Day " + MARKUP : "Newsletter " + job))
            .collect(Collectors.joining("", "JobID,EmailName,EmailSubject\n", "")));
    writeFile(
        "initial/Journey.csv",
        "VersionID,JourneyID,JourneyName,VersionNumber\nv1,j1,Welcome series,1\n");
    writeFile(
        "initial/JourneyActivity.csv",
        "VersionID,ActivityID,ActivityName,ActivityType,JourneyActivityObjectID\nv1,a1,First email,EMAILV2,%s\n"
            .formatted(JOURNEY_DEFINITION_ID));
    writeFile(
        "initial/SMSMessageTracking.csv",
        "MobileMessageTrackingID,Ordinal,CreateDateTime,SubscriberKey,Name,Sent,Delivered\n1,0,%s 12:00:00,m-3,Delivery reminder,true,true\n"
            .formatted(today.minusDays(1)));
  }

  /** Jobs 41 to 50 are missing, and jobs 101 to 120 are missing in business unit 7002. */
  private void writeEvents(String name, String time, BiPredicate<Integer, Integer> hasEvent) {
    boolean hasUrl = name.startsWith("Clicks");
    StringBuilder csv = new StringBuilder(EVENT_HEADER).append(hasUrl ? ",URL\n" : "\n");
    for (int job = 1; job <= JOB_COUNT; job++) {
      for (int person = 1; person <= 40; person++) {
        boolean isMissing =
            (job >= 41 && job <= 50) || (job >= 101 && job <= 120 && person % 2 == 0);

        if (!isMissing && hasEvent.test(job, person)) {
          csv.append(
              "%d,12,1,%d,%s,%s %s,%d,%s,%s%s\n"
                  .formatted(
                      job,
                      person,
                      getKey(person),
                      today.minusDays(job),
                      time,
                      7002 - person % 2,
                      getDomain(person),
                      job <= 2 ? JOURNEY_DEFINITION_ID : "",
                      hasUrl ? ",https://shop.example/offer" : ""));
        }
      }
    }
    writeFile("initial/" + name, csv.toString());
  }

  private static String getKey(int person) {
    return person == 40 ? FORMULA_KEY : "m-" + person;
  }

  private static String getDomain(int person) {
    return person <= 25 ? "alpha.example" : "beta.example";
  }

  @Override
  public void close() {
    try (history;
        service) {
      browser.close();
    }
  }
}
