package dev.longview.service.coverage.volume;

import static dev.longview.service.coverage.volume.HistoryBuilder.parseRange;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests the series that are modeled together: a unit's sends and the responses to them. */
class EmailVolumeTest {
  private static final int SEED_COUNT = Integer.getInteger("coverage.seeds", 10);
  private static final SeriesKey SENT = new SeriesKey("sent", 1L);
  private static final SeriesKey OPENS = new SeriesKey("opens", 1L);
  private static final SeriesKey CLICKS = new SeriesKey("clicks", 1L);
  private static final SeriesKey COMPLAINTS = new SeriesKey("complaints", 1L);
  private static final TimeRange TEN_DAYS = parseRange("2026-08-03", "2026-08-13");

  @ParameterizedTest
  @EnumSource
  void reportsNoGapInCompleteHistory(SenderProfile profile) {
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      assertThat(new HistoryBuilder(seed).addSender(1, profile).listGaps())
          .as("seed %d", seed)
          .isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"EVERY_DAY", "WEEKENDS_OFF", "CLOSED_AT_CHRISTMAS", "WEEKLY", "MONTHLY"})
  void reportsTenLostDaysInOpensButNotInComplaints(SenderProfile profile) {
    for (int seed = 0; seed < SEED_COUNT; seed++) {
      VolumeModel model =
          new HistoryBuilder(seed).addSender(1, profile).removeEvents(TEN_DAYS).fitModel();
      List<Deficit> deficits = model.listDeficits(OPENS);
      assertThat(deficits).as("seed %d", seed).hasSize(1);
      assertContainsWithinDay(deficits.getFirst().range(), TEN_DAYS);
      assertThat(model.listDeficits(COMPLAINTS)).isEmpty();
    }
  }

  @Test
  void reportsLostNightlyFileInSendsAndOpensDespiteOpenBeforeIt() {
    TimeRange file = parseRange("2026-08-05T01", "2026-08-06T01");
    HistoryBuilder history =
        new HistoryBuilder(1)
            .addSender(1, SenderProfile.SMALL_EVERY_DAY)
            .setCount(OPENS, "2026-08-05T00", 1);
    long lostOpenCount = history.sumCounts(OPENS, file);
    VolumeModel model = history.removeEvents(file).fitModel();
    assertThat(model.listDeficits(OPENS))
        .singleElement()
        .satisfies(deficit -> {
          assertContainsWithinDay(deficit.range(), file);
          assertThat(deficit.expectedCount()).isCloseTo(lostOpenCount, withinPercentage(30));
        });
    assertThat(model.listDeficits(SENT))
        .singleElement()
        .satisfies(deficit -> {
          assertThat(deficit.observedCount()).isZero();
          assertThat(deficit.expectedCount()).isEqualTo(400);
        });
  }

  @Test
  void reportsDayCutOffAtNoon() {
    TimeRange afternoon = parseRange("2026-08-05T12", "2026-08-06");
    assertThat(
            new HistoryBuilder(1)
                .addSender(1, SenderProfile.WEEKENDS_OFF)
                .removeEvents(afternoon)
                .listGaps())
        .containsEntry(OPENS, List.of(afternoon))
        .containsKey(CLICKS)
        .doesNotContainKey(SENT);
  }

  @Test
  void reportsDayThatKeptFivePercentOfItsOpens() {
    TimeRange day = parseRange("2026-08-05", "2026-08-06");
    assertThat(
            new HistoryBuilder(1)
                .addSender(1, SenderProfile.EVERY_DAY)
                .scaleCounts(OPENS, day, 0.05)
                .listGaps())
        .containsOnlyKeys(OPENS)
        .containsEntry(OPENS, List.of(day));
  }

  @Test
  void reportsStoppedFeedOnlyInItsUnit() {
    TimeRange twoWeeks = parseRange("2026-08-03", "2026-08-17");
    HistoryBuilder history =
        new HistoryBuilder(1).addSender(1, SenderProfile.SMALL_WEEKENDS_OFF).removeEvents(twoWeeks);
    history.addSender(2, SenderProfile.EVERY_DAY).addSender(3, SenderProfile.WEEKLY);
    assertThat(history.listGaps().keySet())
        .contains(SENT, OPENS)
        .extracting(SeriesKey::businessUnit)
        .containsOnly(1L);
  }

  @Test
  void reportsLossThatOnlyTheTotalOfAllUnitsShows() {
    TimeRange hours = parseRange("2026-08-05T11", "2026-08-05T17");
    HistoryBuilder history =
        new HistoryBuilder(1).addSender(1, SenderProfile.SMALL_WEEKENDS_OFF).removeEvents(hours);
    assertThat(history.listGaps()).isEmpty();
    LongStream.rangeClosed(2, 12)
        .forEach(unit -> history.addSender(unit, SenderProfile.SMALL_WEEKENDS_OFF));
    assertThat(history.removeEvents(hours).listGaps()).containsKey(OPENS);
  }

  @ParameterizedTest
  @EnumSource(names = {"EVERY_DAY", "CLOSED_AT_CHRISTMAS", "WEEKLY"})
  void reportsLostSendsWhileOpensContinue(SenderProfile profile) {
    assertThat(new HistoryBuilder(1).addSender(1, profile).removeEvents(SENT, TEN_DAYS).listGaps())
        .containsOnlyKeys(SENT);
    TimeRange tuesday = parseRange("2026-08-04", "2026-08-05");
    assertThat(new HistoryBuilder(1).addSender(1, profile).removeEvents(SENT, tuesday).listGaps())
        .containsOnlyKeys(SENT);
  }

  @Test
  void reportsLossIfOpensEndWithinHoursOfEachSend() {
    TimeRange day = parseRange("2026-08-05", "2026-08-06");
    for (TimeRange loss : List.of(day, TEN_DAYS)) {
      HistoryBuilder history =
          new HistoryBuilder(1)
              .addDailyCounts(SENT, 9, 10, _ -> 200)
              .addDailyCounts(OPENS, 10, 13, _ -> 60);
      assertThat(history.removeEvents(loss).listGaps()).containsOnlyKeys(SENT, OPENS);
    }
  }

  @Test
  void reportsTenLostDaysOfTwoOpensADayWhileSendsContinue() {
    HistoryBuilder history =
        new HistoryBuilder(1)
            .addDailyCounts(SENT, 9, 11, day -> SenderProfile.isWorkingDay(day) ? 2 : 0)
            .addDailyCounts(OPENS, 10, 12, _ -> 2);
    assertThat(history.removeEvents(OPENS, TEN_DAYS).listGaps()).containsOnlyKeys(OPENS);
  }

  @Test
  void reportsLostSendsIfOpensDoNotDependOnThem() {
    HistoryBuilder history =
        new HistoryBuilder(1)
            .addDailyCounts(SENT, 9, 10, _ -> 200)
            .addDailyCounts(OPENS, 0, 24, _ -> 96);
    assertThat(history.removeEvents(SENT, TEN_DAYS).listGaps()).containsOnlyKeys(SENT);
  }

  @Test
  void reportsLostOpensBeforeFirstStoredSend() {
    TimeRange day = parseRange("2025-11-05", "2025-11-06");
    HistoryBuilder history = new HistoryBuilder(1).addSender(1, SenderProfile.EVERY_DAY);
    history.removeEvents(SENT, parseRange("2025-09-01", "2026-03-01")).removeEvents(OPENS, day);
    assertThat(history.listGaps())
        .containsEntry(OPENS, List.of(day))
        .containsEntry(SENT, List.of(parseRange("2025-09-01", "2026-03-01T10")));
  }

  @Test
  void reportsLostOpensIfFirstSendIsLostWithThem() {
    TimeRange days = parseRange("2025-09-03", "2025-09-07");
    HistoryBuilder history = new HistoryBuilder(1).addSender(1, SenderProfile.MONTHLY);
    history.addDailyCounts(OPENS, 0, 24, _ -> 96).removeEvents(days);
    assertThat(history.listGaps()).containsEntry(OPENS, List.of(days));
  }

  @Test
  void reportsStaleSendsAndOpensAfterFeedEnds() {
    HistoryBuilder history = new HistoryBuilder(1).addSender(1, SenderProfile.WEEKENDS_OFF);
    history.removeEvents(parseRange("2026-10-19", "2026-11-01"));
    assertThat(history.listGaps()).containsKeys(SENT, OPENS, CLICKS).doesNotContainKey(COMPLAINTS);
  }

  @Test
  void reportsClicksThatBeginLateAndEndEarly() {
    HistoryBuilder history = new HistoryBuilder(1).addSender(1, SenderProfile.EVERY_DAY);
    history.removeEvents(CLICKS, parseRange("2025-09-01", "2025-11-10"));
    history.removeEvents(CLICKS, parseRange("2026-10-21", "2026-11-01"));
    assertThat(history.listGaps())
        .containsOnlyKeys(CLICKS)
        .extractingByKey(CLICKS)
        .satisfies(gaps -> assertThat(gaps).hasSize(2));
  }

  @Test
  void findsMostLossesInGeneratedHistoriesWithoutFalseGaps() {
    CorpusScore score = new CorpusScore(1, 15);
    assertThat(score.getFalseGapHistoryCount()).as(score::toMarkdown).isZero();
    assertThat(score.computeFoundShare()).as(score::toMarkdown).isGreaterThan(0.96);
  }

  private static void assertContainsWithinDay(TimeRange actual, TimeRange expected) {
    assertThat(actual.from()).isBetween(expected.from().minus(Duration.ofDays(1)), expected.from());
    assertThat(actual.to()).isBetween(expected.to(), expected.to().plus(Duration.ofDays(1)));
  }
}
