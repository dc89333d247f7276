package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The base of one screen's tests, which {@link PageTest} runs. Each starts on an unloaded page. */
abstract class ScreenTests {
  final PageFixture fixture;
  final Browser browser;

  ScreenTests(PageFixture fixture) {
    this.fixture = fixture;
    browser = fixture.browser;
  }

  @BeforeEach
  void resetBrowser() {
    browser.reset();
  }

  @AfterEach
  void assertNoScriptErrorsOrInjectedMarkup() {
    assertThat(browser.readErrors()).isEmpty();
    assertThat(browser.findElements("main img")).isEmpty();
  }

  /** Opens {@code address}, a URL fragment, with the roles read and write, and waits for it. */
  void openAddress(String address) {
    browser.openUrl(fixture.service.getUrl() + "#" + address);
    browser.openUrl(fixture.service.getLink());
    browser.findElement("nav");
    browser.awaitIdle();
  }

  /** Formats {@code day} as the page does. */
  static String formatDate(LocalDate day) {
    return day.format(DateTimeFormatter.ofPattern("d MMM uuuu", Locale.US));
  }
}
