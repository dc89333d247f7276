package dev.longview.source.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.ProvisionalKey;
import dev.longview.schema.table.Rejection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OnDemandFilesTest {
  private static final String EXTRACT_HEADER =
      "ClientID,SendID,SubscriberKey,EmailAddress,SubscriberID,ListID,EventDate,EventType,BatchID,TriggeredSendExternalKey";
  private static final String SMS_HEADER =
      "MobileMessageTrackingID,CreateDateTime,Mobile,SubscriberKey,SendID";
  private static final String PUSH_HEADER =
      "MessageID,DeviceId,DateTimeSend,MessageOpened,InboxMessageOpened,SystemToken";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          not_sent_0115.csv | JobID,ListID,BatchID,SubscriberID,EventDate,Reason | not_sent
          export.csv        | ClientID,SendID,ListID,BatchID,SubscriberID,EventDate,EventType,Reason | not_sent
          export.csv        | VersionID,JourneyName                            | journeys
          export.csv        | VersionID,ActivityID,ActivityType                | journey_activities
          export.csv        | VersionID,JourneyName,ActivityID,ActivityName    | journeys journey_activities
          Sent_SMS.csv      | MobileMessageTrackingID,CreateDateTime,SubscriberKey,SendID | sms_messages
          export.csv        | message_id,device_id,date_time_send              | push_messages
          Subscribers.csv   | SubscriberKey,SubscriberID,EmailAddress,ListID,Status | list_subscribers
          _ListSubscribers  | SubscriberKey,ListID                             | list_subscribers
          Journeys_Opens.csv | JobID,SubscriberKey,EventDate,VersionID,JourneyName | opens
          Subscribers.csv   | SubscriberKey,SubscriberID,ListID,Status,DateJoined | subscribers
          claims.csv        | id,VersionID,JourneyName                         | claims
          """)
  void resolvesTablesWithoutOptions(String name, String header, String expectedTables) {
    assertThat(new TestFileReader().readFile(name, header).report.listTableNames())
        .containsExactly(expectedTables.split(" "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sms.csv      | MobileMessageTrackingID,Mobile          | resembles sms_messages, but lacks CreateDateTime
          sms.csv      | Mobile,CreateDateTime,MessageText       | resembles sms_messages, but lacks MobileMessageTrackingID
          push.csv     | AppName,MessageID,DateTimeSend          | resembles push_messages, but lacks DeviceId
          export.csv   | VersionID,ActivityName,ActivityType     | resembles journey_activities, but lacks ActivityID
          ListSubscribers.csv | SubscriberKey,ListName,Status    | resembles list_subscribers, but lacks ListID
          NotSent.csv  | JobID,ListID,BatchID,SubscriberID,Reason | resembles not_sent, but lacks EventDate
          journeys.csv | JourneyID,JourneyName                   | resembles journeys, but lacks VersionID
          NotSent.csv  | JobID,SubscriberKey,EventDate,Reason    | resembles not_sent, but lacks ListID, BatchID, SubscriberID
          export.csv   | JobID,ListID,BatchID,SubscriberID,EventDate,Reason | --table
          """)
  void refusesIncompleteOrAmbiguousFile(String name, String header, String expectedMessage) {
    assertThat(new TestFileReader().readRefusal(name, header)).contains(name, expectedMessage);
  }

  @Test
  void loadsNotSentMemberOfTrackingExtract() {
    byte[] extract =
        TestFileReader.zip(
            "Sent.csv",
                EXTRACT_HEADER + "\n9,7,ada,a@example.com,1,2,1/20/2026 1:00:00 PM,Sent,0,\n",
            "NotSent.csv",
                EXTRACT_HEADER
                    + ",Reason\n"
                    + "9,7,bob,b@example.com,2,2,1/20/2026 1:00:07 PM,NotSent,0,welcome,Held\n"
                    + "9,7,eve,eve@,0,2,1/20/2026 1:00:08 PM,NotSent,0,,List Detective Exclusion\n");

    TestFileReader reader = new TestFileReader().zone("UTC").readFile("x.zip", extract);

    assertThat(reader.formatRows("SubscriberID", "AccountID", "Reason"))
        .containsExactly(
            "sent 1 9 null",
            "not_sent 2 9 Held",
            "not_sent "
                + ProvisionalKey.computeSubscriberId("eve")
                + " 9 List Detective Exclusion");
    assertThat(reader.report.parts().getLast().ignoredColumns()).containsExactly("EmailAddress");
    assertThat(new TestFileReader().zone("UTC").table("sent").readFile("x.zip", extract).tables)
        .containsExactly("sent");
    assertThat(new TestFileReader().zone("UTC").table("not_sent").readFile("x.zip", extract).tables)
        .containsExactly("not_sent", "not_sent");
  }

  @Test
  void loadsTrackingExtractWhoseNotSentRowsAreMostlyInvalid() {
    String notSent =
        EXTRACT_HEADER
            + ",Reason\n"
            + "9,7,eve@,eve@,,,1/20/2026 1:00:08 PM,NotSent,,,Invalid Email Address\n"
            + "9,7,bob,b@example.com,2,2,,NotSent,0,,Held\n".repeat(2);
    byte[] extract =
        TestFileReader.zip(
            "Sent.csv",
            EXTRACT_HEADER + "\n9,7,ada,a@example.com,1,2,1/20/2026 1:00:00 PM,Sent,0,\n",
            "NotSent.csv",
            notSent);

    TestFileReader reader = new TestFileReader().zone("UTC").readFile("x.zip", extract);

    assertThat(reader.formatRows("ListID", "BatchID"))
        .containsExactly("sent 2 0", "not_sent -1 -1");
    assertThat(reader.rejections)
        .extracting(Rejection::reason)
        .containsExactly("EventDate is missing", "EventDate is missing");
    assertThat(new TestFileReader().zone("UTC").readRefusal("NotSent.csv", notSent))
        .contains("2 of 3 rows", "EventDate is missing");
  }

  @Test
  void routesNotSentEventTypeOnlyWithAllIds() {
    String rows = "\n7,ada,2026-01-20 10:00:00,Sent%1$s\n7,bob,2026-01-20 10:00:00,NotSent%1$s\n";
    String header = "JobID,SubscriberKey,EventDate,EventType";
    String withIds = header + ",ListID,BatchID,SubscriberID" + rows.formatted(",2,1,5");

    assertThat(new TestFileReader().readFile("all.csv", withIds).tables)
        .containsExactly("sent", "not_sent");
    assertThat(
            new TestFileReader()
                .table("not_sent")
                .readFile("all.csv", withIds)
                .formatRows("SubscriberKey"))
        .containsExactly("not_sent bob");
    assertThat(new TestFileReader().readFile("all.csv", header + rows.formatted("")).tables)
        .containsExactly("sent");
  }

  @Test
  void readsPushFlagsAndOmitsDeviceToken() {
    byte[] report =
        TestFileReader.zip(
            "MobilePushDetailExtractReport.csv",
            PUSH_HEADER
                + "\n31,D1,1/20/2026 1:00:00 PM,Yes,1/21/2026 8:00:00 AM,secret\n31,D2,1/20/2026 1:00:00 PM,No,False,secret\n");

    TestFileReader reader = new TestFileReader().readFile("push_20260121.zip", report);

    assertThat(reader.formatRows("DateTimeSend", "MessageOpened", "InboxMessageOpened"))
        .containsExactly(
            "push_messages 2026-01-20T19:00:00Z true true",
            "push_messages 2026-01-20T19:00:00Z false false");
    assertThat(reader.report.parts().getFirst().ignoredColumns()).containsExactly("SystemToken");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "447700900000",
        "447700900000.0",
        "447,700,900,000",
        "447.700.900.000,0",
        "447 700 900 000"
      })
  void removesNumberFormatFromTextIds(String id) {
    String sms = SMS_HEADER + "\n1,2026-01-20 10:00:00,\"" + id + "\",,\n";
    String push = PUSH_HEADER + "\n\"" + id + "\",D1,2026-01-20 10:00:00,,,\n";

    assertThat(new TestFileReader().readFile("a.csv", sms).getColumnValues("Mobile"))
        .containsExactly("447700900000");
    assertThat(new TestFileReader().readFile("a.csv", push).getColumnValues("MessageID"))
        .containsExactly("447700900000");
  }

  @Test
  void rejectsMobileNumberThatSpreadsheetHasRounded() {
    TestFileReader reader =
        new TestFileReader()
            .readFile(
                "sms.csv",
                SMS_HEADER
                    + "\n1,2026-01-20 10:00:00,447700900123,,\n2,2026-01-20 10:00:00,4.47701E+11,,\n");

    assertThat(reader.formatRows("Mobile", "Ordinal"))
        .containsExactly("sms_messages 447700900123 0");
    assertThat(reader.rejections)
        .singleElement()
        .extracting(Rejection::reason)
        .asString()
        .startsWith("Mobile ");
  }
}
