package dev.longview.benchmarks.harness;

import dev.longview.benchmarks.workload.TrafficMix;
import dev.longview.benchmarks.workload.Workload;
import dev.longview.common.errors.InvalidInputException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;

/** The command-line options that select the size, the input and the contenders. */
public final class Options {
  @Option(
      names = "--rows",
      paramLabel = "N",
      showDefaultValue = Visibility.ALWAYS,
      description =
          "Approximate number of input rows or history rows; for purge, of expiring rows.")
  private long rowCount = 10_000_000;

  @Option(
      names = "--rounds",
      paramLabel = "N",
      showDefaultValue = Visibility.ALWAYS,
      description = "Number of runs per contender.")
  private int roundCount = 3;

  @Option(
      names = "--workload",
      paramLabel = "W",
      split = ",",
      description =
          "For stream and files: campaigns (the default), triggered, backfill, replay, orders.")
  private List<Workload> workloads = List.of(Workload.CAMPAIGNS);

  @Option(
      names = "--only",
      paramLabel = "CONTENDER",
      split = ",",
      description = "Run only these contenders, named as in the report.")
  private List<String> selectedContenders = List.of();

  @Option(
      names = "--measure",
      paramLabel = "NAME",
      split = ",",
      description = "For nightly: time only the commands whose names start with NAME.")
  private List<String> measurePrefixes = List.of();

  @Option(names = "--seed", paramLabel = "S", description = "Override the seed of the traffic mix.")
  private @Nullable Long seed;

  @Option(
      names = "--held-out",
      description = "Use the held-out seed and traffic mix, which are never used for tuning.")
  private boolean heldOut;

  @Option(
      names = "--peer-threads",
      paramLabel = "N",
      description =
          "The peers' Streams threads and Flink parallelism. Default: the cores, up to 4.")
  private int peerThreadCount = Math.min(4, Runtime.getRuntime().availableProcessors());

  @Option(
      names = "--rate",
      paramLabel = "N",
      showDefaultValue = Visibility.ALWAYS,
      description = "For latency: events per second.")
  private int eventsPerSecond = 50_000;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "For stream: stop a contender whose timed run takes longer. Default: never.")
  private int timeoutSeconds = Integer.MAX_VALUE;

  public long getRowCount() {
    return rowCount;
  }

  public int getRoundCount() {
    return roundCount;
  }

  public List<Workload> getWorkloads() {
    return workloads;
  }

  public boolean includesContender(String contender) {
    return selectedContenders.isEmpty() || selectedContenders.contains(contender);
  }

  public boolean includesMeasure(String name) {
    return measurePrefixes.isEmpty() || measurePrefixes.stream().anyMatch(name::startsWith);
  }

  public int getPeerThreadCount() {
    return peerThreadCount;
  }

  public int getEventsPerSecond() {
    return eventsPerSecond;
  }

  public Duration getTimeout() {
    return Duration.ofSeconds(timeoutSeconds);
  }

  public TrafficMix getTrafficMix() {
    TrafficMix trafficMix = heldOut ? TrafficMix.HELD_OUT : TrafficMix.TUNING;
    return seed == null ? trafficMix : trafficMix.withSeed(seed);
  }

  public String describe() {
    return "%s mix, seed %d, median of %d"
        .formatted(heldOut ? "held-out" : "tuning", getTrafficMix().seed(), roundCount);
  }

  /** Rejects option values that are invalid for every suite. */
  public void validate(List<String> contenders) {
    if (rowCount < 1000
        || roundCount < 1
        || peerThreadCount < 1
        || eventsPerSecond < 1
        || timeoutSeconds < 1) {
      throw new InvalidInputException(
          "--rows must be 1000 or more; --rounds, --peer-threads, --rate and --timeout 1 or more.");
    }
    if (!contenders.containsAll(selectedContenders)) {
      throw new InvalidInputException("--only takes " + String.join(", ", contenders) + ".");
    }
  }
}
