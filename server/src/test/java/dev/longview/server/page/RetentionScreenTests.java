package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

abstract class RetentionScreenTests extends ScreenTests {
  RetentionScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void previewsProposedPolicyBesideConfiguredOne() {
    openAddress("retention");
    browser.awaitText("24 months", "Active");
    browser.changeValue("[name=table]", "sent");
    browser.typeText("[name=period]", "200 days", Keys.ENTER);
    assertThat(browser.readRows("Proposed retention"))
        .singleElement()
        .asString()
        .startsWith("sent | 200 days")
        .endsWith("| 800 | 0");
    browser.awaitText("The proposed policy would delete 800 rows");

    browser.changeValue("[name=at]", fixture.today.plusYears(3));
    assertThat(browser.readRows("Proposed retention"))
        .singleElement()
        .asString()
        .endsWith("| 7,820 | 7,820");
    assertThat(fixture.queryValues("SELECT count(*) FROM sent")).containsExactly("7820");
  }
}
