package dev.longview.readmodel;

/**
 * Builds the query for the counts of each job's emails and responses. It reads the event tables by
 * their user-facing names, and a job's row depends only on the events of that job.
 */
public final class JobTotalsQuery {
  /**
   * Matches a response to its send without the ListID, because an unsubscribe has its own, and
   * without a provisional (negative) BatchID.
   */
  public static final String IS_SAME_EMAIL =
      """
      responses.JobID = sent.JobID AND responses.SubscriberID = sent.SubscriberID
        AND (responses.BatchID = sent.BatchID OR least(responses.BatchID, sent.BatchID) < 0)\
      """;

  /** {@code kind} is the name of the count to which a response contributes. */
  public static final String RESPONSES_QUERY =
      """
      SELECT 'unique_opens' AS kind, %1$s, TriggererSendDefinitionObjectID FROM opens
      UNION ALL SELECT 'unique_clicks', %1$s, TriggererSendDefinitionObjectID FROM clicks
      UNION ALL SELECT 'bounces', %1$s, TriggererSendDefinitionObjectID FROM bounces
        WHERE IsFalseBounce IS NOT TRUE
      UNION ALL SELECT 'unsubscribes', %1$s, NULL FROM unsubscribes
      UNION ALL SELECT 'complaints', %1$s, NULL FROM complaints
      """
          .formatted(
              "JobID, ListID, BatchID, SubscriberID, EventDate, Domain, OYBAccountID, AccountID");

  /** Triggered sends share a job, so an email is counted by all four of its ids. */
  private static final String EMAIL_COUNT = "count(DISTINCT (ListID, BatchID, SubscriberID))";

  private JobTotalsQuery() {}

  /**
   * Returns the SQL, in which {@code flaggedClicks} is a relation with the result of {@link
   * FlaggedClicksQuery}.
   */
  public static String buildSql(String flaggedClicks) {
    return """
    WITH responses AS (%3$s), parts AS (
      SELECT JobID, count(*) AS sent, min(EventDate) AS first_send, max(EventDate) AS last_send,
        max(OYBAccountID) AS OYBAccountID, max(AccountID) AS AccountID
      FROM sent GROUP BY JobID
      UNION ALL BY NAME SELECT JobID, count(*) AS unique_opens FROM opens GROUP BY JobID
      UNION ALL BY NAME SELECT JobID, count(*) AS total_opens FROM open_events GROUP BY JobID
      UNION ALL BY NAME SELECT JobID, %1$s AS unique_clicks FROM clicks GROUP BY JobID
      UNION ALL BY NAME SELECT JobID, %1$s AS bounces FROM bounces
        WHERE IsFalseBounce IS NOT TRUE GROUP BY JobID
      UNION ALL BY NAME SELECT JobID, %1$s AS unsubscribes FROM unsubscribes GROUP BY JobID
      UNION ALL BY NAME SELECT JobID, %1$s AS complaints FROM complaints GROUP BY JobID
      UNION ALL BY NAME
      SELECT JobID, count(DISTINCT (BatchID, SubscriberID)) AS missing_sends,
        %2$s AS response_unit
      FROM responses ANTI JOIN sent ON %4$s
      GROUP BY JobID
    ), totals AS (
      SELECT JobID, min(first_send) AS first_send, max(last_send) AS last_send,
        coalesce(%2$s, max(response_unit)) AS business_unit,
        coalesce(max(COLUMNS(
          * EXCLUDE (JobID, first_send, last_send, OYBAccountID, AccountID, response_unit))), 0)
      FROM parts GROUP BY JobID
    )
    SELECT totals.*, coalesce(human_clicks, 0) AS unique_clicks_without_scanners
    -- DuckDB removes this join if the query reads none of its columns.
    FROM totals LEFT JOIN (
      SELECT JobID, %1$s AS human_clicks FROM %5$s WHERE NOT likely_scanner GROUP BY JobID) USING (JobID)
    """
        .formatted(
            EMAIL_COUNT,
            "coalesce(max(OYBAccountID), max(AccountID))",
            RESPONSES_QUERY,
            IS_SAME_EMAIL,
            flaggedClicks);
  }
}
