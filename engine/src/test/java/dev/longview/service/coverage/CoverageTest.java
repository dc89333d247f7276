package dev.longview.service.coverage;

import static dev.longview.service.coverage.GeneratedTraffic.ALL_DAYS;
import static dev.longview.service.coverage.GeneratedTraffic.DAY_RANGES;
import static dev.longview.service.coverage.GeneratedTraffic.NOW;
import static dev.longview.service.coverage.GeneratedTraffic.parseDays;
import static dev.longview.service.coverage.GeneratedTraffic.parseTime;
import static dev.longview.service.coverage.MissingCoverage.Cause.BEFORE_HISTORY;
import static dev.longview.service.coverage.MissingCoverage.Cause.EXPIRED;
import static dev.longview.service.coverage.MissingCoverage.Cause.NEVER_LOADED;
import static dev.longview.service.coverage.MissingCoverage.Cause.NOT_LOADED_YET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.service.coverage.reconciliation.JobDifference;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.Days;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Coverage of histories with one business unit. */
class CoverageTest {
  private static final long UNIT = 7001;
  private static final Days MISSING_DAYS = parseDays("2026-08-03", "2026-08-12");

  private final GeneratedTraffic traffic = new GeneratedTraffic().addSender(UNIT, ALL_DAYS);

  @Test
  void findsNoGapInCompleteHistory() {
    Coverage coverage = traffic.computeCoverage();

    assertThat(coverage.listGaps()).isEmpty();
    assertThat(coverage.listTables()).hasSize(4).noneMatch(TableCoverage::isStale);
    assertThat(coverage.listEvidence("complaints"))
        .containsExactly(new Evidence.Period(ALL_DAYS, Evidence.STATISTICS));
  }

  @Test
  void findsLostNightlyFileDespiteOneSurvivingOpen() {
    traffic.removeEvents(
        new TimeRange(parseTime("2026-08-03T01:00"), parseTime("2026-08-04T01:00")), null);
    traffic.addCount("opens", UNIT, LocalDate.parse("2026-08-03"), 0, 1);

    Coverage coverage = traffic.computeCoverage();

    assertThat(coverage.listGaps("opens"))
        .singleElement()
        .satisfies(gap -> {
          assertThat(gap.kind()).isEqualTo(Gap.Kind.PARTIAL);
          assertThat(gap.days()).isEqualTo(parseDays("2026-08-03", "2026-08-04"));
          assertThat(gap.estimatedLoss()).isBetween(450L, 600L);
          assertThat(gap.businessUnit()).isNull();
        });
    assertThat(listGapDays(coverage, "sent"))
        .containsExactly(parseDays("2026-08-03", "2026-08-03"));
  }

  @Test
  void findsDayCutOffAtNoon() {
    traffic.removeEvents(
        new TimeRange(parseTime("2026-08-03T12:00"), parseTime("2026-08-04T00:00")), null);

    assertThat(traffic.computeCoverage().listGaps("opens"))
        .extracting(Gap::kind, Gap::days)
        .containsExactly(tuple(Gap.Kind.PARTIAL, parseDays("2026-08-03", "2026-08-03")));
  }

  @Test
  void reportsPartialDaysAtBothEndsOfMissingDays() {
    traffic.removeEvents(
        new TimeRange(parseTime("2026-08-02T12:00"), parseTime("2026-08-13T18:00")), null);

    assertThat(traffic.computeCoverage().listGaps("opens"))
        .extracting(Gap::kind, Gap::days)
        .containsExactly(
            tuple(Gap.Kind.PARTIAL, parseDays("2026-08-02", "2026-08-02")),
            tuple(Gap.Kind.MISSING, MISSING_DAYS),
            tuple(Gap.Kind.PARTIAL, parseDays("2026-08-13", "2026-08-13")));
  }

  @Test
  void putsQuietTableInDoubtDuringGapOfBusyTables() {
    Coverage coverage =
        traffic.removeEvents(DAY_RANGES.toRange(MISSING_DAYS), null).computeCoverage();

    assertThat(listGapDays(coverage, "opens")).containsExactly(MISSING_DAYS);
    assertThat(coverage.listGaps("complaints"))
        .extracting(Gap::days, Gap::cause)
        .containsExactly(tuple(MISSING_DAYS, Gap.Cause.OTHER_TABLE));
  }

  @Test
  void putsResponsesInDoubtOnDaysOfJobWithoutSends() {
    Days days = parseDays("2026-08-03", "2026-08-04");
    TimeRange range = DAY_RANGES.toRange(days);
    traffic.addJobDifference(
        new JobDifference(
            77,
            null,
            UNIT,
            "sent",
            JobDifference.Cause.RESPONSES_WITHOUT_SENDS,
            12,
            0,
            range.from(),
            range.to()));

    Coverage coverage = traffic.computeCoverage();
    assertThat(coverage.listGaps("sent"))
        .extracting(Gap::days, Gap::cause)
        .containsExactly(tuple(days, Gap.Cause.JOB_TOTALS));
    assertThat(coverage.listGaps("opens"))
        .extracting(Gap::days, Gap::cause)
        .containsExactly(tuple(days, Gap.Cause.OTHER_TABLE));

    traffic.addWindow(range, null);
    assertThat(traffic.computeCoverage().listGaps()).isEmpty();
    assertThat(traffic.computeCoverage().listJobDifferences()).hasSize(1);
    traffic.acceptDays(days.from(), days.to(), null);
    assertThat(traffic.computeCoverage().listJobDifferences()).isEmpty();
  }

  @Test
  void findsHoleAndStalenessInDeclaredTableWithoutAffectingOtherTables() {
    traffic.addTable("orders", BusinessUnits.NONE, parseDays("2026-01-01", "2026-05-10"), 2);
    traffic.addTable("orders", BusinessUnits.NONE, parseDays("2026-05-31", "2026-10-03"), 2);

    Coverage coverage = traffic.computeCoverage();

    assertThat(coverage.listGaps())
        .extracting(Gap::table, Gap::days)
        .containsExactly(tuple("orders", parseDays("2026-05-11", "2026-05-30")));
    assertThat(listStaleTables(coverage)).containsExactly("orders");

    traffic.acceptDays(LocalDate.parse("2026-10-04"), null, null);
    assertThat(listStaleTables(traffic.computeCoverage())).isEmpty();
  }

  @Test
  void reportsPeriodBetweenWindowsThatIsTooShortForStatistics() {
    TimeRange hole =
        new TimeRange(parseTime("2026-08-03T01:00:00"), parseTime("2026-08-03T01:00:01"));
    traffic.addWindow(new TimeRange(parseTime("2026-08-01T00:00"), hole.from()), null);
    traffic.addWindow(new TimeRange(hole.to(), parseTime("2026-08-06T00:00")), null);

    assertThat(traffic.computeCoverage().listGaps("complaints"))
        .extracting(Gap::days, Gap::cause)
        .containsExactly(tuple(parseDays("2026-08-03", "2026-08-03"), Gap.Cause.BETWEEN_WINDOWS));

    traffic.addWindow(hole, null);
    assertThat(traffic.computeCoverage().listGaps()).isEmpty();
  }

  @Test
  void reportsNoGapBetweenWindowsThatAnotherSourceFilled() {
    traffic.addWindow(DAY_RANGES.toRange(parseDays("2026-07-01", "2026-08-02")), null);
    traffic.addWindow(DAY_RANGES.toRange(parseDays("2026-08-13", "2026-10-31")), null);

    Coverage coverage = traffic.computeCoverage();

    assertThat(coverage.listGaps()).isEmpty();
    assertThat(coverage.listEvidence("opens"))
        .extracting(Evidence.Period::evidence)
        .containsExactly(
            Evidence.STATISTICS, Evidence.WINDOW, Evidence.STATISTICS, Evidence.WINDOW);
    assertThat(coverage.listEvidence("opens").get(2).days()).isEqualTo(MISSING_DAYS);
  }

  @Test
  void excludesDeclaredAndAcceptedDaysFromGap() {
    traffic.removeEvents(DAY_RANGES.toRange(MISSING_DAYS), null);
    traffic.addWindow(DAY_RANGES.toRange(parseDays("2026-07-01", "2026-08-09")), null);
    traffic.acceptDays(MISSING_DAYS.to(), MISSING_DAYS.to(), null);

    Coverage coverage = traffic.computeCoverage();

    for (TableCoverage table : coverage.listTables()) {
      DayClassifier classifier = coverage.createClassifier(table);
      assertThat(
              parseDays("2026-08-09", "2026-08-12").stream()
                  .map(day -> classifier.classifyDay(day, 0).state()))
          .as(table.getTableName())
          .containsExactly(DayState.DECLARED, DayState.GAP, DayState.GAP, DayState.ACCEPTED);
    }
  }

  @Test
  void reportsSilenceBetweenLastEventAndLaterWindow() {
    traffic.removeEvents(DAY_RANGES.toRange(parseDays("2026-10-01", "2026-10-31")), null);
    traffic.addWindow(DAY_RANGES.toRange(parseDays("2026-10-20", "2026-10-31")), null);

    assertThat(listGapDays(traffic.computeCoverage(), "opens"))
        .containsExactly(parseDays("2026-10-01", "2026-10-19"));
  }

  @Test
  void requiresFullSpanOnlyForHighVolumeTables() {
    traffic.removeUnit("clicks", UNIT);
    Coverage coverage =
        traffic
            .addTable("clicks", UNIT, parseDays("2025-11-10", "2026-10-20"), 4)
            .computeCoverage();

    assertThat(listMissingCauses(coverage, "clicks"))
        .containsExactly(BEFORE_HISTORY, NOT_LOADED_YET);
    assertThat(listMissingCauses(coverage, "complaints")).isEmpty();
    assertThat(listMissingCauses(coverage, "bounces")).containsExactly(NEVER_LOADED);
    assertThat(listStaleTables(coverage)).containsExactly("clicks");
  }

  @Test
  void allowsPeriodToEndUpTo48HoursAfterCoveredDays() {
    Coverage coverage = traffic.computeCoverage();
    Instant limit = Instant.parse("2026-11-03T06:00:00Z");

    assertThat(coverage.listMissingCoverage("opens", MISSING_DAYS.from(), limit)).isEmpty();
    assertThat(coverage.listMissingCoverage("opens", MISSING_DAYS.from(), limit.plusSeconds(1)))
        .extracting(MissingCoverage::cause, MissingCoverage::days)
        .containsExactly(tuple(NOT_LOADED_YET, parseDays("2026-11-01", "2026-11-03")));
  }

  @Test
  void namesFirstDayOfHistoryForPeriodThatEndsBeforeIt() {
    List<MissingCoverage> missing =
        traffic
            .computeCoverage()
            .listMissingCoverage(
                "opens", LocalDate.parse("2019-01-01"), parseTime("2020-01-01T00:00"));

    assertThat(MissingCoverage.formatList(missing, NOW.toLocalDate()))
        .contains("begins on 2025-09-01");
  }

  @Test
  void reportsPurgedDaysAsExpiredEvenIfDeclared() {
    traffic.removeEvents(DAY_RANGES.toRange(parseDays("2025-09-01", "2026-08-02")), null);
    traffic.addWindow(DAY_RANGES.toRange(ALL_DAYS), null);

    Coverage coverage = traffic.computeCoverage(MISSING_DAYS.from());

    assertThat(coverage.listGaps()).isEmpty();
    assertThat(listMissingCauses(coverage, "opens")).containsExactly(EXPIRED);
  }

  @Test
  void reportsGapRecoverableFor180DaysFromDataViewAnd730FromExtract() {
    Gap gap = new Gap("opens", MISSING_DAYS, Gap.Kind.MISSING, Gap.Cause.LOW_VOLUME, null, null);

    assertThat(gap.getDataViewDeadline()).isEqualTo("2027-01-30");
    assertThat(gap.getRecoveryDeadline()).isEqualTo("2028-08-02");
    assertThat(gap.findRecoverableDays(LocalDate.parse("2028-08-02"))).contains(MISSING_DAYS);
    assertThat(gap.findRecoverableDays(LocalDate.parse("2028-08-10")))
        .contains(parseDays("2026-08-11", "2026-08-12"));
    assertThat(gap.findRecoverableDays(LocalDate.parse("2028-08-12"))).isEmpty();
  }

  private static List<MissingCoverage.Cause> listMissingCauses(Coverage coverage, String table) {
    return coverage
        .listMissingCoverage(table, NOW.toLocalDate().minusYears(1), NOW.toInstant())
        .stream()
        .map(MissingCoverage::cause)
        .toList();
  }

  private static List<String> listStaleTables(Coverage coverage) {
    return coverage.listTables().stream()
        .filter(TableCoverage::isStale)
        .map(TableCoverage::getTableName)
        .toList();
  }

  private static List<Days> listGapDays(Coverage coverage, String table) {
    return coverage.listGaps(table).stream().map(Gap::days).toList();
  }
}
