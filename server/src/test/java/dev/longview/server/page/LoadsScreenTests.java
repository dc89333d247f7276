package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

abstract class LoadsScreenTests extends ScreenTests {
  LoadsScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void showsRejectedValuesAndMarksFixedRow() {
    long loadId =
        fixture
            .loadOrders(
                "good-1,g-1,1\ngood-2,g-1,1\nbad-1,g-1,%s\nbad-2,g-1,many\n"
                    .formatted(PageFixture.MARKUP))
            .path("load")
            .asLong();
    openAddress("loads");
    browser.clickElement("[aria-label='Show the 2 rejected rows of load %d']".formatted(loadId));
    assertThat(browser.readRows("Rejected rows"))
        .satisfiesExactly(
            row ->
                assertThat(row)
                    .contains("line 4", "OrderID bad-1", "Quantity " + PageFixture.MARKUP)
                    .endsWith("Rejected"),
            row -> assertThat(row).contains("line 5", "Quantity many").endsWith("Rejected"));

    String corrected =
        browser
            .downloadText("Download to correct", "rejects.csv")
            .lines()
            .filter(line -> !line.contains("bad-1"))
            .collect(Collectors.joining("\n", "", "\n"))
            .replace(",many", ",7");
    fixture.writeFile("corrected.csv", corrected);
    long fixingLoadId =
        fixture
            .history
            .run("load", "corrected.csv", "--format", "json")
            .expectStatus(0)
            .parseJson()
            .path("load")
            .asLong();
    browser.reloadPage();
    assertThat(browser.readRows("Rejected rows"))
        .satisfiesExactly(
            row -> assertThat(row).endsWith("Rejected"),
            row -> assertThat(row).endsWith("Fixed by load " + fixingLoadId));
    browser.goBack();
    assertThat(browser.readRows("Loads"))
        .anyMatch(row -> row.startsWith("Load " + fixingLoadId + " corrected.csv"));
  }

  @Test
  void changesNothingIfUndoIsCancelled() {
    long loadId = fixture.loadOrders("kept-1,k-1,1\n").path("load").asLong();
    openAddress("loads");
    browser.clickButton("Undo load " + loadId);
    assertThat(browser.readRows("Effect of the undo")).containsExactly("orders | 1 | 0 | 0 | 0");
    browser.clickButton("Cancel");
    browser.awaitFocus("[aria-label='Undo load %d']".formatted(loadId));
    assertThat(fixture.queryValues("FROM orders WHERE SubscriberKey = 'k-1'"))
        .containsExactly("kept-1");
  }
}
