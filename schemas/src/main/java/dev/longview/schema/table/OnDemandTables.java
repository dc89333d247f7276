package dev.longview.schema.table;

import static dev.longview.schema.table.BuiltInTables.EVENT_DATE;
import static dev.longview.schema.table.BuiltInTables.SUBSCRIBER_ID;
import static dev.longview.schema.table.BuiltInTables.SUBSCRIBER_KEY;
import static dev.longview.schema.table.Column.optional;
import static dev.longview.schema.table.Column.required;
import static dev.longview.schema.table.ColumnType.BOOLEAN;
import static dev.longview.schema.table.ColumnType.DOUBLE;
import static dev.longview.schema.table.ColumnType.LONG;
import static dev.longview.schema.table.ColumnType.STRING;
import static dev.longview.schema.table.ColumnType.TIMESTAMP;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Defines the tables of {@link BuiltInTables#ON_DEMAND}. */
final class OnDemandTables {
  private static final String ORDINAL = "Ordinal";

  /**
   * The API gives EventDate to the minute and files to the second, so the key has only its minute,
   * and the later value is the exact one.
   */
  static final TableDefinition NOT_SENT =
      createTable(
          "not_sent",
          List.of(
              required("JobID", LONG),
              required("ListID", LONG),
              required("BatchID", LONG),
              required(SUBSCRIBER_ID, LONG),
              required(EVENT_DATE, TIMESTAMP),
              optional(SUBSCRIBER_KEY, STRING),
              optional("AccountID", LONG),
              optional("TriggererSendDefinitionObjectID", STRING),
              optional("TriggeredSendCustomerKey", STRING),
              optional("Reason", STRING),
              Column.computed("MinuteDigest", Digest.ofNormalizedValues(EVENT_DATE))),
          List.of("JobID", "ListID", "BatchID", SUBSCRIBER_ID, "MinuteDigest"),
          MergeRule.ofHighest(EVENT_DATE).withUnion(),
          EVENT_DATE,
          SUBSCRIBER_KEY);

  static final TableDefinition JOURNEYS =
      createTable(
          "journeys",
          List.of(
              required("VersionID", STRING),
              optional("JourneyID", STRING),
              optional("JourneyName", STRING),
              optional("VersionNumber", LONG),
              optional("JourneyStatus", STRING),
              optional("CreatedDate", TIMESTAMP),
              optional("LastPublishedDate", TIMESTAMP),
              optional("ModifiedDate", TIMESTAMP)),
          List.of("VersionID"),
          MergeRule.ofHighest("ModifiedDate").withUnion(),
          null,
          TableDefinition.NO_SUBJECT);

  static final TableDefinition JOURNEY_ACTIVITIES =
      createTable(
          "journey_activities",
          List.of(
              required("VersionID", STRING),
              required("ActivityID", STRING),
              optional("ActivityName", STRING),
              optional("ActivityExternalKey", STRING),
              optional("ActivityType", STRING),
              optional("JourneyActivityObjectID", STRING)),
          List.of("VersionID", "ActivityID"),
          MergeRule.LAST_LOADED,
          null,
          TableDefinition.NO_SUBJECT);

  static final TableDefinition SMS_MESSAGES =
      createTable(
          "sms_messages",
          List.of(
              required("MobileMessageTrackingID", LONG),
              required(ORDINAL, LONG),
              required("CreateDateTime", TIMESTAMP),
              optional("ModifiedDateTime", TIMESTAMP),
              optional("ActionDateTime", TIMESTAMP),
              optional("MID", LONG),
              optional("Mobile", STRING),
              optional(SUBSCRIBER_KEY, STRING),
              optional(SUBSCRIBER_ID, LONG),
              optional("MessageID", LONG),
              optional("Name", STRING),
              optional("MessageText", STRING),
              optional("Sent", BOOLEAN),
              optional("Delivered", BOOLEAN),
              optional("Undelivered", BOOLEAN),
              optional("Outbound", BOOLEAN),
              optional("Inbound", BOOLEAN),
              optional("SMSStandardStatusCodeId", LONG),
              optional("Description", STRING),
              optional("ShortCode", STRING),
              optional("JBDefinitionID", STRING),
              optional("JBActivityID", STRING)),
          List.of("MobileMessageTrackingID", ORDINAL),
          MergeRule.ofHighest("ModifiedDateTime").withUnion(),
          "CreateDateTime",
          SUBSCRIBER_KEY);

  /** The key has a digest because RequestId and PushJobId may be null, and DeviceId is personal. */
  static final TableDefinition PUSH_MESSAGES =
      createTable(
          "push_messages",
          List.of(
              required("MessageID", STRING),
              required("DeviceId", STRING),
              required("DateTimeSend", TIMESTAMP),
              optional("RequestId", STRING),
              optional("PushJobId", STRING),
              optional("ContactKey", STRING),
              optional("AppName", STRING),
              optional("MessageName", STRING),
              optional("MessageContent", STRING),
              optional("Platform", STRING),
              optional("Status", STRING),
              optional("ServiceResponse", STRING),
              optional("MessageOpened", BOOLEAN),
              optional("OpenDate", TIMESTAMP),
              optional("TimeInApp", DOUBLE),
              optional("InboxMessageOpened", BOOLEAN),
              Column.computed(
                  "SendDigest",
                  Digest.ofNormalizedValues("DeviceId", "RequestId", "PushJobId", "DateTimeSend"))),
          List.of("MessageID", "SendDigest"),
          MergeRule.ofLowest("OpenDate").withUnion(),
          "DateTimeSend",
          "ContactKey");

  /** The API's ListSubscriber has no SubscriberID, so the SubscriberKey identifies a member. */
  static final TableDefinition LIST_SUBSCRIBERS =
      createTable(
          "list_subscribers",
          List.of(
              required("ListID", LONG),
              required(SUBSCRIBER_KEY, STRING),
              optional(SUBSCRIBER_ID, LONG),
              optional("EmailAddress", STRING),
              optional("ListName", STRING),
              optional("ListType", STRING),
              optional("Status", STRING),
              optional("AddMethod", STRING),
              optional("CreatedDate", TIMESTAMP),
              optional("DateUnsubscribed", TIMESTAMP),
              Column.computed("SubscriberKeyDigest", Digest.ofNormalizedValues(SUBSCRIBER_KEY))),
          List.of("ListID", "SubscriberKeyDigest"),
          MergeRule.LAST_LOADED,
          null,
          SUBSCRIBER_KEY);

  /** The changes of a subscriber's status on the All Subscribers list, which only the API has. */
  static final TableDefinition STATUS_CHANGES =
      createTable(
          "status_changes",
          List.of(
              required(SUBSCRIBER_ID, LONG),
              required(EVENT_DATE, TIMESTAMP),
              required("CurrentStatus", STRING),
              optional("PreviousStatus", STRING),
              optional(SUBSCRIBER_KEY, STRING),
              optional("ReasonUnsub", STRING)),
          List.of(SUBSCRIBER_ID, EVENT_DATE, "CurrentStatus"),
          MergeRule.LAST_LOADED,
          EVENT_DATE,
          SUBSCRIBER_KEY);

  private OnDemandTables() {}

  /**
   * Whether {@link #fillKeyColumns} supplies the required {@code columnName} if a file lacks it.
   */
  static boolean hasDefault(TableDefinition table, String columnName) {
    return table.onDemand() && columnName.equals(ORDINAL);
  }

  /** Supplies the key columns that a source may leave empty in a row of an on-demand table. */
  static void fillKeyColumns(Row row) {
    TableDefinition table = row.getTable();
    if (table.name().equals(SMS_MESSAGES.name()) && row.isNull(table.indexOf(ORDINAL))) {
      // The parts of a message are numbered from 0.
      row.setLong(table.indexOf(ORDINAL), 0);
    } else if (table.name().equals(NOT_SENT.name())) {
      // An address that was refused before it became a subscriber may lack its ids.
      ProvisionalKey.fillMissingSubscriberId(row);
      for (int column : List.of(ProvisionalKey.LIST_ID_INDEX, ProvisionalKey.BATCH_ID_INDEX)) {
        if (row.isNull(column)) {
          row.setLong(column, ProvisionalKey.UNKNOWN_ID);
        }
      }
    }
  }

  private static TableDefinition createTable(
      String name,
      List<Column> columns,
      List<String> primaryKey,
      MergeRule mergeRule,
      @Nullable String eventTime,
      String subject) {
    return new TableDefinition(
        name, columns, primaryKey, mergeRule, eventTime, subject, null, null, null, true, false);
  }
}
