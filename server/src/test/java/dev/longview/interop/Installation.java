package dev.longview.interop;

import dev.longview.connect.PostgresSink;
import dev.longview.embedded.Ports;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The packaged Longview, run as processes in one working directory with its own configuration. */
final class Installation {

  private final Path directory;

  Installation(Path directory, String yaml) throws IOException {
    this.directory = Files.createDirectories(directory);
    Files.writeString(directory.resolve("longview.yaml"), yaml);
  }

  /** Returns the configuration for the Kafka and the registry of {@code stack}. */
  static String formatConfig(Stack stack) {
    return """
    kafka: {bootstrap.servers: "%s"}
    registry: {url: "%s"}
    topics: {partitions: 3}
    """
        .formatted(stack.getBootstrapServers(), stack.getRegistryUrl());
  }

  /** Runs a command, asserts exit status 0, and returns its standard output. */
  String runCommand(String... arguments) {
    try (TestProcess testProcess = startProcess(Map.of(), List.of(arguments))) {
      return testProcess.awaitSuccess();
    }
  }

  /** Starts {@code run}, and waits until it is ready. */
  TestProcess startService() {
    int port = Ports.findFree();
    TestProcess service = startProcess(Map.of(), List.of("run", "--port=" + port));
    URI readinessUrl = URI.create("http://127.0.0.1:" + port + "/health/ready");
    return service.awaitReady(
        () -> ((HttpURLConnection) readinessUrl.toURL().openConnection()).getResponseCode() == 200);
  }

  /**
   * Starts {@code connect} in a different time zone from the database's, and waits until its sinks
   * are running.
   */
  TestProcess startConnect(Postgres postgres, int port, String... tables) {
    List<String> arguments = new ArrayList<>(List.of("connect", "--port=" + port));
    arguments.addAll(List.of("--database=" + postgres.url(), "--user=" + postgres.user()));
    arguments.addAll(List.of(tables));
    TestProcess worker =
        startProcess(
            Map.of(PostgresSink.PASSWORD_VARIABLE, postgres.password(), "TZ", "Asia/Kathmandu"),
            arguments);
    return worker.awaitReady(() -> worker.readStderr().contains("is running"));
  }

  // Bypasses bin/longview, which would start a nested build.
  private TestProcess startProcess(Map<String, String> environment, List<String> arguments) {
    List<String> command =
        new ArrayList<>(List.of(TestEnvironment.JAVA_EXECUTABLE, "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-Xmx1g", "-cp", TestEnvironment.INSTALL_DIRECTORY + "/lib/*"));
    command.addAll(
        List.of("-Dlongview.home=" + TestEnvironment.INSTALL_DIRECTORY, "dev.longview.cli.Main"));
    command.addAll(arguments);
    return new TestProcess(directory, environment, command);
  }
}
