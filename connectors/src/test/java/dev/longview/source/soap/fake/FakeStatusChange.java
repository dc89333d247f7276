package dev.longview.source.soap.fake;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A synthetic {@code SubscriberStatusEvent} of the parent unit, with statuses such as "normal". */
public record FakeStatusChange(
    long subscriberId,
    Instant date,
    String previousStatus,
    String currentStatus,
    @Nullable String reason)
    implements FakeObject {
  @Override
  public long businessUnit() {
    return FakeEvent.PARENT_UNIT;
  }

  @Override
  public @Nullable Object getProperty(String name) {
    return switch (name) {
      case "Client.ID" -> businessUnit();
      case "SubscriberID" -> subscriberId;
      case "SubscriberKey" -> "Member-" + subscriberId;
      case "CreatedDate" -> date;
      case "PreviousStatus" -> previousStatus;
      case "CurrentStatus" -> currentStatus;
      case "ReasonUnsub" -> reason;
      default -> null;
    };
  }
}
