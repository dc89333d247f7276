package dev.longview.service.query;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.longview.schema.table.Row;
import dev.longview.service.output.Output;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compares repeat opens, business units, rejoins, unknown bounces and missing sends with a
 * computation in plain Java.
 */
class SegmentAndViewsTest {
  private static final Instant NOW = Instant.parse("2026-11-01T00:00:00Z");
  private static final long PARENT_UNIT = 7000;
  private static final long CHILD_UNIT = 7001;
  private static final long PARTLY_LOADED_JOB = 3;
  private static final int PERSON_COUNT = 80;
  private static final long REJOINED_PERSON = 900;
  private static final InactiveSegmentRequest REQUEST =
      InactiveSegmentRequest.createDefault(true).withMonths(2);
  private static final List<Event> EVENTS = generateEvents();

  private static TestHistory history;

  /** Odd jobs belong to the child unit. */
  private record Event(String table, long job, long person, Instant time) {
    long getUnit() {
      return job % 2 == 0 ? PARENT_UNIT : CHILD_UNIT;
    }

    Row toRow() {
      return history
          .createRow(table)
          .with("JobID", job)
          .with("ListID", table.equals("unsubscribes") ? 99L : 1L)
          .with("BatchID", 1L)
          .with("SubscriberID", person)
          .with("SubscriberKey", "p" + person)
          .with("EventDate", time)
          .with("AccountID", PARENT_UNIT)
          .with("OYBAccountID", getUnit() == CHILD_UNIT ? CHILD_UNIT : null);
    }
  }

  @BeforeAll
  static void loadHistory(@TempDir Path directory) {
    history = new TestHistory(directory, "zone: UTC").setClock(NOW);
    List<Row> rows = new ArrayList<>(EVENTS.stream().map(Event::toRow).toList());
    for (long person = 1; person <= PERSON_COUNT; person++) {
      rows.add(createSubscriber(person, person, 900));
    }
    rows.add(createSubscriber(REJOINED_PERSON, REJOINED_PERSON, 900));
    rows.add(createSubscriber(REJOINED_PERSON + 1, REJOINED_PERSON, 1));
    rows.add(createBounce(1));
    rows.add(createBounce(2).with("BounceCategory", "Unknown bounce"));
    rows.add(createBounce(3).with("BounceCategoryID", 1L));
    rows.add(createBounce(4).with("BounceCategory", "Soft bounce"));
    rows.add(createBounce(5).with("BounceType", "HardBounce"));
    rows.add(createBounce(6).with("IsFalseBounce", true));
    history.load(rows);
  }

  @AfterAll
  static void closeHistory() {
    history.close();
  }

  @Test
  void countsEveryRepeatOpenInPastWindow() {
    LocalDate at = LocalDate.parse("2026-06-01");
    Set<String> expected = computeInactiveKeys(at, _ -> true);
    assertThat(queryInactiveKeys(REQUEST.withAt(at)))
        .contains("p" + REJOINED_PERSON)
        .filteredOn(key -> !key.equals("p" + REJOINED_PERSON))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void computesSegmentFromEventsOfOneBusinessUnit() {
    LocalDate today = LocalDate.ofInstant(NOW, ZoneOffset.UTC);
    for (long unit : List.of(PARENT_UNIT, CHILD_UNIT)) {
      assertThat(queryInactiveKeys(REQUEST.withBusinessUnit(unit)))
          .containsExactlyInAnyOrderElementsOf(
              computeInactiveKeys(today, event -> event.getUnit() == unit));
    }
    assertThat(
            history
                .run(
                    "inactive --months 2 --allow-gaps --format json --business-unit 7001"
                        .split(" "))
                .expectStatus(0)
                .parseJson()
                .findValuesAsText("SubscriberKey"))
        .isEqualTo(queryInactiveKeys(REQUEST.withBusinessUnit(CHILD_UNIT)));
  }

  @Test
  void excludesContactWhoJoinedAgainInWindow() {
    assertThat(queryInactiveKeys(REQUEST))
        .doesNotContain("p" + REJOINED_PERSON)
        .containsExactlyInAnyOrderElementsOf(
            computeInactiveKeys(LocalDate.ofInstant(NOW, ZoneOffset.UTC), _ -> true));
  }

  @Test
  void reportsBouncesOfUnknownCategoryWithoutExcludingThem() {
    assertThat(queryRows("FROM subscriber_summary WHERE bounced OR unknown_bounce"))
        .extracting("SubscriberKey", "bounced", "unknown_bounce")
        .containsExactlyInAnyOrder(
            tuple("p1", false, true),
            tuple("p2", false, true),
            tuple("p3", true, false),
            tuple("p5", true, false));
    InactiveSegment segment =
        history
            .getLongview()
            .getQueryService()
            .listInactiveSubscribers(REQUEST.withMailableOnly(), Output.to(_ -> {}))
            .value();
    // Two people have a hard bounce, and one has unsubscribed.
    assertThat(segment.baseCount()).isEqualTo(PERSON_COUNT - 3);
    assertThat(segment.unknownBounceCount()).isEqualTo(2);
  }

  @Test
  void givesNoRateForJobWithMissingSends() {
    List<Map<String, @Nullable Object>> rows = queryRows("FROM send_summary");
    assertThat(rows).hasSize(8);
    for (Map<String, @Nullable Object> row : rows) {
      List<Event> events =
          EVENTS.stream().filter(event -> Objects.equals(row.get("JobID"), event.job())).toList();
      Set<Long> recipients = streamEvents(events, "sent").map(Event::person).collect(toSet());
      Set<Long> openers = streamEvents(events, "opens").map(Event::person).collect(toSet());
      long missingSendCount =
          openers.stream().filter(person -> !recipients.contains(person)).count();
      long job = events.getFirst().job();
      assertThat(missingSendCount > 0).isEqualTo(job == PARTLY_LOADED_JOB);
      int deliveredCount = recipients.size() - (job == 0 ? 5 : 0);
      assertThat(row)
          .containsEntry("total_opens", streamEvents(events, "opens").count())
          .containsEntry("business_unit", events.getFirst().getUnit())
          .containsEntry("missing_sends", missingSendCount)
          .containsEntry(
              "opens_per_delivered",
              missingSendCount > 0 ? null : (double) openers.size() / deliveredCount)
          .containsEntry("clicks_per_open", missingSendCount > 0 ? null : 0.0);
    }
  }

  @Test
  void addsTotalOpensAndBusinessUnitToViews() {
    Map<Long, List<Event>> eventsByPerson = EVENTS.stream().collect(groupingBy(Event::person));
    assertThat(queryRows("FROM subscriber_summary WHERE sends > 0"))
        .extracting("SubscriberID", "total_opens", "business_unit")
        .containsExactlyInAnyOrderElementsOf(
            eventsByPerson.values().stream()
                .map(events ->
                    tuple(
                        events.getFirst().person(),
                        streamEvents(events, "opens").count(),
                        streamEvents(events, "sent")
                            .max(Comparator.comparing(Event::time))
                            .orElseThrow()
                            .getUnit()))
                .toList());
    assertThat(
            queryRows(
                "SELECT business_unit, count(*) AS sends FROM engagement WHERE event = 'sent' GROUP BY 1"))
        .extracting("business_unit", "sends")
        .containsExactlyInAnyOrderElementsOf(
            streamEvents(EVENTS, "sent")
                .collect(groupingBy(Event::getUnit, counting()))
                .entrySet()
                .stream()
                .map(entry -> tuple(entry.getKey(), entry.getValue()))
                .toList());
  }

  @Test
  void listsEveryOpenInTimeline() {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    history.getLongview().getQueryService().listSubscriberEvents("p7", Output.to(rows::add));
    assertThat(rows)
        .filteredOn(row -> String.valueOf(row.get("event")).endsWith("open"))
        .extracting("EventDate")
        .isNotEmpty()
        .containsExactlyElementsOf(
            streamEvents(EVENTS, "opens")
                .filter(event -> event.person() == 7)
                .map(Event::time)
                .sorted()
                .toList());
  }

  /** Returns the people who have a selected event before {@code at}, and no open in the window. */
  private static Set<String> computeInactiveKeys(LocalDate at, Predicate<Event> isSelected) {
    Instant start = at.minusMonths(REQUEST.months()).atStartOfDay(ZoneOffset.UTC).toInstant();
    Instant end = at.atStartOfDay(ZoneOffset.UTC).toInstant();
    Set<String> keys =
        EVENTS.stream()
            .filter(isSelected.and(event -> event.time().isBefore(end)))
            .collect(groupingBy(Event::person))
            .values()
            .stream()
            .filter(events ->
                streamEvents(events, "opens").allMatch(open -> open.time().isBefore(start)))
            .map(events -> "p" + events.getFirst().person())
            .collect(toSet());
    assertThat(keys).isNotEmpty().hasSizeLessThan(PERSON_COUNT);
    return keys;
  }

  private static List<Event> generateEvents() {
    Random random = new Random(22);
    List<Event> events = new ArrayList<>();
    for (long person = 1; person <= PERSON_COUNT; person++) {
      for (long job = 0; job < 8; job++) {
        // Every tenth person gets only the parent unit's emails.
        if (person % 10 == 0 && job % 2 == 1) {
          continue;
        }
        Instant sentAt = NOW.minus(Duration.ofDays(360 - job));
        if (job != PARTLY_LOADED_JOB || person > 70) {
          events.add(new Event("sent", job, person, sentAt));
        }
        int openCount = person == 7 || random.nextInt(4) == 0 ? 1 + random.nextInt(5) : 0;
        for (int index = 0; index < openCount; index++) {
          events.add(
              new Event("opens", job, person, sentAt.plusSeconds(random.nextInt(350 * 86_400))));
        }
      }
    }
    events.add(new Event("unsubscribes", 2, 11, NOW.minus(Duration.ofDays(300))));
    return events;
  }

  private static Stream<Event> streamEvents(List<Event> events, String table) {
    return events.stream().filter(event -> event.table().equals(table));
  }

  private static Row createSubscriber(long id, long person, int joinedDaysAgo) {
    return history
        .createRow("subscribers")
        .with("SubscriberID", id)
        .with("SubscriberKey", "p" + person)
        .with("DateJoined", NOW.minus(Duration.ofDays(joinedDaysAgo)));
  }

  private static Row createBounce(long person) {
    return new Event("bounces", 0, person, NOW.minus(Duration.ofDays(359))).toRow();
  }

  private static List<String> queryInactiveKeys(InactiveSegmentRequest request) {
    List<String> keys = new ArrayList<>();
    history
        .getLongview()
        .getQueryService()
        .listInactiveSubscribers(
            request, Output.to(row -> keys.add(String.valueOf(row.get("SubscriberKey")))));
    return keys;
  }

  private static List<Map<String, @Nullable Object>> queryRows(String sql) {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    history.getLongview().getQueryService().runSql(SqlRequest.of(sql), Output.to(rows::add));
    return rows;
  }
}
