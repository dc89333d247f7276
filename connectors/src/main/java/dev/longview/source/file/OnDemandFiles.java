package dev.longview.source.file;

import static dev.longview.schema.table.BuiltInTables.EVENT_DATE;
import static dev.longview.schema.table.BuiltInTables.JOURNEYS;
import static dev.longview.schema.table.BuiltInTables.JOURNEY_ACTIVITIES;
import static dev.longview.schema.table.BuiltInTables.LIST_SUBSCRIBERS;
import static dev.longview.schema.table.BuiltInTables.NOT_SENT;
import static dev.longview.schema.table.BuiltInTables.PUSH_MESSAGES;
import static dev.longview.schema.table.BuiltInTables.SMS_MESSAGES;
import static dev.longview.schema.table.BuiltInTables.SUBSCRIBER_ID;
import static dev.longview.schema.table.BuiltInTables.SUBSCRIBER_KEY;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;

/**
 * Recognizes the files of the on-demand tables by their distinctive columns. These tables share too
 * many column names with others for a count of matching columns to identify them.
 */
final class OnDemandFiles {
  private OnDemandFiles() {}

  /**
   * Lists the tables whose rows the file holds, although it may lack a required column. Only a join
   * of journeys to their activities has two.
   */
  static List<TableDefinition> listTables(String baseName, Header header) {
    if (header.hasColumn("MobileMessageTrackingID")) {
      return List.of(SMS_MESSAGES);
    }
    if (header.hasColumn("DeviceId") && header.hasColumn("DateTimeSend")) {
      return List.of(PUSH_MESSAGES);
    }
    if (header.hasAnyColumn("JobID", "SendID", EVENT_DATE)) {
      return holdsNotSentEvents(baseName, header) ? List.of(NOT_SENT) : List.of();
    }
    if (header.hasAnyColumn(SUBSCRIBER_KEY, SUBSCRIBER_ID, "ContactKey")) {
      return holdsListMembers(baseName, header) ? List.of(LIST_SUBSCRIBERS) : List.of();
    }
    List<TableDefinition> tables = new ArrayList<>();
    boolean hasActivities =
        header.hasColumn("ActivityID")
            && header.hasAnyColumn(
                "ActivityName", "ActivityType", "ActivityExternalKey", "JourneyActivityObjectID");
    if (header.hasAnyColumn("JourneyID", "JourneyName", "JourneyStatus")) {
      tables.add(JOURNEYS);
    }
    if (hasActivities) {
      tables.add(JOURNEY_ACTIVITIES);
    }
    return List.copyOf(tables);
  }

  /** A copy of unsubscribes can have a Reason too, but not in a Tracking Extract. */
  private static boolean holdsNotSentEvents(String baseName, Header header) {
    return header.hasEventColumns()
        && (FileNames.mentionsNotSent(baseName)
            || (header.isTrackingExtract()
                && header.hasColumn("Reason")
                && header.hasColumn(Header.EVENT_TYPE)
                && FileNames.findMentionedTables(baseName, BuiltInTables.EVENTS).isEmpty()));
  }

  /** The excluded columns are those of a Tracking Extract's list files and of other views. */
  private static boolean holdsListMembers(String baseName, Header header) {
    return header.hasColumn("ListID")
        && (header.hasAnyColumn("ListName", "ListType", "AddMethod", "Status")
            || FileNames.mentionsListSubscribers(baseName))
        && !OtherViews.identifiesSubscribers(header)
        && !header.hasAnyColumn(
            "ClientID", "BusinessUnitID", "OldStatus", "PreviousStatus", "TransactionTime");
  }
}
