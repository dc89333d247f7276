package dev.longview.service.dataview;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Column;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The data view that supplies each built-in table. The columns come from the table's definition.
 */
enum DataView {
  SENT(BuiltInTables.SENT, "_Sent", "Sent", Scope.ALL_UNITS),
  OPEN(BuiltInTables.OPENS, "_Open", "Opens", Scope.ALL_UNITS),
  CLICK(BuiltInTables.CLICKS, "_Click", "Clicks", Scope.ALL_UNITS),
  BOUNCE(BuiltInTables.BOUNCES, "_Bounce", "Bounces", Scope.ALL_UNITS),
  UNSUBSCRIBE(BuiltInTables.UNSUBSCRIBES, "_Unsubscribe", "Unsubscribes", Scope.ALL_UNITS),
  COMPLAINT(BuiltInTables.COMPLAINTS, "_Complaint", "Complaints", Scope.ALL_UNITS),
  SUBSCRIBERS(BuiltInTables.SUBSCRIBERS, "_Subscribers", "Subscribers", Scope.ENTERPRISE),
  LIST_SUBSCRIBERS(
      BuiltInTables.LIST_SUBSCRIBERS, "_ListSubscribers", "ListSubscribers", Scope.ENTERPRISE),
  JOB(BuiltInTables.JOBS, "_Job", "Jobs", Scope.OWN_UNIT),
  JOURNEY(BuiltInTables.JOURNEYS, "_Journey", "Journeys", Scope.OWN_UNIT),
  JOURNEY_ACTIVITY(
      BuiltInTables.JOURNEY_ACTIVITIES, "_JourneyActivity", "JourneyActivities", Scope.OWN_UNIT),
  SMS_MESSAGE_TRACKING(
      BuiltInTables.SMS_MESSAGES, "_SMSMessageTracking", "SMSMessages", Scope.OWN_UNIT);

  /** The rows that a query returns, depending on the business unit that runs it. */
  enum Scope {
    /** The parent gets the rows of every unit, and a child its own. */
    ALL_UNITS,
    /** The rows belong to the parent, and a child reads them with the prefix {@code ENT.}. */
    ENTERPRISE,
    /** Each unit gets only its own rows. */
    OWN_UNIT
  }

  /** The columns of {@code jobs} that only the API supplies. */
  private static final Set<String> API_JOB_COLUMNS =
      Set.of(
          "IsAlwaysOn",
          "NumberSent",
          "NumberDelivered",
          "UniqueOpens",
          "UniqueClicks",
          "HardBounces",
          "SoftBounces",
          "OtherBounces",
          "Unsubscribes");

  @SuppressWarnings("ImmutableEnumChecker") // The record copies its lists.
  final TableDefinition table;

  final String viewName;
  final String filePrefix;
  final Scope scope;

  DataView(TableDefinition table, String viewName, String filePrefix, Scope scope) {
    this.table = table;
    this.viewName = viewName;
    this.filePrefix = filePrefix;
    this.scope = scope;
  }

  List<Column> listColumns() {
    return table.listVisibleColumns().stream()
        .filter(column -> this != JOB || !API_JOB_COLUMNS.contains(column.name()))
        .filter(column -> !BuiltInTables.USER_AGENT_COLUMNS.contains(column))
        .toList();
  }

  /** Lists the timestamps of which one must be recent. Empty if the entire view is copied. */
  List<String> listFilterColumns() {
    // A delivery receipt changes an SMS after it was created.
    return Stream.concat(
            Stream.ofNullable(table.eventTime()),
            this == SMS_MESSAGE_TRACKING ? Stream.of("ModifiedDateTime") : Stream.empty())
        .toList();
  }
}
