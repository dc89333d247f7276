package dev.longview.service.query;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.Notice;
import dev.longview.common.errors.DataUnavailableException;
import dev.longview.config.Settings;
import dev.longview.service.OperationResult;
import dev.longview.service.output.Output;
import dev.longview.service.query.Population.GeneratedEvent;
import dev.longview.service.query.Population.Subscriber;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs each query of {@link QueryService} on a real history, and compares it with a reference
 * computation in plain Java over the generated events.
 */
class AnswersTest {
  private static final ZoneId ZONE = Settings.DEFAULT_ZONE;
  private static final LocalDate TODAY = LocalDate.ofInstant(Population.NOW, ZONE);
  private static final Population POPULATION = new Population();
  private static final List<GeneratedEvent> STORED_EVENTS = POPULATION.listStoredEvents();

  private static final InactiveSegmentRequest DEFAULT_REQUEST =
      InactiveSegmentRequest.createDefault(false);

  private static TestHistory history;
  private static QueryService service;
  private static SegmentRows segmentWithoutSubscribers;

  private record SegmentRows(InactiveSegment segment, List<Map<String, @Nullable Object>> rows) {}

  @BeforeAll
  static void loadHistory(@TempDir Path directory) {
    history = new TestHistory(directory, "").setClock(Population.NOW);
    service = history.getLongview().getQueryService();
    history.load(
        Stream.concat(POPULATION.createEventRows().stream(), POPULATION.createJobRows().stream())
            .toList());
    segmentWithoutSubscribers = querySegment(DEFAULT_REQUEST);
    history.load(POPULATION.createSubscriberRows());
    history.load(POPULATION.createSubscriberRows().subList(0, 50));
  }

  @AfterAll
  static void closeHistory() {
    history.close();
  }

  @Test
  void usesAllRecipientsAsBaseWithoutSubscribers() {
    assertMatchesReference(segmentWithoutSubscribers, List.of());
  }

  @Test
  void retainsSubscribersMissingFromLaterLoad() {
    assertThat(history.queryRows("subscribers")).hasSameSizeAs(POPULATION.subscribers);
    assertThat(listInactiveKeys(DEFAULT_REQUEST)).contains("long-gone");
  }

  @Test
  void countsOpenOrReopenInWindowAsActivity() {
    assertThat(listInactiveKeys(DEFAULT_REQUEST)).doesNotContain("eight-months", "reopener");
    assertThat(listInactiveKeys(DEFAULT_REQUEST.withMonths(6)))
        .contains("eight-months")
        .doesNotContain("reopener");
  }

  @Test
  void matchesReferenceForInactiveSegment() {
    for (InactiveSegmentRequest request :
        List.of(
            DEFAULT_REQUEST,
            DEFAULT_REQUEST.withMonths(5).withAt(TODAY.minusDays(75)),
            DEFAULT_REQUEST.withMonths(2).withClicksOnly(),
            DEFAULT_REQUEST.withMinSends(60).withMailableOnly())) {
      assertMatchesReference(querySegment(request), POPULATION.subscribers);
    }
  }

  @Test
  void mapsCommandOptionsToRequest() {
    LocalDate endDay = TODAY.minusDays(75);
    InactiveSegment segment =
        querySegment(
                DEFAULT_REQUEST
                    .withMonths(5)
                    .withAt(endDay)
                    .withClicksOnly()
                    .withMinSends(20)
                    .withMailableOnly())
            .segment();

    String commandLine =
        "inactive --format json --months 5 --clicks-only --min-sends 20 --mailable --at " + endDay;
    TestHistory.Result result = history.run(commandLine.split(" ")).expectStatus(0);

    assertThat(result.parseJson()).isNotEmpty().hasSize((int) segment.inactiveCount());
    assertThat(result.err().lines()).containsAll(segment.formatSummary());
    history.run("inactive", "--months", "0").expectStatus(2);
  }

  @Test
  void rejectsWindowLongerThanHistoryUnlessGapsAreAllowed() {
    TestHistory.Result refusal = history.run("inactive", "--months", "24").expectStatus(3);
    assertThat(refusal.out()).isEmpty();
    assertThat(refusal.err()).contains("Load 2024-11-01 to 2025-06-", "--allow-gaps");
    assertThatThrownBy(() -> querySegment(DEFAULT_REQUEST.withAt(TODAY.plusDays(9))))
        .isInstanceOf(DataUnavailableException.class);

    OperationResult<InactiveSegment> result =
        service.listInactiveSubscribers(
            InactiveSegmentRequest.createDefault(true).withMonths(24), Output.to(_ -> {}));
    assertThat(result.value().ignoredGaps())
        .extracting(gap -> gap.days().from())
        .containsOnly(TODAY.minusMonths(24));
    assertThat(result.notices())
        .anyMatch(notice ->
            notice.level() == Notice.Level.WARNING && notice.text().contains("may be wrong"));
  }

  @Test
  void listsEventsOfAllSubscriberIdsInTimeOrder() {
    List<Map<String, @Nullable Object>> timeline = queryTimeline("Member-10");
    List<GeneratedEvent> events =
        filterEvents(STORED_EVENTS, event -> event.person().equals("member-10"));

    assertThat(
            formatRows(timeline, "EventDate", "SubscriberID", "EmailName")
                .subList(1, timeline.size()))
        .containsExactlyInAnyOrderElementsOf(
            events.stream()
                .map(event -> formatLine(event.eventTime(), event.id(), getEmailName(event.job())))
                .toList());
    assertThat(formatRows(timeline, "EventDate")).isSorted();
    assertThat(formatRows(queryTimeline("reopener"), "event"))
        .containsExactly("join", "sent", "open", "reopen", "sent");
    assertThat(queryTimeline("nobody' OR '%'='%")).isEmpty();
  }

  @Test
  void includesEveryEventInEngagementView() {
    assertThat(
            formatRows(queryView("engagement"), "event", "SubscriberID", "JobID", "EventDate")
                .stream()
                .sorted()
                .toList())
        .isEqualTo(
            STORED_EVENTS.stream()
                .map(event ->
                    formatLine(
                        event.table().replaceAll("s$", ""),
                        event.id(),
                        event.job(),
                        event.eventTime()))
                .sorted()
                .toList());
  }

  @Test
  void matchesReferenceForSubscriberSummary() {
    List<String> expected = new ArrayList<>();
    for (Person person : listPeople(POPULATION.subscribers)) {
      List<GeneratedEvent> storedEvents =
          filterEvents(STORED_EVENTS, event -> event.person().equals(person.name()));
      expected.add(
          formatLine(
              person.name(),
              person.getMaxId(),
              countEvents(storedEvents, "sent"),
              countEvents(storedEvents, "opens"),
              countEvents(storedEvents, "clicks"),
              findLastEventTime(person.events(), "sent"),
              findLastEventTime(person.events(), "opens"),
              findLastEventTime(person.events(), "clicks"),
              person.formatFlags()));
    }
    String columns =
        "SubscriberKey SubscriberID sends opens clicks last_send last_open last_click unsubscribed bounced complained";
    assertThat(formatRows(queryView("subscriber_summary"), columns.split(" ")))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void matchesReferenceForSendSummary() {
    List<String> expected = new ArrayList<>();
    STORED_EVENTS.stream()
        .collect(groupingBy(GeneratedEvent::job))
        .forEach((job, events) -> {
          double sent = countEvents(events, "sent");
          long bounces = countDistinctEmails(events, "bounces");
          long delivered = (long) sent - bounces;
          long opens = countDistinctEmails(events, "opens");
          long clicks = countDistinctEmails(events, "clicks");
          long unsubscribes = countDistinctEmails(events, "unsubscribes");
          long complaints = countDistinctEmails(events, "complaints");
          expected.add(
              formatLine(
                  formatLine(
                      job,
                      getEmailName(job),
                      (long) sent,
                      delivered,
                      opens,
                      clicks,
                      bounces,
                      unsubscribes,
                      complaints),
                  formatLine(bounces / sent, 1.0 * opens / delivered, 1.0 * clicks / delivered),
                  formatLine(
                      1.0 * clicks / opens,
                      1.0 * unsubscribes / delivered,
                      1.0 * complaints / delivered)));
        });
    String columns =
        "JobID EmailName sent delivered unique_opens unique_clicks bounces unsubscribes complaints"
            + " bounces_per_sent opens_per_delivered clicks_per_delivered clicks_per_open"
            + " unsubscribes_per_delivered complaints_per_delivered";
    assertThat(formatRows(queryView("send_summary"), columns.split(" ")))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void matchesReferenceForScannerFlagsAndLinkSummary() {
    Map<List<Long>, List<GeneratedEvent>> byEmail =
        STORED_EVENTS.stream().collect(groupingBy(GeneratedEvent::getEmailId));
    List<GeneratedEvent> clicks = filterEvents(STORED_EVENTS, event -> event.isInTable("clicks"));
    List<GeneratedEvent> humanClicks =
        filterEvents(
            clicks, click -> !isScanner(click, requireNonNull(byEmail.get(click.getEmailId()))));
    assertThat(humanClicks).isNotEmpty().hasSizeLessThan(clicks.size());
    assertThat(
            formatRows(
                queryView("flagged_clicks WHERE NOT likely_scanner"),
                "SubscriberID",
                "EventDate",
                "URL"))
        .containsExactlyInAnyOrderElementsOf(
            humanClicks.stream()
                .map(event -> formatLine(event.id(), event.eventTime(), event.detail()))
                .toList());

    List<String> expected = new ArrayList<>();
    clicks.stream()
        .collect(groupingBy(click -> formatLine(click.job(), click.detail())))
        .forEach((link, linkClicks) -> {
          List<GeneratedEvent> humanLinkClicks = filterEvents(linkClicks, humanClicks::contains);
          expected.add(
              formatLine(
                  link,
                  linkClicks.size(),
                  countDistinctEmails(linkClicks, "clicks"),
                  linkClicks.size() - humanLinkClicks.size(),
                  countDistinctEmails(humanLinkClicks, "clicks")));
        });
    String columns =
        "JobID URL clicks unique_clicks likely_scanner_clicks unique_clicks_without_scanners";
    assertThat(formatRows(queryView("link_summary"), columns.split(" ")))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private static boolean isScanner(GeneratedEvent click, List<GeneratedEvent> emailEvents) {
    Instant sent = requireNonNull(findLastEventTime(emailEvents, "sent"));
    Stream<GeneratedEvent> nearbyClicks =
        emailEvents.stream()
            .filter(other -> other.isInTable("clicks"))
            .filter(other ->
                Duration.between(other.eventTime(), click.eventTime()).abs().toSeconds() <= 2);
    return !click.eventTime().isAfter(sent.plusSeconds(10))
        || nearbyClicks.map(GeneratedEvent::detail).distinct().count() >= 3;
  }

  private record Person(String name, List<GeneratedEvent> events, Optional<Subscriber> subscriber) {
    long getMaxId() {
      return LongStream.concat(
              events.stream().mapToLong(GeneratedEvent::id),
              subscriber.stream().mapToLong(Subscriber::id))
          .max()
          .orElseThrow();
    }

    String formatFlags() {
      String status = subscriber.map(Subscriber::status).orElse("");
      return formatLine(
          countEvents(events, "unsubscribes") > 0 || status.equals("unsubscribed"),
          events.stream().anyMatch(event -> "Hard bounce".equals(event.detail()))
              || status.equals("Held"),
          countEvents(events, "complaints") > 0);
    }
  }

  private static List<Person> listPeople(List<Subscriber> loadedSubscribers) {
    Map<String, List<GeneratedEvent>> events =
        POPULATION.events.stream().collect(groupingBy(GeneratedEvent::person));
    loadedSubscribers.forEach(subscriber -> events.putIfAbsent(subscriber.person(), List.of()));
    List<Person> people = new ArrayList<>();
    events.forEach((name, personEvents) ->
        people.add(
            new Person(
                name,
                personEvents,
                loadedSubscribers.stream().filter(s -> s.person().equals(name)).findAny())));
    return people;
  }

  private static void assertMatchesReference(
      SegmentRows actual, List<Subscriber> loadedSubscribers) {
    InactiveSegmentRequest request = actual.segment().request();
    LocalDate endDay = Objects.requireNonNullElse(request.at(), TODAY);
    Instant start = endDay.minusMonths(request.months()).atStartOfDay(ZONE).toInstant();
    Instant end = request.at() == null ? Instant.MAX : endDay.atStartOfDay(ZONE).toInstant();
    int baseCount = 0;
    List<String> expected = new ArrayList<>();
    for (Person person : listPeople(loadedSubscribers)) {
      List<GeneratedEvent> eventsBeforeEnd =
          filterEvents(person.events(), event -> event.eventTime().isBefore(end));
      List<GeneratedEvent> inWindow =
          filterEvents(eventsBeforeEnd, event -> !event.eventTime().isBefore(start));
      long sendCount = countEvents(inWindow, "sent");
      boolean inBase =
          loadedSubscribers.isEmpty()
              ? sendCount > 0
              : person
                  .subscriber()
                  .filter(s -> s.joined() == null || s.joined().isBefore(start))
                  .isPresent();
      if (!inBase
          || sendCount < request.minSends()
          || (request.mailableOnly() && person.formatFlags().contains("true"))) {
        continue;
      }
      baseCount++;
      if (countEvents(inWindow, "clicks") == 0
          && (request.clicksOnly() || countEvents(inWindow, "opens") == 0)) {
        Instant firstSend =
            filterEvents(eventsBeforeEnd, event -> event.isInTable("sent")).stream()
                .map(GeneratedEvent::eventTime)
                .min(Comparator.naturalOrder())
                .orElse(null);
        expected.add(
            formatLine(
                person.name(),
                person.getMaxId(),
                firstSend,
                findLastEventTime(eventsBeforeEnd, "sent"),
                sendCount,
                findLastEventTime(eventsBeforeEnd, "opens"),
                findLastEventTime(eventsBeforeEnd, "clicks"),
                person.formatFlags()));
      }
    }

    String columns =
        "SubscriberKey SubscriberID FirstSend LastSend SendsInWindow LastOpen LastClick Unsubscribed Bounced Complained";
    assertThat(formatRows(actual.rows(), columns.split(" ")))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(expected);
    assertThat(actual.segment().inactiveCount()).isEqualTo(expected.size());
    assertThat(actual.segment().baseCount()).isEqualTo(baseCount);
  }

  private static SegmentRows querySegment(InactiveSegmentRequest request) {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    return new SegmentRows(
        service.listInactiveSubscribers(request, Output.to(rows::add)).value(), rows);
  }

  private static List<String> listInactiveKeys(InactiveSegmentRequest request) {
    return formatRows(querySegment(request).rows(), "SubscriberKey");
  }

  private static List<Map<String, @Nullable Object>> queryTimeline(String subscriberKey) {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    service.listSubscriberEvents(subscriberKey, Output.to(rows::add));
    return rows;
  }

  private static List<Map<String, @Nullable Object>> queryView(String view) {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    service.runSql(SqlRequest.of("SELECT * FROM " + view), Output.to(rows::add));
    return rows;
  }

  private static List<String> formatRows(
      List<Map<String, @Nullable Object>> rows, String... columns) {
    assertThat(rows.getFirst()).containsKeys(columns);
    return rows.stream()
        .map(row -> formatLine(Stream.of(columns).map(row::get).toArray()))
        .toList();
  }

  private static String formatLine(@Nullable Object... values) {
    return Stream.of(values)
        .map(String::valueOf)
        .collect(Collectors.joining(" "))
        .toLowerCase(Locale.ROOT);
  }

  private static @Nullable String getEmailName(long job) {
    return job == 0 ? null : "Email " + job;
  }

  private static List<GeneratedEvent> filterEvents(
      List<GeneratedEvent> events, Predicate<GeneratedEvent> predicate) {
    return events.stream().filter(predicate).toList();
  }

  private static long countEvents(List<GeneratedEvent> events, String table) {
    return events.stream().filter(event -> event.isInTable(table)).count();
  }

  private static long countDistinctEmails(List<GeneratedEvent> events, String table) {
    return events.stream()
        .filter(event -> event.isInTable(table))
        .map(GeneratedEvent::getEmailId)
        .distinct()
        .count();
  }

  private static @Nullable Instant findLastEventTime(List<GeneratedEvent> events, String table) {
    return events.stream()
        .filter(event -> event.isInTable(table))
        .map(GeneratedEvent::eventTime)
        .max(Comparator.naturalOrder())
        .orElse(null);
  }
}
