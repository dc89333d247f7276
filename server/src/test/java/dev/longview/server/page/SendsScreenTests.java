package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

abstract class SendsScreenTests extends ScreenTests {
  SendsScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void countsEmailsWithAndWithoutScannersAndWarnsOfGaps() {
    openAddress("sends?search=Subject+22");
    browser.awaitText("The result may be incomplete", "has a gap");
    assertThat(browser.readRows("Send results").getFirst())
        .contains("Newsletter 22 ", "62.5% 25 emails", "15.0% 6 emails");
    assertThat(browser.readText()).doesNotContain("people", "subscribers");
    browser.clickElement("[name=without_scanners]");
    assertThat(browser.readRows("Send results").getFirst()).contains("12.5% 5 emails");
    assertThat(browser.downloadText("Download for importing", "send-results-exact.csv").lines())
        .hasSize(3)
        .first()
        .asString()
        .contains("unique_clicks_without_scanners")
        .doesNotContain("unique_clicks,");
  }

  @Test
  void pagesSortsSearchesAndFiltersBeyondNewest200() {
    openAddress("sends?search=Subject&page=4");
    browser.clickButton("Next");
    browser.awaitText("201–210 of 210 sends");
    assertThat(browser.readRows("Send results").getLast()).startsWith("Newsletter 220 ");

    browser.clickButton("Emails sent");
    browser.clickButton("Emails sent");
    assertThat(browser.readRows("Send results").getFirst())
        .startsWith("Newsletter 75 ")
        .contains("| 4 |");
    browser.awaitFocus("[aria-sort=ascending] button");

    browser.changeValue("[name=from]", fixture.today.minusDays(216));
    browser.changeValue("[name=to]", fixture.today.minusDays(214));
    assertThat(browser.readRows("Send results")).hasSize(3);
    browser.typeText("[name=search]", "mother's", Keys.ENTER);
    browser.awaitText("1–1 of 1 send");
    browser.reloadPage();
    assertThat(browser.readRows("Send results"))
        .singleElement()
        .asString()
        .startsWith("Mother's Day " + PageFixture.MARKUP);
    assertThat(browser.getValue("[name=search]")).isEqualTo("mother's");
  }
}
