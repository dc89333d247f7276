package dev.longview.source.soap;

import java.util.List;

/** Maps the API's name for each property to the column that stores it. */
enum Property {
  BUSINESS_UNIT("Client.ID", "AccountID"),
  JOB("SendID", "JobID"),
  BATCH("BatchID", "BatchID"),
  SUBSCRIBER_KEY("SubscriberKey", "SubscriberKey"),
  DATE("EventDate", "EventDate"),
  TRIGGERED_SEND("TriggeredSendDefinitionObjectID", "TriggererSendDefinitionObjectID"),
  LIST("ListID", "ListID"),
  SUBSCRIBER("SubscriberID", "SubscriberID"),
  URL("URL", "URL"),
  SMTP_CODE("SMTPCode", "SMTPCode"),
  BOUNCE_CATEGORY("BounceCategory", "BounceCategory"),
  SMTP_REASON("SMTPReason", "SMTPBounceReason"),
  BOUNCE_TYPE("BounceType", "BounceType"),
  JOB_OBJECT_ID("ID", "JobID"),
  EMAIL_NAME("EmailName", "EmailName"),
  SUBJECT("Subject", "EmailSubject"),
  FROM_NAME("FromName", "FromName"),
  FROM_ADDRESS("FromAddress", "FromEmail"),
  SEND_DATE("SendDate", "SchedTime"),
  SENT_DATE("SentDate", "DeliveredTime"),
  CREATED_DATE("CreatedDate", "CreatedDate"),
  JOB_STATUS("Status", "JobStatus"),
  IS_ALWAYS_ON("IsAlwaysOn", "IsAlwaysOn"),
  NUMBER_SENT("NumberSent", "NumberSent"),
  NUMBER_DELIVERED("NumberDelivered", "NumberDelivered"),
  UNIQUE_OPENS("UniqueOpens", "UniqueOpens"),
  UNIQUE_CLICKS("UniqueClicks", "UniqueClicks"),
  HARD_BOUNCES("HardBounces", "HardBounces"),
  SOFT_BOUNCES("SoftBounces", "SoftBounces"),
  OTHER_BOUNCES("OtherBounces", "OtherBounces"),
  UNSUBSCRIBES("Unsubscribes", "Unsubscribes"),
  SUBSCRIBER_OBJECT_ID("ID", "SubscriberID"),
  EMAIL_ADDRESS("EmailAddress", "EmailAddress"),
  SUBSCRIBER_STATUS("Status", "Status"),
  JOINED_DATE("CreatedDate", "DateJoined"),
  UNSUBSCRIBED_DATE("UnsubscribedDate", "DateUnsubscribed"),
  UNSUBSCRIBED_LIST("List.ID", "ListID"),
  LIST_OBJECT_ID("ID", "ListID"),
  LIST_NAME("ListName", "ListName"),
  STATUS_CHANGE_DATE("CreatedDate", "EventDate"),
  CURRENT_STATUS("CurrentStatus", "CurrentStatus"),
  PREVIOUS_STATUS("PreviousStatus", "PreviousStatus"),
  UNSUBSCRIBE_REASON("ReasonUnsub", "ReasonUnsub");

  static final List<Property> COMMON = List.of(BUSINESS_UNIT, JOB, BATCH, SUBSCRIBER_KEY, DATE);

  private final String apiName;
  private final String columnName;

  Property(String apiName, String columnName) {
    this.apiName = apiName;
    this.columnName = columnName;
  }

  String getApiName() {
    return apiName;
  }

  String getColumnName() {
    return columnName;
  }

  /** Returns whether a result without this property is rejected. */
  boolean isRequired() {
    return switch (this) {
      case JOB,
          BATCH,
          DATE,
          JOB_OBJECT_ID,
          SUBSCRIBER_OBJECT_ID,
          LIST_OBJECT_ID,
          STATUS_CHANGE_DATE ->
          true;
      default -> false;
    };
  }

  boolean isSubscriberStatus() {
    return this == SUBSCRIBER_STATUS || this == CURRENT_STATUS || this == PREVIOUS_STATUS;
  }
}
