package dev.longview.service.query.view;

import dev.longview.readmodel.FlaggedClicksQuery;

/**
 * Builds the query for each SubscriberID's {@code last_human_open} and {@code last_human_click}.
 * Flagging opens is slow, so it omits those of a SubscriberID that an unflagged click makes active.
 *
 * @param activePeriod a condition on {@code EventDate} for the events that make a person active
 * @param clicksOnly whether only a click makes a person active
 * @param needsLastEvents whether the caller needs both columns for the people who are not active.
 *     Otherwise, the events that can't make a person active are omitted.
 */
public record HumanEventsQuery(String activePeriod, boolean clicksOnly, boolean needsLastEvents) {
  /**
   * Each table of opens can have its own retention, so the other two supply a person's opens before
   * and after those in {@code open_events}. The placeholder is the condition for the events.
   */
  private static final String OPENS_TEMPLATE =
      """
      (FROM open_events ANTI JOIN active_clickers USING (SubscriberID) WHERE %1$s
        UNION ALL BY NAME
        SELECT others.* FROM (FROM opens UNION ALL FROM last_opens) AS others
          ANTI JOIN (SELECT SubscriberID, min(EventDate) AS earliest, max(EventDate) AS latest
              FROM open_events GROUP BY SubscriberID) AS spans
            ON others.SubscriberID = spans.SubscriberID AND EventDate BETWEEN earliest AND latest
        WHERE %1$s)
      """;

  /**
   * Returns the SQL.
   *
   * @param readCondition a condition for the time and the business unit of the events to read
   */
  String buildSql(String readCondition) {
    String condition = needsLastEvents ? readCondition : readCondition + " AND " + activePeriod;
    String opensQuery =
        clicksOnly && !needsLastEvents
            ? "FROM opens LIMIT 0"
            : EventFlags.buildUnflaggedOpensQuery(
                OPENS_TEMPLATE.formatted(condition),
                "opens ANTI JOIN active_clickers USING (SubscriberID)",
                "click_flags");
    return """
    WITH click_flags AS (%s), human_clicks AS (
      SELECT SubscriberID, max(EventDate) AS EventDate
      FROM click_flags WHERE NOT likely_scanner AND %s GROUP BY SubscriberID
    ), active_clickers AS (SELECT SubscriberID FROM human_clicks WHERE %s)
    SELECT SubscriberID, max(opened) AS last_human_open, max(clicked) AS last_human_click
    FROM (SELECT SubscriberID, EventDate AS opened FROM (%s)
      UNION ALL BY NAME SELECT SubscriberID, EventDate AS clicked FROM human_clicks)
    GROUP BY SubscriberID
    """
        .formatted(FlaggedClicksQuery.SQL, condition, activePeriod, opensQuery);
  }
}
