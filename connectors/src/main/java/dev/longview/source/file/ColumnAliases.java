package dev.longview.source.file;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.Map;
import java.util.TreeMap;

/**
 * Maps the column names of other tools' copies to those of the built-in tables. Fivetran and Singer
 * use the names of the SOAP API, in which the meaning of a name such as {@code ID} or {@code
 * Status} depends on the object.
 */
final class ColumnAliases {
  private static final Map<String, String> EVENT_ALIASES =
      new TreeMap<>(
          Map.of(
              "SMTPReason", "SMTPBounceReason",
              "TriggeredSendDefinitionObjectID", "TriggererSendDefinitionObjectID",
              "TriggeredSendID", "TriggererSendDefinitionObjectID",
              "ClickURL", "URL",
              "ClickedURL", "URL",
              "LinkURL", "URL"));
  private static final Map<String, String> SUBSCRIBER_ALIASES =
      Map.of(
          "ID", BuiltInTables.SUBSCRIBER_ID,
          "CreatedDate", "DateJoined",
          "UnsubscribedDate", "DateUnsubscribed");
  private static final Map<String, String> SEND_ALIASES =
      Map.of(
          "ID", "JobID",
          "FromAddress", "FromEmail",
          "SendDate", "SchedTime",
          "SentDate", "DeliveredTime",
          "Status", "JobStatus");

  private ColumnAliases() {}

  /** Returns {@code header} with the aliases that apply to {@code table}. */
  static Header apply(Header header, TableDefinition table) {
    if (table.isEventTable()) {
      // The ListID of an UnsubEvent is the list that the subscriber left, not that of the send.
      return applyAliases(
          header.hasColumn("IsMasterUnsubscribed") ? header.withoutColumn("ListID") : header,
          EVENT_ALIASES);
    }
    if (table.equals(BuiltInTables.NOT_SENT)) {
      return applyAliases(header, EVENT_ALIASES);
    }
    if (table.equals(BuiltInTables.LIST_SUBSCRIBERS)) {
      return header.withAlias("UnsubscribedDate", "DateUnsubscribed");
    }
    if (table.name().equals(BuiltInTables.SUBSCRIBERS.name()) && isApiSubscriber(header)) {
      return applyAliases(header, SUBSCRIBER_ALIASES);
    }
    return table.name().equals(BuiltInTables.JOBS.name()) && isApiSend(header)
        ? applyAliases(header, SEND_ALIASES)
        : header;
  }

  /** Returns whether the header is that of the API's {@code Send} object, which is a job. */
  static boolean isApiSend(Header header) {
    return header.isApiCopy()
        && header.hasColumn("ID")
        && header.hasAnyColumn("SendDate", "SentDate", "EmailName")
        && !header.hasAnyColumn("JobID", "SendID", BuiltInTables.SUBSCRIBER_KEY);
  }

  private static boolean isApiSubscriber(Header header) {
    return (header.isApiCopy() || header.hasColumn("UnsubscribedDate"))
        && header.hasColumn("ID")
        && header.hasColumn(BuiltInTables.SUBSCRIBER_KEY)
        && header.hasAnyColumn("EmailAddress", "Status")
        && !header.hasAnyColumn("ListID", BuiltInTables.SUBSCRIBER_ID, BuiltInTables.EVENT_DATE);
  }

  private static Header applyAliases(Header header, Map<String, String> aliases) {
    Header result = header;
    for (Map.Entry<String, String> alias : aliases.entrySet()) {
      result = result.withAlias(alias.getKey(), alias.getValue());
    }
    return result;
  }
}
