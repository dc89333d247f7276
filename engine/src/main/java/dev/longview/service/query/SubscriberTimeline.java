package dev.longview.service.query;

import dev.longview.common.Notice;
import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.Snapshot;
import dev.longview.readmodel.UnusedTables;
import dev.longview.readmodel.duckdb.Sql;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.TableDefinition;
import dev.longview.service.query.view.EngagementQuery;
import dev.longview.service.query.view.OpenEvents;
import dev.longview.service.subject.RowSelector;
import dev.longview.service.subject.SubjectNotices;
import dev.longview.service.subject.SubjectRequest;
import dev.longview.service.subject.SubjectResolver;
import dev.longview.service.subject.Subjects;
import dev.longview.streams.policy.SubjectNames.Kind;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Builds the query for one person's events, oldest first. */
final class SubscriberTimeline {
  /** The arguments are the events, and the person's conditions on events and on subscribers. */
  private static final String EVENTS_TEMPLATE =
      """
      FROM (%1$s)
      UNION ALL BY NAME
      SELECT 'reopen' AS event, 'email' AS channel, EventDate, SubscriberKey, SubscriberID, JobID, BatchID
      FROM (FROM open_events WHERE %2$s) ANTI JOIN (FROM opens WHERE %2$s)
        USING (SubscriberID, JobID, ListID, BatchID, EventDate)
      UNION ALL BY NAME
      SELECT 'join' AS event, DateJoined AS EventDate, SubscriberKey, SubscriberID
      FROM subscribers WHERE %3$s AND DateJoined IS NOT NULL
      """;

  /** A person who has no event, but rows in other tables, gets one row that names those tables. */
  private static final String QUERY_TEMPLATE =
      """
      WITH events AS MATERIALIZED (%1$s)
      SELECT EventDate, event, EmailName, EmailSubject,
        coalesce(URL, BounceCategory, Reason, row_counts) AS detail, JobID, BatchID, SubscriberID,
        SubscriberKey, channel, MessageName
      FROM (
        FROM events
        UNION ALL BY NAME
        FROM (
          SELECT 'listed' AS event, %3$s AS row_counts, max(SubscriberID) AS SubscriberID,
            coalesce(max(SubscriberKey), %4$s) AS SubscriberKey
          FROM subscribers WHERE %2$s
        ) WHERE row_counts <> '' AND NOT EXISTS (FROM events)
      ) LEFT JOIN jobs USING (JobID)
      ORDER BY EventDate,
        list_position(['join', 'sent', 'bounce', 'open', 'reopen', 'click', 'push_sent'], event),
        event, JobID, URL, MessageName
      """;

  /**
   * Far more SubscriberIDs than one person has: only a key that many people share by mistake
   * reaches this limit.
   */
  private static final int MAX_SUBSCRIBER_IDS = 10_000;

  private SubscriberTimeline() {}

  /**
   * Builds the timeline query for a key, an email address or a mobile number. It returns no rows
   * for an unknown one.
   *
   * @param notices receives a notice for each kind of row that the timeline omits
   */
  static String buildQuery(Snapshot snapshot, String key, Consumer<Notice> notices) {
    SubjectRequest request = SubjectRequest.interpret(snapshot, List.of(key)).requireUnambiguous();
    Subjects subjects = SubjectResolver.resolve(snapshot, request, false);
    if (subjects.identifiers().getValues(Kind.SUBSCRIBER_ID).size() > MAX_SUBSCRIBER_IDS) {
      throw new InvalidInputException(
          "Over "
              + MAX_SUBSCRIBER_IDS
              + " SubscriberIDs share that key, so it is not one person's. Use `sql`.");
    }
    RowSelector selector = subjects.rows();
    Map<String, Long> rowCounts = new TreeMap<>(selector.countNonEventRows(snapshot));
    snapshot.listTables().stream()
        .filter(EngagementQuery::isOptionalSource)
        .forEach(table -> rowCounts.remove(table.name()));
    if (!Set.of(BuiltInTables.SUBSCRIBERS.name()).containsAll(rowCounts.keySet())) {
      notices.accept(
          Notice.note(
              "The person has rows that are not events: %s. `longview export-subject` lists them."
                  .formatted(RowSelector.formatRowCounts(rowCounts))));
    }
    SubjectNotices.warnOfUnattributedRows(
        selector.countUnattributedRows(snapshot), SubjectNotices.REVIEW_REMEDY, notices);
    String subscriberCondition = selector.buildCondition(BuiltInTables.SUBSCRIBERS);
    String query =
        QUERY_TEMPLATE.formatted(
            EVENTS_TEMPLATE.formatted(
                EngagementQuery.buildQuery(table -> selectRows(snapshot, selector, table)),
                selector.buildCondition(BuiltInTables.SENT),
                subscriberCondition),
            subscriberCondition,
            Sql.quoteLiteral(RowSelector.formatRowCounts(rowCounts)),
            request.getRequestedKeys().stream()
                .flatMap(requested -> requested.subscriberKeys().stream())
                .filter(_ -> !rowCounts.isEmpty())
                .findFirst()
                .map(Sql::quoteLiteral)
                .orElse("NULL"));
    return OpenEvents.bindCurrentRows(snapshot, query);
  }

  private static String selectRows(Snapshot snapshot, RowSelector selector, TableDefinition table) {
    return "(FROM %s WHERE %s)"
        .formatted(UnusedTables.buildRelation(snapshot, table), selector.buildCondition(table));
  }
}
