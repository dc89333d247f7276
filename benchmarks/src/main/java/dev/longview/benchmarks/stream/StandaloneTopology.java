package dev.longview.benchmarks.stream;

import dev.longview.benchmarks.harness.BenchmarkContext;
import dev.longview.benchmarks.harness.ChildProcess;
import dev.longview.benchmarks.workload.Tables;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.KafkaRuntime;
import dev.longview.runtime.StreamsSupervisor;
import dev.longview.runtime.TopologyClient;
import dev.longview.runtime.config.RuntimeSettings;
import dev.longview.storage.metadata.Counts;
import dev.longview.storage.record.Provenance;
import dev.longview.streams.control.ControlMessage;
import dev.longview.streams.policy.ClockGuard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.apache.kafka.streams.KafkaStreams;

/** Runs Longview's topology as it runs on a cluster, without the read model indexer. */
public final class StandaloneTopology {
  private static final Duration CLOCK_JUMP = Duration.ofDays(44);

  private static final String CLOCK_JUMP_FILE = "leap";
  private static final String PURGED_LOG_PREFIX = "purged ";
  private static final int POLL_INTERVAL_MILLIS = 50;

  private static volatile long clockOffsetMillis;

  private StandaloneTopology() {}

  static ChildProcess start(
      BenchmarkContext context, BenchmarkEnvironment environment, String extraConfiguration)
      throws IOException {
    Path configurationFile = environment.writeConfiguration(extraConfiguration);
    return context.startJvmWithLauncherFlags(
        StandaloneTopology.class,
        List.of(configurationFile.toString(), environment.getDataDirectory().toString()));
  }

  /** Advances the clock of the running process by {@link #CLOCK_JUMP}, so that rows expire. */
  static void advanceClock(BenchmarkEnvironment environment) throws IOException {
    Files.createFile(environment.resolvePath(CLOCK_JUMP_FILE));
  }

  /** Returns the number of sends, opens and clicks that the process has purged. */
  static long getPurgedRowCount(ChildProcess childProcess) {
    return childProcess.readLog().stream()
        .filter(line -> line.startsWith(PURGED_LOG_PREFIX))
        .mapToLong(line -> Long.parseLong(line.substring(PURGED_LOG_PREFIX.length())))
        .max()
        .orElse(0);
  }

  /** Returns the number of rebalances of a started process, including the one at startup. */
  static long countRebalances(ChildProcess childProcess) {
    long count =
        childProcess.readLog().stream().filter(line -> line.endsWith(" to REBALANCING")).count();
    if (count == 0) {
      throw new IllegalStateException("Streams no longer logs its rebalances as expected");
    }
    return count;
  }

  /**
   * The arguments are the configuration file and the data directory. Runs until the process is
   * terminated.
   */
  public static void main(String[] arguments) throws InterruptedException {
    System.setProperty("org.slf4j.simpleLogger.log.org.apache.kafka.streams.KafkaStreams", "info");
    Path configurationFile = Path.of(arguments[0]);
    InstantSource clock =
        () -> Instant.ofEpochMilli(System.currentTimeMillis() + clockOffsetMillis);
    HistoryRuntime runtime =
        new HistoryRuntime(
            Path.of(arguments[1]),
            RuntimeSettings.read(configurationFile, Map.of()),
            clock,
            System.err::println);
    runtime.startServing();
    KafkaRuntime kafkaRuntime = runtime.getKafkaRuntime();
    kafkaRuntime.getIndexer().close();
    TopologyClient topologyClient = kafkaRuntime.getTopologyClient();
    Runtime.getRuntime().addShutdownHook(new Thread(topologyClient::close));
    StreamsSupervisor streams = topologyClient.getStreams();
    while (streams.getState() != KafkaStreams.State.ERROR) {
      Thread.sleep(POLL_INTERVAL_MILLIS);
      if (configurationFile.resolveSibling(CLOCK_JUMP_FILE).toFile().exists()) {
        if (clockOffsetMillis == 0) {
          clockOffsetMillis = CLOCK_JUMP.toMillis();
          ClockGuard.recordConfirmation(
              kafkaRuntime.getMetadataStore(), runtime.getSettings().zone(), clock.instant());
          topologyClient.sendControlMessage(ControlMessage.createSync(Provenance.NO_LOAD));
        }
        Map<String, Counts> outcomes = streams.getCountsByTable();
        System.out.println(
            PURGED_LOG_PREFIX
                + Tables.ENGAGEMENT.stream()
                    .mapToLong(table -> outcomes.getOrDefault(table.name(), Counts.NONE).deleted())
                    .sum());
      }
    }
    try {
      streams.checkHealth();
    } catch (LongviewException e) {
      e.printStackTrace(System.err);
    }
    System.exit(1);
  }
}
