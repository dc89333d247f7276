package dev.longview.source.soap.fake;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A synthetic {@code Subscriber} object of the parent unit. */
public record FakeSubscriber(
    long subscriberId, String status, Instant createdAt, @Nullable Instant unsubscribedAt)
    implements FakeObject {
  @Override
  public long businessUnit() {
    return FakeEvent.PARENT_UNIT;
  }

  @Override
  public @Nullable Object getProperty(String name) {
    return switch (name) {
      case "ID" -> subscriberId;
      case "SubscriberKey" -> "Member-" + subscriberId;
      case "EmailAddress" -> "member" + subscriberId + "@example.com";
      case "Status" -> status;
      case "CreatedDate" -> createdAt;
      case "UnsubscribedDate" -> unsubscribedAt == null ? "0001-01-01T00:00:00" : unsubscribedAt;
      default -> null;
    };
  }
}
