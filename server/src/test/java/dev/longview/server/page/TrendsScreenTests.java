package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.DayOfWeek;
import java.time.LocalDate;
import org.junit.jupiter.api.Test;

abstract class TrendsScreenTests extends ScreenTests {
  TrendsScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void chartsWeeksAndWarnsOfGaps() {
    LocalDate monday = fixture.today.minusDays(15).with(DayOfWeek.MONDAY);
    openAddress("trends?from=%s&to=%s".formatted(monday.minusWeeks(1), monday));
    assertThat(readChartValues(0)).isEqualTo("[[280,280]]");
    assertThat(browser.readRows("Weeks").getFirst()).startsWith(formatDate(monday) + " | 280 |");
    browser.awaitText("has a gap");
  }

  @Test
  void chartsDomainsAndLinksToTheirWeeks() {
    LocalDate monday = fixture.today.minusDays(15).with(DayOfWeek.MONDAY);
    openAddress("trends?report=domains&from=%s&to=%1$s".formatted(monday));
    assertThat(readChartValues(0)).isEqualTo("[[175,105]]");
    browser.clickLink("beta.example");
    browser.awaitText("Only beta.example", "Emails sent by week");
    assertThat(readChartValues(0)).isEqualTo("[[105]]");
  }

  @Test
  void chartsJourneysAndTheirActivities() {
    openAddress("trends?report=journeys");
    assertThat(browser.readRows("Journeys"))
        .singleElement()
        .asString()
        .startsWith("Welcome series | email | 80 | 43.8% | 8.8%");
    assertThat(readChartValues(1)).isEqualTo("[[0.4375],[0.0875],[0]]");
    browser.clickLink("Welcome series");
    assertThat(browser.readRows("Journeys"))
        .singleElement()
        .asString()
        .startsWith("First email | 1 | email | 80 |");
  }

  @Test
  void chartsMachineOpensAndScannerClicks() {
    openAddress("trends?report=machines&from=%s&to=%1$s".formatted(fixture.today.minusDays(10)));
    assertThat(readChartValues(0)).isEqualTo("[[15],[10]]");
    assertThat(readChartValues(1)).isEqualTo("[[5],[1]]");
  }

  /** Returns the series of the chart at {@code index}, as JSON. */
  private Object readChartValues(int index) {
    browser.awaitIdle();
    return browser.executeScript(
        "return JSON.stringify(Chart.getChart(document.querySelectorAll('canvas')[arguments[0]]).data.datasets.map(series => series.data))",
        index);
  }
}
