package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

abstract class CoverageScreenTests extends ScreenTests {
  CoverageScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void showsGapsOfEachBusinessUnit() {
    openAddress("coverage");
    browser.awaitText("The history needs attention");
    assertThat(browser.readRows("Gaps"))
        .anySatisfy(row ->
            assertThat(row)
                .contains(
                    formatDate(fixture.today.minusDays(50)),
                    "10 days",
                    "Missing",
                    "sent",
                    "130 days left"))
        .anySatisfy(row ->
            assertThat(row)
                .contains(formatDate(fixture.today.minusDays(120)), "business unit 7002"))
        .anySatisfy(row -> assertThat(row).contains("Partial", "sent"));
    assertThat(browser.findElements(".calendar .partial")).isNotEmpty();
    browser.findElement("[aria-label^='Calendar of sent']").sendKeys(Keys.END, Keys.ARROW_UP);
    browser.awaitText(": 40 events");

    browser.clickLink("Business unit 7001");
    assertThat(browser.readRows("Gaps")).isNotEmpty().noneMatch(row -> row.contains("7002"));
    browser.reloadPage();
    browser.findElement("[aria-label^='Calendar of sent']").sendKeys(Keys.END, Keys.ARROW_UP);
    browser.awaitText(": 20 events");
  }

  @Test
  void acceptsGapAndWithdrawsAcceptance() {
    String days =
        formatDate(fixture.today.minusDays(120))
            + " to "
            + formatDate(fixture.today.minusDays(101));
    openAddress("coverage");
    browser.clickButton("Accept " + days);
    browser.awaitFocus("[name=reason]");
    browser.typeText("[name=reason]", "Paused " + PageFixture.MARKUP, Keys.ENTER);
    browser.awaitText("Accepted " + days);
    browser.awaitFocus(".banner.success");
    assertThat(browser.readRows("Accepted days"))
        .singleElement()
        .asString()
        .contains(
            days,
            "sent",
            "business unit 7002",
            "Paused " + PageFixture.MARKUP,
            System.getProperty("user.name"));
    assertThat(browser.readRows("Gaps"))
        .noneMatch(row -> row.contains(days) && row.contains("sent"));

    browser.clickButton("Withdraw " + days);
    browser.clickButton("Withdraw the acceptance");
    browser.awaitText("Withdrew the acceptance");
    assertThat(browser.readRows("Gaps"))
        .anyMatch(row -> row.contains(days) && row.contains("sent"));
    assertThat(fixture.history.run("coverage", "acceptances", "--format", "json").parseJson())
        .isEmpty();
  }
}
