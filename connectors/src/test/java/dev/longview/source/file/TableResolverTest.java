package dev.longview.source.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.longview.common.errors.InvalidInputException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TableResolverTest {
  private static final String EVENT_HEADER = "JobID,ListID,BatchID,SubscriberID,EventDate";
  private static final String EXTRACT_HEADER =
      "ClientID,SendID,SubscriberKey,EmailAddress,SubscriberID,ListID,EventDate,EventType,BatchID";

  private static final byte[] TRACKING_EXTRACT =
      TestFileReader.zip(
          "Sent.csv", createExtractCsv("", "Sent", ""),
          "Clicks.csv", createExtractCsv(",URL,Alias", "Click", ",https://example.com,Offer"),
          "Unsubs.csv", EXTRACT_HEADER,
          "SendJobs.csv",
              "ClientID,SendID,FromName,Subject,SentTime\n9,7,Shop,Hi,1/20/2026 1:00:00 PM",
          "ClickImpression.csv", createExtractCsv(",URL", "Click", ",https://example.com"),
          "NotSent.csv", createExtractCsv("", "Sent", ""),
          "Conversions.csv", createExtractCsv(",URL", "Conversion", ",https://example.com"),
          "Subscribers.csv", "ClientID,SubscriberKey,EmailAddress,SubscriberID,Status\n9,k,a,1,x",
          "Lists.csv", "ClientID,ListID,Name\n9,1,All");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          export.csv             | EVENT,URL                      | clicks
          export.csv             | EVENT,SMTPCode                 | bounces
          _Open_20270101.csv     | EVENT,IsUnique                 | opens
          SubscriberOpens.csv    | EVENT                          | opens
          job-7-unsubs.txt       | EVENT,TriggeredSendCustomerKey | unsubscribes
          COMPLAINTS.CSV         | EVENT                          | complaints
          export.csv             | SubscriberID,DateJoined        | subscribers
          Subscribers.csv        | SubscriberID,Status            | subscribers
          Non_Openers.csv        | SubscriberID,DateJoined        | subscribers
          Opens_no_duplicates    | EVENT                          | opens
          Unsubs.csv             | EVENT,Reason                   | unsubscribes
          opens.csv              | JobID,SubscriberKey,EventDate  | opens
          export.csv             | JobID,EmailName                | jobs
          export.csv             | id,amount                      | claims
          claims.csv             | id                             | claims
          """)
  void resolvesTableFromNameAndHeader(String name, String header, String expectedTable) {
    assertThat(
            new TestFileReader()
                .readFile(name, header.replace("EVENT", EVENT_HEADER))
                .report
                .listTableNames())
        .containsExactly(expectedTable);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          export.csv          | EVENT,IsUnique                  | --table
          consent.csv         | EVENT                           | --table
          sent_and_opens.csv  | EVENT                           | --table
          opens.csv           | EVENT,URL                       | --table
          segment.csv         | SubscriberID,SubscriberKey      | --table
          opens.csv           | JobID,SubscriberID,EventDate    | lacks ListID, BatchID
          opens.csv           | EVENT,Job ID                    | two columns for Job ID
          opens.csv           | 1,2,3                           | --columns
          Non_Opens.csv       | EVENT                           | did not happen
          DidNotClick.csv     | EVENT,URL                       | did not happen
          unsent.csv          | EVENT,EventType                 | did not happen
          not_opened_0115.csv | EVENT,Reason                    | did not happen
          Conversions.csv     | EVENT,URL                       | no table stores
          sent.csv            | EVENT,Reason                    | NotSent
          opens.csv           | EVENT,SurveyID                  | _SurveyResponse
          export.csv          | SubscriberID,EmailAddress,Status | SubscriberID, EmailAddress, Status
          Subscribers.csv     | SubscriberID,Status,ListID      | lacks SubscriberKey
          ListSubscribers.csv | SubscriberID,Status             | --table
          subscribers.csv     | SubscriberID,BusinessUnitID     | _BusinessUnitUnsubscribes
          export.csv          | JobID,SubscriberKey,EventDate,EmailName,FromName,Subject | --table
          """)
  void rejectsAmbiguousFileWithHint(String name, String header, String expectedMessage) {
    assertThatThrownBy(
            () -> new TestFileReader().readFile(name, header.replace("EVENT", EVENT_HEADER)))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll(name, expectedMessage);
  }

  @Test
  void routesRowsByEventType() {
    String row = "1,1,1,1,2026-01-20 10:00:00,";
    TestFileReader reader =
        new TestFileReader()
            .readFile(
                "all.csv",
                String.join(
                    "\n" + row,
                    EVENT_HEADER + ",EventType",
                    "Open",
                    "HardBounce",
                    "Teleport",
                    "open"));
    assertThat(reader.tables).containsExactly("opens", "bounces", "opens");
    assertThat(reader.rejections.getFirst().reason())
        .contains("EventType \"Teleport\" is not Sent, Open", "--map VALUE=TABLE");
  }

  @ParameterizedTest
  @CsvSource({
    "Email Sent, sent",
    "OPENED, opens",
    "OpenEvent, opens",
    "link_clicked, clicks",
    "Bounce - Soft, bounces",
    "Opt-out, unsubscribes",
    "Unsubscribed, unsubscribes",
    "Spam Complaint, complaints",
    "Ouverture, opens"
  })
  void acceptsUsualAndMappedEventTypes(String eventType, String expectedTable) {
    String csv = EVENT_HEADER + ",EventType\n1,1,1,1,2026-01-20 10:00:00," + eventType;
    assertThat(
            new TestFileReader().renameColumn("ouverture", "opens").readFile("all.csv", csv).tables)
        .containsExactly(expectedTable);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Not Opened", "No open", "SMS Sent", "Delivered"})
  void storesNoEventForNegatedOrOtherEventType(String eventType) {
    String csv = EVENT_HEADER + ",EventType\n1,1,1,1,2026-01-20 10:00:00," + eventType;
    assertThat(new TestFileReader().readRefusal("all.csv", csv))
        .contains(eventType, "--map VALUE=TABLE");
  }

  @Test
  void refusesTableInferredFromMostlyEmptyColumn() {
    String row = "\n1,1,1,1,2026-01-20 10:00:00,";
    String csv = EVENT_HEADER + ",URL" + row + "https://example.com" + row + row + "\n";
    assertThat(new TestFileReader().readRefusal("export.csv", csv))
        .contains("clicks (URL)", "empty in 2 of 3 rows", "--table");
    assertThat(new TestFileReader().readFile("clicks.csv", csv).tables).hasSize(3);
  }

  @Test
  void refusesFileWhoseIgnoredColumnContradictsItsName() {
    String csv =
        EVENT_HEADER + ",%s\n1,1,1,1,2026-01-20 10:00:00,%s\n1,1,1,2,2026-01-20 10:00:00,%s\n";
    String mixedTypes = csv.formatted("Type", "Open", "Sent");
    assertThat(new TestFileReader().readRefusal("Opens.csv", mixedTypes))
        .contains("\"Sent\" at line 3", "--map 'Type=EventType'");
    assertThat(
            new TestFileReader()
                .renameColumn("Type", "EventType")
                .readFile("Opens.csv", mixedTypes)
                .tables)
        .containsExactlyInAnyOrder("opens", "sent");

    String flags = csv.formatted("Opened", "True", "False");
    assertThat(new TestFileReader().readRefusal("Open_rates.csv", flags))
        .contains("Opened is \"False\"");
    assertThat(new TestFileReader().readFile("Sent.csv", flags).formatRows("SubscriberID"))
        .containsExactly("sent 1", "sent 2");
    assertThat(new TestFileReader().table("opens").readFile("Open_rates.csv", flags).rejections)
        .isEmpty();

    String sendTypes = csv.formatted("Type", "Triggered Send", "Batch");
    assertThat(new TestFileReader().readFile("Opens.csv", sendTypes).formatRows("SubscriberID"))
        .containsExactly("opens 1", "opens 2");
  }

  @Test
  void loadsNegatedFileIntoExplicitTable() {
    String csv = EVENT_HEADER + "\n1,1,1,1,2026-01-20 10:00:00";
    assertThat(new TestFileReader().table("sent").readFile("Non_Opens.csv", csv).tables)
        .containsExactly("sent");
  }

  @Test
  void requiresNoZoneForTrackingExtractWithOffsets() {
    String csv = EXTRACT_HEADER + "\n9,7,k,a@example.com,1,2,2026-01-20T13:00:00+01:00,Sent,0";
    assertThat(new TestFileReader().readFile("Sent.csv", csv).formatRows("EventDate"))
        .containsExactly("sent 2026-01-20T12:00:00Z");
  }

  @Test
  void requiresZoneForTrackingExtract() {
    assertThatThrownBy(() -> new TestFileReader().readFile("x.zip", TRACKING_EXTRACT))
        .hasMessageContainingAll("x.zip/Sent.csv", "--zone");
  }

  @Test
  void readsTrackingExtractAndReportsSkippedFiles() {
    TestFileReader reader = new TestFileReader().zone("+01:00").readFile("x.zip", TRACKING_EXTRACT);
    assertThat(reader.tables).containsExactly("sent", "clicks", "jobs", "not_sent");
    assertThat(reader.report.listTableNames()).contains("unsubscribes");
    assertThat(reader.getColumnValues("JobID")).containsOnly("7");
    assertThat(reader.rows.get(1))
        .containsEntry("LinkName", "Offer")
        .containsEntry("AccountID", 9L);
    assertThat(reader.getColumnValues("DeliveredTime").get(2)).isEqualTo("2026-01-20T12:00:00Z");
    assertThat(reader.report.parts().getFirst().ignoredColumns()).containsExactly("EmailAddress");
    assertThat(reader.report.ignored())
        .extracting(file -> file.file().replaceAll("x.zip/|.csv", ""))
        .containsExactly("ClickImpression", "Conversions", "Subscribers", "Lists");
  }

  @Test
  void selectsArchiveMemberByExplicitTable() {
    assertThat(
            new TestFileReader()
                .zone("UTC")
                .table("clicks")
                .readFile("x.zip", TRACKING_EXTRACT)
                .tables)
        .containsExactly("clicks");
  }

  @Test
  void rejectsArchiveWithUnparseableDataFile() {
    byte[] zip =
        TestFileReader.zip("claims.csv", "id\n1", "Opens.csv", "1,1,1,1,2026-01-20 10:00:00");
    assertThatThrownBy(() -> new TestFileReader().readFile("x.zip", zip))
        .hasMessageContaining("Opens.csv has no header");
  }

  @Test
  void rejectsLoadIntoSecondaryTable() {
    assertThatThrownBy(
            () -> new TestFileReader().table("last_opens").readFile("x.csv", EVENT_HEADER))
        .hasMessageContaining("--table opens");
  }

  @Test
  void rejectsColumnMismatchWithStaticSchema() {
    assertThat(
            new TestFileReader()
                .staticSchema("claims")
                .readFile("claims.csv", "note,ID,day,amount\n,1,,")
                .rows)
        .hasSize(1);
    assertThatThrownBy(() ->
            new TestFileReader().staticSchema("claims").readFile("claims.csv", "id,day,amount,x"))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll("static_schema", "lacks note and adds x");
  }

  private static String createExtractCsv(String extraColumns, String type, String extraValues) {
    return EXTRACT_HEADER
        + extraColumns
        + "\n9,7,k,a@example.com,1,2,1/20/2026 1:00:00 PM,"
        + type
        + ",0"
        + extraValues;
  }
}
