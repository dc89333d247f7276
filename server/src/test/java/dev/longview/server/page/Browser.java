package dev.longview.server.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.interop.TestEnvironment;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import org.awaitility.core.ConditionFactory;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.AddHasCdp;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.remote.RemoteExecuteMethod;
import org.openqa.selenium.remote.RemoteWebDriver;

/**
 * Headless Chromium. Chromium and chromedriver come from the PATH. Selenium Manager, which would
 * download them and send telemetry, is excluded from the build.
 */
final class Browser implements AutoCloseable {
  private static final Path SCREENSHOT_DIRECTORY = Path.of("target", "screenshots");

  /**
   * A strong reference, so that the logger keeps its level. It warns about protocol versions that
   * these tests don't use.
   */
  private static final java.util.logging.Logger SELENIUM_LOG =
      java.util.logging.Logger.getLogger("org.openqa.selenium");

  private final ChromeDriverService driverService;
  private final RemoteWebDriver driver;
  private final Path downloadDirectory;
  private final String firstTab;

  /** Starts a browser that stores its profile and downloads in {@code directory}. */
  Browser(Path directory) {
    SELENIUM_LOG.setLevel(Level.SEVERE);
    ChromeOptions options = new ChromeOptions().setBinary(TestEnvironment.findProgram("chromium"));
    options.addArguments(
        "--headless",
        "--disable-gpu",
        "--hide-scrollbars",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--user-data-dir=" + directory.resolve("profile"));
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    downloadDirectory = directory.resolve("downloads");
    options.setExperimentalOption(
        "prefs",
        Map.of(
            "download.default_directory",
            downloadDirectory.toString(),
            "profile.default_content_setting_values.automatic_downloads",
            1));
    File driverExecutable = new File(TestEnvironment.findProgram("chromedriver"));
    driverService =
        new ChromeDriverService.Builder().usingDriverExecutable(driverExecutable).build();
    try {
      driverService.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    driver = new RemoteWebDriver(driverService.getUrl(), options, false);
    firstTab = driver.getWindowHandle();
  }

  /** Closes every other tab, unloads the page, and restores the default viewport and network. */
  void reset() {
    for (String tab : driver.getWindowHandles()) {
      if (!tab.equals(firstTab)) {
        driver.switchTo().window(tab).close();
      }
    }
    switchToFirstTab();
    driver.get("about:blank");
    resizeViewport(1280, 900);
    setDarkScheme(false);
    blockUrls();
  }

  void openTab(String url) {
    driver.switchTo().newWindow(WindowType.TAB).get(url);
  }

  void switchToFirstTab() {
    driver.switchTo().window(firstTab);
  }

  void reloadPage() {
    driver.navigate().refresh();
  }

  void goBack() {
    driver.navigate().back();
  }

  /** Makes the requests that match {@code patterns} fail as they would without a network. */
  void blockUrls(String... patterns) {
    executeCdpCommand("Network.enable", Map.of());
    executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of(patterns)));
  }

  void setDarkScheme(boolean isDark) {
    Map<String, String> feature =
        Map.of("name", "prefers-color-scheme", "value", isDark ? "dark" : "light");
    executeCdpCommand("Emulation.setEmulatedMedia", Map.of("features", List.of(feature)));
  }

  void openUrl(String url) {
    driver.get(url);
  }

  String getCurrentUrl() {
    return driver.getCurrentUrl();
  }

  /** Clicks the navigation link {@code view}, and waits until the view has finished loading. */
  void openView(String view) {
    findElement(By.xpath("//nav/a[.='" + view + "']")).click();
    awaitView(view);
  }

  /** Waits until the view with the title {@code view} has finished loading. */
  void awaitView(String view) {
    await().ignoreExceptions().until(() -> findElement("h1").getText().equals(view) && isIdle());
  }

  /** Clicks the button with this text or label, once it is enabled. */
  void clickButton(String label) {
    String xpath =
        "//button[(.='%1$s' or @aria-label='%1$s') and not(@aria-disabled='true')]"
            .formatted(label);
    clickElement(By.xpath(xpath));
  }

  void clickLink(String text) {
    clickElement(By.linkText(text));
  }

  void clickElement(String selector) {
    clickElement(By.cssSelector(selector));
  }

  private void clickElement(By locator) {
    await()
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(() -> driver.findElement(locator).click());
  }

  /**
   * Sets a control's value and fires its change event. Typing a date would depend on the locale.
   */
  void changeValue(String selector, Object value) {
    driver.executeScript(
        "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('change', {bubbles: true}))",
        findElement(selector),
        value.toString());
  }

  /** Replaces the text of a control by typing {@code keys}. */
  void typeText(String selector, CharSequence... keys) {
    WebElement control = findElement(selector);
    control.sendKeys(Keys.chord(Keys.CONTROL, "a"));
    control.sendKeys(keys);
  }

  String getValue(String selector) {
    return findElement(selector).getDomProperty("value");
  }

  /** Clicks the button {@code label}, and returns and deletes the file that it downloads. */
  byte[] downloadBytes(String label, String fileName) {
    clickButton(label);
    Path file = downloadDirectory.resolve(fileName);
    await().until(() -> Files.exists(file) && Files.size(file) > 0);
    try {
      byte[] content = Files.readAllBytes(file);
      Files.delete(file);
      return content;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String downloadText(String label, String fileName) {
    return new String(downloadBytes(label, fileName), UTF_8);
  }

  /**
   * Waits until nothing is loading, and returns the rows of the table {@code label}, with | between
   * cells.
   */
  List<String> readRows(String label) {
    WebElement table = findElement("[aria-label='" + label + "'] tbody");
    awaitIdle();
    String script =
        "return [...arguments[0].rows].map(row => [...row.cells].map(cell => cell.innerText.trim().replace(/\\s+/g, ' ')).join(' | '))";
    return ((List<?>) driver.executeScript(script, table)).stream().map(String::valueOf).toList();
  }

  /** Waits until nothing is loading, and returns the visible text. */
  String readText() {
    awaitIdle();
    return getMainText();
  }

  void awaitIdle() {
    await().until(this::isIdle);
  }

  /** Waits until the focused element matches {@code selector}. */
  void awaitFocus(String selector) {
    await()
        .untilAsserted(() ->
            assertThat(
                    driver.executeScript(
                        "const element = document.activeElement; return element.matches(arguments[0]) || element.cloneNode().outerHTML",
                        selector))
                .isEqualTo(true));
  }

  private String getMainText() {
    return String.valueOf(driver.executeScript("return document.querySelector('main')?.innerText"));
  }

  WebElement findElement(String selector) {
    return findElement(By.cssSelector(selector));
  }

  List<WebElement> findElements(String selector) {
    return driver.findElements(By.cssSelector(selector));
  }

  WebElement getFocusedElement() {
    return driver.switchTo().activeElement();
  }

  /** Waits until the page contains all of {@code texts}. */
  void awaitText(String... texts) {
    await().untilAsserted(() -> assertThat(getMainText()).contains(texts));
  }

  Object executeScript(String code, Object... arguments) {
    return driver.executeScript(code, arguments);
  }

  void resizeViewport(int width, int height) {
    executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  private void executeCdpCommand(String command, Map<String, Object> parameters) {
    new AddHasCdp()
        .getImplementation(driver.getCapabilities(), new RemoteExecuteMethod(driver))
        .executeCdpCommand(command, parameters);
  }

  void saveScreenshot(String name) {
    try {
      Path file = Files.createDirectories(SCREENSHOT_DIRECTORY).resolve(name + ".png");
      Files.write(file, driver.getScreenshotAs(OutputType.BYTES));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Returns the script errors and Content Security Policy violations logged since the last call.
   */
  List<String> readErrors() {
    return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
        .filter(entry -> entry.getLevel().equals(Level.SEVERE))
        .map(LogEntry::getMessage)
        .filter(message -> !message.matches(".*/api/.*Failed to load resource.*"))
        .toList();
  }

  private static ConditionFactory await() {
    return TestEnvironment.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(30))
        .pollInSameThread();
  }

  private boolean isIdle() {
    return findElements("[aria-busy=true]").isEmpty();
  }

  private WebElement findElement(By locator) {
    return await()
        .until(() -> driver.findElements(locator), elements -> !elements.isEmpty())
        .getFirst();
  }

  @Override
  public void close() {
    try {
      driver.quit();
    } finally {
      driverService.stop();
    }
  }
}
