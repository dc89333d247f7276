package dev.longview.benchmarks.commands;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.Checks;
import dev.longview.benchmarks.harness.ComparisonReport;
import dev.longview.benchmarks.harness.MetricsReport;
import dev.longview.benchmarks.workload.ApiEvents;
import dev.longview.source.soap.fake.FakeMarketingCloud;
import java.time.Duration;

/** Times {@code pull} commands end to end, against the fake Marketing Cloud in this process. */
public final class PullSuite {
  private static final String LONGVIEW = FileContender.LONGVIEW.getLabel();
  private static final Duration RESPONSE_LATENCY = Duration.ofMillis(200);

  private PullSuite() {}

  public static String run(BenchmarkContext context) throws Exception {
    ComparisonReport timeReport = new ComparisonReport();
    MetricsReport requestReport = new MetricsReport();
    ApiEvents events = ApiEvents.of(context.getOptions().getRowCount(), context.getToday());
    for (int round = 0; round < context.getOptions().getRoundCount(); round++) {
      try (FakeMarketingCloud cloud = new FakeMarketingCloud();
          LongviewStore longview = new LongviewStore(context, formatConfiguration(cloud))) {
        cloud.setEventSource(events);
        cloud.setLatency(RESPONSE_LATENCY);
        // The fake server shares the CPU cores with the timed command.
        cloud.setCompressionEnabled(false);

        LongviewStore.WriteResult firstPull =
            longview.runWriteCommand("pull", "--from", events.firstDay().toString());
        Checks.requireEqual(
            "rows inserted by the first pull", events.countRows(), firstPull.getCount("inserted"));
        timeReport.add(
            "first pull", LONGVIEW, firstPull.sample().withRowCount(firstPull.getCount("read")));
        requestReport.add("Requests of the first pull", cloud.getRequests().size());
        requestReport.add("Most requests at once", cloud.getMaxInFlight());

        LongviewStore.WriteResult nextPull = longview.runWriteCommand("pull");
        Checks.requireEqual(
            "duplicates in the next pull",
            nextPull.getCount("read"),
            nextPull.getCount("duplicate"));
        timeReport.add(
            "next pull", LONGVIEW, nextPull.sample().withRowCount(nextPull.getCount("read")));
      }
    }
    return timeReport.toMarkdown() + "\n" + requestReport.toMarkdown();
  }

  private static String formatConfiguration(FakeMarketingCloud cloud) {
    return "sources: {soap: {auth_url: \"%s\", client_id: %s, client_secret: %s}}\n"
        .formatted(cloud.getUrl(), FakeMarketingCloud.CLIENT_ID, FakeMarketingCloud.CLIENT_SECRET);
  }
}
