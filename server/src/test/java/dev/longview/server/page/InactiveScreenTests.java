package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

abstract class InactiveScreenTests extends ScreenTests {
  InactiveScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void refusesPeriodWithGapUnlessOverridden() {
    openAddress("inactive");
    browser.awaitText("The history lacks the required data", "a gap");
    assertThat(browser.readText()).doesNotContain("--allow-gaps");
    browser.clickButton("Run despite gaps");
    browser.awaitText("The result may be incomplete", "Inactive: 14 of 40 people");
    browser.clickElement("[name=mailable]");
    browser.awaitText("The history lacks the required data");
  }

  @Test
  void downloadsWhatFormShowsExactlyOrEscaped() {
    openAddress("inactive?months=1");
    assertThat(browser.downloadText("Download for a spreadsheet", "inactive.csv"))
        .contains("m-39,", "\n'" + PageFixture.FORMULA_KEY);
    browser.awaitText("1 value got a leading apostrophe");

    browser.clickElement("[name=mailable]");
    assertThat(browser.downloadText("Download for importing", "inactive-exact.csv"))
        .contains("m-38,", "\n" + PageFixture.FORMULA_KEY)
        .doesNotContain("m-39,");
    browser.typeText("[name=business_unit]", "7001");
    assertThat(browser.downloadText("Download for importing", "inactive-exact.csv"))
        .contains("m-37,")
        .doesNotContain("m-38,");
  }

  @Test
  void excludesFlaggedEventsAndRestoresFormFromAddress() {
    openAddress("inactive?months=1");
    browser.clickElement("[name=human_only]");
    browser.awaitText("Inactive: 25 of 40 people");
    browser.clickLink("m-30");
    browser.awaitText("Events of m-30");
    assertThat(browser.getCurrentUrl()).endsWith("#subscriber");

    browser.goBack();
    browser.awaitText("Inactive: 25 of 40 people");
    assertThat(browser.findElement("[name=human_only]").isSelected()).isTrue();
    browser.goBack();
    browser.awaitText("Inactive: 14 of 40 people");
    assertThat(browser.findElement("[name=human_only]").isSelected()).isFalse();
  }
}
