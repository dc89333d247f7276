package dev.longview.service.query.view;

import dev.longview.readmodel.Rollups;
import dev.longview.schema.table.BuiltInTables;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes the people for {@code inactive} with the help of the {@link Rollups}. Cheap conditions
 * prove that most active SubscriberIDs have an unflagged event in the window, so only the events of
 * the others are flagged and aggregated.
 *
 * <p>The result agrees with {@link SubscriberAggregateQuery#buildSegmentQuery} on every inactive
 * person's times and status. An active person's times of opens and clicks, and everyone's count of
 * sends, are lower bounds, on the same side of {@code start} and {@code minSends} as the exact
 * values.
 *
 * @param start a SQL literal for the start of the window
 * @param end a SQL literal for its end; null for a window that ends now
 * @param businessUnit the only unit whose events are read; null for all events
 */
public record NarrowedPeopleQuery(
    Rollups.SubscriberQueries rollups,
    String start,
    @Nullable String end,
    @Nullable Long businessUnit,
    HumanEventsQuery humanEvents,
    int minSends) {
  /**
   * Each condition excludes a rule of {@link EventFlags} or of the flagged clicks:
   *
   * <ul>
   *   <li>An event over 11 seconds after its job's last send is not within 10 seconds of its own
   *       send.
   *   <li>A burst needs three clicks in one job, and a scanner's open needs a click. The margins of
   *       11 seconds at both ends of the window ensure that those clicks are read.
   *   <li>The open rate flags only first opens, of people who opened at least 10 emails. For those,
   *       {@link #REPEAT_PROOF_TEMPLATE} reads {@code open_count}.
   * </ul>
   *
   * <p>The placeholders are the queries for the sends with {@code opened_emails} (1) and for each
   * job's last send (2), the start (3), the conditions for the window with its margin (4) and for
   * the events to read (5), {@link EventFlags#NAMES_CLIENT} (6), and whether opens count (7).
   */
  private static final String PROOF_TEMPLATE =
      """
      WITH job_ends AS MATERIALIZED (
        SELECT JobID, to_timestamp(epoch(greatest(last_send, %3$s)) + 11) AS safe_after FROM (%2$s)
      ), evidence AS (
        SELECT SubscriberID, bool_or(is_human_click) AS has_human_click, bool_or(names_client) AS has_named_client,
          count(is_open) AS open_count
        FROM (
          SELECT SubscriberID, (click_count < 3 AND last_click > safe_after) IS TRUE AS is_human_click
          FROM (
            SELECT SubscriberID, JobID, count(*) AS click_count,
              max(CASE WHEN %5$s THEN EventDate END) AS last_click
            FROM clicks WHERE %4$s GROUP BY SubscriberID, JobID)
          LEFT JOIN job_ends USING (JobID)
          UNION ALL BY NAME
          SELECT SubscriberID, names_client, true AS is_open
          FROM (SELECT *, %6$s AS names_client FROM open_events WHERE %7$s AND %4$s AND %5$s)
          JOIN job_ends USING (JobID)
          WHERE EventDate > safe_after AND names_client IS NOT FALSE)
        GROUP BY SubscriberID
      )
      SELECT totals.* EXCLUDE (opened_emails),
        coalesce(has_human_click, has_named_client OR (open_count > 0 AND opened_emails < 10), false) AS is_proven,
        CASE WHEN NOT is_proven AND has_human_click IS NULL THEN open_count END AS open_count
      FROM (%1$s) AS totals LEFT JOIN evidence USING (SubscriberID)
      """;

  /**
   * Someone with more opens than first opens has a repeat open. The placeholder is the condition
   * for the window with its margin.
   */
  private static final String REPEAT_PROOF_TEMPLATE =
      """
      UPDATE temp.id_totals SET is_proven = true WHERE SubscriberID IN (
        WITH candidates AS MATERIALIZED (SELECT SubscriberID, open_count FROM temp.id_totals WHERE open_count > 0)
        SELECT SubscriberID FROM candidates LEFT JOIN (
          SELECT SubscriberID, count(*) AS first_open_count
          FROM opens SEMI JOIN candidates USING (SubscriberID) WHERE %s GROUP BY SubscriberID) USING (SubscriberID)
        WHERE open_count > coalesce(first_open_count, 0))
      """;

  /**
   * Replaces the scans of {@code opens} and {@code open_events} by the rollup's {@code last_open}.
   */
  private static final String ROLLED_UP_ACTIVITY_QUERY =
      """
      SELECT SubscriberID, last_open AS opened FROM temp.id_totals WHERE NOT is_proven AND last_open IS NOT NULL
      UNION ALL BY NAME SELECT SubscriberID, EventDate AS opened FROM last_opens
      UNION ALL BY NAME SELECT SubscriberID, EventDate AS clicked FROM clicks
      """;

  private static final String UNPROVEN_ACTIVITY_TEMPLATE =
      """
      SELECT SubscriberID, max(opened) AS opened, max(clicked) AS clicked
      FROM (%s) ANTI JOIN (FROM temp.id_totals WHERE is_proven) USING (SubscriberID)
      GROUP BY SubscriberID
      """;

  /** The placeholder is the start. */
  private static final String COUNTED_SENDS_TEMPLATE =
      """
      SELECT id_totals.*, send_count AS sends FROM temp.id_totals LEFT JOIN (
        SELECT SubscriberID, count(*) AS send_count FROM sent WHERE EventDate >= %s GROUP BY SubscriberID)
      USING (SubscriberID)
      """;

  /** The placeholders are the query for some people (1), and the start (2). */
  private static final String EXACT_SENDS_TEMPLATE =
      """
      WITH people AS MATERIALIZED (%1$s), send_counts AS (
        SELECT person_id, count(*) AS send_count
        FROM sent JOIN (
          SELECT SubscriberID AS person_id, unnest(coalesce(subscriber_ids, [SubscriberID])) AS SubscriberID FROM people)
        USING (SubscriberID)
        WHERE EventDate >= %2$s GROUP BY person_id
      )
      SELECT people.* REPLACE (coalesce(send_count, 0) AS sends)
      FROM people LEFT JOIN send_counts ON SubscriberID = person_id
      """;

  /** Returns the statements that create the temporary tables that {@link #buildSql} reads. */
  public List<String> listSetupStatements() {
    String activityQuery =
        readsAllEvents()
            ? ROLLED_UP_ACTIVITY_QUERY
            : SubscriberAggregateQuery.ACTIVITY_TEMPLATE.formatted(buildReadCondition());
    String lastActivity = humanEvents.clicksOnly() ? "clicked" : "greatest(opened, clicked)";
    return List.of(
        "CREATE OR REPLACE TEMP TABLE id_totals AS " + buildProofQuery(),
        REPEAT_PROOF_TEMPLATE.formatted(buildWindowCondition()),
        "CREATE OR REPLACE TEMP TABLE unproven_activity AS "
            + UNPROVEN_ACTIVITY_TEMPLATE.formatted(activityQuery),
        "CREATE OR REPLACE TEMP TABLE undecided_ids AS SELECT SubscriberID FROM temp.unproven_activity WHERE "
            + (humanEvents.needsLastEvents() ? "true" : lastActivity + " >= " + start),
        "CREATE OR REPLACE TEMP TABLE unflagged_events AS " + buildHumanEventsQuery());
  }

  /** Returns the query for the people. */
  public String buildSql() {
    return SubscriberAggregateQuery.buildQuery(
        buildEndCondition(),
        "EventDate >= " + start,
        SubscriberAggregateQuery.buildUnitCondition(businessUnit),
        new SubscriberAggregateQuery.Sources(
            """
            SELECT SubscriberID, first_key, first_send, last_send, sends, NULL::BIGINT AS business_unit,
              CASE WHEN is_proven THEN %s END AS proven_at
            FROM (%s)
            """
                .formatted(start, buildSendsQuery()),
            "SELECT *, NULL::TIMESTAMPTZ AS EventDate, NULL::BOOLEAN AS open_event FROM temp.unproven_activity",
            "FROM temp.unflagged_events"));
  }

  /**
   * Returns {@code peopleQuery}, which selects rows of {@link #buildSql}, with the exact count of
   * {@code sends}. Counting is deferred to this query because its cost grows with the number of
   * people.
   */
  public String buildExactSendsQuery(String peopleQuery) {
    return defersSendCounts() ? EXACT_SENDS_TEMPLATE.formatted(peopleQuery, start) : peopleQuery;
  }

  private boolean defersSendCounts() {
    return readsAllEvents() && minSends <= 1;
  }

  private String buildSendsQuery() {
    if (defersSendCounts()) {
      return "SELECT *, (last_send >= %s)::BIGINT AS sends FROM temp.id_totals".formatted(start);
    }
    return readsAllEvents() ? COUNTED_SENDS_TEMPLATE.formatted(start) : "FROM temp.id_totals";
  }

  /**
   * The subscriber rollup has no business unit and no history, so otherwise it serves only the
   * proof.
   */
  private boolean readsAllEvents() {
    return end == null && businessUnit == null;
  }

  private String buildEndCondition() {
    return end == null ? "true" : "EventDate < " + end;
  }

  private String buildReadCondition() {
    return buildEndCondition()
        + " AND "
        + SubscriberAggregateQuery.buildUnitCondition(businessUnit);
  }

  private String buildWindowCondition() {
    return "EventDate >= "
        + start
        + (end == null ? "" : " AND EventDate < to_timestamp(epoch(%s) + 11)".formatted(end));
  }

  private String buildProofQuery() {
    return PROOF_TEMPLATE.formatted(
        readsAllEvents()
            ? rollups.totals()
            : "FROM (%s) LEFT JOIN (SELECT SubscriberID, opened_emails FROM (%s)) USING (SubscriberID)"
                .formatted(
                    SubscriberAggregateQuery.SENDS_TEMPLATE.formatted(
                        buildReadCondition(), "EventDate >= " + start, "NULL::BIGINT"),
                    rollups.totals()),
        rollups.lastSendsByJob(),
        start,
        buildWindowCondition(),
        buildReadCondition(),
        EventFlags.NAMES_CLIENT,
        !humanEvents.clicksOnly());
  }

  /** A flag depends only on the events of the same SubscriberID, so the others need not be read. */
  private String buildHumanEventsQuery() {
    return Stream.of(
            BuiltInTables.SENT,
            BuiltInTables.OPENS,
            BuiltInTables.OPEN_EVENTS,
            BuiltInTables.LAST_OPENS,
            BuiltInTables.CLICKS)
        .map(table ->
            "%1$s AS MATERIALIZED (FROM main.%1$s SEMI JOIN temp.undecided_ids USING (SubscriberID))"
                .formatted(table.name()))
        .collect(
            Collectors.joining(
                ", ", "WITH ", " FROM (" + humanEvents.buildSql(buildReadCondition()) + ")"));
  }
}
