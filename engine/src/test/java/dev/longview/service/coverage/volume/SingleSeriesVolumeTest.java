package dev.longview.service.coverage.volume;

import static dev.longview.service.coverage.volume.HistoryBuilder.parseRange;
import static dev.longview.service.coverage.volume.SenderProfile.isWorkingDay;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests a series that has no other table as evidence, such as a user's own table. */
class SingleSeriesVolumeTest {
  private static final SeriesKey ORDERS = new SeriesKey("orders", null);
  private static final SeriesKey SENT = new SeriesKey("sent", null);
  private static final TimeRange TEN_DAYS = parseRange("2026-08-03", "2026-08-13");

  @Test
  void reportsTwentyDayHoleWithItsEstimate() {
    TimeRange hole = parseRange("2026-05-04", "2026-05-24");
    VolumeModel model = createOrders(_ -> 48).removeEvents(hole).fitModel();
    assertThat(model.listDeficits(ORDERS)).containsExactly(new Deficit(hole, 0, 960));
    assertThat(model.estimateCount(ORDERS, hole)).isEqualTo(960);
  }

  @Test
  void reportsEachMissingDayOfSteadyTable() {
    List<TimeRange> days =
        List.of(
            parseRange("2026-04-03", "2026-04-04"),
            parseRange("2026-04-10", "2026-04-11"),
            parseRange("2026-04-19", "2026-04-20"),
            parseRange("2026-05-02", "2026-05-03"));
    HistoryBuilder history = createOrders(_ -> 500);
    days.forEach(history::removeEvents);
    assertThat(history.listGaps()).isEqualTo(Map.of(ORDERS, days));
  }

  @Test
  void joinsHoleAcrossStrayEvent() {
    VolumeModel model =
        createOrders(_ -> 480)
            .removeEvents(TEN_DAYS)
            .setCount(ORDERS, "2026-08-08T12", 1)
            .fitModel();
    assertThat(model.listDeficits(ORDERS)).containsExactly(new Deficit(TEN_DAYS, 1, 4800));
  }

  @Test
  void acceptsWeekendsAndHolidaysButNotDayCutOffAtNoon() {
    HistoryBuilder history =
        new HistoryBuilder(1).addDailyCounts(ORDERS, 9, 17, day -> isWorkingDay(day) ? 800 : 0);
    assertThat(history.listGaps()).isEmpty();
    assertThat(history.removeEvents(parseRange("2026-08-05T12", "2026-08-06")).listGaps())
        .isEqualTo(Map.of(ORDERS, List.of(parseRange("2026-08-05T12", "2026-08-05T17"))));
  }

  @Test
  void boundsTwoNearbyHolesByWorkingHours() {
    HistoryBuilder history =
        new HistoryBuilder(1).addDailyCounts(SENT, 9, 12, day -> isWorkingDay(day) ? 3 : 0);
    history
        .removeEvents(parseRange("2026-07-18", "2026-07-30"))
        .removeEvents(parseRange("2026-08-10", "2026-08-20"));
    assertThat(history.listGaps())
        .containsEntry(
            SENT,
            List.of(
                parseRange("2026-07-20T09", "2026-07-29T12"),
                parseRange("2026-08-10T09", "2026-08-19T12")));
  }

  @Test
  void reportsOneMissingDayOfDateOnlyTableButNotDaylightSavingChange() {
    HistoryBuilder history = new HistoryBuilder(1).addDailyCounts(ORDERS, 0, 1, _ -> 500);
    assertThat(history.listGaps()).isEmpty();
    assertThat(history.removeEvents(parseRange("2026-08-05", "2026-08-06")).listGaps())
        .containsEntry(ORDERS, List.of(parseRange("2026-08-05T00", "2026-08-05T01")));
  }

  @Test
  void acceptsLateBatch() {
    HistoryBuilder history = new HistoryBuilder(1).addDailyCounts(ORDERS, 2, 3, _ -> 500);
    history.setCount(ORDERS, "2026-08-05T02", 0).setCount(ORDERS, "2026-08-05T07", 500);
    assertThat(history.listGaps()).isEmpty();
  }

  @Test
  void acceptsDaysWithoutTimesAmongDaysWithTimes() {
    HistoryBuilder history = createOrders(_ -> 480).removeEvents(TEN_DAYS);
    history.addDailyCounts(
        ORDERS,
        0,
        1,
        day ->
            day.getMonthValue() == 8 && day.getDayOfMonth() >= 3 && day.getDayOfMonth() < 13
                ? 480
                : 0);
    assertThat(history.listGaps()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"WEEKENDS_OFF", "WEEKLY", "SMALL_WEEKLY", "MONTHLY", "IRREGULAR", "GROWING"})
  void acceptsDecayingOpensWithoutSends(SenderProfile profile) {
    for (int seed = 0; seed < 5; seed++) {
      HistoryBuilder history = new HistoryBuilder(seed).addSender(1, profile);
      VolumeModel model =
          history
              .removeEvents(new SeriesKey("sent", 1L), parseRange("2025-09-01", "2026-11-01"))
              .fitModel();
      for (String table : List.of("opens", "clicks", "unsubscribes", "complaints")) {
        assertThat(model.listDeficits(new SeriesKey(table, 1L)))
            .as("%s, seed %d", table, seed)
            .isEmpty();
      }
    }
  }

  @Test
  void reportsThreeMissingMonthlySendsButNotOne() {
    HistoryBuilder history =
        new HistoryBuilder(1)
            .addDailyCounts(SENT, 9, 10, day -> day.getDayOfMonth() == 5 ? 9000 : 0);
    assertThat(history.removeEvents(parseRange("2026-04-01", "2026-05-01")).listGaps()).isEmpty();
    assertThat(history.removeEvents(parseRange("2026-04-01", "2026-07-01")).listGaps())
        .containsEntry(SENT, List.of(parseRange("2026-03-05T10", "2026-07-05T09")));
  }

  @Test
  void reportsHoleButNotFirstWeekendInShortHistory() {
    HistoryBuilder twoWeeks =
        createOrders(day -> isWorkingDay(day) ? 900 : 0)
            .removeEvents(parseRange("2025-09-01", "2026-10-19"));
    assertThat(twoWeeks.fitModel().listDeficits(ORDERS)).isEmpty();

    HistoryBuilder threeWeeks = createOrders(_ -> 3).removeEvents(TEN_DAYS);
    threeWeeks
        .removeEvents(parseRange("2025-09-01", "2026-07-27"))
        .removeEvents(parseRange("2026-08-20", "2026-11-01"));
    assertThat(threeWeeks.fitModel().listDeficits(ORDERS)).hasSize(1);
  }

  @Test
  void reportsHoleBetweenTwoDaysOneYearApart() {
    HistoryBuilder history =
        createOrders(_ -> 800).removeEvents(parseRange("2025-09-02", "2026-10-31"));
    assertThat(history.listGaps())
        .containsEntry(ORDERS, List.of(parseRange("2025-09-02", "2026-10-31")));
  }

  @Test
  void excludesOldOutliersFromSpan() {
    HistoryBuilder history =
        createOrders(_ -> 500).removeEvents(parseRange("2025-09-01", "2026-08-03"));
    VolumeModel model =
        history.setCount(ORDERS, "2025-09-11", 1).setCount(ORDERS, "2026-06-30", 2).fitModel();
    assertThat(model.getSpan(ORDERS)).isEqualTo(parseRange("2026-08-03", "2026-11-01"));
    assertThat(model.listDeficits(ORDERS)).isEmpty();
  }

  @Test
  void acceptsSilenceAtEdgeOnlyIfUsualForTable() {
    TimeRange nextWeek = parseRange("2026-11-01", "2026-11-08");
    assertThat(createOrders(_ -> 40).fitModel().isPlausibleSilence(ORDERS, nextWeek)).isFalse();
    VolumeModel sparse = createOrders(day -> day.getDayOfYear() % 11 == 8 ? 1 : 0).fitModel();
    assertThat(sparse.isPlausibleSilence(ORDERS, nextWeek)).isTrue();
    assertThat(sparse.isPlausibleSilence(ORDERS, parseRange("2026-11-01", "2027-03-01"))).isFalse();
    HistoryBuilder threeDays =
        createOrders(_ -> 500).removeEvents(parseRange("2025-09-01", "2026-10-29"));
    assertThat(threeDays.fitModel().isPlausibleSilence(ORDERS, nextWeek)).isFalse();
  }

  @Test
  void excludesConfirmedRangesFromDeficit() {
    HistoryBuilder history = createOrders(_ -> 24).removeEvents(TEN_DAYS);
    assertThat(
            history
                .fitModel(
                    parseRange("2026-08-12", "2026-08-13"), parseRange("2026-07-01", "2026-08-10"))
                .listDeficits(ORDERS))
        .extracting(Deficit::range)
        .containsExactly(parseRange("2026-08-10", "2026-08-12"));
    // The hour that remains is too short to be implausible.
    assertThat(history.fitModel(parseRange("2026-08-03", "2026-08-12T23")).listDeficits(ORDERS))
        .isEmpty();
  }

  @Test
  void handlesSingleEventsAndRejectsEmptySeries() {
    SeriesKey opens = new SeriesKey("opens", null);
    HourlyCounts oneEvent = new HourlyCounts(-5, new int[] {0, 1, 0});
    VolumeModel model =
        VolumeModel.fit(
            List.of(
                new Series(SENT, oneEvent, List.of()),
                new Series(opens, oneEvent, List.of()),
                new Series(ORDERS, new HourlyCounts(0, new int[3]), List.of())),
            ZoneOffset.UTC);
    for (SeriesKey key : List.of(SENT, opens)) {
      assertThat(model.getSpan(key)).isEqualTo(TimeRange.ofEpochHours(-4, -3));
      assertThat(model.listDeficits(key)).isEmpty();
      assertThat(model.isPlausibleSilence(key, TimeRange.ofEpochHours(-3, 100))).isTrue();
    }
    assertThatIllegalArgumentException().isThrownBy(() -> model.getSpan(ORDERS));
  }

  private static HistoryBuilder createOrders(ToIntFunction<LocalDate> countByDay) {
    return new HistoryBuilder(1).addDailyCounts(ORDERS, 0, 24, countByDay);
  }
}
