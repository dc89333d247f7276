package dev.longview.service.query.view;

import static dev.longview.schema.table.BuiltInTables.BOUNCES;
import static dev.longview.schema.table.BuiltInTables.CLICKS;
import static dev.longview.schema.table.BuiltInTables.COMPLAINTS;
import static dev.longview.schema.table.BuiltInTables.NOT_SENT;
import static dev.longview.schema.table.BuiltInTables.OPENS;
import static dev.longview.schema.table.BuiltInTables.PUSH_MESSAGES;
import static dev.longview.schema.table.BuiltInTables.SENT;
import static dev.longview.schema.table.BuiltInTables.SMS_MESSAGES;
import static dev.longview.schema.table.BuiltInTables.UNSUBSCRIBES;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.schema.table.TableDefinition;
import java.util.function.Function;

/** Builds the query for the events of all channels. */
public final class EngagementQuery {
  /** The parts of a long SMS are one message, which has a state if any part has it. */
  private static final String SMS_TEMPLATE =
      """
      SELECT 'sms' AS channel, event, SubscriberKey, SubscriberID, MessageName, business_unit,
        CASE WHEN event = 'sms_undelivered' THEN changed_at ELSE created_at END AS EventDate,
        CASE WHEN event IN ('sms_undelivered', 'sms_not_sent') THEN Description END AS Reason
      FROM (
        SELECT *, unnest([
          CASE WHEN inbound THEN 'sms_inbound' WHEN sent THEN 'sms_sent' ELSE 'sms_not_sent' END,
          CASE WHEN undelivered THEN 'sms_undelivered' END]) AS event
        FROM (%s))
      WHERE event IS NOT NULL
      """;

  private static final String SMS_MESSAGES_TEMPLATE =
      """
      SELECT min(CreateDateTime) AS created_at,
        max(coalesce(ActionDateTime, ModifiedDateTime, CreateDateTime)) AS changed_at,
        max(SubscriberKey) AS SubscriberKey, max(SubscriberID) AS SubscriberID,
        max(Name) AS MessageName, nullif(max(MID), 0) AS business_unit,
        coalesce(max(Description) FILTER (parts.Undelivered), max(Description)) AS Description,
        max(JBDefinitionID) AS JBDefinitionID, max(JBActivityID) AS JBActivityID,
        bool_or(parts.Inbound) IS TRUE AS inbound,
        bool_or(parts.Inbound) IS NOT TRUE AND bool_or(parts.Sent) IS NOT FALSE AS sent,
        bool_and(parts.Delivered IS TRUE AND parts.Undelivered IS NOT TRUE) AS delivered,
        bool_or(parts.Undelivered) IS TRUE AS undelivered
      FROM %s AS parts GROUP BY MobileMessageTrackingID
      """;

  private static final String PUSH_TEMPLATE =
      """
      SELECT 'push' AS channel,
        CASE WHEN Status ILIKE 'fail%%' THEN 'push_failed' ELSE 'push_sent' END AS event,
        DateTimeSend AS EventDate, ContactKey AS SubscriberKey, MessageName,
        CASE WHEN event = 'push_failed' THEN ServiceResponse END AS Reason
      FROM %1$s
      UNION ALL BY NAME
      SELECT 'push' AS channel, 'push_open' AS event, coalesce(OpenDate, DateTimeSend) AS EventDate,
        ContactKey AS SubscriberKey, MessageName
      FROM %1$s WHERE OpenDate IS NOT NULL OR MessageOpened OR InboxMessageOpened
      """;

  private EngagementQuery() {}

  /**
   * Returns the query of the view {@code engagement}.
   *
   * @param relations gives the SQL relation for the rows to read from a table
   */
  public static String buildQuery(Function<TableDefinition, String> relations) {
    return """
    SELECT event, EventDate, SubscriberKey, SubscriberID, JobID, ListID, BatchID, URL, LinkName,
      BounceCategory, business_unit, channel, MessageName, Reason
    FROM (%s)
    """
        .formatted(
            String.join(
                " UNION ALL BY NAME ",
                selectEmailEvents("sent", SENT, "", relations),
                selectEmailEvents("open", OPENS, "", relations),
                selectEmailEvents("click", CLICKS, ", URL, LinkName", relations),
                selectEmailEvents("bounce", BOUNCES, ", BounceCategory", relations),
                selectEmailEvents("unsubscribe", UNSUBSCRIBES, "", relations),
                selectEmailEvents("complaint", COMPLAINTS, "", relations),
                selectEmailEvents("not_sent", NOT_SENT, ", Reason", relations),
                SMS_TEMPLATE.formatted(buildSmsMessagesQuery(relations.apply(SMS_MESSAGES))),
                PUSH_TEMPLATE.formatted(relations.apply(PUSH_MESSAGES))));
  }

  /** Whether {@code table} is a built-in table of events that a history may never use. */
  public static boolean isOptionalSource(TableDefinition table) {
    return table.onDemand() && table.eventTime() != null;
  }

  /** Returns the query that has one row for each message in {@code parts}, rows of sms_messages. */
  static String buildSmsMessagesQuery(String parts) {
    return SMS_MESSAGES_TEMPLATE.formatted(parts);
  }

  private static String selectEmailEvents(
      String event,
      TableDefinition table,
      String extraColumns,
      Function<TableDefinition, String> relations) {
    return """
    SELECT 'email' AS channel, '%s' AS event, EventDate, SubscriberKey, SubscriberID, JobID, ListID,
      BatchID, %s AS business_unit%s FROM %s
    """
        .formatted(
            event, BusinessUnits.buildExpression(table), extraColumns, relations.apply(table));
  }
}
