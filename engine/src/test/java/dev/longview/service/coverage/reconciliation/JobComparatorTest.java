package dev.longview.service.coverage.reconciliation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.readmodel.EventCounts.JobCount;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.metadata.WriteOperation;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Each test adds jobs to a history of days 100 to 199, in which unit 1 sends a job with the id 10
 * times the day number every day.
 */
class JobComparatorTest {
  private static final List<String> TABLES = List.of("sent", "opens", "clicks", "bounces");
  private static final int END_DAY = 200;

  private final Map<String, List<JobCount>> counts = new HashMap<>();
  private final List<SourceJob> jobs = new ArrayList<>();
  private final List<WriteOperation> loads = new ArrayList<>();
  private final List<WriteOperation.Window> windows = new ArrayList<>();
  private Instant retainedFrom = Instant.EPOCH;
  private long unit = 1;
  private int totalsDay = END_DAY;

  @BeforeEach
  void addDailyJobs() {
    for (int day = 100; day < END_DAY; day++) {
      for (String table : TABLES) {
        addEvents(table, 10L * day, day, day, table.equals("sent") ? 1000 : 20);
      }
      addJob(
          10L * day,
          day,
          false,
          Map.of("sent", 1000L, "opens", 20L, "clicks", 20L, "bounces", 20L));
    }
  }

  @Test
  void reportsEachTableWhoseTotalExceedsStoredCount() {
    assertThat(findDifferences()).isEmpty();
    addEvents("sent", 1501, 150, 150, 600);
    addEvents("opens", 1501, 150, 160, 100);
    addJob(1501, 150, false, Map.of("sent", 1000L, "opens", 300L, "clicks", 40L, "bounces", 10L));
    addJob(1601, 160, false, Map.of("sent", 8L));

    assertThat(summarizeDifferences())
        .containsExactly(
            "1501 sent 600/1000",
            "1501 opens 100/300",
            "1501 clicks 0/40",
            "1501 bounces 0/10",
            "1601 sent 0/8");
    assertThat(findDifferences().getFirst())
        .isEqualTo(
            new JobDifference(
                1501,
                "Email 1501",
                1L,
                "sent",
                JobDifference.Cause.SOURCE_TOTAL,
                1000,
                600,
                toNoon(150),
                toNoon(150).plusSeconds(1)));
  }

  @Test
  void reconcilesOnlyDaysOnWhichEveryJobAgrees() {
    addJob(1501, 150, false, Map.of("sent", 1000L));
    addEvents("sent", 1601, 160, 161, 10);

    assertThat(createComparator().findReconciledSendDays(jobs, ZoneOffset.UTC))
        .extracting(LocalDate::toEpochDay)
        .hasSize(96)
        .doesNotContain(100L, 150L, 160L, 161L);
  }

  @Test
  void toleratesTotalsThatCountDifferently() {
    addEvents("sent", 1501, 150, 150, 991);
    addEvents("opens", 1501, 150, 160, 200);
    addEvents("clicks", 1501, 150, 160, 90);
    addJob(1501, 150, false, Map.of("sent", 1000L, "opens", 290L, "clicks", 30L));
    addJob(1502, 150, false, Map.of("sent", 5L, "opens", 5L));

    assertThat(findDifferences()).isEmpty();
  }

  @Test
  void ignoresJobsThatBeganBeforeHistoryOfTheirUnit() {
    addJob(900, 90, false, Map.of("sent", 1000L));
    addJob(1001, 100, false, Map.of("sent", 1000L));
    addEvents("sent", 500, 120, 199, 80);
    addJob(500, 50, true, Map.of("sent", 1000L));
    // A triggered send whose dates are those of its latest batch.
    addEvents("sent", 501, 120, 150, 80);
    jobs.add(
        new SourceJob(
            501,
            null,
            unit,
            null,
            toNoon(150),
            toNoon(150),
            false,
            toNoon(160),
            Map.of("sent", 1000L)));
    // An outlier does not start the history.
    addEvents("sent", 100, 10, 10, 1);
    unit = 2;
    addJob(1401, 140, false, Map.of("sent", 1000L));
    addEvents("sent", 1701, 170, 170, 1000);
    unit = 3;
    addJob(1801, 180, false, Map.of("sent", 1000L));
    assertThat(findDifferences()).isEmpty();

    windows.add(new WriteOperation.Window("sent", toNoon(130), toNoon(190), List.of(1L, 2L)));
    assertThat(summarizeDifferences()).containsExactly("1401 sent 0/1000");
  }

  @Test
  void ignoresRowsThatRetentionOrLaterErasureRemoved() {
    addJob(1101, 110, false, Map.of("sent", 1000L));
    for (int day : List.of(150, 170)) {
      addEvents("sent", 10L * day + 1, day, day, 70);
      addJob(10L * day + 1, day, false, Map.of("sent", 100L));
    }
    assertThat(findDifferences()).hasSize(3);

    retainedFrom = toNoon(120);
    addOperation(WriteOperation.LOAD, 151, Counts.ofErased(10));
    addOperation(WriteOperation.ERASE, 160, Counts.ofDeleted(20));
    addOperation(WriteOperation.UNDO, 180, Counts.ofDeleted(500));

    assertThat(summarizeDifferences()).containsExactly("1701 sent 70/100");
  }

  @Test
  void ignoresTotalsThatAreNewerThanStoredEvents() {
    addJob(1991, 199, false, Map.of("sent", 1000L));
    addEvents("sent", 1981, 198, 198, 1000);
    addEvents("opens", 1981, 198, 199, 200);
    addJob(1981, 198, false, Map.of("sent", 1000L, "opens", 400L));
    addEvents("sent", 1502, 150, 199, 500);
    addJob(1502, 150, true, Map.of("sent", 900L));
    totalsDay = END_DAY + 30;
    addJob(2100, 210, false, Map.of("sent", 1000L));
    addEvents("sent", 1501, 150, 150, 1000);
    addJob(1501, 150, false, Map.of("sent", 1000L, "opens", 300L));
    assertThat(findDifferences()).isEmpty();

    totalsDay = END_DAY - 3;
    addJob(1502, 150, true, Map.of("sent", 900L));
    assertThat(summarizeDifferences()).containsExactly("1502 sent 500/900");
  }

  @Test
  void reportsResponsesWithoutEnoughSends() {
    addEvents("opens", 1501, 150, 199, 300);
    addEvents("sent", 1601, 160, 160, 50);
    addEvents("opens", 1601, 160, 170, 300);
    addEvents("bounces", 1701, 170, 171, 12);
    addEvents("clicks", 1801, 180, 199, 7);
    addJob(1801, 180, false, Map.of());

    assertThat(summarizeDifferences())
        .containsExactly("1501 sent 0/300", "1601 sent 50/300", "1701 sent 0/1", "1801 sent 0/1");
    assertThat(findDifferences().getFirst())
        .isEqualTo(
            new JobDifference(
                1501,
                null,
                1L,
                "sent",
                JobDifference.Cause.RESPONSES_WITHOUT_SENDS,
                300,
                0,
                StoredEvents.toStartOfDay(LocalDate.ofEpochDay(149)),
                StoredEvents.toStartOfDay(LocalDate.ofEpochDay(151))));
  }

  @Test
  void ignoresResponsesToOldSendsAndRepeatedResponses() {
    addEvents("opens", 990, 100, 199, 300);
    addEvents("opens", 400, 140, 140, 30);
    // These ids would pass as new, but the opens are too sparse to date the jobs.
    addEvents("opens", 1002, 103, 199, 40);
    addEvents("opens", 1003, 130, 190, 9);
    addEvents("sent", 500, 130, 199, 5);
    addEvents("opens", 500, 101, 199, 50);
    addEvents("sent", 1501, 150, 150, 2);
    addEvents("clicks", 1501, 150, 150, 80);
    addEvents("opens", 1991, 199, 199, 300);

    assertThat(findDifferences()).isEmpty();
  }

  private void addEvents(String table, long jobId, int firstDay, int lastDay, long eventCount) {
    counts
        .computeIfAbsent(table, _ -> new ArrayList<>())
        .add(
            new JobCount(
                jobId,
                unit,
                LocalDate.ofEpochDay(firstDay),
                LocalDate.ofEpochDay(lastDay),
                eventCount));
  }

  private void addJob(long jobId, int day, boolean longRunning, Map<String, Long> totals) {
    jobs.add(
        new SourceJob(
            jobId,
            "Email " + jobId,
            unit,
            toNoon(day),
            toNoon(day),
            toNoon(day),
            longRunning,
            toNoon(totalsDay),
            totals));
  }

  private void addOperation(String command, int day, Counts sentCounts) {
    loads.add(
        new WriteOperation(
            loads.size() + 1,
            command,
            WriteOperation.Outcome.SUCCEEDED,
            toNoon(day),
            toNoon(day),
            List.of(),
            List.of(),
            List.of(),
            Map.of("sent", sentCounts),
            List.of(),
            Map.of(),
            null,
            null));
  }

  private List<String> summarizeDifferences() {
    return findDifferences().stream()
        .map(difference ->
            "%d %s %d/%d"
                .formatted(
                    difference.jobId(),
                    difference.table(),
                    difference.storedCount(),
                    difference.expectedCount()))
        .toList();
  }

  private List<JobDifference> findDifferences() {
    return createComparator().findDifferences(jobs);
  }

  private JobComparator createComparator() {
    List<StoredEvents> tables = TABLES.stream().map(this::createStoredEvents).toList();
    return new JobComparator(
        tables.get(0), tables.get(1), tables.get(2), tables.get(3), toNoon(END_DAY + 30));
  }

  private StoredEvents createStoredEvents(String table) {
    Map<LocalDate, Long> countsByDay = new HashMap<>();
    counts
        .get(table)
        .forEach(count -> countsByDay.merge(count.firstDay(), count.eventCount(), Long::sum));
    return new StoredEvents(
        new StoredEvents.Input(
            table,
            counts.get(table),
            countsByDay,
            ZoneOffset.UTC,
            loads,
            windows.stream().filter(window -> window.table().equals(table)).toList(),
            retainedFrom));
  }

  private static Instant toNoon(int epochDay) {
    return Instant.EPOCH.plus(Duration.ofDays(epochDay)).plus(Duration.ofHours(12));
  }
}
