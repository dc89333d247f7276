package dev.longview.source.soap;

import static dev.longview.source.soap.fake.FakeMarketingCloud.CLIENT_ID;
import static dev.longview.source.soap.fake.FakeMarketingCloud.CLIENT_SECRET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.LongviewException;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.source.soap.fake.FakeEvent;
import dev.longview.source.soap.fake.FakeJob;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import dev.longview.source.soap.fake.FakeRequest;
import dev.longview.source.soap.fake.FakeStatusChange;
import dev.longview.source.soap.fake.Fault;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class SoapClientTest {
  private static final Instant START = Instant.parse("2026-03-01T06:00:00Z");
  private static final Query.Window DAY_WINDOW = createWindow(EventType.SENT, 1);

  private FakeMarketingCloud server;
  private final List<Row> rows = new ArrayList<>();
  private final List<Query> completedQueries = new ArrayList<>();
  private String secret = CLIENT_SECRET;
  private List<Long> businessUnits = List.of();
  private Duration timeout = Duration.ofMinutes(1);
  private Duration retryDelay = Duration.ofMillis(1);

  @BeforeEach
  void startServerWithTenSentEvents() throws IOException {
    server = new FakeMarketingCloud();
    server.setPageSize(3);
    for (int subscriberId = 1; subscriberId <= 10; subscriberId++) {
      server.addEvents(
          FakeEvent.createSentEvent(
              1, subscriberId, START.plus(Duration.ofHours(2L * subscriberId))));
    }
  }

  @AfterEach
  void stopServer() {
    server.close();
  }

  @Test
  void readsAllPagesWithOneToken() {
    runQuery(DAY_WINDOW);

    assertThat(listRetrievedSubscriberIds())
        .containsExactlyInAnyOrderElementsOf(listAllSubscriberIds());
    assertThat(completedQueries).containsExactly(DAY_WINDOW);
    assertThat(server.getRequests()).hasSize(4);
    assertThat(server.getTokenRequests()).hasSize(1);
    assertThat(server.getTokenRequests().getFirst().path("account_id").asLong()).isEqualTo(100);
  }

  @Test
  void mapsEachEventTypeToItsColumns() {
    Instant eventTime = START.plusMillis(1250);
    FakeEvent send = FakeEvent.createSentEvent(5_000_000_000L, 9, eventTime).withKey("é&<k>");
    server.addEvents(
        send.toClickEvent(eventTime, "https://shop.example/?a=1&b=2"),
        send.toBounceEvent(eventTime, "550"));

    runQuery(createWindow(EventType.CLICK, 1));
    runQuery(createWindow(EventType.BOUNCE, 1));

    assertThat(rows.getFirst().toMap())
        .isEqualTo(
            Map.of(
                "JobID",
                5_000_000_000L,
                "BatchID",
                1L,
                "EventDate",
                eventTime,
                "SubscriberKey",
                "é&<k>",
                "AccountID",
                100L,
                "URL",
                "https://shop.example/?a=1&b=2"));
    assertThat(rows.get(1).toMap())
        .containsEntry("SMTPCode", 550L)
        .containsEntry("BounceCategory", "Hard bounce")
        .containsEntry("SMTPBounceReason", "No such user");
  }

  @Test
  void mapsJobsAndLeavesMissingPropertiesAbsent() {
    server.putJob(
        FakeJob.createCompletedJob(1, START.minusSeconds(1), 40)
            .withModifiedAt(START)
            .withProperty("Subject", "Sale")
            .withProperty("UniqueOpens", 0)
            .withProperty("SentDate", "0001-01-01T00:00:00"));

    runQuery(new Query.Jobs(Query.JobDate.SCHEDULED, START, DAY_WINDOW.to()));
    assertThat(rows).isEmpty();
    runQuery(new Query.Jobs(Query.JobDate.MODIFIED, START, DAY_WINDOW.to()));

    assertThat(rows.getFirst().toMap())
        .isEqualTo(
            Map.of(
                "JobID",
                1L,
                "AccountID",
                100L,
                "EmailName",
                "Email 1",
                "EmailSubject",
                "Sale",
                "SchedTime",
                START.minusSeconds(1),
                "CreatedDate",
                START.minusSeconds(1),
                "JobStatus",
                "Complete",
                "IsAlwaysOn",
                false,
                "NumberSent",
                40L,
                "UniqueOpens",
                0L));
    assertThat(List.of("DeliveredTime", "FromName"))
        .allMatch(column -> rows.getFirst().isAbsent(BuiltInTables.JOBS.indexOf(column)));
  }

  @Test
  void mapsStatusChangePairsToDataViewStatuses() {
    Instant afternoon = START.plus(Duration.ofHours(13));
    server
        .getAudience()
        .addStatusChange(
            new FakeStatusChange(4, afternoon, "normal", "Unsub", "Spam complaint from a.example"));
    server.getAudience().addStatusChange(new FakeStatusChange(5, START, "unsub", "held", null));
    server
        .getAudience()
        .addStatusChange(new FakeStatusChange(6, DAY_WINDOW.to(), "held", "normal", null));

    runQuery(new Query.StatusChanges(START, DAY_WINDOW.to()));

    assertThat(rows)
        .extracting(row -> List.copyOf(row.toMap().values()))
        .containsExactly(
            List.of(
                4L,
                afternoon,
                "unsubscribed",
                "active",
                "Member-4",
                "Spam complaint from a.example"),
            List.of(5L, START, "held", "unsubscribed", "Member-5"));
  }

  @Test
  void mapsUnsubscribedListUnlessItIsZero() {
    server.addEvents(
        FakeEvent.createSentEvent(1, 1, START).toUnsubscribeEvent(START, 9),
        FakeEvent.createSentEvent(1, 2, START).toUnsubscribeEvent(START, 0));

    runQuery(createWindow(EventType.UNSUBSCRIBE, 1));

    assertThat(rows)
        .extracting(row -> row.toMap().get("ListID"))
        .containsExactlyInAnyOrder(9L, null);
  }

  @Test
  void describesEachTypeOnceAndRequestsOnlyRetrievableProperties() {
    server.disableProperty("SentEvent", "SubscriberID");
    server.injectDescribeFault(Fault.TOKEN_EXPIRED, 1, _ -> true);
    server.injectDescribeFault(Fault.TRUNCATED, 1, _ -> true);
    SoapClient client = createClient();

    client.retrieve(
        DAY_WINDOW.split(Duration.ofHours(3)), page -> rows.addAll(page.rows()), _ -> {});

    assertThat(listRetrievedSubscriberIds()).hasSize(10).containsOnlyNulls();
    assertThat(server.getDescribeRequests()).hasSize(3);
    assertThat(client.listOmittedProperties())
        .isEqualTo(Map.of("SentEvent", List.of("SubscriberID")));
    assertThat(client.hasRecipientIds()).isFalse();
  }

  @Test
  void requestsAllPropertiesIfDescribeIsRefused() {
    server.injectDescribeFault(Fault.NO_PERMISSION, 99, _ -> true);

    runQuery(DAY_WINDOW);

    assertThat(listRetrievedSubscriberIds()).hasSameElementsAs(listAllSubscriberIds());
    assertThat(server.getDescribeRequests()).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "CLICK, ClickEvent, URL",
    "OPEN, OpenEvent, BatchID",
    "NOT_SENT, NotSentEvent, ListID"
  })
  void refusesTypeWhoseKeyPropertyIsNotRetrievable(
      EventType type, String objectType, String property) {
    server.disableProperty(objectType, property);

    assertThatThrownBy(() -> runQuery(createWindow(type, 1)))
        .isInstanceOf(RetrieveException.class)
        .hasMessageContaining("describes %s of %s as not retrievable", property, objectType);
    assertThat(server.getRequests()).isEmpty();
  }

  @Test
  void assignsBoundaryEventToExactlyOneWindow() {
    Instant midnight = DAY_WINDOW.to();
    server.addEvents(
        FakeEvent.createSentEvent(2, 11, midnight.minusMillis(1)),
        FakeEvent.createSentEvent(2, 12, midnight));

    runQuery(DAY_WINDOW);
    assertThat(listRetrievedSubscriberIds()).contains(11L).doesNotContain(12L);

    rows.clear();
    runQuery(new Query.Window(EventType.SENT, midnight, midnight.plusSeconds(60)));
    assertThat(listRetrievedSubscriberIds()).containsExactly(12L);
  }

  @ParameterizedTest
  @EnumSource(names = {"TOKEN_EXPIRED", "RATE_LIMITED"})
  void resumesPaginationAfterTokenExpiryOrThrottling(Fault fault) {
    server.injectFault(fault, 2, FakeRequest::isContinuation);

    runQuery(DAY_WINDOW);

    assertThat(listRetrievedSubscriberIds())
        .containsExactlyInAnyOrderElementsOf(listAllSubscriberIds());
    assertThat(server.getRequests()).hasSize(6);
    assertThat(server.getTokenRequests()).hasSize(fault == Fault.TOKEN_EXPIRED ? 3 : 1);
  }

  @ParameterizedTest
  @EnumSource(names = {"NO_REPLY", "STALLED", "TRUNCATED", "UNAVAILABLE"})
  void restartsQueryAfterLostPage(Fault fault) {
    timeout = Duration.ofSeconds(2);
    server.injectFault(fault, 1, FakeRequest::isContinuation);

    runQuery(DAY_WINDOW);

    assertThat(listRetrievedSubscriberIds())
        .hasSizeGreaterThan(10)
        .hasSameElementsAs(listAllSubscriberIds());
    assertThat(completedQueries).containsExactly(DAY_WINDOW);
  }

  @Test
  void splitsWindowInHalfAfterTimeout() {
    timeout = Duration.ofSeconds(2);
    server.injectFault(Fault.NO_REPLY, 99, r -> Duration.between(r.from(), r.to()).toHours() > 12);

    runQuery(DAY_WINDOW);

    assertThat(listRetrievedSubscriberIds()).hasSameElementsAs(listAllSubscriberIds());
  }

  @Test
  void splitsMultiPageWindowIntoDays() {
    runQuery(createWindow(EventType.SENT, 7));

    assertThat(listRetrievedSubscriberIds())
        .containsExactlyInAnyOrderElementsOf(listAllSubscriberIds());
    assertThat(server.getRequests())
        .filteredOn(FakeRequest::isContinuation)
        .hasSize(3)
        .allMatch(request -> request.to().isBefore(DAY_WINDOW.to()));
  }

  @Test
  void failsOnErrorStatusInHttp200AndRedactsToken() {
    server.injectFault(Fault.ERROR_STATUS, 1, FakeRequest::isContinuation);

    assertThatThrownBy(() -> runQuery(DAY_WINDOW))
        .isInstanceOf(LongviewException.class)
        .hasMessageContaining("Error: Bad request from [token]");
    assertThat(completedQueries).isEmpty();
  }

  @Test
  void reportsMissingScope() {
    server.injectFault(Fault.NO_PERMISSION, 1, request -> true);

    assertThatThrownBy(() -> runQuery(DAY_WINDOW)).hasMessageContaining("Tracking Events: Read");
    server.injectFault(Fault.NO_PERMISSION, 1, request -> true);
    assertThatThrownBy(
            () -> runQuery(new Query.Jobs(Query.JobDate.MODIFIED, START, DAY_WINDOW.to())))
        .hasMessageContainingAll("for Send", "Email: Read");
  }

  @Test
  void backsOffUntilRetriesAreExhausted() {
    retryDelay = Duration.ofMillis(20);
    server.injectFault(Fault.RATE_LIMITED, 99, request -> true);
    long start = System.nanoTime();

    assertThatThrownBy(() -> runQuery(DAY_WINDOW))
        .hasMessageContainingAll("Rate Limited", "lower sources.soap.requests");
    assertThat(server.getRequests()).hasSize(5);
    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .isGreaterThanOrEqualTo(Duration.ofMillis((20 + 40 + 80 + 160) * 3 / 4));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void honorsRetryAfterOfTokenEndpoint(int retryAfter) {
    server.throttleTokenRequests(1, retryAfter);
    long start = System.nanoTime();

    runQuery(DAY_WINDOW);

    assertThat(rows).hasSize(10);
    assertThat(server.getTokenRequests()).hasSize(2);
    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(retryAfter));
  }

  @Test
  void doesNotRetryInvalidCredentials() {
    secret = "wrong-secret";

    assertThatThrownBy(() ->
            createClient()
                .retrieve(DAY_WINDOW.split(Duration.ofHours(1)), page -> {}, completedQueries::add))
        .hasMessageContainingAll("refused the credentials", "180 days", "generate a staged secret")
        .hasMessageNotContaining(secret);
    assertThat(server.getTokenRequests()).hasSize(1);
  }

  @Test
  void readsChildUnitsUnlessUnitsAreConfigured() {
    server.addEvents(
        FakeEvent.createSentEvent(2, 11, START).withBusinessUnit(201),
        FakeEvent.createSentEvent(3, 12, START).withBusinessUnit(202));

    runQuery(DAY_WINDOW);
    assertThat(listRetrievedSubscriberIds()).hasSize(12);

    rows.clear();
    businessUnits = List.of(202L);
    runQuery(DAY_WINDOW);
    assertThat(listRetrievedSubscriberIds()).containsExactly(12L);
  }

  @Test
  void limitsConcurrentRequestsAcrossNestedRetrieveCalls() {
    server.blockUntilConcurrentRequests(3);
    server.setLatency(Duration.ofMillis(10));
    SoapClient client = createClient();
    List<Query> lookups =
        listAllSubscriberIds().stream()
            .<Query>map(id -> new Query.Sends(1, List.of("member-" + id)))
            .toList();

    client.retrieve(
        DAY_WINDOW.split(Duration.ofHours(3)),
        page -> {},
        window ->
            client.retrieve(lookups, page -> rows.addAll(page.rows()), completedQueries::add));

    assertThat(server.getMaxInFlight()).isEqualTo(3);
    assertThat(rows).hasSize(8 * 10);
  }

  @Test
  void sendsRequestsThatConformToWsdl() throws Exception {
    Wsdl wsdl = new Wsdl();
    for (EventType type : EventType.values()) {
      runQuery(createWindow(type, 1));
    }
    businessUnits = List.of(100L, 201L);
    runQuery(new Query.Sends(1, List.of("Member-1", "a&<b>")));
    runQuery(new Query.Sends(1, List.of("Member-1")));

    for (Query.JobDate date : Query.JobDate.values()) {
      runQuery(new Query.Jobs(date, START, DAY_WINDOW.to()));
    }
    runQuery(new Query.Subscribers());
    runQuery(new Query.SubscribersByKey(List.of("Member-1", "a&<b>")));
    runQuery(new Query.StatusChanges(START, DAY_WINDOW.to()));
    runQuery(new Query.Lists(true));
    runQuery(new Query.ListMembers(List.of(1L), false, null));
    for (Query.MemberDate date : Query.MemberDate.values()) {
      runQuery(
          new Query.ListMembers(
              List.of(2L, 3L), true, new Query.MemberChange(date, START, DAY_WINDOW.to())));
    }
    assertThat(server.getRequests()).hasSize(20);
    assertThat(server.getDescribeRequests()).hasSize(17);
    for (List<FakeRequest> requests : List.of(server.getRequests(), server.getDescribeRequests())) {
      for (FakeRequest request : requests) {
        wsdl.validate(request.xml());
      }
    }
    String invalidDescribe =
        server.getDescribeRequests().getFirst().xml().replace("DescribeRequests", "Requests");
    assertThatThrownBy(() -> wsdl.validate(invalidDescribe))
        .hasMessageContaining("DescribeRequests");
    String invalidXml = server.getRequests().getFirst().xml().replace(">between<", ">within<");
    assertThatThrownBy(() -> wsdl.validate(invalidXml)).hasMessageContaining("within");
  }

  private void runQuery(Query query) {
    createClient()
        .retrieve(List.of(query), page -> rows.addAll(page.rows()), completedQueries::add);
  }

  private SoapClient createClient() {
    ZoneId zone = ZoneOffset.ofHours(-6);
    return new SoapClient(
        new SoapSettings(
            server.getUrl(),
            CLIENT_ID,
            secret,
            100L,
            businessUnits,
            zone,
            3,
            timeout,
            4,
            retryDelay));
  }

  private List<Long> listRetrievedSubscriberIds() {
    return rows.stream().map(row -> (Long) row.toMap().get("SubscriberID")).toList();
  }

  private static List<Long> listAllSubscriberIds() {
    return LongStream.rangeClosed(1, 10).boxed().toList();
  }

  private static Query.Window createWindow(EventType type, int dayCount) {
    return new Query.Window(type, START, START.plus(Duration.ofDays(dayCount)));
  }
}
