package dev.longview.readmodel;

/** The query of the view {@code flagged_clicks}. docs/answers.md states its rules. */
public final class FlaggedClicksQuery {
  /**
   * Flags likely link scanners, which click sooner after delivery, or more links at once, than a
   * person can. The self-join is twice as fast as a window function. It matches on buckets of 4
   * seconds, so that it is not quadratic in the number of an email's clicks.
   */
  public static final String SQL =
      """
      WITH repeat_clicks AS MATERIALIZED (
        SELECT JobID, ListID, BatchID, SubscriberID, EventDate, URL
        FROM clicks SEMI JOIN (
            SELECT JobID, ListID, BatchID, SubscriberID FROM clicks GROUP BY ALL HAVING count(*) >= 3)
          USING (JobID, ListID, BatchID, SubscriberID)
      ), bursts AS (
        SELECT JobID, ListID, BatchID, SubscriberID, centers.EventDate, true AS in_burst
        FROM (
            SELECT *, unnest([floor((epoch(EventDate) - 2) / 4), floor((epoch(EventDate) + 2) / 4)])
              AS bucket
            FROM (SELECT DISTINCT * EXCLUDE (URL) FROM repeat_clicks)) AS centers
          JOIN (SELECT *, floor(epoch(EventDate) / 4) AS bucket FROM repeat_clicks) AS neighbors
            USING (JobID, ListID, BatchID, SubscriberID, bucket)
        WHERE abs(epoch(neighbors.EventDate) - epoch(centers.EventDate)) <= 2
        GROUP BY ALL HAVING count(DISTINCT URL) >= 3
      )
      SELECT clicks.*,
        (epoch(clicks.EventDate) - epoch(sent.EventDate))::BIGINT AS seconds_after_send,
        (seconds_after_send <= 10 OR in_burst) IS TRUE AS likely_scanner,
        coalesce(clicks.OYBAccountID, clicks.AccountID) AS business_unit
      FROM clicks LEFT JOIN bursts USING (JobID, ListID, BatchID, SubscriberID, EventDate)
        LEFT JOIN sent USING (JobID, ListID, BatchID, SubscriberID)
      """;

  private FlaggedClicksQuery() {}
}
