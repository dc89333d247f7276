package dev.longview.streams.processor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SettingsFile;
import dev.longview.schema.table.Row;
import dev.longview.storage.metadata.Counts;
import dev.longview.testing.Events;
import dev.longview.testkit.TableDriver;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PurgePunctuatorTest {
  private static final Instant NOW = Events.START.plus(Duration.ofDays(5));
  private static final long SECONDS_PER_DAY = 86_400;

  @Test
  void expiresRowsOfIdlePartitionAtStartOfDay() {
    try (TableDriver driver = createDriver("retention: {period: 10 days}")) {
      driver.load(List.of(createOpen(1, -1), createOpen(2, 0), createOpen(3, SECONDS_PER_DAY)));

      driver.advance(Duration.ofDays(5).minusSeconds(1));
      assertThat(listSubscriberIds(driver, "opens")).containsExactly(1L, 2L, 3L);
      driver.advance(Duration.ofSeconds(1));
      assertThat(listSubscriberIds(driver, "opens")).containsExactly(2L, 3L);
      assertThat(listSubscriberIds(driver, "last_opens")).containsExactly(2L, 3L);
    }
  }

  @Test
  void rejectsReplayOfExpiredOpenButStoresLaterOpen() {
    try (TableDriver driver = createDriver("retention: {period: 10 days}")) {
      driver.load(List.of(createOpen(1, 0)));
      driver.advance(Duration.ofDays(7));

      Map<String, Counts> counts =
          driver.load(List.of(createOpen(1, 0), createOpen(1, 9 * SECONDS_PER_DAY)));

      assertThat(counts).containsEntry("opens", new Counts(1, 0, 0, 1, 0, 0, 0));
      assertThat(driver.rows("opens"))
          .containsExactly(Events.createOpen(1, 1, 9 * SECONDS_PER_DAY).toColumnMap());
    }
  }

  @Test
  void doesNotRenewOrReinsertDuplicateEventUnderLoadTimeRetention() {
    try (TableDriver driver = createDriver("retention: {period: 3 days, basis: load}")) {
      driver.load(List.of(createOpen(1, -400 * SECONDS_PER_DAY)));
      driver.advance(Duration.ofDays(2));
      driver.load(List.of(createOpen(1, -400 * SECONDS_PER_DAY)));
      assertThat(listSubscriberIds(driver, "opens")).containsExactly(1L);

      driver.advance(Duration.ofDays(2));
      assertThat(listSubscriberIds(driver, "opens")).isEmpty();
      assertThat(driver.load(List.of(createOpen(1, -400 * SECONDS_PER_DAY))))
          .containsEntry("opens", new Counts(0, 0, 0, 1, 0, 0, 0));
    }
  }

  @Test
  void retainsLastLoadedRowThatIsReloadedDaily() {
    try (TableDriver driver = createDriver("retention: {period: 3 days}")) {
      driver.load(List.of(createSubscriber(driver, 1), createSubscriber(driver, 2)));
      for (int day = 0; day < 6; day++) {
        driver.advance(Duration.ofDays(1));
        driver.load(List.of(createSubscriber(driver, 1)));
      }
      assertThat(listSubscriberIds(driver, "subscribers")).containsExactly(1L);
      assertThat(driver.countRecordsWritten("subscribers")).isEqualTo(3);
    }
  }

  @Test
  void expiresNothingWhenRetentionIsUnsetOrForever() {
    try (TableDriver driver =
        createDriver("retention: 1 week\ntables: {opens: {retention: forever}}")) {
      driver.load(List.of(createOpen(1, 0), new Events.Event("sent", 1, 1, 1, 0, 0).toRow()));
      driver.advance(Duration.ofDays(4000));
      assertThat(listSubscriberIds(driver, "sent")).isEmpty();
      assertThat(listSubscriberIds(driver, "opens")).containsExactly(1L);
      assertThat(listSubscriberIds(driver, "last_opens")).containsExactly(1L);
    }
    try (TableDriver driver = createDriver("")) {
      driver.load(List.of(createOpen(1, 0)));
      driver.advance(Duration.ofDays(4000));
      assertThat(listSubscriberIds(driver, "opens")).containsExactly(1L);
    }
  }

  private static TableDriver createDriver(String yaml) {
    return new TableDriver(SettingsFile.parse("zone: UTC\n" + yaml), NOW);
  }

  private static Row createOpen(long subscriberId, long offsetSeconds) {
    return Events.createOpen(1, subscriberId, offsetSeconds).toRow();
  }

  private static Row createSubscriber(TableDriver driver, long id) {
    return driver.createRow("subscribers").with("SubscriberID", id);
  }

  private static List<Object> listSubscriberIds(TableDriver driver, String table) {
    return driver.rows(table).stream().map(row -> row.get("SubscriberID")).toList();
  }
}
