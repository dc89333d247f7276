package dev.longview.service.derived;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.server.scheduler.LocalMaintenanceTask;
import dev.longview.service.derived.DerivedTableStatus.State;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Erasure, retention and changed declarations. Each test needs a history of its own. */
class DerivedTableLifecycleTest {
  private static final String SOURCES =
      """
      zone: UTC
      topics: {partitions: 1}
      tables:
        orders:
          columns: {id: long, SubscriberKey: string, Email: string, shop: string, day: date}
          identity: [id]
          event_time: day
          retention: {period: 30 days, basis: event}
      """;

  /** No column of these tables has the name or the value of a person's key. */
  private static final String BUYERS =
      """
        buyers:
          query: SELECT reverse(SubscriberKey) AS code, count(*) AS orders FROM orders GROUP BY 1
          identity: [code]
        shops:
          query: SELECT shop, min(reverse(SubscriberKey)) AS code FROM orders GROUP BY 1
          identity: [shop]
      """;

  private static final String CODES = "  codes: {query: SELECT 'x' || code AS code FROM buyers}\n";
  private static final String HEADER = "id,SubscriberKey,Email,shop,day\n";

  private final Instant start = Instant.now();
  private final LocalDate today = LocalDate.ofInstant(start, ZoneOffset.UTC);

  @TempDir Path directory;

  @Test
  void erasureReachesTransformedKeysInEveryVersionAndInBackups() {
    String tables =
        """
          recent:
            query: SELECT id, reverse(SubscriberKey) AS code FROM orders
            identity: [id]
            requires: 1 day
          referrals:
            query: SELECT 'anna' AS SubscriberKey, Email FROM orders WHERE id = 2
            identity: [Email]
          stale:
            query: >-
              SELECT SubscriberKey AS customer, min(shop) AS shop, min(min(reverse(SubscriberKey))) OVER () AS code
              FROM orders WHERE 6 NOT IN (SELECT id FROM orders) GROUP BY 1
            identity: [customer]
          unkeyed: {query: 'SELECT SubscriberKey, count(*) AS orders FROM orders GROUP BY 1'}
          winback: {segment: {inactive: 1 day, allow_gaps: true}}
        """;
    String configuration = SOURCES + BUYERS + CODES + tables;
    Path backup = directory.resolve("backup");
    try (TestHistory history = new TestHistory(directory, configuration)) {
      DerivedTableFixture fixture = new DerivedTableFixture(history, directory);
      history.load(
          Stream.of("erika", "tom")
              .map(key ->
                  history
                      .createRow("subscribers")
                      .with("SubscriberID", (long) key.length())
                      .with("SubscriberKey", key))
              .toList());
      loadOrders(fixture, today.minusDays(1), "1,erika,,north", "2,tom,tom@example.com,north");
      loadOrders(fixture, today, "3,tom,,south");
      history.run("refresh").expectStatus(0);
      loadOrders(fixture, today, "4,erika,,south", "5,tom,,south");
      history.run("refresh").expectStatus(0);
      assertThat(fixture.queryLines("FROM shops")).containsOnly("north,akire", "south,akire");
      assertThat(fixture.queryLines("SELECT SubscriberKey FROM winback")).contains("erika");
      history.run("backup", backup.toString()).expectStatus(0);

      // The address is tom's alone, although a derived table puts it next to another key.
      history.run("erase", "tom@example.com", "--dry-run").expectStatus(0);

      history.restart(SOURCES + BUYERS + tables);
      history.setClock(start.plus(Duration.ofDays(5)));
      loadOrders(fixture, today, "6,newcomer,,south");
      history.run("refresh", "recent").expectStatus(3);
      JsonNode receipt = history.run("erase", "erika", "--format=json").expectStatus(0).parseJson();

      assertThat(receipt.get("skipped_tables").toString()).doesNotContain("buyers");
      for (String table :
          List.of("buyers", "shops", "codes", "recent", "stale", "unkeyed", "winback")) {
        assertThat(fixture.queryLines("FROM " + table + "_versioned"))
            .as(table)
            .noneMatch(row -> row.contains("akire") || row.contains("erika"));
      }
      assertThat(fixture.queryLines("FROM buyers")).as("no row is added").containsExactly("mot,3");
      assertThat(fixture.queryLines("FROM shops")).containsOnly("north,mot", "south,mot");
      assertThat(fixture.findBlockingReason("buyers")).isEmpty();
      assertThat(fixture.queryLines("FROM unkeyed")).containsExactly("tom,3");
      assertThat(fixture.queryLines("FROM stale"))
          .as("a member whom the query no longer returns")
          .containsExactly("tom,north,");
      assertThat(fixture.findBlockingReason("stale").orElseThrow()).contains("values to null");
      assertThat(fixture.queryLines("SELECT SubscriberKey FROM winback")).containsExactly("tom");
      assertThat(fixture.queryLines("SELECT id FROM recent")).containsOnly("2", "3", "5");
      assertThat(fixture.getStatus("recent").state()).isEqualTo(State.REFUSED);
      assertThat(fixture.queryLines("FROM codes")).as("an undeclared table").isEmpty();
      assertThat(fixture.findBlockingReason("codes").orElseThrow()).contains("emptied");

      history.setClock(start.plus(Duration.ofDays(6)));
      history.load(
          List.of(
              history
                  .createRow("subscribers")
                  .with("SubscriberID", 9L)
                  .with("SubscriberKey", "erika")
                  .with("DateJoined", history.getRuntime().getClock().instant())));
      history.setClock(start.plus(Duration.ofDays(9)));
      history.run("refresh", "winback").expectStatus(0);
      assertThat(fixture.queryLines("SELECT SubscriberKey FROM winback"))
          .as("a person who has subscribed again")
          .containsOnly("erika", "tom");
    }

    try (TestHistory restored = new TestHistory(directory.resolve("restored"), configuration)) {
      DerivedTableFixture fixture = new DerivedTableFixture(restored, directory);
      restored.run("restore", backup.toString()).expectStatus(0);
      assertThat(fixture.queryLines("FROM shops_versioned")).isEmpty();
      assertThat(fixture.findBlockingReason("shops").orElseThrow()).contains("restored empty");
      assertThat(fixture.queryLines("SELECT SubscriberKey FROM winback")).containsExactly("tom");

      restored.run("refresh", "shops").expectStatus(0);
      assertThat(fixture.queryLines("FROM shops")).containsOnly("north,mot", "south,mot");
      restored.run("verify").expectStatus(0);
    }
  }

  @Test
  void retentionReachesTablesThatAreNeverRefreshedAgain() {
    try (TestHistory history = new TestHistory(directory, SOURCES + BUYERS + CODES)) {
      DerivedTableFixture fixture = new DerivedTableFixture(history, directory);
      loadOrders(fixture, today.minusDays(28), "1,erika,,north", "2,tom,,north");
      loadOrders(fixture, today.minusDays(24), "3,lea,,south");
      loadOrders(fixture, today.minusDays(20), "4,max,,south");
      loadOrders(fixture, today, "5,tom,,south");
      history.run("refresh").expectStatus(0);
      history.restart(SOURCES + BUYERS);

      loadOrders(fixture, today, "6,newcomer,,south");
      assertThat(fixture.queryLines("FROM codes")).as("nothing has expired").hasSize(4);

      history.setClock(start.plus(Duration.ofDays(4))).confirmClock();
      loadOrders(fixture, today, "7,newcomer,,south");
      assertThat(fixture.queryLines("FROM buyers")).containsOnly("mot,1", "ael,1", "xam,1");
      assertThat(fixture.queryLines("FROM shops")).containsExactly("south,ael");
      assertThat(fixture.findBlockingReason("buyers")).isEmpty();
      assertThat(fixture.queryLines("FROM codes")).isEmpty();

      history.setClock(start.plus(Duration.ofDays(8))).confirmClock();
      new LocalMaintenanceTask(history.getRuntime()).runOnce();
      assertThat(fixture.queryLines("FROM buyers")).containsOnly("mot,1", "xam,1");

      history.setClock(start.plus(Duration.ofDays(12)));
      history.run("purge", "--confirm").expectStatus(0);
      assertThat(fixture.queryLines("FROM buyers")).containsExactly("mot,1");
    }
  }

  @Test
  void followsAddedAndDroppedColumnsAndRefusesOtherChanges() {
    String template = SOURCES + "  copy: {query: 'SELECT %s FROM orders', identity: [id]}\n";
    try (TestHistory history = new TestHistory(directory, template.formatted("id, Email"))) {
      DerivedTableFixture fixture = new DerivedTableFixture(history, directory);
      loadOrders(fixture, today, "1,tom,tom@example.com,north", "2,lea,lea@example.com,");
      history.run("refresh").expectStatus(0);

      history.restart(template.formatted("shop, id"));
      assertThat(fixture.getStatus("copy").state()).isEqualTo(State.CHANGED);
      assertThat(fixture.refreshTables().getTable("copy").updated())
          .as("every row is rewritten without the dropped column")
          .isEqualTo(2);
      assertThat(fixture.queryLines("FROM copy")).containsOnly("north,1", ",2");

      history.restart(
          "zone: UTC\ntables:\n  copy: {query: 'SELECT 1 AS shop, 1 AS id', identity: [id]}\n"
              + "  orders: {query: SELECT 1 AS id, identity: [id]}");
      assertThat(history.run("refresh").expectStatus(2).err())
          .contains("shop: string would become shop: long", "orders holds loaded rows");
      assertThat(fixture.queryLines("FROM copy")).containsOnly("north,1", ",2");
      assertThat(fixture.queryLines("FROM orders")).hasSize(2);
      assertThat(fixture.findBlockingReason("orders")).isEmpty();
    }
  }

  /** Each of {@code rows} has every column but the day. */
  private static void loadOrders(DerivedTableFixture fixture, LocalDate day, String... rows) {
    String lines = Stream.of(rows).map(row -> row + "," + day + "\n").collect(Collectors.joining());
    fixture.loadCsv("orders", HEADER + lines).expectStatus(0);
  }
}
