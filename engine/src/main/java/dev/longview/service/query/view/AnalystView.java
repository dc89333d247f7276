package dev.longview.service.query.view;

import dev.longview.readmodel.FlaggedClicksQuery;
import dev.longview.readmodel.JobTotalsQuery;
import dev.longview.schema.table.TableDefinition;
import java.util.Locale;

/** The built-in analyst views. docs/answers.md defines their columns. */
public enum AnalystView {
  ENGAGEMENT(EngagementQuery.buildQuery(TableDefinition::name)),

  SUBSCRIBER_SUMMARY(SubscriberAggregateQuery.buildSummaryQuery()),

  SEND_SUMMARY(SendSummaries.buildJobQuery(JobTotalsQuery.buildSql("flagged_clicks"))),

  JOURNEY_SUMMARY(SendSummaries.buildJourneyQuery()),

  DOMAIN_SUMMARY(SendSummaries.buildDomainQuery()),

  FLAGGED_CLICKS(FlaggedClicksQuery.SQL),

  FLAGGED_OPENS(EventFlags.buildOpensQuery()),

  LINK_SUMMARY(
      """
      SELECT JobID, EmailName, URL, max(LinkName) AS LinkName, count(*) AS clicks,
        count(DISTINCT (ListID, BatchID, SubscriberID)) AS unique_clicks,
        count(*) FILTER (likely_scanner) AS likely_scanner_clicks,
        count(DISTINCT (ListID, BatchID, SubscriberID)) FILTER (NOT likely_scanner)
          AS unique_clicks_without_scanners,
        min(EventDate) AS first_click, max(EventDate) AS last_click,
        coalesce(max(OYBAccountID), max(flagged_clicks.AccountID)) AS business_unit
      FROM flagged_clicks LEFT JOIN jobs USING (JobID)
      GROUP BY JobID, EmailName, URL
      """);

  private final String query;

  AnalystView(String query) {
    this.query = query;
  }

  public String getViewName() {
    return name().toLowerCase(Locale.ROOT);
  }

  public String getQuery() {
    return query;
  }
}
