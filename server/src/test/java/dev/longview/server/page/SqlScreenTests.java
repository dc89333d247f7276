package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

abstract class SqlScreenTests extends ScreenTests {
  SqlScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @BeforeEach
  void openEditor() {
    openAddress("sql");
  }

  @Test
  void countsEachPersonOnceInLinkExampleAndWarnsOfGaps() {
    browser.clickButton("Most clicked links");
    // Five people, and the scanner in the five jobs whose sends are missing.
    assertThat(browser.readRows("Result")).containsExactly("https://shop.example/offer | 6 | 510");
    browser.awaitText("The result may be incomplete", "has a gap");
  }

  @Test
  void showsValuesVerbatimAndDownloadsOnlyCurrentQuery() {
    runQuery(
        "SELECT '%s' AS \"%1$s\", 9007199254740993 AS id FROM range(600)"
            .formatted(PageFixture.MARKUP));
    browser.awaitText(PageFixture.MARKUP, "9007199254740993", "The first 500 rows");
    assertThat(browser.downloadText("Download for importing", "result-exact.csv").lines())
        .hasSize(601);
    browser.findElement("textarea").sendKeys(" LIMIT 1");
    browser.awaitText("Run it again to download its result");
    assertThat(browser.readText()).doesNotContain("Download for");
  }

  @Test
  void selectsPositionOfError() {
    String selectionScript =
        "const editor = document.activeElement; return editor.value.slice(editor.selectionStart, editor.selectionEnd)";
    runQuery("SELECT 'é' AS a\nFROM sent WHERE 'éé' = 'e' ORDER JobID");
    browser.awaitText("The query was refused", "At line 2, column 34");
    assertThat(browser.executeScript(selectionScript)).isEqualTo("JobID");
    runQuery("SELECT 'Jobs', Jobs FROM sent");
    browser.awaitText("At line 1, column 16");
    assertThat(browser.findElement("mark").getText()).isEqualTo("Jobs");
    runQuery("FROM opened");
    browser.awaitText("There is no table opened", "At line 1, column 6");
  }

  @Test
  void browsesColumnsAndInsertsTheirNames() {
    browser.typeText("textarea", "SELECT ");
    browser.typeText("aside input", "jobs");
    browser.clickElement("aside summary");
    browser.clickButton("EmailName");
    browser
        .findElement("textarea")
        .sendKeys(" FROM jobs WHERE JobID = 7", Keys.chord(Keys.CONTROL, Keys.ENTER));
    assertThat(browser.readRows("Result")).containsExactly("Newsletter 7");
    assertThat(browser.findElement("aside").getText()).contains("JobID", "bigint");
  }

  private void runQuery(String sql) {
    browser.typeText("textarea", sql, Keys.chord(Keys.CONTROL, Keys.ENTER));
  }
}
