package dev.longview.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.faults.ReferenceModel.Event;
import dev.longview.faults.ReferenceModel.RowKey;
import dev.longview.testing.TestHistory.Result;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks the output of Longview's commands against the {@link ReferenceModel}. */
final class InvariantChecker {
  private static final String ALL_ROWS_QUERY =
      """
      SELECT 'sent' AS t, JobID, SubscriberID, epoch(EventDate)::BIGINT AS d FROM sent
      UNION ALL SELECT 'opens', JobID, SubscriberID, epoch(EventDate)::BIGINT FROM opens
      UNION ALL SELECT 'last_opens', 0, SubscriberID, epoch(EventDate)::BIGINT FROM last_opens
      UNION ALL SELECT 'open_events', JobID, SubscriberID, epoch(EventDate)::BIGINT FROM open_events
      """;

  private final Task.Runner retryingRunner;
  private final ReferenceModel referenceModel;
  private final Map<Long, List<Event>> loadsByNewestEvent = new HashMap<>();
  private volatile long minWatermark;
  private boolean lossReported;
  private long lastVersion;
  private Map<RowKey, Long> lastVersionRows = Map.of();

  /** Creates a checker whose {@code retryingRunner} retries each command until it succeeds. */
  InvariantChecker(Task.Runner retryingRunner, ReferenceModel referenceModel) {
    this.retryingRunner = retryingRunner;
    this.referenceModel = referenceModel;
  }

  void recordLoadStarted(List<Event> events) {
    loadsByNewestEvent.put(getNewestEventTime(events), events);
  }

  void recordLoadAcknowledged(List<Event> events) {
    minWatermark = Math.max(minWatermark, getNewestEventTime(events));
  }

  /** After a reported loss, unacknowledged work may be partly stored until it is run again. */
  void setLossReported(boolean reported) {
    lossReported = reported;
  }

  /**
   * Checks that the read model of a damaged history has every acknowledged load and no unexpected
   * row.
   */
  void checkSurvivingRows(Task.Runner runner) {
    assertNoViolations(referenceModel.findViolations(queryRows(runner)));
  }

  private void checkAllRows(Map<RowKey, Long> rows) {
    assertNoViolations(referenceModel.findViolations(rows));
    assertNoViolations(referenceModel.findMissingLiveEvents(rows));
    referenceModel.requirePendingLiveEvents();
  }

  /**
   * Checks that no acknowledged row is lost, no row is duplicated, no erased or expired row has
   * reappeared, and the load that set the watermark is complete.
   */
  void checkCurrentRows() {
    Optional<Long> watermark = queryWatermark();
    Map<RowKey, Long> rows = queryRowsWithRetries();
    checkAllRows(rows);
    assertThat(watermark.orElse(0L))
        .as("the watermark, which must not decrease")
        .isGreaterThanOrEqualTo(minWatermark);
    if (watermark.isPresent()) {
      assertThat(loadsByNewestEvent).as("loads by their newest event").containsKey(watermark.get());
      if (!lossReported) {
        assertThat(referenceModel.findMissingEvents(loadsByNewestEvent.get(watermark.get()), rows))
            .as("missing rows of the load that set the watermark")
            .isEmpty();
      }
      minWatermark = watermark.get();
    }
  }

  /**
   * Checks that {@code version} contains every event of {@code load}, and a row of {@code
   * last_opens} and of {@code open_events} for each open.
   */
  void checkVersionContainsLoad(List<Event> load, long version) {
    Map<RowKey, Long> rows = queryRowsWithRetries("--version", Long.toString(version));
    List<Event> expectedEvents = new ArrayList<>(load);
    rows.forEach((key, date) -> {
      if (!lossReported && key.table().equals("opens")) {
        expectedEvents.add(new Event("opens", key.job(), key.subscriber(), date));
      }
    });
    assertNoViolations(referenceModel.findMissingEvents(expectedEvents, rows));
  }

  /**
   * Checks a version that was committed after all tasks completed, and that the previous such
   * version is unchanged.
   *
   * @param previousVersionRetained false if a clock jump has expired the previous version
   */
  void checkVersion(long version, Map<RowKey, Long> replicaRows, boolean previousVersionRetained) {
    Map<RowKey, Long> rows = queryRowsWithRetries("--version", Long.toString(version));
    checkAllRows(rows);
    Map<RowKey, Long> opens = new HashMap<>(rows);
    opens.keySet().removeIf(key -> !key.table().equals("opens"));
    assertRowsEqual("the replica built from deltas", replicaRows, opens);
    if (previousVersionRetained && lastVersion > 0) {
      assertRowsEqual(
          "version " + lastVersion,
          queryRowsWithRetries("--version", Long.toString(lastVersion)),
          referenceModel.excludeErasedRows(lastVersionRows));
    }
    lastVersion = version;
    lastVersionRows = rows;
  }

  private Optional<Long> queryWatermark() {
    for (JsonNode table :
        retryingRunner.run("status", "--format", "json").parseJson().get("tables")) {
      if (table.get("table").asText().equals("sent") && table.hasNonNull("marker")) {
        return Optional.of(OffsetDateTime.parse(table.get("marker").asText()).toEpochSecond());
      }
    }
    return Optional.empty();
  }

  private Map<RowKey, Long> queryRowsWithRetries(String... options) {
    return queryRows(retryingRunner, options);
  }

  private static Map<RowKey, Long> queryRows(Task.Runner runner, String... options) {
    Result result =
        runner.run(
            Stream.concat(Stream.of("sql", ALL_ROWS_QUERY, "--format", "csv"), Stream.of(options))
                .toArray(String[]::new));
    Map<RowKey, Long> rows = new HashMap<>();
    List<String> duplicates = new ArrayList<>();
    for (String line : result.expectStatus(0).out().lines().skip(1).toList()) {
      String[] cells = line.split(",", -1);
      RowKey key =
          new RowKey(
              cells[0],
              Long.parseLong(cells[1]),
              Long.parseLong(cells[2]),
              cells[0].equals("open_events") ? Long.parseLong(cells[3]) : 0);
      if (rows.put(key, Long.valueOf(cells[3])) != null) {
        duplicates.add("duplicated: " + key);
      }
    }
    assertNoViolations(duplicates);
    return rows;
  }

  private static long getNewestEventTime(List<Event> load) {
    return load.getLast().date();
  }

  private static void assertRowsEqual(
      String description, Map<RowKey, Long> actual, Map<RowKey, Long> expected) {
    assertNoViolations(
        Stream.concat(actual.keySet().stream(), expected.keySet().stream())
            .filter(key -> !Objects.equals(actual.get(key), expected.get(key)))
            .map(key ->
                "%s has %s for %s, not %s"
                    .formatted(description, actual.get(key), key, expected.get(key)))
            .toList());
  }

  private static void assertNoViolations(List<String> violations) {
    if (!violations.isEmpty()) {
      throw new AssertionError(
          violations.size()
              + " invariant violations, including "
              + violations.subList(0, Math.min(5, violations.size())));
    }
  }
}
