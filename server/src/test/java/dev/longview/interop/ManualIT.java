package dev.longview.interop;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the commands of the README and of the getting-started page, from the unpacked archive. */
@Tag("slow")
class ManualIT {
  private static final Pattern CODE_BLOCK_PATTERN =
      Pattern.compile("```(sh|text)\n(.*?)```", Pattern.DOTALL);

  @TempDir static Path directory;

  @BeforeAll
  static void unpackArchive() {
    runShellScript(
        directory,
        "tar xzf " + TestEnvironment.PROJECT_ROOT + "/streams-app/target/longview-*.tar.gz");
  }

  @Test
  void matchesDocumentedOutputOfGettingStarted() throws IOException {
    Path workingDirectory = Files.createDirectory(directory.resolve("started"));
    Matcher blocks =
        CODE_BLOCK_PATTERN.matcher(
            Files.readString(TestEnvironment.PROJECT_ROOT.resolve("docs/getting-started.md")));
    String output = "";
    int checkedBlockCount = 0;
    while (blocks.find()) {
      if (blocks.group(1).equals("sh")) {
        output = runShellScript(workingDirectory, blocks.group(2));
      } else {
        assertThat(output.replace("\r\n", "\n")).endsWith(blocks.group(2));
        checkedBlockCount++;
      }
    }
    assertThat(checkedBlockCount).isGreaterThanOrEqualTo(3);
  }

  @Test
  void runsReadmeCommandsOnDemoFiles() throws IOException {
    List<String> commands =
        Files.readAllLines(TestEnvironment.PROJECT_ROOT.resolve("README.md")).stream()
            .filter(line -> line.startsWith("bin/longview "))
            .map(line -> line.replaceAll(" +#.*", ""))
            .toList();
    assertThat(commands).hasSizeGreaterThan(4).startsWith("bin/longview demo");
    Path workingDirectory = directory.resolve("longview");

    assertThat(runShellScript(workingDirectory, commands.getFirst() + " --keep kept"))
        .contains("Longview");
    // The demo's history is complete, so the commands that fail on missing data must succeed.
    runShellScript(
        workingDirectory,
        "mv kept/history longview-data && "
            + formatWriteRowCommand("Opens.csv", "Sent.csv", "Clicks.csv"));
    runShellScript(workingDirectory, String.join("\n", commands.subList(1, commands.size())));

    assertThat(Files.readAllLines(workingDirectory.resolve("winback.csv"))).hasSizeGreaterThan(1);
  }

  private static String formatWriteRowCommand(String... files) {
    // The demo's events end yesterday, so a row of today would make today's other events a gap.
    Instant eventTime = Instant.now().minus(Duration.ofDays(3));
    String text = "JobID,ListID,BatchID,SubscriberID,EventDate\n1,1,1,1," + eventTime;
    return "echo '" + text + "' | tee " + String.join(" ", files);
  }

  private static String runShellScript(Path workingDirectory, String script) {
    Map<String, String> environment =
        Map.of(
            "PATH",
            directory.resolve("longview/bin") + File.pathSeparator + System.getenv("PATH"),
            "LONGVIEW_OPTS",
            "-XX:TieredStopAtLevel=1");
    try (TestProcess testProcess =
        new TestProcess(
            workingDirectory, environment, List.of("bash", "-euo", "pipefail", "-c", script))) {
      return testProcess.awaitSuccess();
    }
  }
}
