package dev.longview.source.soap.fake;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A synthetic {@code ListSubscriber} object.
 *
 * @param modifiedAt null for a member that has not changed since it was added
 */
public record FakeListMember(
    long listId,
    long businessUnit,
    String subscriberKey,
    String status,
    Instant createdAt,
    @Nullable Instant modifiedAt)
    implements FakeObject {
  @Override
  public @Nullable Object getProperty(String name) {
    return switch (name) {
      case "Client.ID" -> businessUnit;
      case "ListID" -> listId;
      case "SubscriberKey" -> subscriberKey;
      case "Status" -> status;
      case "CreatedDate" -> createdAt;
      case "ModifiedDate" -> modifiedAt;
      case "UnsubscribedDate" -> status.equals("Unsubscribed") ? modifiedAt : "0001-01-01T00:00:00";
      default -> null;
    };
  }
}
