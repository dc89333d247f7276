package dev.longview.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.common.text.TextWrapper;
import dev.longview.config.Settings;
import dev.longview.readmodel.BusinessUnits;
import dev.longview.service.coverage.Coverage;
import dev.longview.service.coverage.CoverageInput;
import dev.longview.service.coverage.Gap;
import dev.longview.service.coverage.HourlyCountsBuilder;
import dev.longview.service.coverage.TableCoverage;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoTest {
  @Test
  void runsAllStepsWithoutModifyingUserHistory(@TempDir Path directory) throws IOException {
    try (TestHistory userHistory = new TestHistory(directory, "")) {
      String output = userHistory.run("demo", "--keep", "kept").expectStatus(0).out();

      long segmentSize =
          Files.readAllLines(directory.resolve("kept/extracts/win-back.csv")).size() - 1L;
      assertThat(output.replaceAll("\\s+", " "))
          .containsSubsequence(
              "--range all",
              " 0 new",
              "the history begins on",
              "(10 days)",
              "plain append",
              TextWrapper.format("The %,d members in win-back.csv", segmentSize),
              "_full.csv has exactly the",
              "deletes exactly those 15 members");
      assertThat(directory.resolve("longview-data")).doesNotExist();
      assertThat(userHistory.run("demo", "--keep", "kept").expectStatus(2).err())
          .contains("new directory");
    }
  }

  /**
   * The demo's dates are relative to today, so its results must hold on any day of the week and of
   * the year.
   */
  @Test
  void reportsOnlyThePauseAsGapOnAnyDate() {
    for (int run = 0; run < Integer.getInteger("demo.days", 7); run++) {
      Timeline timeline = new Timeline(LocalDate.of(2027, 1, 1).plusDays(53L * run));
      List<Event> events =
          new DemoDataset(timeline, DemoScenario.MEMBER_COUNT, DemoScenario.SEED).getEvents();
      Coverage completeCoverage = computeCoverage(timeline, events.stream());
      assertThat(completeCoverage.listGaps()).as("%s", timeline).isEmpty();
      assertThat(completeCoverage.listTables())
          .as("%s", timeline)
          .noneMatch(TableCoverage::isStale);
      Coverage coverageWithPause =
          computeCoverage(
              timeline,
              events.stream().filter(event -> !timeline.getOutageDays().contains(event.getDay())));
      assertThat(coverageWithPause.listGaps("opens"))
          .extracting(Gap::days)
          .containsExactly(timeline.getOutageDays());
    }
  }

  private static Coverage computeCoverage(Timeline timeline, Stream<Event> events) {
    Map<String, HourlyCountsBuilder> builders = new TreeMap<>();
    events
        .filter(Event::isDistinct)
        .forEach(event ->
            builders
                .computeIfAbsent(event.type().table, _ -> new HourlyCountsBuilder())
                .addCount(BusinessUnits.NONE, event.at().getEpochSecond() / 3600, 1));
    List<CoverageInput> inputs = new ArrayList<>();
    builders.forEach((table, builder) -> inputs.add(CoverageInput.of(table, builder.build())));
    return new Coverage(inputs, timeline.today().atTime(23, 0).atZone(Settings.DEFAULT_ZONE));
  }
}
