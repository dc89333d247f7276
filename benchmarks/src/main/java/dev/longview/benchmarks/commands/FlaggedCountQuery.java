package dev.longview.benchmarks.commands;

import java.util.List;

/**
 * PostgreSQL's count of the people who are active only through flagged events, which {@code
 * inactive} also reports. Like Longview, it first excludes the people for whom aggregates prove an
 * unflagged event. The traffic has no user agents, so their rule is omitted.
 */
final class FlaggedCountQuery {
  static final List<String> SETUP_STATEMENTS =
      List.of(
          """
          CREATE FUNCTION is_scanner(click clicks) RETURNS boolean STABLE RETURN EXISTS (
              SELECT FROM sent
              WHERE (JobID, ListID, BatchID, SubscriberID) = (click.JobID, click.ListID, click.BatchID, click.SubscriberID)
                AND click.EventDate - EventDate <= '10 s')
            OR 3 <= (
              SELECT count(DISTINCT URL) FROM clicks
              WHERE (JobID, ListID, BatchID, SubscriberID) = (click.JobID, click.ListID, click.BatchID, click.SubscriberID)
                AND EventDate BETWEEN click.EventDate - interval '2 s' AND click.EventDate + '2 s')
          """,
          "CREATE INDEX opens_by_subscriber ON opens (SubscriberID, EventDate)",
          "CREATE INDEX open_events_by_subscriber ON open_events (SubscriberID, EventDate) INCLUDE (JobID, ListID, BatchID)",
          "CHECKPOINT");

  /** The indexes would slow the loads that are measured later. */
  static final String CLEANUP_STATEMENT =
      "DROP INDEX opens_by_subscriber, open_events_by_subscriber";

  /** PostgreSQL's JIT compiler takes over a second for {@link #SQL}. */
  static final String SESSION_STATEMENT = "SET jit = off";

  /** Each {@code OFFSET 0} keeps a subquery correlated, so that it reads only one person's rows. */
  static final String SQL =
      """
      WITH RECURSIVE job_ends AS (
        (SELECT JobID, EventDate AS last_send FROM sent ORDER BY JobID DESC, EventDate DESC LIMIT 1)
        UNION ALL SELECT previous.* FROM job_ends, LATERAL (
          SELECT JobID, EventDate FROM sent WHERE JobID < job_ends.JobID
          ORDER BY JobID DESC, EventDate DESC LIMIT 1) AS previous
      ), clickers AS (
        SELECT SubscriberID, bool_or(click_count < 3 AND last_click > last_send + '11 s') AS has_human_click
        FROM (
          SELECT SubscriberID, JobID, count(*) AS click_count, max(EventDate) AS last_click
          FROM clicks WHERE EventDate >= :start GROUP BY SubscriberID, JobID) AS emails
        JOIN job_ends USING (JobID) GROUP BY SubscriberID
      ), candidates AS MATERIALIZED (
        SELECT SubscriberID, has_human_click IS NULL AS lacks_clicks
        FROM (SELECT SubscriberID FROM last_opens WHERE EventDate >= :start) AS openers
        FULL JOIN clickers USING (SubscriberID) WHERE has_human_click IS NOT TRUE
      ), undecided AS MATERIALIZED (
        SELECT SubscriberID, opened_emails >= 10 AND opened_emails >= 4 * (
            SELECT count(*) FROM sent
            WHERE SubscriberID = candidates.SubscriberID AND EventDate BETWEEN span_start AND span_end
              AND NOT EXISTS (
                SELECT FROM opens WHERE (JobID, ListID, BatchID, SubscriberID)
                  = (sent.JobID, sent.ListID, sent.BatchID, sent.SubscriberID))) AS is_prefetcher
        FROM candidates JOIN (
          SELECT SubscriberID, count(*) AS opened_emails, min(EventDate) AS span_start, max(EventDate) AS span_end,
            count(*) FILTER (WHERE EventDate >= :start) AS first_open_count
          FROM opens GROUP BY SubscriberID) AS first_opens USING (SubscriberID)
        LEFT JOIN (
          SELECT SubscriberID, count(*) AS open_count FROM open_events JOIN job_ends USING (JobID)
          WHERE EventDate >= :start AND EventDate > last_send + '11 s'
          GROUP BY SubscriberID) AS late_opens USING (SubscriberID)
        WHERE (lacks_clicks AND open_count > CASE WHEN opened_emails >= 10 THEN first_open_count ELSE 0 END) IS NOT TRUE
      )
      SELECT count(*) FROM undecided AS person
      WHERE EXISTS (SELECT FROM sent WHERE SubscriberID = person.SubscriberID AND EventDate >= :start OFFSET 0)
        AND NOT EXISTS (
          SELECT FROM clicks AS click
          WHERE SubscriberID = person.SubscriberID AND EventDate >= :start AND NOT is_scanner(click) OFFSET 0)
        AND NOT EXISTS (
          SELECT FROM open_events AS event JOIN sent USING (JobID, ListID, BatchID, SubscriberID)
          WHERE SubscriberID = person.SubscriberID AND event.EventDate >= :start
            AND event.EventDate - sent.EventDate > '10 s'
            AND (abs(extract(epoch FROM event.EventDate - (
              SELECT min(EventDate) FROM clicks AS click
              WHERE (JobID, ListID, BatchID, SubscriberID) = (event.JobID, event.ListID, event.BatchID, event.SubscriberID)
                AND is_scanner(click)))) <= 10) IS NOT TRUE
            AND NOT (is_prefetcher AND EXISTS (
              SELECT FROM opens WHERE (JobID, ListID, BatchID, SubscriberID, EventDate)
                = (event.JobID, event.ListID, event.BatchID, event.SubscriberID, event.EventDate) OFFSET 0))
          OFFSET 0)
      """;

  private FlaggedCountQuery() {}
}
