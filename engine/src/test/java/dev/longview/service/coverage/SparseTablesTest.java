package dev.longview.service.coverage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.readmodel.BusinessUnits;
import dev.longview.service.coverage.volume.HourlyCounts;
import dev.longview.storage.metadata.Days;
import dev.longview.storage.metadata.WriteOperation;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;

class SparseTablesTest {
  private static final String TABLE = "sms_messages";
  private static final LocalDate FIRST_DAY = LocalDate.of(2026, 1, 5);
  private static final int DAY_COUNT = 120;

  @Test
  void reportsNothingForIrregularCampaigns() {
    for (int seed = 0; seed < 20; seed++) {
      Random random = new Random(seed);
      int trickleCount = seed % 2 * 3;
      TableCoverage table =
          computeCoverage(
              _ -> trickleCount + (random.nextInt(9) == 0 ? 500 + random.nextInt(5000) : 0),
              List.of());

      assertThat(table.listGaps()).as("gaps with seed %d", seed).isEmpty();
      assertThat(table.isStale()).as("stale with seed %d", seed).isFalse();
    }
  }

  @Test
  void doesNotReportFewOldRowsAsStale() {
    assertThat(computeCoverage(day -> day == 3 ? 2 : 0, List.of()).isStale()).isFalse();
  }

  @Test
  void reportsEmptyDaysAndSilenceOfDailyTable() {
    TableCoverage table =
        computeCoverage(day -> (day >= 50 && day < 55) || day >= 110 ? 0 : 300, List.of());

    assertThat(table.listGaps())
        .extracting(Gap::days)
        .containsExactly(new Days(FIRST_DAY.plusDays(50), FIRST_DAY.plusDays(54)));
    assertThat(table.isStale()).isTrue();
  }

  @Test
  void reportsHoleBetweenWindowsOfSparseTable() {
    TableCoverage table =
        computeCoverage(
            day -> day == 3 ? 2 : 0, List.of(createWindow(0, 10), createWindow(20, 30)));

    assertThat(table.listGaps())
        .extracting(Gap::days)
        .containsExactly(new Days(FIRST_DAY.plusDays(10), FIRST_DAY.plusDays(19)));
  }

  private static WriteOperation.Window createWindow(int fromDay, int toDay) {
    return new WriteOperation.Window(
        TABLE, getStartOfDay(fromDay).toInstant(), getStartOfDay(toDay).toInstant(), null);
  }

  private static ZonedDateTime getStartOfDay(int day) {
    return FIRST_DAY.plusDays(day).atStartOfDay(ZoneOffset.UTC);
  }

  private static TableCoverage computeCoverage(
      IntUnaryOperator countByDay, List<WriteOperation.Window> windows) {
    int[] counts = new int[24 * DAY_COUNT];
    for (int day = 0; day < DAY_COUNT; day++) {
      counts[24 * day + 10] = countByDay.applyAsInt(day);
    }
    HourlyCounts hourlyCounts = new HourlyCounts(getStartOfDay(0).toEpochSecond() / 3600, counts);
    CoverageInput input =
        new CoverageInput(
            TABLE,
            Map.of(BusinessUnits.NONE, hourlyCounts),
            windows,
            List.of(),
            LocalDate.MIN,
            true);
    return new Coverage(List.of(input), getStartOfDay(DAY_COUNT)).findTable(TABLE).orElseThrow();
  }
}
