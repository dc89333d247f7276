package dev.longview.streams.processor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SettingsFile;
import dev.longview.internal.KafkaInternals;
import dev.longview.schema.table.Row;
import dev.longview.storage.metadata.Counts;
import dev.longview.testing.Events;
import dev.longview.testing.Events.Event;
import dev.longview.testkit.TableDriver;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class DeduplicationTest {
  private static final Instant NOW = Instant.parse("2026-07-01T12:00:00Z");
  private static final String CLAIMS_CONFIG =
      """
      tables:
        claims:
          columns: {id: string, date: date, measure: long, note: string}
          identity: [id]
          keep: {by: date, order: desc}
      """;

  @Property(tries = 12, seed = "20270102")
  void matchesReferenceModelForAnyOrderSplitAndRepetition(@ForAll long seed) {
    Random random = new Random(seed);
    List<Event> events = Events.generateRandom(random, 1 + random.nextInt(3000));
    try (TableDriver driver = createDriver("")) {
      for (List<Event> delivery :
          Events.splitIntoDeliveries(events, random, 1 + random.nextInt(6))) {
        int liveEventCount = Math.min(delivery.size(), random.nextInt(40));
        delivery
            .subList(0, liveEventCount)
            .forEach(event -> driver.send(event.table(), event.toJson()));
        driver.load(delivery.stream().skip(liveEventCount).map(Event::toRow).toList());
      }
      Events.assertHistory(events, driver::rows);
    }
  }

  @Test
  void keepsEarliestOpenAndWritesLatestToLastOpens() {
    try (TableDriver driver = createDriver("")) {
      assertThat(driver.load(List.of(createOpen(500), createOpen(900))))
          .containsEntry("opens", new Counts(1, 0, 1, 0, 0, 0, 0));
      assertThat(driver.load(List.of(createOpen(500), createOpen(100))))
          .containsEntry("opens", new Counts(0, 1, 1, 0, 0, 0, 0));

      assertThat(listEventDates(driver, "opens")).containsExactly(Events.START.plusSeconds(100));
      assertThat(listEventDates(driver, "last_opens"))
          .containsExactly(Events.START.plusSeconds(900));
      assertThat(listEventDates(driver, "open_events"))
          .containsExactlyInAnyOrder(
              Events.START.plusSeconds(100),
              Events.START.plusSeconds(500),
              Events.START.plusSeconds(900));
    }
  }

  @Test
  void deduplicatesClicksWithinSameSecond() {
    try (TableDriver driver = createDriver("")) {
      Event click = new Event("clicks", 1, 1, 1, 0, 0);
      driver.load(
          List.of(click.toRow(), click.toRow().with("EventDate", Events.START.plusMillis(730))));
      assertThat(listEventDates(driver, "clicks")).containsExactly(Events.START);
    }
  }

  @Test
  void replacesRowOnTieUnlessIncomingRowLacksStoredColumn() {
    try (TableDriver driver = createDriver("")) {
      driver.load(List.of(createOpen(0).with("Domain", "example.com")));
      driver.load(List.of(createOpen(0).with("AccountID", 7)));
      assertThat(driver.rows("opens").getFirst())
          .containsKey("Domain")
          .doesNotContainKey("AccountID");

      driver.load(List.of(createOpen(0).with("Domain", "example.org")));
      assertThat(driver.rows("opens").getFirst()).containsEntry("Domain", "example.org");
    }
  }

  @Test
  void writesNothingWhenReplayingLoadWithConflictingRows() {
    try (TableDriver driver = createDriver("")) {
      for (int replay = 0; replay < 3; replay++) {
        driver.load(
            List.of(
                createOpen(0).with("IsUnique", true),
                createOpen(0).with("IsUnique", false),
                createOpen(0).with("IsUnique", false).with("JobID", 2),
                createSubscriber(driver).with("Status", "active"),
                createSubscriber(driver).with("Status", "held")));
      }
      assertThat(driver.countRecordsWritten("opens")).isEqualTo(2);
      assertThat(driver.countRecordsWritten("last_opens")).isEqualTo(1);
      assertThat(driver.countRecordsWritten("subscribers")).isEqualTo(1);
      assertThat(driver.rows("subscribers").getFirst()).containsEntry("Status", "held");
    }
  }

  @Test
  void keepsAbsentColumnsAndClearsNullColumnsUnderLastLoadedRule() {
    try (TableDriver driver = createDriver("")) {
      driver.load(List.of(createSubscriber(driver).with("Status", "active").with("Locale", "fr")));
      driver.send("subscribers", "{\"SubscriberID\": 1, \"Status\": null, \"BounceCount\": 2}");
      driver.send("subscribers", "{\"SubscriberID\": 1, \"BounceCount\": 2}");

      assertThat(driver.rows("subscribers"))
          .containsExactly(Map.of("SubscriberID", 1L, "Locale", "fr", "BounceCount", 2L));
      assertThat(driver.countRecordsWritten("subscribers")).isEqualTo(2);
    }
  }

  @Test
  void keepsFirstRowInConfiguredOrderForDeclaredTable() {
    try (TableDriver driver = createDriver(CLAIMS_CONFIG)) {
      driver.send("claims", "{\"id\": \"001\", \"date\": \"2016-08-17\", \"measure\": 2000}");
      driver.send("claims", "{\"id\": \"001\", \"date\": \"2016-08-16\", \"measure\": 1000}");
      driver.send("claims", "{\"id\": \"001\", \"date\": \"2016-08-17\", \"note\": \"poorer\"}");

      assertThat(driver.rows("claims"))
          .containsExactly(
              Map.of("id", "001", "date", LocalDate.of(2016, 8, 17), "measure", 2000L));
    }
  }

  @Property(tries = 4, seed = "20270108")
  void matchesReferenceModelForTableKeptByColumn(@ForAll long seed) {
    Random random = new Random(seed);
    List<String> ids =
        Stream.generate(() -> new UUID(random.nextLong(), random.nextLong()).toString())
            .limit(600)
            .toList();
    Map<String, Map<String, Object>> model = new HashMap<>();
    LocalDate today = LocalDate.ofInstant(NOW, ZoneOffset.UTC);
    try (TableDriver driver =
        createDriver(
            CLAIMS_CONFIG
                + "    event_time: date\n    retention: {period: 30 days, basis: event}\nzone: UTC")) {
      for (int round = 0; round < 5; round++) {
        Map<String, Map<String, Object>> previous = Map.copyOf(model);
        List<Row> rows = new ArrayList<>();
        for (int count = 0; count < 500; count++) {
          String id = ids.get(random.nextInt(ids.size()));
          Row row =
              driver
                  .createRow("claims")
                  .with("id", id)
                  .with("date", today.minusDays(random.nextBoolean() ? 25 : 5))
                  .with("measure", random.nextBoolean() ? random.nextInt(2) : null)
                  .with("note", random.nextBoolean() ? "note" : null);
          rows.add(row);
          model.merge(id, row.toMap(), DeduplicationTest::selectLatestClaim);
        }
        long recordCount = driver.countRecordsWritten("claims");

        driver.load(rows);

        assertThat(Set.copyOf(driver.rows("claims"))).isEqualTo(Set.copyOf(model.values()));
        assertThat(driver.countRecordsWritten("claims") - recordCount)
            .isEqualTo(
                ids.stream()
                    .filter(id -> !Objects.equals(model.get(id), previous.get(id)))
                    .count());
        for (String id : ids.subList(5 * round, 5 * round + 5)) {
          driver.send(
              "claims",
              ("{\"id\": \"" + id + "\"}").getBytes(UTF_8),
              null,
              KafkaInternals.createHeaders());
          model.remove(id);
        }
      }

      driver.advance(Duration.ofDays(10));

      model.values().removeIf(row -> today.minusDays(25).equals(row.get("date")));
      assertThat(Set.copyOf(driver.rows("claims"))).isEqualTo(Set.copyOf(model.values()));
    }
  }

  private static Map<String, Object> selectLatestClaim(
      Map<String, Object> stored, Map<String, Object> incoming) {
    int comparison =
        ((LocalDate) Objects.requireNonNull(incoming.get("date")))
            .compareTo((LocalDate) Objects.requireNonNull(stored.get("date")));
    return comparison > 0 || (comparison == 0 && incoming.keySet().containsAll(stored.keySet()))
        ? incoming
        : stored;
  }

  private static TableDriver createDriver(String yaml) {
    return new TableDriver(SettingsFile.parse(yaml), NOW);
  }

  private static Row createOpen(long offsetSeconds) {
    return Events.createOpen(1, 501, offsetSeconds).toRow();
  }

  private static Row createSubscriber(TableDriver driver) {
    return driver.createRow("subscribers").with("SubscriberID", 1);
  }

  private static List<Object> listEventDates(TableDriver driver, String table) {
    return driver.rows(table).stream().map(row -> row.get("EventDate")).toList();
  }
}
