package dev.longview.streams.processor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SettingsFile;
import dev.longview.testkit.TableDriver;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Each test sends copies of one row in every order, under a different key for each order. */
class UnionMergeTest {
  private static final List<List<Integer>> ORDERS =
      List.of(
          List.of(0, 1, 2),
          List.of(0, 2, 1),
          List.of(1, 0, 2),
          List.of(1, 2, 0),
          List.of(2, 0, 1),
          List.of(2, 1, 0));

  private static TableDriver driver;

  @BeforeAll
  static void startDriver() {
    driver = new TableDriver(SettingsFile.parse(""), Instant.parse("2026-07-01T12:00:00Z"));
  }

  @AfterAll
  static void closeDriver() {
    driver.close();
  }

  @Test
  void mergesNotSentEventFromApiAndFile() {
    String ids = "'JobID':%d,'ListID':2,'BatchID':0,'SubscriberID':5,";
    assertMerged(
        "not_sent",
        List.of(
            ids + "'EventDate':'2026-06-01T10:15:00Z','TriggererSendDefinitionObjectID':'guid'",
            ids + "'EventDate':'2026-06-01T10:15:42Z','Reason':'Held'",
            ids + "'EventDate':'2026-06-01T10:15:00Z','SubscriberKey':'ada'"),
        Map.of(
            "EventDate",
            Instant.parse("2026-06-01T10:15:42Z"),
            "Reason",
            "Held",
            "TriggererSendDefinitionObjectID",
            "guid",
            "SubscriberKey",
            "ada"));
  }

  @Test
  void keepsLatestStateOfSms() {
    String ids = "'MobileMessageTrackingID':%d,'CreateDateTime':'2026-06-01T10:00:00Z',";
    assertMerged(
        "sms_messages",
        List.of(
            ids
                + "'ModifiedDateTime':'2026-06-01T10:00:00Z','Delivered':true,'Description':'Queued','SubscriberKey':'ada'",
            ids
                + "'ModifiedDateTime':'2026-06-01T10:05:00Z','Delivered':false,'Description':'Expired','Ordinal':0",
            ids + "'Description':'Unknown','Mobile':'447700900123'"),
        Map.of(
            "Delivered",
            false,
            "Description",
            "Expired",
            "SubscriberKey",
            "ada",
            "Mobile",
            "447700900123"));
  }

  @Test
  void keepsOpenOfPush() {
    String ids = "'MessageID':'m%d','DateTimeSend':'2026-06-01T10:00:00Z',";
    assertMerged(
        "push_messages",
        List.of(
            ids + "'DeviceId':'AB','MessageOpened':false,'InboxMessageOpened':false",
            ids
                + "'DeviceId':'ab','MessageOpened':true,'OpenDate':'2026-06-03T08:00:00Z','InboxMessageOpened':false",
            ids + "'DeviceId':'AB','MessageOpened':false,'InboxMessageOpened':true"),
        Map.of(
            "MessageOpened",
            true,
            "OpenDate",
            Instant.parse("2026-06-03T08:00:00Z"),
            "InboxMessageOpened",
            true));
  }

  private static void assertMerged(
      String table, List<String> copies, Map<String, Object> expectedValues) {
    Runnable sendAll =
        () -> {
          for (int index = 0; index < ORDERS.size(); index++) {
            for (int copy : ORDERS.get(index)) {
              driver.send(
                  table, "{" + copies.get(copy).formatted(index + 1).replace('\'', '"') + "}");
            }
          }
        };
    sendAll.run();
    assertThat(driver.rejections()).isEmpty();
    assertThat(driver.rows(table))
        .hasSameSizeAs(ORDERS)
        .allSatisfy(row -> assertThat(row).containsAllEntriesOf(expectedValues));

    long recordCount = driver.countRecordsWritten(table);
    sendAll.run();
    assertThat(driver.countRecordsWritten(table))
        .as("records after a replay")
        .isEqualTo(recordCount);
  }
}
