package dev.longview.service.query;

import dev.longview.config.DurationParser;
import dev.longview.config.SegmentDefinition;
import dev.longview.readmodel.Rollups;
import dev.longview.readmodel.Snapshot;
import dev.longview.service.query.view.HumanEventsQuery;
import dev.longview.service.query.view.NarrowedPeopleQuery;
import dev.longview.service.query.view.SubscriberAggregateQuery;
import java.time.LocalDate;
import java.time.Period;
import java.time.ZoneId;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Builds the SQL of a segment. It reads the built-in tables by their user-facing names.
 *
 * @param today the day on which the periods end if the definition has no {@code at}
 * @param fromSubscribers whether the base population is the subscribers table, rather than the
 *     recipients of an email
 */
record SegmentSql(
    SegmentDefinition definition, LocalDate today, ZoneId zone, boolean fromSubscribers) {
  /**
   * Returns the query for the members. It has no column whose value changes with each send or each
   * day, because a destination receives every changed row.
   */
  String buildMembersQuery() {
    String columns =
        switch (definition.kind()) {
          case INACTIVE -> "last_open AS LastOpen, last_click AS LastClick";
          case ENGAGEMENT_TIERS -> buildTierExpression() + " AS Tier";
          case SEND_FREQUENCY -> buildFrequencyExpression() + " AS Frequency";
          case NEW, NEVER_ENGAGED -> "joined_in_period AS DateJoined";
        };
    String condition =
        switch (definition.kind()) {
          case INACTIVE -> "inactive";
          case ENGAGEMENT_TIERS, SEND_FREQUENCY, NEW -> "true";
          case NEVER_ENGAGED -> "last_activity IS NULL";
        };
    return """
    SELECT SubscriberKey, SubscriberID, %s,
      unsubscribed AS Unsubscribed, bounced AS Bounced, complained AS Complained
    FROM (%s) WHERE SubscriberKey IS NOT NULL AND %s
    """
        .formatted(columns, buildBaseQuery(false), condition);
  }

  /**
   * Returns the query for the base population, in which {@code inactive} refers to the longest
   * period.
   *
   * @param withFlaggedOnly whether to add the column {@code flagged_only}: whether the person has
   *     activity in that period, and all of it is flagged
   */
  String buildBaseQuery(boolean withFlaggedOnly) {
    return buildBaseQuery(
        withFlaggedOnly,
        SubscriberAggregateQuery.buildSegmentQuery(
            buildEndCondition("EventDate"),
            "EventDate >= " + buildStartLiteral(definition.getLongestPeriod()),
            definition.humanOnly() || withFlaggedOnly ? createHumanEventsQuery() : null,
            definition.businessUnit()));
  }

  /**
   * Returns a faster source for the base population of an inactive segment; empty if the rollups
   * are not filled.
   */
  Optional<NarrowedPeopleQuery> findNarrowedQuery(Snapshot snapshot) {
    return Rollups.findSubscriberQueries(snapshot)
        .map(rollups ->
            new NarrowedPeopleQuery(
                rollups,
                buildStartLiteral(definition.getLongestPeriod()),
                definition.at() == null ? null : toTimestampLiteral(definition.at()),
                definition.businessUnit(),
                createHumanEventsQuery(),
                definition.minSends()));
  }

  /** Like {@link #buildBaseQuery(boolean)}, on the people in {@code peopleQuery}. */
  String buildBaseQuery(boolean withFlaggedOnly, String peopleQuery) {
    String start = buildStartLiteral(definition.getLongestPeriod());
    String prefix = definition.humanOnly() ? "last_human_" : "last_";
    return """
    SELECT SubscriberKey, SubscriberID, subscriber_ids, first_send, last_send, sends, joined_in_period,
      %1$sopen AS last_open, %1$sclick AS last_click, %2$s AS last_activity,
      unsubscribed, bounced, complained, unknown_bounce,
      (last_activity >= %3$s) IS NOT TRUE AS inactive%4$s
    FROM (%5$s) AS people
    WHERE %6$s AND %7$s AND sends >= %8$d AND %9$s
    """
        .formatted(
            prefix,
            buildActivityExpression(prefix),
            start,
            withFlaggedOnly
                ? ", (%1$s >= %3$s) IS TRUE AND (%2$s >= %3$s) IS NOT TRUE AS flagged_only"
                    .formatted(
                        buildActivityExpression("last_"),
                        buildActivityExpression("last_human_"),
                        start)
                : "",
            peopleQuery,
            buildBaseCondition(start),
            // The subscribers table has no business unit, so only an event places a person in one.
            definition.businessUnit() == null
                ? "true"
                : "coalesce(last_send, people.last_open, people.last_click) IS NOT NULL",
            definition.minSends(),
            definition.mailableOnly() ? "NOT (unsubscribed OR bounced OR complained)" : "true");
  }

  /** Returns the condition that {@code column} is before the end of the periods. */
  String buildEndCondition(String column) {
    return definition.at() == null ? "true" : column + " < " + toTimestampLiteral(definition.at());
  }

  String buildStartLiteral(Period period) {
    return toTimestampLiteral(Objects.requireNonNullElse(definition.at(), today).minus(period));
  }

  /** An event in the shortest period determines a person's row, whatever their other events are. */
  private HumanEventsQuery createHumanEventsQuery() {
    return new HumanEventsQuery(
        "EventDate >= " + buildStartLiteral(definition.periods().getFirst()),
        definition.clicksOnly(),
        definition.humanOnly());
  }

  private String buildBaseCondition(String start) {
    return switch (definition.kind()) {
      case INACTIVE ->
          fromSubscribers
              ? "listed AND joined_in_period IS NULL AND (joined >= %s) IS NOT TRUE"
                  .formatted(start)
              : "sends > 0";
      case ENGAGEMENT_TIERS, SEND_FREQUENCY ->
          fromSubscribers
              ? "listed AND (%s) IS NOT FALSE".formatted(buildEndCondition("joined"))
              : "sends > 0";
      case NEW -> "joined_in_period IS NOT NULL";
      // "Never" is known only for a person whose entire membership is in the covered period.
      case NEVER_ENGAGED ->
          "joined_in_period IS NOT NULL AND joined >= %1$s AND first_send >= %1$s".formatted(start);
    };
  }

  private String buildActivityExpression(String prefix) {
    return (definition.clicksOnly()
            ? "people.%1$sclick"
            : "greatest(people.%1$sopen, people.%1$sclick)")
        .formatted(prefix);
  }

  private String buildTierExpression() {
    return definition.periods().stream()
        .map(period ->
            "WHEN last_activity >= %s THEN '%s' "
                .formatted(buildStartLiteral(period), DurationParser.formatPeriod(period)))
        .collect(
            Collectors.joining(
                "", "CASE ", "WHEN joined_in_period IS NOT NULL THEN 'new' ELSE 'inactive' END"));
  }

  private String buildFrequencyExpression() {
    StringBuilder expression = new StringBuilder("CASE");
    int lowerBound = 0;
    for (int nextBound : definition.bands()) {
      String label =
          lowerBound == nextBound - 1
              ? Integer.toString(lowerBound)
              : lowerBound + " to " + (nextBound - 1);
      expression.append(" WHEN sends < " + nextBound + " THEN '" + label + "'");
      lowerBound = nextBound;
    }
    return expression + " ELSE '" + lowerBound + " or more' END";
  }

  private String toTimestampLiteral(LocalDate day) {
    return "to_timestamp(" + day.atStartOfDay(zone).toEpochSecond() + ")";
  }
}
