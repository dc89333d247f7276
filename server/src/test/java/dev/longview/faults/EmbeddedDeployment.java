package dev.longview.faults;

import dev.longview.cli.command.LongviewCommand;
import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** A deployment whose broker is embedded, so its log files have no replica. */
abstract class EmbeddedDeployment extends Deployment {
  final Path dataDirectory;
  final Optional<TmpfsDisk> disk;
  boolean readModelMayBeCorrupt;
  private int plannedRoundCount;
  private final LogDamage logDamage;
  private final ShuffledCycle<Fault> logFaults;

  EmbeddedDeployment(
      Path directory, boolean useSmallDisk, Random random, Consumer<Fault> faultListener)
      throws IOException {
    super(directory, random, faultListener);
    disk = useSmallDisk ? TmpfsDisk.mount(directory.resolve("disk")) : Optional.empty();
    dataDirectory = directory.resolve("disk/data");
    logDamage = new LogDamage(random, false);
    logFaults = new ShuffledCycle<>(LogDamage.FAULTS, random);
    Files.writeString(directory.resolve("longview.yaml"), SETTINGS);
  }

  /**
   * Runs {@code tasks} and terminates the process that runs them, by a kill or, if {@code fillDisk}
   * is true, by a full disk.
   */
  abstract void runAndCrash(
      List<Task> tasks, RoundPlan plan, boolean fillDisk, Callable<?> concurrentFault)
      throws Exception;

  /** Shuts down cleanly, which releases the data directory. */
  abstract void stop() throws IOException;

  /** Starts a writer on the stopped deployment, and returns its result if it fails. */
  abstract Optional<Result> startWriter() throws IOException;

  @Override
  RoundPlan planRound() {
    List<Fault> faults = new ArrayList<>();
    // Three rounds with log damage alternate with three without, because each switch may require a
    // rebuild.
    boolean damageLogs = plannedRoundCount++ % 6 < 3;
    if (damageLogs) {
      // Half of these rounds have a single log fault, because a second can trigger a repair that
      // masks an undetected first one.
      Stream.generate(logFaults::getNext)
          .limit(chooseRandom(List.of(1, 1, 2, 3)))
          .forEach(faults::add);
    } else if (disk.isPresent() && random.nextInt(3) == 0) {
      faults.add(Fault.FULL_DISK);
    }
    if (random.nextBoolean()) {
      faults.add(Fault.REVIVE_TASK);
    }
    return new RoundPlan(faults, 2, damageLogs && random.nextInt(3) == 0);
  }

  @Override
  void runWithFaults(List<Task> tasks, RoundPlan plan, Callable<?> concurrentFault)
      throws Exception {
    for (int crashNumber = 1; crashNumber <= plan.crashCount(); crashNumber++) {
      boolean isFirstCrash = crashNumber == 1;
      List<Task> unfinished = tasks.stream().filter(task -> !task.isDone()).toList();
      if (plan.cleanShutdown() && crashNumber == plan.crashCount()) {
        recover();
        Task.startAll(unfinished, () -> this::run).join();
        stop();
      } else if (!unfinished.isEmpty()) {
        runAndCrash(
            unfinished,
            plan,
            isFirstCrash && plan.includes(Fault.FULL_DISK),
            isFirstCrash ? concurrentFault : () -> true);
      } else {
        break;
      }
      DataDirectoryDamage.damageState(dataDirectory, random, faultListener);
      if (!plan.damagesLogs()) {
        DataDirectoryDamage.damageReadModel(
            dataDirectory,
            random,
            faultListener.andThen(
                fault -> readModelMayBeCorrupt = fault == Fault.CORRUPT_READ_MODEL));
      }
    }
    injectLogFaults(logDamage, dataDirectory.resolve("kafka"), plan);
  }

  @Override
  final void preserveFiles() throws IOException {
    if (disk.isPresent()) {
      disk.get().copyTo(directory.resolve("disk-copy"));
    }
  }

  /** Runs a command that opens the data directory itself, and never goes through the service. */
  final Result runStandalone(String... arguments) {
    String[] commandLine =
        Stream.concat(Stream.of("--data", dataDirectory.toString()), Stream.of(arguments))
            .toArray(String[]::new);
    return runAndCaptureOutput(terminal -> LongviewCommand.execute(terminal, clock, commandLine));
  }

  /**
   * Creates clients from the output of {@code client-config}. No other harness code depends on how
   * clients connect to the embedded broker.
   */
  @Override
  final FaultClients createClients() {
    try {
      Properties properties = new Properties();
      properties.load(
          new StringReader(
              runStandalone("client-config", "--client", "java").expectStatus(0).out()));
      return new FaultClients(Utils.propsToStringMap(properties));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
