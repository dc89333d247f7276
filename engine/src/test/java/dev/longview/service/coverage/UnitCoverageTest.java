package dev.longview.service.coverage;

import static dev.longview.service.coverage.GeneratedTraffic.ALL_DAYS;
import static dev.longview.service.coverage.GeneratedTraffic.DAY_RANGES;
import static dev.longview.service.coverage.GeneratedTraffic.parseDays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.readmodel.BusinessUnits;
import dev.longview.service.coverage.volume.TimeRange;
import dev.longview.storage.metadata.Days;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Coverage of histories with several business units. */
class UnitCoverageTest {
  private static final long PARENT = 7000;
  private static final long CHILD = 7002;
  private static final Days MISSING_DAYS = parseDays("2026-08-03", "2026-08-16");

  private final GeneratedTraffic traffic = new GeneratedTraffic().addSender(PARENT, ALL_DAYS);

  @Test
  void attributesStoppedFeedToItsUnit() {
    Coverage coverage =
        traffic
            .addSender(CHILD, ALL_DAYS)
            .removeEvents(DAY_RANGES.toRange(MISSING_DAYS), CHILD)
            .computeCoverage();

    assertThat(coverage.listGaps())
        .extracting(Gap::table, Gap::days, Gap::kind, Gap::businessUnit)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of("sent", "opens", "clicks", "complaints")
                .map(table -> tuple(table, MISSING_DAYS, Gap.Kind.MISSING, CHILD))
                .toList());
    assertThat(coverage.selectUnit(PARENT).listGaps()).isEmpty();
    assertThat(coverage.selectUnit(CHILD).listGaps()).hasSize(4);
    TimeRange range = DAY_RANGES.toRange(MISSING_DAYS);
    assertThat(coverage.listExpectedUnits("opens", range.from(), range.to()))
        .containsExactly(PARENT, CHILD);
  }

  @Test
  void reportsTwoSilentWeeksOfUnitThatSendsTwiceAWeek() {
    for (LocalDate day : ALL_DAYS) {
      boolean sends =
          day.getDayOfWeek() == DayOfWeek.TUESDAY || day.getDayOfWeek() == DayOfWeek.SATURDAY;
      traffic.addCount("sent", CHILD, day, 10, sends ? 80 : 0);
      traffic.addCount("opens", CHILD, day, 11, sends ? 20 : 1);
      traffic.addCount("clicks", CHILD, day, 11, sends ? 2 : 0);
    }
    assertThat(traffic.computeCoverage().listGaps()).isEmpty();

    Coverage coverage =
        traffic.removeEvents(DAY_RANGES.toRange(MISSING_DAYS), CHILD).computeCoverage();

    assertThat(coverage.listGaps("opens"))
        .extracting(Gap::days, Gap::businessUnit)
        .containsExactly(tuple(MISSING_DAYS, CHILD));
  }

  @Test
  void reportsOneGapIfEveryUnitIsMissing() {
    Coverage coverage =
        traffic
            .addSender(CHILD, ALL_DAYS)
            .removeEvents(DAY_RANGES.toRange(MISSING_DAYS), null)
            .computeCoverage();

    assertThat(coverage.selectUnit(CHILD).listGaps("opens"))
        .extracting(Gap::days, Gap::businessUnit)
        .containsExactly(tuple(MISSING_DAYS, null));
  }

  @Test
  void closesUnitGapOnlyWithWindowThatHoldsTheUnit() {
    traffic.addSender(CHILD, ALL_DAYS).removeEvents(DAY_RANGES.toRange(MISSING_DAYS), CHILD);

    traffic.addWindow(DAY_RANGES.toRange(ALL_DAYS), List.of(PARENT));
    Coverage coverage = traffic.computeCoverage();
    assertThat(coverage.listGaps("opens")).extracting(Gap::businessUnit).containsExactly(CHILD);
    assertThat(coverage.listEvidence("opens"))
        .extracting(Evidence.Period::evidence)
        .containsOnly(Evidence.STATISTICS);
    assertThat(coverage.selectUnit(PARENT).listEvidence("opens"))
        .containsExactly(new Evidence.Period(ALL_DAYS, Evidence.WINDOW));

    traffic.addWindow(DAY_RANGES.toRange(MISSING_DAYS), List.of(CHILD));
    assertThat(traffic.computeCoverage().listGaps()).isEmpty();
  }

  @Test
  void reportsUnitThatBeginsLateUntilAccepted() {
    traffic.addSender(CHILD, parseDays("2026-05-01", "2026-10-31"));

    assertThat(traffic.computeCoverage().listGaps("opens"))
        .extracting(Gap::days, Gap::cause, Gap::businessUnit)
        .containsExactly(
            tuple(parseDays("2025-09-01", "2026-04-30"), Gap.Cause.UNIT_BEGINS, CHILD));

    traffic.acceptDays(null, LocalDate.parse("2026-04-30"), CHILD);
    assertThat(traffic.computeCoverage().listGaps()).isEmpty();
  }

  @Test
  void ignoresHoursOfFirstDayBeforeHistoryBegins() {
    traffic
        .addSender(CHILD, ALL_DAYS)
        .addCount("opens", PARENT, ALL_DAYS.from().minusDays(1), 23, 5);

    assertThat(traffic.computeCoverage().listGaps()).isEmpty();
  }

  @Test
  void acceptsClosedUnitOnceUntilItSendsAgain() {
    traffic.addSender(CHILD, parseDays("2025-09-01", "2026-03-31"));
    assertThat(traffic.computeCoverage().listGaps("opens"))
        .extracting(Gap::days, Gap::cause)
        .containsExactly(tuple(parseDays("2026-04-01", "2026-10-31"), Gap.Cause.UNIT_ENDS));

    traffic.acceptDays(LocalDate.parse("2026-04-01"), null, CHILD);
    traffic.addCount("opens", CHILD, LocalDate.parse("2026-04-20"), 10, 1);
    Coverage closed = traffic.computeCoverage();
    assertThat(closed.listGaps()).isEmpty();
    TimeRange range = DAY_RANGES.toRange(MISSING_DAYS);
    assertThat(closed.listExpectedUnits("opens", range.from(), range.to())).containsExactly(PARENT);

    traffic.addSender(CHILD, parseDays("2026-06-01", "2026-10-31")).removeEvents(range, CHILD);
    assertThat(traffic.computeCoverage().listGaps("opens"))
        .extracting(Gap::days)
        .containsExactly(MISSING_DAYS);
  }

  @Test
  void reportsUnitThatHasSendsButNoOpens() {
    traffic.addSender(CHILD, ALL_DAYS).removeUnit("opens", CHILD);

    assertThat(traffic.computeCoverage().listGaps("opens"))
        .extracting(Gap::days, Gap::businessUnit)
        .containsExactly(tuple(ALL_DAYS, CHILD));
  }

  @Test
  void doesNotCheckUnitsWhereEventsHaveNone() {
    Days archiveDays = parseDays("2025-03-01", "2025-08-31");
    traffic.addSender(CHILD, ALL_DAYS).addSender(BusinessUnits.NONE, archiveDays);

    assertThat(traffic.computeCoverage().listGaps()).isEmpty();
  }

  @Test
  void rejectsUnknownUnitAndListsKnownOnes() {
    assertThatThrownBy(() -> traffic.computeCoverage().selectUnit(7001L))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("Its units are 7000.");
  }
}
