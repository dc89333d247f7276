package dev.longview.source.soap;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import java.util.List;

/**
 * An object type of the API, and the table that stores its objects.
 *
 * @param scope the installed package's scope that permits retrieving it
 */
record ObjectType(String name, TableDefinition table, String scope, List<Property> properties) {
  /** The API calls a job a {@code Send}. */
  static final ObjectType JOB =
      new ObjectType(
          "Send",
          BuiltInTables.JOBS,
          "Email: Read",
          List.of(
              Property.JOB_OBJECT_ID,
              Property.BUSINESS_UNIT,
              Property.EMAIL_NAME,
              Property.SUBJECT,
              Property.FROM_NAME,
              Property.FROM_ADDRESS,
              Property.SEND_DATE,
              Property.SENT_DATE,
              Property.CREATED_DATE,
              Property.JOB_STATUS,
              Property.IS_ALWAYS_ON,
              Property.NUMBER_SENT,
              Property.NUMBER_DELIVERED,
              Property.UNIQUE_OPENS,
              Property.UNIQUE_CLICKS,
              Property.HARD_BOUNCES,
              Property.SOFT_BOUNCES,
              Property.OTHER_BOUNCES,
              Property.UNSUBSCRIBES));

  private static final String SUBSCRIBER_SCOPE = "List and Subscribers: Read";

  static final ObjectType SUBSCRIBER =
      new ObjectType(
          "Subscriber",
          BuiltInTables.SUBSCRIBERS,
          SUBSCRIBER_SCOPE,
          List.of(
              Property.SUBSCRIBER_OBJECT_ID,
              Property.SUBSCRIBER_KEY,
              Property.EMAIL_ADDRESS,
              Property.SUBSCRIBER_STATUS,
              Property.JOINED_DATE,
              Property.UNSUBSCRIBED_DATE));

  static final ObjectType STATUS_CHANGE =
      new ObjectType(
          "SubscriberStatusEvent",
          BuiltInTables.STATUS_CHANGES,
          SUBSCRIBER_SCOPE,
          List.of(
              Property.SUBSCRIBER,
              Property.SUBSCRIBER_KEY,
              Property.STATUS_CHANGE_DATE,
              Property.CURRENT_STATUS,
              Property.PREVIOUS_STATUS,
              Property.UNSUBSCRIBE_REASON));

  /** A list's row has only the columns that all its members share. */
  static final ObjectType LIST =
      new ObjectType(
          "List",
          BuiltInTables.LIST_SUBSCRIBERS,
          SUBSCRIBER_SCOPE,
          List.of(Property.LIST_OBJECT_ID, Property.LIST_NAME));

  static final ObjectType LIST_MEMBER =
      new ObjectType(
          "ListSubscriber",
          BuiltInTables.LIST_SUBSCRIBERS,
          SUBSCRIBER_SCOPE,
          List.of(
              Property.LIST,
              Property.SUBSCRIBER_KEY,
              Property.SUBSCRIBER_STATUS,
              Property.CREATED_DATE,
              Property.UNSUBSCRIBED_DATE));

  static ObjectType of(Query query) {
    return switch (query) {
      case Query.Window window -> window.type().getObjectType();
      case Query.Sends _ -> EventType.SENT.getObjectType();
      case Query.Jobs _ -> JOB;
      case Query.Subscribers _, Query.SubscribersByKey _ -> SUBSCRIBER;
      case Query.StatusChanges _ -> STATUS_CHANGE;
      case Query.Lists _ -> LIST;
      case Query.ListMembers _ -> LIST_MEMBER;
    };
  }

  /**
   * Whether rows without {@code property} would get the wrong primary key, or none. Identity
   * resolution supplies the ListID and SubscriberID of an event table, from the SubscriberKey.
   */
  boolean isKeyProperty(Property property) {
    return switch (property) {
      case LIST, SUBSCRIBER -> !table.isEventTable();
      case SUBSCRIBER_KEY, URL, CURRENT_STATUS -> true;
      default -> property.isRequired();
    };
  }

  ObjectType withProperties(List<Property> newProperties) {
    return new ObjectType(name, table, scope, newProperties);
  }

  List<String> listPropertyNames() {
    return properties.stream().map(Property::getApiName).toList();
  }
}
