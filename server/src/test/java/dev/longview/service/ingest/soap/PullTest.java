package dev.longview.service.ingest.soap;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.source.soap.fake.FakeRequest;
import dev.longview.source.soap.fake.Fault;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests pulls on the embedded broker, against {@link FakeMarketingCloud}. The tests share a
 * history, which the setup backfills. Each test gets its own days, later than any used before, and
 * its own job ids.
 */
class PullTest {
  private static final List<String> TABLES =
      List.of("sent", "opens", "clicks", "bounces", "unsubscribes");
  private static final Instant START_OF_BACKFILL = Instant.parse("2026-01-31T06:00:00Z");
  private static final long BACKFILL_JOB_ID = 100;

  @TempDir static Path directory;
  private static FakeMarketingCloud cloud;
  private static TestHistory history;

  /** The midnight, in Marketing Cloud's zone, at which the current test's first day begins. */
  private static Instant startOfTest = START_OF_BACKFILL;

  private static long baseJobId = BACKFILL_JOB_ID;

  /** What the setup observed of the history's first pull, which failed, and of its retry. */
  private static PullObservation failedBackfill;

  private static PullObservation resumedBackfill;

  private record PullObservation(
      TestHistory.Result result, Instant earliestRequestedSend, Map<String, Instant> watermarks) {}

  @BeforeAll
  static void openAndBackfillHistory() throws IOException {
    cloud = new FakeMarketingCloud();
    cloud.setPageSize(4);
    history = new TestHistory(directory, AccountFixtures.formatSettings(cloud.getUrl()));
    history.setClock(getInstant(1, 3));
    cloud.addEvents(
        createSend(1, getInstant(-731, 9)),
        createSend(2, getInstant(-700, 9)),
        createSend(3, getInstant(-300, 9)),
        createSend(4, getInstant(-9, 9)));
    cloud.addEvents(createSend(1, getInstant(-731, 9)).toOpenEvent(getInstant(-720, 9)));
    cloud.injectFault(Fault.ERROR_STATUS, 99, request -> request.to().isAfter(getInstant(-100, 0)));
    failedBackfill = observePull();
    cloud.resetFaultsAndRequests();
    resumedBackfill = observePull();
  }

  @AfterAll
  static void closeHistory() {
    history.close();
    cloud.close();
  }

  @BeforeEach
  void advanceClockAndJobId() {
    startOfTest = startOfTest.plus(30, DAYS);
    baseJobId += 100;
    cloud.resetFaultsAndRequests();
    history.setClock(getInstant(1, 3));
  }

  @Test
  void backfillsTwoYearsAndResumesAfterFailure() {
    assertThat(failedBackfill.result().expectStatus(1).err()).contains("Error: Bad request");
    assertThat(failedBackfill.watermarks()).isEmpty();
    assertThat(failedBackfill.earliestRequestedSend()).isEqualTo(getBackfillInstant(1 - 730, 0));

    resumedBackfill.result().expectStatus(0);
    assertThat(resumedBackfill.earliestRequestedSend())
        .isAfterOrEqualTo(getBackfillInstant(-400, 0));
    assertThat(resumedBackfill.watermarks())
        .isEqualTo(Map.of("sent", getBackfillInstant(-9, 9), "opens", getBackfillInstant(-720, 9)));
    assertThat(querySubscriberIds("sent", BACKFILL_JOB_ID)).containsExactlyInAnyOrder(2L, 3L, 4L);
    // The open's send is older than the history, so its primary key was looked up through the API.
    assertThat(querySubscriberIds("opens", BACKFILL_JOB_ID)).containsExactly(1L);
  }

  @Test
  void insertsNothingOnRepeatedPull() {
    createMailingEvents(baseJobId, 0).forEach(cloud::addEvents);
    assertThat(runPull().load().sumCounts().inserted()).isEqualTo(14);
    assertThat(cloud.getRequests())
        .filteredOn(FakeRequest::isForEvents)
        .extracting(FakeRequest::objectType)
        .isSortedAccordingTo(
            Comparator.comparingLong(
                List.of("SentEvent", "OpenEvent", "ClickEvent", "BounceEvent", "UnsubEvent")
                    ::indexOf));
    Map<TopicPartition, Long> endOffsets = history.getHistoryEndOffsets();
    cloud.resetFaultsAndRequests();

    JsonNode secondPull = history.run("pull", "--format", "json").expectStatus(0).parseJson();

    assertThat(secondPull.get("duplicate").asInt())
        .isEqualTo(secondPull.get("read").asInt())
        .isEqualTo(15);
    assertThat(secondPull.get("incomplete").asInt()).isZero();
    assertThat(history.getHistoryEndOffsets()).isEqualTo(endOffsets);
    assertThat(getEarliestRequestedTime("OpenEvent"))
        .isEqualTo(queryWatermarks().get("opens").minus(24, HOURS));
  }

  @Test
  void recoversTenDayPauseAfterFileAdvancedWatermark() throws IOException {
    cloud.addEvents(createSend(100, getInstant(0, 9)));
    runPull();
    for (int day = 1; day <= 10; day++) {
      cloud.addEvents(
          createSend(day, getInstant(day, 9)),
          createSend(day, getInstant(day, 9)).toOpenEvent(getInstant(day, 10)));
    }
    history.setClock(getInstant(11, 3));
    loadDataViewCopies(
        List.of(
            createSend(10, getInstant(10, 9)),
            createSend(10, getInstant(10, 9)).toOpenEvent(getInstant(10, 10))),
        "pause");

    assertThat(runPull().load().sumCounts().inserted()).isEqualTo(18);

    assertThat(querySubscriberIds("opens"))
        .containsExactlyInAnyOrder(1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 10L);
  }

  @Test
  void fetchesLateOpenFromJustBeforeMidnight() {
    FakeEvent late = createSend(1, getInstant(0, 9));
    cloud.addEvents(
        late,
        createSend(2, getInstant(0, 9)),
        createSend(2, getInstant(0, 9)).toOpenEvent(getInstant(1, 2)));
    runPull();
    cloud.addEvents(late.toOpenEvent(getInstant(1, 0).minusSeconds(2)));
    history.setClock(getInstant(2, 3));

    assertThat(runPull().load().sumCounts().inserted()).isEqualTo(1);

    assertThat(querySubscriberIds("opens")).containsExactlyInAnyOrder(1L, 2L);
    assertThat(queryWatermarks()).containsEntry("opens", getInstant(1, 2));
  }

  @Test
  void keepsWatermarksOnFailureAtAnyStepAndCompletesOnRetry() {
    createMailingEvents(baseJobId, 0).forEach(cloud::addEvents);
    cloud.addEvents(
        createSend(50, getInstant(-800, 9)),
        createSend(50, getInstant(-800, 9)).toOpenEvent(getInstant(0, 12)));
    Map<String, Instant> initialWatermarks = queryWatermarks();

    for (String step :
        List.of("SentEvent", "lookup", "OpenEvent", "ClickEvent", "BounceEvent", "UnsubEvent")) {
      cloud.resetFaultsAndRequests();
      cloud.injectFault(
          Fault.ERROR_STATUS,
          99,
          request -> step.equals(request.isLookup() ? "lookup" : request.objectType()));
      history.run("pull").expectStatus(1);
      assertThat(queryWatermarks()).as("after failing at " + step).isEqualTo(initialWatermarks);
    }
    cloud.resetFaultsAndRequests();
    cloud.injectFault(Fault.TOKEN_EXPIRED, 1, FakeRequest::isContinuation);
    cloud.injectFault(Fault.TRUNCATED, 1, FakeRequest::isContinuation);
    runPull();

    assertThat(TABLES.stream().map(table -> querySubscriberIds(table).size()))
        .containsExactly(8, 3, 2, 1, 1);
    assertThat(queryWatermarks())
        .isEqualTo(
            Map.of(
                "sent", getInstant(0, 9),
                "opens", getInstant(0, 20),
                "clicks", getInstant(0, 11),
                "bounces", getInstant(0, 9),
                "unsubscribes", getInstant(0, 13)));
  }

  @Test
  void storesReportsAndLaterCompletesEventWithoutSend() throws IOException {
    FakeEvent missingSend = createSend(1, getInstant(-800, 9));
    FakeEvent ambiguousSend = createSend(2, getInstant(0, 9));
    FakeEvent keylessSend = createSend(3, getInstant(0, 9)).withKey(null);
    List<FakeEvent> opens =
        List.of(
            ambiguousSend.toOpenEvent(getInstant(0, 10)),
            keylessSend.toOpenEvent(getInstant(0, 10)));
    cloud.addEvents(
        missingSend.withKey("MEMBER-1").toOpenEvent(getInstant(0, 10)),
        ambiguousSend,
        ambiguousSend.withListAndBatch(8, 1),
        keylessSend);
    opens.forEach(cloud::addEvents);

    PullResult first = history.getLongview().getPullService().pull(null, Progress.NONE).value();
    assertThat(first.incompleteEventCount()).isEqualTo(2);
    assertThat(first.load().getCounts("opens").rejected()).isEqualTo(1);
    assertThat(querySubscriberIds("opens")).hasSize(2);
    assertThat(history.run("status", "--format", "json").out())
        .contains("Rows of opens with a provisional, negative id: 2.")
        .contains("Complaints come only from files")
        .doesNotContainIgnoringCase("member-");

    // Advance the watermark, so that later pulls no longer request those days.
    cloud.addEvents(
        createSend(4, getInstant(5, 9)),
        createSend(4, getInstant(5, 9)).toOpenEvent(getInstant(5, 10)));
    history.setClock(getInstant(6, 3));
    assertThat(
            history
                .getLongview()
                .getPullService()
                .pull(null, Progress.NONE)
                .value()
                .incompleteEventCount())
        .isEqualTo(2);
    cloud.addEvents(missingSend);
    loadDataViewCopies(opens, "identities");
    history.setClock(getInstant(7, 3));

    assertThat(runPull().incompleteEventCount()).isZero();
    assertThat(querySubscriberIds("opens")).containsExactlyInAnyOrder(1L, 2L, 3L, 4L);
  }

  @Test
  void storesSameRowsForThreeSourcesInAnyOrder() throws IOException {
    List<String> orders = List.of("SDT", "STD", "DST", "DTS", "TSD", "TDS");
    for (int round = 0; round < 3; round++) {
      Map<Character, List<FakeEvent>> eventsBySource = new HashMap<>();
      for (String order : orders) {
        eventsBySource
            .computeIfAbsent(order.charAt(round), source -> new ArrayList<>())
            .addAll(createMailingEvents(baseJobId + orders.indexOf(order), 0));
      }
      eventsBySource.get('S').forEach(cloud::addEvents);
      runPull();
      loadDataViewCopies(eventsBySource.get('D'), "round" + round);
      Path zip =
          AccountFixtures.writeTrackingExtract(
              eventsBySource.get('T'), directory.resolve(round + ".zip"));
      history.run("load", zip.toString(), "--zone", "UTC").expectStatus(0);

      // After the first round each job has been loaded from one source, and after the last from all
      // three: SOAP (S), data view (D) and tracking extract (T).
      List<String> first = formatJobRows(baseJobId);
      assertThat(first).hasSize(14).contains("opens 7 1 1 " + getInstant(0, 10) + " null");
      for (int other = 1; other < orders.size(); other++) {
        assertThat(formatJobRows(baseJobId + other)).as(orders.get(other)).isEqualTo(first);
      }
    }
  }

  @Test
  void rejectsFutureFromDate() {
    assertThat(history.run("pull", "--from", "2099-01-01").expectStatus(2).err())
        .contains("future");
    assertThat(cloud.getRequests()).isEmpty();
  }

  /** Returns 15 events with millisecond timestamps, one of which is a repeat open. */
  private static List<FakeEvent> createMailingEvents(long jobId, int day) {
    List<FakeEvent> events = new ArrayList<>();
    for (int subscriberId = 1; subscriberId <= 8; subscriberId++) {
      events.add(
          FakeEvent.createSentEvent(
              jobId, subscriberId, getInstant(day, 9).plusMillis(100L * subscriberId)));
    }
    FakeEvent firstSend = events.getFirst();
    Collections.addAll(
        events,
        firstSend.toOpenEvent(getInstant(day, 10).plusMillis(997)),
        firstSend.toOpenEvent(getInstant(day, 20)),
        firstSend.toClickEvent(getInstant(day, 11).plusMillis(10), "https://shop.example/?a=1&b=2"),
        firstSend.toClickEvent(getInstant(day, 11).plusMillis(20), "https://shop.example/é"),
        events.get(1).toOpenEvent(getInstant(day, 12)),
        events.get(1).toUnsubscribeEvent(getInstant(day, 13)),
        events.get(2).toBounceEvent(getInstant(day, 9).plusMillis(500), "550"));
    return events;
  }

  private static PullResult runPull() {
    OperationResult<PullResult> result =
        history.getLongview().getPullService().pull(null, Progress.NONE);
    assertThat(result.status()).isEqualTo(OperationResult.Status.OK);
    return result.value();
  }

  private static PullObservation observePull() {
    TestHistory.Result result = history.run("pull");
    return new PullObservation(result, getEarliestRequestedTime("SentEvent"), queryWatermarks());
  }

  private static void loadDataViewCopies(List<FakeEvent> events, String name) throws IOException {
    history
        .run(
            "load", AccountFixtures.writeDataViewCopies(events, directory.resolve(name)).toString())
        .expectStatus(0);
  }

  private static FakeEvent createSend(long subscriberId, Instant date) {
    return FakeEvent.createSentEvent(baseJobId, subscriberId, date);
  }

  private static Instant getInstant(int day, int hour) {
    return startOfTest.plus(day, DAYS).plus(hour, HOURS);
  }

  private static Instant getBackfillInstant(int day, int hour) {
    return START_OF_BACKFILL.plus(day, DAYS).plus(hour, HOURS);
  }

  private static Instant getEarliestRequestedTime(String objectType) {
    return cloud.getRequests().stream()
        .filter(request -> request.objectType().equals(objectType) && !request.isLookup())
        .map(FakeRequest::from)
        .min(Comparator.naturalOrder())
        .orElseThrow();
  }

  private static List<Long> querySubscriberIds(String table) {
    return querySubscriberIds(table, baseJobId);
  }

  private static List<Long> querySubscriberIds(String table, long jobId) {
    return queryJobRows(table, jobId).map(row -> (Long) row.get("SubscriberID")).toList();
  }

  private static List<String> formatJobRows(long jobId) {
    List<String> columns = List.of("ListID", "BatchID", "SubscriberID", "EventDate", "URL");
    return TABLES.stream()
        .flatMap(table ->
            queryJobRows(table, jobId)
                .map(row -> columns.stream().map(column -> String.valueOf(row.get(column))))
                .map(values -> table + " " + values.collect(Collectors.joining(" "))))
        .sorted()
        .toList();
  }

  private static Stream<Map<String, Object>> queryJobRows(String table, long jobId) {
    return history.queryRows(table).stream().filter(row -> row.get("JobID").equals(jobId));
  }

  private static Map<String, Instant> queryWatermarks() {
    Map<String, Instant> watermarks = new HashMap<>();
    for (JsonNode table : history.run("status", "--format", "json").parseJson().get("tables")) {
      if (TABLES.contains(table.get("table").asText()) && table.hasNonNull("marker")) {
        Instant watermark = OffsetDateTime.parse(table.get("marker").asText()).toInstant();
        watermarks.put(table.get("table").asText(), watermark);
      }
    }
    return watermarks;
  }
}
