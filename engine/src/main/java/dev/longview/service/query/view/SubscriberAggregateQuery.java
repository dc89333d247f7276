package dev.longview.service.query.view;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.SubscriberKeys;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the query that aggregates the history into one row per person, identified by the folded
 * SubscriberKey. Events are aggregated by SubscriberID first: that is far cheaper than grouping by
 * text, and it resolves the person of an event that has no SubscriberKey.
 */
public final class SubscriberAggregateQuery {
  /** The SQL expression for the business unit of an event. */
  public static final String BUSINESS_UNIT = BusinessUnits.buildExpression(BuiltInTables.SENT);

  /** Whether a bounce is hard; null if its category is absent or unknown. */
  private static final String IS_HARD_BOUNCE =
      """
      CASE WHEN IsFalseBounce THEN false
        WHEN regexp_matches(BounceCategory, 'hard', 'i') THEN true
        WHEN regexp_matches(BounceCategory, 'soft|block|technical', 'i') THEN false
        WHEN BounceCategoryID IN (1, 2, 3) THEN BounceCategoryID = 1
        WHEN regexp_matches(BounceType, 'hard|soft', 'i') THEN regexp_matches(BounceType, 'hard', 'i')
      END\
      """;

  /**
   * The queries from which the aggregate reads sends, opens and clicks.
   *
   * @param sends has at most one row for each SubscriberID, with the columns of {@link
   *     #SENDS_TEMPLATE}. {@code proven_at} is null, or a lower bound that takes the place of the
   *     person's last unflagged click.
   * @param activity has the columns of {@link #ACTIVITY_TEMPLATE}
   * @param humanEvents has the columns of {@link HumanEventsQuery}
   */
  record Sources(String sends, String activity, String humanEvents) {}

  /**
   * Nearly every SubscriberID gets its SubscriberKey from its first send. The key is looked up
   * after the aggregation, since text in the aggregates would double their memory.
   *
   * <p>The placeholders are the conditions for the rows to read (1) and to count (2), and the
   * expression for a send's unit (3).
   */
  static final String SENDS_TEMPLATE =
      """
      WITH sends AS (
        SELECT SubscriberID, min(EventDate) AS first_send, max(EventDate) AS last_send,
          count(CASE WHEN %2$s THEN 1 END) AS sends, %3$s AS business_unit
        FROM sent WHERE %1$s GROUP BY SubscriberID
      ), first_keys AS (
        SELECT SubscriberID, min(SubscriberKey) AS first_key
        FROM sent SEMI JOIN (SELECT SubscriberID, first_send AS EventDate FROM sends)
          USING (SubscriberID, EventDate)
        GROUP BY SubscriberID
      )
      SELECT *, NULL::TIMESTAMPTZ AS proven_at FROM sends JOIN first_keys USING (SubscriberID)
      """;

  /**
   * All three tables of opens set last_open, because each can have its own retention. Only the rows
   * of opens get an EventDate, and so count in opens. The placeholder is the condition for the rows
   * to read.
   */
  static final String ACTIVITY_TEMPLATE =
      """
      SELECT SubscriberID, EventDate, EventDate AS opened FROM opens WHERE %1$s
      UNION ALL BY NAME SELECT SubscriberID, EventDate AS opened FROM last_opens WHERE %1$s
      UNION ALL BY NAME SELECT SubscriberID, EventDate AS opened, true AS open_event
        FROM open_events WHERE %1$s
      UNION ALL BY NAME SELECT SubscriberID, EventDate, EventDate AS clicked FROM clicks WHERE %1$s
      """;

  /**
   * The placeholders are the conditions for the period to read (1), the period to count (2) and the
   * business unit (3), the expression for a hard bounce (5), and the {@link Sources} of sends (4),
   * unflagged events (6) and activity (7).
   */
  private static final String PER_ID_CTES =
      """
      responses AS (
        SELECT SubscriberID, max(opened) AS last_open, max(clicked) AS last_click,
          count(CASE WHEN EventDate IS NOT NULL AND %2$s THEN opened END) AS opens,
          count(CASE WHEN %2$s THEN clicked END) AS clicks, count(open_event) AS total_opens,
          bool_or(unsubscribe) AS unsubscribe, bool_or(hard) AS hard, bool_or(complaint) AS complaint,
          bool_or(unknown_bounce) AS unknown_bounce
        FROM (
          FROM (%7$s)
          UNION ALL BY NAME SELECT SubscriberID, true AS unsubscribe FROM unsubscribes WHERE %3$s
          UNION ALL BY NAME SELECT SubscriberID, true AS complaint FROM complaints WHERE %3$s
          UNION ALL BY NAME SELECT SubscriberID, %5$s AS hard, hard IS NULL AS unknown_bounce
            FROM bounces WHERE %3$s)
        GROUP BY SubscriberID
      ), ids AS MATERIALIZED (
        SELECT coalesce(SubscriberKey, first_key) AS SubscriberKey, SubscriberID,
          members.SubscriberID IS NOT NULL AS listed, EventDate AS joined,
          first_send, last_send, last_open, coalesce(proven_at, last_click) AS last_click,
          coalesce(sends, 0) AS sends, coalesce(opens, 0) AS opens, coalesce(clicks, 0) AS clicks,
          (unsubscribe OR lower(Status) = 'unsubscribed') IS TRUE AS unsubscribed,
          (hard OR lower(Status) = 'held') IS TRUE AS bounced, complaint IS TRUE AS complained,
          coalesce(total_opens, 0) AS total_opens, unknown_bounce IS TRUE AS unknown_bounce,
          business_unit, CASE WHEN %1$s AND %2$s THEN EventDate END AS joined_in_period,
          last_human_open, coalesce(proven_at, last_human_click) AS last_human_click
        FROM (%4$s)
          FULL JOIN responses USING (SubscriberID)
          FULL JOIN (SELECT *, DateJoined AS EventDate FROM subscribers) AS members
            USING (SubscriberID)
          LEFT JOIN (%6$s) USING (SubscriberID)
      )
      """;

  /** The few SubscriberIDs that still have no SubscriberKey get one from their other events. */
  private static final String KEY_FALLBACK_CTES =
      """
      other_keys AS (
        SELECT SubscriberID, max(SubscriberKey) AS other_key FROM (%s)
        WHERE SubscriberID IN (SELECT SubscriberID FROM ids WHERE SubscriberKey IS NULL)
        GROUP BY SubscriberID
      ), keyed AS NOT MATERIALIZED (
        -- With a single join, DuckDB would build its hash table from all of ids.
        FROM ids WHERE SubscriberKey IS NOT NULL
        UNION ALL
        SELECT ids.* REPLACE (other_key AS SubscriberKey)
        FROM ids LEFT JOIN other_keys USING (SubscriberID) WHERE SubscriberKey IS NULL
      )
      """
          .formatted(
              Stream.concat(BuiltInTables.EVENTS.stream(), Stream.of(BuiltInTables.LAST_OPENS))
                  .map(table -> "SELECT SubscriberID, SubscriberKey FROM " + table.name())
                  .collect(Collectors.joining(" UNION ALL ")));

  /**
   * Most people have one SubscriberID, so only the keys whose hash occurs more than once are
   * aggregated again.
   */
  private static final String PER_PERSON_QUERY =
      """
      shared AS (
        SELECT hash(%1$s) AS key_hash FROM keyed GROUP BY ALL HAVING count(*) > 1
      )
      FROM keyed ANTI JOIN shared ON hash(%1$s) = key_hash
      UNION ALL BY NAME
      SELECT arg_max(SubscriberKey, SubscriberID) AS SubscriberKey, max(SubscriberID) AS SubscriberID,
        bool_or(listed) AS listed,
        CASE WHEN count(joined) = count_if(listed) THEN min(joined) END AS joined,
        min(first_send) AS first_send, max(last_send) AS last_send,
        max(last_open) AS last_open, max(last_click) AS last_click,
        sum(sends)::BIGINT AS sends, sum(opens)::BIGINT AS opens, sum(clicks)::BIGINT AS clicks,
        bool_or(unsubscribed) AS unsubscribed, bool_or(bounced) AS bounced,
        bool_or(complained) AS complained, sum(total_opens)::BIGINT AS total_opens,
        bool_or(unknown_bounce) AS unknown_bounce,
        arg_max(business_unit, last_send) AS business_unit,
        max(joined_in_period) AS joined_in_period, list(SubscriberID) AS subscriber_ids,
        max(last_human_open) AS last_human_open, max(last_human_click) AS last_human_click
      FROM keyed SEMI JOIN shared ON hash(%1$s) = key_hash
      GROUP BY %2$s,
        CASE WHEN keyed.SubscriberKey IS NULL THEN keyed.SubscriberID END
      """
          .formatted(
              SubscriberKeys.buildFoldExpression("SubscriberKey"),
              SubscriberKeys.buildFoldExpression("keyed.SubscriberKey"));

  private SubscriberAggregateQuery() {}

  /** Returns the query of the view {@code subscriber_summary}. */
  static String buildSummaryQuery() {
    String lastSendUnit = "arg_max(%s, EventDate)".formatted(BUSINESS_UNIT);
    return "SELECT * EXCLUDE (joined_in_period, subscriber_ids, last_human_open, last_human_click) FROM (%s)"
        .formatted(buildQuery("true", "true", "true", lastSendUnit, null));
  }

  /**
   * Returns the query for a segment. It has the columns of {@code subscriber_summary}, with a null
   * {@code business_unit}, and {@code joined_in_period}: the person's latest join date that meets
   * both conditions, {@code last_human_open}, {@code last_human_click}, and {@code subscriber_ids},
   * which may be null for a person with one SubscriberID. Unsubscribes, bounces and complaints
   * ignore the conditions, since whether someone can be mailed depends on their current status.
   *
   * @param includedCondition a condition on {@code EventDate} for the sends, opens and clicks to
   *     read
   * @param countedCondition selects which of those count in {@code sends}, {@code opens} and {@code
   *     clicks}
   * @param humanEvents the source of {@code last_human_open} and {@code last_human_click}; null to
   *     flag no event and leave both null
   * @param businessUnit the only unit whose events are read; null for all events
   */
  public static String buildSegmentQuery(
      String includedCondition,
      String countedCondition,
      @Nullable HumanEventsQuery humanEvents,
      @Nullable Long businessUnit) {
    return buildQuery(
        includedCondition,
        countedCondition,
        buildUnitCondition(businessUnit),
        "NULL::BIGINT",
        humanEvents);
  }

  static String buildUnitCondition(@Nullable Long businessUnit) {
    return businessUnit == null ? "true" : BUSINESS_UNIT + " = " + businessUnit;
  }

  private static String buildQuery(
      String includedCondition,
      String countedCondition,
      String unitCondition,
      String sendUnit,
      @Nullable HumanEventsQuery humanEvents) {
    String readCondition = includedCondition + " AND " + unitCondition;
    String humanEventsQuery =
        humanEvents == null
            ? "SELECT 0 AS SubscriberID, NULL::TIMESTAMPTZ AS last_human_open, NULL::TIMESTAMPTZ AS last_human_click LIMIT 0"
            : humanEvents.buildSql(readCondition);
    return buildQuery(
        includedCondition,
        countedCondition,
        unitCondition,
        new Sources(
            SENDS_TEMPLATE.formatted(readCondition, countedCondition, sendUnit),
            ACTIVITY_TEMPLATE.formatted(readCondition),
            humanEventsQuery));
  }

  static String buildQuery(
      String includedCondition, String countedCondition, String unitCondition, Sources sources) {
    return "WITH "
        + String.join(
            ", ",
            PER_ID_CTES.formatted(
                includedCondition,
                countedCondition,
                unitCondition,
                sources.sends(),
                IS_HARD_BOUNCE,
                sources.humanEvents(),
                sources.activity()),
            KEY_FALLBACK_CTES,
            PER_PERSON_QUERY);
  }
}
