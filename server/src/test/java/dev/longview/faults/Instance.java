package dev.longview.faults;

import dev.longview.common.errors.LongviewException;
import dev.longview.server.presenter.ExitStatus;
import dev.longview.server.remote.Invocation;
import dev.longview.server.remote.ServiceAddress;
import dev.longview.server.remote.ServiceClient;
import dev.longview.server.remote.ServiceFile;
import dev.longview.testing.TestHistory.Result;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A {@code longview run} process on one data directory, which is restarted after it exits. */
final class Instance implements Task.Runner, AutoCloseable {
  private final Deployment deployment;
  private final Path dataDirectory;
  private final Path configFile;
  private volatile Jvm process;

  Instance(Deployment deployment, Path dataDirectory, Path configFile) {
    this.configFile = configFile;
    this.deployment = deployment;
    this.dataDirectory = dataDirectory;
  }

  Path getDataDirectory() {
    return dataDirectory;
  }

  Jvm getProcess() {
    return process;
  }

  void startUnlessRunning() throws IOException {
    if (process != null) {
      if (process.isAlive()) {
        return;
      }
      Result result = process.awaitResult();
      Deployment.assertActionableError(result);
      process.close();
      if (RepairChecker.reportsDamage(result)) {
        process = null;
        throw new DamageReportedException(result);
      }
    }
    process =
        deployment.startProcess(
            "run-" + dataDirectory.getFileName(),
            dataDirectory,
            List.of("--config", configFile.toString(), "run", "--port", "0"));
  }

  /** Shuts the process down cleanly if it is running. */
  void stop() throws IOException {
    if (process != null) {
      Result result = process.terminate();
      // An exit on SIGTERM has the status 128 + 15.
      if (result.status() != 143) {
        Deployment.assertActionableError(result);
      }
      process.close();
      process = null;
    }
  }

  /**
   * Waits until the service is ready. Like a supervisor, restarts it if it exits, for at most three
   * attempts.
   */
  void awaitReady() throws IOException {
    for (int attempt = 0; attempt < 3; attempt++) {
      startUnlessRunning();
      Jvm.waitUntil(
          "the service of " + dataDirectory,
          () -> !process.isAlive() || process.readStderr().contains("Longview is ready"));
      if (process.isAlive()) {
        return;
      }
    }
    throw new AssertionError(
        "The service exited in each of 3 start attempts: " + process.readStderr());
  }

  /**
   * Forwards the command to the service, as the command line does, and never opens the data
   * directory itself.
   */
  @Override
  public Result run(String... arguments) {
    return deployment.runAndCaptureOutput(terminal -> {
      try {
        ServiceAddress service =
            ServiceFile.find(dataDirectory)
                .orElseThrow(() -> new LongviewException("The service is down. Start it again."));
        Invocation invocation =
            new Invocation(
                List.of(arguments), deployment.directory, Map.of(), false, terminal.user());
        return new ServiceClient(service)
            .run(invocation, terminal.in(), terminal.out(), terminal.err());
      } catch (LongviewException e) {
        terminal.err().println(e.getMessage());
        return ExitStatus.of(e);
      }
    });
  }

  @Override
  public void close() throws IOException {
    if (process != null) {
      process.close();
    }
  }
}
