package dev.longview.server.page;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.common.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

abstract class PersonScreenTests extends ScreenTests {
  PersonScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @Test
  void findsPersonByAddressAndExportsEverything() throws IOException {
    openAddress("subscriber");
    browser.typeText("[name=key]", "Person3@alpha.example", Keys.ENTER);
    browser.awaitText("Events of m-3", "Opened", "Newsletter 1", "SMS sent", "Delivery reminder");
    assertThat(browser.getCurrentUrl()).endsWith("#subscriber");

    JsonNode export =
        Json.read(browser.downloadText("Export as JSON", "person.json"), JsonNode.class);
    assertThat(export.path("sent")).hasSize(PageFixture.JOB_COUNT - 10);
    assertThat(export.path("subscribers").findValuesAsText("EmailAddress"))
        .containsExactly("person3@alpha.example");
    try (ZipInputStream zip =
        new ZipInputStream(
            new ByteArrayInputStream(
                browser.downloadBytes("Export everything as CSV", "person.zip")))) {
      assertThat(zip.getNextEntry().getName()).endsWith(".csv");
    }

    browser.typeText("[name=key]", PageFixture.MARKUP, Keys.ENTER);
    browser.awaitText("no events for that key");
  }

  @Test
  void erasesPersonAfterPreviewAndDownloadsReceipt() {
    fixture.loadOrders("erased-1,leaver,1\nerased-2,leaver,2\n");
    openAddress("subscriber");
    browser.typeText("[name=key]", "leaver", Keys.ENTER);
    browser.typeText("[name=reference]", "CASE-17");
    browser.clickButton("Erase…");
    assertThat(browser.readRows("Rows to erase")).containsExactly("orders | 2");
    browser.clickButton("Erase permanently");
    browser.awaitFocus("[name=confirmed]");
    assertThat(fixture.queryValues("FROM orders WHERE SubscriberKey = 'leaver'")).hasSize(2);

    browser.clickElement("[name=confirmed]");
    browser.clickButton("Erase permanently");
    browser.awaitText("Erased 2 rows", "no events for that key");
    browser.awaitFocus(".banner.success");
    assertThat(fixture.queryValues("FROM orders WHERE SubscriberKey = 'leaver'")).isEmpty();
    long receiptId =
        fixture
            .history
            .run("audit", "--subject", "leaver", "--format", "json")
            .parseJson()
            .path(0)
            .path("receipt")
            .asLong();
    assertThat(browser.readRows("Earlier erasures"))
        .singleElement()
        .asString()
        .contains("Receipt " + receiptId, "CASE-17");
    String receipt =
        browser.downloadText(
            "Download the receipt", "erasure-receipt-%d.json".formatted(receiptId));
    assertThat(receipt)
        .contains("\"reference\": \"CASE-17\"", "\"rows\": 2")
        .doesNotContain("leaver", "related_keys");
  }
}
