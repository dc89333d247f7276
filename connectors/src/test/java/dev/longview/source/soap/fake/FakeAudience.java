package dev.longview.source.soap.fake;

import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The subscribers, status changes, lists and list members of the fake Marketing Cloud. */
public final class FakeAudience {
  /** A child unit, in which every subscriber is unsubscribed. */
  private static final long OTHER_UNIT = 299;

  private final Map<Long, FakeSubscriber> subscribersById = new ConcurrentHashMap<>();
  private final List<FakeStatusChange> statusChanges = new CopyOnWriteArrayList<>();
  private final Map<Long, FakeList> listsById = new ConcurrentHashMap<>();
  private final Map<String, FakeListMember> membersByKey = new ConcurrentHashMap<>();

  FakeAudience() {
    putList(FakeList.ALL_SUBSCRIBERS);
  }

  /**
   * Adds or replaces {@code subscriber}, and its row in the All Subscribers list.
   *
   * @param modifiedAt the ModifiedDate of that row; null if it has none
   */
  public void putSubscriber(FakeSubscriber subscriber, @Nullable Instant modifiedAt) {
    subscribersById.put(subscriber.subscriberId(), subscriber);
    long listId = FakeList.ALL_SUBSCRIBERS.listId();
    String key = "Member-" + subscriber.subscriberId();
    putMember(
        new FakeListMember(
            listId,
            FakeEvent.PARENT_UNIT,
            key,
            subscriber.status(),
            subscriber.createdAt(),
            modifiedAt));
    putMember(
        new FakeListMember(
            listId, OTHER_UNIT, key, "Unsubscribed", subscriber.createdAt(), modifiedAt));
  }

  public void addStatusChange(FakeStatusChange change) {
    statusChanges.add(change);
  }

  public void putList(FakeList list) {
    listsById.put(list.listId(), list);
  }

  public void putMember(FakeListMember member) {
    membersByKey.put(
        member.listId() + " " + member.businessUnit() + " " + member.subscriberKey(), member);
  }

  /** Returns the objects of {@code objectType}; empty if it is not a type of this class. */
  Optional<Collection<? extends FakeObject>> findObjects(String objectType) {
    return switch (objectType) {
      case "Subscriber" -> Optional.of(subscribersById.values());
      case "SubscriberStatusEvent" -> Optional.of(statusChanges);
      case "List" -> Optional.of(listsById.values());
      case "ListSubscriber" -> Optional.of(membersByKey.values());
      default -> Optional.empty();
    };
  }
}
