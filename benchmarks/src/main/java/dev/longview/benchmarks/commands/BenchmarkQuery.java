package dev.longview.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.harness.Fingerprint;
import dev.longview.benchmarks.harness.Sample;
import dev.longview.server.presenter.ExitStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.time.LocalDate;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A query in its command-line, API and PostgreSQL forms.
 *
 * @param route the API route, which must request CSV
 * @param body the request body, or null for a GET
 * @param comparedColumns the columns on which the results must agree, or empty for all columns;
 *     PostgreSQL's result starts with them
 * @param sql the PostgreSQL query, or null if PostgreSQL is not measured
 */
record BenchmarkQuery(
    String name,
    List<String> command,
    String route,
    @Nullable String body,
    List<String> comparedColumns,
    @Nullable String sql) {

  private static final String INACTIVE_SQL =
      """
      SELECT key, SubscriberID, sends, first_send, last_send, last_opens.EventDate, last_click
      FROM (
        SELECT SubscriberID, max(SubscriberKey) AS key, min(EventDate) AS first_send,
          max(EventDate) AS last_send, count(*) FILTER (WHERE EventDate >= :start) AS sends
        FROM sent GROUP BY SubscriberID) AS people
      LEFT JOIN last_opens USING (SubscriberID)
      LEFT JOIN (SELECT SubscriberID, max(EventDate) AS last_click FROM clicks GROUP BY SubscriberID)
        AS clickers USING (SubscriberID)
      WHERE sends > 0 AND (greatest(last_opens.EventDate, last_click) >= :start) IS NOT TRUE
      ORDER BY key
      """;

  private static final Pattern INACTIVE_COUNT_PATTERN = Pattern.compile("Inactive: ([\\d,]+) of");

  private static final Pattern FLAGGED_COUNT_PATTERN =
      Pattern.compile("Flagged: +([\\d,]+) active");

  private static final String SEND_SUMMARY_SQL =
      """
      SELECT JobID, sent, coalesce(opens, 0), coalesce(clicks, 0), first_send, last_send,
        opens::float / sent, clicks::float / sent, clicks::float / opens
      FROM (
        SELECT JobID, count(*) AS sent, min(EventDate) AS first_send, max(EventDate) AS last_send
        FROM sent GROUP BY JobID) AS sends
      LEFT JOIN (SELECT JobID, count(*) AS opens FROM opens GROUP BY JobID) AS opened USING (JobID)
      LEFT JOIN (
        SELECT JobID, count(*) AS clicks
        FROM (SELECT DISTINCT JobID, ListID, BatchID, SubscriberID FROM clicks) AS emails
        GROUP BY JobID) AS clicked USING (JobID)
      """;

  /** Together with the primary keys, these indexes let PostgreSQL use index-only scans. */
  static final List<String> INDEX_STATEMENTS =
      List.of(
          "CREATE INDEX ON sent (SubscriberID) INCLUDE (EventDate, SubscriberKey)",
          "CREATE INDEX ON sent (JobID, EventDate)",
          "CREATE INDEX ON clicks (SubscriberID, EventDate)",
          "VACUUM ANALYZE",
          "CHECKPOINT");

  static List<BenchmarkQuery> listAll(String subscriberKey) {
    return List.of(
        createSqlQuery("small sql", "SELECT count(*) FROM clicks", List.of(), null),
        new BenchmarkQuery(
            "status", List.of("status"), "status?format=csv", null, List.of("table", "rows"), null),
        new BenchmarkQuery(
            "subscriber",
            List.of("subscriber", subscriberKey),
            "subscriber?format=csv",
            subscriberKey,
            List.of(),
            null),
        new BenchmarkQuery(
            "inactive",
            List.of("inactive", "--allow-gaps"),
            "inactive?format=csv&allow_gaps=true",
            null,
            List.of("SubscriberKey", "SubscriberID", "SendsInWindow"),
            INACTIVE_SQL),
        createSqlQuery(
            "send_summary",
            "SELECT * FROM send_summary",
            List.of("JobID", "sent", "unique_opens", "unique_clicks"),
            SEND_SUMMARY_SQL),
        createSqlQuery("download opens", "SELECT * FROM opens", List.of(), null));
  }

  private static BenchmarkQuery createSqlQuery(
      String name, String query, List<String> comparedColumns, @Nullable String postgresSql) {
    return new BenchmarkQuery(
        name, List.of("sql", query), "sql?format=csv", query, comparedColumns, postgresSql);
  }

  Sample execute(LongviewStore longview) throws IOException, InterruptedException {
    ChildProcess childProcess = longview.startTimedCommand(command, "csv");
    // The history ends two days ago, so `status` may report it as stale.
    Sample sample =
        command.contains("status")
            ? childProcess.awaitExit(ExitStatus.DATA_UNAVAILABLE)
            : childProcess.awaitExit();
    try {
      return sample.withResult(
          CsvFingerprints.computeFingerprint(childProcess.getStdoutFile(), comparedColumns));
    } finally {
      Files.delete(childProcess.getStdoutFile());
    }
  }

  Sample execute(ServiceProcess serviceProcess) throws IOException, InterruptedException {
    return serviceProcess.callApi(route, body, comparedColumns);
  }

  /**
   * Requests one row of {@code inactive}, and reads the segment's size from its notices.
   *
   * @param comparesFlaggedCount whether the result's checksum is the count of the people who are
   *     active only through flagged events; Longview always computes it
   */
  static Sample countInactive(ServiceProcess serviceProcess, boolean comparesFlaggedCount)
      throws IOException, InterruptedException {
    return serviceProcess.timeRequest(
        "inactive?allow_gaps=true&limit=1&envelope=true",
        null,
        file -> {
          String response = Files.readString(file);
          return new Fingerprint(
              parseCount(INACTIVE_COUNT_PATTERN, response),
              comparesFlaggedCount ? parseCount(FLAGGED_COUNT_PATTERN, response) : 0);
        });
  }

  private static long parseCount(Pattern pattern, String response) {
    return Long.parseLong(
        pattern.matcher(response).results().findFirst().orElseThrow().group(1).replace(",", ""));
  }

  /** {@code withFlaggedCount} requires {@link FlaggedCountQuery#SETUP_STATEMENTS}. */
  static Sample countInactive(PostgresStore postgres, LocalDate today, boolean withFlaggedCount)
      throws IOException, InterruptedException {
    String countQuery =
        "SELECT count(*) FROM (%s) AS members".formatted(INACTIVE_SQL.replace("ORDER BY key", ""));
    ChildProcess childProcess =
        withFlaggedCount
            ? startSession(
                postgres,
                today,
                countQuery,
                FlaggedCountQuery.SESSION_STATEMENT,
                FlaggedCountQuery.SQL)
            : startSession(postgres, today, countQuery);
    Sample sample = childProcess.awaitExit().withPeakBytes(0);
    List<String> counts = childProcess.awaitOutput();
    return sample.withResult(
        new Fingerprint(
            Long.parseLong(counts.getFirst()),
            withFlaggedCount ? Long.parseLong(counts.getLast()) : 0));
  }

  private static ChildProcess startSession(
      PostgresStore postgres, LocalDate today, String... statements) throws IOException {
    String start = "'" + today.minusMonths(12) + "'";
    return postgres.startSession(
        Stream.of(statements).map(sql -> sql.replace(":start", start)).toArray(String[]::new));
  }

  Sample execute(PostgresStore postgres, LocalDate today) throws IOException, InterruptedException {
    ChildProcess childProcess = startSession(postgres, today, requireNonNull(sql));
    Sample sample = childProcess.awaitExit().withPeakBytes(0);
    return sample.withResult(
        CsvFingerprints.computeFingerprint(childProcess.awaitOutput(), comparedColumns.size()));
  }
}
