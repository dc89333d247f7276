package dev.longview.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.testing.CommandRunner;
import dev.longview.testing.RunningService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A service is running, so every command that supports forwarding is forwarded to it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OutputGuardTest {
  private static final String CONFIG = "keyring: keys.json\n";

  private Path directory;
  private CommandRunner runner;
  private RunningService service;

  @BeforeAll
  void startService(@TempDir Path tempDirectory) throws IOException {
    directory = tempDirectory;
    runner = new CommandRunner(directory);
    Files.writeString(directory.resolve("service.yaml"), CONFIG);
    runner.run("--data", "other-data", "keys", "create").expectStatus(0);
    service =
        new RunningService(
            directory,
            terminal ->
                LongviewCommand.execute(
                    terminal, InstantSource.system(), "run", "--port=0", "--config=service.yaml"));
    runner.run("keys", "create").expectStatus(0);

    Path dataDirectory = directory.resolve("longview-data");
    Files.createSymbolicLink(directory.resolve("link"), dataDirectory.resolve("kafka"));
    Files.createSymbolicLink(directory.resolve("dangling"), dataDirectory.resolve("absent"));
    Files.createSymbolicLink(directory.resolve("config-link"), Path.of("service.yaml"));
    Files.createSymbolicLink(
        dataDirectory.resolve("moved"), Files.createDirectory(directory.resolve("disk")));
    Files.createLink(
        directory.resolve("hard-link"), dataDirectory.resolve("kafka/meta.properties"));
    Files.createLink(directory.resolve("config-hard-link"), directory.resolve("service.yaml"));
    Files.copy(directory.resolve("other-data/keyring.json"), directory.resolve("other-keys.json"));
  }

  @AfterAll
  void stopService() {
    service.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "longview-data/keyring.json",
        "longview-data/scratch/result",
        "other-data/../longview-data/new",
        "link/new",
        "link/../new",
        "dangling",
        "disk/new",
        "other-data/new"
      })
  void rejectsOutputPathInsideDataDirectory(String path) {
    for (String command :
        List.of(
            "loads --out ",
            "erase m-1 --out ",
            "export opens ",
            "backup ",
            "demo --keep ",
            "init --config ")) {
      assertThat(runner.run((command + path).split(" ")).expectStatus(2).err())
          .as(command)
          .contains("inside the data directory");
    }
    assertThat(Files.exists(directory.resolve(path))).isFalse();
    assertThat(runner.run("audit").expectStatus(0).out()).doesNotContain("erase");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "keys.json",
        "service.yaml",
        "config-link",
        "config-hard-link",
        "hard-link",
        "other-keys.json",
        "other-data/keyring.json"
      })
  void rejectsOutputPathOfProtectedFile(String path) throws IOException {
    byte[] expected = Files.readAllBytes(directory.resolve(path));

    runner.run("sql", "SELECT 1", "--out", path).expectStatus(2);

    assertThat(directory.resolve(path)).hasBinaryContent(expected);
  }

  @Test
  void rejectsNestedDataDirectory() {
    runner.run("--data", "other-data/scratch/nested", "keys", "create").expectStatus(2);

    assertThat(directory.resolve("other-data/scratch/nested")).doesNotExist();
  }

  @Test
  void allowsOtherOutputPathsAndApiDownloads() {
    for (int value = 1; value <= 2; value++) {
      runner.run("sql", "SELECT " + value + " AS n", "--out", "longview-data.csv").expectStatus(0);
    }
    assertThat(directory.resolve("longview-data.csv")).hasContent("n\n2");
    runner.run("sql", "SELECT 1", "--out", "/dev/null").expectStatus(0);
    assertThat(service.get(service.getLinkToken(), "api/loads?format=parquet").body())
        .startsWith("PAR1");
  }
}
