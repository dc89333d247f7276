package dev.longview.service.query;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SegmentDefinition;
import dev.longview.config.SegmentDefinition.Kind;
import dev.longview.service.query.SimulatedAudience.Event;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares the flags and each kind of segment with a computation in plain Java. */
class SegmentSqlTest {
  private static final LocalDate TODAY = LocalDate.ofInstant(SimulatedAudience.END, ZoneOffset.UTC);
  private static final SimulatedAudience AUDIENCE = createAudience();
  private static final Map<Long, List<Event>> SENDS = groupByPerson(AUDIENCE.sends);
  private static final Map<Long, List<Event>> OPENS = groupByPerson(AUDIENCE.opens);
  private static final Map<Long, List<Event>> CLICKS = groupByPerson(AUDIENCE.clicks);
  private static final Map<Event, String> MACHINE_REASONS = computeMachineReasons();

  private static InMemoryTables tables;

  @BeforeAll
  static void createTables() throws SQLException {
    tables = new InMemoryTables(ZoneOffset.UTC);
    AUDIENCE.insertInto(tables);
  }

  @AfterAll
  static void closeTables() throws SQLException {
    tables.close();
  }

  @Test
  void flagsOpensByDocumentedRules() throws SQLException {
    assertThat(MACHINE_REASONS.values())
        .contains("immediate", "scanner", "user_agent", "open_rate");
    Set<List<Object>> expected = new HashSet<>();
    MACHINE_REASONS.forEach(
        (open, reason) -> expected.add(List.of(open.person(), open.job(), open.time(), reason)));
    assertThat(
            new HashSet<>(
                tables.queryRows(
                    "SELECT SubscriberID, JobID, EventDate, machine_reason FROM flagged_opens WHERE likely_machine")))
        .isEqualTo(expected);
    assertThat(tables.queryRows("SELECT count(*) FROM flagged_opens"))
        .containsExactly(List.of((long) AUDIENCE.opens.size()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void listsInactivePeopleAndThoseActiveOnlyThroughFlaggedEvents(boolean humanOnly)
      throws SQLException {
    SegmentSql sql = createSql(Kind.INACTIVE, humanOnly, TODAY, 200);
    assertMembers(
        "SubscriberID",
        sql.buildMembersQuery(),
        person ->
            !hasJoinedWithin(person, 200) && !isActive(person, 200, humanOnly) ? person : null);
    assertMembers(
        "SubscriberID",
        "FROM (" + sql.buildBaseQuery(true) + ") WHERE flagged_only",
        person ->
            !hasJoinedWithin(person, 200)
                    && isActive(person, 200, false)
                    && !isActive(person, 200, true)
                ? person
                : null);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void countsPeopleActiveOnlyThroughScannerClicks(boolean humanOnly) throws SQLException {
    assertMembers(
        "SubscriberID",
        "FROM (" + createClicksOnlySql(humanOnly).buildBaseQuery(true) + ") WHERE flagged_only",
        person ->
            !hasJoinedWithin(person, 200)
                    && !hasHumanClickWithin(person, 200)
                    && streamEvents(CLICKS, person).anyMatch(click -> isWithin(click.time(), 200))
                ? person
                : null);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void showsLastUnflaggedOpenOfEachMember(boolean clicksOnly) throws SQLException {
    SegmentSql sql =
        clicksOnly ? createClicksOnlySql(true) : createSql(Kind.INACTIVE, true, TODAY, 200);
    assertMembers(
        "LastOpen",
        sql.buildMembersQuery() + " AND LastOpen IS NOT NULL",
        person ->
            hasJoinedWithin(person, 200)
                    || (clicksOnly ? hasHumanClickWithin(person, 200) : isActive(person, 200, true))
                ? null
                : streamEvents(OPENS, person)
                    .filter(open -> !MACHINE_REASONS.containsKey(open))
                    .map(Event::time)
                    .max(Comparator.naturalOrder())
                    .orElse(null));
  }

  @Test
  void flagsBurstAtEveryOffsetInTimeBucket() throws SQLException {
    try (InMemoryTables bursts = new InMemoryTables(ZoneOffset.UTC)) {
      // Each email has three links. They are clicked 2 seconds apart in job 2, and 3 in job 3.
      bursts.execute(
          """
          INSERT INTO clicks (JobID, ListID, BatchID, SubscriberID, EventDate, URL)
          SELECT gap, 1, 1, start, to_timestamp(start + gap * link), 'link' || link
          FROM range(2, 4) AS gaps(gap), range(8) AS starts(start), range(3) AS links(link)
          """);
      assertThat(
              bursts.queryRows(
                  "SELECT JobID, URL, count(*) FROM flagged_clicks WHERE likely_scanner GROUP BY ALL"))
          .containsExactly(List.of(2L, "link1", 8L));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void assignsTierOfLatestActivity(boolean humanOnly) throws SQLException {
    assertMembers(
        "Tier",
        createSql(Kind.ENGAGEMENT_TIERS, humanOnly, TODAY, 30, 90, 180).buildMembersQuery(),
        person ->
            IntStream.of(30, 90, 180)
                .filter(days -> isActive(person, days, humanOnly))
                .mapToObj(days -> days + " days")
                .findFirst()
                .orElse(hasJoinedWithin(person, 180) ? "new" : "inactive"));
  }

  @Test
  void assignsBandOfSendCount() throws SQLException {
    assertMembers(
        "Frequency",
        createSql(Kind.SEND_FREQUENCY, false, TODAY, 20).buildMembersQuery(),
        person ->
            switch ((int)
                streamEvents(SENDS, person).filter(send -> isWithin(send.time(), 20)).count()) {
              case 0 -> "0";
              case 1, 2 -> "1 to 2";
              case 3 -> "3";
              default -> "4 or more";
            });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void listsNewAndNeverEngagedPeople(boolean humanOnly) throws SQLException {
    assertMembers(
        "DateJoined",
        createSql(Kind.NEW, humanOnly, TODAY, 300).buildMembersQuery(),
        person -> hasJoinedWithin(person, 300) ? AUDIENCE.joinTimes.get(person) : null);
    assertMembers(
        "SubscriberID",
        createSql(Kind.NEVER_ENGAGED, humanOnly, TODAY, 300).buildMembersQuery(),
        person ->
            hasJoinedWithin(person, 300)
                    && SENDS.containsKey(person)
                    && !isActive(person, 9999, humanOnly)
                ? person
                : null);
  }

  @Test
  void keepsRowOfInactivePersonAsTimePasses() throws SQLException {
    String query = createSql(Kind.INACTIVE, false, TODAY, 200).buildMembersQuery();
    String laterQuery =
        createSql(Kind.INACTIVE, false, TODAY.plusDays(10), 200).buildMembersQuery();
    assertThat(tables.queryRows(laterQuery)).containsAll(tables.queryRows(query));
  }

  @Test
  void countsOpenAsHumanActivityAfterItExpiresFromOpenEvents() throws SQLException {
    try (InMemoryTables expired = new InMemoryTables(ZoneOffset.UTC)) {
      expired.execute(
          """
          INSERT INTO subscribers (SubscriberID, SubscriberKey) VALUES (1, 'a'), (2, 'b'), (3, 'c');
          INSERT INTO opens (SubscriberID, EventDate) VALUES (1, '2026-10-01');
          INSERT INTO last_opens (SubscriberID, EventDate) VALUES (2, '2026-10-01')
          """);
      assertThat(expired.queryRows(createSql(Kind.INACTIVE, true, TODAY, 200).buildMembersQuery()))
          .extracting(row -> row.getFirst())
          .containsExactly("c");
    }
  }

  /** {@code expectedValue} gives a member's value of {@code column}, and null for other people. */
  private static void assertMembers(
      String column, String query, Function<Long, @Nullable Object> expectedValue)
      throws SQLException {
    List<List<Object>> expected = new ArrayList<>();
    for (long person : AUDIENCE.joinTimes.keySet()) {
      Object value = expectedValue.apply(person);
      if (value != null) {
        expected.add(List.of("p" + person, value));
      }
    }
    assertThat(tables.queryRows("SELECT SubscriberKey, %s FROM (%s)".formatted(column, query)))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  private static SegmentSql createSql(Kind kind, boolean humanOnly, LocalDate today, int... days) {
    List<Period> periods = IntStream.of(days).mapToObj(Period::ofDays).toList();
    return new SegmentSql(
        new SegmentDefinition(
            kind, periods, List.of(1, 3, 4), null, false, humanOnly, 0, false, true, null),
        today,
        ZoneOffset.UTC,
        true);
  }

  private static SegmentSql createClicksOnlySql(boolean humanOnly) {
    return new SegmentSql(
        new SegmentDefinition(
            Kind.INACTIVE,
            List.of(Period.ofDays(200)),
            List.of(),
            null,
            true,
            humanOnly,
            0,
            false,
            true,
            null),
        TODAY,
        ZoneOffset.UTC,
        true);
  }

  /** Removes some sends, and the user agents of half of the people. */
  private static SimulatedAudience createAudience() {
    SimulatedAudience audience = new SimulatedAudience(7, 250, true);
    audience.sends.removeIf(send -> send.job() % 50 == 0);
    audience.opens.replaceAll(open ->
        open.person() % 2 == 0
            ? open
            : new Event(open.person(), open.job(), open.time(), null, open.isMachine()));
    return audience;
  }

  private static Map<Event, String> computeMachineReasons() {
    Map<Event, String> reasons = new HashMap<>();
    OPENS.forEach((person, opens) -> {
      Map<Long, Instant> firstOpens = new HashMap<>();
      opens.forEach(open -> firstOpens.putIfAbsent(open.job(), open.time()));
      Instant first = Collections.min(firstOpens.values());
      Instant last = Collections.max(firstOpens.values());
      long openedCount =
          streamEvents(SENDS, person).filter(send -> firstOpens.containsKey(send.job())).count();
      long unopenedCount =
          streamEvents(SENDS, person)
              .filter(send -> !firstOpens.containsKey(send.job()))
              .filter(send -> !send.time().isBefore(first) && !send.time().isAfter(last))
              .count();
      boolean opensNearlyAll = openedCount >= 10 && openedCount >= 4 * unopenedCount;
      for (Event open : opens) {
        Optional<Instant> scanTime =
            streamEvents(CLICKS, person)
                .filter(click -> click.job() == open.job() && isScannerClick(click))
                .map(Event::time)
                .min(Comparator.naturalOrder());
        if (isImmediate(open)) {
          reasons.put(open, "immediate");
        } else if (scanTime.filter(time -> computeDistance(time, open.time()) <= 10).isPresent()) {
          reasons.put(open, "scanner");
        } else if ("Unspecified".equals(open.detail())) {
          reasons.put(open, "user_agent");
        } else if (open.detail() == null
            && opensNearlyAll
            && open.time().equals(firstOpens.get(open.job()))) {
          reasons.put(open, "open_rate");
        }
      }
    });
    return reasons;
  }

  private static boolean isScannerClick(Event click) {
    return isImmediate(click)
        || streamEvents(CLICKS, click.person())
                .filter(other ->
                    other.job() == click.job() && computeDistance(other.time(), click.time()) <= 2)
                .map(Event::detail)
                .distinct()
                .count()
            >= 3;
  }

  private static boolean isImmediate(Event event) {
    return streamEvents(SENDS, event.person())
        .anyMatch(
            send -> send.job() == event.job() && computeDistance(send.time(), event.time()) <= 10);
  }

  private static boolean isActive(long person, int days, boolean humanOnly) {
    return Stream.concat(
            streamEvents(OPENS, person)
                .filter(open -> !humanOnly || !MACHINE_REASONS.containsKey(open)),
            streamEvents(CLICKS, person).filter(click -> !humanOnly || !isScannerClick(click)))
        .anyMatch(event -> isWithin(event.time(), days));
  }

  private static boolean hasHumanClickWithin(long person, int days) {
    return streamEvents(CLICKS, person)
        .anyMatch(click -> isWithin(click.time(), days) && !isScannerClick(click));
  }

  private static boolean hasJoinedWithin(long person, int days) {
    return isWithin(Objects.requireNonNull(AUDIENCE.joinTimes.get(person)), days);
  }

  private static boolean isWithin(Instant time, int days) {
    return !time.isBefore(SimulatedAudience.END.minus(Duration.ofDays(days)));
  }

  private static long computeDistance(Instant first, Instant second) {
    return Math.abs(first.getEpochSecond() - second.getEpochSecond());
  }

  private static Map<Long, List<Event>> groupByPerson(List<Event> events) {
    return events.stream().collect(groupingBy(Event::person));
  }

  private static Stream<Event> streamEvents(Map<Long, List<Event>> events, long person) {
    return events.getOrDefault(person, List.of()).stream();
  }
}
