package dev.longview.service.ingest.identity;

import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.ProvisionalKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * Resolves the events of one person in one job. The result depends only on the supplied ids, never
 * on earlier inferences, so it does not depend on the order in which rows arrive.
 */
final class IdResolver {
  /** A response can be dated slightly before its send, because different servers record them. */
  private static final long MAX_CLOCK_SKEW_MILLIS = Duration.ofMinutes(5).toMillis();

  /** Copies of one event are equal in this order. Sends are matched by more than their time. */
  private static final Comparator<EventCopy> BY_EVENT =
      Comparator.comparing((EventCopy copy) -> copy.table().getSourceTableName())
          .thenComparingLong(copy -> copy.table().holdsSends() ? 0 : copy.getTime())
          .thenComparing(EventCopy::digest);

  /** A response is any event except a send. {@code sends} are those that it can belong to. */
  private record Response(Ids supplied, List<MergedEvent> sends) {}

  private IdResolver() {}

  /**
   * Merges {@code copies} into events, and resolves their ids. It reorders {@code copies}.
   *
   * @param subscriberId the person's only known SubscriberID, or else the provisional one
   */
  static List<MergedEvent> resolveEvents(List<EventCopy> copies, long subscriberId) {
    List<MergedEvent> events = mergeCopies(copies);
    List<MergedEvent> sends = new ArrayList<>();
    List<MergedEvent> responses = new ArrayList<>();
    for (MergedEvent event : events) {
      if (!event.isFixed()) {
        (event.isSend() ? sends : responses).add(event);
      }
    }
    // A send's ListID and BatchID are never inferred: a wrong value could give it the primary key
    // of another send, which would then replace it.
    for (MergedEvent send : sends) {
      long provisionalId = ProvisionalKey.computeSendId(send.getTime());
      send.resolve(new Ids(provisionalId, provisionalId, subscriberId));
    }
    if (!responses.isEmpty()) {
      sends.sort(Comparator.comparingLong(MergedEvent::getTime));
      resolveResponses(responses, sends, subscriberId);
    }
    return events;
  }

  /**
   * The most complete copies come first, so that a partial copy never joins two distinct events.
   */
  private static List<MergedEvent> mergeCopies(List<EventCopy> copies) {
    copies.sort(
        BY_EVENT.thenComparingInt(copy -> Integer.bitCount(copy.supplied().getUnknownBits())));
    List<MergedEvent> events = new ArrayList<>(copies.size());
    int groupStart = 0;
    for (int index = 0; index < copies.size(); index++) {
      EventCopy copy = copies.get(index);
      if (index > 0 && BY_EVENT.compare(copies.get(index - 1), copy) != 0) {
        groupStart = events.size();
      }
      int candidate = groupStart;
      while (candidate < events.size() && !events.get(candidate).tryAdd(copy)) {
        candidate++;
      }
      if (candidate == events.size()) {
        events.add(new MergedEvent(copy));
      }
    }
    return events;
  }

  private static void resolveResponses(
      List<MergedEvent> responses, List<MergedEvent> sends, long subscriberId) {
    Map<Response, List<MergedEvent>> groups = new HashMap<>();
    for (MergedEvent event : responses) {
      groups
          .computeIfAbsent(
              new Response(event.getSupplied(), findSends(event, sends)), _ -> new ArrayList<>())
          .add(event);
    }
    groups.forEach((response, events) -> {
      if (!response.supplied().isComplete()) {
        Ids inferred = inferIds(response, groups.keySet(), subscriberId);
        events.forEach(event -> event.resolve(inferred));
      }
    });
  }

  /** Returns the sends that {@code event} can belong to, oldest first. */
  private static List<MergedEvent> findSends(MergedEvent event, List<MergedEvent> sends) {
    List<MergedEvent> compatible =
        filter(sends, send -> send.getSupplied().isCompatible(event.getSupplied()));
    if (compatible.isEmpty()
        && event.getSourceTableName().equals(BuiltInTables.UNSUBSCRIBES.name())) {
      // An unsubscribe can be from a list other than that of its send.
      Ids ids = event.getSupplied();
      Ids anyList = new Ids(ProvisionalKey.UNKNOWN_ID, ids.batchId(), ids.subscriberId());
      compatible = filter(sends, send -> send.getSupplied().isCompatible(anyList));
    }
    List<MergedEvent> sameBatch =
        filter(compatible, send -> send.getSupplied().hasSameBatch(event.getSupplied()));
    List<MergedEvent> earlier =
        filter(
            sameBatch.isEmpty() ? compatible : sameBatch,
            send -> send.getTime() <= event.getTime());
    if (!earlier.isEmpty()) {
      return earlier;
    }
    return sameBatch.isEmpty()
        ? filter(compatible, send -> send.getTime() <= event.getTime() + MAX_CLOCK_SKEW_MILLIS)
        : sameBatch;
  }

  private static Ids inferIds(Response response, Set<Response> allResponses, long subscriberId) {
    List<MergedEvent> sends = response.sends();
    if (sends.size() > 1) {
      long provisionalId = ProvisionalKey.computeSendId(sends.getLast().getTime());
      List<Ids> sendIds = sends.stream().map(MergedEvent::getResolved).toList();
      return findCommonIds(sendIds, false)
          .withFallback(new Ids(provisionalId, provisionalId, subscriberId));
    }
    Ids sendIds =
        sends.isEmpty()
            ? new Ids(ProvisionalKey.UNKNOWN_ID, ProvisionalKey.UNKNOWN_ID, subscriberId)
            : sends.getFirst().getResolved();
    if (sendIds.isComplete() || allResponses.size() == 1) {
      return sendIds;
    }
    // Other responses to the same send can supply what the send lacks.
    List<Ids> responseIds =
        allResponses.stream()
            .filter(other ->
                other.sends().equals(sends) && other.supplied().isCompatible(response.supplied()))
            .map(Response::supplied)
            .toList();
    return sendIds.withFallback(findCommonIds(responseIds, true)).withFallback(sendIds);
  }

  /** Returns each id on which all of {@code candidates} agree. The other ids are unknown. */
  private static Ids findCommonIds(List<Ids> candidates, boolean ignoreUnknown) {
    return new Ids(
        findCommonId(candidates, Ids::listId, ignoreUnknown),
        findCommonId(candidates, Ids::batchId, ignoreUnknown),
        findCommonId(candidates, Ids::subscriberId, ignoreUnknown));
  }

  private static long findCommonId(
      List<Ids> candidates, ToLongFunction<Ids> getId, boolean ignoreUnknown) {
    LongSummaryStatistics ids =
        candidates.stream()
            .mapToLong(getId)
            .filter(id -> id >= 0 || !ignoreUnknown)
            .summaryStatistics();
    return ids.getMin() == ids.getMax() ? ids.getMin() : ProvisionalKey.UNKNOWN_ID;
  }

  private static List<MergedEvent> filter(
      List<MergedEvent> events, Predicate<MergedEvent> predicate) {
    List<MergedEvent> matches = new ArrayList<>(events.size());
    for (MergedEvent event : events) {
      if (predicate.test(event)) {
        matches.add(event);
      }
    }
    return matches;
  }
}
