package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

abstract class VersionsScreenTests extends ScreenTests {
  VersionsScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void showsChangesByTableAndCursorLag() {
    long firstVersion = fixture.loadOrders("changed-1,c-1,1\n").path("version").asLong();
    fixture.history.run("ack", "warehouse", Long.toString(firstVersion)).expectStatus(0);
    long lastVersion =
        fixture
            .loadOrders("changed-1,c-1,2\nchanged-2,c-1,1\nchanged-3,c-1,1\n")
            .path("version")
            .asLong();
    openAddress("versions");
    assertThat(browser.readRows("Cursors"))
        .singleElement()
        .asString()
        .contains("warehouse", "behind");
    browser.changeValue("[name=since]", 0);
    assertThat(browser.readRows("Changes by table")).contains("jobs | 220 | 0 | 0");
    browser.changeValue("[name=since]", firstVersion);
    browser.changeValue("[name=until]", lastVersion);
    assertThat(browser.readRows("Changes by table")).containsExactly("orders | 2 | 1 | 0");

    browser.clickLink("orders");
    browser.reloadPage();
    assertThat(browser.readRows("Changes in orders"))
        .hasSize(3)
        .contains("update | %d | changed-1 | c-1 | 2".formatted(lastVersion));
  }
}
