package dev.longview.demo;

import dev.longview.common.errors.InvalidInputException;
import dev.longview.common.errors.LongviewException;
import dev.longview.runtime.DataDirectory;
import dev.longview.runtime.HistoryRuntime;
import dev.longview.runtime.config.RuntimeSettings;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Map;

/**
 * Runs the {@link DemoScenario} on a separate history with its own settings. The history stays open
 * afterwards, until this object is closed or the process stops.
 */
public final class Demo implements AutoCloseable {
  /**
   * Runs a Longview command on the demo's history, with the extracts directory as its working
   * directory.
   */
  public interface CommandRunner {
    CommandResult run(String... arguments);
  }

  /** A command's exit status and complete output. */
  public record CommandResult(int exitStatus, String output) {}

  private final Path directory;
  private final boolean keepFiles;
  private final HistoryRuntime runtime;
  private final Thread shutdownHook = new Thread(this::cleanUp, "longview-demo-stop");

  private Demo(Path directory, boolean keepFiles, InstantSource clock) {
    this.directory = directory;
    this.keepFiles = keepFiles;
    runtime =
        new HistoryRuntime(
            directory.resolve("history"), writeSettings(directory), clock, message -> {});
    Runtime.getRuntime().addShutdownHook(shutdownHook);
  }

  /** Creates a demo in a temporary directory, which is deleted on close. */
  public static Demo createTemporary(InstantSource clock) {
    try {
      return new Demo(Files.createTempDirectory("longview-demo"), false, clock);
    } catch (IOException e) {
      throw new LongviewException(
          "Can't create a temporary directory: " + e + ". Try --keep DIR.", e);
    }
  }

  /**
   * Creates a demo whose files are kept. {@code directory} must not exist, so that it can't contain
   * a real history.
   */
  public static Demo createInDirectory(Path directory, InstantSource clock) {
    if (Files.exists(directory)) {
      throw new InvalidInputException(directory + " exists. Give the demo a new directory.");
    }
    return new Demo(directory, true, clock);
  }

  private static RuntimeSettings writeSettings(Path directory) {
    try {
      Path file = Files.createDirectories(directory).resolve("longview.yaml");
      return RuntimeSettings.read(Files.writeString(file, DemoDelivery.CONFIGURATION), Map.of());
    } catch (IOException e) {
      throw new LongviewException("Can't write the demo's configuration: " + e, e);
    }
  }

  public HistoryRuntime getRuntime() {
    return runtime;
  }

  public Path getExtractsDirectory() {
    return directory.resolve("extracts");
  }

  /**
   * Generates the extracts, and loads them step by step.
   *
   * @throws LongviewException if a step has an unexpected exit status, or the history differs from
   *     the generated events
   */
  public void runScenario(PrintStream out, CommandRunner commandRunner) {
    runtime.startTopologyAsync();
    DemoConsole demoConsole = new DemoConsole(out, commandRunner);
    try {
      new DemoScenario(runtime, getExtractsDirectory(), demoConsole).run();
    } catch (IOException e) {
      throw new LongviewException("Can't write the demo's extracts: " + e, e);
    }
    demoConsole.printHeading("Try it yourself");
    demoConsole.printOutput("\n");
    demoConsole.printSuggestion("longview load PATH", "start your own history");
    if (keepFiles) {
      demoConsole.printSuggestion(
          "longview --data " + runtime.getDataDirectory().getRoot() + " sql 'FROM send_summary'",
          "explore this one");
    } else {
      demoConsole.printSuggestion(
          "longview demo --keep DIR", "run this again, and keep its history to explore");
    }
    demoConsole.printSuggestion("longview --help", "see every command");
  }

  private synchronized void cleanUp() {
    runtime.close();
    try {
      if (!keepFiles) {
        DataDirectory.deleteTree(directory);
      }
    } catch (IOException e) {
      throw new LongviewException("Can't delete the demo's directory " + directory + ": " + e, e);
    }
  }

  @Override
  public void close() {
    try {
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException alreadyStopping) {
      return;
    }
    cleanUp();
  }
}
