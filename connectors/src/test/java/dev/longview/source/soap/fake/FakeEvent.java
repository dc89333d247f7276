package dev.longview.source.soap.fake;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A synthetic tracking event with all the fields that Marketing Cloud stores, including those that
 * the API does not return.
 */
public record FakeEvent(
    String objectType,
    long businessUnit,
    long jobId,
    long listId,
    long batchId,
    long subscriberId,
    @Nullable String subscriberKey,
    Instant date,
    Map<String, String> details)
    implements FakeObject {

  public static final long PARENT_UNIT = 100;

  public static FakeEvent createSentEvent(long jobId, long subscriberId, Instant date) {
    return new FakeEvent(
        "SentEvent",
        PARENT_UNIT,
        jobId,
        7,
        1,
        subscriberId,
        "Member-" + subscriberId,
        date,
        Map.of());
  }

  public FakeEvent toOpenEvent(Instant eventTime) {
    return deriveEvent("OpenEvent", eventTime, Map.of());
  }

  public FakeEvent toClickEvent(Instant eventTime, String url) {
    return deriveEvent("ClickEvent", eventTime, Map.of("URL", url));
  }

  public FakeEvent toBounceEvent(Instant eventTime, String smtpCode) {
    return deriveEvent(
        "BounceEvent",
        eventTime,
        Map.of(
            "SMTPCode", smtpCode, "BounceCategory", "Hard bounce", "SMTPReason", "No such user"));
  }

  public FakeEvent toUnsubscribeEvent(Instant eventTime) {
    return deriveEvent("UnsubEvent", eventTime, Map.of());
  }

  /** Returns an unsubscribe from {@code unsubscribedListId}, which only the API reports. */
  public FakeEvent toUnsubscribeEvent(Instant eventTime, long unsubscribedListId) {
    return deriveEvent(
        "UnsubEvent", eventTime, Map.of("List.ID", Long.toString(unsubscribedListId)));
  }

  /** Returns the event of this send if it had been skipped. */
  public FakeEvent toNotSentEvent() {
    return deriveEvent("NotSentEvent", date, Map.of());
  }

  public FakeEvent withBusinessUnit(long unit) {
    return new FakeEvent(
        objectType, unit, jobId, listId, batchId, subscriberId, subscriberKey, date, details);
  }

  public FakeEvent withListAndBatch(long list, long batch) {
    return new FakeEvent(
        objectType, businessUnit, jobId, list, batch, subscriberId, subscriberKey, date, details);
  }

  public FakeEvent withKey(@Nullable String key) {
    return new FakeEvent(
        objectType, businessUnit, jobId, listId, batchId, subscriberId, key, date, details);
  }

  @Override
  public @Nullable Object getProperty(String name) {
    return switch (name) {
      case "Client.ID" -> businessUnit;
      case "SendID" -> jobId;
      case "ListID" -> listId;
      case "BatchID" -> batchId;
      case "SubscriberID" -> subscriberId;
      case "SubscriberKey" -> subscriberKey;
      case "EventDate" ->
          objectType.equals("NotSentEvent") ? date.truncatedTo(ChronoUnit.MINUTES) : date;
      case "List.ID" -> details.getOrDefault(name, Long.toString(listId));
      default -> details.get(name);
    };
  }

  private FakeEvent deriveEvent(String type, Instant eventTime, Map<String, String> eventDetails) {
    return new FakeEvent(
        type,
        businessUnit,
        jobId,
        listId,
        batchId,
        subscriberId,
        subscriberKey,
        eventTime,
        eventDetails);
  }
}
