package dev.longview.launcher;

import dev.longview.cli.command.LongviewCommand;
import dev.longview.cli.output.Terminal;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Runs the common commands on a scratch history to train the JVM's AOT cache. The cache stores the
 * loaded classes and the method profiles of the per-row code, which later commands then compile
 * immediately.
 */
public final class AotTrainingRun {
  private static final List<List<String>> BROKER_COMMANDS =
      List.of(List.of("load", "extracts"), List.of("verify"));
  private static final List<List<String>> QUERY_COMMANDS =
      List.of(
          List.of("--help"),
          List.of("sql", "FROM opens LIMIT 1", "--format", "json"),
          List.of("sql", "SELECT 1"),
          List.of("subscriber", "a", "--format", "csv"),
          List.of("inactive", "--allow-gaps", "--out", "inactive.csv"),
          List.of("status"));

  private AotTrainingRun() {}

  /**
   * The first argument is a scratch directory that {@link TrainingExtracts} has populated. With the
   * second argument {@code queries}, it runs only the commands that need no broker, on the history
   * of an earlier run.
   */
  static void main(String[] arguments) {
    Terminal terminal =
        new Terminal(
            System.in, System.out, System.err, Path.of(arguments[0]), Map.of(), false, "rehearsal");
    List<List<String>> commands = new ArrayList<>(QUERY_COMMANDS);
    if (!List.of(arguments).contains("queries")) {
      commands.addAll(0, BROKER_COMMANDS);
    }
    for (List<String> command : commands) {
      LongviewCommand.execute(terminal, InstantSource.system(), command.toArray(String[]::new));
    }
    System.exit(0);
  }
}
