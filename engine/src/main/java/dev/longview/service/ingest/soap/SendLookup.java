package dev.longview.service.ingest.soap;

import static dev.longview.schema.table.ProvisionalKey.BATCH_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.JOB_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.LIST_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_ID_INDEX;
import static dev.longview.schema.table.ProvisionalKey.SUBSCRIBER_KEY_INDEX;

import dev.longview.readmodel.ReadModel;
import dev.longview.readmodel.Revisions;
import dev.longview.readmodel.Snapshot;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.schema.table.SubscriberKeys;
import dev.longview.source.soap.Query;
import dev.longview.source.soap.SoapClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Gatherers;

/**
 * Asks the API for the sends that the history lacks, by JobID, BatchID and SubscriberKey. The sends
 * are not loaded: they are outside the pull's windows, where a few isolated rows would make their
 * days appear covered.
 */
final class SendLookup {
  private static final int MAX_KEYS_PER_REQUEST = 200;

  private static final String STORED_SENDS_SQL =
      """
      SELECT DISTINCT JobID, BatchID, requested.key FROM %s
      JOIN (SELECT unnest(?) AS job, unnest(?) AS batch, unnest(?) AS key) AS requested
        ON JobID = requested.job AND BatchID = requested.batch AND %s = requested.key
      WHERE ListID > 0 AND SubscriberID > 0
      """;

  /** Identifies a send. {@code subscriberKey} is folded. */
  private record SendKey(long jobId, long batchId, String subscriberKey) {
    SendKey {
      subscriberKey = SubscriberKeys.fold(subscriberKey);
    }

    static SendKey of(Row event) {
      return new SendKey(
          event.getLong(JOB_ID_INDEX),
          event.getLong(BATCH_ID_INDEX),
          event.getString(SUBSCRIBER_KEY_INDEX));
    }
  }

  private record Recipient(long listId, long subscriberId) {}

  private final Map<SendKey, Set<Recipient>> recipients = new HashMap<>();

  /** Looks up the sends of those {@code events} whose ids identity resolution can't supply. */
  SendLookup(ReadModel model, SoapClient api, List<Row> events) {
    List<Row> keyedEvents =
        events.stream()
            .filter(event -> api.hasRecipientIds() && hasSubscriberKey(event))
            .filter(event -> Query.isValidKey(event.getString(SUBSCRIBER_KEY_INDEX)))
            .toList();
    Set<SendKey> storedKeys =
        keyedEvents.isEmpty()
            ? Set.of()
            : model.read(snapshot -> findStoredSends(snapshot, keyedEvents));
    Map<Long, Set<String>> keysByJob = new TreeMap<>();
    for (Row event : keyedEvents) {
      if (!storedKeys.contains(SendKey.of(event))) {
        keysByJob
            .computeIfAbsent(event.getLong(JOB_ID_INDEX), _ -> new TreeSet<>())
            .add(event.getString(SUBSCRIBER_KEY_INDEX));
      }
    }
    List<Query> queries = new ArrayList<>();
    keysByJob.forEach((jobId, keys) ->
        keys.stream()
            .gather(Gatherers.windowFixed(MAX_KEYS_PER_REQUEST))
            .forEach(window -> queries.add(new Query.Sends(jobId, window))));
    api.retrieve(queries, page -> page.rows().forEach(this::recordSend), _ -> {});
  }

  private static boolean hasRecipientIds(Row event) {
    return !event.isNull(LIST_ID_INDEX) && !event.isNull(SUBSCRIBER_ID_INDEX);
  }

  static boolean hasSubscriberKey(Row event) {
    return !event.isNull(SUBSCRIBER_KEY_INDEX);
  }

  /**
   * Sets the SubscriberID of {@code event}, and its ListID unless it has its own, if the API has
   * exactly one send for it.
   */
  boolean tryFillRecipientIds(Row event) {
    Set<Recipient> matches =
        hasSubscriberKey(event) ? recipients.getOrDefault(SendKey.of(event), Set.of()) : Set.of();
    if (matches.size() != 1) {
      return false;
    }
    Recipient recipient = matches.iterator().next();
    if (event.isNull(LIST_ID_INDEX) || event.getLong(LIST_ID_INDEX) < 0) {
      event.setLong(LIST_ID_INDEX, recipient.listId());
    }
    event.setLong(SUBSCRIBER_ID_INDEX, recipient.subscriberId());
    return true;
  }

  private static Set<SendKey> findStoredSends(Snapshot snapshot, List<Row> events) {
    return Set.copyOf(
        snapshot.queryList(
            STORED_SENDS_SQL.formatted(
                Revisions.getCurrentTableName(BuiltInTables.SENT),
                SubscriberKeys.buildFoldExpression("SubscriberKey")),
            row -> new SendKey(row.getLong(1), row.getLong(2), row.getString(3)),
            events.stream().map(event -> event.getLong(JOB_ID_INDEX)).toList(),
            events.stream().map(event -> event.getLong(BATCH_ID_INDEX)).toList(),
            events.stream().map(event -> SendKey.of(event).subscriberKey()).toList()));
  }

  private void recordSend(Row send) {
    if (hasSubscriberKey(send) && hasRecipientIds(send)) {
      recipients
          .computeIfAbsent(SendKey.of(send), _ -> new HashSet<>())
          .add(new Recipient(send.getLong(LIST_ID_INDEX), send.getLong(SUBSCRIBER_ID_INDEX)));
    }
  }
}
