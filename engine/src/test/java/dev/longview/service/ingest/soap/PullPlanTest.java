package dev.longview.service.ingest.soap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.schema.table.BuiltInTables;
import dev.longview.schema.table.Row;
import dev.longview.service.coverage.IntervalSet;
import dev.longview.source.soap.EventType;
import dev.longview.source.soap.Query;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.RetentionCutoff;
import dev.longview.storage.metadata.WriteOperation;
import dev.longview.streams.policy.RetentionCutoffHistory;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

class PullPlanTest {
  private static final ZonedDateTime NOW = toInstant(100).atZone(ZoneOffset.UTC);

  private final List<WriteOperation> pulls = new ArrayList<>();
  private final List<RetentionCutoff> formerCutoffs = new ArrayList<>();
  private Instant watermark;
  private Instant latestStored;
  private List<Days> gaps = List.of();
  private LocalDate from;
  private long lastDamageId;
  private List<Long> vouchedUnits;

  @Test
  void startsFirstPullAtLowerBoundRegardlessOfWatermark() {
    watermark = toInstant(99);

    assertThat(listRequestedRanges()).containsExactly("10-100");
    assertThat(planWindows()).allMatch(window -> window.getDuration().toDays() <= 7);
  }

  @Test
  void startsLaterPullOneOverlapBeforeWatermarkOrLastWindowEnd() {
    recordPull(WriteOperation.Outcome.SUCCEEDED, 10, 90);

    watermark = toInstant(80);
    assertThat(listRequestedRanges()).containsExactly("79-100");
    watermark = toInstant(99);
    assertThat(listRequestedRanges()).containsExactly("89-100");
    assertThat(planWindows()).hasSizeGreaterThanOrEqualTo(4);
  }

  @Test
  void includesGapsAndIntervalsSkippedByEarlierPulls() {
    recordPull(WriteOperation.Outcome.SUCCEEDED, 50, 60);
    recordPull(WriteOperation.Outcome.SUCCEEDED, 70, 99);
    gaps = List.of(new Days(toDate(5), toDate(12)), new Days(toDate(30), toDate(39)));

    assertThat(listRequestedRanges()).containsExactly("10-14", "29-41", "59-70", "98-100");
  }

  @Test
  void resumesAfterFailedPullAndRereadsLatestEvent() {
    recordPull(WriteOperation.Outcome.FAILED, 10, 99);

    assertThat(listRequestedRanges()).containsExactly("98-100");
    latestStored = toInstant(60);
    assertThat(listRequestedRanges()).containsExactly("59-100");
  }

  @Test
  void rereadsFromRequestedDayClampedToLowerBound() {
    recordPull(WriteOperation.Outcome.SUCCEEDED, 10, 99);

    from = toDate(40);
    assertThat(listRequestedRanges()).containsExactly("40-100");
    from = toDate(0);
    assertThat(listRequestedRanges()).containsExactly("10-100");
  }

  @Test
  void refetchesIntervalPurgedByFormerPolicyUntilPulled() {
    recordPull(WriteOperation.Outcome.SUCCEEDED, 20, 99);
    formerCutoffs.add(new RetentionCutoff("opens", toDate(60), 1));
    assertThat(listRequestedRanges()).containsExactly("20-60", "98-100");

    recordPull(WriteOperation.Outcome.SUCCEEDED, 20, 99);
    assertThat(listRequestedRanges()).containsExactly("98-100");

    formerCutoffs.add(new RetentionCutoff("opens", toDate(30), 2));
    assertThat(listRequestedRanges()).containsExactly("20-30", "98-100");
  }

  @Test
  void readsUnfillableGapOnceMoreWhenFinalAndAgainOnlyAfterDamage() {
    recordPull(WriteOperation.Outcome.SUCCEEDED, 10, 60);
    recordPull(WriteOperation.Outcome.SUCCEEDED, 50, 99);
    gaps = List.of(new Days(toDate(30), toDate(99)));
    assertThat(listRequestedRanges()).containsExactly("96-97", "98-100");

    recordPull(WriteOperation.Outcome.SUCCEEDED, 96, 100);
    assertThat(listRequestedRanges()).containsExactly("99-100");

    lastDamageId = pulls.size();
    assertThat(listRequestedRanges()).containsExactly("29-100");
  }

  @Test
  void backfillsOnlyIntervalsThatNoPullVouchedForReturnedUnit() {
    vouchedUnits = List.of(1L, 2L);
    recordPull(WriteOperation.Outcome.SUCCEEDED, 10, 60);
    vouchedUnits = List.of(1L);
    recordPull(WriteOperation.Outcome.SUCCEEDED, 59, 99);
    IntervalSet completed = new IntervalSet();
    completed.add(toInstant(98), toInstant(100));

    assertThat(createPlan().computeBackfillWindows(Set.of(1L), completed, 4)).isEmpty();
    assertThat(formatRanges(createPlan().computeBackfillWindows(Set.of(1L, 2L), completed, 4)))
        .containsExactly("60-98");
    assertThat(formatRanges(createPlan().computeBackfillWindows(Set.of(3L), completed, 4)))
        .containsExactly("10-98");
  }

  @Test
  void expectsSilentUnitOverAllUnvouchedPullsTogether() {
    UnitTracker tracker =
        new UnitTracker(
            Set.of(1L, 2L),
            List.of(),
            (_, start, end) ->
                Duration.between(start, end).toDays() >= 5 ? Set.of(1L, 2L) : Set.of());
    tracker.recordEvent(new Row(BuiltInTables.OPENS).with("AccountID", 1));
    IntervalSet completed = new IntervalSet();
    completed.add(toInstant(98), toInstant(100));
    assertThat(tracker.listVouchedUnits()).containsExactly(1L);
    assertThat(tracker.findMissingUnits(List.of(createPlan()), _ -> completed)).isEmpty();

    vouchedUnits = List.of(1L);
    recordPull(WriteOperation.Outcome.SUCCEEDED, 95, 97);
    recordPull(WriteOperation.Outcome.SUCCEEDED, 96, 99);
    assertThat(tracker.findMissingUnits(List.of(createPlan()), _ -> completed)).containsExactly(2L);
  }

  @Test
  void expectsOnlyConfiguredUnitsAndVouchesForEventsWithoutUnitOnlyIfAllReturned() {
    UnitTracker tracker =
        new UnitTracker(
            Set.of(BusinessUnits.NONE, 1L, 2L), List.of(1L, 3L), (_, _, _) -> Set.of(1L, 2L));
    tracker.recordEvent(new Row(BuiltInTables.OPENS).with("AccountID", 1));
    recordPull(WriteOperation.Outcome.SUCCEEDED, 10, 99);
    assertThat(tracker.findMissingUnits(List.of(createPlan()), _ -> new IntervalSet()))
        .containsExactly(3L);

    tracker.recordEvent(new Row(BuiltInTables.OPENS).with("AccountID", 3));
    assertThat(tracker.listVouchedUnits()).containsExactly(1L, 3L);
    tracker.recordEvent(new Row(BuiltInTables.OPENS).with("AccountID", 2));
    assertThat(tracker.listVouchedUnits()).isNull();
  }

  @Test
  void declaresEarlierWindowsForUnitThatReturnsAfterCheckpoint() {
    CompletedWindows completed = new CompletedWindows();
    List<WriteOperation.Window> declared = new ArrayList<>();
    completed.add(new Query.Window(EventType.SENT, toInstant(1), toInstant(2)));
    completed.declareWindows(List.of(1L), declared::add);
    completed.add(new Query.Window(EventType.SENT, toInstant(2), toInstant(3)));
    completed.declareWindows(List.of(1L, 2L), declared::add);
    completed.declareWindows(List.of(1L, 2L), declared::add);

    assertThat(declared)
        .containsExactly(
            new WriteOperation.Window("sent", toInstant(1), toInstant(2), List.of(1L)),
            new WriteOperation.Window("sent", toInstant(1), toInstant(2), List.of(2L)),
            new WriteOperation.Window("sent", toInstant(2), toInstant(3), List.of(1L, 2L)));
  }

  @Test
  void matchesIntervalSetToBitSetModel() {
    Random random = new Random(8);
    IntervalSet intervals = new IntervalSet();
    BitSet model = new BitSet();
    for (int step = 0; step < 2000; step++) {
      int start = random.nextInt(40);
      int end = start + random.nextInt(8);
      boolean adding = random.nextBoolean();
      BiConsumer<Instant, Instant> change = adding ? intervals::add : intervals::remove;
      change.accept(toInstant(start), toInstant(end));
      model.set(start, end, adding);

      List<String> runs = new ArrayList<>();
      for (int index = model.nextSetBit(0);
          index >= 0;
          index = model.nextSetBit(model.nextClearBit(index))) {
        runs.add(index + "-" + model.nextClearBit(index));
      }
      assertThat(formatRanges(intervals)).isEqualTo(runs);
    }
  }

  private void recordPull(WriteOperation.Outcome outcome, int start, int end) {
    List<WriteOperation.Window> windows =
        List.of(new WriteOperation.Window("opens", toInstant(start), toInstant(end), vouchedUnits));
    pulls.add(
        new WriteOperation(
            pulls.size() + 1,
            WriteOperation.PULL,
            outcome,
            toInstant(end),
            null,
            List.of(),
            windows,
            List.of(),
            Map.of(),
            List.of(),
            Map.of(),
            null,
            null));
  }

  private List<Query.Window> planWindows() {
    return createPlan().computeWindows(Optional.ofNullable(from), 4);
  }

  private PullPlan createPlan() {
    return new PullPlan(
        EventType.OPEN,
        NOW,
        Duration.ofDays(1),
        toInstant(10),
        pulls,
        new RetentionCutoffHistory("opens", ZoneOffset.UTC, formerCutoffs),
        Optional.ofNullable(watermark),
        Optional.ofNullable(latestStored),
        gaps,
        lastDamageId);
  }

  private List<String> listRequestedRanges() {
    return formatRanges(planWindows());
  }

  private static List<String> formatRanges(List<Query.Window> windows) {
    IntervalSet intervals = new IntervalSet();
    windows.forEach(window -> intervals.add(window.from(), window.to()));
    return formatRanges(intervals);
  }

  private static List<String> formatRanges(IntervalSet intervals) {
    List<String> ranges = new ArrayList<>();
    intervals.forEach((start, end) -> ranges.add(toEpochDay(start) + "-" + toEpochDay(end)));
    return ranges;
  }

  private static long toEpochDay(Instant day) {
    return Duration.between(Instant.EPOCH, day).toDays();
  }

  private static Instant toInstant(int epochDay) {
    return Instant.EPOCH.plus(Duration.ofDays(epochDay));
  }

  private static LocalDate toDate(int epochDay) {
    return LocalDate.ofEpochDay(epochDay);
  }
}
