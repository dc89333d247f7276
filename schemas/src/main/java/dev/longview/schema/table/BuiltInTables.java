package dev.longview.schema.table;

import static dev.longview.schema.table.Column.optional;
import static dev.longview.schema.table.Column.required;
import static dev.longview.schema.table.ColumnType.BOOLEAN;
import static dev.longview.schema.table.ColumnType.LONG;
import static dev.longview.schema.table.ColumnType.STRING;
import static dev.longview.schema.table.ColumnType.TIMESTAMP;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Marketing Cloud's tables, with the column names of its data views.
 *
 * <p>The deduplication state identifies an event's columns by index, so append new columns at the
 * end of a table.
 */
public final class BuiltInTables {
  public static final String SUBSCRIBER_ID = "SubscriberID";
  public static final String SUBSCRIBER_KEY = "SubscriberKey";
  public static final String EVENT_DATE = "EventDate";

  /**
   * The data view truncates URLs to this length, so a longer URL from an extract must produce the
   * same key.
   */
  private static final int MAX_URL_CHARACTERS = 900;

  private static final List<Column> EVENT_COLUMNS =
      List.of(
          required("JobID", LONG),
          required("ListID", LONG),
          required("BatchID", LONG),
          required(SUBSCRIBER_ID, LONG),
          required(EVENT_DATE, TIMESTAMP),
          optional(SUBSCRIBER_KEY, STRING),
          optional("AccountID", LONG),
          optional("OYBAccountID", LONG),
          optional("Domain", STRING));
  private static final List<Column> IS_UNIQUE_COLUMNS = List.of(optional("IsUnique", BOOLEAN));
  private static final List<Column> TRIGGERED_SEND_COLUMNS =
      List.of(
          optional("TriggererSendDefinitionObjectID", STRING),
          optional("TriggeredSendCustomerKey", STRING));

  /** The Tracking Extract's parts of the user agent. No other source has them. */
  public static final List<Column> USER_AGENT_COLUMNS =
      List.of(
          optional("Browser", STRING),
          optional("EmailClient", STRING),
          optional("OperatingSystem", STRING),
          optional("Device", STRING));

  private static final List<Column> CLICK_COLUMNS =
      List.of(
          optional("URL", STRING),
          optional("LinkName", STRING),
          optional("LinkContent", STRING),
          Column.computed("URLDigest", new Digest(List.of("URL"), MAX_URL_CHARACTERS)));
  private static final List<Column> BOUNCE_COLUMNS =
      List.of(
          optional("BounceCategoryID", LONG),
          optional("BounceCategory", STRING),
          optional("BounceSubcategoryID", LONG),
          optional("BounceSubcategory", STRING),
          optional("BounceTypeID", LONG),
          optional("BounceType", STRING),
          optional("SMTPBounceReason", STRING),
          optional("SMTPMessage", STRING),
          optional("SMTPCode", LONG),
          optional("IsFalseBounce", BOOLEAN));

  private static final List<String> SEND_KEY = List.of("JobID", "ListID", "BatchID", SUBSCRIBER_ID);
  private static final List<String> SEND_AND_DATE_KEY =
      concatLists(List.of(SEND_KEY, List.of(EVENT_DATE)));

  public static final TableDefinition SENT =
      createEventTable("sent", SEND_KEY, List.of(EVENT_COLUMNS, TRIGGERED_SEND_COLUMNS));
  public static final TableDefinition OPENS =
      createEventTable(
          "opens",
          SEND_KEY,
          List.of(EVENT_COLUMNS, IS_UNIQUE_COLUMNS, TRIGGERED_SEND_COLUMNS, USER_AGENT_COLUMNS));
  public static final TableDefinition CLICKS =
      createEventTable(
          "clicks",
          concatLists(List.of(SEND_AND_DATE_KEY, List.of("URLDigest"))),
          List.of(EVENT_COLUMNS, IS_UNIQUE_COLUMNS, TRIGGERED_SEND_COLUMNS, CLICK_COLUMNS));
  public static final TableDefinition BOUNCES =
      createEventTable(
          "bounces",
          SEND_AND_DATE_KEY,
          List.of(EVENT_COLUMNS, IS_UNIQUE_COLUMNS, TRIGGERED_SEND_COLUMNS, BOUNCE_COLUMNS));
  public static final TableDefinition UNSUBSCRIBES =
      createEventTable(
          "unsubscribes", SEND_AND_DATE_KEY, List.of(EVENT_COLUMNS, IS_UNIQUE_COLUMNS));
  public static final TableDefinition COMPLAINTS =
      createEventTable("complaints", SEND_AND_DATE_KEY, List.of(EVENT_COLUMNS, IS_UNIQUE_COLUMNS));

  /**
   * The latest open of each subscriber. A subscriber who reopens an old email is active, although
   * {@link #OPENS} keeps only the date of the first open.
   */
  public static final TableDefinition LAST_OPENS =
      new TableDefinition(
          "last_opens",
          OPENS.columns(),
          List.of(SUBSCRIBER_ID),
          MergeRule.ofHighest(EVENT_DATE),
          EVENT_DATE,
          SUBSCRIBER_KEY,
          OPENS.name(),
          null,
          null);

  /** Every open, including the repeat opens that {@link #OPENS} discards. */
  public static final TableDefinition OPEN_EVENTS =
      new TableDefinition(
          "open_events",
          OPENS.columns(),
          SEND_AND_DATE_KEY,
          MergeRule.ofLowest(EVENT_DATE),
          EVENT_DATE,
          SUBSCRIBER_KEY,
          OPENS.name(),
          null,
          null);

  public static final TableDefinition SUBSCRIBERS =
      new TableDefinition(
          "subscribers",
          List.of(
              required(SUBSCRIBER_ID, LONG),
              optional(SUBSCRIBER_KEY, STRING),
              optional("EmailAddress", STRING),
              optional("Domain", STRING),
              optional("Status", STRING),
              optional("DateJoined", TIMESTAMP),
              optional("DateUnsubscribed", TIMESTAMP),
              optional("DateUndeliverable", TIMESTAMP),
              optional("BounceCount", LONG),
              optional("SubscriberType", STRING),
              optional("Locale", STRING)),
          List.of(SUBSCRIBER_ID),
          MergeRule.LAST_LOADED,
          null,
          SUBSCRIBER_KEY,
          null,
          null,
          null);

  public static final TableDefinition JOBS =
      TableDefinition.of(
          "jobs",
          List.of(
              required("JobID", LONG),
              optional("AccountID", LONG),
              optional("EmailID", LONG),
              optional("EmailName", STRING),
              optional("EmailSubject", STRING),
              optional("FromName", STRING),
              optional("FromEmail", STRING),
              optional("SchedTime", TIMESTAMP),
              optional("DeliveredTime", TIMESTAMP),
              optional("JobType", STRING),
              optional("JobStatus", STRING),
              optional("Category", STRING),
              optional("SendType", STRING),
              optional("CreatedDate", TIMESTAMP),
              optional("IsAlwaysOn", BOOLEAN),
              optional("NumberSent", LONG),
              optional("NumberDelivered", LONG),
              optional("UniqueOpens", LONG),
              optional("UniqueClicks", LONG),
              optional("HardBounces", LONG),
              optional("SoftBounces", LONG),
              optional("OtherBounces", LONG),
              optional("Unsubscribes", LONG),
              optional("TriggererSendDefinitionObjectID", STRING)),
          List.of("JobID"),
          MergeRule.LAST_LOADED);

  public static final TableDefinition NOT_SENT = OnDemandTables.NOT_SENT;
  public static final TableDefinition JOURNEYS = OnDemandTables.JOURNEYS;
  public static final TableDefinition JOURNEY_ACTIVITIES = OnDemandTables.JOURNEY_ACTIVITIES;
  public static final TableDefinition SMS_MESSAGES = OnDemandTables.SMS_MESSAGES;
  public static final TableDefinition PUSH_MESSAGES = OnDemandTables.PUSH_MESSAGES;
  public static final TableDefinition LIST_SUBSCRIBERS = OnDemandTables.LIST_SUBSCRIBERS;
  public static final TableDefinition STATUS_CHANGES = OnDemandTables.STATUS_CHANGES;

  /** The tables that are added to a history by their first write. */
  public static final List<TableDefinition> ON_DEMAND =
      List.of(
          NOT_SENT,
          JOURNEYS,
          JOURNEY_ACTIVITIES,
          SMS_MESSAGES,
          PUSH_MESSAGES,
          LIST_SUBSCRIBERS,
          STATUS_CHANGES);

  /** The six tables that sources deliver events to. */
  public static final List<TableDefinition> EVENTS =
      List.of(SENT, OPENS, CLICKS, BOUNCES, UNSUBSCRIBES, COMPLAINTS);

  public static final List<TableDefinition> ALL =
      concatLists(List.of(EVENTS, List.of(LAST_OPENS, OPEN_EVENTS, SUBSCRIBERS, JOBS), ON_DEMAND));

  /** The names that no user's table can have. */
  private static final Set<String> PERMANENT_NAMES =
      ALL.stream()
          .map(TableDefinition::name)
          .filter(name -> !isReplaceable(name))
          .collect(Collectors.toUnmodifiableSet());

  private BuiltInTables() {}

  /** Whether {@code name} is that of one of {@link #EVENTS}. */
  public static boolean isEventTableName(String name) {
    return EVENTS.stream().anyMatch(table -> table.name().equals(name));
  }

  public static Optional<TableDefinition> findByName(String name) {
    return ALL.stream().filter(table -> table.name().equals(name)).findFirst();
  }

  /**
   * Whether a user's table may have the built-in table's {@code name}, and so replace it. A history
   * can hold such a table from before the built-in one existed.
   */
  public static boolean isReplaceable(String name) {
    return name.equals(OPEN_EVENTS.name())
        || findByName(name).filter(TableDefinition::onDemand).isPresent();
  }

  /** Whether {@code table} is built in, and not a user's table that replaces a built-in one. */
  public static boolean isBuiltIn(TableDefinition table) {
    // A declaration can set neither onDemand nor sourceTable.
    return table.onDemand()
        || table.sourceTable() != null
        || PERMANENT_NAMES.contains(table.name());
  }

  private static TableDefinition createEventTable(
      String name, List<String> primaryKey, List<List<Column>> columnGroups) {
    return new TableDefinition(
        name,
        concatLists(List.of(concatLists(columnGroups), List.of(Column.MISSING_IDS))),
        primaryKey,
        MergeRule.ofLowest(EVENT_DATE),
        EVENT_DATE,
        SUBSCRIBER_KEY,
        null,
        null,
        null);
  }

  private static <T> List<T> concatLists(List<List<T>> lists) {
    return lists.stream().flatMap(List::stream).toList();
  }
}
