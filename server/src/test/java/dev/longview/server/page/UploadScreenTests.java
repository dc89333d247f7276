package dev.longview.server.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.longview.testing.Exports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.WebElement;

abstract class UploadScreenTests extends ScreenTests {

  private static final String EXTRACT_HEADER =
      "ClientID,SendID,SubscriberKey,EmailAddress,SubscriberID,ListID,EventDate,EventType,BatchID\n";

  UploadScreenTests(PageFixture fixture) {
    super(fixture);
  }

  @BeforeEach
  void openUpload() {
    openAddress("upload");
  }

  @Test
  void appliesZoneOnlyToItsOwnFile() throws IOException {
    LocalDate day = fixture.today.minusDays(1);
    Path zip = fixture.directory.resolve("Tracking.zip");
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(zip))) {
      out.putNextEntry(new ZipEntry("Complaints.csv"));
      out.write(
          (EXTRACT_HEADER
                  + "7001,9001,z-1,z1@example.com,9001,12,%s 15:00:00,Complaint,1\n".formatted(day))
              .getBytes(UTF_8));
    }
    browser.findElement("[type=file]").sendKeys(zip.toString());
    browser.awaitText("Which time zone are its times in?");
    browser.awaitFocus("[name=zone]");
    assertThat(browser.readText()).doesNotContain("--");
    browser.changeValue("[name=zone]", "UTC");

    chooseFile(
        "Complaints-view.csv", Exports.HEADER + "9001,12,1,9002,z-2,%s 15:00:00\n".formatted(day));
    browser.awaitText("2 files ready to load");
    browser.clickButton("Load all");
    browser.awaitText("Loaded 2 files");
    assertThat(
            fixture.queryValues(
                "SELECT strftime(EventDate, '%H:%M') FROM complaints WHERE JobID = 9001 ORDER BY SubscriberID"))
        .containsExactly("09:00", "15:00");
  }

  @Test
  void asksForTableAndQuestionsContradictingName() {
    String events =
        Exports.HEADER + "9002,12,1,9003,z-3,%s 15:00:00\n".formatted(fixture.today.minusDays(1));
    chooseFile("export.csv", events);
    browser.awaitText("Which table does it belong in?");
    browser.awaitFocus("[name=table]");
    browser.changeValue("[name=table]", "opens");
    browser.awaitText("1 file ready to load");

    chooseFile("Sent.csv", events);
    browser.awaitText("2 files ready to load");
    assertThat(browser.findElements("td[data-label=Table]"))
        .extracting(WebElement::getText)
        .containsExactly("opens", "sent");
    browser.clickButton("Remove export.csv");
    browser.changeValue("[name=table]", "opens");
    browser.awaitText("Are these rows really opens?", "Sent.csv is named for sent");
    browser.findElement(".load-bar button[aria-disabled=true]");
    browser.clickButton("Yes, they are opens");
    browser.awaitText("1 file ready to load");
  }

  @Test
  void loadsFourteenFilesAsOneLoadThatCanBeUndone() {
    String paths =
        IntStream.rangeClosed(1, 14)
            .mapToObj(number ->
                fixture
                    .writeFile(
                        "orders-" + number + ".csv",
                        PageFixture.ORDER_HEADER + "batch-%d,b-1,1\n".formatted(number))
                    .toString())
            .collect(Collectors.joining("\n"));
    browser.findElement("[type=file]").sendKeys(paths);
    browser.clickButton("Load all");
    browser.awaitText("Loaded 14 files as load");
    browser.awaitFocus(".banner.success");
    assertThat(fixture.queryValues("FROM orders WHERE OrderID LIKE 'batch-%'")).hasSize(14);

    browser.clickLink("Undo this load");
    assertThat(browser.readRows("Effect of the undo")).containsExactly("orders | 14 | 0 | 0 | 0");
    assertThat(fixture.queryValues("FROM orders WHERE OrderID LIKE 'batch-%'")).hasSize(14);
    browser.clickButton("Undo the load");
    browser.awaitText("is undone");
    browser.awaitFocus(".banner.success");
    assertThat(fixture.queryValues("FROM orders WHERE OrderID LIKE 'batch-%'")).isEmpty();
  }

  @Test
  void locksOptionsDuringLoadAndClaimsNoLoadOfRepeatedRows() {
    String content = PageFixture.ORDER_HEADER + "locked-1,l-1,1\n";
    chooseFile("orders-locked.csv", content);
    browser.clickElement("summary");
    fixture
        .history
        .getRuntime()
        .getKafkaRuntime()
        .getWriterLock()
        .callWithLock(() -> {
          browser.clickButton("Load this file");
          browser.awaitText("Loading 1 file");
          assertThat(browser.findElement("[name=zone]").isEnabled()).isFalse();
          browser.changeValue("[name=zone]", "UTC");
          return true;
        });
    browser.awaitText("Loaded 1 file as load");
    assertThat(browser.readText()).doesNotContain("dry run found");

    chooseFile("orders-locked.csv", content);
    browser.clickButton("Load this file");
    browser.awaitText("No row was added or changed");
  }

  @Test
  void skipsFileThatWasLoaded() {
    browser
        .findElement("[type=file]")
        .sendKeys(fixture.directory.resolve("initial/Opens.csv").toString());
    browser.awaitText("This file has been loaded already", "There is nothing new to load");
    browser.findElement(".load-bar button[aria-disabled=true]");
  }

  @Test
  void mapsColumnsAndDeclaresDays() {
    LocalDate day = fixture.today.minusDays(1);
    browser.executeScript(
        """
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[0]], 'Bounces.csv'));
        arguments[1].dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}));
        """,
        "Campaign,ListID,BatchID,SubscriberID,SubscriberKey,EventDate\n9004,12,1,9004,z-4,%s 15:00:00\n"
            .formatted(day),
        browser.findElement(".drop-zone"));
    browser.awaitText("Which of its columns is which?", "lacks JobID");
    browser.awaitFocus("[name='map:Campaign']");
    assertThat(browser.readText()).doesNotContain("--");
    browser.changeValue("[name='map:Campaign']", "JobID");
    browser.changeValue("[name=from]", day.minusDays(2));
    browser.awaitFocus("[name=to]");
    browser.changeValue("[name=to]", day.minusDays(5));
    browser.awaitText("The declared period must end after it starts");
    browser.changeValue("[name=to]", day);
    browser.clickButton("Load this file");
    browser.awaitText("Loaded 1 file");
    assertThat(fixture.queryValues("SELECT SubscriberKey FROM bounces WHERE JobID = 9004"))
        .containsExactly("z-4");
    JsonNode days =
        fixture
            .history
            .run(
                "coverage",
                "bounces",
                "--from",
                day.minusDays(2).toString(),
                "--to",
                day.toString(),
                "--format",
                "json")
            .parseJson();
    assertThat(days.findValuesAsText("state")).containsExactly("declared", "declared", "events");
  }

  @Test
  void retriesFailedDryRunAndFailedLoad() {
    browser.blockUrls("*/api/loads*");
    chooseFile("orders-retried.csv", PageFixture.ORDER_HEADER + "retried-1,r-1,1\n");
    browser.awaitText("The service is unreachable");
    browser.blockUrls("*/api/loads/batch*");
    browser.clickButton("Try again");
    browser.clickButton("Load this file");
    browser.awaitText("The service is unreachable", "Loading the files again is safe");
    browser.blockUrls();
    browser.clickButton("Try the load again");
    browser.awaitText("Loaded 1 file");
    assertThat(fixture.queryValues("FROM orders WHERE SubscriberKey = 'r-1'"))
        .containsExactly("retried-1");
  }

  private void chooseFile(String name, String content) {
    browser.findElement("[type=file]").sendKeys(fixture.writeFile(name, content).toString());
  }
}
