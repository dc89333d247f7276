package dev.longview.faults;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;

/**
 * The long run of the fault harness, with one process per deployment. A fault counts once the round
 * that injected it has passed. A failed deployment does not stop the others.
 */
final class LongRun {
  private static final int ROWS_PER_LOAD = 1000;
  private static final int ROUNDS_PER_VERIFY = 3;

  /** The file in a deployment's directory that lists each passed fault, one per line. */
  private static final String PASSED_FAULTS_FILE = "passed-faults";

  private final Path directory;
  private final long seed;
  private final Map<String, Integer> faultCountsByDeployment;

  LongRun(Path directory, long seed, Map<String, Integer> faultCountsByDeployment) {
    this.directory = directory;
    this.seed = seed;
    this.faultCountsByDeployment = faultCountsByDeployment;
  }

  /** Runs one deployment. The arguments are its directory, the seed and the number of faults. */
  public static void main(String[] arguments) {
    int exitStatus = 1;
    try {
      runDeployment(
          Path.of(arguments[0]), Long.parseLong(arguments[1]), Integer.parseInt(arguments[2]));
      exitStatus = 0;
    } catch (Exception | AssertionError e) {
      e.printStackTrace(System.out);
    } finally {
      // Threads of a command that timed out must not keep the process alive.
      System.exit(exitStatus);
    }
  }

  /**
   * Prints progress and then the table of passed faults, and returns the deployments that failed.
   */
  List<String> runDeployments() throws Exception {
    Map<String, Jvm> processes = new LinkedHashMap<>();
    try (var _ = ClassCache.install(directory.resolve("cache"))) {
      for (String deployment : faultCountsByDeployment.keySet()) {
        List<String> arguments =
            List.of(
                directory.resolve(deployment).toString(),
                Long.toString(seed),
                faultCountsByDeployment.get(deployment).toString());
        processes.put(deployment, new Jvm(directory, deployment, LongRun.class, arguments));
      }
      boolean running = true;
      while (running) {
        Thread.sleep(1000);
        running = processes.values().stream().anyMatch(Jvm::isAlive);
        for (Jvm process : processes.values()) {
          System.out.print(process.readNewOutput());
        }
      }
      List<String> failedDeployments = new ArrayList<>();
      for (String deployment : processes.keySet()) {
        if (processes.get(deployment).awaitResult().status() != 0) {
          failedDeployments.add(deployment);
        }
      }
      return failedDeployments;
    } finally {
      for (Jvm process : processes.values()) {
        process.close();
      }
      System.out.print(formatPassedFaults());
    }
  }

  private static void runDeployment(Path deploymentDirectory, long seed, int faultCount)
      throws Exception {
    List<Fault> roundFaults = new ArrayList<>();
    try (Deployment deployment = openDeployment(deploymentDirectory, seed, roundFaults::add)) {
      Harness harness = new Harness(deployment, ROWS_PER_LOAD);
      int passedCount = 0;
      try {
        harness.start();
        for (int round = 1; passedCount < faultCount; round++) {
          String durations = harness.runRound(deployment.planRound());
          passedCount += roundFaults.size();
          if (round % ROUNDS_PER_VERIFY == 0 || passedCount >= faultCount) {
            harness.verify();
          }
          Files.write(
              deploymentDirectory.resolve(PASSED_FAULTS_FILE),
              roundFaults.stream().map(Fault::name).toList(),
              CREATE,
              APPEND);
          deployment.log(
              "round %d passed, %d of %d faults (%s): %s",
              round, passedCount, faultCount, durations, roundFaults);
          roundFaults.clear();
        }
      } catch (Exception | AssertionError e) {
        deployment.log(
            "FAILED after %s, with seed %d. Its files are in %s",
            roundFaults, seed, deploymentDirectory);
        deployment.preserveFiles();
        throw e;
      }
    }
  }

  private static Deployment openDeployment(
      Path deploymentDirectory, long seed, Consumer<Fault> faultListener) throws Exception {
    String name = Files.createDirectories(deploymentDirectory).getFileName().toString();
    Random random = new Random(seed + name.hashCode());
    return switch (name) {
      case "commands" -> new CommandDeployment(deploymentDirectory, true, random, faultListener);
      case "service" -> new ServiceDeployment(deploymentDirectory, true, random, faultListener);
      case "cluster" -> new ClusterDeployment(deploymentDirectory, random, faultListener);
      default ->
          throw new IllegalArgumentException(
              "Unknown deployment %s; expected commands, service or cluster".formatted(name));
    };
  }

  /** Returns a Markdown table with a row per fault and a column per deployment. */
  private String formatPassedFaults() throws IOException {
    List<List<String>> columns = new ArrayList<>();
    StringBuilder table = new StringBuilder("| Fault |");
    for (String deployment : faultCountsByDeployment.keySet()) {
      Path file = directory.resolve(deployment).resolve(PASSED_FAULTS_FILE);
      columns.add(Files.exists(file) ? Files.readAllLines(file) : List.of());
      table.append(" `").append(deployment).append("` |");
    }
    columns.add(columns.stream().flatMap(List::stream).toList());
    table.append(" Total |\n| --- |").repeat(" --: |", columns.size());
    for (Fault fault : Fault.values()) {
      table.append("\n| `").append(fault).append("` |");
      columns.forEach(column ->
          table.append(" %d |".formatted(column.stream().filter(fault.name()::equals).count())));
    }
    table.append("\n| Total |");
    columns.forEach(column -> table.append(" %d |".formatted(column.size())));
    return table.append('\n').toString();
  }
}
