package dev.longview.source.soap;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.List;
import java.util.stream.Stream;

/**
 * The API's tracking object types, in the order in which a pull reads them. The API has no object
 * type for complaints.
 */
public enum EventType {
  SENT(
      "SentEvent", BuiltInTables.SENT, Property.TRIGGERED_SEND, Property.LIST, Property.SUBSCRIBER),
  OPEN("OpenEvent", BuiltInTables.OPENS, Property.TRIGGERED_SEND),
  CLICK("ClickEvent", BuiltInTables.CLICKS, Property.TRIGGERED_SEND, Property.URL),
  BOUNCE(
      "BounceEvent",
      BuiltInTables.BOUNCES,
      Property.TRIGGERED_SEND,
      Property.SMTP_CODE,
      Property.BOUNCE_CATEGORY,
      Property.SMTP_REASON,
      Property.BOUNCE_TYPE),
  UNSUBSCRIBE("UnsubEvent", BuiltInTables.UNSUBSCRIBES, Property.UNSUBSCRIBED_LIST),
  NOT_SENT(
      "NotSentEvent",
      BuiltInTables.NOT_SENT,
      Property.TRIGGERED_SEND,
      Property.LIST,
      Property.SUBSCRIBER);

  @SuppressWarnings("ImmutableEnumChecker") // Its lists are unmodifiable.
  private final ObjectType objectType;

  EventType(String objectName, TableDefinition table, Property... specificProperties) {
    List<Property> properties =
        Stream.concat(Property.COMMON.stream(), Stream.of(specificProperties)).toList();
    objectType = new ObjectType(objectName, table, "Tracking Events: Read", properties);
  }

  public TableDefinition getTable() {
    return objectType.table();
  }

  /** Whether this is an open, a click, a bounce or an unsubscribe, which lack ids of their send. */
  public boolean isResponse() {
    return this != SENT && this != NOT_SENT;
  }

  ObjectType getObjectType() {
    return objectType;
  }
}
