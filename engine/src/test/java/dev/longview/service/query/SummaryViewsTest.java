package dev.longview.service.query;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.TableDefinition;
import java.sql.SQLException;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Compares the summaries and {@code engagement} with a computation in plain Java. The generator
 * knows each email's activity and domain, and stores them incompletely and inconsistently.
 */
class SummaryViewsTest {
  private static final ZoneId ZONE = ZoneId.of("America/Chicago");

  /** A Monday in UTC, and still Sunday in {@link #ZONE}. */
  private static final Instant START = Instant.parse("2026-03-02T02:00:00Z");

  private static final int PERSON_COUNT = 60;
  private static final int JOB_COUNT = 12;
  private static final long EXPIRED_JOB = 11;
  private static final long PARTLY_LOADED_JOB = 4;

  /** As in a Tracking Extract, only its row in jobs has the triggered send definition. */
  private static final long EXTRACTED_JOB = 1;

  /** Job N belongs to activity N modulo this count, except that the last is in no journey. */
  private static final int ACTIVITY_COUNT = 6;

  private static final List<TableDefinition> RESPONSE_TABLES =
      BuiltInTables.EVENTS.subList(1, BuiltInTables.EVENTS.size());
  private static final String COUNT_COLUMNS =
      "sent, delivered, unique_opens, unique_clicks, bounces, unsubscribes, complaints, missing_sends, opens_per_delivered, clicks_per_open";

  private record Email(
      long job,
      long person,
      Instant time,
      boolean isStored,
      Set<TableDefinition> responses,
      boolean isScanned) {}

  private record Sms(int activity, boolean isDelivered, boolean isUndelivered) {}

  private static final Random RANDOM = new Random(24);
  private static final List<Email> EMAILS = new ArrayList<>();
  private static final List<Sms> SENT_SMS = new ArrayList<>();

  /** The channel, event, time, key and reason of each expected row of {@code engagement}. */
  private static final List<List<Object>> EVENTS = new ArrayList<>();

  private static InMemoryTables tables;

  @BeforeAll
  static void createTables() throws SQLException {
    tables = new InMemoryTables(ZONE);
    insertJourneys();
    for (long person = 1; person <= PERSON_COUNT; person++) {
      String domain = getDomain(person);
      tables.appendRow(
          new Row(BuiltInTables.SUBSCRIBERS)
              .with("SubscriberID", person)
              .with("EmailAddress", domain == null ? "invalid" : "p@" + varyCase(domain)));
      for (long job = 0; job < JOB_COUNT; job++) {
        insertEmail(job, person);
      }
      insertSms(person);
      insertPush(person);
    }
    tables.appendRow(
        new Row(BuiltInTables.JOBS)
            .with("JobID", EXPIRED_JOB)
            .with("DeliveredTime", getSendTime(EXPIRED_JOB, 0)));
    tables.appendRow(
        new Row(BuiltInTables.JOBS)
            .with("JobID", EXTRACTED_JOB)
            .with("TriggererSendDefinitionObjectID", "{DEFINITION-1}"));
  }

  @AfterAll
  static void closeTables() throws SQLException {
    tables.close();
  }

  @Test
  void summarizesEmailsByJourneyVersionAndActivity() throws SQLException {
    List<List<Object>> expected =
        summarizeEmails(email -> {
          int activity = (int) email.job() % ACTIVITY_COUNT;
          // The journey of the third version has been deleted.
          return Arrays.asList(
              activity < 4 ? "Welcome" : null,
              activity < 4 ? activity / 2 + 1L : null,
              activity == ACTIVITY_COUNT - 1 ? null : "Step " + activity);
        });
    expected.removeIf(row -> row.get(2) == null);
    assertThat(
            tables.queryRows(
                "SELECT JourneyName, VersionNumber, ActivityName, %s FROM journey_summary WHERE channel = 'email'"
                    .formatted(COUNT_COLUMNS)))
        .hasSize(ACTIVITY_COUNT - 1)
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void summarizesSmsByActivity() throws SQLException {
    List<List<Object>> expected = new ArrayList<>();
    SENT_SMS.stream()
        .collect(groupingBy(Sms::activity))
        .forEach((activity, messages) ->
            expected.add(
                Arrays.asList(
                    "Step " + activity,
                    (long) messages.size(),
                    messages.stream().filter(Sms::isDelivered).count(),
                    messages.stream().filter(Sms::isUndelivered).count(),
                    null)));
    assertThat(
            tables.queryRows(
                "SELECT ActivityName, sent, delivered, bounces, unique_opens FROM journey_summary WHERE channel = 'sms'"))
        .hasSize(2)
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void summarizesEmailsByWeekOfSendAndDomain() throws SQLException {
    assertThat(tables.queryRows("SELECT week, Domain, " + COUNT_COLUMNS + " FROM domain_summary"))
        .containsExactlyInAnyOrderElementsOf(
            summarizeEmails(email ->
                Arrays.asList(
                    LocalDate.ofInstant(email.time(), ZONE).with(DayOfWeek.MONDAY),
                    getDomain(email.person()))));
  }

  @Test
  void summarizesEmailsByJobWithAndWithoutScanners() throws SQLException {
    List<List<Object>> expected = summarizeEmails(email -> List.of(email.job()));
    for (List<Object> row : expected) {
      row.add(
          EMAILS.stream()
              .filter(email -> row.getFirst().equals(email.job()) && !email.isScanned())
              .filter(email -> email.responses().contains(BuiltInTables.CLICKS))
              .count());
    }
    assertThat(
            tables.queryRows(
                "SELECT JobID, "
                    + COUNT_COLUMNS
                    + ", unique_clicks_without_scanners FROM send_summary"))
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void listsEventsOfEveryChannel() throws SQLException {
    assertThat(
            tables.queryRows(
                "SELECT channel, event, EventDate, SubscriberKey, Reason FROM engagement"))
        .containsExactlyInAnyOrderElementsOf(EVENTS);
  }

  /** Returns the values of each group's key, followed by those of {@link #COUNT_COLUMNS}. */
  private static List<List<Object>> summarizeEmails(Function<Email, List<Object>> groupKey) {
    List<List<Object>> rows = new ArrayList<>();
    EMAILS.stream()
        .collect(groupingBy(groupKey))
        .forEach((key, emails) -> {
          long sent = emails.stream().filter(Email::isStored).count();
          long missing = emails.size() - sent;
          List<Long> counts =
              RESPONSE_TABLES.stream()
                  .map(table ->
                      emails.stream().filter(email -> email.responses().contains(table)).count())
                  .toList();
          long delivered = Math.max(0, sent - counts.get(2));
          List<Object> row = new ArrayList<>(key);
          row.addAll(List.of(sent, delivered));
          row.addAll(counts);
          row.add(missing);
          row.add(missing > 0 || delivered == 0 ? null : (double) counts.get(0) / delivered);
          row.add(
              missing > 0 || counts.get(0) == 0 ? null : (double) counts.get(1) / counts.get(0));
          rows.add(row);
        });
    return rows;
  }

  private static void insertJourneys() throws SQLException {
    for (long version = 0; version < 2; version++) {
      tables.appendRow(
          new Row(BuiltInTables.JOURNEYS)
              .with("VersionID", "version-" + version)
              .with("JourneyID", "version-0")
              .with("JourneyName", "Welcome")
              .with("VersionNumber", version + 1));
    }
    for (int activity = 0; activity < ACTIVITY_COUNT - 1; activity++) {
      insertActivity(
          activity / 2, "activity-" + activity, "Step " + activity, "definition-" + activity);
    }
    insertActivity(0, "ACTIVITY-0", "Step 0", "definition-0");
    insertActivity(0, "earlier-copy", "Earlier copy", "definition-2");
    insertActivity(0, "wait", "Wait", null);
  }

  private static void insertActivity(
      int version, String id, String name, @Nullable String definition) throws SQLException {
    tables.appendRow(
        new Row(BuiltInTables.JOURNEY_ACTIVITIES)
            .with("VersionID", varyCase("version-" + version))
            .with("ActivityID", id)
            .with("ActivityName", name)
            .with("JourneyActivityObjectID", definition));
  }

  private static void insertEmail(long job, long person) throws SQLException {
    boolean isStored = job != EXPIRED_JOB && (job != PARTLY_LOADED_JOB || person % 7 != 0);
    Instant time = getSendTime(job, person);
    Set<TableDefinition> responses = new HashSet<>();
    RESPONSE_TABLES.stream().filter(_ -> RANDOM.nextInt(4) == 0).forEach(responses::add);
    boolean isScanned =
        isStored && responses.contains(BuiltInTables.CLICKS) && RANDOM.nextInt(3) == 0;
    if (isStored || !responses.isEmpty()) {
      EMAILS.add(new Email(job, person, time, isStored, responses, isScanned));
    }
    long batch = person % 2;
    if (isStored) {
      insertEvent(BuiltInTables.SENT, job, batch, person, time, _ -> {});
    }
    for (TableDefinition table : RESPONSE_TABLES) {
      boolean isClick = table.equals(BuiltInTables.CLICKS);
      long responseBatch = !isClick && RANDOM.nextInt(10) == 0 && isStored ? -1 : batch;
      int repeatCount = table.equals(BuiltInTables.OPENS) ? 1 : 1 + RANDOM.nextInt(2);
      for (int index = 0; responses.contains(table) && index < repeatCount; index++) {
        long delay = isClick && isScanned ? index : RANDOM.nextLong(60, 2_000_000);
        insertEvent(table, job, responseBatch, person, time.plusSeconds(delay), _ -> {});
      }
    }
    if (RANDOM.nextInt(20) == 0) {
      insertEvent(
          BuiltInTables.BOUNCES, job, batch, person, time, row -> row.with("IsFalseBounce", true));
      insertEvent(
          BuiltInTables.NOT_SENT, job, batch + 2, person, time, row -> row.with("Reason", "Held"));
    }
  }

  private static void insertEvent(
      TableDefinition table,
      long job,
      long batch,
      long person,
      Instant time,
      Consumer<Row> customizer)
      throws SQLException {
    Row row =
        new Row(table)
            .with("JobID", job)
            .with("ListID", table.equals(BuiltInTables.UNSUBSCRIBES) ? 99L : 1L)
            .with("BatchID", batch)
            .with("SubscriberID", person)
            .with("SubscriberKey", "p" + person)
            .with("EventDate", time);
    String domain = getDomain(person);
    if (table.indexOf("Domain") >= 0 && RANDOM.nextBoolean()) {
      row.with("Domain", domain == null ? " " : varyCase(domain));
    }
    if (table.indexOf("TriggererSendDefinitionObjectID") >= 0
        && job != EXTRACTED_JOB
        && RANDOM.nextBoolean()) {
      row.with("TriggererSendDefinitionObjectID", varyCase("definition-" + job % ACTIVITY_COUNT));
    }
    customizer.accept(row);
    tables.appendRow(row);
    boolean isNotSent = table.equals(BuiltInTables.NOT_SENT);
    EVENTS.add(
        Arrays.asList(
            "email",
            table.name().replaceAll("s$", ""),
            time,
            "p" + person,
            isNotSent ? "Held" : null));
  }

  private static void insertSms(long person) throws SQLException {
    Instant time = START.plusSeconds(person);
    int activity = RANDOM.nextInt(3);
    String state =
        List.of("inbound", "not_sent", "pending", "delivered", "undelivered")
            .get(RANDOM.nextInt(5));
    boolean isSent = !Set.of("inbound", "not_sent").contains(state);
    String key = person % 9 == 0 ? null : "p" + person;
    for (long ordinal = RANDOM.nextInt(3); ordinal >= 0; ordinal--) {
      boolean isUndelivered = state.equals("undelivered") && ordinal == 0;
      tables.appendRow(
          new Row(BuiltInTables.SMS_MESSAGES)
              .with("MobileMessageTrackingID", person)
              .with("Ordinal", ordinal)
              .with("CreateDateTime", time)
              .with("ActionDateTime", time.plusSeconds(90))
              .with("SubscriberKey", key)
              .with("Inbound", state.equals("inbound") ? true : null)
              .with("Sent", state.equals("pending") ? null : isSent)
              .with("Delivered", state.endsWith("delivered") && !isUndelivered)
              .with("Undelivered", isUndelivered)
              .with("Description", isUndelivered || !isSent ? "Failed" : "OK")
              .with("JBDefinitionID", activity == 2 ? null : varyCase("version-0"))
              .with("JBActivityID", activity == 2 ? null : varyCase("activity-" + activity)));
    }
    EVENTS.add(
        Arrays.asList(
            "sms",
            isSent ? "sms_sent" : "sms_" + state,
            time,
            key,
            state.equals("not_sent") ? "Failed" : null));
    if (state.equals("undelivered")) {
      EVENTS.add(Arrays.asList("sms", "sms_undelivered", time.plusSeconds(90), key, "Failed"));
    }
    if (isSent && activity != 2) {
      SENT_SMS.add(new Sms(activity, state.equals("delivered"), state.equals("undelivered")));
    }
  }

  private static void insertPush(long person) throws SQLException {
    Instant time = START.plusSeconds(person);
    boolean hasFailed = person % 5 == 0;
    Instant openTime = person % 5 == 1 ? time.plusSeconds(500) : null;
    boolean isInboxOpened = person % 5 == 2;
    tables.appendRow(
        new Row(BuiltInTables.PUSH_MESSAGES)
            .with("DateTimeSend", time)
            .with("ContactKey", "p" + person)
            .with("Status", hasFailed ? varyCase("Fail") : person % 2 == 0 ? null : "Success")
            .with("ServiceResponse", "Response")
            .with("OpenDate", openTime)
            .with("InboxMessageOpened", isInboxOpened));
    EVENTS.add(
        Arrays.asList(
            "push",
            hasFailed ? "push_failed" : "push_sent",
            time,
            "p" + person,
            hasFailed ? "Response" : null));
    if (openTime != null || isInboxOpened) {
      EVENTS.add(
          Arrays.asList(
              "push", "push_open", openTime == null ? time : openTime, "p" + person, null));
    }
  }

  /** The two batches of a job are in different weeks. */
  private static Instant getSendTime(long job, long person) {
    return START.plus(Duration.ofDays(job == EXPIRED_JOB ? -100 : 7 * (job / 2) + person % 2));
  }

  private static @Nullable String getDomain(long person) {
    return person % 10 == 0 ? null : "domain" + person % 3 + ".example";
  }

  private static String varyCase(String text) {
    return RANDOM.nextBoolean() ? text : text.toUpperCase(Locale.ROOT);
  }
}
