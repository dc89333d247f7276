package dev.longview.service.ingest.soap;

import static java.time.temporal.ChronoUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.longview.common.Notice;
import dev.longview.schema.table.Row;
import dev.longview.service.OperationResult;
import dev.longview.service.Progress;
import dev.longview.service.ingest.Loader;
import dev.longview.service.ingest.file.FileLoader;
import dev.longview.service.ingest.file.FileRequest;
import dev.longview.source.file.InputFile;
import dev.longview.source.file.ReadOptions;
import dev.longview.source.soap.fake.FakeAudience;
import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeList;
import dev.longview.source.soap.fake.FakeListMember;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.source.soap.fake.FakeRequest;
import dev.longview.source.soap.fake.FakeStatusChange;
import dev.longview.source.soap.fake.FakeSubscriber;
import dev.longview.source.soap.fake.Fault;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.assertj.core.groups.Tuple;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests how a pull reads subscribers, lists, not-sent events and unsubscribes. The tests share a
 * history. Each has its own days, and its own range of ids for jobs, lists and subscribers.
 */
class PullObjectsTest {
  private static final List<String> SUBSCRIBER_TYPES =
      List.of("Subscriber", "SubscriberStatusEvent", "List", "ListSubscriber");
  private static final String EVENT_HEADER =
      "JobID,ListID,BatchID,SubscriberID,SubscriberKey,EventDate";
  private static final long SEND_LIST = 7;
  private static final long OWN_LIST = 9;

  @TempDir static Path directory;
  private static FakeMarketingCloud cloud;
  private static FakeAudience audience;
  private static TestHistory history;

  /** A midnight in Marketing Cloud's zone. */
  private static Instant startOfTest = Instant.parse("2024-01-01T06:00:00Z");

  private static long baseId;
  private int today;

  /** What the setup observed of the history's first pull, which lacked the subscribers' scope. */
  private static List<Notice> firstPullNotices;

  private static Instant earliestNotSentRequest;

  /** What it observed of the second pull, which received only one page of subscribers. */
  private static List<Notice> secondPullNotices;

  private static List<Map<String, Object>> subscribersAfterSecondPull;

  @BeforeAll
  static void openHistoryAndPullWithFaults() throws IOException {
    cloud = new FakeMarketingCloud();
    cloud.setPageSize(2);
    audience = cloud.getAudience();
    history =
        new TestHistory(directory, AccountFixtures.formatSettings(cloud.getUrl()))
            .setClock(getNoon(0));
    cloud.injectFault(
        Fault.NO_PERMISSION, 99, request -> SUBSCRIBER_TYPES.contains(request.objectType()));
    firstPullNotices = pullFromDay(-70).notices();
    earliestNotSentRequest =
        listRequests("NotSentEvent").stream()
            .map(FakeRequest::from)
            .min(Comparator.naturalOrder())
            .orElseThrow();
    cloud.resetFaultsAndRequests();
    for (int index = 1; index <= 3; index++) {
      putSubscriber(index, "Active", -20, null);
    }
    cloud.injectFault(
        Fault.ERROR_STATUS,
        1,
        request -> request.objectType().equals("Subscriber") && request.isContinuation());
    secondPullNotices = pullFromDay(0).notices();
    subscribersAfterSecondPull = history.queryRows("subscribers");
  }

  @AfterAll
  static void closeHistory() {
    history.close();
    cloud.close();
  }

  @BeforeEach
  void advanceClockAndIds() {
    startOfTest = startOfTest.plus(30, DAYS);
    baseId += 1000;
    advanceToDay(0);
  }

  @Test
  void reportsScopeThatWasNeverGrantedInOneNote() {
    assertThat(firstPullNotices)
        .singleElement()
        .satisfies(notice -> {
          assertThat(notice.level()).isEqualTo(Notice.Level.NOTE);
          assertThat(notice.formatMessage())
              .contains(
                  "status_changes, list_subscribers, subscribers", "List and Subscribers: Read");
        });
  }

  @Test
  void storesNoSubscriberOfIncompleteFirstRead() {
    assertThat(subscribersAfterSecondPull).isEmpty();
    assertThat(secondPullNotices)
        .singleElement()
        .satisfies(notice -> {
          assertThat(notice.level()).isEqualTo(Notice.Level.WARNING);
          assertThat(notice.formatMessage()).contains("the table subscribers", "Bad request");
        });
  }

  @Test
  void requestsAtMostTwoMonthsOfNotSentEvents() {
    assertThat(earliestNotSentRequest).isEqualTo(Instant.parse("2023-11-04T06:00:00Z"));
  }

  @Test
  void readsOnlyChangedSubscribersBetweenWeeklyFullReads() {
    for (int index = 1; index <= 4; index++) {
      putSubscriber(index, index == 2 ? "Unsubscribed" : "Active", -20, null);
    }
    pull();

    // Subscriber 1 has only a status change, 2 only a modified list row, 3 neither, and 5 is new.
    putSubscriber(1, "Held", -20, null);
    audience.addStatusChange(new FakeStatusChange(baseId + 1, getNoon(1), "normal", "held", null));
    putSubscriber(2, "Active", -20, getNoon(1));
    putSubscriber(3, "Bounced", -20, null);
    putSubscriber(5, "Active", 1, null);
    advanceToDay(2);
    pull();

    assertThat(listRequests("Subscriber"))
        .isNotEmpty()
        .allMatch(request -> request.filterProperties().contains("SubscriberKey"));
    assertThat(listRequests("ListSubscriber"))
        .isNotEmpty()
        .allMatch(request -> request.from().isAfter(getNoon(-2)));
    assertThat(queryRows("subscribers", "SubscriberID"))
        .extracting(row -> row.get("Status"))
        .containsExactly("held", "active", "active", "active", "active");
    assertThat(queryRows("subscribers", "SubscriberID"))
        .allMatch(row -> row.get("DateUnsubscribed") == null);
    assertThat(queryRows("status_changes", "SubscriberID"))
        .extracting("EventDate", "PreviousStatus", "CurrentStatus")
        .containsExactly(tuple(getNoon(1), "active", "held"));

    advanceToDay(7);
    pull();
    assertThat(queryRows("subscribers", "SubscriberID").get(2)).containsEntry("Status", "bounced");
  }

  @Test
  void readsAllSubscribersIfChangedKeyIsNotValidInXml() {
    pull();
    audience.putMember(
        new FakeListMember(1, FakeEvent.PARENT_UNIT, "escape\033", "Active", getNoon(1), null));
    cloud.addEvents(createSend(1).withKey("escape\033").toOpenEvent(getNoon(1)));
    advanceToDay(2);

    List<Notice> notices = pull().notices();

    assertThat(listRequests("Subscriber"))
        .isNotEmpty()
        .allMatch(request -> request.filterProperties().isEmpty());
    assertThat(queryRows("opens", "JobID")).hasSize(1);
    assertThat(notices)
        .extracting(Notice::text)
        .filteredOn(text -> text.contains("negative id") || text.contains("provisional"))
        .hasSize(1);
  }

  @Test
  void storesMembersWithListNamesAndKeepsColumnsOfFile() throws IOException {
    long childList = baseId + 1;
    audience.putList(new FakeList(childList, 201, "Offers & news"));
    audience.putMember(
        new FakeListMember(childList, 201, getKey(1), "Unsubscribed", getNoon(-9), getNoon(-5)));
    putSubscriber(1, "Active", -20, null);
    loadFile(
        "ListSubscribers.csv",
        "ListID,SubscriberKey,SubscriberID,Status,AddMethod,ListName",
        "%d,%s,%d,active,API,Old"
            .formatted(childList, getKey(1).toUpperCase(Locale.ROOT), baseId + 1));

    pull();

    assertThat(history.queryRows("list_subscribers"))
        .filteredOn(row -> getKey(1).equals(row.get("SubscriberKey")))
        .extracting(
            row -> row.get("ListName"),
            row -> row.get("Status"),
            row -> row.get("DateUnsubscribed"),
            row -> row.get("AddMethod"))
        .containsExactlyInAnyOrder(
            tuple("All Subscribers", "active", null, null),
            tuple("Offers & news", "unsubscribed", getNoon(-5), "API"));
  }

  @Test
  void keepsReasonOfNotSentEventInEitherOrder() throws IOException {
    Instant time = getNoon(-1).plusSeconds(42);
    String header = EVENT_HEADER + ",Reason";
    loadFile("NotSent.csv", header, formatEvent(1, SEND_LIST, time) + ",Held");
    for (int index = 1; index <= 3; index++) {
      cloud.addEvents(FakeEvent.createSentEvent(baseId, baseId + index, time).toNotSentEvent());
    }
    pull();
    loadFile("NotSent.csv", header, formatEvent(2, SEND_LIST, time) + ",Unsubscribed Master");

    assertThat(pull().value().load().getCounts("not_sent"))
        .extracting(Counts::duplicate, Counts::inserted, Counts::updated)
        .containsExactly(3L, 0L, 0L);
    assertThat(queryRows("not_sent", "SubscriberID"))
        .extracting(row -> row.get("Reason"), row -> row.get("EventDate"))
        .containsExactly(
            tuple("Held", time), tuple("Unsubscribed Master", time), tuple(null, getNoon(-1)));
  }

  @Test
  void mergesNotSentEventWhoseTimeApiRoundsUp() throws IOException {
    Instant nextMinute = getNoon(-1).plusSeconds(60);
    Instant time = nextMinute.minusSeconds(30);
    Instant earlierTime = time.minusSeconds(1);
    String header = EVENT_HEADER + ",Reason";
    // The times of subscriber 3 are too far apart, and the file has both events of subscriber 4.
    loadFile(
        "NotSent.csv",
        header,
        formatEvent(1, SEND_LIST, time) + ",Held",
        formatEvent(3, SEND_LIST, earlierTime) + ",Held",
        formatEvent(4, SEND_LIST, time) + ",Held",
        formatEvent(4, SEND_LIST, nextMinute) + ",Held");
    for (int index = 1; index <= 4; index++) {
      cloud.addEvents(
          FakeEvent.createSentEvent(baseId, baseId + index, nextMinute).toNotSentEvent());
    }
    pull();
    loadFile("NotSent.csv", header, formatEvent(2, SEND_LIST, time) + ",Held");

    assertThat(queryRows("not_sent", "SubscriberID"))
        .extracting(
            row -> (Long) row.get("SubscriberID") - baseId,
            row -> row.get("EventDate"),
            row -> row.get("AccountID"))
        .containsExactlyInAnyOrder(
            tuple(1L, time, FakeEvent.PARENT_UNIT), tuple(2L, time, FakeEvent.PARENT_UNIT),
            tuple(3L, earlierTime, null), tuple(3L, nextMinute, FakeEvent.PARENT_UNIT),
            tuple(4L, time, null), tuple(4L, nextMinute, FakeEvent.PARENT_UNIT));
  }

  @Test
  void namesMissingScopeInStatusAndCatchesUpOnceItIsGranted() {
    putSubscriber(1, "Active", -20, null);
    pull();
    putSubscriber(1, "Unsubscribed", -20, getNoon(1));
    audience.addStatusChange(
        new FakeStatusChange(baseId + 1, getNoon(1), "normal", "unsub", "Too many emails"));
    FakeEvent send = FakeEvent.createSentEvent(baseId, baseId + 2, getNoon(1));
    cloud.addEvents(
        send, FakeEvent.createSentEvent(baseId, baseId + 1, getNoon(1)).toNotSentEvent());
    advanceToDay(5);
    cloud.disableProperty("Send", "IsAlwaysOn");
    cloud.injectFault(
        Fault.NO_PERMISSION,
        999,
        request ->
            SUBSCRIBER_TYPES.contains(request.objectType())
                || request.objectType().equals("NotSentEvent"));
    Puller puller = new Puller(history.getRuntime(), Progress.NONE);

    puller.pullOnSchedule();

    assertThat(queryRows("sent", "JobID")).hasSize(1);
    assertThat(
            WriteOperation.listAll(history.getRuntime().getReadModel().getMetadataStore())
                .getLast()
                .windows())
        .extracting(WriteOperation.Window::table)
        .containsOnly("jobs", "sent", "opens", "clicks", "bounces", "unsubscribes");
    assertThat(readStatusText())
        .contains(
            "table not_sent",
            "Tracking Events: Read",
            "list_subscribers, subscribers",
            "List and Subscribers: Read",
            "IsAlwaysOn of Send");

    advanceToDay(6);
    cloud.injectFault(Fault.NO_PERMISSION, 999, FakeRequest::isForEvents);
    assertThatThrownBy(puller::pullOnSchedule).hasMessageContaining("Tracking Events: Read");
    assertThat(readStatusText())
        .containsPattern(
            "The latest pull, load \\d+, failed.*for SentEvent. Give the package the scope");

    advanceToDay(6);
    puller.pullOnSchedule();
    assertThat(readStatusText()).doesNotContain("scope", "IsAlwaysOn");
    assertThat(queryRows("subscribers", "SubscriberID"))
        .extracting("Status")
        .containsExactly("unsubscribed");
    assertThat(queryRows("status_changes", "SubscriberID"))
        .extracting("ReasonUnsub")
        .containsExactly("Too many emails");
    assertThat(queryRows("not_sent", "JobID")).hasSize(1);
  }

  @Test
  void storesUnsubscribeOnceWhicheverListEachRouteGives() throws IOException {
    Instant time = getNoon(-1);
    for (int index = 1; index <= 8; index++) {
      cloud.addEvents(
          createSend(index), createSend(index).toUnsubscribeEvent(time.plusMillis(300), OWN_LIST));
    }
    cloud.addEvents(createSend(8).toUnsubscribeEvent(time.plusMillis(400), OWN_LIST + 1));
    String header = EVENT_HEADER + ",Domain";
    // Subscribers 1 and 2 are in a file before the pull, and 3 and 4 after it.
    loadFile(
        "Unsubscribes.csv",
        header,
        formatEvent(1, SEND_LIST, time) + ",a.example",
        formatEvent(2, OWN_LIST, time) + ",a.example");
    // Subscriber 5 was pulled by format 1. Subscriber 6 has two lists in files.
    storeAsFormat1Pull(5, time);
    loadFile("Unsubscribes.csv", header, formatEvent(6, SEND_LIST, time) + ",a.example");
    pull();
    long fileLoadId =
        loadFile(
            "Unsubscribes.csv",
            header,
            formatEvent(3, SEND_LIST, time) + ",a.example",
            formatEvent(4, OWN_LIST, time) + ",a.example",
            formatEvent(5, OWN_LIST, time) + ",a.example",
            formatEvent(6, OWN_LIST, time) + ",");

    List<Tuple> expected =
        List.of(
            tuple(1L, SEND_LIST, "a.example"),
            tuple(2L, OWN_LIST, "a.example"),
            tuple(3L, SEND_LIST, "a.example"),
            tuple(4L, OWN_LIST, "a.example"),
            tuple(5L, OWN_LIST, "a.example"),
            tuple(6L, SEND_LIST, "a.example"),
            tuple(6L, OWN_LIST, null),
            tuple(7L, OWN_LIST, null),
            tuple(8L, OWN_LIST, null),
            tuple(8L, OWN_LIST + 1, null));
    assertThat(listUnsubscribes()).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(queryRows("unsubscribes", "JobID"))
        .filteredOn(row -> !row.get("SubscriberID").equals(baseId + 6))
        .extracting("AccountID")
        .containsOnly(FakeEvent.PARENT_UNIT);

    history.run("undo", Long.toString(fileLoadId), "--confirm").expectStatus(0);
    assertThat(listUnsubscribes())
        .hasSize(expected.size() - 1)
        .contains(tuple(3L, OWN_LIST, null), tuple(5L, SEND_LIST, null));

    Map<TopicPartition, Long> endOffsets = history.getHistoryEndOffsets();
    pull();
    assertThat(history.getHistoryEndOffsets()).isEqualTo(endOffsets);
  }

  @Test
  void keepsEachListThatSubscriberLeftInOneSecond() throws IOException {
    Instant time = getNoon(-1);
    String header = EVENT_HEADER + ",Domain";
    for (int index = 1; index <= 5; index++) {
      long firstList = index <= 3 ? SEND_LIST : OWN_LIST + 1;
      cloud.addEvents(
          createSend(index),
          createSend(index).toUnsubscribeEvent(time, firstList),
          createSend(index).toUnsubscribeEvent(time, OWN_LIST));
    }
    // The data view has one row for both lists. Subscriber 3 is in no file, and 6 in no pull.
    loadFile(
        "Unsubscribes.csv",
        header,
        formatEvent(1, SEND_LIST, time) + ",a.example",
        formatEvent(4, SEND_LIST, time) + ",a.example",
        formatEvent(6, SEND_LIST, time) + ",a.example",
        formatEvent(6, OWN_LIST, time) + ",a.example");
    pull();
    // A pick-up commits no version, so the second one examines the rows of the first again.
    for (int index : List.of(5, 2)) {
      Path file =
          Files.write(
              directory.resolve("Unsubscribes.csv"),
              List.of(header, formatEvent(index, SEND_LIST, time) + ",a.example"));
      new FileLoader(history.getRuntime(), Progress.NONE)
          .load(
              WriteOperation.PICK_UP,
              FileRequest.of(List.of(InputFile.of(file)), ReadOptions.NONE));
    }
    List<Tuple> expected =
        List.of(
            tuple(1L, SEND_LIST, "a.example"), tuple(1L, OWN_LIST, null),
            tuple(2L, SEND_LIST, "a.example"), tuple(2L, OWN_LIST, null),
            tuple(3L, SEND_LIST, null), tuple(3L, OWN_LIST, null),
            tuple(4L, SEND_LIST, "a.example"), tuple(4L, OWN_LIST + 1, null),
            tuple(5L, SEND_LIST, "a.example"), tuple(5L, OWN_LIST + 1, null),
            tuple(6L, SEND_LIST, "a.example"), tuple(6L, OWN_LIST, "a.example"));
    assertThat(listUnsubscribes()).containsExactlyInAnyOrderElementsOf(expected);

    pull();
    assertThat(listUnsubscribes()).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void keepsPulledUnsubscribeThatFileAlsoHas() throws IOException {
    Instant time = getNoon(-1);
    for (int index = 1; index <= 5; index++) {
      cloud.addEvents(createSend(index), createSend(index).toUnsubscribeEvent(time, OWN_LIST));
    }
    cloud.addEvents(createSend(4).toUnsubscribeEvent(time, OWN_LIST + 1));
    // The pull updates the row of subscriber 3. The repeat of subscriber 2 changes nothing.
    loadFile("Unsubscribes.csv", EVENT_HEADER, formatEvent(3, OWN_LIST, time));
    pull();
    pull();
    loadFile("Unsubscribes.csv", EVENT_HEADER, formatEvent(2, OWN_LIST, time));

    loadFile(
        "Unsubscribes.csv",
        EVENT_HEADER,
        formatEvent(1, OWN_LIST, time),
        formatEvent(1, SEND_LIST, time),
        formatEvent(2, SEND_LIST, time),
        formatEvent(3, SEND_LIST, time),
        formatEvent(4, OWN_LIST, time),
        formatEvent(4, SEND_LIST, time),
        formatEvent(5, SEND_LIST, time));

    // Only a list that no file has is replaced: the second of subscriber 4, and that of 5.
    assertThat(listUnsubscribes())
        .containsExactlyInAnyOrder(
            tuple(1L, OWN_LIST, null),
            tuple(1L, SEND_LIST, null),
            tuple(2L, OWN_LIST, null),
            tuple(2L, SEND_LIST, null),
            tuple(3L, OWN_LIST, null),
            tuple(3L, SEND_LIST, null),
            tuple(4L, OWN_LIST, null),
            tuple(4L, SEND_LIST, null),
            tuple(5L, SEND_LIST, null));
  }

  @Test
  void mergesFormat1UnsubscribeWhoseSendIsNotStored() throws IOException {
    storeAsFormat1Pull(1, getNoon(-1));

    loadFile("Unsubscribes.csv", EVENT_HEADER, formatEvent(1, OWN_LIST, getNoon(-1)));

    assertThat(listUnsubscribes()).containsExactly(tuple(1L, OWN_LIST, null));
  }

  /** A pull of format 1 stored the ids of the send as if the API had supplied them. */
  private static void storeAsFormat1Pull(int index, Instant time) {
    Row row =
        history
            .createRow("unsubscribes")
            .with("JobID", baseId)
            .with("ListID", SEND_LIST)
            .with("BatchID", 1L)
            .with("SubscriberID", baseId + index)
            .with("SubscriberKey", getKey(index))
            .with("EventDate", time)
            .with("AccountID", FakeEvent.PARENT_UNIT);
    new Loader(history.getRuntime(), Progress.NONE)
        .run(WriteOperation.PULL, loadWriter -> loadWriter.accept(row));
  }

  private static List<Tuple> listUnsubscribes() {
    return queryRows("unsubscribes", "JobID").stream()
        .map(row ->
            tuple((Long) row.get("SubscriberID") - baseId, row.get("ListID"), row.get("Domain")))
        .toList();
  }

  private void advanceToDay(int day) {
    today = day;
    history.setClock(getNoon(day).plusSeconds(60));
    cloud.resetFaultsAndRequests();
  }

  private OperationResult<PullResult> pull() {
    return pullFromDay(today - 3);
  }

  private static OperationResult<PullResult> pullFromDay(int day) {
    OperationResult<PullResult> result =
        history
            .getLongview()
            .getPullService()
            .pull(LocalDate.ofInstant(getNoon(day), ZoneOffset.UTC), Progress.NONE);
    assertThat(result.status()).isEqualTo(OperationResult.Status.OK);
    return result;
  }

  private static String readStatusText() {
    return history.run("status", "--format=json").parseJson().toString();
  }

  private static void putSubscriber(
      int index, String status, int createdDay, @Nullable Instant modifiedAt) {
    Instant unsubscribedAt = status.equals("Unsubscribed") ? getNoon(-1) : null;
    audience.putSubscriber(
        new FakeSubscriber(baseId + index, status, getNoon(createdDay), unsubscribedAt),
        modifiedAt);
  }

  private static FakeEvent createSend(int index) {
    return FakeEvent.createSentEvent(baseId, baseId + index, getNoon(-2));
  }

  private static String formatEvent(int index, long listId, Instant time) {
    return "%d,%d,1,%d,%s,%s".formatted(baseId, listId, baseId + index, getKey(index), time);
  }

  /** Returns the id of the load. */
  private static long loadFile(String name, String... lines) throws IOException {
    history
        .run("load", Files.write(directory.resolve(name), List.of(lines)).toString())
        .expectStatus(0);
    return WriteOperation.getLastId(history.getRuntime().getReadModel().getMetadataStore());
  }

  /** Returns the current test's rows, in the order of {@code idColumn}. */
  private static List<Map<String, Object>> queryRows(String table, String idColumn) {
    return history.queryRows(table).stream()
        .filter(row -> (Long) row.get(idColumn) / 1000 == baseId / 1000)
        .sorted(Comparator.comparing(row -> (Long) row.get(idColumn)))
        .toList();
  }

  private static List<FakeRequest> listRequests(String objectType) {
    return cloud.getRequests().stream()
        .filter(request -> request.objectType().equals(objectType))
        .toList();
  }

  private static String getKey(int index) {
    return "Member-" + (baseId + index);
  }

  private static Instant getNoon(int day) {
    return startOfTest.plus(day, DAYS).plus(Duration.ofHours(12));
  }
}
