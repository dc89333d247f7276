package dev.longview.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.longview.config.SettingsFile;
import dev.longview.testing.TestHistory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Period;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HelpTest {
  @TempDir Path directory;

  @Test
  void printsExampleInEveryCommandHelpWithoutCreatingFiles() {
    try (TestHistory history = new TestHistory(directory, "")) {
      List<String> commands =
          Pattern.compile("^  ([a-z]+)  ", Pattern.MULTILINE)
              .matcher(history.run("--help").expectStatus(0).out())
              .results()
              .map(match -> match.group(1))
              .toList();

      assertThat(commands).contains("load", "sql", "erase", "run");
      for (String command : commands) {
        assertThat(history.run(command, "--help").expectStatus(0).out())
            .as(command)
            .containsPattern("(?s)Example.*longview");
      }
      assertThat(history.run("completion").expectStatus(0).out())
          .contains(commands)
          .contains("--allow-gaps");
    }
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void writesValidConfigOnInitAndNeverOverwritesIt() throws IOException {
    Path file = directory.resolve("longview.yaml");
    try (TestHistory history = new TestHistory(directory, "")) {
      history.run("init").expectStatus(0);
      assertThat(SettingsFile.read(file, Map.of()).getTable("opens").retention().period())
          .isEqualTo(Period.ofMonths(24));

      Files.writeString(file, "zone: UTC");
      history.run("init").expectStatus(2);
      assertThat(file).hasContent("zone: UTC");
    }
  }

  @Test
  void escapesControlCharactersInErrorMessages() {
    try (TestHistory history = new TestHistory(directory, "")) {
      for (String argument : List.of("a\033[2J.csv", "--range=a\033[2J")) {
        assertThat(history.run("load", argument).expectStatus(2).err())
            .contains("a\\u001b[2J")
            .doesNotContain("\033");
      }
    }
  }

  @Test
  void printsHintWithoutStackTraceOnUsageError() {
    try (TestHistory history = new TestHistory(directory, "")) {
      assertThat(history.run("stats").expectStatus(2).err())
          .contains("status")
          .doesNotContain("\tat ");
      assertThat(history.run("exprot", "loads").expectStatus(2).err()).contains("export");
      assertThat(history.run().expectStatus(2).err()).contains("Usage:");
    }
  }
}
