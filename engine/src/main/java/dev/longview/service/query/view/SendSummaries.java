package dev.longview.service.query.view;

import static dev.longview.readmodel.JobTotalsQuery.IS_SAME_EMAIL;
import static dev.longview.readmodel.JobTotalsQuery.RESPONSES_QUERY;

import dev.longview.readmodel.JobTotalsQuery;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Builds the views that count emails and their responses: by job, by journey activity and by
 * domain.
 */
public final class SendSummaries {
  private static final String DOMAIN = "nullif(trim(Domain), '')";
  private static final String DEFINITION_ID = normalizeGuid("TriggererSendDefinitionObjectID");

  private static final List<String> RESPONSE_COUNTS =
      List.of("unique_opens", "unique_clicks", "bounces", "unsubscribes", "complaints");

  /**
   * Has a row for each send, and one for each email with responses, which has its send's time and
   * attribute. {@code send_time} is null if the send is not stored. DuckDB can't spill the text in
   * an aggregate to disk, so the attribute is a hash. Aggregate the rows before joining them to the
   * text: DuckDB may otherwise build that join's hash table from them.
   *
   * <p>The placeholders are the responses (1), the attribute's hash (2), the aggregates (3) and the
   * names (4) of the counts, and the condition for the same email (5).
   */
  private static final String EMAIL_FACTS_TEMPLATE =
      """
      WITH distinct_responses AS (
        -- A row of opens is already distinct. count(DISTINCT) would take several times as long.
        SELECT kind, JobID, BatchID, SubscriberID, %2$s AS response_hash
        FROM (%1$s) WHERE kind = 'unique_opens'
        UNION ALL
        SELECT kind, JobID, BatchID, SubscriberID, max(%2$s)
        FROM (%1$s) WHERE kind <> 'unique_opens' GROUP BY kind, JobID, ListID, BatchID, SubscriberID
      ), responses AS (
        SELECT JobID, BatchID, SubscriberID, max(response_hash) AS response_hash, %3$s
        FROM distinct_responses GROUP BY JobID, BatchID, SubscriberID
      )
      SELECT JobID, SubscriberID, EventDate AS send_time, %2$s AS text_hash, 1 AS sent FROM sent
      UNION ALL BY NAME
      SELECT responses.JobID, responses.BatchID, responses.SubscriberID, %4$s,
        min(EventDate) AS send_time, coalesce(max(send_hash), response_hash) AS text_hash
      FROM responses LEFT JOIN (SELECT *, %2$s AS send_hash FROM sent) AS sent ON %5$s
      GROUP BY responses.JobID, responses.BatchID, responses.SubscriberID, response_hash, %4$s
      """;

  /** Aggregates rows of {@link #EMAIL_FACTS_TEMPLATE}. */
  private static final String EMAIL_TOTALS =
      "count(sent) AS sent, count(*) - count(send_time) AS missing_sends, "
          + formatResponseCounts("coalesce(sum(%1$s), 0)::BIGINT AS %1$s");

  private static final String RATES =
      String.join(
          ", ",
          buildRate("bounces", "sent", "bounces_per_sent"),
          buildRate("unique_opens", "delivered", "opens_per_delivered"),
          buildRate("unique_clicks", "delivered", "clicks_per_delivered"),
          buildRate("unique_clicks", "unique_opens", "clicks_per_open"),
          buildRate("unsubscribes", "delivered", "unsubscribes_per_delivered"),
          buildRate("complaints", "delivered", "complaints_per_delivered"));

  private SendSummaries() {}

  /**
   * Returns the query of {@code send_summary}.
   *
   * @param totalsQuery a query with the result of {@link JobTotalsQuery}
   */
  public static String buildJobQuery(String totalsQuery) {
    return """
    SELECT JobID, EmailName, EmailSubject, first_send, last_send,
      sent, greatest(sent - bounces, 0) AS delivered,
      unique_opens, unique_clicks, bounces, unsubscribes, complaints,
      %s,
      total_opens, missing_sends, business_unit, unique_clicks_without_scanners, %s, %s
    FROM (%s) LEFT JOIN (SELECT JobID, EmailName, EmailSubject FROM jobs) USING (JobID)
    """
        .formatted(
            RATES,
            buildRate(
                "unique_clicks_without_scanners",
                "delivered",
                "clicks_per_delivered_without_scanners"),
            buildRate(
                "unique_clicks_without_scanners",
                "unique_opens",
                "clicks_per_open_without_scanners"),
            totalsQuery);
  }

  /**
   * Returns the query of {@code journey_summary}. An email without a triggered send definition gets
   * its job's. A definition that several activities name belongs to the one in the latest version,
   * so that no email counts twice.
   */
  static String buildJourneyQuery() {
    return """
    WITH versions AS (
      SELECT *, %1$s AS version_key FROM journeys
      QUALIFY row_number() OVER (PARTITION BY version_key ORDER BY ModifiedDate DESC, VersionID) = 1
    ), activities AS (
      SELECT *, %1$s AS version_key, %2$s AS activity_key, %3$s AS definition_id
      FROM journey_activities
      QUALIFY row_number() OVER (
        PARTITION BY version_key, activity_key ORDER BY definition_id, VersionID, ActivityID) = 1
    ), definitions AS (
      SELECT definition_id, version_key, activity_key
      FROM activities LEFT JOIN versions USING (version_key)
      QUALIFY row_number() OVER (
        PARTITION BY definition_id ORDER BY VersionNumber DESC, version_key, activity_key) = 1
    ), hashed_totals AS (
      SELECT JobID, text_hash, %6$s,
        min(send_time) AS first_send, max(send_time) AS last_send
      FROM (%7$s) GROUP BY JobID, text_hash
    ), job_totals AS (
      SELECT hashed_totals.*, text AS definition_id
      FROM hashed_totals LEFT JOIN (%13$s) USING (text_hash)
    ), defined_totals AS (
      SELECT job_totals.* REPLACE (
        coalesce(definition_id, %12$s, max(definition_id) OVER (PARTITION BY JobID))
          AS definition_id)
      FROM job_totals LEFT JOIN jobs USING (JobID)
    ), totals AS (
      SELECT 'email' AS channel, version_key, activity_key,
        min(first_send) AS first_send, max(last_send) AS last_send, sum(sent)::BIGINT AS sent,
        greatest(sum(sent) - sum(bounces), 0)::BIGINT AS delivered,
        sum(missing_sends)::BIGINT AS missing_sends, %8$s
      FROM defined_totals JOIN definitions USING (definition_id) GROUP BY version_key, activity_key
      UNION ALL BY NAME
      SELECT 'sms' AS channel, %4$s AS version_key, %5$s AS activity_key,
        min(created_at) AS first_send, max(created_at) AS last_send, count(*) AS sent,
        count(*) FILTER (messages.delivered) AS delivered, count(*) FILTER (undelivered) AS bounces,
        0::BIGINT AS missing_sends
      FROM (%9$s) AS messages WHERE messages.sent AND version_key IS NOT NULL
      GROUP BY version_key, activity_key
    )
    SELECT JourneyID, JourneyName,
      coalesce(versions.VersionID, activities.VersionID, version_key) AS VersionID, VersionNumber,
      coalesce(activities.ActivityID, activity_key) AS ActivityID, ActivityName, ActivityType,
      channel, first_send, last_send, sent, delivered, %10$s, %11$s, missing_sends
    FROM totals LEFT JOIN activities USING (version_key, activity_key)
      LEFT JOIN versions USING (version_key)
    """
        .formatted(
            normalizeGuid("VersionID"),
            normalizeGuid("ActivityID"),
            normalizeGuid("JourneyActivityObjectID"),
            normalizeGuid("JBDefinitionID"),
            normalizeGuid("JBActivityID"),
            EMAIL_TOTALS,
            buildEmailFactsQuery(DEFINITION_ID),
            formatResponseCounts("sum(%1$s)::BIGINT AS %1$s"),
            EngagementQuery.buildSmsMessagesQuery("sms_messages"),
            formatResponseCounts("%s"),
            RATES,
            normalizeGuid("jobs.TriggererSendDefinitionObjectID"),
            buildDictionaryQuery("TriggererSendDefinitionObjectID", DEFINITION_ID, ""));
  }

  /**
   * Returns the query of {@code domain_summary}. An email whose send is not stored gets the time of
   * its batch, or else the earliest known time of its job. The time of its response would remove
   * the rates of every week in which someone opens an expired email.
   */
  static String buildDomainQuery() {
    return """
    WITH batch_times AS (
      SELECT JobID, BatchID, min(EventDate) AS batch_time FROM sent GROUP BY JobID, BatchID
    ), job_times AS (
      SELECT JobID, min(EventDate) AS job_time
      FROM (SELECT JobID, batch_time AS EventDate FROM batch_times
        UNION ALL SELECT JobID, EventDate FROM (%1$s)
        UNION ALL SELECT JobID, DeliveredTime FROM jobs)
      GROUP BY JobID
    ), subscriber_domains AS NOT MATERIALIZED (
      SELECT SubscriberID, coalesce(nullif(trim(Domain), ''),
        nullif(regexp_extract(trim(EmailAddress), '@([^@]+)$', 1), '')) AS subscriber_domain
      FROM subscribers
    ), hashed_totals AS (
      -- No time zone's midnight falls inside a bucket of 15 minutes.
      SELECT floor(epoch_ms(send_time) / 900000) AS bucket,
        CASE WHEN send_time IS NULL THEN JobID END AS job_id,
        CASE WHEN send_time IS NULL THEN BatchID END AS batch_id,
        coalesce(text_hash, subscriber_hash) AS domain_hash, %2$s
      FROM (%3$s) LEFT JOIN (SELECT SubscriberID AS id, %6$s AS subscriber_hash FROM subscriber_domains)
        ON id = CASE WHEN text_hash IS NULL THEN SubscriberID END
      GROUP BY 1, 2, 3, 4
    ), totals AS (
      SELECT
        date_trunc('week', coalesce(to_timestamp(900 * bucket), batch_time, job_time)::DATE)::DATE AS week,
        lower(text) AS lower_case_domain, sum(sent)::BIGINT AS sent,
        sum(missing_sends)::BIGINT AS missing_sends, %7$s
      FROM hashed_totals LEFT JOIN (%8$s) ON domain_hash = text_hash
        LEFT JOIN batch_times ON job_id = batch_times.JobID AND batch_id = BatchID
        LEFT JOIN job_times ON job_id = job_times.JobID
      GROUP BY 1, 2
    )
    SELECT week, lower_case_domain AS Domain, sent, greatest(sent - bounces, 0) AS delivered,
      %4$s, %5$s, missing_sends
    FROM totals
    """
        .formatted(
            RESPONSES_QUERY,
            EMAIL_TOTALS,
            buildEmailFactsQuery(DOMAIN),
            formatResponseCounts("%s"),
            RATES,
            buildHash("subscriber_domain"),
            formatResponseCounts("sum(%1$s)::BIGINT AS %1$s"),
            buildDictionaryQuery(
                "Domain", DOMAIN, " UNION SELECT subscriber_domain FROM subscriber_domains"));
  }

  private static String buildEmailFactsQuery(String attribute) {
    return EMAIL_FACTS_TEMPLATE.formatted(
        RESPONSES_QUERY,
        buildHash(attribute),
        formatResponseCounts("count(CASE WHEN kind = '%1$s' THEN 1 END)::INTEGER AS %1$s"),
        formatResponseCounts("%s"),
        IS_SAME_EMAIL);
  }

  private static String buildHash(String expression) {
    return "nullif(hash(%s), hash(NULL))".formatted(expression);
  }

  /**
   * Returns the query for each value of {@code expression}, which reads {@code column}, by hash.
   *
   * @param otherValues empty, or a UNION clause that adds more values
   */
  private static String buildDictionaryQuery(String column, String expression, String otherValues) {
    return """
    SELECT hash(value) AS text_hash, min(value) AS text
    FROM (SELECT %2$s AS value FROM (SELECT %1$s FROM sent UNION SELECT %1$s FROM (%3$s))%4$s)
    GROUP BY text_hash
    """
        .formatted(column, expression, RESPONSES_QUERY, otherValues);
  }

  private static String formatResponseCounts(String pattern) {
    return RESPONSE_COUNTS.stream().map(pattern::formatted).collect(Collectors.joining(", "));
  }

  /** Sources write a GUID in either case, and some in braces. */
  private static String normalizeGuid(String column) {
    return "nullif(lower(trim(%s, '{} ')), '')".formatted(column);
  }

  /** A response to a missing send would count in the numerator alone, so the row has no rate. */
  private static String buildRate(String numerator, String denominator, String name) {
    return "CASE WHEN missing_sends = 0 THEN %s / nullif(%s, 0) END AS %s"
        .formatted(numerator, denominator, name);
  }
}
