package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

abstract class DeliveriesScreenTests extends ScreenTests {
  DeliveriesScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void refreshesTableAndDeliversIt() throws IOException {
    fixture.loadOrders("large-1,d-1,100\n");
    fixture.history.run("refresh", "large_orders").expectStatus(0);
    fixture.loadOrders("large-2,d-2,200\nlarge-3,d-3,300\n");
    openAddress("deliveries");
    browser.clickButton("Refresh large_orders now");
    browser.awaitText(
        "Refreshed: 2 inserted, 0 updated, 0 deleted", "Rows at each refresh, from 1 to 3");
    browser.findElement("canvas");

    browser.clickButton("Deliver to exports now");
    browser.awaitText("Delivered: ");
    try (Stream<Path> files = Files.walk(fixture.directory.resolve("exports"))) {
      assertThat(files.filter(Files::isRegularFile))
          .anySatisfy(file -> assertThat(file).content().contains("large-3"));
    }
  }

  @Test
  void explainsRefusedRefreshAndFailedDelivery() {
    openAddress("deliveries");
    browser.clickButton("Refresh yearly_openers now");
    browser.awaitText("Refused", "The refresh of", "the history lacks days");
    browser.clickButton("Deliver to blocked now");
    browser.awaitText("Failed", "The delivery of", "not-a-directory");
    assertThat(browser.readText()).doesNotContain("Delivered: ", "Refreshed: ");
  }
}
