package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.testing.RunningService;
import dev.longview.testing.TestHistory;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

abstract class SessionScreenTests extends ScreenTests {
  SessionScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void signsInWithTokenAndKeepsAddress() {
    openAddress("upload");
    assertThat(browser.getCurrentUrl()).endsWith("#upload");
    browser.clickButton("Sign out");
    browser.openUrl(fixture.service.getUrl() + "#upload");
    browser.awaitFocus("[name=token]");
    browser.typeText("[name=token]", "wrong", Keys.ENTER);
    browser.awaitText("unknown or has expired");
    browser.typeText("[name=token]", PageFixture.READ_ONLY_TOKEN, Keys.ENTER);
    browser.awaitText("Your token is read-only");
    browser.awaitFocus("h1");
    browser.openView("Loads");
    assertThat(browser.findElements("td button")).isEmpty();
  }

  @Test
  void sharesSessionBetweenTabsAndClearsQueryOnSignOut() {
    openAddress("sql");
    browser.typeText("textarea", "FROM sent WHERE SubscriberKey = 'private-key'");
    browser.reloadPage();
    assertThat(browser.getValue("textarea")).contains("private-key");
    assertThat(browser.getCurrentUrl()).doesNotContain("private-key");

    browser.openTab(fixture.service.getUrl() + "#versions");
    browser.awaitView("Versions");
    browser.clickButton("Sign out");
    browser.switchToFirstTab();
    browser.awaitView("Sign in");
    assertThat(browser.executeScript("return localStorage.length + sessionStorage.length"))
        .isEqualTo(0L);
    browser.openUrl(fixture.service.getLink());
    browser.awaitView("SQL");
    assertThat(browser.getValue("textarea")).doesNotContain("private-key");
  }

  @Test
  void keepsViewIfLinkIsOpenedAgainAndDiscardsExpiredSession() {
    openAddress("upload");
    browser.openUrl(fixture.service.getLink());
    browser.awaitText("Drop files here");
    browser.findElement("nav");
    assertThat(browser.getCurrentUrl()).endsWith("#upload");

    browser.executeScript(
        "localStorage['longview-session'] = JSON.stringify({...JSON.parse(localStorage['longview-session']), expiresAt: 0})");
    browser.reloadPage();
    browser.awaitView("Sign in");
  }

  @Test
  void supportsKeyboardNavigation() {
    openAddress("upload");
    browser.findElement("nav a").sendKeys(Keys.TAB);
    browser.getFocusedElement().sendKeys(Keys.ENTER);
    browser.awaitView("Loads");
    browser.awaitFocus("h1");
  }

  /**
   * These steps need an empty history, move its clock and stop its service, so they have their own.
   */
  @Test
  void followsEmptyHistoryThroughTokenExpiryToShutdown(@TempDir Path directory) {
    try (TestHistory history = new TestHistory(directory, "");
        RunningService service = RunningService.start(history, directory)) {
      browser.openUrl(service.getLink());
      browser.awaitText("The history is empty");
      Map.of(
              "Loads", "Nothing has been loaded",
              "Inactive", "The history lacks the required data",
              "Send results", "There are no sends yet",
              "Trends", "There is nothing to show",
              "Deliveries", "There are no destinations",
              "Versions", "There are no versions yet")
          .forEach((view, expectedText) -> {
            browser.openView(view);
            browser.awaitText(expectedText);
          });

      history.setClock(Instant.now().plus(Duration.ofHours(11)));
      browser.openView("Retention");
      browser.awaitText("No retention period is set");
      history.setClock(Instant.now().plus(Duration.ofHours(13)));
      browser.typeText("[name=period]", "6 months", Keys.ENTER);
      browser.awaitText("That token is unknown or has expired");
      browser.awaitFocus("[name=token]");

      String newLink = history.run("page").expectStatus(0).out().strip();
      browser.openUrl(newLink);
      browser.awaitText("The proposed policy would delete 0 rows");
    }
    browser.clickLink("Loads");
    browser.awaitText("The service is unreachable", "Try again");
  }
}
