package dev.longview.source.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.Rejection;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** The tables that Fivetran writes, and the messages of both versions of Singer's tap. */
class ToolCopiesTest {
  private static final String FIVETRAN_EVENTS =
      """
      event_type,id,_fivetran_deleted,batch_id,bounce_category,event_date,send_id,smtp_reason,subscriber_key,triggered_send_id,url
      Sent,a1,FALSE,1,,2026-01-20T09:00:00,7,,ada,t-1,
      DeliveredEvent,a2,FALSE,1,,2026-01-20T09:00:01,7,,ada,,
      DeliveredEvent,a3,FALSE,1,,2026-01-20T09:00:01,7,,bob,,
      Click,a4,TRUE,1,,2026-01-20T10:00:02,7,,ada,,https://example.com
      SoftBounce,a5,FALSE,1,,2026-01-20T09:00:03,7,full,bob,,
      """;

  private static final byte[] FIVETRAN_SCHEMA =
      TestFileReader.zip(
          "event.csv", FIVETRAN_EVENTS,
          "subscriber.csv",
              """
              id,_fivetran_deleted,created_date,email_address,status,subscriber_key,unsubscribed_date
              31,FALSE,2025-01-02 03:04:05,ada@example.com,Active,ada,
              """,
          "send.csv",
              """
              id,_fivetran_deleted,email_name,from_address,number_sent,send_date,status,subject
              7,FALSE,Winter   ,shop@example.com,2,2026-01-20T09:00:00,Complete,Hello
              """,
          "list_subscriber.csv",
              "id,_fivetran_synced,list_id,status,subscriber_key\n5,,2,Held,ada\n",
          "link_send.csv", "link_id,send_id,_fivetran_deleted\n4,7,FALSE\n",
          "triggered_send.csv",
              "id,_fivetran_deleted,email_id,email_subject,from_name,list_id\nt-1,FALSE,3,Hi,Shop,2\n");

  private static final String TAP_1_EVENTS =
      createRecord(
          "event",
          "'SendID':7,'SubscriberKey':'ada','EventType':'Open','EventDate':'2026-01-20T10:00:01.000000Z'");

  @Test
  void loadsFivetranTablesWithoutOptions() {
    TestFileReader reader = new TestFileReader().readFile("sfmc.zip", FIVETRAN_SCHEMA);
    assertThat(reader.formatRows("JobID", "SubscriberKey"))
        .containsExactly(
            "sent 7 ada",
            "clicks 7 ada",
            "bounces 7 bob",
            "subscribers null ada",
            "jobs 7 null",
            "list_subscribers null ada");
    assertThat(reader.rows.get(0))
        .containsEntry("EventDate", Instant.parse("2026-01-20T15:00:00Z"))
        .containsEntry("TriggererSendDefinitionObjectID", "t-1");
    assertThat(reader.rows.get(2))
        .containsEntry("BounceCategory", "Soft bounce")
        .containsEntry("SMTPBounceReason", "full");
    assertThat(reader.rows.get(3))
        .containsEntry("SubscriberID", 31L)
        .containsEntry("DateJoined", Instant.parse("2025-01-02T09:04:05Z"));
    assertThat(reader.rows.get(4))
        .containsEntry("EmailName", "Winter")
        .containsEntry("FromEmail", "shop@example.com")
        .containsEntry("JobStatus", "Complete");
    assertThat(reader.rejections).isEmpty();
    assertThat(reader.report.ignored())
        .extracting(skipped -> skipped.file().replace("sfmc.zip/", "") + " " + skipped.rowCount())
        .containsExactly("event.csv 2", "link_send.csv null", "triggered_send.csv null");
  }

  @Test
  void loadsInterleavedSingerStreams() {
    String event = "'SendID':7,'SubscriberKey':'ada','EventDate':'2026-01-20T10:00:01.000000Z',";
    String messages =
        "INFO Starting sync\n"
            + "{\"type\":\"SCHEMA\",\"stream\":\"sentevent\",\"schema\":{},\"key_properties\":[]}\n"
            + createRecord(
                "sentevent",
                event + "'EventType':'Sent','ListID':2,'PartnerProperties':[{'Name':'x'}]")
            + createRecord("notsentevent", event + "'EventType':'NotSent'")
            + createRecord(
                "unsubevent",
                event + "'EventType':'Unsubscribe','IsMasterUnsubscribed':false,'ListID':9")
            + createRecord(
                "list_subscribers", "'ID':5,'ListID':2,'Status':'Held','SubscriberKey':'ada'")
            + createRecord("subscribers", "'ID':31,'Status':'Active','SubscriberKey':'ada'")
            + createRecord("send", "'ID':7,'EmailName':'Winter','SentDate':null")
            + createRecord("campaigns", "'name':'Winter'")
            + "{\"type\":\"STATE\",\"value\":{}}\n"
            + createRecord("sentevent", event + "'EventType':'Sent','ListID':3")
            + "{\"type\":\"RECORD\",\"stream\":\"sente";
    TestFileReader reader = new TestFileReader().readFile("output.jsonl", messages);
    assertThat(reader.formatRows("JobID", "ListID", "EventDate"))
        .containsExactly(
            "sent 7 2 2026-01-20T16:00:01Z",
            "sent 7 3 2026-01-20T16:00:01Z",
            "unsubscribes 7 -1 2026-01-20T16:00:01Z",
            "list_subscribers null 2 null",
            "subscribers null null null",
            "jobs 7 null null");
    assertThat(reader.rejections).extracting(Rejection::line).containsExactly(12L);
    assertThat(reader.report.ignored()).hasSize(2);
  }

  @Test
  void reportsMalformedLineOutsideLoadedStreams() {
    String cutLine = "{\"type\":\"REC";
    String messages =
        createRecord("send", "'ID':7,'EmailName':'Winter'")
            + createRecord("campaigns", "'name':'Winter'")
            + cutLine;
    assertThat(new TestFileReader().readFile("output.jsonl", messages).report.parts())
        .singleElement()
        .satisfies(part -> assertThat(part.warning()).contains("may be incomplete"));
    assertThat(
            new TestFileReader()
                .readRefusal("output.jsonl", "{\"type\":\"STATE\",\"value\":{}}\n" + cutLine))
        .contains("no Singer RECORD");
  }

  @Test
  void infersTableFromStreamName() {
    String message =
        createRecord("opens", "'JobID':7,'SubscriberKey':'ada','EventDate':'2026-01-20T10:00:01'");
    assertThat(new TestFileReader().readFile("output.jsonl", message).formatRows("EventDate"))
        .containsExactly("opens 2026-01-20T16:00:01Z");
  }

  @Test
  void ignoresUtcDesignatorThatTapAppendsToLocalTime() {
    TestFileReader defaultZone = new TestFileReader().readFile("output.jsonl", TAP_1_EVENTS);
    assertThat(defaultZone.formatRows("EventDate")).containsExactly("opens 2026-01-20T16:00:01Z");
    assertThat(defaultZone.report.parts().getFirst().warning()).contains("--zone UTC");

    TestFileReader explicitZone =
        new TestFileReader().zone("UTC").readFile("output.jsonl", TAP_1_EVENTS);
    assertThat(explicitZone.formatRows("EventDate")).containsExactly("opens 2026-01-20T10:00:01Z");
    assertThat(explicitZone.report.parts().getFirst().warning()).isNull();

    String date = "'2026-01-20T10:00:01.000000Z'";
    String fromTap =
        createRecord(
            "subscribers", "'ID':31,'Status':'Active','SubscriberKey':'ada','CreatedDate':" + date);
    assertThat(new TestFileReader().readFile("output.jsonl", fromTap).formatRows("DateJoined"))
        .containsExactly("subscribers 2026-01-20T16:00:01Z");
    String fromOtherTap =
        createRecord("opens", "'SendID':7,'SubscriberKey':'ada','EventDate':" + date);
    assertThat(new TestFileReader().readFile("output.jsonl", fromOtherTap).formatRows("EventDate"))
        .containsExactly("opens 2026-01-20T10:00:01Z");
  }

  @Test
  void loadsSingerRecordsWithoutEnvelope() {
    String json =
        "{'SendID':7,'ListID':2,'BatchID':1,'SubscriberID':31,'EventType':'Sent','EventDate':'2026-01-20T10:00:01'}";
    assertThat(new TestFileReader().readFile("sentevent.jsonl", json.replace('\'', '"')).tables)
        .containsExactly("sent");
  }

  private static String createRecord(String stream, String fields) {
    return "{'type': 'RECORD', 'stream': '%s', 'record': {%s}, 'version': 1}\n"
        .formatted(stream, fields)
        .replace('\'', '"');
  }
}
