package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.interop.TestEnvironment;
import java.util.List;
import org.junit.jupiter.api.Test;

abstract class LayoutScreenTests extends ScreenTests {

  private static final List<String> ADDRESSES =
      List.of(
          "coverage",
          "loads",
          "upload",
          "sends",
          "trends",
          "trends?report=domains",
          "sql",
          "subscriber",
          "inactive?months=1",
          "deliveries",
          "versions",
          "retention");

  /**
   * Lists the visible cells and controls that extend beyond the viewport, and the page if it does.
   */
  private static final String OVERFLOW_SCRIPT =
      """
      return [document.documentElement, ...document.querySelectorAll('td, th, a, button, input, select, canvas')]
        .filter(element => element.checkVisibility())
        .filter(element => Math.max(element.getBoundingClientRect().right, element.parentElement ? 0 : element.scrollWidth) > innerWidth)
        .map(element => element.outerHTML.slice(0, 100))
      """;

  LayoutScreenTests(PageFixture fixture) {
    super(fixture);
  }

  /** It also saves a screenshot of each screen in target/screenshots. */
  @Test
  void showsEveryColumnAndControlAtPhoneWidth() {
    browser.resizeViewport(390, 1400);
    openAddress("upload");
    for (String address : ADDRESSES) {
      browser.executeScript("location.hash = arguments[0]", address);
      browser.findElement(
          "nav [aria-current][href='#%s']".formatted(address.replaceAll("\\?.*", "")));
      assertThat(browser.readText()).as(address).doesNotContain("The request");
      assertThat((List<?>) browser.executeScript(OVERFLOW_SCRIPT)).as(address).isEmpty();
      browser.saveScreenshot(address.replaceAll("\\W", "-"));
    }
  }

  @Test
  void redrawsChartsInDarkScheme() {
    String colorScript =
        "return Chart.getChart(document.querySelector('canvas'))?.options.scales.x.ticks.color";
    openAddress("trends?report=journeys");
    Object lightColor = browser.executeScript(colorScript);
    browser.setDarkScheme(true);
    TestEnvironment.await()
        .untilAsserted(() ->
            assertThat(browser.executeScript(colorScript)).isNotNull().isNotEqualTo(lightColor));
  }
}
