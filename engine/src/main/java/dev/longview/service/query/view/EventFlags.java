package dev.longview.service.query.view;

import dev.longview.readmodel.FlaggedClicksQuery;

/**
 * The heuristics that flag events which a program, not a person, probably caused. docs/answers.md
 * states the rules. The queries read only tables, so they need no other analyst view.
 */
final class EventFlags {
  /**
   * Whether an open's user agent names a program or a system; null if the open has none. Apple's
   * proxy sends only "Mozilla/5.0". Device is ignored, because a parser can default to "PC".
   */
  static final String NAMES_CLIENT =
      """
      (CASE WHEN coalesce(Browser, EmailClient, OperatingSystem) IS NOT NULL THEN
        NOT regexp_full_match(concat(Browser, EmailClient, OperatingSystem),
          '(?i)(unspecified|unknown|other|mozilla(/5.0)?| )*') END)\
      """;

  /**
   * A privacy proxy fetches nearly every email once, at any delay, so without a user agent only the
   * person's open rate reveals it. The rate counts stored sends only, so a gap in {@code sent}
   * doesn't raise it.
   *
   * <p>The placeholders are the opens to flag (1), the first opens of at least the same
   * SubscriberIDs (2), and {@link #NAMES_CLIENT} (3).
   */
  private static final String PROXY_TEMPLATE =
      """
      WITH frequent_openers AS MATERIALIZED (
        SELECT SubscriberID, min(EventDate) AS span_start, max(EventDate) AS span_end
        FROM %2$s GROUP BY SubscriberID HAVING count(*) >= 10
      ), first_opens AS MATERIALIZED (
        SELECT JobID, ListID, BatchID, SubscriberID, EventDate
        FROM opens SEMI JOIN frequent_openers USING (SubscriberID)
      ), prefetchers AS (
        SELECT SubscriberID, count(EventDate) AS opened_count
        FROM (
            SELECT JobID, ListID, BatchID, SubscriberID,
              EventDate BETWEEN span_start AND span_end AS in_span
            FROM sent JOIN frequent_openers USING (SubscriberID))
          LEFT JOIN first_opens USING (JobID, ListID, BatchID, SubscriberID)
        GROUP BY SubscriberID
        HAVING opened_count >= 10
          AND opened_count >= 4 * count(CASE WHEN in_span AND EventDate IS NULL THEN 1 END)
      )
      SELECT events.*,
        CASE WHEN NOT %3$s THEN 'user_agent' WHEN is_prefetch AND %3$s IS NULL THEN 'open_rate'
        END AS proxy_reason
      FROM %1$s AS events
        LEFT JOIN (
          SELECT *, true AS is_prefetch FROM first_opens SEMI JOIN prefetchers USING (SubscriberID))
          USING (JobID, ListID, BatchID, SubscriberID, EventDate)
      """;

  /** The placeholders are the opens to flag (1), and the flagged clicks (2). */
  private static final String TIMING_TEMPLATE =
      """
      SELECT events.*,
        (epoch(events.EventDate) - epoch(sent.EventDate))::BIGINT AS seconds_after_send,
        CASE WHEN seconds_after_send <= 10 THEN 'immediate'
          WHEN abs(epoch(events.EventDate) - scan_time) <= 10 THEN 'scanner'
        END AS timing_reason
      FROM %1$s AS events
        LEFT JOIN (
          SELECT JobID, ListID, BatchID, SubscriberID, min(epoch(EventDate)) AS scan_time
          FROM %2$s WHERE likely_scanner GROUP BY ALL) USING (JobID, ListID, BatchID, SubscriberID)
        LEFT JOIN sent USING (JobID, ListID, BatchID, SubscriberID)
      """;

  private EventFlags() {}

  /** Returns the query of the view {@code flagged_opens}. */
  static String buildOpensQuery() {
    return """
    SELECT * EXCLUDE (proxy_reason, timing_reason),
      coalesce(timing_reason, proxy_reason) AS machine_reason,
      machine_reason IS NOT NULL AS likely_machine,
      coalesce(OYBAccountID, AccountID) AS business_unit
    FROM (%s)
    """
        .formatted(
            TIMING_TEMPLATE.formatted(
                "(" + PROXY_TEMPLATE.formatted("open_events", "opens", NAMES_CLIENT) + ")",
                "flagged_clicks"));
  }

  /**
   * Returns the query for the unflagged rows of the relation {@code opens}. The proxy rules remove
   * most rows, so only the rest are joined to their sends for the timing rules.
   *
   * @param firstOpens a relation with every first open of at least the same SubscriberIDs
   * @param flaggedClicks a relation with the result of {@link FlaggedClicksQuery}
   */
  static String buildUnflaggedOpensQuery(String opens, String firstOpens, String flaggedClicks) {
    String directOpens =
        "(FROM (%s) WHERE proxy_reason IS NULL)"
            .formatted(PROXY_TEMPLATE.formatted(opens, firstOpens, NAMES_CLIENT));
    return "FROM (%s) WHERE timing_reason IS NULL"
        .formatted(TIMING_TEMPLATE.formatted(directOpens, flaggedClicks));
  }
}
