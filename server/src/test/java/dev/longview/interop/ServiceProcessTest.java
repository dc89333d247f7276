package dev.longview.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.cli.Main;
import dev.longview.server.remote.ServiceFile;
import dev.longview.testing.Exports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tests behaviour that needs a separate process: signals, a crash, and the classes that a client
 * loads.
 */
@Tag("slow")
class ServiceProcessTest {
  @TempDir Path directory;

  @Test
  void survivesACrashAndStopsCleanlyOnSigterm() throws IOException {
    try (TestProcess crashed = startService()) {
      String export = Exports.of(1, 3).strip();
      String[] loadCommand =
          buildCommandLine("load", "/dev/stdin", "--table", "sent").toArray(String[]::new);
      TestProcess.runWithInput(directory, export.lines().toList(), loadCommand);
      crashed.kill();
    }
    assertThat(directory.resolve("longview-data/service.properties")).exists();
    assertThat(ServiceFile.find(directory.resolve("longview-data"))).isEmpty();

    try (TestProcess service = startService()) {
      List<String> queryCommand =
          buildCommandLine("sql", "SELECT count(*) FROM sent_versioned", "--format", "csv");
      queryCommand.add(1, "-Xlog:class+load:file=classes.txt");
      try (TestProcess client = new TestProcess(directory, Map.of(), queryCommand)) {
        assertThat(client.awaitSuccess().lines()).endsWith("3");
      }
      assertThat(Files.readAllLines(directory.resolve("classes.txt")))
          .filteredOn(line -> line.matches(".*(jetty|javalin|duckdb|kafka\\.(clients|streams)).*"))
          .isEmpty();

      service.stop();
      assertThat(service.awaitExit()).as("%s", service).isZero();
      assertThat(service.readStderr()).contains("page` prints a link").doesNotContain("#token");
    }
    assertThat(directory.resolve("longview-data/settled")).exists();
    assertThat(directory.resolve("longview-data/service.properties")).doesNotExist();
  }

  private TestProcess startService() {
    TestProcess service =
        new TestProcess(directory, Map.of(), buildCommandLine("run", "--port", "0"));
    return service.awaitReady(() -> service.readStderr().contains("Longview is ready"));
  }

  private List<String> buildCommandLine(String... arguments) {
    List<String> command =
        new ArrayList<>(List.of(TestEnvironment.JAVA_EXECUTABLE, "-XX:TieredStopAtLevel=1"));
    // A locale with non-ASCII digits, which must not appear in generated SQL.
    command.addAll(List.of("-Duser.language=ar", "-Duser.country=EG"));
    command.add("-Djava.io.tmpdir=" + directory);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    command.addAll(List.of(arguments));
    return command;
  }
}
