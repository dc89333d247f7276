package dev.longview.source.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.schema.table.Rejection;
import org.junit.jupiter.api.Test;

class JoinedReportTest {
  private static final String REPORT =
      """
      JobID,SubscriberKey,SentDate,OpenDate,ClickDate,URL,BounceDate,BounceCategory,IsUnique
      7,ada,2026-01-20 09:00:00,2026-01-20 10:00:01,2026-01-20 10:00:02,https://example.com,,,True
      7,bob,2026-01-20 09:00:00,NULL,NULL,NULL,NULL,NULL,NULL
      7,cy,2026-01-20 09:00:00,,,,2026-01-20 09:00:03,Hard bounce,True
      """;

  @Test
  void loadsOneEventPerTimestamp() {
    TestFileReader reader = new TestFileReader().zone("UTC").readFile("All_Tracking.csv", REPORT);
    assertThat(reader.formatRows("SubscriberKey", "EventDate", "URL", "BounceCategory"))
        .containsExactly(
            "sent ada 2026-01-20T09:00:00Z null null",
            "opens ada 2026-01-20T10:00:01Z null null",
            "clicks ada 2026-01-20T10:00:02Z https://example.com null",
            "sent bob 2026-01-20T09:00:00Z null null",
            "sent cy 2026-01-20T09:00:00Z null null",
            "bounces cy 2026-01-20T09:00:03Z null Hard bounce");
    assertThat(reader.rejections).isEmpty();
    assertThat(reader.getColumnValues("IsUnique")).containsOnly("null");
    assertThat(reader.report.parts().getFirst().ignoredColumns()).containsExactly("IsUnique");
  }

  @Test
  void loadsOnlyExplicitTable() {
    TestFileReader reader = new TestFileReader().table("opens").readFile("report.csv", REPORT);
    assertThat(reader.formatRows("SubscriberKey")).containsExactly("opens ada");
    assertThat(reader.rejections).isEmpty();
  }

  @Test
  void rejectsOnlyEventWithInvalidTimestamp() {
    TestFileReader reader =
        new TestFileReader().readFile("report.csv", REPORT.replace("2026-01-20 10:00:01", "yes"));
    assertThat(reader.tables).hasSize(5).doesNotContain("opens");
    assertThat(reader.rejections).extracting(Rejection::table).containsExactly("opens");
  }

  @Test
  void readsEventDateAsSendTimeBesideOpensAndOtherEvents() {
    assertThat(
            new TestFileReader()
                .readFile("report.csv", REPORT.replace("SentDate", "EventDate"))
                .tables)
        .containsExactly("sent", "opens", "clicks", "sent", "sent", "bounces");
  }

  @Test
  void refusesAmbiguousEventDateUntilMapped() {
    String csv =
        """
        JobID,SubscriberKey,EventDate,ClickDate,URL
        7,ada,2026-01-20 09:00:00,2026-01-20 10:00:02,https://example.com
        7,bob,2026-01-20 09:00:00,,
        """;
    assertThat(new TestFileReader().readRefusal("Engagement.csv", csv))
        .contains("both EventDate and ClickDate", "--map EventDate=SentDate");
    assertThat(
            new TestFileReader()
                .renameColumn("EventDate", "SentDate")
                .readFile("Engagement.csv", csv)
                .tables)
        .containsExactly("sent", "clicks", "sent");
  }

  @Test
  void ignoresSendTimeInFileNamedForOpens() {
    String csv =
        "JobID,SubscriberKey,EventDate,SentDate\n7,ada,2026-01-20 10:00:01,2026-01-20 09:00:00\n";
    assertThat(new TestFileReader().zone("UTC").readFile("Opens.csv", csv).formatRows("EventDate"))
        .containsExactly("opens 2026-01-20T10:00:01Z");
  }

  @Test
  void prefersEventDateInFileNamedForSends() {
    String csv =
        "JobID,SubscriberKey,EventDate,SendDate\n7,ada,2026-01-20 09:00:07,2026-01-20 09:00:00\n";
    assertThat(new TestFileReader().zone("UTC").readFile("Sent.csv", csv).formatRows("EventDate"))
        .containsExactly("sent 2026-01-20T09:00:07Z");
  }

  @Test
  void detectsJsonTimestampFirstSeenAfterSampledLines() {
    String send = "{\"JobID\":7,\"SubscriberKey\":\"ada\",\"SentDate\":\"2026-01-20 09:00:00\"";
    String json =
        (send + "}\n").repeat(150) + send + ",\"OpenDate\":\"2026-01-20 10:00:01\"}\n" + send + "}";
    TestFileReader reader = new TestFileReader().readFile("report.jsonl", json);
    assertThat(reader.tables).hasSize(153).endsWith("sent", "opens", "sent");
    assertThat(reader.rejections).isEmpty();
  }
}
